//! What the crypto and audit profiles cost.

use std::fs::File;
use std::io::Read as _;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use acs_crypto::PublicKey;
use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};

use super::timing::{Figures, in_turns};
use super::traffic::Session;
use super::{Bench, CONNECTIONS, ROUNDS};
use crate::server::{Acs, peak_memory};

impl Bench {
    pub(super) fn signed_answers(&self) -> Result<()> {
        let guardian = self.guardian(Some(&self.policy))?;
        let key = new_key(&guardian, "ML-DSA-65")?;
        let shared = Session::open_many(&guardian, CONNECTIONS)?;
        let public = Session::open_answered_by(&guardian, CONNECTIONS, Some(&key))?;
        let send = |sessions: &[Session], each| self.traffic.to_acs(sessions, each, true);
        let figures = in_turns(100, [&|each| send(&shared, each), &|each| send(&public, each)])?;
        let [shared, public] = figures.map(|it| it.per_second);
        println!(
            "Answers in HMAC: {shared:.0} requests/s. In ML-DSA-65: {public:.0}, or {:.0}%.",
            100.0 * public / shared
        );

        let slow =
            Session::open_answered_by(&guardian, 1, Some(&new_key(&guardian, "SLH-DSA-128s")?))?
                .remove(0);
        let (other, call) =
            (Session::open_many(&guardian, 1)?, json!({"tool": {"name": "Read"}, "arguments": {}}));
        let (mut alone, mut beside) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            alone.push(self.traffic.to_acs(&other, 1000, true)?);
            let is_done = AtomicBool::new(false);
            thread::scope(|scope| {
                let signing = scope.spawn(|| -> Result<()> {
                    while !is_done.load(Ordering::Relaxed) {
                        slow.repeat("steps/toolCallRequest", &call, 1)?;
                    }
                    Ok(())
                });
                let timing = self.traffic.to_acs(&other, 1000, true);
                is_done.store(true, Ordering::Relaxed);
                beside.push(timing?);
                signing.join().ok().context("the slow session crashed")?
            })?;
        }
        for (label, timings) in [("alone", alone), ("while SLH-DSA-128s signs on its core", beside)]
        {
            let Figures { p50, p99, .. } = Figures::of(&timings);
            println!("A session {label}: p50 {p50:.0} µs, p99 {p99:.0} µs");
        }
        Ok(())
    }

    pub(super) fn verification(&self) -> Result<()> {
        let guardian = self.guardian(Some(&self.policy))?;
        let (sessions, export) =
            (Session::open_many(&guardian, 50)?, guardian.home().join("export.jsonl"));
        let mut records = 0;
        for size in [100_000, 1_000_000].into_iter().filter(|size| *size <= self.records()) {
            self.traffic.fill(&sessions, (size - records) / sessions.len(), true)?;
            records = size;
            let started = Instant::now();
            ensure!(
                guardian
                    .command(&["audit", "export"])
                    .stdout(File::create(&export)?)
                    .stderr(Stdio::null())
                    .status()?
                    .success(),
                "the export failed"
            );
            println!(
                "{size} records, {} MB, exported in {:.1} s",
                export.metadata()?.len() / 1_000_000,
                started.elapsed().as_secs_f64()
            );
            for (label, file) in [("the export", export.to_str()), ("the store", None)] {
                let (elapsed, peak) = verify(&guardian, file, size)?;
                println!(
                    "  verifying {label:<12}{:>8.0} records/s, peak memory {peak:.0} MiB",
                    size as f64 / elapsed.as_secs_f64()
                );
            }
            let step = serde_json::from_slice::<Value>(
                &guardian.run(&["log", "--json", "--last", "1"], b"")?,
            )?["request_id"]
                .take();
            let started = Instant::now();
            let proof =
                guardian.run(&["audit", "prove", step.as_str().unwrap_or_default()], b"")?;
            println!(
                "  proving one takes {} ms and {} bytes",
                started.elapsed().as_millis(),
                proof.len()
            );
        }
        Ok(())
    }
}

/// Generates a key, and waits until the Guardian has it in force.
fn new_key(guardian: &Acs, algorithm: &str) -> Result<PublicKey> {
    let entry: Value = serde_json::from_slice(
        &guardian.run(&["keys", "generate", "--json", "--algorithm", algorithm], b"")?,
    )?;
    thread::sleep(Duration::from_secs(3));
    Ok(PublicKey::from_pem(str::from_utf8(
        &guardian.run(&["keys", "export", entry["id"].as_str().unwrap_or_default()], b"")?,
    )?)?)
}

/// How long the whole process takes, on the one core that it inherits, and its peak memory.
fn verify(guardian: &Acs, file: Option<&str>, records: usize) -> Result<(Duration, f64)> {
    let started = Instant::now();
    let mut child = guardian
        .command(&["audit", "verify", "--json"])
        .args(file)
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let mut peak = 0.0;
    while child.try_wait()?.is_none() {
        // It may have ended meanwhile.
        peak = peak_memory(child.id()).unwrap_or(peak);
        thread::sleep(Duration::from_millis(10));
    }
    let (elapsed, mut report) = (started.elapsed(), String::new());
    child.stdout.context("no output")?.read_to_string(&mut report)?;
    ensure!(
        serde_json::from_str::<Value>(&report)?["report"]["records"] == records,
        "verify said {report}"
    );
    Ok((elapsed, peak))
}
