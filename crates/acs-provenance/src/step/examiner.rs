//! What each kind of step means for a conversation's lineage.

use std::collections::BTreeSet;

use acs_core::facts::{Sphere, ToolTraits};
use acs_core::wire::{HookKind, Method, Origin};
use serde_json::Value;

use super::{Deployment, Fault, Step};
use crate::call::Argument;
use crate::graph::{Known, Node};
use crate::labels::{self, Item, is_of_whole_context};
use crate::ledger::{Ledger, Notes};
use crate::lineage::{Lineage, Source, Trust};
use crate::print::Key;
use crate::reading::Voice;
use crate::text::tools::Name;

pub(crate) struct Examiner<'a> {
    pub(crate) ledger: &'a Ledger,
    pub(crate) key: &'a Key,
    pub(crate) deployment: &'a dyn Deployment,
    pub(crate) step: &'a Step<'a>,
    pub(crate) notes: Notes,
    pub(crate) faults: BTreeSet<Fault>,
}

/// Whether a tool's output is the deployment's own word. That of a tool with no stated effect, such
/// as a subagent, is the model's.
pub(crate) fn vouches(tool: &ToolTraits) -> bool {
    !tool.third_party_output && (tool.effect.is_some() || tool.sphere == Sphere::Shell)
}

impl Examiner<'_> {
    pub(super) fn item(&mut self, hook: HookKind, item: &Item<'_>) {
        let payload = self.step.payload;
        let name = labels::source_name(payload);
        let (voice, is_private) = match (hook, item.origin) {
            (HookKind::SubagentStop, _) if self.step.is_foreign => (Voice::Stranger, false),
            (_, Origin::AgentGenerated) => return drop(self.written(item)),
            _ if self.step.is_foreign => {
                self.notes.head.has_downloaded |= hook == HookKind::ToolCallResult;
                (Voice::Stranger, false)
            }
            (HookKind::UserMessage, _) if self.step.is_of_subagent => (Voice::Model, false),
            (HookKind::UserMessage, _) => (Voice::User, false),
            (HookKind::ToolCallResult, _) => {
                // Without the call, this is the only sign of what the result may echo.
                payload.get("x_arguments").into_iter().for_each(|given| self.echo(given));
                self.of_tool(name)
            }
            (HookKind::MemoryContextRetrieval, _) => {
                let index = item.name.as_ref().and_then(|index| index.parse().ok());
                let is_trusted = index.is_some_and(|it| self.step.trusted_memories.contains(&it));
                (if is_trusted { Voice::Service } else { Voice::Stranger }, true)
            }
            _ => match name.filter(|name| self.deployment.tool(name).is_some()) {
                Some(name) => self.of_tool(Some(name)),
                None => (Voice::Stranger, *at(payload, "/source/type") != "web_search"),
            },
        };
        self.arrival(item, name, voice, is_private);
    }

    fn arrival(&mut self, item: &Item<'_>, name: Option<&str>, voice: Voice, is_private: bool) {
        let id = self.step.id;
        let Some(label) = item.label() else {
            let origin = match (item.origin, voice) {
                (Origin::UserInput | Origin::AgentGenerated, Voice::Stranger) => Origin::External,
                (origin, _) => origin,
            };
            return self.read(item.value(), &Source::new(id, origin, name, id), voice, is_private);
        };
        let trust = match voice {
            Voice::User => Trust::User,
            Voice::Service | Voice::Machine => Trust::Trusted,
            Voice::Model => self.context_trust(),
            Voice::Records | Voice::Item | Voice::Profile | Voice::Stranger => Trust::Untrusted,
        };
        let is_of_channel = label.origin == item.origin;
        let known = Known { is_of_channel, is_private, ..Known::at_most(trust) };
        let voice = match (self.node(&label, known).trust, voice) {
            (_, Voice::Model | Voice::Records | Voice::Item | Voice::Profile) => voice,
            (Trust::Untrusted, _) => Voice::Stranger,
            (Trust::Trusted, Voice::User) => Voice::Service,
            _ => voice,
        };
        let source = Source::new(&label.provenance_id, label.origin, name, id);
        self.read(item.value(), &source, voice, is_private);
    }

    fn of_tool(&self, name: Option<&str>) -> (Voice, bool) {
        let named = || Name::of(name.unwrap_or_default());
        let Some(tool) = name.and_then(|name| self.deployment.tool(name)) else {
            let name = named();
            return match by_name(&name) {
                _ if name.reads_the_web() => (Voice::Stranger, false),
                Voice::Item if name.reads_a_profile() => (Voice::Profile, true),
                voice => (voice, name.is_personal(true)),
            };
        };
        // Whoever wrote a page or a file also chose its structure.
        let is_document = tool.sphere != Sphere::Service || crate::call::fetches(&tool);
        let voice = match (tool.third_party_output, tool.records_in_text) {
            (true, Some(true)) => Voice::Records,
            (true, _) if is_document => Voice::Stranger,
            (true, Some(false)) if !named().reads_a_file() => Voice::Item,
            (true, _) => by_name(&named()),
            _ if !vouches(&tool) => Voice::Model,
            _ if tool.sphere == Sphere::Service => Voice::Service,
            _ => Voice::Machine,
        };
        (voice, tool.private_output || tool.sphere == Sphere::Shell)
    }

    /// Adds the label of something that the model wrote, and gives it if it names its sources.
    fn written(&mut self, item: &Item<'_>) -> Option<Node> {
        let label = item.label()?;
        let known = match self.step.method {
            Method::Hook(HookKind::PostCompact) => {
                let steps = self.step.payload["entries_compacted"].as_array().into_iter().flatten();
                self.compacted(&Vec::from_iter(steps.filter_map(Value::as_str)), &label)
            }
            // Its parent cannot know what a subagent went by.
            Method::Hook(HookKind::SubagentStop) => Known::at_most(self.context_trust()),
            _ => Known::at_most(Trust::User),
        };
        (!is_of_whole_context(&label)).then_some(self.node(&label, known))
    }

    pub(super) fn is_trusted(&mut self, item: &Item<'_>) -> bool {
        self.written(item).map_or(self.context_trust(), |node| node.trust) >= Trust::Trusted
    }

    pub(super) fn hook_call(&mut self, items: &[Item<'_>]) -> Option<Lineage> {
        let arguments = items.iter().map(|item| Argument {
            declared: self.written(item),
            ..Argument::new(item.name.as_deref().unwrap_or_default(), item.value())
        });
        let mut arguments: Vec<_> = arguments.collect();
        let payload = self.step.payload;
        let command = payload.get("raw_command");
        let command = command.filter(|&line| arguments.iter().all(|given| given.value != line));
        arguments.extend(command.map(|value| Argument::new("raw_command", value)));
        self.call(labels::source_name(payload).unwrap_or_default(), &arguments)
    }

    /// An intent is the user's own words, and a trigger's details are whoever's set it off.
    pub(super) fn opening(&mut self) {
        let (id, payload) = (self.step.id, self.step.payload);
        let source = |origin| Source::new(id, origin, None, id);
        let (voice, origin) = match payload["trigger_type"].as_str() {
            _ if self.step.is_foreign => (Voice::Stranger, Origin::External),
            _ if self.step.is_of_subagent => return,
            None | Some("user_message" | "scheduled" | "system") => {
                (Voice::Service, Origin::System)
            }
            Some("a2a_inbound") => (Voice::Stranger, Origin::A2aInbound),
            Some(_) => (Voice::Stranger, Origin::External),
        };
        self.read(&payload["trigger_source"], &source(origin), voice, false);
        if voice == Voice::Service && !self.step.is_of_subagent {
            self.read(at(payload, "/intent/raw"), &source(Origin::UserInput), Voice::User, false);
            for capability in at(payload, "/intent/parsed").as_array().into_iter().flatten() {
                self.read(&capability["resource"], &source(Origin::UserInput), Voice::User, false);
            }
        }
    }

    pub(super) fn mcp(&mut self) -> Option<Lineage> {
        let (id, payload) = (self.step.id, self.step.payload);
        if payload["method"] == "tools/call" {
            let given = at(payload, "/params/arguments").as_object().into_iter().flatten();
            let arguments = given.map(|(name, value)| Argument::new(name, value));
            return self.call(at(payload, "/params/name").as_str()?, &Vec::from_iter(arguments));
        }
        let output = payload
            .get("result")
            .or(payload.get("error"))
            .or(payload.get("params").filter(|_| payload["method"] == "notifications/tasks"))?;
        let Method::Mcp(method) = self.step.method else { return None };
        let (origin, (voice, is_private)) = match method.inner() {
            "tools/call" if self.step.is_foreign => (Origin::ToolOutput, (Voice::Stranger, false)),
            "tools/call" => (Origin::ToolOutput, self.of_tool(self.step.tool)),
            // Nothing here says which tool a task ran.
            "tasks/result" | "tasks/get" | "notifications/tasks" => {
                (Origin::ToolOutput, (Voice::Stranger, false))
            }
            "resources/read" | "prompts/get" => (Origin::Retrieved, (Voice::Stranger, false)),
            _ => return None,
        };
        self.read(output, &Source::new(id, origin, self.step.tool, id), voice, is_private);
        None
    }
}

/// The voice of a tool that gives others' text, going by its name.
fn by_name(name: &Name) -> Voice {
    match (name.reads_a_file(), name.lists_records()) {
        (true, _) => Voice::Stranger,
        (false, true) => Voice::Records,
        (false, false) => Voice::Item,
    }
}

fn at<'a>(payload: &'a Value, pointer: &str) -> &'a Value {
    payload.pointer(pointer).unwrap_or(&Value::Null)
}
