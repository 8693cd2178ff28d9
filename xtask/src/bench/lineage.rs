//! A decision must cost about the same however much the agent has read.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::Bench;
use super::timing::median;
use super::traffic::Session;

const MAX_RATIO: f64 = 1.5;
const ROUNDS: usize = 21;
const EACH: usize = 20;
const RESULT: &str = "steps/toolCallResult";

impl Bench {
    /// The young sessions have a store of their own, so the old one pays for its size too.
    pub(super) fn lineage(&self) -> Result<()> {
        let (young, old) = (self.guardian(None)?, self.guardian(None)?);
        let mut random = fastrand::Rng::with_seed(1);
        let mut after = |guardian, results| -> Result<Session> {
            let session = Session::open_many(guardian, 1)?.remove(0);
            session.send(RESULT, (0..results).map(|number| result(&mut random, number)))?;
            Ok(session)
        };
        let long = after(&old, 10_000)?;
        // A new store is slower while its log file grows, which would flatter the ratio.
        after(&young, 3000)?;
        let shorts = (0..ROUNDS).map(|_| after(&young, 100)).collect::<Result<Vec<_>>>()?;

        type Payload = fn(&mut fastrand::Rng, usize) -> Value;
        let kinds: [(&str, &str, Payload); 3] = [
            ("a fetch", "steps/toolCallRequest", fetch),
            ("a command", "steps/toolCallRequest", command),
            ("a result of 1 KB", RESULT, result),
        ];
        println!("After pages and files of 1 KB each, with the built-in pack");
        let mut worst = 0.0_f64;
        for (kind, method, payload) in kinds {
            let mut time = |session: &Session| -> Result<f64> {
                Ok(session
                    .send(method, (0..EACH).map(|at| payload(&mut random, at)))?
                    .micros_at(50))
            };
            let rounds = shorts.iter().map(|short| Ok([time(short)?, time(&long)?]));
            let rounds = rounds.collect::<Result<Vec<_>>>()?;
            let [early, late] = [0, 1].map(|age| median(rounds.iter().map(|round| round[age])));
            let ratio = late / early;
            println!(
                "  {kind:<18}after 100: {early:>5.0} µs   after 10,000: {late:>5.0} µs   ({ratio:.2}×)"
            );
            worst = worst.max(ratio);
        }
        ensure!(worst <= MAX_RATIO, "a decision took over {MAX_RATIO}× as long");
        Ok(())
    }
}

/// Pages and files in turn, with no word in common.
fn result(random: &mut fastrand::Rng, number: usize) -> Value {
    let mut word = || String::from_iter((0..6).map(|_| random.lowercase()));
    let link = format!("https://{}.example/", word());
    let text = Vec::from_iter((0..140).map(|_| word()).chain([link])).join(" ");
    let tool = ["WebFetch", "Read"][number % 2];
    json!({"tool": {"name": tool}, "exit_status": "success", "outputs": [{"value": text}]})
}

fn fetch(random: &mut fastrand::Rng, _: usize) -> Value {
    let url = format!("https://docs.example/guide/{}.html", random.u32(..100_000));
    json!({"tool": {"name": "WebFetch"}, "arguments": {"url": {"value": url}}})
}

fn command(random: &mut fastrand::Rng, _: usize) -> Value {
    let command = format!("python -m pytest tests/test_{}.py -x -q", random.u32(..100_000));
    json!({"tool": {"name": "Bash"}, "arguments": {"command": {"value": command}}})
}
