//! Whether the value that goes with a secret's name is the secret, or only stands for it.

use super::names::Name;
use super::{Certainty, head, marker, mentions, private_keys, tokens};

/// A value is judged on its start, so that turning one down takes bounded time.
pub(super) const SAMPLE_BYTES: usize = 64;

const SCHEMES: [&str; 5] = ["basic ", "bearer ", "token ", "bot ", "apikey "];
#[rustfmt::skip]
const KEYWORDS: [&str; 8] = [
    "true", "false", "null", "none", "nil", "undefined", "yes", "no",
];
#[rustfmt::skip]
const STAND_INS: [&str; 14] = [
    "password", "passwd", "pass", "secret", "token", "string", "required", "optional", "hidden",
    "unknown", "option", "options", "flag", "argument",
];
#[rustfmt::skip]
const PLACEHOLDER_SIGNS: [&str; 12] = [
    "your", "changeme", "change_me", "change-me", "placeholder", "dummy", "redacted", "replace",
    "xxxx", "...", "***", "_here",
];

/// Where a value was found, which says how likely it is to be code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Setting {
    /// An environment variable, an option, a URL or a JSON member: always data.
    Configuration,
    /// A string in quotes, which in a program may be a label or a message.
    Literal,
    /// Unquoted and alone at the end of its line: YAML, INI, or a statement.
    LineEnd,
    /// Unquoted, with more after it: most likely code or prose.
    Inline,
}

/// The kind of secret that `value` is, if it is one.
pub(super) fn judge(
    value: &[u8],
    name: Name,
    setting: Setting,
    certainty: Certainty,
) -> Option<&'static str> {
    let sample = head(value, SAMPLE_BYTES);
    if sample.is_empty() || is_reference(sample) || is_one_of(sample, &KEYWORDS) {
        return None;
    }
    let is_secret = match certainty {
        Certainty::Possible => setting != Setting::Inline || is_mixed(sample) || sample.len() >= 20,
        Certainty::Sure => looks_secret(sample, name, setting) && !is_placeholder(sample),
    };
    // A key or a marker is left to its own cue, which knows where it ends.
    let is_taken =
        || mentions(sample, private_keys::BEGIN.trim_end()) || mentions(sample, marker::OPENING);
    (is_secret && !is_taken()).then(|| tokens::kind_of(sample).unwrap_or(name.kind()))
}

/// The length of the `Bearer ` or the like that a value starts with.
pub(super) fn scheme_length(value: &[u8]) -> usize {
    let starts = |scheme: &&str| head(value, scheme.len()).eq_ignore_ascii_case(scheme.as_bytes());
    SCHEMES.into_iter().find(starts).map_or(0, str::len)
}

/// `$TOKEN`, `${TOKEN}`, `{{ token }}`, `<token>`, `%TOKEN%` and their kin.
fn is_reference(value: &[u8]) -> bool {
    let is_name =
        |name: &[u8]| name.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    match value {
        [b'$' | b'#' | b'%', b'{' | b'(', ..] | [b'{' | b'<' | b'`', ..] | [b'%', b's'] => true,
        [b'$', name @ ..] | [b'%', name @ .., b'%'] => is_name(name) && !looks_random(name),
        _ => false,
    }
}

fn looks_secret(value: &[u8], name: Name, setting: Setting) -> bool {
    let is_password = name == Name::Password;
    let has_space = value.iter().any(u8::is_ascii_whitespace);
    let is_long = value.len() >= if is_password { 6 } else { 12 };
    let names_a_secret =
        || ["pass", "secret", "token", "key"].iter().any(|word| mentions(value, word));
    match setting {
        _ if name == Name::Key => {
            is_encoded_text(value) && (looks_random(value) || is_scrambled(value))
        }
        Setting::Configuration | Setting::Literal if name == Name::Encoded => is_encoded(value),
        Setting::Configuration if is_password => value.len() >= 4 && !is_code(value),
        Setting::Configuration => {
            !has_space
                && !is_code(value)
                && (value.len() >= 8 && is_mixed(value) || value.len() >= 20)
        }
        Setting::Literal => is_long && !has_space && is_mixed(value) && !is_code(value),
        Setting::LineEnd | Setting::Inline => {
            // `hunter2` is a password where `Argon2Hash` is a type and `hash_v2` a variable.
            let is_chosen = is_password
                && setting == Setting::LineEnd
                && is_mixed(value)
                && !value.last().is_some_and(u8::is_ascii_alphabetic)
                && !value.contains(&b'_');
            is_long && (looks_random(value) || is_chosen) && !is_code(value) && !names_a_secret()
        }
    }
}

pub(super) fn is_encoded_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=%-_.~".contains(&byte)
}

fn is_encoded(value: &[u8]) -> bool {
    let is_padded = value.ends_with(b"=");
    let has_both_cases =
        value.iter().any(u8::is_ascii_uppercase) && value.iter().any(u8::is_ascii_lowercase);
    is_encoded_text(value)
        && (looks_random(value) || has_both_cases && (is_padded || is_mixed(value)))
}

fn is_encoded_text(value: &[u8]) -> bool {
    value.len() >= 16 && value.iter().copied().all(is_encoded_byte) && !is_code(value)
}

/// A call, a template, a path, a constant or a chain of fields.
fn is_code(value: &[u8]) -> bool {
    let has_pair =
        |pairs: &[&[u8; 2]]| value.windows(2).any(|pair| pairs.iter().any(|known| pair == *known));
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let is_constant = value.contains(&b'_')
        && value.iter().all(|byte| is_word(byte) && !byte.is_ascii_lowercase());
    let is_fields =
        value.contains(&b'.') && value.iter().all(|byte| is_word(byte) || *byte == b'.');
    let is_path = matches!(value, [b'/' | b'~' | b'.', ..]);
    has_pair(&[b"${", b"$(", b"{{", b"::", b"->", b":/"])
        || value.iter().any(|byte| matches!(byte, b'(' | b'['))
            && value.iter().any(|byte| matches!(byte, b')' | b']'))
        || matches!(value.last(), Some(b'(' | b'['))
        || (is_constant || is_fields || is_path) && !looks_random(value)
}

fn is_placeholder(value: &[u8]) -> bool {
    is_one_of(value, &STAND_INS)
        || PLACEHOLDER_SIGNS.iter().any(|sign| mentions(value, sign))
        || mentions(value, "example") && !looks_random(value)
}

pub(super) fn is_one_of(value: &[u8], words: &[&str]) -> bool {
    words.iter().any(|word| value.eq_ignore_ascii_case(word.as_bytes()))
}

fn is_mixed(value: &[u8]) -> bool {
    value.iter().any(u8::is_ascii_digit) && value.iter().any(u8::is_ascii_alphabetic)
}

/// Whether letters and digits alternate more often than they do in names.
pub(super) fn looks_random(value: &[u8]) -> bool {
    let alternates =
        |pair: &&[u8]| matches!(pair, [a, b] if a.is_ascii_digit() != b.is_ascii_digit());
    let mut words = value.split(|byte| !byte.is_ascii_alphanumeric());
    words.any(|word| word.len() >= 8 && word.windows(2).filter(alternates).count() >= 3)
}

/// Whether the case changes more often than it does in `camelCase`.
fn is_scrambled(value: &[u8]) -> bool {
    let changes =
        |pair: &&[u8]| matches!(pair, [a, b] if a.is_ascii_lowercase() != b.is_ascii_lowercase());
    let mut words = value.split(|byte| !byte.is_ascii_alphanumeric());
    words.any(|word| word.len() >= 20 && word.windows(2).filter(changes).count() * 2 >= word.len())
}
