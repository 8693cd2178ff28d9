//! The session with the Guardian. It opens with the first message, and again if it is lost.

use std::sync::Arc;
use std::thread;

use acs_client::{Basis, Permit, Refusal};
use acs_core::edits;
use acs_core::wire::{
    Answer, Component, Decision, EndReason, HookKind, Id, Object, Payload as _, SessionStart,
    WrappedMcp,
};
use serde_json::{Value, json};

use super::Proxy;
use super::relay::METHODS;
use super::tools::inventory;
use crate::handover::rules_of;
use crate::hook::Client;
use crate::refusal::{explain, is_session_lost};
use crate::workspace;

const LATEST_REVISION: &str = "2026-07-28";

pub(super) struct Guard {
    proxy: Arc<Proxy>,
    /// The revision that the client first asked for.
    pub(super) revision: Option<String>,
    client: Option<Client>,
    /// The session that the next one continues.
    previous: Option<Id>,
    /// What the server is made of.
    components: Vec<Component>,
    has_told_components: bool,
}

/// A message may pass.
pub(super) struct Leave {
    pub(super) edit: Option<Edit>,
    /// The Guardian has looked at it.
    pub(super) is_decided: bool,
    /// The rules that it was judged by, if an approver's grant has let it through.
    pub(super) approved: Vec<String>,
}

/// A wrapped message, before and after the Guardian's edits.
pub(super) struct Edit {
    pub(super) sent: Value,
    pub(super) edited: Value,
}

/// Why a message does not pass.
pub(super) enum Objection {
    Guardian(Refusal),
    Proxy(String),
}

impl Guard {
    pub(super) fn new(proxy: Arc<Proxy>) -> Self {
        Self {
            proxy,
            revision: None,
            client: None,
            previous: None,
            components: Vec::new(),
            has_told_components: false,
        }
    }

    /// An ask passes if it cites only `settled` rules.
    pub(super) fn judge(
        &mut self,
        message: &WrappedMcp,
        settled: &[String],
    ) -> Result<Leave, Objection> {
        let params = &message.message()["params"];
        let arguments = match message.mcp_method().inner() {
            "tools/call" => params["arguments"].as_object(),
            "resources/read" => params.as_object(),
            _ => None,
        };
        let outcome = self.in_session(|guard, client| {
            let workspace = guard.proxy.config.workspace.clone();
            client.config_mut().workspace = match arguments {
                Some(arguments) => workspace.map(|it| workspace::for_call(it, arguments)),
                None => workspace,
            };
            if message.tool_call().is_some() {
                guard.tell_components(client)?;
            }
            Ok(client.guard(message.clone())?)
        });
        match outcome {
            Ok(permit) => Ok(Leave::permitted(message, &permit)),
            Err(Objection::Guardian(Refusal::NeedsApproval(ask))) => {
                Leave::settled(message, &ask, settled).ok_or(Refusal::NeedsApproval(ask).into())
            }
            Err(objection) => Err(objection),
        }
    }

    /// Reports what the server is made of. No tool is called until the Guardian has accepted that.
    pub(super) fn report(&mut self, components: Vec<Component>) -> Result<(), Objection> {
        (self.components, self.has_told_components) = (components, false);
        self.in_session(Self::tell_components)
    }

    pub(super) fn end(&mut self, reason: EndReason) {
        self.client.take().into_iter().for_each(|client| end(client, reason));
    }

    fn tell_components(&mut self, client: &mut Client) -> Result<(), Objection> {
        if !self.has_told_components {
            inventory::tell(client, &self.components)?;
            self.has_told_components = true;
        }
        Ok(())
    }

    fn in_session<T>(
        &mut self,
        step: impl Fn(&mut Self, &mut Client) -> Result<T, Objection>,
    ) -> Result<T, Objection> {
        let mut attempt = || {
            let was_open = self.client.is_some();
            let mut client = self.client.take().map_or_else(|| self.open(), Ok)?;
            let outcome = step(self, &mut client);
            if is_lost(&outcome) {
                self.previous = Some(client.session().id().clone());
            } else if was_open || is_guarded(&client) {
                // One that started unguarded is not kept, so the next message tries the Guardian.
                self.client = Some(client);
            }
            outcome
        };
        let outcome = attempt();
        if is_lost(&outcome) { attempt() } else { outcome }
    }

