//! The provenance profile, and inferred lineage, which every session gets.
//!
//! A conversation's sessions and subagents share one ledger. A call in a conversation that nothing
//! untrusted has entered does not even read it.

mod channels;
mod keys;
mod ledgers;

use std::collections::HashSet;
use std::time::{Duration, Instant};

use acs_core::record::Record;
use acs_core::wire::{
    ErrorCode, Hook, HookKind, McpKind, Method, Object, Profile, ProvenanceSummary, RpcError,
    Timestamp, TurnTrigger,
};
use acs_policy::{Finding, Policy, call_in};
use acs_provenance::{Examination as Seen, Lineage, accumulate};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::channels::Tools;
pub(crate) use self::ledgers::{Ledgers, untainted};
use super::ProfileModule;
use crate::guardian::Parts;
use crate::pipeline::{Body, Step, background};
use crate::rules::{self, Examination};
use crate::session::{MemoKey, Session};
use crate::store::{Store, StoreError};
use crate::validation::invalid;

/// The member of `input.session` that needs no labels.
const LINEAGE: &str = "lineage";
/// The one that does.
const SUMMARY: &str = "provenance";
/// The members that every session has, whatever it negotiated.
pub(crate) const POLICY_MEMBERS: &[&str] = &[LINEAGE];
const FACTS_TIME: Duration = Duration::from_secs(1);

pub(super) struct Provenance;

impl ProfileModule for Provenance {
    fn profile(&self) -> Profile {
        Profile::Provenance
    }

    fn policy_member(&self) -> Option<&'static str> {
        Some(SUMMARY)
    }

    fn validate(&self, method: &Method, payload: &Value) -> Result<(), RpcError> {
        acs_provenance::validate(method, payload).map_err(|fault| {
            invalid(ErrorCode::InvalidParams, &format!("/params/payload{}", fault.path), &fault)
        })
    }
}

/// What is kept with a session's state.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Own {
    /// Others' text has reached it, or may through a subagent.
    is_exposed: bool,
    /// Its turn was not begun by the user, so a prompt is the host's words.
    is_relayed: bool,
    summary: ProvenanceSummary,
}

/// Adds a step's lineage to `known`, drafts what is to be remembered of it, and gives the summary
/// for its chain entry.
pub(crate) async fn follow(
    parts: &Parts,
    policy: &Policy,
    body: &Body,
    exam: &mut Examination<'_>,
    known: &mut Object,
) -> Result<Option<ProvenanceSummary>, StoreError> {
    let (session, step) = (exam.session, exam.step);
    let is_labelled = session.terms.hello.profiles_accepted.contains(&Profile::Provenance);
    let kept = session.state.profiles.get(&Profile::Provenance).map(Own::deserialize);
    let before = kept.transpose()?.unwrap_or_default();
    let mut own = before.clone();
    match body.hook() {
        Some(Hook::SubagentStart(_)) => own.is_exposed = true,
        Some(Hook::TurnStart(turn)) => {
            use TurnTrigger::{Scheduled, UserMessage};
            own.is_relayed = !matches!(turn.triggered_by, UserMessage | Scheduled);
        }
        Some(Hook::TurnEnd(_)) => own.is_relayed = false,
        _ => {}
    }
    channels::note_call(policy, body, exam)?;

    let mut summary = ProvenanceSummary { entry_count: Some(0), ..ProvenanceSummary::default() };
    let may_be_tainted = own.is_exposed || session.state.conversation.is_some();
    if concerns_ledger(step, body, is_labelled, may_be_tainted) {
        let seen = Box::pin(examine(parts, policy, body, own.is_relayed, exam)).await?;
        own.is_exposed |= seen.notes.is_tainted();
        summary = seen.notes.summary().clone();
        let faults = seen.faults.iter();
        exam.findings.extend(faults.map(|fault| Finding::note(fault.code(), fault.to_string())));
        if let Some(mut lineage) = seen.lineage {
            // The record has too little of what the agent read to work this out again.
            if Box::pin(keep_real_hosts(&mut lineage, parts, session, step)).await.is_some() {
                let memo = lineage_of(session, step).set(&lineage)?;
                exam.if_stopped.memos.push(memo.clone());
                exam.if_allowed.memos.push(memo);
            }
            if policy.may_read(&["session", LINEAGE]) {
                known.insert(LINEAGE.to_owned(), json!(lineage));
            }
        }
    }
    if is_labelled && summary.origins_seen.is_some() {
        accumulate(&mut own.summary, &summary);
    }
    if is_labelled && policy.may_read(&["session", SUMMARY]) {
        known.insert(SUMMARY.to_owned(), json!(own.summary));
    }
    if own != before {
        for draft in [&mut exam.if_allowed, &mut exam.if_stopped] {
            draft.state().profiles.insert(Profile::Provenance, json!(own));
        }
    }
    Ok(is_labelled.then_some(summary))
}

/// What only looks like a host may be a piece of a password, so the call's facts must have it too.
/// Gives nothing if those cannot be had in time.
async fn keep_real_hosts(
    lineage: &mut Lineage,
    parts: &Parts,
    session: &Session,
    step: &Step,
) -> Option<()> {
    if lineage.flows.iter().all(|flow| flow.host.is_none()) {
        return Some(());
    }
    let (fitted, workspace) = (parts.policy.get(), rules::workspace(session, step));
    let (method, payload) = (step.method.clone(), step.payload().clone());
    let gather = move || fitted.policy.facts(&method, &payload, &workspace);
    let share = parts.quotas.share(step.principal());
    let facts = background::until(&share, Instant::now() + FACTS_TIME, gather).await?;
    let actions = facts.get("actions").and_then(Value::as_array).into_iter().flatten();
    let hosts = actions.filter_map(|action| action.pointer("/target/host")?.as_str());
    let hosts: HashSet<_> = hosts.map(|host| host.strip_prefix("www.").unwrap_or(host)).collect();
    for flow in &mut lineage.flows {
        flow.host.take_if(|host| !hosts.contains(host.as_str()));
    }
    Some(())
}

