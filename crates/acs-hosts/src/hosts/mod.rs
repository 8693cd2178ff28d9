//! What sets each host apart: its events, its words for replies, and where its files are.

mod claude_code;
mod codex;
mod copilot;
mod cursor;
mod gemini_cli;
mod input;
mod opencode;
mod shape;

use acs_core::json;
use acs_core::text::printable;
use acs_core::wire::{HookKind, Object};
use serde_json::Value;

pub use self::claude_code::CLAUDE_CODE;
pub use self::codex::CODEX;
pub use self::copilot::COPILOT;
pub use self::cursor::CURSOR;
pub use self::gemini_cli::GEMINI_CLI;
use self::input::Input;
pub use self::opencode::OPENCODE;
use crate::install::Wiring;
use crate::places::{OwnFolder, Place};
use crate::{Call, Event, Occurrence, Powers, Reply, Response, Setting};

/// Every host.
pub static HOSTS: [&Host; 6] = [&CLAUDE_CODE, &CODEX, &GEMINI_CLI, &OPENCODE, &CURSOR, &COPILOT];

/// A coding agent.
pub struct Host {
    /// Its name in commands, and as the platform in each request.
    pub name: &'static str,
    /// The events that the hook takes, and what a reply to each can do.
    pub(crate) events: &'static [(&'static str, Powers)],
    /// The steps that none of them can raise.
    pub(crate) lacks: &'static [HookKind],
    /// The tool that starts a subagent.
    pub(crate) delegation: Delegation,
    /// The tool that loads a skill, and its argument that names the skill.
    pub(crate) skill_tool: Option<(&'static str, &'static str)>,
    pub(crate) skill_folders: &'static [Place],
    /// The files that list MCP servers, and the member that does.
    pub(crate) server_lists: (&'static [Place], &'static str),
    pub(crate) own_folder: OwnFolder,
    pub(crate) wiring: Wiring,
    dialect: Dialect,
}

pub(crate) struct Delegation {
    pub(crate) tool: &'static str,
    /// The argument that says what sort of subagent, and the sort that is started without it.
    pub(crate) kind: (&'static str, &'static str),
    /// Whether the tool's result is the only sure sign that the subagent has ended.
    pub(crate) ends_with_call: bool,
}

struct Dialect {
    /// The event's name. Only the input's outermost strings are sure to be there.
    name: fn(&Input) -> Option<&str>,
    /// Whether the event needs an answer, and then what it is. It may narrow the powers.
    read: fn(&str, &mut Input, &mut Powers) -> Read,
    write: fn(&Event, Reply) -> Option<Value>,
}

type Read = Result<Option<(Setting, Occurrence)>, String>;

/// Input that is no event of its host's.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Unreadable {
    /// What is wrong with it.
    pub cause: String,
    /// What to print, if the event's name could be made out. If not, exit with the status that blocks.
    pub reply: Option<Value>,
}

impl Host {
    /// The host of this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        HOSTS.into_iter().find(|host| host.name == name)
    }

    /// Reads one event, and says whose it is: Cursor and Copilot run Claude Code's hooks as well.
    /// `None` is one that needs no answer.
    pub fn read(&'static self, input: &[u8]) -> Result<Option<(&'static Self, Event)>, Unreadable> {
        let text = String::from_utf8_lossy(input);
        let (mut input, fault) = match json::parse_repairing(&text) {
            Ok(value) => (Input(value), None),
            Err(fault) => (Input::salvaged(&text), Some(fault.to_string())),
        };
        let host = self.sender_of(&input);
        let Some(name) = (host.dialect.name)(&input) else {
            let cause = fault.unwrap_or_else(|| "it names no event".to_owned());
            return Err(Unreadable { cause, reply: None });
        };
        let Some(&(name, mut powers)) = host.events.iter().find(|(known, _)| *known == name) else {
            return Ok(None);
        };
        let tool = input.text("/tool_name").unwrap_or_default().to_owned();
        match fault.map_or_else(|| (host.dialect.read)(name, &mut input, &mut powers), Err) {
            Ok(read) => Ok(read
                .map(|(setting, occurrence)| (host, Event { name, powers, setting, occurrence }))),
            Err(cause) => {
                let occurrence = Occurrence::Call(Call { tool, ..Call::default() });
                let event = Event { name, powers, setting: Setting::default(), occurrence };
                let reply =
                    Reply::undecided(&event, &format!("acs cannot read the event: {cause}"));
                Err(Unreadable { cause, reply: host.write(&event, reply) })
            }
        }
    }

    /// What to print for `reply`. With no objection it is never an explicit allow, which would skip
    /// the host's own permission prompt.
    pub fn write(&self, event: &Event, mut reply: Reply) -> Option<Value> {
        if let Response::Ask { reason, .. } | Response::Block(reason) = &mut reply.response {
            *reason = printable(reason);
        }
        reply.warning = reply.warning.as_deref().map(printable);
        (self.dialect.write)(event, reply)
    }

    /// Whether the host will report this call again, in an event that `acs install` has wired too.
    pub fn reports_again(&self, event: &Event) -> bool {
        self.name == CURSOR.name && cursor::is_reported_again(event)
    }

    /// Whether a resumed conversation has no start, so that one which begins with a prompt has a past.
    pub(crate) fn resumes_in_silence(&self) -> bool {
        self.name == OPENCODE.name
    }

    fn sender_of(&'static self, input: &Input) -> &'static Self {
        match self.name == CLAUDE_CODE.name {
            true if cursor::has_sent(input) => &CURSOR,
            true if copilot::has_sent(input) => &COPILOT,
            _ => self,
        }
    }
}

impl Event {
    /// The tool and its output. Of an event that could not be read, only the tool may be known.
    fn tool_output(&self) -> (&str, &Value) {
        match &self.occurrence {
            Occurrence::Result { call, output, .. } => (&call.tool, output),
            Occurrence::Call(call) => (&call.tool, &Value::Null),
            _ => ("", &Value::Null),
        }
    }
}

/// `reply` with `warning` as the text of `member`, after any that is there. Silence stays silence.
fn with_warning(reply: Option<Value>, member: &str, warning: Option<String>) -> Option<Value> {
    let Some(warning) = warning else { return reply };
    let mut members = match reply {
        Some(Value::Object(members)) => members,
        _ => Object::new(),
    };
    let earlier = members.get(member).and_then(Value::as_str).map(|text| format!("{text} "));
    members.insert(member.to_owned(), (earlier.unwrap_or_default() + &warning).into());
    Some(members.into())
}

/// An object of the members that are not null.
fn present(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|all| all.retain(|_, value| !value.is_null()));
    object
}
