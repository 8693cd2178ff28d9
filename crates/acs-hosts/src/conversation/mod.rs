//! What one event's process leaves for the next.

mod folder;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Duration, SystemTime};

use acs_client::Session;
use acs_core::facts::Workspace;
use acs_core::wire::{Hash, Id};
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use self::folder::Conversations;
use crate::parts::{Part, Parts};
use crate::{Call, Event, Host, Occurrence};

/// Calls that were refused or interrupted never get a result, so only the latest are kept.
const MAX_OPEN_CALLS: usize = 256;
/// A compaction names the latest steps. The Guardian counts the earlier ones by itself.
const MAX_CONTEXT_STEPS: usize = 64;
/// Within this time, a host has run all of its hooks for an event.
const SAME_EVENT: Duration = Duration::from_secs(30);
const MAX_PASSED: usize = 32;

/// The key of the main agent's thread. A subagent's is the id of its first session.
pub(crate) const MAIN: &str = "main";

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Conversation {
    pub(crate) past: Past,
    /// Whether its file could not be read once, so that a running subagent may be unknown.
    pub(crate) was_lost: bool,
    pub(crate) threads: BTreeMap<String, Thread>,
    /// The subagents that have been announced and have not ended, the oldest first.
    pub(crate) spawns: Vec<Spawn>,
    /// As it was when the conversation began.
    pub(crate) workspace: Option<Workspace>,
    /// Whether the Guardian's latest answer said that its policy is out of date.
    pub(crate) is_policy_stale: bool,
    /// The warning that the user has been given, while it holds.
    pub(crate) warned: Option<Hash>,
    passed: VecDeque<Passed>,
}

/// What the model may have read before the conversation's first event here.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Past {
    /// Nothing.
    #[default]
    Empty,
    /// Anything, unless the Guardian turns out to know the conversation.
    Unseen,
    /// Whatever the conversation that it is a copy of had read. The Guardian has yet to hear that.
    Copied,
    /// The same, and the Guardian has heard.
    Declared,
}

/// One agent's sessions, one after the other.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Thread {
    pub(crate) session: Option<Session>,
    /// The session that the next one continues.
    pub(crate) previous: Option<Id>,
    pub(crate) parts: Parts,
    /// The head of the session's chain, when it was last heard of.
    pub(crate) head: Option<Hash>,
    /// The steps since the last compaction.
    pub(crate) context: VecDeque<Id>,
    /// The steps that are being compacted, and the head when that was announced.
    pub(crate) compaction: Option<(Vec<String>, Option<Hash>)>,
    /// The name and digest of each skill that the session has registered.
    pub(crate) skills: BTreeSet<(String, String)>,
    open_calls: VecDeque<OpenCall>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Spawn {
    pub(crate) session: Id,
    /// The key of the thread that announced it.
    pub(crate) parent: String,
    pub(crate) kind: String,
    /// The step of the call that asked for it.
    pub(crate) call: Option<Id>,
    /// Whether the host has said that it runs, and by what id.
    pub(crate) is_running: bool,
    pub(crate) host_id: Option<String>,
    /// Why it may do nothing, if the host started it all the same.
    pub(crate) denied: Option<String>,
}

/// A call that awaits its result.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct OpenCall {
    /// Of the host's id, or without one of the tool and arguments.
    key: String,
    pub(crate) tool: String,
    pub(crate) step: Id,
}

/// An event that was let through, and the installations of the hook that have seen it.
#[derive(Debug, Serialize, Deserialize)]
struct Passed {
    event: Hash,
    at: SystemTime,
    seen_by: Vec<String>,
}

impl Conversation {
    /// One whose file cannot be read.
    pub(crate) fn lost() -> Self {
        Self { past: Past::Unseen, was_lost: true, ..Self::default() }
    }

    pub(crate) fn note_past(&mut self, host: &Host, occurrence: &Occurrence) {
        let has_a_past = match occurrence {
            Occurrence::Resumed | Occurrence::Compacting(_) | Occurrence::Compacted(_) => true,
            Occurrence::Prompt { .. } => host.resumes_in_silence(),
            _ => false,
        };
        match self.past {
            Past::Empty | Past::Unseen if *occurrence == Occurrence::Forked => {
                self.past = Past::Copied;
                // Only a session's start can say so, and another event may have come first.
                self.threads.get_mut(MAIN).into_iter().for_each(Thread::leave_session);
            }
            Past::Empty if has_a_past && self.threads.is_empty() => self.past = Past::Unseen,
            _ => {}
        }
    }

    /// Whether another installation has just let this very event through. Judging it again would
    /// record it twice, and ask again for a grant that has been spent.
    pub(crate) fn has_passed(&mut self, event: Hash, installation: &str) -> bool {
        self.passed.retain(|passed| passed.at.elapsed().is_ok_and(|age| age < SAME_EVENT));
        let is_news = |passed: &&mut Passed| {
            passed.event == event && passed.seen_by.iter().all(|other| other != installation)
        };
        let passed = self.passed.iter_mut().find(is_news);
        passed.map(|passed| passed.seen_by.push(installation.to_owned())).is_some()
    }

    pub(crate) fn note_passed(&mut self, event: Hash, installation: &str) {
        let (at, seen_by) = (SystemTime::now(), vec![installation.to_owned()]);
        self.passed.truncate(MAX_PASSED - 1);
        self.passed.push_front(Passed { event, at, seen_by });
    }
}

impl Event {
    pub(crate) fn fingerprint(&self) -> Hash {
        Hash::of(format!("{self:?}").as_bytes())
    }
}

impl Thread {
    pub(crate) fn continuing(previous: Option<Id>, parts: impl IntoIterator<Item = Part>) -> Self {
        Self {
            previous,
            parts: Parts::default().with(parts).unwrap_or_default(),
            ..Self::default()
        }
    }

    pub(crate) fn step_taken(&mut self, step: &Id) {
        self.context.truncate(MAX_CONTEXT_STEPS - 1);
        self.context.push_front(step.clone());
    }

    pub(crate) fn call_opened(&mut self, call: &Call, step: Id) {
        let key = key_by_id(call).unwrap_or_else(|| key_by_content(call));
        self.open_calls.truncate(MAX_OPEN_CALLS - 1);
        self.open_calls.push_front(OpenCall { key, tool: call.tool.clone(), step });
    }

    pub(crate) fn call_closed(&mut self, call: &Call) -> Option<OpenCall> {
        let find = |key: String| self.open_calls.iter().position(|open| open.key == key);
        let at = key_by_id(call).and_then(find).or_else(|| find(key_by_content(call)))?;
        self.open_calls.remove(at)
    }

    /// Lets go of the session, so that the next event opens one that continues it.
    pub(crate) fn leave_session(&mut self) {
        let ended = self.session.take().map(|session| session.id().clone());
        *self = Self::continuing(ended.or(self.previous.take()), []);
    }
}

fn key_by_id(call: &Call) -> Option<String> {
    call.id.as_ref().map(|id| format!("id:{id}"))
}

/// A host may name the server only before the call, and order the arguments anew.
fn key_by_content(call: &Call) -> String {
    let tool = call.mcp_parts().map_or(call.tool.as_str(), |(_, tool)| tool);
    let mut content = json!([tool, call.arguments]);
    content.sort_all_objects();
    format!("{:.32}", Hash::of(content.to_string().as_bytes()))
}
