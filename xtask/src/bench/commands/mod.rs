//! Every command as a whole process, on a small home and on a large one.

mod table;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read as _;
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use self::table::{CHANGES, REPORTS, UNTIMED};
use super::sizes::shell;
use super::timing::median;
use super::traffic::Session;
use super::{Bench, ROUNDS, agbom, approvals};
use crate::places;
use crate::server::Acs;

const SMALL: usize = 100;
/// A command that takes longer is not repeated.
const SLOW_MS: f64 = 500.0;

/// A served home in which each command has something to do.
struct Furnished {
    guardian: Acs,
    /// The user's home and the working folder.
    user: TempDir,
    token: String,
    words: BTreeMap<&'static str, String>,
}

impl Bench {
    pub(super) fn commands(&self) -> Result<()> {
        // Approvals lapse, so the slow one to fill comes first.
        let (large, small) = (self.furnish(self.records())?, self.furnish(SMALL)?);
        println!("{:<58}{SMALL:>9}{:>11} records", "Each command, in ms", self.records());
        let mut faults = Vec::new();
        for (commands, rounds) in [(REPORTS, ROUNDS), (CHANGES, 1)] {
            for (line, expected) in commands {
                match [&small, &large].map(|home| home.time(line, expected, rounds)) {
                    [Ok(small), Ok(large)] => println!("  {line:<56}{small:>9.1}{large:>11.1}"),
                    [Err(fault), _] | [_, Err(fault)] => faults.push(format!("{fault:#}")),
                }
            }
        }
        for (name, reason) in UNTIMED {
            println!("  {name:<56}{reason}");
        }
        for name in commands_under(&small.guardian, &[])? {
            let mut listed = REPORTS.iter().chain(CHANGES).chain(UNTIMED);
            if !listed.any(|(line, _)| format!("{line} ").starts_with(&format!("{name} "))) {
                faults.push(format!("`acs {name}` is not in the table of commands"));
            }
        }
        ensure!(faults.is_empty(), "{}", faults.join("; "));
        Ok(())
    }

    fn furnish(&self, records: usize) -> Result<Furnished> {
        let (guardian, user) = (self.guardian(None)?, places::scratch()?);
        let token = String::from_utf8(guardian.run(&["keys", "approver", "bench"], b"")?)?;
        let sessions = Session::open_many(&guardian, 50)?;
        self.traffic.fill(&sessions, records / 50, false)?;
        let newest = guardian.run(&["log", "--json", "--last", "1"], b"")?;

        let tainted = Session::open_many(&guardian, 1)?.remove(0);
        let page = json!({"tool": {"name": "WebFetch"}, "exit_status": "success", "outputs": [{"value": "A page."}]});
        tainted.repeat("steps/toolCallResult", &page, 1)?;
        let agent = approvals::agent(&guardian, false)?;
        let ask = |number| -> Result<String> {
            let refusal = agent.guard(approvals::risky(number)).err().context("no ask")?;
            Ok(refusal.approval().context("nothing is pending")?.id.as_str().to_owned())
        };
        // Keys that are new to the home come from another.
        let peer = self.guardian(None)?;
        fs::write(user.path().join("peer.pem"), peer.run(&["keys", "export"], b"")?)?;
        let key = member(&peer.run(&["keys", "generate", "--json"], b"")?, "file")?;
        fs::copy(key, user.path().join("private.pem"))?;
        fs::write(user.path().join("call.json"), shell("ls").to_string())?;

        let words = BTreeMap::from([
            ("$session", sessions[0].id.clone()),
            ("$tainted", tainted.id),
            ("$request", member(&newest, "request_id")?),
            ("$inventory", agbom::session(&guardian, 100)?),
            ("$approval", ask(1)?),
            ("$other-approval", ask(2)?),
            ("$pack", places::root().join("crates/acs-policy/pack").display().to_string()),
        ]);
        Ok(Furnished { guardian, user, token, words })
    }
}

impl Furnished {
    /// The median, in milliseconds.
    fn time(&self, line: &str, expected: &str, rounds: usize) -> Result<f64> {
        let mut times = vec![self.run(line, expected)?];
        while times.len() < rounds && times[0] < SLOW_MS {
            times.push(self.run(line, expected)?);
        }
        Ok(median(times))
    }

    fn run(&self, line: &str, expected: &str) -> Result<f64> {
        let words = line.split(' ').map(|word| self.words.get(word).map_or(word, String::as_str));
        let mut command = self.guardian.command(&Vec::from_iter(words));
        // Through a pipe, its reader would take part of the core.
        let path = self.user.path().join("output");
        let output = File::create(&path)?;
        command.current_dir(&self.user).env("HOME", self.user.path());
        command.env("ACS_APPROVER_TOKEN", self.token.trim());
        command.stdin(Stdio::null()).stderr(output.try_clone()?).stdout(output);
        let started = Instant::now();
        let status = command.status()?;
        let time = started.elapsed().as_secs_f64() * 1000.0;
        let mut start = Vec::new();
        File::open(path)?.take(1 << 16).read_to_end(&mut start)?;
        let start = String::from_utf8_lossy(&start);
        ensure!(status.success() && start.contains(expected), "`acs {line}` gave: {start:.500}");
        Ok(time)
    }
}

/// The whole names of the commands that `--help` lists under `path`, or else its own.
fn commands_under(guardian: &Acs, path: &[&str]) -> Result<Vec<String>> {
    let help = String::from_utf8(guardian.run(&[path, &["--help"]].concat(), b"")?)?;
    let list = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let entries = list.map_while(|line| line.strip_prefix("  ")?.split(' ').next());
    let mut names = Vec::new();
    for name in entries.filter(|name| !["", "help"].contains(name)) {
        names.extend(commands_under(guardian, &[path, &[name]].concat())?);
    }
    Ok(if names.is_empty() { vec![path.join(" ")] } else { names })
}

fn member(object: &[u8], name: &str) -> Result<String> {
    let object: Value = serde_json::from_slice(object)?;
    Ok(object[name].as_str().with_context(|| format!("no `{name}` in {object}"))?.to_owned())
}
