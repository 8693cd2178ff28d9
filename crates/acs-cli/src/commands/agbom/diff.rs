//! `acs agbom diff`.

use std::collections::BTreeSet;
use std::io::Write as _;
use std::process::ExitCode;

use acs_core::text::printable;
use acs_core::wire::ChangedComponent;
use acs_guardian::store::Reader;
use anyhow::Result;
use serde_json::{Value, json};

use super::{Which, describe, inventory, write_json};
use crate::commands::findings;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A session, by its id or the start of it. Alone, its first and latest inventories are compared
    session: String,
    /// Another session, whose latest inventory is compared with the first session's latest
    other: Option<String>,
    /// Print the standard's diff
    #[arg(long)]
    json: bool,
}

pub(super) fn run(store: &Reader, args: &Args) -> Result<ExitCode> {
    let from = if args.other.is_some() { Which::Latest } else { Which::First };
    let old = inventory(store, &args.session, from)?.inventory;
    let new = inventory(store, args.other.as_ref().unwrap_or(&args.session), Which::Latest)?;
    let diff = old.diff(&new.inventory);
    let mut out = findings::output();
    if args.json {
        write_json(&mut out, &json!(diff).to_string())?;
    } else {
        for removed in diff.removed.iter().filter_map(|removed| old.get(&removed.id)) {
            writeln!(out, "- {}", describe(removed))?;
        }
        for added in &diff.added {
            writeln!(out, "+ {}", describe(added))?;
        }
        for change in &diff.changed {
            writeln!(out, "~ {}", describe(&change.after))?;
            differences(change).iter().try_for_each(|line| writeln!(out, "    {line}"))?;
        }
    }
    Ok(ExitCode::from(u8::from(!diff.is_empty())))
}

fn differences(change: &ChangedComponent) -> Vec<String> {
    let sides = [json!(change.before), json!(change.after)];
    let names: BTreeSet<_> =
        sides.iter().filter_map(Value::as_object).flat_map(|side| side.keys()).collect();
    let line = |name: &String| {
        let [before, after] = sides.each_ref().map(|side| side.get(name).unwrap_or(&Value::Null));
        (before != after).then(|| printable(&format!("{name}: {before} -> {after}")))
    };
    names.into_iter().filter_map(line).collect()
}
