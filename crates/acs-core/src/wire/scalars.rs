//! Strings with a fixed form.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Visitor;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest as _, Sha256};
use uuid::Uuid;

use super::MethodName;

/// A string that does not have the form its place calls for.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {0}")]
pub struct FormError(pub(super) &'static str);

/// A UUID that remembers its spelling, which answers echo and session keys derive from.
#[derive(Clone, Debug, Eq)]
pub struct Id {
    uuid: Uuid,
    text: Box<str>,
}

impl Id {
    /// The value, which is the same for upper and lower case.
    pub fn uuid(&self) -> Uuid {
        self.uuid
    }

    /// The id as it was sent.
    pub fn as_str(&self) -> &str {
        &self.text
    }
}

impl PartialEq for Id {
    fn eq(&self, other: &Self) -> bool {
        self.uuid == other.uuid
    }
}

impl From<Uuid> for Id {
    fn from(uuid: Uuid) -> Self {
        Self { uuid, text: uuid.to_string().into() }
    }
}

impl FromStr for Id {
    type Err = FormError;

    fn from_str(text: &str) -> Result<Self, FormError> {
        let uuid =
            text.parse::<uuid::fmt::Hyphenated>().map_err(|_| FormError("a hyphenated UUID"))?;
        Ok(Self { uuid: uuid.into_uuid(), text: text.into() })
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

/// An RFC 3339 time that remembers its spelling, which the session chain hashes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Timestamp {
    instant: jiff::Timestamp,
    text: Box<str>,
}

impl Timestamp {
    /// The moment that it names.
    pub fn instant(&self) -> jiff::Timestamp {
        self.instant
    }
}

impl From<jiff::Timestamp> for Timestamp {
    fn from(instant: jiff::Timestamp) -> Self {
        let instant =
            jiff::Timestamp::from_millisecond(instant.as_millisecond()).unwrap_or(instant);
        Self { instant, text: format!("{instant:.3}").into() }
    }
}

impl FromStr for Timestamp {
    type Err = FormError;

    fn from_str(text: &str) -> Result<Self, FormError> {
        let instant = text.parse().map_err(|_| FormError("an RFC 3339 time with an offset"))?;
        Ok(Self { instant, text: text.into() })
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

/// A version of the specification.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    /// Peers must agree on this.
    pub major: u64,
    /// Before 1.0, a change here may break peers too.
    pub minor: u64,
    /// Corrections only.
    pub patch: u64,
}

impl Version {
    /// The version that this crate implements.
    pub const CURRENT: Self = Self { major: 0, minor: 1, patch: 0 };
}

impl FromStr for Version {
    type Err = FormError;

    fn from_str(text: &str) -> Result<Self, FormError> {
        let mut parts = text.split('.').map(|part| part.parse().ok());
        match [parts.next(), parts.next(), parts.next(), parts.next()] {
            [Some(Some(major)), Some(Some(minor)), Some(Some(patch)), None] => {
                Ok(Self { major, minor, patch })
            }
            _ => Err(FormError("a version such as 0.1.0")),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

/// A SHA-256 hash, in lowercase hex on the wire.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Hash(pub [u8; 32]);

impl Hash {
    /// The hash of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// Its digits, as ASCII.
    pub fn to_hex(self) -> [u8; 64] {
        let mut digits = [0; 64];
        // This fails only on a buffer of the wrong length.
        hex::encode_to_slice(self.0, &mut digits).ok();
        digits
    }
}

impl FromStr for Hash {
    type Err = FormError;

    fn from_str(text: &str) -> Result<Self, FormError> {
        let mut bytes = [0; 32];
        match hex::decode_to_slice(text, &mut bytes) {
            Ok(()) if !text.bytes().any(|byte| byte.is_ascii_uppercase()) => Ok(Self(bytes)),
            _ => Err(FormError("64 lowercase hex digits")),
        }
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(str::from_utf8(&self.to_hex()).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Parses a string where it lies.
struct Parsing<T>(PhantomData<T>);

impl<T: FromStr<Err = FormError>> Visitor<'_> for Parsing<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }
}

/// Puts a type on the wire as the string that it displays as and parses from. The last argument
/// writes that string, since most types have it without formatting.
macro_rules! wire_string {
    ($name:ident, $keyword:literal: $constraint:literal, |$this:ident, $out:ident| $write:expr) => {
        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, $out: S) -> Result<S::Ok, S::Error> {
                let $this = self;
                $write
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_str(Parsing(PhantomData))
            }
        }

        impl JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({"type": "string", $keyword: $constraint})
            }
        }
    };
}

wire_string!(Id, "format": "uuid", |id, out| out.serialize_str(&id.text));
wire_string!(Timestamp, "format": "date-time", |time, out| out.serialize_str(&time.text));
wire_string!(Version, "pattern": r"^[0-9]+\.[0-9]+\.[0-9]+$", |version, out| out.collect_str(version));
wire_string!(Hash, "pattern": "^[0-9a-f]{64}$", |hash, out| {
    let digits = hash.to_hex();
    str::from_utf8(&digits).map_err(serde::ser::Error::custom).and_then(|it| out.serialize_str(it))
});
wire_string!(
    MethodName,
    "pattern": "^((steps|protocols|agbom|trace|system|handshake)/|wrapped:).",
    |name, out| out.serialize_str(name.as_str())
);
