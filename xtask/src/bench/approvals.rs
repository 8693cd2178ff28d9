//! How soon a waiting client goes on, and what pending approvals cost everybody else.

use std::thread;
use std::time::Duration;

use acs_client::blocking::Client;
use acs_client::transport::BlockingHttp;
use acs_client::wire::{SessionStart, ToolCallRequest};
use acs_client::{Config, Refusal};
use anyhow::{Context as _, Result, anyhow, ensure};
use jiff::Timestamp;
use serde_json::Value;

use super::timing::median;
use super::traffic::Session;
use super::{Bench, CONNECTIONS};
use crate::server::Acs;

const MAX_DELAY_MS: f64 = 50.0;
const MAX_COST: f64 = 0.10;
const WAITS: usize = 40;
const PENDING: usize = 5000;
const ROUNDS: usize = 7;
const EACH: usize = 100;
const PATIENCE: Duration = Duration::from_secs(240);

impl Bench {
    pub(super) fn approvals(&self) -> Result<()> {
        let (idle, busy) = (self.guardian(None)?, self.guardian(None)?);
        let token = String::from_utf8(busy.run(&["keys", "approver", "bench"], b"")?)?;
        // Both stores get the same records, and only one is left with anything pending.
        leave_asks(&idle, true)?;
        leave_asks(&busy, false)?;

        let rate = |guardian: &Acs| -> Result<f64> {
            Ok(self
                .traffic
                .to_acs(&Session::open_many(guardian, CONNECTIONS)?, EACH, false)?
                .per_second())
        };
        let mut cost = 0.0;
        // A client waits throughout, so that the store is being watched too.
        wait_and_approve(&busy, &token, 0, || {
            let rounds = (0..=ROUNDS).map(|_| Ok(rate(&busy)? / rate(&idle)?));
            // The first round only warms up.
            cost = 1.0 - median(rounds.collect::<Result<Vec<_>>>()?.into_iter().skip(1));
            Ok(())
        })?;
        ensure!(
            pending(&busy)? == PENDING && pending(&idle)? == 0,
            "the approvals did not stay pending"
        );
        println!(
            "{PENDING} pending approvals cost other sessions {:.1}% of their throughput.",
            cost * 100.0
        );

        let settle = || {
            thread::sleep(Duration::from_millis(50));
            Ok(())
        };
        let delays = (1..=WAITS).map(|number| wait_and_approve(&busy, &token, number, settle));
        let delays = delays.collect::<Result<Vec<_>>>()?;
        let worst = delays.iter().copied().fold(0.0, f64::max);
        println!(
            "A waiting client has its permit {:.0} ms after the approval, and {worst:.0} ms at worst of {WAITS}.",
            median(delays)
        );
        ensure!(cost <= MAX_COST && worst <= MAX_DELAY_MS, "a goal for approvals is missed");
        Ok(())
    }
}

pub fn agent(guardian: &Acs, asks_locally: bool) -> Result<Client<BlockingHttp>> {
    let mut config = Config::new("bench", guardian.key()?).without_inventory();
    config.asks_locally = asks_locally;
    let transport = BlockingHttp::new(&format!("http://{}/acs", guardian.server.address))?;
    Ok(Client::start(config, transport, SessionStart::default())?)
}

/// The pack asks about this. It is never run.
pub fn risky(number: usize) -> ToolCallRequest {
    ToolCallRequest::new("Bash", [("command", format!("rm -rf \"$DIR{number}\"").into())])
}

fn leave_asks(guardian: &Acs, asks_locally: bool) -> Result<()> {
    for _ in 0..PENDING / 100 {
        let agent = agent(guardian, asks_locally)?;
        for number in 0..100 {
            ensure!(matches!(agent.guard(risky(number)), Err(Refusal::NeedsApproval(_))), "no ask");
        }
    }
    Ok(())
}

fn pending(guardian: &Acs) -> Result<usize> {
    Ok(String::from_utf8(guardian.run(&["approvals", "list", "--json"], b"")?)?.lines().count())
}

/// The milliseconds from an approval's record, which `acs approvals approve` makes in a process of
/// its own, until the client holds its permit.
fn wait_and_approve(
    guardian: &Acs,
    token: &str,
    number: usize,
    meanwhile: impl FnOnce() -> Result<()>,
) -> Result<f64> {
    let agent = agent(guardian, false)?;
    let asked = agent.guard(risky(number)).err().context("no ask")?;
    let id = &asked.approval().context("nothing is pending")?.id;
    let session = agent.session().id().to_string();
    let waiting = thread::spawn(move || {
        agent.guard_waiting(risky(number), PATIENCE).map(|_| Timestamp::now())
    });
    meanwhile()?;
    let mut approve = guardian.command(&["approvals", "approve", id.as_str()]);
    ensure!(
        approve.env("ACS_APPROVER_TOKEN", token.trim()).output()?.status.success(),
        "it was not approved"
    );
    let permitted = waiting.join().map_err(|_| anyhow!("the client crashed"))??;

    let log = guardian.run(&["log", "--json", "--session", &session], b"")?;
    let mut records = serde_json::Deserializer::from_slice(&log).into_iter::<Value>().flatten();
    let record =
        records.find(|record| record["kind"] == "approval").context("no record of the approval")?;
    let approved: Timestamp = record["recorded_at"].as_str().unwrap_or_default().parse()?;
    Ok(approved.duration_until(permitted).as_secs_f64() * 1e3)
}
