//! What keeps a host from running hooks that are installed.

use std::fs;
use std::path::{Path, PathBuf};

use acs_core::wire::Hash;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::{Handler, Scope, Site, Switch};
use crate::places::Place;
use crate::{CLAUDE_CODE, CODEX, GEMINI_CLI, Places, settings};

type File = (PathBuf, Value);

impl Site {
    /// Why the host would skip this file's hooks, in the project of `places`.
    pub fn obstacles(&self, places: &Places) -> Vec<String> {
        let wiring = &self.host.wiring;
        let find = |place: Place| places.find(&self.host.own_folder, place);
        let load = |path: PathBuf| settings::read(&path).map(|settings| (path, settings));
        let read = |place: Place| find(place).and_then(load);
        let mut managed = Vec::from_iter(wiring.managed.and_then(find));
        if self.host.name == CLAUDE_CODE.name {
            managed.extend(managed.first().map(|file| drop_ins(file)).unwrap_or_default());
        }
        let managed = Vec::from_iter(managed.into_iter().filter_map(load));
        let others = [wiring.user, wiring.project].into_iter();
        let others = Vec::from_iter(others.chain(wiring.other_settings.to_vec()).filter_map(read));
        let switches = wiring.off_switches.iter();
        let mut found =
            Vec::from_iter(switches.filter_map(|it| self.switched_off(it, &managed, &others)));
        if [CLAUDE_CODE.name, CODEX.name].contains(&self.host.name) {
            found.extend(self.not_plain_json());
        }
        if self.host.name == GEMINI_CLI.name {
            found.extend(managed.iter().chain(&others).filter_map(disabled_by_name));
        }
        if self.host.name == CODEX.name && self.scope != Scope::Managed {
            let own = read(Place::Own("config.toml")).map(|(_, settings)| settings);
            found.extend(others.iter().filter_map(disabled_by_older_switch));
            found.extend(self.distrusted(&own.unwrap_or_default(), places));
        }
        found
    }

    fn not_plain_json(&self) -> Option<String> {
        let text = self.read().ok()?.filter(|_| !settings::is_toml(&self.path))?;
        if self.host.name == CODEX.name && text.starts_with(settings::BYTE_ORDER_MARK) {
            let path = self.path.display();
            return Some(format!("codex ignores all of {path}: save it without a byte order mark"));
        }
        let text = text.trim_start_matches(settings::BYTE_ORDER_MARK);
        let line = serde_json::from_str::<IgnoredAny>(text).err()?.line();
        Some(format!(
            "{} ignores all of {}: take out the comment or the trailing comma near line {line}",
            self.host.name,
            self.path.display()
        ))
    }

    fn switched_off(&self, switch: &Switch, managed: &[File], others: &[File]) -> Option<String> {
        let Switch { pointer, off, spares_managed } = *switch;
        let is = |value: bool, file: &File| match file.1.pointer(pointer) {
            // A list names what the switch is set for.
            Some(Value::Array(names)) => value && names.iter().any(|name| name == "hooks"),
            setting => setting.and_then(Value::as_bool) == Some(value),
        };
        // The last that sets it counts, except that lists are joined.
        let managed = managed.iter().rfind(|file| is(true, file) || is(false, file));
        let is_managed = self.scope == Scope::Managed;
        if (is_managed && spares_managed) || managed.is_some_and(|file| is(!off, file)) {
            return None;
        }
        // Others can fail to enable managed hooks, but cannot disable them.
        let others = others.iter().filter(|_| !(is_managed && off));
        let (path, _) = managed.into_iter().chain(others).find(|file| is(off, file))?;
        let name = pointer.trim_start_matches('/').replace('/', ".");
        Some(format!("they are switched off by `{name}` in {}", path.display()))
    }

    /// Codex skips a hook until its user has trusted that very definition, at that position.
    fn distrusted(&self, config: &Value, places: &Places) -> Option<String> {
        let project = places.project.as_ref().and_then(|folder| folder.to_str());
        let level = project.and_then(|it| config.get("projects")?.get(it)?.get("trust_level"));
        if self.scope == Scope::Project && level.is_none_or(|level| level != "trusted") {
            return Some("Codex does not trust this project: start it here, and agree".to_owned());
        }
        let is_trusted = |Handler { event, position: (group, at), definition, .. }: &Handler<
            '_,
        >| {
            let event = snake_case(event);
            let mut definition = (*definition).clone();
            definition.as_object_mut()?.entry("async").or_insert(false.into());
            let mut identity = json!({"event_name": event, "hooks": [definition]});
            identity.sort_all_objects();
            let hash = format!("sha256:{}", Hash::of(identity.to_string().as_bytes()));
            let paths = [Some(self.path.clone()), self.path.canonicalize().ok()];
            let state = paths.into_iter().flatten().find_map(|path| {
                config
                    .pointer("/hooks/state")?
                    .get(format!("{}:{event}:{group}:{at}", path.display()))
            })?;
            Some(*state.get("trusted_hash")? == hash && state.get("enabled") != Some(&false.into()))
        };
        let hooks = settings::read(&self.path)?;
        let handlers = self.handlers(&hooks);
        let skipped = handlers.iter().filter(|handler| is_trusted(handler) != Some(true));
        let events = Vec::from_iter(skipped.map(|handler| handler.event)).join(", ");
        (!events.is_empty()).then(|| {
            format!("Codex skips hooks that you have not trusted: run `/hooks` in Codex, and trust and enable {events}")
        })
    }
}

/// The files that Claude Code lays over its managed settings, in order.
fn drop_ins(managed: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(managed.with_extension("d")).into_iter().flatten().flatten();
    let shown = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut files = Vec::from_iter(shown.map(|entry| entry.path()));
    files.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    files.sort();
    files
}

fn disabled_by_name((path, settings): &File) -> Option<String> {
    let names = settings.pointer("/hooksConfig/disabled")?.as_array()?;
    let is_listed = names.iter().any(|name| name == "acs");
    is_listed.then(|| format!("they are listed under `hooksConfig.disabled` in {}", path.display()))
}

/// Codex still takes this name for `features.hooks`.
fn disabled_by_older_switch((path, settings): &File) -> Option<String> {
    let is_off = !settings.pointer("/features/codex_hooks")?.as_bool()?;
    is_off.then(|| format!("they are switched off by `features.codex_hooks` in {}", path.display()))
}

fn snake_case(name: &str) -> String {
    let letter = |c: char| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase());
    String::from_iter(name.chars().flat_map(letter)).trim_start_matches('_').to_owned()
}
