//! A million short sessions should leave memory flat.

use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use acs_client::HmacKey;
use acs_core::signing::Signer as _;
use anyhow::{Result, ensure};
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use rustix::thread::{CpuSet, sched_setaffinity};
use uuid::{Builder, Uuid};

use super::peak_memory;
use crate::bench::{Bench, load};
use crate::server::{Acs, http_get};

const ROUNDS: usize = 50;
/// By then the cache of sessions has filled many times over.
const WARM_ROUNDS: usize = 10;
const CONNECTIONS: usize = 125;
const BATCHES: usize = 10;
const SESSIONS_IN_BATCH: usize = 16;
const SESSIONS_IN_ROUND: usize = CONNECTIONS * BATCHES * SESSIONS_IN_BATCH;
const MAX_RATIO: f64 = 1.25;

/// Each method, and its payload in canonical form.
const SESSION: [(&str, &str); 3] = [
    (
        "handshake/hello",
        r#"{"acs_versions_supported":["0.1.0"],"methods_implemented":["steps/toolCallRequest","steps/sessionEnd"],"provenance_producer":"none","transports_supported":["http"]}"#,
    ),
    ("steps/toolCallRequest", r#"{"arguments":{"command":{"value":"ls"}},"tool":{"name":"Bash"}}"#),
    ("steps/sessionEnd", r#"{"reason":"completed"}"#),
];

pub fn run(bench: &Bench) -> Result<()> {
    // Only memory is judged, and the Guardian is what takes the time, so it gets the load's core too.
    let mut cores = CpuSet::new();
    bench.cores.iter().for_each(|&core| cores.set(core));
    sched_setaffinity(None, &cores)?;
    let guardian = Acs::start(&bench.acs, None)?;
    let (key, started, mut warm) = (guardian.key()?, Instant::now(), 0.0_f64);
    println!("Sessions of a handshake, a call and an end, and the peak memory so far");
    thread::scope(|scope| -> Result<()> {
        // The next round is signed while this one is served.
        let (sender, rounds) = mpsc::sync_channel(0);
        scope.spawn(move || (0..ROUNDS).all(|_| sender.send(round(&key)).is_ok()));
        for (number, bodies) in (1..).zip(rounds) {
            load::post(guardian.server.address, "/acs", bodies)?;
            let (allowed, sessions) = (allowed_steps(&guardian)?, number * SESSIONS_IN_ROUND);
            let steps = sessions * 2;
            ensure!(allowed == steps, "only {allowed} of {steps} steps were allowed");
            let (peak, seconds) = (peak_memory(&guardian)?, started.elapsed().as_secs_f64());
            println!("  {sessions:>7} in {seconds:>4.0} s{peak:>6.0} MiB");
            if number <= WARM_ROUNDS {
                warm = peak;
            }
            ensure!(peak <= warm * MAX_RATIO, "memory grows with the number of sessions");
        }
        Ok(())
    })
}

/// Each connection's batches.
fn round(key: &HmacKey) -> Vec<Vec<Vec<u8>>> {
    let now = format!("{:.0}", jiff::Timestamp::now());
    let session = |_| {
        let id = new_id().to_string();
        SESSION.map(|(method, payload)| request(key, &id, &now, method, payload)).join(",")
    };
    let batch = |_| {
        let sessions = Vec::from_iter((0..SESSIONS_IN_BATCH).map(session));
        format!("[{}]", sessions.join(",")).into_bytes()
    };
    (0..CONNECTIONS).map(|_| (0..BATCHES).map(batch).collect()).collect()
}

/// Written in canonical form, since building and sorting a tree would be slower than the Guardian.
fn request(key: &HmacKey, session: &str, now: &str, method: &str, payload: &str) -> String {
    let id = new_id();
    let open = format!(
        r#"{{"id":1,"jsonrpc":"2.0","method":"{method}","params":{{"acs_version":"0.1.0","metadata":{{"agent_id":"bench","session_id":"{session}"}},"payload":{payload},"request_id":"{id}","timestamp":"{now}""#
    );
    let tag = key.sign(session, format!("{open}}}}}").as_bytes()).expect("an HMAC");
    let tag = BASE64.encode(tag);
    format!(
        r#"{open},"signature":{{"algorithm":"HMAC-SHA256","key_id":"local","value":"{tag}"}}}}}}"#
    )
}

/// As random as a client's, without a system call.
fn new_id() -> Uuid {
    Builder::from_random_bytes(fastrand::u128(..).to_le_bytes()).into_uuid()
}

fn allowed_steps(guardian: &Acs) -> Result<usize> {
    let metrics = http_get(guardian.server.address, "/metrics")?;
    let series = metrics.lines().filter(|line| line.starts_with("acs_decisions_total"));
    let counts = series.filter_map(|line| line.split_once(r#"verdict="allow"} "#));
    counts.map(|(_, count)| Ok(count.parse::<usize>()?)).sum()
}
