//! JSON that is kept as it is written.

use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{canonical_text, into_text};
use crate::signing::Verified;

/// One JSON value, as text. Unlike a [`RawValue`], it is not parsed again when it has just been
/// written.
#[derive(Clone, Debug)]
pub struct JsonText(Box<str>);

impl JsonText {
    /// The canonical form of `value`.
    pub fn of(value: &Value) -> Self {
        Self(canonical_text(value).into())
    }

    /// The [`body`](Verified::body) of `message`.
    pub fn of_body(message: &Verified) -> Self {
        Self(into_text(message.body().to_vec()).into())
    }

    /// The text.
    pub fn get(&self) -> &str {
        &self.0
    }
}

impl Serialize for JsonText {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(&self.0).map_err(S::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for JsonText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Box::<RawValue>::deserialize(deserializer).map(|raw| Self(raw.into()))
    }
}
