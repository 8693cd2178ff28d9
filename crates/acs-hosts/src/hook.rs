//! Taking an event to its conversation.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use acs_client::transport::BlockingTransport;
use acs_client::{Config, blocking};
use acs_core::facts::Workspace;
use acs_core::wire::HookKind;

use crate::conversation::{Conversation, Locked};
use crate::flow::Flow;
use crate::handover::Handover;
use crate::{Call, Event, Host, Occurrence, Places, Reply, Response, Subagent, warning, workspace};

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
    /// An existing, private folder for what one event leaves for the next.
    pub state_folder: PathBuf,
    /// The folder of the hook's own settings and keys, which policy keeps the agent out of.
    pub home: Option<PathBuf>,
    /// Which one this is, if the host may run several for the same event.
    pub installation: Option<Installation>,
    /// Why `config` comes from earlier settings than the present ones, if it does.
    pub settings_fault: Option<String>,
    /// The file in which a Guardian on this machine says why its policy is out of date.
    pub policy_fault: Option<PathBuf>,
}

/// One of the places where the hook is installed.
pub struct Installation {
    /// Tells it from the others.
    pub name: String,
    /// The URL that it is pinned to. Those for different Guardians share no state.
    pub url: Option<String>,
}

impl Hook {
    /// Decides what the host should do about `event`. Whatever goes wrong blocks it.
    pub fn judge(&self, host: &Host, event: &Event) -> Reply {
        self.judge_locked(host, event).unwrap_or_else(|cause| {
            let folder = self.state_folder.display();
            Reply::undecided(event, &format!("acs cannot keep its state in {folder}: {cause}"))
        })
    }

    fn judge_locked(&self, host: &Host, event: &Event) -> io::Result<Reply> {
        let url = self.installation.as_ref().and_then(|it| it.url.as_deref());
        let open = |id: &str| -> io::Result<_> {
            let mut file = Locked::open(&self.state_folder, host.name, url, id)?;
            Ok((file.read()?, file))
        };
        let (mut id, mut subagent) =
            (event.setting.conversation.clone(), event.setting.subagent.clone());
        if let Some(Subagent { id: Some(own), has_own_conversation: true, .. }) = &subagent
            && *own != id
        {
            let (mut conversation, mut file) = open(own)?;
            conversation.part_of = Some(id.clone());
            file.write(&conversation)?;
        }
        for _ in 0..MAX_NESTING {
            let (mut conversation, mut file) = open(&id)?;
            let Some(parent) = conversation.part_of.take() else {
                let reply = self.judge_in(&mut conversation, &id, subagent.as_ref(), host, event);
                return file.write(&conversation).map(|()| reply);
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
        let sighting = self.installation.as_ref().map(|it| (event.fingerprint(), &*it.name));
        if sighting.is_some_and(|(event, name)| conversation.has_passed(event, name)) {
            return Response::Proceed.into();
        }
        let discover = || workspace::discover(event.setting.cwd.as_deref());
        let pinned = match conversation.workspace.take().map_or_else(discover, Ok) {
            Ok(pinned) => conversation.workspace.insert(pinned),
            Err(fault) => return Reply::undecided(event, &format!("acs cannot use {fault}.")),
        };
        let flow = Flow {
            config: self.config_for(host, event, pinned),
            transport: &self.transport,
            handover: Handover::within(&self.state_folder),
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
        let guard_home = self.home.as_deref().and_then(Path::to_str).map(str::to_owned);
        let now = Workspace { cwd: event.setting.cwd.clone(), guard_home, ..pinned.clone() };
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
