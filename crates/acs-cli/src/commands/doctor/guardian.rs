//! Checking the way to a Guardian: that it answers, its clock, the key and the policy.

use std::sync::Arc;
use std::{fs, thread};

use acs_client::blocking::Client;
use acs_client::session::{Ping, Stamp};
use acs_client::transport::urls;
use acs_client::{Refusal, wire::FailureClass};
use acs_core::wire::{Posture, RpcError};
use anyhow::{Context as _, Result, bail, ensure};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use uuid::Uuid;

use super::Check;
use crate::commands::policy::{Choice, Source};
use crate::config::Config;
use crate::home::Home;
use crate::keys;
use crate::reach::{self, Address, Link};

/// A Guardian takes five minutes by default, and a clock that is this far off is on its way there.
const TOLERATED_SKEW: SignedDuration = SignedDuration::from_secs(30);

/// Of several addresses each is checked alone, since failing over would hide one that is down.
pub(super) fn check(home: &Home, address: &Address, agent: &str) -> Vec<Check> {
    let list = address.given().or_else(|| Config::load(home).ok()?.client.guardian_url);
    let Some(list) = list.filter(|list| urls(list).count() > 1) else {
        return check_one(home, address, agent);
    };
    let check_at = |(number, url): (usize, &str)| {
        let checks = check_one(home, &Address { url: Some(url.to_owned()), pinned: true }, agent);
        checks.into_iter().map(move |(name, outcome)| (format!("{name} at URL {number}"), outcome))
    };
    (1..).zip(urls(&list)).flat_map(check_at).collect()
}

fn check_one(home: &Home, address: &Address, agent: &str) -> Vec<Check> {
    let link = match reach::connect(home, address, agent) {
        Ok(link) => link,
        Err(fault) => return vec![("Guardian".to_owned(), Err(fault))],
    };
    let mut checks = Vec::new();
    if let (Some(_), Ok(config)) = (&link.policy_fault, Config::load(home)) {
        let policy = Source::new(home, &config, Choice::default(), None).and_then(|it| it.load());
        checks.push(("policy", policy.map(|_| "it loads".to_owned())));
    }
    match its_time(&link) {
        Ok(time) => {
            let place =
                if link.policy_fault.is_some() { "on the home's socket" } else { "at its URL" };
            checks.push(("Guardian", Ok(format!("it answers {place}"))));
            checks.extend(time.map(|time| ("clock", clock(time))));
            checks.push(("key", key(home, &link)));
        }
        Err(fault) => checks.push(("Guardian", Err(fault))),
    }
    checks.into_iter().map(|(name, outcome)| (name.to_owned(), outcome)).collect()
}

/// Pings it. A ping needs neither the right key nor the right time.
fn its_time(link: &Link) -> Result<Option<Timestamp>> {
    let (message, ping) = Ping::begin(&link.config, Stamp::now());
    let reply = link.transport.exchange(message.sign()?, link.config.handshake_timeout);
    let body = reply.as_ref().ok().and_then(|it| serde_json::from_slice::<Value>(&it.body).ok());
    ping.finish(reply).context(match link.policy_fault {
        Some(_) => "mend this, and it starts by itself",
        None => "start it with `acs serve`, or mend its URL",
    })?;
    Ok(body
        .and_then(|body| body.pointer("/result/payload/server_timestamp")?.as_str()?.parse().ok()))
}

fn clock(theirs: Timestamp) -> Result<String> {
    let skew = Timestamp::now().duration_since(theirs);
    let way = if skew.is_negative() { "behind" } else { "ahead of" };
    ensure!(
        skew.abs() <= TOLERATED_SKEW,
        "this machine's is {} s {way} the Guardian's; set it, or steps will be refused",
        skew.abs().as_secs()
    );
    Ok("it agrees with the Guardian's".to_owned())
}

/// A running Guardian takes a moment to follow `acs keys`, which is no fault.
fn key(home: &Home, link: &Link) -> Result<String> {
    let age = fs::metadata(home.key_index()).ok().and_then(|it| it.modified().ok()?.elapsed().ok());
    let lag = age.and_then(|age| (keys::CHECK_INTERVAL * 2).checked_sub(age));
    match (handshake(link), lag) {
        (Err(_), Some(lag)) => {
            thread::sleep(lag);
            handshake(link)
        }
        (outcome, _) => outcome,
    }
}

fn handshake(link: &Link) -> Result<String> {
    let mut config = link.config.clone();
    config.on_startup_failure = Posture::Deny;
    let id = config.key.id().to_owned();
    match Client::open(config, Arc::clone(&link.transport), Uuid::new_v4().into()) {
        Ok(_) => Ok(format!("the Guardian takes `{id}`, and its answer verifies")),
        Err(Refusal::Failed(failure))
            if failure.error.as_ref().and_then(RpcError::reason)
                == Some("unknown_guardian_key") =>
        {
            bail!(
                "the Guardian signs with no key that is trusted here; if its key has changed, \
                get the new one and run `acs keys trust FILE --as guardian`"
            )
        }
        Err(Refusal::Failed(failure)) if failure.class == FailureClass::SignatureInvalid => {
            bail!("`{id}` is the wrong key, or this is not your Guardian: {failure}")
        }
        Err(refusal) => bail!("the Guardian refuses a session: {refusal}"),
    }
}
