//! What a Guardian knows of a session: a summary whose size does not grow with its steps.

mod cache;
mod memos;

use std::collections::BTreeMap;
use std::sync::Arc;

use acs_core::facts::Workspace;
use acs_core::intent::{Intent, ScopeMode};
use acs_core::wire::{Algorithm, Hash, Id, IntentExtension, Profile, ServerHello};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uuid::Uuid;

pub(crate) use self::cache::{Cache, Slot};
pub(crate) use self::memos::{MemoKey, Memos};
use crate::redaction;
use crate::store::{Head, Store, StoreError, StoredSession};

/// The members of `input.session` in the core profile.
pub(crate) const POLICY_MEMBERS: &[&str] = &[
    "id",
    "principal",
    "agent_id",
    "parent",
    "profiles",
    "step_count",
    "policy_mode",
    "intent",
    "intent_extensions",
    "call_in_intent",
    "intent_gap",
    "turn",
    "active_skills",
    "deferrals",
    "repeats",
    "workspace",
    "findings",
    "review",
];

#[derive(Clone, Debug)]
pub(crate) struct Session {
    pub(crate) terms: Arc<Terms>,
    pub(crate) state: Arc<State>,
    pub(crate) head: Head,
}

/// What the handshake fixed.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Terms {
    pub(crate) id: Id,
    pub(crate) principal: String,
    pub(crate) agent_id: String,
    /// The hash of the client's offer, to recognise the same hello again.
    pub(crate) offer: Hash,
    pub(crate) hello: ServerHello,
    /// Whether the client said that it labels its data, whatever profiles it claimed.
    pub(crate) promises_labels: bool,
    /// The session that started this one as a subagent.
    pub(crate) parent: Option<Id>,
    /// What the hello was signed with. No later request may be signed with anything weaker.
    pub(crate) algorithm: Algorithm,
    /// What it was answered with, unless that was the client's shared secret.
    pub(crate) answering_key: Option<AnsweringKey>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct AnsweringKey {
    pub(crate) id: String,
    pub(crate) algorithm: Algorithm,
}

/// What steps have changed. Most change nothing here, so it is seldom written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct State {
    pub(crate) phase: Phase,
    pub(crate) policy_mode: Option<ScopeMode>,
    /// As it was first declared.
    pub(crate) intent: Option<Intent>,
    /// What approvers have added to it, each with its own provenance.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) intent_extensions: Vec<IntentExtension>,
    /// The sessions that it is a subagent or a continuation of, the nearest last.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) forebears: Vec<Forebear>,
    /// The first session of that line, which names the conversation however long the line gets.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) conversation: Option<Uuid>,
    /// Only the first `agentTrigger` may bring an intent.
    pub(crate) triggered: bool,
    /// As first reported. A later step cannot move the project to where it wants to delete.
    pub(crate) workspace: Option<Workspace>,
    /// The open turns, the innermost last.
    pub(crate) turns: Vec<Turn>,
    pub(crate) compaction: Option<Compaction>,
    /// Each loaded skill, with the skills that it may load.
    pub(crate) skills: BTreeMap<String, Vec<String>>,
    pub(crate) deferrals: u32,
    /// With none, an allowed call need not look for an approval to close.
    pub(crate) open_approvals: u32,
    pub(crate) profiles: BTreeMap<Profile, Value>,
    /// For each profile with a document, the revisions that count.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) documents: BTreeMap<Profile, Revisions>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Forebear {
    pub(crate) session: Uuid,
    pub(crate) agent_id: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Phase {
    /// Only the handshake has happened.
    #[default]
    Greeted,
    Active,
    /// Its start was denied.
    Refused,
    /// Its latest `agbom/snapshot` was denied.
    InventoryRefused,
    Ended,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Turn {
    pub(crate) id: String,
    /// The session's step count once the turn had started.
    pub(crate) first_step: i64,
    pub(crate) denied: bool,
    /// How many earlier turns had its id, if any did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) repeat: Option<u64>,
}

/// The hashes of a document's first allowed revision, and of the one in force.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Revisions {
    pub(crate) first: Hash,
    pub(crate) current: Hash,
}

/// A compaction that was allowed and has not been reported done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Compaction {
    /// The hash of the set of steps to compact.
    pub(crate) entries: Hash,
    /// The session's step count before `preCompact`.
    pub(crate) began_at: i64,
}

impl State {
    /// The declared intent, with what approvers have added.
    pub(crate) fn intent_in_force(&self) -> Option<Intent> {
        let mut intent = self.intent.clone()?;
        if let Some(parsed) = &mut intent.parsed {
            let added =
                self.intent_extensions.iter().flat_map(|it| it.capabilities.iter().cloned());
            parsed.capabilities.extend(added);
        }
        Some(intent)
    }

    /// A client that lists the calls that it means to make, and names no mode, is asked about others.
    pub(crate) fn scope_mode(&self) -> ScopeMode {
        let declared = self.intent.as_ref().and_then(|intent| intent.scope_mode);
        declared.into_iter().chain(self.policy_mode).min().unwrap_or(ScopeMode::Moderate)
    }
}

impl Session {
    /// The conversation that it belongs to.
    pub(crate) fn conversation(&self) -> Uuid {
        self.state.conversation.unwrap_or(self.terms.id.uuid())
    }

    /// The forebears of a session that comes from this one.
    pub(crate) fn line(&self) -> Vec<Forebear> {
        let own = Forebear {
            session: self.terms.id.uuid(),
            agent_id: redaction::label(&self.terms.agent_id),
        };
        self.state.forebears.iter().cloned().chain([own]).collect()
    }

    pub(crate) async fn load(store: &dyn Store, id: Uuid) -> Result<Option<Self>, StoreError> {
        store.session(id).await?.as_ref().map(Self::from_stored).transpose()
    }

    pub(crate) fn from_stored(stored: &StoredSession) -> Result<Self, StoreError> {
        Ok(Self {
            terms: serde_json::from_str(&stored.terms)?,
            state: serde_json::from_str(&stored.state)?,
            head: stored.head,
        })
    }

    pub(crate) fn to_stored(&self) -> Result<StoredSession, StoreError> {
        Ok(StoredSession {
            terms: redaction::document(&self.terms)?,
            state: redaction::document(&self.state)?,
            head: self.head,
        })
    }

    /// One of [`POLICY_MEMBERS`] that the session alone determines. Null stands for absent.
    pub(crate) fn policy_member(&self, name: &str) -> Value {
        let (terms, state) = (&self.terms, &self.state);
        match name {
            "id" => json!(terms.id),
            "principal" => json!(terms.principal),
            "agent_id" => json!(terms.agent_id),
            "parent" => json!(terms.parent),
            "profiles" => json!(terms.hello.profiles_accepted),
            "step_count" => json!(self.head.steps),
            "policy_mode" => json!(state.policy_mode),
            "intent" => json!(state.intent_in_force()),
            "intent_extensions" => json!(state.intent_extensions),
            "turn" => json!(state.turns.last().map(
                |turn| json!({"id": turn.id, "step_count": self.head.steps - turn.first_step})
            )),
            "active_skills" => json!(Vec::from_iter(state.skills.keys())),
            "deferrals" => json!(state.deferrals),
            _ => Value::Null,
        }
    }
}
