//! The real binary, end to end.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic, reason = "test helpers")]

#[cfg(feature = "inspect")]
mod agbom;
mod api;
mod approvals;
mod approvers;
#[cfg(all(feature = "audit", feature = "crypto"))]
mod audit;
mod authoring;
mod browsing;
mod commands;
#[cfg(feature = "conformance")]
mod conformance;
#[cfg(feature = "console")]
mod console;
mod durability;
mod explain;
mod halts;
mod help;
mod hook;
mod hosts;
#[cfg(feature = "provenance")]
mod injections;
mod install;
mod intent;
#[cfg(feature = "crypto")]
mod keys;
mod local;
mod mcp;
mod office;
mod peer;
mod reload;
mod replay;
#[cfg(feature = "review")]
mod review;
mod roles;
mod serve;
mod serving;
mod store;
#[cfg(feature = "trace")]
mod trace;
mod workspace;

use std::io::{BufRead as _, BufReader, Write as _};
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::sync::{Arc, Mutex};

use acs_client::environment::{Encoding, key_from_file};
use acs_client::transport::BlockingHttp;
use acs_client::wire::ToolCallRequest;
use serde_json::Value;
use tempfile::TempDir;

/// Settings that name a Guardian which is down: no server can listen on port 0.
const NOBODY_HOME: &str = "[client]\nguardian_url = 'http://127.0.0.1:0/acs'\n";

struct Home(TempDir);

/// A running `acs serve`, killed when dropped.
struct Server {
    child: Child,
    url: String,
    /// What it has logged since it began to listen.
    log: Arc<Mutex<Vec<String>>>,
}

impl Home {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A home with these files in it.
    fn with(files: &[(&str, &str)]) -> Self {
        let home = Self::new();
        home.succeed(&["init"], "");
        files.iter().for_each(|(name, text)| std::fs::write(home.path(name), text).unwrap());
        home
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("acs").join(name)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_acs"));
        command.args(arguments).env_clear().env("HOME", "/home/ann").env("ACS_HOME", self.path(""));
        command
    }

    fn run(&self, arguments: &[&str], input: &str) -> Output {
        run(self.command(arguments), input)
    }

    fn succeed(&self, arguments: &[&str], input: &str) -> String {
        let output = self.run(arguments, input);
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn serve(&self) -> Server {
        Server::start(self.command(&["serve", "--listen", "127.0.0.1:0"]))
    }

    fn config(&self) -> acs_client::Config {
        let mut config = acs_client::Config::new(
            "tester",
            key_from_file("local", &self.path("keys/local.secret"), Encoding::Text).unwrap(),
        )
        .without_inventory();
        config.audit = Arc::new(acs_client::audit::Folder(self.path("data")));
        config
    }

    /// What `acs log --json` prints.
    fn log(&self, arguments: &[&str]) -> Vec<Value> {
        self.succeed(&[&["log", "--json"], arguments].concat(), "")
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

impl Home {
    /// The process of the Guardian that a hook started.
    fn private_guardian(&self) -> Option<rustix::process::Pid> {
        let lease = std::fs::read(self.path("data/guardian.json")).ok()?;
        let pid = serde_json::from_slice::<Value>(&lease).unwrap()["pid"].as_i64().unwrap();
        let is_held = std::fs::File::open(self.path("data/acs.lock")).ok()?.try_lock().is_err();
        rustix::process::Pid::from_raw(pid.try_into().unwrap()).filter(|_| is_held)
    }

    fn kill_private_guardian(&self) {
        if let Some(pid) = self.private_guardian() {
            rustix::process::kill_process(pid, rustix::process::Signal::KILL).ok();
            eventually(|| self.private_guardian().is_none());
        }
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        self.kill_private_guardian();
    }
}

impl Server {
    fn start(mut command: Command) -> Self {
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
        let url = lines.find_map(|line| Some(line.split_once("listening on ")?.1.to_owned()));
        let log = Arc::<Mutex<Vec<_>>>::default();
        let kept = Arc::clone(&log);
        std::thread::spawn(move || lines.for_each(|line| kept.lock().unwrap().push(line)));
        Self { child, url: url.unwrap(), log }
    }

    fn transport(&self) -> BlockingHttp {
        BlockingHttp::new(&self.url).unwrap()
    }

    fn signal(&self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.child), signal)
            .unwrap();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

fn run(mut command: Command, input: &str) -> Output {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A command that fails early reads nothing.
    child.stdin.take().unwrap().write_all(input.as_bytes()).ok();
    child.wait_with_output().unwrap()
}

/// Waits for something that another process will get round to.
fn eventually(mut has_happened: impl FnMut() -> bool) {
    let wait = |_| std::thread::sleep(std::time::Duration::from_millis(50));
    assert!((0..1200).map(wait).any(|()| has_happened()));
}

fn shell(command: &str) -> ToolCallRequest {
    ToolCallRequest::new("Bash", [("command", command.into())])
}
