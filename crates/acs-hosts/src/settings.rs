//! Reading a host's settings.

use std::fs;
use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde_json::Value;

pub(crate) const BYTE_ORDER_MARK: char = '\u{feff}';

/// The settings in a file, if it is there and can be read.
pub(crate) fn read(path: &Path) -> Option<Value> {
    parse(path, &fs::read_to_string(path).ok()?).ok()
}

/// The error gives a place and quotes nothing, since settings hold secrets.
pub(crate) fn parse(path: &Path, text: &str) -> Result<Value, String> {
    let text = text.trim_start_matches(BYTE_ORDER_MARK);
    if !is_toml(path) {
        return Ok(json_tree(text)?.to_serde_value().unwrap_or_default());
    }
    toml::from_str(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("line {} is not valid TOML", before.matches('\n').count() + 1)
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
