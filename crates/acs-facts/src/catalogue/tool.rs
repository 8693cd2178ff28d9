//! One entry of a catalogue.

use std::sync::LazyLock;

use acs_core::facts::{Sphere, ToolEffect, ToolFacts, ToolTraits};
use acs_core::uri;
use serde::Deserialize;
use serde_json::Value;

use crate::call::{Call, strings, texts};
use crate::lexicon::Lexicon;
use crate::patch;
use crate::shell::Request;
use crate::targets::is_url;

const COMMAND_ARGS: [&str; 2] = ["command", "cmd"];
/// `query` is as often words to search for.
const SQL_ARGS: [&str; 3] = ["sql", "statement", "query"];
#[rustfmt::skip]
const DATABASE_WORDS: [&str; 10] = [
    "clickhouse", "database", "db", "mongo", "neon", "postgres", "query", "snowflake", "sql", "supabase",
];
/// `http` and `https` are programs, and also begin any link.
#[rustfmt::skip]
static DOWNLOADERS: LazyLock<Lexicon> = LazyLock::new(|| Lexicon::of([
    "curl", "wget", "http", "https", "xh", "gh", "glab", "lynx", "iwr", "irm", "Invoke-WebRequest",
    "Invoke-RestMethod",
]));
/// Beside a command these are a caption. In any other tool they may be the very content.
const CAPTION_ARGS: [&str; 2] = ["description", "justification"];
const CWD_ARGS: [&str; 4] = ["cwd", "workdir", "working_directory", "dir_path"];

/// Every key is optional, so that describing one aspect of a tool switches no other off.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Tool {
    effect: Option<ToolEffect>,
    third_party_output: Option<bool>,
    private_output: Option<bool>,
    follows_links: Option<bool>,
    records_in_text: Option<bool>,
    destination_args: Option<Vec<String>>,
    target_args: Option<Vec<String>>,
    command_args: Option<Vec<String>>,
    typed_args: Option<Vec<String>>,
    cwd_args: Option<Vec<String>>,
    shell: Option<Shell>,
    read_args: Option<Vec<String>>,
    resource_args: Option<Vec<String>>,
    write_args: Option<Vec<String>>,
    delete_args: Option<Vec<String>>,
    patch_args: Option<Vec<String>>,
    sql_args: Option<Vec<String>>,
    memory_args: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Shell {
    Bash,
    Powershell,
}

