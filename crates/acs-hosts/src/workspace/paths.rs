//! What is on the disk where a call's paths lead. The Guardian cannot look.
//!
//! The hook has no time to follow a command as the Guardian does. It tries every word as a path
//! instead, which finds too much and does no harm by that.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::{env, fs};

use acs_core::facts::{Entry, Workspace};
use acs_core::uri;
use acs_core::wire::Object;

// Each path costs a system call or a few.
const MAX_WORDS: usize = 256;
const MAX_FOLDERS: usize = 4;
const MAX_LISTED: usize = 1024;
const MAX_WORD_BYTES: usize = 1024;
/// Arguments that hold a file's content, and no paths to act on.
const CONTENT: [&str; 11] = [
    "content",
    "description",
    "file_text",
    "newString",
    "new_source",
    "new_str",
    "new_string",
    "oldString",
    "old_str",
    "old_string",
    "prompt",
];
/// Arguments that say which folder a command runs in.
const FOLDER: [&str; 4] = ["cwd", "dir_path", "workdir", "working_directory"];

/// It is a link on some systems, and the Guardian knows it by this name.
const TMP: &str = "/tmp";

/// Where an absolute path leads, if it exists, or else the path as it is. `None` if it is not UTF-8.
pub fn real_path(path: &Path) -> Option<String> {
    let Some(real) = path.is_absolute().then(|| fs::canonicalize(path).ok()).flatten() else {
        return path.to_str().map(str::to_owned);
    };
    let in_tmp = fs::canonicalize(TMP).ok().and_then(|tmp| real.strip_prefix(tmp).ok());
    let real = in_tmp.map_or(real.clone(), |rest| Path::new(TMP).iter().chain(rest).collect());
    real.into_os_string().into_string().ok()
}

/// Everything in `arguments` that reads as a path, made absolute as the Guardian will spell it.
pub(super) fn named(workspace: &Workspace, arguments: &Object) -> BTreeSet<PathBuf> {
    let texts = arguments.iter().filter(|(name, _)| !CONTENT.contains(&name.as_str()));
    let words = texts
        .filter_map(|(_, value)| value.as_str())
        .flat_map(|text| words(text).chain([text.to_owned()]).chain(uri::file_paths(text)));
    let mut folders = Vec::from_iter(workspace.cwd.iter().map(PathBuf::from));
    let given = FOLDER.iter().find_map(|name| arguments.get(*name)?.as_str());
    folders.extend(workspace.cwd.as_ref().zip(given).map(|(cwd, it)| Path::new(cwd).join(it)));
    let (mut paths, mut is_entered) = (BTreeSet::new(), false);
    for word in words.filter(|word| (1..=MAX_WORD_BYTES).contains(&word.len())).take(MAX_WORDS) {
        let word = word.replace(['{', '}'], "");
        let word = match word
            .strip_prefix("~/")
            .or(word.strip_prefix("$HOME/"))
            .zip(workspace.home.as_ref())
        {
            Some((rest, home)) => Path::new(home).join(rest),
            None => word.trim_start_matches("$PWD/").into(),
        };
        let here: Vec<_> = folders.iter().map(|folder| normalised(&folder.join(&word))).collect();
        if is_entered && folders.len() < MAX_FOLDERS {
            folders.extend(here.iter().rfind(|folder| folder.is_dir()).cloned());
        }
        is_entered = word == Path::new("cd") || word == Path::new("pushd");
        paths.extend(here);
    }
    // `/dev/stdout` would be the hook's own.
    paths.retain(|path| !path.starts_with("/dev") && !path.starts_with("/proc"));
    paths
}

/// What is on the disk at some paths.
#[derive(Default)]
pub(super) struct Survey {
    /// Those of the paths that exist.
    pub(super) entries: BTreeMap<String, Entry>,
    /// The links on the way to the paths, each with where it leads.
    pub(super) links: BTreeMap<String, String>,
}

pub(super) fn survey(paths: &BTreeSet<PathBuf>) -> Survey {
    // Its usual spelling may come after the last word that is looked at.
    let home = env::home_dir();
    let steps = paths.iter().chain(&home).flat_map(|path| path.ancestors());
    // Paths are compared a component at a time, which would cost more than looking at them.
    let steps: BTreeSet<_> = steps.map(Path::as_os_str).collect();
    let (mut survey, mut patterns) = (Survey::default(), BTreeSet::new());
    for step in steps.into_iter().map(Path::new) {
        if step.file_name().is_some_and(|name| name.as_encoded_bytes().contains(&b'*')) {
            patterns.insert(step);
        }
        let Ok(found) = fs::symlink_metadata(step) else { continue };
        if found.is_symlink() {
            survey.links.extend(link(step));
        }
        survey.entries.extend(paths.get(step).and_then(|path| entry(path, found)));
    }
    let listed = patterns.iter().filter_map(|step| fs::read_dir(step.parent()?).ok());
    let matched = listed
        .flatten()
        .take(MAX_LISTED)
        .flatten()
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
    survey.links.extend(matched.filter_map(|entry| link(&entry.path())));
    survey
}

fn entry(path: &Path, found: fs::Metadata) -> Option<(String, Entry)> {
    let end = if found.is_symlink() { fs::metadata(path).ok()? } else { found };
    Some((path.to_str()?.to_owned(), if end.is_dir() { Entry::Folder } else { Entry::File }))
}

fn link(path: &Path) -> Option<(String, String)> {
    let written = fs::read_link(path).ok().filter(|_| path != Path::new(TMP))?;
    let end = if path.exists() { path.to_owned() } else { path.with_file_name(written) };
    Some((path.to_str()?.to_owned(), real_path(&end)?))
}

/// The text's words, once with quotes holding spaces together and once without, for a script
/// within a script.
fn words(text: &str) -> impl Iterator<Item = String> {
    let is_separator = |c: char| c.is_whitespace() || "`;|&<>()=@".contains(c);
    let mut quote = None;
    let ends_word = move |c: char| {
        if matches!(c, '\'' | '"') && quote.is_none_or(|open| open == c) {
            quote = quote.xor(Some(c));
        }
        quote.is_none() && is_separator(c)
    };
    let quoted = text.split(ends_word).filter(|word| word.contains(' '));
    text.split(is_separator).chain(quoted).map(|word| word.replace(['\'', '"'], ""))
}

fn normalised(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut path, component| {
        match component {
            Component::ParentDir => drop(path.pop()),
            component => path.push(component),
        }
        path
    })
}
