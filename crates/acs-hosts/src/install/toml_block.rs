//! Hooks in TOML settings: a marked block of tables, which leaves the rest of the text alone.

use serde_json::{Value, json};

const START: &str = "# From here, `acs install` writes this file.\n";
const END: &str = "# Up to here.\n";

pub(super) fn with(
    text: &str,
    entries: &[(&str, Value)],
    switched_on: &[&str],
) -> Result<String, String> {
    let (before, after) = around_block(text);
    let others: toml::Table = format!("{before}{after}").parse().unwrap_or_default();
    let hooks = Value::from_iter(entries.iter().map(|(event, entry)| (*event, json!([entry]))));
    let switches =
        switched_on.iter().filter_map(|pointer| pointer.strip_prefix('/')?.split_once('/'));
    // A table cannot be given twice.
    let switches = switches.filter(|(table, _)| !others.contains_key(*table));
    let tables =
        switches.map(|(table, name)| (table, json!({name: true}))).chain([("hooks", hooks)]);
    let block = toml::to_string(&Value::from_iter(tables)).map_err(|cause| cause.to_string())?;
    let line_end = if before.is_empty() || before.ends_with('\n') { "" } else { "\n" };
    Ok(format!("{before}{line_end}{START}{block}{END}{after}"))
}

pub(super) fn without(text: &str) -> String {
    <[&str; 2]>::from(around_block(text)).concat()
}

fn around_block(text: &str) -> (&str, &str) {
    let split = || {
        let (before, rest) = text.split_once(START)?;
        Some((before, rest.split_once(END)?.1))
    };
    split().unwrap_or((text, ""))
}