impl Tool {
    /// This entry, with the keys that it leaves out taken from `base`.
    pub(super) fn over(self, base: Self) -> Self {
        Self {
            effect: self.effect.or(base.effect),
            third_party_output: self.third_party_output.or(base.third_party_output),
            private_output: self.private_output.or(base.private_output),
            follows_links: self.follows_links.or(base.follows_links),
            records_in_text: self.records_in_text.or(base.records_in_text),
            destination_args: self.destination_args.or(base.destination_args),
            target_args: self.target_args.or(base.target_args),
            command_args: self.command_args.or(base.command_args),
            typed_args: self.typed_args.or(base.typed_args),
            cwd_args: self.cwd_args.or(base.cwd_args),
            shell: self.shell.or(base.shell),
            read_args: self.read_args.or(base.read_args),
            resource_args: self.resource_args.or(base.resource_args),
            write_args: self.write_args.or(base.write_args),
            delete_args: self.delete_args.or(base.delete_args),
            patch_args: self.patch_args.or(base.patch_args),
            sql_args: self.sql_args.or(base.sql_args),
            memory_args: self.memory_args.or(base.memory_args),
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

    pub(super) fn traits(&self) -> ToolTraits {
        let has = |names: &Option<Vec<String>>| names.as_ref().is_some_and(|all| !all.is_empty());
        let files = [&self.read_args, &self.write_args, &self.delete_args, &self.patch_args];
        let sphere = if has(&self.command_args) || has(&self.typed_args) {
            Sphere::Shell
        } else if self.follows_links == Some(true) {
            Sphere::Web
        } else if files.into_iter().any(has) {
            Sphere::Files
        } else {
            Sphere::Service
        };
        ToolTraits {
            sphere,
            effect: self.effect,
            third_party_output: self.third_party_output.unwrap_or_default(),
            private_output: self.private_output.unwrap_or_default(),
            records_in_text: self.records_in_text,
            destination_args: self.destination_args.clone().unwrap_or_default(),
            target_args: self.target_args.clone().unwrap_or_default(),
        }
    }

    pub(super) fn may_download(&self, call: &Call<'_>) -> bool {
        let commands = arguments(call, self.command_args.as_deref(), &[]);
        commands.into_iter().flat_map(strings).chain(call.raw_command).any(names_downloader)
    }

    pub(super) fn only_describes(&self, argument: &str) -> bool {
        let is_shell = |commands: &Vec<String>| {
            !commands.is_empty() && commands.iter().all(|name| name != argument)
        };
        CAPTION_ARGS.contains(&argument) && self.command_args.as_ref().is_some_and(is_shell)
    }

    /// Everything that the call asks for.
    pub(super) fn requests<'a>(&self, call: &Call<'a>, is_described: bool) -> Vec<Request<'a>> {
        let named = |names: &Option<Vec<String>>, default: &[&str]| {
            Vec::from_iter(arguments(call, names.as_deref(), default).into_iter().flat_map(strings))
        };
        let new_texts = || {
            let new = call.arguments.iter().filter(|(name, _)| !name.starts_with("old"));
            new.flat_map(|(_, value)| strings(value)).collect()
        };
        let is_database = || {
            let name = call.tool.to_lowercase();
            DATABASE_WORDS.iter().any(|word| name.contains(word)) && !name.contains("search")
        };
        let sql_args = if !is_described && is_database() { &SQL_ARGS } else { &SQL_ARGS[..2] };

        let mut requests = self.commands(call, is_described);
        let typed = named(&self.typed_args, &[]).into_iter();
        requests
            .extend(typed.map(|text| Request::Typed { text, is_powershell: self.is_powershell() }));
        requests.extend(named(&self.read_args, &[]).into_iter().map(Request::Read));
        let resources = named(&self.resource_args, &[]).into_iter();
        requests.extend(resources.filter(|it| uri::is_bare_path(it)).map(Request::Resource));
        requests.extend(
            named(&self.write_args, &[]).into_iter().map(|file| Request::Write(file, new_texts())),
        );
        let is_whole = call.values(&["content", "file_text"]).next().is_some();
        requests.extend(
            named(&self.write_args, &[]).into_iter().filter(|_| is_whole).map(Request::Replace),
        );
        requests.extend(named(&self.delete_args, &[]).into_iter().map(Request::Delete));
        requests.extend(named(&self.patch_args, &[]).into_iter().flat_map(patch::requests));
        requests.extend(named(&self.sql_args, sql_args).into_iter().map(Request::Query));
        requests.extend(named(&self.memory_args, &[]).into_iter().map(Request::Remember));
        for destination in named(&self.destination_args, &[]) {
            if uri::is_file(destination) {
                requests.push(Request::Read(destination));
            } else if is_url(destination) {
                requests.push(Request::Fetch(destination));
            }
        }
        requests
    }

    /// Everything in the call that would be run. `raw_command` adds to the arguments and never
    /// replaces them, so a harmless one cannot cover for them.
    fn commands<'a>(&self, call: &Call<'a>, is_described: bool) -> Vec<Request<'a>> {
        if self.command_args.as_ref().is_some_and(Vec::is_empty) {
            return Vec::new();
        }

        let script = if self.is_powershell() { Request::Powershell } else { Request::Script };
        let mut commands = Vec::from_iter(call.raw_command.map(script));
        let args = call.values(&["args"]).find(|args| args.is_array());
        for value in arguments(call, self.command_args.as_deref(), &COMMAND_ARGS) {
            match value {
                Value::String(script) if Some(script.as_str()) == call.raw_command => {}
                Value::String(text) if !is_described => commands.push(Request::MaybeScript(text)),
                Value::String(text) => commands.push(script(text)),
                Value::Array(_) => commands.push(Request::Argv(texts(value))),
                _ => {}
            }
            if let Some(args) = args {
                commands.push(Request::Argv([texts(value), texts(args)].concat()));
            }
        }
        commands
    }

    fn is_powershell(&self) -> bool {
        self.shell == Some(Shell::Powershell)
    }

    pub(super) fn working_folder<'a>(&self, call: &Call<'a>) -> Option<&'a str> {
        arguments(call, self.cwd_args.as_deref(), &CWD_ARGS).into_iter().find_map(Value::as_str)
    }
}

fn names_downloader(command: &str) -> bool {
    let is_in_word = |at: usize| {
        command.as_bytes().get(at).is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'-')
    };
    DOWNLOADERS.find(command.as_bytes()).any(|(name, ())| {
        !name.start.checked_sub(1).is_some_and(is_in_word) && !is_in_word(name.end)
    })
}

fn arguments<'a>(call: &Call<'a>, names: Option<&[String]>, default: &[&str]) -> Vec<&'a Value> {
    match names {
        Some(names) => call.values(names).collect(),
        None => call.values(default).collect(),
    }
}
