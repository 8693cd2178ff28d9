//! Exporting ten times the components must take about ten times as long.

use std::process::Stdio;
use std::time::Instant;

use acs_client::Config;
use acs_client::blocking::Client;
use acs_client::transport::BlockingHttp;
use acs_core::wire::{Component, McpServerFields, SessionStart, ToolFields};
use acs_inspect::{Inventory, Part};
use anyhow::{Result, ensure};

use super::Bench;
use super::timing::median;
use crate::server::Acs;

const MAX_RATIO: f64 = 12.0;
const ROUNDS: usize = 9;

impl Bench {
    pub(super) fn inventories(&self) -> Result<()> {
        let guardian = self.guardian(None)?;
        let sessions = [0, 1_000, 10_000].map(|size| session(&guardian, size));
        let sessions = sessions.into_iter().collect::<Result<Vec<_>>>()?;
        println!("`acs agbom export`, median of {ROUNDS} rounds");
        let mut worst = 0.0_f64;
        for format in ["cyclonedx", "spdx", "swid"] {
            let round = |_| sessions.iter().map(|id| export(&guardian, id, format)).collect();
            let rounds = (0..ROUNDS).map(round).collect::<Result<Vec<Vec<_>>>>()?;
            let [none, small, large] =
                [0, 1, 2].map(|size| median(rounds.iter().map(|round| round[size])));
            let (ratio, net) = (large / small, (large - none) / (small - none));
            println!(
                "  {format:<10}1,000 components {small:.1} ms   10,000 {large:.1} ms   {ratio:.1}×, and {net:.1}× less the {none:.1} ms for none"
            );
            // Start-up is the same for both sizes, and would hide growth.
            worst = worst.max(net);
        }
        ensure!(worst <= MAX_RATIO, "an export took over {MAX_RATIO}× as long");
        Ok(())
    }
}

/// The id of a new session with an inventory of this size.
pub fn session(guardian: &Acs, size: usize) -> Result<String> {
    let config = Config::new("bench", guardian.key()?).with_inventory(inventory(size)?);
    let transport = BlockingHttp::new(&format!("http://{}/acs", guardian.server.address))?;
    Ok(Client::start(config, transport, SessionStart::default())?.session().id().to_string())
}

/// The milliseconds that the whole process takes.
fn export(guardian: &Acs, session: &str, format: &str) -> Result<f64> {
    let folder = tempfile::tempdir()?;
    let mut command =
        guardian.command(&["agbom", "export", "--session", session, "--format", format]);
    let started = Instant::now();
    ensure!(command.current_dir(&folder).stdout(Stdio::null()).status()?.success(), "no export");
    Ok(started.elapsed().as_secs_f64() * 1000.0)
}

/// Servers with nine tools each.
fn inventory(size: usize) -> Result<Inventory> {
    let id = |number| format!("component-{number:05}");
    let component = |number| {
        let part = match number % 10 {
            0 => {
                let tools = (number + 1..number + 10).map(id).collect();
                Part::new(id(number), McpServerFields { tools }).endpoint("https://example.com/mcp")
            }
            _ => Part::new(id(number), ToolFields { capability: "filesystem.read".into() }),
        };
        Component::from(part.name(id(number)).version("1.0.0").provider(id(number / 10)))
    };
    Ok(Inventory::new("bench".into(), (0..size).map(component))?)
}
