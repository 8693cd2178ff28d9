//! The console's requests and `acs log`, on many records.

use std::thread::sleep;
use std::time::{Duration, Instant};

use acs_client::transport::BlockingHttp;
use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::timing::median;
use super::traffic::Session;
use super::{Bench, ROUNDS};

const GOAL_MS: f64 = 200.0;

/// Whether an answer is the right one.
type Check<'a> = &'a dyn Fn(&Value) -> bool;

impl Bench {
    pub(super) fn console(&self) -> Result<()> {
        let (records, half) = (self.records(), self.records() / 2);
        let guardian = self.guardian(Some(&self.policy))?;
        let token = String::from_utf8(guardian.run(&["keys", "approver", "bench"], b"")?)?;
        let root = format!("http://{}/operator/v1", guardian.server.address);
        let http = ureq::Agent::from(BlockingHttp::new(&root)?);
        let get = |path: &str| -> Result<Value> {
            let request = http.get(format!("{root}/{path}"));
            let mut response =
                request.header("authorization", format!("Bearer {}", token.trim())).call()?;
            ensure!(response.status().is_success(), "{path} gave {}", response.status());
            Ok(serde_json::from_slice(&response.body_mut().read_to_vec()?)?)
        };

        // The oldest record is the only one of its kind, and its session has 200 steps.
        let (first, call) = (
            Session::open_many(&guardian, 1)?,
            json!({"tool": {"name": "Bash"}, "arguments": {"command": {"value": "echo needle"}}}),
        );
        first[0].repeat("steps/toolCallRequest", &call, 1)?;
        self.traffic.to_acs(&first, 199, true)?;
        let sessions = Session::open_many(&guardian, 50)?;
        self.traffic.fill(&sessions, records / 50, true)?;
        sleep(Duration::from_secs(1));
        let id = |path: &str| {
            Ok::<_, anyhow::Error>(
                get(path)?["records"][0]["session_id"].as_str().unwrap_or_default().to_owned(),
            )
        };
        // A page of a session goes on from one of that session's records.
        let (short, long) = (id("records?before=2")?, id(&format!("records?before={}", half + 1))?);

        let full: Check = &|it| it["records"][99].is_object();
        let empty: Check = &|it| it["records"] == json!([]);
        let counts_all: Check = &|it| {
            let columns =
                it["columns"].as_array().into_iter().flatten().filter_map(Value::as_object);
            columns.flat_map(|counts| counts.values()).filter_map(Value::as_u64).sum::<u64>()
                == records as u64 + 200
        };
        let requests: [(String, Check); 14] = [
            ("records".into(), full),
            (format!("records?before={half}"), full),
            ("records?decision=deny".into(), full),
            ("records?decision=ask".into(), empty),
            ("records?rule=force_push".into(), full),
            ("records?text=needle".into(), &|it| empty(it) || it["records"][0]["number"] == 1),
            (format!("records?session={long}&before={half}"), full),
            (format!("records/{half}"), &|it| it["number"] == half),
            ("activity?span=hour".into(), counts_all),
            ("activity?span=month".into(), counts_all),
            ("sessions".into(), &|it| it["sessions"][49].is_object()),
            (format!("sessions/{long}"), &|it| it["steps"] == records / 50),
            (format!("sessions/{short}/verification"), &|it| it["records"] == 200),
            ("approvals".into(), &|it| it["approvals"] == json!([])),
        ];
        let mut worst = 0.0_f64;
        for (path, is_right) in &requests {
            worst = worst.max(timed(&format!("GET /{path}"), || Ok(is_right(&get(path)?)))?);
        }
        let logs: [(&[&str], usize); 6] = [
            (&[], 200),
            (&["--decision", "deny"], 200),
            (&["--decision", "ask"], 0),
            (&["--session", &long], 200),
            (&["--session", &long, "--decision", "deny"], 200),
            (&["--session", &long, "--decision", "ask"], 0),
        ];
        for (filters, lines) in logs {
            let count = |printed: Vec<u8>| {
                printed.split(|&byte| byte == b'\n').filter(|line| line.starts_with(b"2")).count()
            };
            let run = || Ok(count(guardian.run(&[&["log"], filters].concat(), b"")?) == lines);
            worst = worst.max(timed(&format!("acs log {}", filters.join(" ")), run)?);
        }

        println!("These go on after their page is shown:");
        timed("A search through every record", || {
            let mut page = get("records?text=needle")?;
            while let Some(next) = page["next"].as_i64().filter(|_| empty(&page)) {
                page = get(&format!("records?text=needle&before={next}"))?;
            }
            Ok(page["records"][0]["number"] == 1)
        })?;
        let verifies =
            || Ok(get(&format!("sessions/{long}/verification"))?["records"] == records / 50);
        timed(&format!("Verifying a session of {} steps", records / 50), verifies)?;
        ensure!(
            worst <= GOAL_MS,
            "the slowest answer took {worst:.0} ms, and the goal is {GOAL_MS}"
        );
        Ok(())
    }
}

/// Prints the first time and the median, and gives the longer, in milliseconds.
fn timed(label: &str, is_right: impl Fn() -> Result<bool>) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..ROUNDS {
        let started = Instant::now();
        ensure!(is_right()?, "{label} gave a wrong answer");
        times.push(started.elapsed().as_secs_f64() * 1000.0);
    }
    let (first, usual) = (times[0], median(times));
    println!("{usual:>8.1} ms, and {first:>6.1} the first time   {label}");
    Ok(first.max(usual))
}
