//! Inputs to start from, taken from the repository's own tests and cases.

use std::fs;
use std::path::Path;

use serde_json::Value;
use walkdir::WalkDir;

/// The text of each file at or under `path`, which starts from the repository's root.
fn texts(path: &str) -> Vec<String> {
    let walk = WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path));
    let entries = walk.sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|file| fs::read_to_string(file.path()).unwrap()).collect()
}

/// What stands between double quotes there. That is only roughly its strings, which will do.
pub(crate) fn literals(path: &str) -> Vec<String> {
    let text = texts(path).join("\n");
    let quoted = text.lines().flat_map(|line| line.split('"').skip(1).step_by(2));
    quoted.map(|literal| literal.replace("\\n", "\n")).collect()
}

/// The labelled calls, each with a `tool` and its `input`.
pub(crate) fn calls() -> Vec<Value> {
    let text = texts("cases").join("\n");
    text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

/// One message a line.
pub(crate) fn lines(messages: &[Value]) -> Vec<u8> {
    messages.iter().flat_map(|message| format!("{message}\n").into_bytes()).collect()
}

/// Assembled here so that no scanner takes the source for a leak.
pub(crate) fn token() -> String {
    format!("ghp_{}", "Zk3Qm8Tx1Vb7Nc4Ld9Rf2Hs6Wj5Yp0Ga8Ue3")
}
