//! `acs agbom search`.

use std::collections::HashSet;
use std::io::{self, BufWriter, Write as _};
use std::process::ExitCode;

use acs_core::text::printable;
use acs_core::wire::{Component, ComponentType};
use acs_guardian::profiles::inspect::{Kept, inventories};
use acs_guardian::store::Reader;
use anyhow::Result;
use serde_json::json;

use super::{describe, write_json};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Text in the component's id, name or endpoint, in any case [default: every component]
    text: Option<String>,
    /// Only this type, such as model, mcp_server or tool
    #[arg(long = "type", value_name = "TYPE", value_parser = component_type)]
    kind: Option<ComponentType>,
    /// Only exactly this version
    #[arg(long)]
    version: Option<String>,
    /// Print JSON Lines
    #[arg(long)]
    json: bool,
}

pub(super) fn run(store: &Reader, args: &Args) -> Result<ExitCode> {
    let mut out = BufWriter::new(io::stdout().lock());
    // Each later inventory of a session lists the component again.
    let mut shown = HashSet::new();
    inventories(store, None, |Kept { record, inventory, .. }| {
        let (session, agent, since) = (&record.session_id, &record.agent_id, &record.recorded_at);
        for component in inventory.components().filter(|component| args.matches(component)) {
            if !shown.insert((session.uuid(), component.id.clone(), component.version.clone())) {
                continue;
            }
            if args.json {
                let found = json!({"session_id": session, "agent_id": agent, "since": since, "component": component});
                write_json(&mut out, &found.to_string())?;
            } else {
                let (since, agent) = (since.instant(), printable(agent));
                writeln!(out, "{since:.0}  {session:.8}  {agent}  {}", describe(component))?;
            }
        }
        anyhow::Ok(())
    })?;
    out.flush()?;
    Ok(ExitCode::from(u8::from(shown.is_empty())))
}

impl Args {
    fn matches(&self, component: &Component) -> bool {
        let Component { id, kind, name, version, endpoint, .. } = component;
        let holds = |text: String| {
            [id].into_iter().chain(name).chain(endpoint).any(|it| it.to_lowercase().contains(&text))
        };
        self.kind.is_none_or(|wanted| wanted == *kind)
            && (self.version.is_none() || self.version == *version)
            && self.text.as_deref().map(str::to_lowercase).is_none_or(holds)
    }
}

fn component_type(word: &str) -> serde_json::Result<ComponentType> {
    serde_json::from_value(word.into())
}
