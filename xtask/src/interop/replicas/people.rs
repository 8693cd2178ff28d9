//! What a person does at one replica holds at every other.

use std::net::SocketAddr;
use std::thread;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use serde_json::json;

use super::Site;
use crate::agent::Agent;
use crate::server::Acs;

pub fn check(site: &Site, replicas: &[Acs; 3]) -> Result<()> {
    let (agent, addresses) =
        (site.agent(&replicas[0])?, replicas.each_ref().map(|it| it.server.address));
    let everywhere = |expected| {
        addresses.iter().try_for_each(|at| agent.expect(*at, "read", expected).map(drop))
    };
    everywhere("allow")?;
    replicas[0].run(&["halt", "--session", &agent.session], b"")?;
    everywhere("deny halted")?;
    site.as_approver(&replicas[1], &["resume", "--session", &agent.session])?;
    everywhere("allow")?;

    for turn in 0..3 {
        let [asked, awaited, approved] = [0, 1, 2].map(|n| &replicas[(turn as usize + n) % 3]);
        let id = ask(&agent, asked, turn)?;
        let wait = agent.request("system/x_await", json!({"approval_id": id, "wait_ms": 20_000}));
        let woken = thread::scope(|scope| {
            let waiting = scope.spawn(|| agent.answer(awaited.server.address, &wait));
            thread::sleep(Duration::from_millis(100));
            site.as_approver(approved, &["approvals", "approve", &id])?;
            waiting.join().expect("the waiting client")
        })?;
        ensure!(woken["x_approval"]["status"] == "approved", "the wait ended with {woken}");
        ensure!(race(&agent, &addresses, turn)? == 1, "a grant was not spent exactly once");
    }
    Ok(())
}

/// Gives the id of the approval that a refund waits for.
pub fn ask(agent: &Agent, at: &Acs, number: u32) -> Result<String> {
    let asked = agent.answer(at.server.address, &agent.call("refund", number))?;
    let id = asked["metadata"]["x_approval"]["id"].as_str();
    id.map(str::to_owned).with_context(|| format!("nothing is pending after {asked}"))
}

/// Sends the refund to every replica at once, and gives how many allowed it.
pub fn race(agent: &Agent, addresses: &[SocketAddr], number: u32) -> Result<usize> {
    let requests = Vec::from_iter(addresses.iter().map(|at| (*at, agent.call("refund", number))));
    Ok(agent.race(&requests)?.iter().flatten().filter(|it| it["decision"] == "allow").count())
}
