//! The protocol's own stateful rules, which hold whatever the policy is.
//!
//! A rule reports findings, and drafts what changes if the step goes ahead and if it does not.
//! Nothing changes until one of the drafts is committed with the verdict.

mod calls;
mod chain;
mod compaction;
mod lifecycle;
mod skills;
mod subagents;
mod turns;

use std::sync::Arc;

use acs_core::wire::{Hook, Id, Metadata};
use acs_policy::Finding;

pub(crate) use self::calls::withhold_result;
pub(crate) use self::lifecycle::{admission, continued, follow, workspace};
pub(crate) use self::subagents::Spawn;
pub(crate) use self::turns::repeat_at;
use crate::pipeline::{Body, Step};
use crate::session::{Memos, Session, State};
use crate::store::{Memo, PastStep, Repeats, Store, StoreError};

/// What the rules made of a step.
pub(crate) struct Examination<'a> {
    store: &'a dyn Store,
    pub(crate) session: &'a Session,
    pub(crate) step: &'a Step,
    pub(crate) memos: Memos<'a>,
    pub(crate) findings: Vec<Finding>,
    pub(crate) if_allowed: Draft,
    pub(crate) if_stopped: Draft,
    /// A judgement on more than this step, which a failure or a protocol fault must not bring.
    pub(crate) if_policy_denies: Option<Memo>,
    pub(crate) touches_secret_file: bool,
    /// What follows the step, whatever its verdict.
    pub(crate) repeats: Repeats,
}

/// Changes that wait for a verdict.
#[derive(Clone)]
pub(crate) struct Draft {
    pub(crate) state: Arc<State>,
    pub(crate) memos: Vec<Memo>,
}

type Checked = Result<(), StoreError>;

pub(crate) async fn examine<'a>(
    store: &'a dyn Store,
    session: &'a Session,
    step: &'a Step,
    body: &'a Body,
) -> Result<Examination<'a>, StoreError> {
    let unchanged = Draft { state: Arc::clone(&session.state), memos: Vec::new() };
    let mut exam = Examination {
        store,
        session,
        step,
        memos: Memos::new(store),
        findings: Vec::new(),
        if_allowed: unchanged.clone(),
        if_stopped: unchanged,
        if_policy_denies: None,
        touches_secret_file: false,
        repeats: session.head.repeats,
    };
    let e = &mut exam;
    chain::check_claimed_head(e).await?;
    lifecycle::any_step(e, body);
    turns::any_step(e, body);
    calls::count_repeats(e, body);
    match body {
        Body::Call => calls::request(e)?,
        Body::Hook(hook) => match hook.as_ref() {
            Hook::SessionStart(start) => lifecycle::start(e, start).await?,
            Hook::AgentTrigger(trigger) => lifecycle::trigger(e, trigger)?,
            Hook::SessionEnd(end) => lifecycle::end(e, end).await?,
            Hook::TurnStart(start) => turns::start(e, start).await?,
            Hook::TurnEnd(end) => turns::end(e, end),
            Hook::ToolCallRequest(_) => calls::request(e)?,
            Hook::ToolCallResult(result) => calls::result(e, result).await?,
            Hook::PreCompact(before) => compaction::before(e, before).await?,
            Hook::PostCompact(after) => compaction::after(e, after).await?,
            Hook::SubagentStart(start) => subagents::start(e, start).await?,
            Hook::SubagentStop(stop) => subagents::stop(e, stop).await?,
            Hook::SkillRegister(skill) => skills::register(e, skill)?,
            Hook::SkillLoad(load) => skills::load(e, load).await?,
            Hook::SkillUnload(unload) => skills::unload(e, unload),
            Hook::UserMessage(_)
            | Hook::AgentResponse(_)
            | Hook::KnowledgeRetrieval(_)
            | Hook::MemoryContextRetrieval(_)
            | Hook::MemoryStore(_) => {}
        },
        Body::Mcp(message) => calls::mcp(e, message).await?,
        Body::OfProfile => {}
    }
    Ok(exam)
}

impl<'a> Examination<'a> {
    fn state(&self) -> &'a State {
        &self.session.state
    }

    fn metadata(&self) -> &'a Metadata {
        &self.step.params.metadata
    }

    fn note(&mut self, code: &str, reason: &str) {
        self.findings.push(Finding::note(code, reason));
    }

    /// Where the hook cannot be denied, this is recorded like a note.
    fn deny(&mut self, code: &str, reason: &str) {
        self.findings.push(Finding::deny(code, reason));
    }

    /// Drafts a change that holds whatever the verdict is.
    fn either_way(&mut self, change: impl Fn(&mut State)) {
        change(self.if_allowed.state());
        change(self.if_stopped.state());
    }

    /// The step of this session that has this id.
    async fn past_step(&self, id: &str) -> Result<Option<PastStep>, StoreError> {
        match id.parse::<Id>() {
            Ok(id) => self.store.step(self.session.terms.id.uuid(), id.uuid()).await,
            Err(_) => Ok(None),
        }
    }
}

impl Draft {
    pub(crate) fn state(&mut self) -> &mut State {
        Arc::make_mut(&mut self.state)
    }
}
