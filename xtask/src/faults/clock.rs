//! A Guardian whose clock jumps far ahead or back, and is then put right.

use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::shim;
use crate::agent::{Agent, brief};
use crate::crowd::Seen;

const DAYS: i64 = 400;

pub fn check(acs: &Path) -> Result<String> {
    let mut guardian = super::guardian(acs, "")?;
    shim::preload(&mut guardian)?;
    let (address, mut seen) = (guardian.server.address, Seen::default());
    let token = String::from_utf8(guardian.run(&["keys", "approver", "ann"], b"")?)?;
    // A grant has lapsed by the later date. At the earlier one it is still good for one use.
    for (days, refund) in [(DAYS, "ask refunds"), (-DAYS, "allow")] {
        let (agent, shift) = (Agent::greet(guardian.key()?, address)?, days * 86_400);
        let mut expect = |request: &Value, expected: &str| -> Result<Value> {
            let answer = agent.answer(address, request)?;
            ensure!(brief(&answer).starts_with(expected), "expected {expected}, and got {answer}");
            if matches!(&*brief(&answer), "allow" | "deny no_deploys") {
                seen.note(request, Some(answer.clone()))?;
            }
            Ok(answer)
        };
        let shifted = |tool: &str| {
            let mut request = agent.call(tool, 0);
            let then = Timestamp::now() + SignedDuration::from_secs(shift);
            request["params"]["timestamp"] = format!("{then:.0}").into();
            request
        };
        let (before, meanwhile) = (agent.call("read", 1), shifted("read"));
        expect(&before, "allow")?;
        let asked = expect(&agent.call("refund", 0), "ask refunds")?;
        let id = asked["metadata"]["x_approval"]["id"].as_str().context("nothing is pending")?;
        let mut approve = guardian.command(&["approvals", "approve", id]);
        let approved = approve.env("ACS_APPROVER_TOKEN", token.trim()).output()?;
        ensure!(approved.status.success(), "{}", String::from_utf8_lossy(&approved.stderr));

        shim::move_clock(&guardian, shift)?;
        expect(&agent.call("read", 2), "-32006")?;
        expect(&meanwhile, "allow")?;
        expect(&shifted("deploy"), "deny no_deploys")?;
        expect(&shifted("refund"), refund)?;
        // The jump must not have made it forget what it has seen.
        let mut again = before.clone();
        again["params"]["timestamp"] = meanwhile["params"]["timestamp"].clone();
        expect(&again, "-32005")?;

        shim::move_clock(&guardian, 0)?;
        expect(&before, "-32005")?;
        expect(&meanwhile, "-32006")?;
        expect(&agent.call("refund", 0), "ask refunds")?;
        expect(&agent.call("read", 3), "allow")?;
    }
    seen.audit(&guardian)?;
    Ok(format!(
        "{DAYS} days ahead and back, no replay or lapsed grant was taken, sessions went on, and the record verifies"
    ))
}
