//! Finding the keys in PEM text as people save it, and saying what else it holds.

use base64ct::{Base64, Encoding as _};
use zeroize::Zeroizing;

use crate::KeyError;
use crate::scheme::Secret;

const BEGIN: &str = "-----BEGIN ";
const END: &str = "-----END ";

/// The two kinds of block that hold a key.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// PKCS#8.
    Private,
    /// SPKI.
    Public,
}

impl Kind {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Private => "PRIVATE KEY",
            Self::Public => "PUBLIC KEY",
        }
    }
}

/// The DER of each key in `text`. There must be some, and all of the `wanted` kind.
///
/// Line ends, indentation and whatever surrounds the blocks are ignored.
pub(crate) fn read(text: &str, wanted: Kind) -> Result<Vec<Secret>, KeyError> {
    // A hybrid with one damaged block must not pass for the key in its other block.
    let unpaired = KeyError::Damaged("its BEGIN and END lines do not match");
    if text.matches(BEGIN).count() != text.matches(END).count() {
        return Err(unpaired);
    }
    let mut keys = Vec::new();
    for block in text.split(BEGIN).skip(1) {
        let (label, body) = contents(block).ok_or(unpaired.clone())?;
        match (label, wanted) {
            _ if label == wanted.label() => keys.push(decode(body)?),
            (_, Kind::Public) if label.ends_with("PRIVATE KEY") => {
                return Err(KeyError::ExpectedPublic);
            }
            (_, Kind::Private) if label.ends_with("PUBLIC KEY") => {
                return Err(KeyError::ExpectedPrivate);
            }
            _ if label == "ENCRYPTED PRIVATE KEY" || body.contains("Proc-Type: 4,ENCRYPTED") => {
                return Err(KeyError::Encrypted);
            }
            ("EC PRIVATE KEY", _) => return Err(KeyError::OtherFormat("SEC1")),
            ("RSA PRIVATE KEY" | "RSA PUBLIC KEY", _) => {
                return Err(KeyError::OtherFormat("PKCS#1"));
            }
            ("OPENSSH PRIVATE KEY", _) => return Err(KeyError::OtherFormat("OpenSSH")),
            ("CERTIFICATE", _) => return Err(KeyError::Certificate),
            // Such as the curve's parameters, which OpenSSL may write before a key.
            _ => {}
        }
    }
    if keys.is_empty() { Err(KeyError::NoKey) } else { Ok(keys) }
}

/// The label and body of the block that starts right after a [`BEGIN`].
fn contents(block: &str) -> Option<(&str, &str)> {
    let (label, rest) = block.split_once("-----")?;
    let (body, end) = rest.split_once(END)?;
    end.strip_prefix(label)?.starts_with("-----").then_some((label, body))
}

fn decode(body: &str) -> Result<Secret, KeyError> {
    // Sized once and decoded in place, so that no copy of a private key escapes wiping.
    let mut bytes = Zeroizing::new(Vec::with_capacity(body.len()));
    bytes.extend(body.bytes().filter(|byte| !byte.is_ascii_whitespace()));
    let length = Base64::decode_in_place(&mut bytes)
        .map_err(|_| KeyError::Damaged("it is not base64"))?
        .len();
    bytes.truncate(length);
    Ok(bytes)
}