    fn open(&mut self) -> Result<Client, Objection> {
        let revision = self.revision.as_deref().unwrap_or(LATEST_REVISION);
        let mut config = self.proxy.config.clone().wrapping_mcp(revision, METHODS);
        config.platform = Some("mcp".to_owned());
        config.hooks = vec![HookKind::SessionStart, HookKind::SessionEnd];
        let continues = |id: &Id| Object::from_iter([("x_continues".to_owned(), json!(id))]);
        let platform_context = self.previous.as_ref().map(continues);
        let start = SessionStart { platform_context, ..SessionStart::default() };
        let client = Client::start(config, Arc::clone(&self.proxy.transport), start)?;
        let unevaluated = if is_guarded(&client) { client.unevaluated() } else { Vec::new() };
        let names: Vec<_> = unevaluated.iter().map(|method| method.as_str()).collect();
        if names.contains(&"protocols/MCP/tools/call") {
            return Err("the Guardian does not evaluate wrapped MCP calls".to_owned().into());
        } else if !names.is_empty() {
            tracing::warn!("the Guardian does not evaluate {}", names.join(", "));
        }
        self.has_told_components = false;
        Ok(client)
    }
}

/// An HTTP conversation is over when nothing refers to it, and whoever lets go must not wait.
impl Drop for Guard {
    fn drop(&mut self) {
        if let Some(client) = self.client.take() {
            thread::Builder::new().spawn(|| end(client, EndReason::Completed)).ok();
        }
    }
}

impl Leave {
    fn settled(message: &WrappedMcp, ask: &Answer, settled: &[String]) -> Option<Self> {
        let Decision::Ask { modifications, .. } = &ask.verdict.decision else { return None };
        let codes = &ask.verdict.reason_codes;
        let is_settled = !codes.is_empty() && codes.iter().all(|code| settled.contains(code));
        let edit = |edits| edits::apply(&message.method(), message.message(), edits);
        let edited = modifications.as_ref().map(edit).transpose().ok()?;
        let edit = edited.map(|edited| Edit { sent: message.to_json(), edited });
        is_settled.then_some(Self { edit, is_decided: true, approved: Vec::new() })
    }

    fn permitted(message: &WrappedMcp, permit: &Permit<WrappedMcp>) -> Self {
        let (answer, is_edited) = (permit.answer(), matches!(permit.basis(), Basis::Modified(_)));
        let approval = answer.filter(|answer| answer.verdict.cites("approved"));
        Self {
            edit: is_edited
                .then(|| Edit { sent: message.to_json(), edited: permit.action().to_json() }),
            is_decided: answer.is_some(),
            approved: approval.map(rules_of).unwrap_or_default(),
        }
    }
}

impl Objection {
    /// For the model and the user: what happened, and what to do about it.
    pub(super) fn explain(&self) -> String {
        match self {
            Self::Guardian(refusal) => explain(refusal),
            Self::Proxy(why) => format!("acs cannot pass this on: {why}."),
        }
    }
}

impl From<Refusal> for Objection {
    fn from(refusal: Refusal) -> Self {
        Self::Guardian(refusal)
    }
}

impl From<String> for Objection {
    fn from(why: String) -> Self {
        Self::Proxy(why)
    }
}

fn end(client: Client, reason: EndReason) {
    if let Err(refusal) = client.end(reason) {
        tracing::warn!("the end of the session is not on record: {refusal}");
    }
}

fn is_guarded(client: &Client) -> bool {
    client.session().terms().is_some()
}

fn is_lost<T>(outcome: &Result<T, Objection>) -> bool {
    matches!(outcome, Err(Objection::Guardian(refusal)) if is_session_lost(refusal))
}
