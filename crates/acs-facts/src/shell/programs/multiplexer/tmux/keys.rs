//! The names that tmux has for keys.

use crate::shell::programs::multiplexer::control;
use crate::shell::programs::options::Arguments;
use crate::shell::walk::Field;
use crate::symbolic::{self, UNKNOWN};

/// Stands for a key that types no text.
const OTHER_KEY: char = '\0';
#[rustfmt::skip]
const OTHER_KEYS: [&str; 19] = [
    "bspace", "btab", "dc", "delete", "down", "end", "home", "ic", "insert", "left", "npage",
    "pagedown", "pageup", "pgdn", "pgup", "ppage", "right", "tab", "up",
];

/// What one operand of `send-keys` types.
pub(super) fn typed(word: &Field, arguments: &Arguments) -> String {
    let name = word.text.to_ascii_lowercase();
    let key = match name.strip_prefix("0x") {
        _ if arguments.has_option("-l") => None,
        Some(code) => key_of_code(code),
        None if arguments.has_option("-H") => key_of_code(&name),
        None => key_named(&name),
    };
    key.map_or_else(|| word.text.to_string(), String::from)
}

fn key_of_code(hex: &str) -> Option<char> {
    let key = char::from_u32(u32::from_str_radix(hex, 16).ok()?)?;
    Some(if symbolic::is_symbol(key) { UNKNOWN } else { key })
}

fn key_named(name: &str) -> Option<char> {
    let modified = ["c-", "^", "m-", "s-"].into_iter().find_map(|it| name.strip_prefix(it));
    let is_control = name.starts_with(['c', '^']);
    let function = name.strip_prefix('f').and_then(|number| number.parse::<u8>().ok());
    match (name, modified.map(str::parse::<char>)) {
        ("enter" | "kpenter", _) => Some('\n'),
        ("space", _) => Some(' '),
        ("escape", _) => Some('\u{1b}'),
        (_, Some(Ok(key))) => Some(control(key).filter(|_| is_control).unwrap_or(OTHER_KEY)),
        _ => (OTHER_KEYS.contains(&modified.unwrap_or(name)) || matches!(function, Some(1..=12)))
            .then_some(OTHER_KEY),
    }
}
