//! The environment variables that the standard's adapters use, and secrets in files.

use std::path::Path;
use std::{env, fs};

use acs_core::signing::HmacKey;
use acs_core::text::without_byte_order_marks;
use base64::Engine as _;
use serde::Deserialize;
use zeroize::Zeroizing;

/// How a secret's text stands for its bytes. Hex digits are also valid base64, so it is never guessed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Encoding {
    /// The text itself.
    #[default]
    Text,
    /// Standard, padded base64.
    Base64,
}

/// Why a key cannot be loaded. It never quotes the secret.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct KeyError(String);

/// `ACS_GUARDIAN_URL`.
pub fn guardian_url() -> Option<String> {
    variable("ACS_GUARDIAN_URL")
}

/// `ACS_HMAC_KEY_ID`.
pub fn key_id() -> Option<String> {
    variable("ACS_HMAC_KEY_ID")
}

/// The key in `ACS_HMAC_SECRET_FILE`, or else in `ACS_HMAC_SECRET`, if either is set. Its label is
/// `ACS_HMAC_KEY_ID`, and its encoding `ACS_HMAC_SECRET_ENCODING`.
pub fn key() -> Result<Option<HmacKey>, KeyError> {
    let id = || {
        key_id().ok_or_else(|| {
            KeyError(
                "a secret is set in the environment, but its label ACS_HMAC_KEY_ID is not"
                    .to_owned(),
            )
        })
    };
    let encoding = || match variable("ACS_HMAC_SECRET_ENCODING").as_deref() {
        None | Some("text") => Ok(Encoding::Text),
        Some("base64") => Ok(Encoding::Base64),
        Some(_) => Err(KeyError("ACS_HMAC_SECRET_ENCODING must be `text` or `base64`".to_owned())),
    };
    let set = |name| env::var_os(name).filter(|value| !value.is_empty());
    match (set("ACS_HMAC_SECRET_FILE"), set("ACS_HMAC_SECRET")) {
        (Some(path), _) => key_from_file(&id()?, Path::new(&path), encoding()?).map(Some),
        (None, Some(secret)) => decode(
            &id()?,
            &Zeroizing::new(secret.into_encoded_bytes()),
            encoding()?,
            "ACS_HMAC_SECRET",
        )
        .map(Some),
        (None, None) => Ok(None),
    }
}

/// The key whose secret is in the file at `path`, less a byte-order mark and trailing white space.
pub fn key_from_file(id: &str, path: &Path, encoding: Encoding) -> Result<HmacKey, KeyError> {
    let source = path.display().to_string();
    let text = fs::read(path)
        .map_err(|cause| KeyError(format!("cannot read the secret in {source}: {cause}")))?;
    decode(id, &Zeroizing::new(text), encoding, &source)
}

fn decode(id: &str, saved: &[u8], encoding: Encoding, source: &str) -> Result<HmacKey, KeyError> {
    let saved = Zeroizing::new(without_byte_order_marks(saved));
    // Saved as UTF-16, the same text would be another key.
    let text = str::from_utf8(&saved)
        .map_err(|_| KeyError(format!("{source} is not UTF-8 text; give raw bytes in base64")))?
        .trim_end_matches(['\r', '\n', '\t', ' ']);
    let secret = Zeroizing::new(match encoding {
        Encoding::Text => text.as_bytes().to_vec(),
        Encoding::Base64 => base64::engine::general_purpose::STANDARD
            .decode(text)
            .map_err(|_| KeyError(format!("{source} is not padded base64")))?,
    });
    HmacKey::new(id, &secret).map_err(|cause| KeyError(format!("{source}: {cause}")))
}

fn variable(name: &str) -> Option<String> {
    env::var_os(name)
        .map(|value| value.to_string_lossy().into_owned())
        .filter(|value| !value.is_empty())
}
