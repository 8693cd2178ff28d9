//! Sessions: how each stands, what its agent is made of, and whether its record verifies.

use std::sync::Arc;

use acs_core::intent::Intent;
use acs_core::wire::{Id, Profile};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use tokio::sync::Semaphore;
use uuid::Uuid;

use super::{Operator, OperatorError};
use crate::halts::Halts;
use crate::pipeline::documents;
use crate::redaction;
use crate::session::{Phase, Session};
use crate::story::Scene;

const PAGE: u32 = 50;

/// A long session takes seconds, so a process verifies one at a time.
static VERIFYING: Semaphore = Semaphore::const_new(1);

/// A session. An agent wrote its texts, so show them as text.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SessionSummary {
    /// Its id.
    pub id: Id,
    /// Its agent.
    pub agent_id: String,
    /// The owner of that agent's key.
    pub principal: String,
    /// The session that started it as a subagent.
    pub parent: Option<Id>,
    /// The folder that its agent was given to work in.
    pub project: Option<String>,
    /// How it stands.
    pub standing: Standing,
    /// The steps in its chain.
    pub steps: i64,
    /// The profiles that it negotiated.
    pub profiles: Vec<Profile>,
    /// What it is for.
    pub intent: Option<Intent>,
    /// Its latest record.
    pub latest: Option<Scene>,
}

/// How a session stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Standing {
    /// It may take steps.
    Open,
    /// A halt covers it.
    Halted,
    /// Its start or its inventory was denied.
    Refused,
    /// It is over.
    Ended,
}

/// One page of sessions, the one that opened last first.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Sessions {
    /// Up to 50 of them.
    pub sessions: Vec<SessionSummary>,
    /// The `before` that gives the next page, if there is one.
    pub next: Option<i64>,
}

/// What came of holding a session's records against the signed log.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Verification {
    /// Why they do not verify, if they do not.
    pub fault: Option<String>,
    /// How many were verified.
    pub records: u64,
    /// How many are newer than the log's checkpoint.
    pub not_yet_logged: u64,
    /// What that shows, in sentences.
    pub proved: Vec<String>,
    /// What it does not.
    pub not_proved: Vec<String>,
}

impl Operator {
    /// The sessions that opened before the one that `before` names.
    pub async fn sessions(&self, before: Option<i64>) -> Result<Sessions, OperatorError> {
        let before = before.unwrap_or(i64::MAX);
        let mut found =
            self.read(move |store| Ok(store.sessions_before(before, PAGE + 1)?)).await?;
        let has_more = found.len() > PAGE as usize;
        found.truncate(PAGE as usize);
        let (halts, mut sessions) = (Halts::read(self.parts.store.as_ref()).await?, Vec::new());
        for (_, stored) in &found {
            sessions.push(self.summarise(Session::from_stored(stored)?, &halts).await?);
        }
        Ok(Sessions {
            sessions,
            next: found.last().filter(|_| has_more).map(|(number, _)| *number),
        })
    }

    /// One session.
    pub async fn session(&self, id: Uuid) -> Result<SessionSummary, OperatorError> {
        self.may_read()?;
        let halts = Halts::read(self.parts.store.as_ref()).await?;
        self.summarise(self.stored_session(id).await?, &halts).await
    }

    /// The inventory that is in force in a session, if it has one.
    pub async fn agbom(&self, id: Uuid) -> Result<Option<Value>, OperatorError> {
        self.may_read()?;
        let session = self.stored_session(id).await?;
        let current = session.state.documents.get(&Profile::Inspect).map(|it| it.current);
        Ok(documents::read(self.parts.store.as_ref(), current).await?)
    }

    /// Recomputes the hashes of a session's records, and holds them against the signed log.
    pub async fn verify(&self, id: Uuid) -> Result<Verification, OperatorError> {
        self.may_read()?;
        let (head, parts) = (self.stored_session(id).await?.head.hash, Arc::clone(&self.parts));
        let failed = |cause: &dyn ToString| OperatorError::Unavailable(cause.to_string());
        let turn = VERIFYING.acquire().await.map_err(|cause| failed(&cause))?;
        let work = tokio::task::spawn_blocking(move || {
            // The turn goes with the work, which carries on even if the caller hangs up.
            let _turn = turn;
            crate::profiles::verification::of_session(&parts, id, head)
        });
        let no_log = || OperatorError::NotFound("this Guardian keeps no audit log".to_owned());
        work.await.map_err(|cause| failed(&cause))??.ok_or_else(no_log)
    }

    pub(super) async fn stored_session(&self, id: Uuid) -> Result<Session, OperatorError> {
        let session = Session::load(self.parts.store.as_ref(), id).await?;
        session.ok_or_else(|| OperatorError::NotFound(format!("there is no session {id}")))
    }

    async fn summarise(
        &self,
        Session { terms, state, head }: Session,
        halts: &Halts,
    ) -> Result<SessionSummary, OperatorError> {
        let standing = match state.phase {
            Phase::Ended => Standing::Ended,
            _ if halts.finding(&terms, &state).is_some() => Standing::Halted,
            Phase::Refused | Phase::InventoryRefused => Standing::Refused,
            Phase::Greeted | Phase::Active => Standing::Open,
        };
        let latest = self.parts.store.latest_records(terms.id.uuid(), 1).await?;
        Ok(SessionSummary {
            id: terms.id.clone(),
            agent_id: redaction::label(&terms.agent_id),
            principal: terms.principal.clone(),
            parent: terms.parent.clone(),
            project: state.workspace.as_ref().and_then(|it| it.project_root.clone()),
            standing,
            steps: head.steps,
            profiles: terms.hello.profiles_accepted.clone(),
            intent: state.intent_in_force(),
            latest: latest.last().map(Scene::from),
        })
    }
}
