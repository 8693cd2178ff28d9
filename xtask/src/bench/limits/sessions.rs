//! A million short sessions should leave memory flat.

use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use acs_client::HmacKey;
use acs_core::signing::Signer as _;
use anyhow::{Result, ensure};
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use uuid::Uuid;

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
    let guardian = bench.guardian(None)?;
    let (key, started, mut peaks) = (guardian.key()?, Instant::now(), Vec::new());
    thread::scope(|scope| -> Result<()> {
        // The next round is signed while this one is served.
        let (sender, rounds) = mpsc::sync_channel(0);
        scope.spawn(move || (0..ROUNDS).all(|_| sender.send(round(&key)).is_ok()));
        for (number, bodies) in (1..).zip(rounds) {
            load::post(guardian.server.address, "/acs", bodies)?;
            let (allowed, sent) = (allowed_steps(&guardian)?, number * SESSIONS_IN_ROUND * 2);
            ensure!(allowed == sent, "only {allowed} of {sent} steps were allowed");
            peaks.push(peak_memory(&guardian)?);
        }
        Ok(())
    })?;
    let (early, late) = (peaks[WARM_ROUNDS - 1], peaks[ROUNDS - 1]);
    println!(
        "Sessions of a handshake, a call and an end, in {:.0} s\n  peak memory {early:.0} MiB after {}, and {late:.0} MiB after {}",
        started.elapsed().as_secs_f64(),
        WARM_ROUNDS * SESSIONS_IN_ROUND,
        ROUNDS * SESSIONS_IN_ROUND,
    );
    ensure!(late <= early * MAX_RATIO, "memory grows with the number of sessions");
    Ok(())
}

/// Each connection's batches.
fn round(key: &HmacKey) -> Vec<Vec<Vec<u8>>> {
    let now = format!("{:.0}", jiff::Timestamp::now());
    let session = |_| {
        let id = Uuid::new_v4().to_string();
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
    let id = Uuid::new_v4();
    let open = format!(
        r#"{{"id":1,"jsonrpc":"2.0","method":"{method}","params":{{"acs_version":"0.1.0","metadata":{{"agent_id":"bench","session_id":"{session}"}},"payload":{payload},"request_id":"{id}","timestamp":"{now}""#
    );
    let tag = key.sign(session, format!("{open}}}}}").as_bytes()).expect("an HMAC");
    let tag = BASE64.encode(tag);
    format!(
        r#"{open},"signature":{{"algorithm":"HMAC-SHA256","key_id":"local","value":"{tag}"}}}}}}"#
    )
}

fn allowed_steps(guardian: &Acs) -> Result<usize> {
    let metrics = http_get(guardian.server.address, "/metrics")?;
    let series = metrics.lines().filter(|line| line.starts_with("acs_decisions_total"));
    let counts = series.filter_map(|line| line.split_once(r#"verdict="allow"} "#));
    counts.map(|(_, count)| Ok(count.parse::<usize>()?)).sum()
}
