//! Taking a host's input apart.

use std::collections::BTreeMap;

use acs_core::wire::{CompactionTrigger, Object};
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::{Call, Model, Setting, Subagent};

pub(super) struct Input(pub(super) Value);

impl Input {
    /// The outermost members of text that is refused as a whole, with null for all but strings.
    pub(super) fn salvaged(text: &str) -> Self {
        let members: BTreeMap<String, &RawValue> =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
        let string = |raw: &RawValue| serde_json::from_str::<String>(raw.get()).ok();
        Self(members.into_iter().map(|(name, raw)| (name, string(raw))).collect())
    }

    pub(super) fn has(&self, pointer: &str) -> bool {
        self.0.pointer(pointer).is_some()
    }

    pub(super) fn text(&self, pointer: &str) -> Option<&str> {
        self.0.pointer(pointer)?.as_str()
    }

    pub(super) fn owned(&self, pointer: &str) -> Option<String> {
        self.text(pointer).filter(|text| !text.is_empty()).map(str::to_owned)
    }

    /// Takes a member out. The error does not quote it, since it may be a secret.
    pub(super) fn take<T: DeserializeOwned>(&mut self, pointer: &str) -> Result<T, String> {
        serde_json::from_value(self.0.pointer_mut(pointer).map(Value::take).unwrap_or_default())
            .map_err(|_| format!("`{pointer}` is missing or has the wrong type"))
    }

    /// Takes out a tool's output, which may be anything but absent.
    pub(super) fn output(&mut self, pointer: &str) -> Result<Value, String> {
        self.0
            .pointer_mut(pointer)
            .map(Value::take)
            .ok_or_else(|| format!("`{pointer}` is missing"))
    }

    /// Takes out arguments that may come as the text of a JSON object. Any other text is a tool's
    /// whole input, such as a patch.
    pub(super) fn arguments(&mut self, pointer: &str) -> Result<Object, String> {
        match self.text(pointer) {
            Some(text) if text.trim_start().starts_with('{') => {
                let parsed = acs_core::json::parse_repairing(text);
                Self(parsed.map_err(|fault| format!("`{pointer}`: {fault}"))?).take("")
            }
            Some(text) => Ok(Object::from_iter([("input".to_owned(), text.into())])),
            None => self.take(pointer),
        }
    }

    // Most hosts have taken over these members from Claude Code.

    pub(super) fn event_name(&self) -> Option<&str> {
        self.text("/hook_event_name")
    }

    pub(super) fn setting(&mut self) -> Result<Setting, String> {
        let subagent = self.owned("/agent_id").map(|id| Subagent {
            id: Some(id),
            kind: self.owned("/agent_type").unwrap_or_default(),
            has_own_conversation: false,
        });
        Ok(Setting {
            conversation: self.take("/session_id")?,
            cwd: self.take("/cwd")?,
            root: None,
            subagent,
            model: self.model(),
            servers: Vec::new(),
        })
    }

    pub(super) fn model(&self) -> Option<Model> {
        let window = self.0.pointer("/context_window/context_window_size").and_then(Value::as_u64);
        Some(Model { name: self.owned("/model")?, provider: None, context_window: window })
    }

    /// A call that is about to run, whose arguments must be there.
    pub(super) fn call(&mut self) -> Result<Call, String> {
        let arguments = Some(self.take("/tool_input")?);
        Ok(Call { arguments, ..self.past_call()? })
    }

    pub(super) fn past_call(&mut self) -> Result<Call, String> {
        Ok(Call {
            id: self.owned("/tool_use_id"),
            tool: self.take("/tool_name")?,
            arguments: self.take("/tool_input").unwrap_or_default(),
        })
    }

    pub(super) fn compaction_trigger(&self) -> CompactionTrigger {
        match self.text("/trigger") {
            Some("manual") => CompactionTrigger::Manual,
            Some("auto") => CompactionTrigger::SizeThreshold,
            _ => CompactionTrigger::FrameworkInitiated,
        }
    }
}
