//! Finding or opening the session that an event belongs to.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use acs_client::transport::BlockingTransport;
use acs_client::{Config, Refusal, blocking};
use acs_core::facts::Workspace;
use acs_core::wire::{FailureClass, Hash, HookKind, Id, Object, SessionStart};
use serde_json::json;
use uuid::Uuid;

use crate::conversation::{Conversation, Locked};
use crate::{Dialect, Event, Occurrence, Reply, Response, flow, warning, workspace};

pub(crate) type Client = blocking::Client<Arc<dyn BlockingTransport>>;

/// The hooks that [`flow`] raises.
const HOOKS: [HookKind; 8] = [
    HookKind::SessionStart,
    HookKind::TurnStart,
    HookKind::UserMessage,
    HookKind::ToolCallRequest,
    HookKind::ToolCallResult,
    HookKind::AgentResponse,
    HookKind::TurnEnd,
    HookKind::SessionEnd,
];

/// Reasons that say the session is gone or is no longer this client's, as when the Guardian's
/// store or the key was replaced. None of them is a policy's verdict.
const SESSION_LOST: [&str; 6] = [
    "no_session",
    "session_closed",
    "key_not_bound",
    "agent_id_not_bound",
    "session_taken",
    "renegotiation_unsupported",
];

/// Takes a host's events to a Guardian.
pub struct Hook {
    /// The client's settings. The platform, hooks and workspace are filled in for each event.
    pub config: Config,
    /// The way to the Guardian.
    pub transport: Arc<dyn BlockingTransport>,
    /// An existing, private folder for what one event leaves for the next.
    pub state_folder: PathBuf,
    /// The folder of the hook's own settings and keys, which policy keeps the agent out of.
    pub home: Option<PathBuf>,
    /// Why `config` comes from earlier settings than the present ones, if it does.
    pub settings_fault: Option<String>,
    /// The file in which a Guardian on this machine says why its policy is out of date.
    pub policy_fault: Option<PathBuf>,
}

impl Hook {
    /// Decides what the host should do about `event`. Whatever goes wrong blocks it.
    pub fn judge(&self, host: &dyn Dialect, event: &Event) -> Reply {
        self.judge_locked(host, event).unwrap_or_else(|cause| {
            Response::Block(format!(
                "acs cannot keep this conversation's state in {}: {cause}",
                self.state_folder.display()
            ))
            .into()
        })
    }

    fn judge_locked(&self, host: &dyn Dialect, event: &Event) -> io::Result<Reply> {
        let mut file = Locked::open(&self.state_folder, host.name(), &event.conversation)?;
        let mut conversation = file.read()?;
        let cwd = event.cwd.as_deref();
        let pinned =
            match conversation.workspace.take().map_or_else(|| workspace::discover(cwd), Ok) {
                Ok(pinned) => conversation.workspace.insert(pinned),
                Err(fault) => return Ok(Response::Block(format!("acs cannot use {fault}.")).into()),
            };
        let guard_home = self.home.as_deref().and_then(Path::to_str).map(str::to_owned);
        let now = Workspace { cwd: event.cwd.clone(), guard_home, ..pinned.clone() };
        let mut config = self.config.clone();
        config.platform = Some(host.name().to_owned());
        config.hooks = HOOKS.into();
        config.asks_locally = true;
        // No event says what the host is made of, and an empty inventory would be untrue.
        config = config.without_inventory();
        config.workspace = Some(match &event.occurrence {
            Occurrence::Call { arguments, .. } => workspace::for_call(now, arguments),
            _ => now,
        });

        let mut outcome = self.attempt(&config, &mut conversation, event);
        if outcome.as_ref().is_err_and(is_session_lost) {
            conversation.leave_session();
            conversation.previous.get_or_insert_with(|| first_session_id(event));
            outcome = self.attempt(&config, &mut conversation, event);
        }
        let warning = warning::due(self, &mut conversation, &event.occurrence);
        file.write(&conversation)?;
        let response = outcome.unwrap_or_else(|refusal| Response::Block(explain(&refusal)));
        Ok(Reply { response, warning })
    }

