//! A Guardian inside another program: its latency, and what a second core gives it.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use acs_client::HmacKey;
use anyhow::{Result, ensure};

use super::load::{Piped, Route};
use super::timing::in_turns;
use super::traffic::Session;
use super::{Bench, CONNECTIONS, ROUNDS, met};
use crate::places;

const MIN_RATIO: f64 = 1.6;
const EACH: usize = 300;

impl Bench {
    /// This program only waits while the other runs, so both cores are free for it.
    pub(super) fn embedded(&self) -> Result<()> {
        let program = self.example()?;
        let secret = uuid::Uuid::new_v4().to_string();
        let key = HmacKey::new("local", secret.as_bytes())?;
        let folders = [places::scratch()?, places::scratch()?];
        let start = |cores: usize| -> Result<Vec<Session>> {
            let folder = folders[cores - 1].path();
            fs::write(folder.join("secret"), &secret)?;
            let program =
                self.on_cores(cores, || Piped::start(Command::new(&program).arg(folder)))?;
            Session::open(&Route::InProcess(program), &key, CONNECTIONS, None)
        };
        let (on_one, on_two) = (start(1)?, start(2)?);
        println!("In process, with the built-in pack, median of {ROUNDS} rounds");
        let compare = |sessions: usize, each: usize| -> Result<f64> {
            let [one, two] = in_turns(
                each,
                [&|each| self.traffic.to_acs(&on_one[..sessions], each, false), &|each| {
                    self.traffic.to_acs(&on_two[..sessions], each, false)
                }],
            )?;
            println!("  {sessions:>2} session(s)  one core {one}\n{:17}two cores{two}", "");
            Ok(two.per_second / one.per_second)
        };
        let ratio = compare(CONNECTIONS, EACH)?;
        compare(1, 500)?;
        let is_met = ratio >= MIN_RATIO;
        println!("  Two cores give {ratio:.2}× one, for a goal of {MIN_RATIO}: {}", met(is_met));
        ensure!(is_met, "a second core gives under {MIN_RATIO}×");
        Ok(())
    }

    /// It is an example of the binary's own crate, so that the two share their compiled libraries.
    fn example(&self) -> Result<PathBuf> {
        if self.options.acs.is_none() {
            self.on_cores(2, || places::build(&["--release", "--example", "embedded"]))?;
        }
        let program = self.acs.with_file_name("examples/embedded");
        ensure!(
            program.exists(),
            "{} is missing; build it as you built acs, with `--example embedded`",
            program.display()
        );
        Ok(program)
    }
}
