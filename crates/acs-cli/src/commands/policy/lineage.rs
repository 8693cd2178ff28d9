//! Drawing the way from each source to the argument that it reached.

use serde_json::Value;

/// The lines for `input.session.lineage`.
pub(super) fn drawn(lineage: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    // What the model made up itself came from nowhere.
    let is_telling = |flow: &&Value| flow["role"] != "content" || flow["trust"] == "untrusted";
    for flow in list(lineage, "flows").filter(is_telling) {
        let marks = [("is_dictated", ", dictated"), ("is_copied", ", copied")];
        let marks: String =
            marks.iter().filter(|(name, _)| flow[name] == true).map(|it| it.1).collect();
        let [role, trust, basis] = ["role", "trust", "basis"].map(|name| text(flow, name));
        lines.extend(way(flow, &format!("{role}, {trust}{marks} ({basis})")));
    }
    lines.extend(list(lineage, "leaks").flat_map(|leak| way(leak, "private data")));
    if let Some(first) = lineage.pointer("/taint/first") {
        lines.push(format!("Text by others was first read in {}", source(first)));
    }
    lines
}

fn way(to: &Value, what: &str) -> Vec<String> {
    let mut stops: Vec<_> = list(to, "path").map(source).collect();
    if stops.is_empty() {
        stops.push("nothing that the conversation is known to hold".to_owned());
    }
    stops.push(format!("`{}`: {what}", text(to, "argument")));
    let indented = |(depth, stop): (usize, String)| match depth.checked_sub(1) {
        Some(above) => format!("{}└─> {stop}", "    ".repeat(above)),
        None => stop,
    };
    stops.into_iter().enumerate().map(indented).collect()
}

fn source(source: &Value) -> String {
    let name = source.get("name").map(|_| format!(" of {}", text(source, "name")));
    format!("{}{}, step {}", text(source, "origin"), name.unwrap_or_default(), text(source, "step"))
}

fn list<'a>(parent: &'a Value, name: &str) -> impl Iterator<Item = &'a Value> {
    parent.get(name).and_then(Value::as_array).into_iter().flatten()
}

fn text<'a>(parent: &'a Value, name: &str) -> &'a str {
    parent.get(name).and_then(Value::as_str).unwrap_or_default()
}