fn concerns_ledger(step: &Step, body: &Body, is_labelled: bool, may_be_tainted: bool) -> bool {
    use HookKind as Kind;
    match (&step.method, body) {
        (Method::Hook(Kind::ToolCallRequest), _) => is_labelled || may_be_tainted,
        (Method::Hook(Kind::AgentResponse | Kind::PostCompact | Kind::TurnEnd), _) => is_labelled,
        (Method::Hook(Kind::SessionStart), _) => {
            ["intent", "platform_context"].iter().any(|name| step.payload().get(name).is_some())
        }
        (Method::Hook(hook), _) => matches!(
            hook,
            Kind::AgentTrigger
                | Kind::UserMessage
                | Kind::ToolCallResult
                | Kind::KnowledgeRetrieval
                | Kind::MemoryContextRetrieval
                | Kind::MemoryStore
                | Kind::SubagentStop
        ),
        (_, Body::Mcp(message)) if message.kind() == McpKind::Response => true,
        (Method::Mcp(method), _) if method.inner() == "notifications/tasks" => true,
        (method, _) => may_be_tainted && call_in(method, step.payload()).is_some(),
    }
}

async fn examine(
    parts: &Parts,
    policy: &Policy,
    body: &Body,
    is_relayed: bool,
    exam: &mut Examination<'_>,
) -> Result<Seen, StoreError> {
    let (session, step, store) = (exam.session, exam.step, parts.store.as_ref());
    let keyring = parts.keys.get();
    // The start of a session that continues another already belongs to that one's conversation.
    let conversation = exam.if_allowed.state.conversation.unwrap_or(session.terms.id.uuid());
    let open = parts.ledgers.open(store, conversation, &keyring, step, &mut exam.memos).await?;
    let channel = channels::of(store, policy, body, exam).await?;
    let (session_id, id) = (session.terms.id.uuid().to_string(), step.params.request_id.as_str());
    let mut given = acs_provenance::Step::new(&session_id, id, &step.method, step.payload());
    given.tool = channel.tool.as_deref();
    given.is_foreign =
        channel.is_foreign || is_relayed && matches!(body.hook(), Some(Hook::UserMessage(_)));
    given.is_of_subagent = session.terms.parent.is_some();
    if let Some(Hook::MemoryContextRetrieval(retrieval)) = body.hook() {
        for (index, memory) in retrieval.results.iter().enumerate() {
            let print = keys::of_memory(&keyring, step, &memory.data.value)?;
            let stored = trusted_memory(session, &print).read(store).await?;
            given.trusted_memories.extend(stored.map(|_| index));
            tokio::task::coop::consume_budget().await;
        }
    }

    let seen = open.ledger.examine(&open.key, &Tools(policy.catalogue()), &given);
    let memos = open.memos(&seen.notes, true)?;
    match seen.notes.awaits_verdict() {
        true => exam.if_stopped.memos.extend(open.memos(&seen.notes, false)?),
        false => exam.if_stopped.memos.extend(memos.iter().cloned()),
    }
    exam.if_allowed.memos.extend(memos);
    if let Some(Hook::MemoryStore(memory)) = body.hook().filter(|_| seen.stores_trusted) {
        let print = keys::of_memory(&keyring, step, &memory.content.value)?;
        exam.if_allowed.memos.push(trusted_memory(session, &print).set(&true)?);
    }
    Ok(seen)
}

/// Any other memory is untrusted, so only these need a mark.
fn trusted_memory<'a>(session: &'a Session, print: &'a [u8]) -> MemoKey<'a> {
    MemoKey::TrustedMemory { principal: &session.terms.principal, print }
}

fn lineage_of(session: &Session, step: &Step) -> MemoKey<'static> {
    let (session, request_id) = (session.terms.id.uuid(), step.params.request_id.uuid());
    let time = step.params.timestamp.instant();
    MemoKey::Document { member: LINEAGE, session, request_id, time }
}

/// Goes over a session's records, and gives the members of `input.session` that each step had.
#[derive(Default)]
pub(crate) struct Retelling(ProvenanceSummary);

impl Retelling {
    pub(crate) async fn next(
        &mut self,
        store: &dyn Store,
        record: &Record,
    ) -> Result<Vec<(&'static str, Value)>, StoreError> {
        let (session, request_id) = (record.session_id.uuid(), record.request_id.uuid());
        let time = record.entry.as_ref().and_then(|entry| entry.content.timestamp.as_ref());
        let time = time.map(Timestamp::instant).unwrap_or_default();
        let key = MemoKey::Document { member: LINEAGE, session, request_id, time };
        let lineage = key.read(store).await?;
        let summary = record.entry.as_ref().and_then(|it| it.content.provenance_summary.as_ref());
        if let Some(summary) = summary.filter(|summary| summary.origins_seen.is_some()) {
            accumulate(&mut self.0, summary);
        }
        let members = [(LINEAGE, lineage), (SUMMARY, summary.map(|_| json!(self.0)))];
        Ok(members.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
    }
}
