//! One entry of a catalogue.

use acs_core::facts::{ToolEffect, ToolFacts};
use serde::Deserialize;
use serde_json::Value;

use crate::call::{Call, texts};
use crate::shell::Invocation;

const COMMAND_ARGS: [&str; 2] = ["command", "cmd"];
const CWD_ARGS: [&str; 4] = ["cwd", "workdir", "working_directory", "dir_path"];

/// Every key is optional, so that describing one aspect of a tool switches no other off.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Tool {
    effect: Option<ToolEffect>,
    third_party_output: Option<bool>,
    private_output: Option<bool>,
    destination_args: Option<Vec<String>>,
    target_args: Option<Vec<String>>,
    command_args: Option<Vec<String>>,
    cwd_args: Option<Vec<String>>,
}

impl Tool {
    /// This entry, with the keys that it leaves out taken from `base`.
    pub(super) fn over(self, base: Self) -> Self {
        Self {
            effect: self.effect.or(base.effect),
            third_party_output: self.third_party_output.or(base.third_party_output),
            private_output: self.private_output.or(base.private_output),
            destination_args: self.destination_args.or(base.destination_args),
            target_args: self.target_args.or(base.target_args),
            command_args: self.command_args.or(base.command_args),
            cwd_args: self.cwd_args.or(base.cwd_args),
        }
    }

    pub(super) fn facts(&self, call: &Call<'_>) -> ToolFacts {
        let values = |names| arguments(call, names, &[]).into_iter().flat_map(texts).collect();
        ToolFacts {
            name: call.tool.to_owned(),
            described: true,
            effect: self.effect,
            third_party_output: self.third_party_output.unwrap_or_default(),
            private_output: self.private_output.unwrap_or_default(),
            destinations: values(self.destination_args.as_deref()),
            targets: values(self.target_args.as_deref()),
        }
    }

    /// Everything in the call that would be run. `raw_command` adds to the arguments and never
    /// replaces them, so a harmless one cannot cover for them.
    pub(super) fn commands<'a>(&self, call: &Call<'a>, is_described: bool) -> Vec<Invocation<'a>> {
        if self.command_args.as_ref().is_some_and(Vec::is_empty) {
            return Vec::new();
        }

        let mut commands = Vec::from_iter(call.raw_command.map(Invocation::Script));
        let args = call.values(&["args"]).find(|args| args.is_array());
        for value in arguments(call, self.command_args.as_deref(), &COMMAND_ARGS) {
            match value {
                Value::String(script) if Some(script.as_str()) == call.raw_command => {}
                Value::String(text) if !is_described => {
                    commands.push(Invocation::MaybeScript(text))
                }
                Value::String(script) => commands.push(Invocation::Script(script)),
                Value::Array(_) => commands.push(Invocation::Argv(texts(value))),
                _ => {}
            }
            if let Some(args) = args {
                commands.push(Invocation::Argv([texts(value), texts(args)].concat()));
            }
        }
        commands
    }

    pub(super) fn working_folder<'a>(&self, call: &Call<'a>) -> Option<&'a str> {
        arguments(call, self.cwd_args.as_deref(), &CWD_ARGS).into_iter().find_map(Value::as_str)
    }
}

fn arguments<'a>(call: &Call<'a>, names: Option<&[String]>, default: &[&str]) -> Vec<&'a Value> {
    match names {
        Some(names) => call.values(names).collect(),
        None => call.values(default).collect(),
    }
}
