//! `acs mcp`. Each test plays both the client and the server.

mod approvals;
mod gating;
mod http;
mod pins;
mod process;
mod relaying;
mod secrets;
mod tasks;

use std::fs::File;
use std::io::{BufRead as _, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::Home;
use crate::office::Office;

const PATIENCE: Duration = Duration::from_secs(30);

/// One end of a conversation in lines.
struct Peer {
    output: Option<Box<dyn Write>>,
    input: Receiver<String>,
}

/// A process that is killed when dropped.
struct Running(Child);

/// A proxy with a stdio server, which is two named pipes.
struct Proxied {
    client: Peer,
    server: Peer,
    proxy: Running,
    /// It holds the pipes, and is the project.
    folder: TempDir,
}

impl Peer {
    fn new(input: impl Read + Send + 'static, output: impl Write + 'static) -> Self {
        let (lines, received) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(input).lines().map_while(Result::ok).try_for_each(|it| lines.send(it))
        });
        Self { output: Some(Box::new(output)), input: received }
    }

    fn say(&mut self, line: impl std::fmt::Display) {
        self.output.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    fn line(&self) -> String {
        self.input.recv_timeout(PATIENCE).unwrap()
    }

    fn hear(&self) -> Value {
        serde_json::from_str(&self.line()).unwrap()
    }
}

impl Running {
    fn with_client(mut command: Command) -> (Self, Peer) {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let client = Peer::new(child.stdout.take().unwrap(), child.stdin.take().unwrap());
        (Self(child), client)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

impl Proxied {
    fn new(home: &Home, flags: &[&str]) -> Self {
        Self::start(home.command(&[&["mcp"], flags].concat()))
    }

    fn start(mut command: Command) -> Self {
        let pipes = tempfile::tempdir().unwrap();
        assert!(
            Command::new("mkfifo")
                .args(["in", "out"])
                .current_dir(&pipes)
                .status()
                .unwrap()
                .success()
        );
        command
            .args(["--", "/bin/sh", "-c", "/bin/cat <out & exec /bin/cat >in"])
            .current_dir(&pipes);
        let (proxy, client) = Running::with_client(command);
        let input = File::open(pipes.path().join("in")).unwrap();
        let server = Peer::new(input, File::create(pipes.path().join("out")).unwrap());
        Self { client, server, proxy, folder: pipes }
    }

    /// What the server gets of a message from the client.
    fn up(&mut self, message: &Value) -> Value {
        self.client.say(message);
        self.server.hear()
    }

    /// What the client gets of a message from the server.
    fn down(&mut self, message: &Value) -> Value {
        self.server.say(message);
        self.client.hear()
    }

    /// What the client gets when the server answers `request` with `result`.
    fn ask(&mut self, request: &Value, answer: Value) -> Value {
        assert_eq!(self.up(request)["id"], request["id"]);
        self.down(&result(request["id"].clone(), answer))
    }

    /// The answer to a request that must not reach the server.
    fn refused(&mut self, request: impl std::fmt::Display) -> Value {
        self.client.say(request);
        let answer = self.client.hear();
        let next = notification("notifications/initialized", json!({}));
        assert_eq!(self.up(&next), next);
        answer
    }
}

fn with_rules(rules: &str) -> Home {
    Home::with(&[("policy/rules.rego", &format!("package acs\n{rules}"))])
}

fn request(id: impl Into<Value>, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "method": method, "params": params})
}

fn notification(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": method, "params": params})
}

fn result(id: impl Into<Value>, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "result": result})
}

fn call(id: u32, tool: &str, arguments: Value) -> Value {
    request(id, "tools/call", json!({"name": tool, "arguments": arguments}))
}

/// The request as revision 2026-07-28 has it.
fn modern(mut request: Value) -> Value {
    request["params"]["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28"});
    request
}

fn text(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

fn token() -> String {
    format!("ghp_{}", "Zk3Qm8Tx1Vb7Nc4Ld9Rf2Hs6Wj5Yp0Ga8Ue3")
}

/// The text of a failed result, or of an error.
fn reason(response: &Value) -> &str {
    let failed =
        (response["result"]["isError"] == true).then(|| &response["result"]["content"][0]["text"]);
    failed.unwrap_or(&response["error"]["message"]).as_str().unwrap_or_else(|| panic!("{response}"))
}

/// Does what a refusal tells a person to do.
fn approve(office: &Office, refusal: &Value) {
    let (_, id) = reason(refusal).split_once("acs approvals approve ").unwrap();
    office.approve(id.split(' ').next().unwrap());
}
