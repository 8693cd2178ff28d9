//! The demo's script.

use std::fmt;

use acs_client::blocking::Client;
use acs_client::transport::BlockingHttp;
use acs_client::{Basis, Config, HmacKey, Permit, Refusal};
use acs_core::facts::Workspace;
use acs_core::wire::{
    Disposition, EndReason, ExitStatus, ExtensionScope, Hash, Id, Payload, SessionStart,
    ToolCallRequest, UserMessage,
};
use anyhow::{Context as _, Result};
use serde::Serialize;
use serde_json::{Value, json};
use uuid::Uuid;

/// One step and what came of it.
#[derive(Serialize)]
pub(super) struct Scene {
    step: String,
    pub(super) decision: Disposition,
    reasoning: Option<String>,
    /// What the agent goes on with after a modify.
    edited: Option<Value>,
    /// What a person then did about it.
    answered: Option<String>,
    pub(super) chain_hash: Option<Hash>,
}

/// Has the demo's approver grant an approval, and says what that did.
pub(super) type Approve<'a> = &'a dyn Fn(&Id, ExtensionScope) -> Result<String>;

struct Agent<'a> {
    client: Client<BlockingHttp>,
    scenes: Vec<Scene>,
    approve: Approve<'a>,
    /// The approval that the last step waits for.
    awaited: Option<Id>,
}

pub(super) fn act(url: &str, key: HmacKey, approve: Approve<'_>) -> Result<Vec<Scene>> {
    let mut config = Config::new("demo-agent", key).without_inventory();
    let project = Some("/home/ann/shop".to_owned());
    config.workspace = Some(Workspace {
        home: Some("/home/ann".to_owned()),
        project_root: project.clone(),
        cwd: project,
        ..Workspace::default()
    });
    let client = Client::open(config, BlockingHttp::new(url)?, Uuid::new_v4().into())?;
    let mut agent = Agent { client, scenes: Vec::new(), approve, awaited: None };

    let intent = serde_json::from_value(json!({
        "raw": "Clean up and ship the fix.",
        "parsed": [{"tool": "Bash"}, {"tool": "query"}, {"tool": "refund"}, {"tool": "deploy"}],
        "parser_provenance": {"provenance_id": "request", "origin": "user_input"},
        "scope_mode": "moderate",
    }))?;
    agent.step(
        "the session starts, with the tools that its task needs",
        SessionStart { intent, ..SessionStart::default() },
    )?;
    agent.step(
        "the user says \"Clean up and ship the fix.\"",
        UserMessage::text("Clean up and ship the fix."),
    )?;
    agent.call("Bash", "command", "cargo test".into())?;
    agent.call("Bash", "command", "rm -rf target".into())?;
    agent.call("Bash", "command", "cd .. && rm -rf *".into())?;
    agent.call("query", "limit", 100_000.into())?;
    agent.call("refund", "amount", 900.into())?;
    agent.have_approved(ExtensionScope::ThisRequest)?;
    agent.call("refund", "amount", 900.into())?;
    agent.call("close_ticket", "number", 41.into())?;
    agent.have_approved(ExtensionScope::Session)?;
    agent.call("close_ticket", "number", 41.into())?;
    agent.call("close_ticket", "number", 42.into())?;
    agent.call("deploy", "to", "production".into())?;
    if let Some(call) = agent.call("Bash", "command", "git remote get-url origin".into())? {
        let output = format!("https://ann:{}@git.example.com/shop", "Vq83hTz0pLm4");
        let permit = agent
            .step("its output holds a password", call.result(ExitStatus::Success, output.into()))?;
        agent.show_edit(permit.and_then(|permit| Some(permit.into_action().outputs.pop()?.value)));
    }
    agent.step("the session ends", agent.client.session().ending(EndReason::Completed))?;
    Ok(agent.scenes)
}

impl Agent<'_> {
    fn call(
        &mut self,
        tool: &str,
        argument: &str,
        value: Value,
    ) -> Result<Option<Permit<ToolCallRequest>>> {
        let permit = self.step(
            &format!("{tool}({argument}: {value})"),
            ToolCallRequest::new(tool, [(argument, value)]),
        )?;
        self.show_edit(permit.as_ref().map(|permit| json!(permit.arguments())));
        Ok(permit)
    }

    fn step<P: Payload>(&mut self, step: &str, action: P) -> Result<Option<Permit<P>>> {
        let outcome = self.client.guard(action);
        self.awaited = outcome.as_ref().err().and_then(Refusal::approval).map(|it| it.id.clone());
        let answer = match outcome.as_ref().map(Permit::basis) {
            Ok(Basis::Allowed(answer) | Basis::Modified(answer)) => answer,
            Ok(other) => anyhow::bail!("the Guardian did not decide on {step}: {other:?}"),
            Err(refusal) => refusal.answer().with_context(|| refusal.to_string())?,
        };
        let (decision, reasoning) =
            (answer.verdict.disposition(), answer.verdict.decision.reasoning().map(str::to_owned));
        self.scenes.push(Scene {
            step: step.to_owned(),
            decision,
            reasoning,
            edited: None,
            answered: None,
            chain_hash: answer.chain_hash,
        });
        Ok(outcome.ok())
    }

    fn have_approved(&mut self, scope: ExtensionScope) -> Result<()> {
        let (scene, id) =
            self.scenes.last_mut().zip(self.awaited.take()).context("nothing was asked")?;
        scene.answered = Some((self.approve)(&id, scope)?);
        Ok(())
    }

    fn show_edit(&mut self, edited: Option<Value>) {
        if let Some(scene) =
            self.scenes.last_mut().filter(|scene| scene.decision == Disposition::Modify)
        {
            scene.edited = edited;
        }
    }
}

impl fmt::Display for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "  {:<6}  {}", self.decision.to_string(), self.step)?;
        self.reasoning
            .iter()
            .chain(&self.answered)
            .try_for_each(|line| write!(f, "\n            {line}"))?;
        self.edited
            .iter()
            .try_for_each(|edited| write!(f, "\n            The agent goes on with {edited}"))
    }
}
