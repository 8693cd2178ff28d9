//! Several Guardians on a real PostgreSQL.

mod connecting;
mod durability;
mod hanging;
mod people;
mod storm;

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::agent::Agent;
use crate::crowd::POLICY;
use crate::postgres::{PASSWORD, Postgres};
use crate::server::{Acs, eventually, http_get};
use crate::{places, programs};

/// A home on SQLite whose store has been moved to a database, and whose keys every replica has.
struct Site {
    origin: Acs,
    url: String,
    approver_token: String,
}

/// The store's own tests, which `cargo test` runs on SQLite.
pub fn suite() -> Result<String> {
    let postgres = Postgres::start()?;
    let output = Command::new(env!("CARGO"))
        .current_dir(places::root())
        .args(["test", "--quiet", "--workspace", "--test", "store", "--", "--ignored"])
        .env("ACS_TEST_POSTGRES", format!("postgres://acs@{}", postgres.address))
        .env("PGPASSWORD", PASSWORD)
        .output()?;
    let [said, faults] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    let passed = said.split("test result: ok. ").nth(1).and_then(|it| it.split(' ').next());
    let passed: u32 = passed.and_then(|count| count.parse().ok()).unwrap_or_default();
    ensure!(output.status.success() && passed > 0, "{said}{faults}");
    Ok(format!("{passed} tests pass on {}", postgres.sql("postgres", "SHOW server_version")?))
}

pub fn check() -> Result<String> {
    let mut postgres = Postgres::start()?;
    let (site, veteran) = Site::moved_to(postgres.create("acs")?)?;
    connecting::check(&postgres, &site)?;
    durability::check(&postgres, &site)?;
    let weathered = storm::run(&mut postgres, &site)?;

    let replicas = [site.replica()?, site.replica()?, site.replica()?];
    veteran.expect(replicas[0].server.address, "read", "allow")?;
    people::check(&site, &replicas)?;
    hanging::check(&postgres, &site)?;
    differences(&site, &replicas)?;
    commands(&replicas[0], &veteran)?;
    newer_store(&postgres, &replicas[0], &veteran)?;
    Ok(weathered)
}

impl Site {
    /// Also gives a session that began before the move.
    fn moved_to(url: String) -> Result<(Self, Agent)> {
        let origin = Acs::start(&places::acs(false)?, None)?;
        fs::write(origin.home().join("policy/rules.rego"), POLICY)?;
        let token = String::from_utf8(origin.run(&["keys", "approver", "ann"], b"")?)?;
        let veteran = Agent::greet(origin.key()?, origin.server.address)?;
        veteran.expect(origin.server.address, "read", "allow")?;
        origin.run(&["store", "copy", &url], b"")?;
        ensure!(origin.run(&["store", "copy", &url], b"").is_err(), "a store was overwritten");
        Ok((Self { origin, url, approver_token: token.trim().to_owned() }, veteran))
    }

    fn replica(&self) -> Result<Acs> {
        self.origin.replica(&self.url)
    }

    fn agent(&self, at: &Acs) -> Result<Agent> {
        Agent::greet(self.origin.key()?, at.server.address)
    }

    /// Runs a command as the approver, in a replica's home.
    fn as_approver(&self, at: &Acs, arguments: &[&str]) -> Result<()> {
        let mut command = at.command(arguments);
        programs::output_of(command.env("ACS_APPROVER_TOKEN", &self.approver_token)).map(drop)
    }
}

fn differences(site: &Site, replicas: &[Acs; 3]) -> Result<()> {
    let [usual, other, odd] = replicas;
    ensure!(!usual.log()?.contains("differs"), "replicas that are alike were said to differ");
    fs::write(odd.home().join("policy/rules.rego"), POLICY.replace("deploy", "release"))?;
    other.run(&["keys", "rotate", "local"], b"")?;
    eventually("the replicas that differ are reported", || {
        let log = usual.log()?;
        Ok(log.contains("in its policy\n") && log.contains("in its keys\n"))
    })?;
    let address = usual.server.address;
    let health: Value = serde_json::from_str(&http_get(address, "/healthz")?)?;
    ensure!(health["differing_replicas"] == 2, "the health is {health}");
    let metrics = http_get(address, "/metrics")?;
    ensure!(metrics.contains("\nacs_differing_replicas 2\n"), "the metrics are {metrics}");
    site.agent(usual)?.expect(address, "deploy", "deny no_deploys").map(drop)
}

/// Every command that reads a store gives on PostgreSQL what it gives on a copy in SQLite.
fn commands(replica: &Acs, veteran: &Agent) -> Result<()> {
    let step = veteran.expect(replica.server.address, "deploy", "deny no_deploys")?;
    let (step, session) = (step["request_id"].as_str().unwrap_or_default(), &*veteran.session);
    let backup = replica.home().join("backup.db").display().to_string();
    replica.run(&["store", "copy", &backup], b"")?;
    for arguments in [
        &["log", "--json", "--session", &session[..8]][..],
        &["log", "--json", "--decision", "deny", "--last", "3"],
        &["explain", "--json", step],
        &["policy", "replay", "--json", "--session", session],
        &["trace", "export", "--format", "ocsf", "--session", session],
        &["agbom", "export", "--session", session, "--format", "cyclonedx"],
        &["approvals", "list", "--json"],
    ] {
        let said = replica.run(arguments, b"")?;
        let of_backup = replica.run(&[arguments, &["--store", &backup]].concat(), b"")?;
        ensure!(!said.is_empty() && said == of_backup, "acs {arguments:?} differs by back end");
    }
    replica.run(&["audit", "verify", "-"], &replica.run(&["audit", "prove", step], b"")?)?;
    let pruned = replica.run(&["audit", "prune", "--json", "--session", session], b"")?;
    ensure!(serde_json::from_slice::<Value>(&pruned)?["pruned"] != 0, "nothing was pruned");
    replica.run(&["audit", "verify"], b"")?;
    replica.run(&["audit", "verify", "--store", &backup], b"").map(drop)
}

/// A Guardian that is already running must not write to it either.
fn newer_store(postgres: &Postgres, replica: &Acs, veteran: &Agent) -> Result<()> {
    postgres.sql("acs", "UPDATE acs.store_format SET version = version + 1")?;
    let denial = veteran.expect(replica.server.address, "read", "deny store_failure")?;
    ensure!(denial["reasoning"].to_string().contains("upgrade acs"), "it said {denial}");
    Ok(())
}
