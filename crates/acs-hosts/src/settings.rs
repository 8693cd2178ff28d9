//! Reading a host's settings.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use acs_core::text::line_at;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstNode, CstObjectProp, CstRootNode};
use serde_json::Value;

use crate::files;

pub(crate) const BYTE_ORDER_MARK: char = '\u{feff}';
/// Claude Code keeps its history beside its list of servers.
const MAX_BYTES: u64 = 64 << 20;

/// The settings in a file, if it is there and can be read. A stray byte must not hide a switch.
pub(crate) fn read(path: &Path) -> Option<Value> {
    parse(path, &String::from_utf8_lossy(&files::read(path, MAX_BYTES).ok()?)).ok()
}

pub(crate) fn text_of(path: &Path) -> io::Result<String> {
    files::read_text(path, MAX_BYTES)
}

/// Refuses JSON that has a member twice where hooks are set. Hosts differ on which of them counts.
pub(crate) fn check_unambiguous(text: &str) -> Result<(), String> {
    let top = json_tree(text.trim_start_matches(BYTE_ORDER_MARK))?.object_value();
    let is_of_hooks =
        |it: &CstObjectProp| it.decoded_name().is_some_and(|it| it.starts_with("hooks"));
    let members = top.iter().flat_map(|top| top.properties()).filter(is_of_hooks);
    repeated(members).map_or(Ok(()), |name| Err(format!("it has `{name:.40}` twice; merge them")))
}

/// A name that two of these members have, or two members of an object within them.
fn repeated(members: impl IntoIterator<Item = CstObjectProp>) -> Option<String> {
    fn within(node: CstNode) -> Option<String> {
        match node.as_object() {
            Some(object) => repeated(object.properties()),
            None => node.as_array()?.elements().into_iter().find_map(within),
        }
    }
    let mut names = BTreeSet::new();
    members
        .into_iter()
        .find_map(|it| names.replace(it.decoded_name()?).or_else(|| within(it.value()?)))
}

/// The error gives a place and quotes nothing, since settings hold secrets.
pub(crate) fn parse(path: &Path, text: &str) -> Result<Value, String> {
    let text = text.trim_start_matches(BYTE_ORDER_MARK);
    if !is_toml(path) {
        return Ok(json_tree(text)?.to_serde_value().unwrap_or_default());
    }
    toml::from_str(text).map_err(|error| {
        let line = line_at(text, error.span().map_or(0, |span| span.start));
        format!("line {line} is not valid TOML")
    })
}

pub(crate) fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "toml")
}

/// JSON with comments and trailing commas, as a tree that keeps its layout.
pub(crate) fn json_tree(text: &str) -> Result<CstRootNode, String> {
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    CstRootNode::parse(text, &options).map_err(|error| format!("it is not valid JSON: {error}"))
}
