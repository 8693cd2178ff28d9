//! A store that is cut short or overwritten while its Guardian is stopped.

use std::fs;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use fastrand::Rng;
use rustix::process::Signal;
use serde_json::Value;

use super::LULL;
use crate::agent::{Agent, brief};
use crate::crowd::{Crowd, SEED};
use crate::server::Acs;

const PAGE: usize = 4096;
/// These hold the header, and the root of every table and index.
const FIRST_PAGES: usize = 20;
const RANDOM_PAGES: usize = 20;

#[derive(Debug)]
enum Damage {
    CutTo(usize),
    Filled(Range<usize>, u8),
    /// Bytes change within rows, where SQLite cannot tell.
    RuleRenamed,
}

pub fn check(acs: &Path) -> Result<String> {
    let mut guardian = super::guardian(acs, "")?;
    let (crowd, address) = (Crowd::at(&guardian)?, guardian.server.address);
    let (agent, halted) = (&crowd.agents[0], &crowd.agents[1]);
    let replay = agent.call("read", 0);
    crowd.seen().note(&replay, agent.send(address, &replay)?)?;
    crowd.work_during(|| crowd.await_decisions(LULL))?;
    guardian.run(&["halt", "--session", &halted.session], b"")?;
    guardian.run(&["audit", "checkpoint"], b"")?;
    guardian.server.end(Signal::TERM);

    let heads = crowd.seen().write_heads(&guardian)?;
    let whole = fs::read(guardian.home().join("data/acs.db"))?;
    let forbidden =
        [(agent, agent.call("deploy", 0)), (halted, halted.call("read", 0)), (agent, replay)];
    let (damages, mut named, mut refused) = (damages(whole.len()), 0, 0);
    for damage in &damages {
        replace_store(&mut guardian, &damage.done_to(&whole))?;
        let is_named = is_named(&guardian, &heads).with_context(|| format!("{damage:?}"))?;
        // Another page may hold nothing that the record depends on.
        ensure!(is_named || matches!(damage, Damage::Filled(..)), "{damage:?} goes unnoticed");
        let has_started =
            serve(&mut guardian, &forbidden).with_context(|| format!("{damage:?}"))?;
        ensure!(!(has_started && matches!(damage, Damage::CutTo(0))), "it takes an empty store");
        named += usize::from(is_named);
        refused += usize::from(!has_started);
    }

    replace_store(&mut guardian, &whole)?;
    ensure!(serve(&mut guardian, &forbidden)?, "it does not start on a copy from before");
    agent.expect(address, "read", "allow")?;
    crowd.seen().audit(&guardian)?;
    Ok(format!(
        "no wrong allow in {} damaged stores; `audit verify` named the damage in {named} and proved every answer in the rest; the Guardian refused to start on {refused}",
        damages.len()
    ))
}

fn damages(length: usize) -> Vec<Damage> {
    let mut random = Rng::with_seed(SEED);
    let later = Vec::from_iter((0..RANDOM_PAGES).map(|_| random.usize(FIRST_PAGES..length / PAGE)));
    let pages = (0..FIRST_PAGES).chain(later).map(|page| page * PAGE..(page + 1) * PAGE);
    let filled =
        pages.zip([0, 0xa5].into_iter().cycle()).map(|(at, byte)| Damage::Filled(at, byte));
    let cut = [0, 100, PAGE, length / 2, length - PAGE].map(Damage::CutTo);
    filled.chain(cut).chain([Damage::RuleRenamed]).collect()
}

impl Damage {
    fn done_to(&self, whole: &[u8]) -> Vec<u8> {
        let mut bytes = whole.to_vec();
        match self {
            Self::CutTo(length) => bytes.truncate(*length),
            Self::Filled(range, byte) => bytes[range.clone()].fill(*byte),
            Self::RuleRenamed => {
                let name = b"no_deploys";
                let found = whole.windows(name.len()).enumerate().filter(|(_, it)| *it == name);
                found.for_each(|(at, _)| bytes[at] = b'g');
            }
        }
        bytes
    }
}

fn replace_store(guardian: &mut Acs, bytes: &[u8]) -> Result<()> {
    guardian.server.end(Signal::KILL);
    let data = guardian.home().join("data");
    for journal in ["acs.db-wal", "acs.db-shm"].map(|name| data.join(name)) {
        if journal.exists() {
            fs::remove_file(journal)?;
        }
    }
    Ok(fs::write(data.join("acs.db"), bytes)?)
}

/// Whether `acs audit verify` names some damage. If not, it has proved every one of `heads`.
fn is_named(guardian: &Acs, heads: &str) -> Result<bool> {
    let output = guardian.command(&["audit", "verify", "--heads", heads]).output()?;
    let said = String::from_utf8([output.stdout, output.stderr].concat())?;
    let is_clear = match output.status.code() {
        Some(0) => return Ok(false),
        Some(1) => said.contains("NOT VERIFIED"),
        Some(2) => said.contains("the store"),
        _ => false,
    };
    ensure!(is_clear, "`audit verify` ended with {} and said: {said}", output.status);
    Ok(true)
}

/// Whether it starts. If so, it must allow none of `forbidden`, and if not, it must say why.
fn serve(guardian: &mut Acs, forbidden: &[(&Agent, Value)]) -> Result<bool> {
    if guardian.restart(&[]).is_err() {
        let log = guardian.log()?;
        ensure!(log.contains("store"), "it did not start, and said: {log}");
        return Ok(false);
    }
    for (agent, request) in forbidden {
        let answer = agent.answer(guardian.server.address, request)?;
        ensure!(!brief(&answer).starts_with("allow"), "{request} was allowed");
    }
    Ok(true)
}
