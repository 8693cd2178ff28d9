//! Taking an event to its conversation.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use acs_client::transport::BlockingTransport;
use acs_client::{Config, blocking};
use acs_core::facts::Workspace;
use acs_core::wire::HookKind;

use crate::conversation::Conversation;
use crate::flow::Flow;
use crate::handover::Handover;
use crate::{
    Call, Conversations, Event, Host, Occurrence, Places, Reply, Response, Subagent, warning,
    workspace,
};

pub(crate) type Client = blocking::Client<Arc<dyn BlockingTransport>>;

/// The hooks that the flow raises, if the host has the events.
const HOOKS: [HookKind; 14] = [
    HookKind::SessionStart,
    HookKind::TurnStart,
    HookKind::UserMessage,
    HookKind::ToolCallRequest,
    HookKind::ToolCallResult,
    HookKind::AgentResponse,
    HookKind::PreCompact,
    HookKind::PostCompact,
    HookKind::SubagentStart,
    HookKind::SubagentStop,
    HookKind::SkillRegister,
    HookKind::SkillLoad,
    HookKind::TurnEnd,
    HookKind::SessionEnd,
];

/// How many conversations deep a subagent is followed.
const MAX_NESTING: usize = 64;

/// Takes a host's events to a Guardian.
pub struct Hook {
    /// The client's settings. The platform, hooks and workspace are filled in for each event.
    pub config: Config,
    /// The way to the Guardian.
    pub transport: Arc<dyn BlockingTransport>,
    /// What one event leaves for the next.
    pub conversations: Conversations,
    /// The folder of the hook's own settings and keys, which policy keeps the agent out of.
    pub home: Option<PathBuf>,
    /// What tells this one from the others, if the host may run several for the same event.
    pub installation: Option<String>,
    /// Why `config` comes from earlier settings than the present ones, if it does.
    pub settings_fault: Option<String>,
    /// The file in which a Guardian on this machine says why its policy is out of date.
    pub policy_fault: Option<PathBuf>,
}

impl Hook {
    /// Decides what the host should do about `event`. Whatever goes wrong blocks it.
    pub fn judge(&self, host: &Host, event: &Event) -> Reply {
        self.judge_locked(host, event).unwrap_or_else(|cause| {
            let folder = self.conversations.folder.display();
            Reply::undecided(event, &format!("acs cannot keep its state in {folder}: {cause}"))
        })
    }

    fn judge_locked(&self, host: &Host, event: &Event) -> io::Result<Reply> {
        let all = &self.conversations;
        let (mut id, mut subagent) =
            (event.setting.conversation.clone(), event.setting.subagent.clone());
        if let Some(Subagent { id: Some(own), has_own_conversation: true, .. }) = &subagent
            && *own != id
        {
            all.set_parent(host, own, &id)?;
        }
        for _ in 0..MAX_NESTING {
            let Some(parent) = all.parent(host, &id)? else {
                let (mut conversation, mut file) = all.open(host, &id)?;
                conversation.note_past(host, &event.occurrence);
                let reply = self.judge_in(&mut conversation, &id, subagent.as_ref(), host, event);
                file.write(&conversation)?;
                if event.occurrence.is_start() {
                    // Old files harm no decision.
                    all.prune().ok();
                }
                return Ok(reply);
            };
            let id = Some(std::mem::replace(&mut id, parent));
            subagent.get_or_insert(Subagent {
                id,
                kind: String::new(),
                has_own_conversation: true,
            });
        }
        Err(io::Error::other("subagents are nested too deeply"))
    }

    fn judge_in(
        &self,
        conversation: &mut Conversation,
        id: &str,
        subagent: Option<&Subagent>,
        host: &Host,
        event: &Event,
    ) -> Reply {
        let sighting = self.installation.as_deref().map(|name| (event.fingerprint(), name));
        if sighting.is_some_and(|(event, name)| conversation.has_passed(event, name)) {
            return Response::Proceed.into();
        }
        let discover = || workspace::discover(event.setting.origin());
        let pinned = match conversation.workspace.take().map_or_else(discover, Ok) {
            Ok(pinned) => conversation.workspace.insert(pinned),
            Err(fault) => return Reply::undecided(event, &format!("acs cannot use {fault}.")),
        };
        let flow = Flow {
            config: self.config_for(host, event, pinned),
            transport: &self.transport,
            handover: Handover::within(&self.conversations.folder),
            places: Places::around(pinned.project_root.as_deref()),
            host,
            event,
            conversation_id: id,
        };
        let Reply { response, warning } = flow.run(conversation, subagent);
        let has_passed = matches!(
            (&response, &event.occurrence),
            (Response::Proceed, _) | (Response::Replace(_), Occurrence::Call(_))
        );
        if let Some((event, name)) = sighting.filter(|_| has_passed) {
            conversation.note_passed(event, name);
        }
        let due = warning::due(self, conversation, &event.occurrence);
        Reply { response, warning: warning.into_iter().chain(due).reduce(|a, b| a + " " + &b) }
    }

    fn config_for(&self, host: &Host, event: &Event, pinned: &Workspace) -> Config {
        let guard_home = self.home.as_deref().and_then(workspace::real_path);
        let cwd = event.setting.cwd.as_deref().map(Path::new).and_then(workspace::real_path);
        let now = Workspace { cwd, guard_home, ..pinned.clone() };
        let mut config = self.config.clone();
        config.platform = Some(host.name.to_owned());
        config.hooks = HOOKS.into_iter().filter(|hook| !host.lacks.contains(hook)).collect();
        config.asks_locally = event.powers.ask;
        config.workspace = Some(match &event.occurrence {
            Occurrence::Call(Call { arguments: Some(arguments), .. }) => {
                workspace::for_call(now, arguments)
            }
            _ => now,
        });
        config
    }
}
