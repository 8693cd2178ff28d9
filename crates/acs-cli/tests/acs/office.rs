//! A Guardian with rules that ask, an approver, and agents.

use std::process::Output;

use acs_client::blocking::Client;
use acs_client::transport::BlockingHttp;
use acs_client::wire::{Answer, SessionStart, ToolCallRequest};
use acs_client::{Basis, Permit, Refusal};
use serde_json::{Value, json};

use crate::{Home, Server, run};

pub(crate) const RULES: &str = r#"package acs
    tool := input.params.payload.tool.name
    arguments := input.params.payload.arguments
    ask contains {"rule": "refund", "reason": "A refund needs a person."} if tool == "refund"
    ask contains {"rule": "pay", "approver": "finance"} if tool == "pay"
    ask contains {"rule": "hurry", "timeout_seconds": 1} if tool == "hurry"
    ask contains "skilled" if input.params.metadata.environment == "production"
    deny contains "staged" if input.params.metadata.environment == "staging"
    modify contains {"rule": "cap", "parameter_overrides": {"amount": 1000}} if arguments.amount.value > 1000
    defer contains {"rule": "ticket", "required_context": ["user"]} if {
        tool == "deploy"
        not input.params.metadata.user_context
    }
    defer contains {"rule": "brief", "resolution_method": "timeout", "resolution_timeout_ms": 300, "timeout_decision": arguments.then.value} if tool == "brief"
    defer contains "window" if arguments.amount.value == 77
    review contains {"rule": "odd", "reason": "That is an odd tool."} if tool == "odd""#;

pub(crate) type Agent = Client<BlockingHttp>;

pub(crate) struct Office {
    pub(crate) server: Server,
    pub(crate) home: Home,
    /// That of the approver `ann`.
    pub(crate) token: String,
}

impl Office {
    pub(crate) fn new(settings: &str) -> Self {
        let home = Home::with(&[("policy/rules.rego", RULES), ("acs.toml", settings)]);
        let token = approver(&home, &["ann"]);
        Self { server: home.serve(), home, token }
    }

    pub(crate) fn agent(&self) -> Agent {
        Client::start(self.home.config(), self.server.transport(), SessionStart::default()).unwrap()
    }

    /// The same session, with other settings or at a restarted Guardian.
    pub(crate) fn resume(
        &self,
        agent: &Agent,
        change: impl FnOnce(&mut acs_client::Config),
    ) -> Agent {
        let mut config = self.home.config();
        change(&mut config);
        Client::resume(config, self.server.transport(), agent.session())
    }

    /// Kills the Guardian, runs `meanwhile`, and starts one at the same address.
    pub(crate) fn restart(&mut self, meanwhile: impl FnOnce(&Self)) {
        self.server.child.kill().and_then(|()| self.server.child.wait()).unwrap();
        meanwhile(self);
        let address = self.server.url.trim_start_matches("http://").trim_end_matches("/acs");
        self.server = Server::start(self.home.command(&["serve", "--listen", address]));
    }

    pub(crate) fn run_with(&self, token: &str, arguments: &[&str], input: &str) -> Output {
        let mut command = self.home.command(arguments);
        command.env("ACS_APPROVER_TOKEN", token);
        run(command, input)
    }

    /// What a command of `ann`'s prints, or its complaint.
    pub(crate) fn ann(&self, arguments: &[&str]) -> Result<String, String> {
        outcome(self.run_with(&self.token, arguments, ""))
    }

    pub(crate) fn approve(&self, id: &str) {
        self.ann(&["approvals", "approve", id]).unwrap();
    }

    pub(crate) fn pending(&self) -> Vec<Value> {
        let printed = self.home.succeed(&["approvals", "list", "--json"], "");
        printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub(crate) fn show(&self, id: &str) -> Value {
        serde_json::from_str(&self.home.succeed(&["approvals", "show", id, "--json"], "")).unwrap()
    }

    /// The records of one kind.
    pub(crate) fn records(&self, kind: &str) -> Vec<Value> {
        self.home.log(&[]).into_iter().filter(|record| record["kind"] == kind).collect()
    }

    /// Whether `text` is anywhere in the home's files.
    pub(crate) fn keeps(&self, text: &str) -> bool {
        let files = walkdir::WalkDir::new(self.home.path("")).into_iter().map(Result::unwrap);
        let mut contents = files.filter_map(|file| std::fs::read(file.path()).ok());
        contents.any(|bytes| String::from_utf8_lossy(&bytes).contains(text))
    }

    /// The record holds together, and the same policy would decide it in the same way.
    pub(crate) fn assert_sound(&self) {
        #[cfg(feature = "audit")]
        self.home.succeed(&["audit", "verify"], "");
        let policy = self.home.path("policy");
        let replayed = self.home.succeed(&["policy", "replay", policy.to_str().unwrap()], "");
        assert!(replayed.starts_with("0 of") && !replayed.contains("Left out"), "{replayed}");
    }
}

/// Adds an approver, and gives their token.
pub(crate) fn approver(home: &Home, arguments: &[&str]) -> String {
    home.succeed(&[&["keys", "approver"], arguments].concat(), "").trim().to_owned()
}

pub(crate) fn outcome(output: Output) -> Result<String, String> {
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

pub(crate) fn call(tool: &str, amount: u32) -> ToolCallRequest {
    ToolCallRequest::new(tool, [("amount", json!(amount))])
}

pub(crate) fn answer<P>(outcome: &Result<Permit<P>, Refusal>) -> &Answer {
    match outcome.as_ref().map(Permit::basis) {
        Ok(Basis::Allowed(answer) | Basis::Modified(answer)) => answer,
        Ok(other) => panic!("{other:?}"),
        Err(refusal) => refusal.answer().unwrap_or_else(|| panic!("{refusal}")),
    }
}

/// The decision, followed by its reason codes.
pub(crate) fn brief<P>(outcome: Result<Permit<P>, Refusal>) -> String {
    let verdict = &answer(&outcome).verdict;
    [vec![verdict.disposition().to_string()], verdict.reason_codes.clone()].concat().join(" ")
}

/// The id of the approval that a step waits for.
pub(crate) fn held<P: std::fmt::Debug>(outcome: Result<Permit<P>, Refusal>) -> String {
    outcome.unwrap_err().approval().unwrap().id.to_string()
}
