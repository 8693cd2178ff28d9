//! Where in a payload each edit lands.

use serde_json::Value;

use super::{DEFAULT_REPLACEMENT, EditError};
use crate::json::pointer_token;
use crate::wire::{HookKind, Method, Object, Redaction};

type Path = Vec<String>;

/// Each edit as a path from the payload's root and its new value. No path lies within another.
pub(super) fn resolve(
    method: &Method,
    payload: &Value,
    redactions: &[Redaction],
    overrides: &Object,
) -> Result<Vec<(Path, Value)>, EditError> {
    let mut edits = Vec::new();
    for Redaction { path, replacement } in redactions {
        edits.push((
            redaction_path(method, payload, path)?,
            replacement.as_deref().unwrap_or(DEFAULT_REPLACEMENT).into(),
        ));
    }
    // Two rules that ask for the same redaction agree.
    edits.sort_by(|(a, _), (b, _)| a.cmp(b));
    edits.dedup();
    for (name, value) in overrides {
        edits.push((argument_path(method, payload, name)?, value.clone()));
    }
    // Sorted, a path is followed directly by the first of those within it.
    edits.sort_by(|(a, _), (b, _)| a.cmp(b));
    match edits.array_windows().find(|[(outer, _), (inner, _)]| inner.starts_with(outer)) {
        Some([(outer, _), (inner, _)]) => Err(EditError::Overlap(pointer(outer), pointer(inner))),
        None => Ok(edits),
    }
}

pub(super) fn pointer(path: &[String]) -> String {
    path.iter().flat_map(|name| ["/".to_owned(), pointer_token(name)]).collect()
}

fn argument_path(method: &Method, payload: &Value, name: &str) -> Result<Path, EditError> {
    let path = match method {
        Method::Hook(HookKind::ToolCallRequest) => ["arguments", name, "value"],
        Method::Mcp(_) if payload.get("method").is_some() => ["params", "arguments", name],
        _ => return Err(EditError::Unsupported("parameter_overrides")),
    };
    Ok(path.map(str::to_owned).into())
}

fn redaction_path(method: &Method, payload: &Value, written: &str) -> Result<Path, EditError> {
    let missing = || EditError::NoSuchTarget(written.to_owned());
    let tokens = written.strip_prefix('/').ok_or_else(missing)?.split('/');
    let path: Path = tokens.map(|token| token.replace("~1", "/").replace("~0", "~")).collect();
    let exists = |path: &Path| payload.pointer(&pointer(path)).is_some();
    if *method != Method::Hook(HookKind::ToolCallRequest) {
        return Some(path).filter(exists).ok_or_else(missing);
    }
    // Only an argument's value reaches the tool, so an edit anywhere else would change nothing.
    let names: Vec<&str> = path.iter().map(String::as_str).collect();
    let within_argument = |name: &str, rest: &[&str]| -> Path {
        ["arguments", name, "value"].iter().chain(rest).map(|&name| name.to_owned()).collect()
    };
    let from_payload = match names.as_slice() {
        ["arguments", name] => Some(within_argument(name, &[])),
        ["arguments", name, "value", rest @ ..] => Some(within_argument(name, rest)),
        _ => None,
    };
    let from_arguments = names.split_first().map(|(name, rest)| within_argument(name, rest));
    match (from_payload.filter(exists), from_arguments.filter(exists)) {
        (Some(_), Some(_)) => Err(EditError::Ambiguous(written.to_owned())),
        (one, other) => one.or(other).ok_or_else(missing),
    }
}
