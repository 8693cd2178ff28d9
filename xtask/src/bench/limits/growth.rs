//! Ten times the size should cost about ten times the time and memory.

use anyhow::Result;

use super::{all_met, peak_memory};
use crate::bench::Bench;
use crate::bench::sizes::{KINDS, Kind};
use crate::bench::traffic::Session;

/// A cost that grew with the square of the size would give 100.
const MAX_RATIO: f64 = 15.0;
/// The allocator has about this many MiB in hand, so a smaller rise does not show.
const LEAST_RISE: f64 = 4.0;
const REPEATS: usize = 7;

pub fn run(bench: &Bench) -> Result<()> {
    println!("Ten times the size: median time, and the rise in peak memory");
    let mut misses = Vec::new();
    for Kind { name, method, payload } in KINDS {
        // A command is followed for its first 2 MiB, and a result can fill a message.
        let size = if method == "steps/toolCallResult" { 1_000_000 } else { 100_000 };
        let cost = |bytes: usize| -> Result<(f64, f64)> {
            let guardian = bench.guardian(None)?;
            let session = Session::open_many(&guardian, 1)?.remove(0);
            session.repeat(method, &payload(1_000)?, REPEATS)?;
            let before = peak_memory(&guardian)?;
            let time = session.repeat(method, &payload(bytes)?, REPEATS)?.micros_at(50) / 1000.0;
            Ok((time, peak_memory(&guardian)? - before))
        };
        let ((time, memory), (more_time, more_memory)) = (cost(size)?, cost(size * 10)?);
        let (slower, larger) = (more_time / time, more_memory / memory.max(LEAST_RISE));
        println!(
            "  {name}, from {} KB\n    {time:.1} to {more_time:.1} ms ({slower:.1}×)   {memory:.0} to {more_memory:.0} MiB ({larger:.1}×)",
            size / 1000
        );
        if slower.max(larger) > MAX_RATIO {
            misses.push(format!("{name} costs over {MAX_RATIO}× at ten times the size"));
        }
    }
    all_met(&misses)
}
