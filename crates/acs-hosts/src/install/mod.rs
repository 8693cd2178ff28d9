//! Putting the hook into a host's settings, finding it there, and taking it out.
//!
//! A [`Site`] turns one text of a file into another. Writing the file is left to the caller.

mod json;
mod launch;
mod obstacles;
mod scope;
mod toml_block;
mod wiring;

use std::io;
use std::path::PathBuf;

use serde_json::Value;

pub use self::launch::Launch;
pub use self::scope::Scope;
pub(crate) use self::wiring::{Layout, Switch, Wiring};
use crate::settings::{self, BYTE_ORDER_MARK};
use crate::{Host, Places};

/// How long a host is told to wait for the hook, which must give up sooner.
pub const TIMEOUT_SECONDS: u64 = 30;

/// The line of a plugin that says how to run the hook, up to the words and after them.
const PLUGIN_COMMAND: (&str, &str) = ("const COMMAND = ", ";");

/// The file that holds one host's hooks for one scope.
pub struct Site {
    /// The host.
    pub host: &'static Host,
    /// The scope.
    pub scope: Scope,
    /// The file.
    pub path: PathBuf,
}

/// Why a file cannot be changed.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    path: PathBuf,
    cause: String,
}

impl Site {
    /// `None` if the host has no such scope, or `places` lacks its folder.
    pub fn find(host: &'static Host, scope: Scope, places: &Places) -> Option<Self> {
        let place = match scope {
            Scope::User => host.wiring.user,
            Scope::Project => host.wiring.project,
            Scope::Managed => host.wiring.managed?,
        };
        Some(Self { host, scope, path: places.find(&host.own_folder, place)? })
    }

    /// The file's text, if there is a file.
    pub fn read(&self) -> Result<Option<String>, Error> {
        match settings::text_of(&self.path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            read => read.map(Some).map_err(|cause| self.error(cause.to_string())),
        }
    }

    /// How the hook in `text` is run, if there is one.
    pub fn launch_in(&self, text: &str) -> Result<Option<Launch>, Error> {
        if let Layout::Plugin(_) = self.host.wiring.layout {
            let (start, end) = PLUGIN_COMMAND;
            let words = text.lines().find_map(|line| line.strip_prefix(start)?.strip_suffix(end));
            let words: Option<Vec<String>> = words.and_then(|it| serde_json::from_str(it).ok());
            return Ok(words.and_then(|words| Launch::in_words(&words, self.host)));
        }
        let settings = self.parse(text)?;
        Ok(self.handlers(&settings).into_iter().map(|handler| handler.launch).next())
    }

    /// How the hook is run, if the file has all that `acs install` puts there, unchanged.
    pub fn whole_launch(&self) -> Option<Launch> {
        let text = self.read().ok()??;
        let launch = self.launch_in(&text).ok()??;
        (self.with_hook(Some(&text), &launch).ok()? == text).then_some(launch)
    }

    /// `text` with just this hook of ours in it, and all else as it was.
    pub fn with_hook(&self, text: Option<&str>, launch: &Launch) -> Result<String, Error> {
        let (entry, versioned) = match self.host.wiring.layout {
            Layout::Hooks { entry, versioned } => (entry, versioned),
            Layout::Plugin(_) if self.is_anothers_plugin(text)? => {
                return Err(self.error("acs did not write this file".to_owned()));
            }
            Layout::Plugin(template) => {
                let (start, words) = (PLUGIN_COMMAND.0, Value::from(launch.words(self)));
                return Ok(template.replacen(&format!("{start}[]"), &format!("{start}{words}"), 1));
            }
        };
        let command = shlex::try_join(launch.words(self).iter().map(String::as_str))
            .map_err(|cause| self.error(cause.to_string()))?;
        let entries = self.host.events.iter().map(|&(name, it)| (name, entry(name, it, &command)));
        let entries = Vec::from_iter(entries);
        // These outrank whatever a repository sets.
        let switches = self.host.wiring.off_switches.iter();
        let switched_on = switches.filter(|switch| self.scope == Scope::Managed && !switch.off);
        let switched_on = Vec::from_iter(switched_on.map(|switch| switch.pointer));
        self.edit(text.unwrap_or_default(), |text| match settings::is_toml(&self.path) {
            true => toml_block::with(text, &entries, &switched_on),
            false => json::with(text, self.host, &entries, versioned, &switched_on),
        })
    }

    /// `text` with no hook of ours in it. `None` if nothing else is left.
    pub fn without_hook(&self, text: &str) -> Result<Option<String>, Error> {
        if self.launch_in(text)?.is_none() {
            return Ok(Some(text.to_owned()));
        }
        let rest = match self.host.wiring.layout {
            Layout::Plugin(_) => String::new(),
            _ if settings::is_toml(&self.path) => toml_block::without(text),
            _ => self.edit(text, |text| json::without(text, self.host))?,
        };
        if self.launch_in(&rest)?.is_some() {
            return Err(self.error("acs did not write its hooks here; remove them".to_owned()));
        }
        let bare = String::from_iter(rest.split_whitespace());
        Ok((!["", "{}", r#"{"version":1}"#].contains(&bare.as_str())).then_some(rest))
    }

    /// The text of a file that sets nothing.
    pub fn blank(&self) -> &'static str {
        match self.host.wiring.layout {
            _ if settings::is_toml(&self.path) => "",
            Layout::Plugin(_) => "",
            Layout::Hooks { versioned: true, .. } => "{\"version\": 1, \"hooks\": {}}\n",
            Layout::Hooks { .. } => "{}\n",
        }
    }

    fn is_anothers_plugin(&self, text: Option<&str>) -> Result<bool, Error> {
        let text = text.filter(|text| !text.is_empty());
        text.map_or(Ok(false), |text| Ok(self.launch_in(text)?.is_none()))
    }

    fn parse(&self, text: &str) -> Result<Value, Error> {
        let settings = settings::parse(&self.path, text).map_err(|cause| self.error(cause))?;
        if !settings::is_toml(&self.path) {
            settings::check_unambiguous(text).map_err(|cause| self.error(cause))?;
        }
        Ok(settings)
    }

    /// Each of our handlers in the settings.
    fn handlers<'a>(&self, settings: &'a Value) -> Vec<Handler<'a>> {
        let items = |list: &'a Value| list.as_array().into_iter().flatten().enumerate();
        let mut found = Vec::new();
        for (event, list) in settings.get("hooks").and_then(Value::as_object).into_iter().flatten()
        {
            for (group, entry) in items(list) {
                let inner = entry.get("hooks").into_iter().flat_map(items);
                for (at, definition) in inner.chain([(0, entry)]) {
                    let launch = Launch::in_handler(definition, self.host);
                    let position = (group, at);
                    found.extend(launch.map(|launch| Handler {
                        event,
                        position,
                        definition,
                        launch,
                    }));
                }
            }
        }
        found
    }

    fn edit(
        &self,
        text: &str,
        change: impl FnOnce(&str) -> Result<String, String>,
    ) -> Result<String, Error> {
        let (mark, text) =
            text.split_at(text.len() - text.trim_start_matches(BYTE_ORDER_MARK).len());
        self.parse(text)?;
        let changed = change(text).map_err(|cause| self.error(cause))?;
        // A block of TOML may clash with what is there.
        self.parse(&changed).map(|_| format!("{mark}{changed}"))
    }

    fn error(&self, cause: String) -> Error {
        Error { path: self.path.clone(), cause }
    }
}

struct Handler<'a> {
    event: &'a str,
    /// Its entry among the event's, and its own place in that.
    position: (usize, usize),
    definition: &'a Value,
    launch: Launch,
}