    fn attempt(
        &self,
        config: &Config,
        conversation: &mut Conversation,
        event: &Event,
    ) -> Result<Response, Refusal> {
        let client = match conversation.session.take() {
            Some(session) => Client::resume(config.clone(), Arc::clone(&self.transport), session),
            // Some hosts report an end twice.
            None if matches!(event.occurrence, Occurrence::Ended(_)) => {
                return Ok(Response::Proceed);
            }
            None => self.open(config, conversation, event)?,
        };
        let outcome = flow::run(&client, config, conversation, &event.occurrence);
        // A session that started unguarded is not kept, so the next event tries the Guardian again.
        conversation.session = Some(client.session()).filter(|session| session.terms().is_some());
        if matches!(event.occurrence, Occurrence::Ended(_)) {
            conversation.leave_session();
        }
        outcome
    }

    fn open(
        &self,
        config: &Config,
        conversation: &mut Conversation,
        event: &Event,
    ) -> Result<Client, Refusal> {
        let previous = conversation.previous.as_ref();
        let id = previous.map_or_else(|| first_session_id(event), |_| Uuid::new_v4().into());
        let client = Client::open(config.clone(), Arc::clone(&self.transport), id)?;
        let past = match previous {
            Some(id) => Some(("x_continues", json!(id))),
            None => (event.occurrence == Occurrence::Forked).then_some(("x_forked", json!(true))),
        };
        let continues = past.map(|(name, value)| Object::from_iter([(name.to_owned(), value)]));
        let started =
            client.guard(SessionStart { platform_context: continues, ..SessionStart::default() });
        conversation.heard(&started);
        match started {
            // An earlier hook started it, and then lost the answer or its state.
            Err(refusal) if !is_only(&refusal, "session_already_started") => Err(refusal),
            _ => Ok(client),
        }
    }
}

/// The host's own id where it is a UUID, so that the record can be found from the transcript.
fn first_session_id(event: &Event) -> Id {
    event.conversation.parse().unwrap_or_else(|_| {
        let hash = Hash::of(event.conversation.as_bytes());
        uuid::Builder::from_custom_bytes(hash.0.first_chunk().copied().unwrap_or_default())
            .into_uuid()
            .into()
    })
}

fn is_session_lost(refusal: &Refusal) -> bool {
    SESSION_LOST.iter().any(|code| is_only(refusal, code))
}

/// Whether the protocol gave this reason, and no policy rule had a say.
fn is_only(refusal: &Refusal, code: &str) -> bool {
    refusal.cites(code)
        && refusal.answer().is_none_or(|answer| answer.verdict.policy_references.is_empty())
}

/// For the model and the user: what happened, and what to do about it.
pub(crate) fn explain(refusal: &Refusal) -> String {
    let codes =
        refusal.answer().map(|answer| answer.verdict.reason_codes.join(", ")).unwrap_or_default();
    let reasoning =
        refusal.answer().and_then(|answer| answer.verdict.decision.reasoning()).unwrap_or_default();
    let way_on = refusal.approval().map(|approval| {
        format!(" An approver can run `acs approvals approve {:.8}`. Then make the very same call again.", approval.id)
    });
    let way_on = way_on.unwrap_or_default();
    match refusal {
        Refusal::Denied(_) => format!("acs denied this ({codes}). {reasoning}"),
        Refusal::NeedsApproval(_) => {
            format!("acs needs approval for this ({codes}). {reasoning}{way_on}")
        }
        Refusal::Deferred(_) => {
            format!("acs cannot decide this yet ({codes}). {reasoning}{way_on}")
        }
        Refusal::Failed(failure) => {
            let advice = match failure.class {
                FailureClass::Unreachable
                | FailureClass::HandshakeFailure
                | FailureClass::Timeout => {
                    " The user can run `acs doctor` to see how to mend that."
                }
                FailureClass::SignatureInvalid => {
                    " The user should check that the hook and the Guardian have the same key."
                }
                _ => "",
            };
            format!("acs got no decision, so this is blocked: {failure}.{advice}")
        }
    }
}
