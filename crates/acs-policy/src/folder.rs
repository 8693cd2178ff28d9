//! Reading a policy folder.

use std::fs;
use std::path::{Path, PathBuf};

use acs_core::text::line_at;
use acs_core::wire::Object;
use walkdir::WalkDir;

use crate::{LoadError, member};

#[derive(Default)]
pub(crate) struct Folder {
    /// Each rule file's path within the folder, and its text, in a fixed order.
    pub(crate) rego: Vec<(String, String)>,
    pub(crate) cedar: Vec<(String, String)>,
    /// Each `data.json`, under the names of the folders that it is in.
    pub(crate) data: Object,
    pub(crate) tools: Option<String>,
    /// Each `*_test.rego` and `*_test.toml`, unread, so that a broken test stops no Guardian.
    pub(crate) rego_tests: Vec<(String, PathBuf)>,
    pub(crate) cases: Vec<(String, PathBuf)>,
}

impl Folder {
    pub(crate) fn read(root: &Path) -> Result<Self, LoadError> {
        // Walking would take a single file for an empty folder.
        fs::read_dir(root).map_err(|cause| unreadable(root, cause))?;

        let mut folder = Self::default();
        let walk = WalkDir::new(root).min_depth(1).follow_links(true).sort_by_file_name();
        // Hidden entries are editors' scratch files and the second copy in a mounted ConfigMap.
        for entry in walk.into_iter().filter_entry(|entry| !is_hidden(entry.path())) {
            let entry = match entry {
                Ok(entry) => entry,
                // An editor's lock file is a hidden link that leads nowhere.
                Err(error) if error.depth() > 0 && error.path().is_some_and(is_hidden) => continue,
                Err(error) => {
                    let path = error.path().unwrap_or(root).to_owned();
                    return Err(unreadable(&path, error.into()));
                }
            };
            let name =
                entry.path().strip_prefix(root).unwrap_or(entry.path()).display().to_string();
            let lowercase = name.to_lowercase();
            if entry.file_type().is_dir() {
                continue;
            } else if lowercase.ends_with("_test.rego") {
                refuse_verdicts(&name, entry.path())?;
                folder.rego_tests.push((name, entry.into_path()));
            } else if lowercase.ends_with("_test.toml") {
                folder.cases.push((name, entry.into_path()));
            } else if lowercase.ends_with(".rego") {
                folder.rego.push((name, text_of(entry.path())?));
            } else if lowercase == "tools.toml" {
                folder.tools = Some(text_of(entry.path())?);
            } else if entry.file_name() == "data.json" {
                folder
                    .add_data(&name, &text_of(entry.path())?)
                    .map_err(|why| LoadError::Invalid(format!("{name}: {why}")))?;
            } else if lowercase.ends_with(".cedar") {
                folder.cedar.push((name, text_of(entry.path())?));
            }
        }
        Ok(folder)
    }

    fn add_data(&mut self, name: &str, text: &str) -> Result<(), String> {
        let members: Object = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| error.to_string())?;
        let clash = || "it sets what another data.json sets".to_owned();
        let mut parent = &mut self.data;
        for folder in Path::new(name).parent().into_iter().flatten() {
            parent = parent
                .entry(folder.to_string_lossy())
                .or_insert(Object::new().into())
                .as_object_mut()
                .ok_or_else(clash)?;
        }
        members.into_iter().try_for_each(|(name, value)| {
            parent.insert(name, value).is_none().then_some(()).ok_or_else(clash)
        })
    }
}

pub(crate) fn texts(files: &[(String, PathBuf)]) -> Result<Vec<(String, String)>, LoadError> {
    files.iter().map(|(name, path)| Ok((name.clone(), text_of(path)?))).collect()
}

pub(crate) fn borrowed(files: &[(String, String)]) -> impl Iterator<Item = (&str, &str)> {
    files.iter().map(|(name, text)| (name.as_str(), text.as_str()))
}

/// `file:line` for a byte of the file's text.
pub(crate) fn location(file: &str, text: &str, offset: usize) -> String {
    format!("{file}:{}", line_at(text, offset))
}

/// A file of rules that happens to be named like a test would be left out in silence.
fn refuse_verdicts(name: &str, path: &Path) -> Result<(), LoadError> {
    let is_verdict = |line: &str| {
        let mut words = line.split_whitespace();
        words.next().is_some_and(|set| member::SETS.contains(&set))
            && words.next() == Some("contains")
    };
    match text_of(path).unwrap_or_default().lines().position(is_verdict) {
        Some(index) => Err(LoadError::Invalid(format!(
            "{name}:{}: only tests read a `*_test.rego`, so this rule would never apply: rename the file",
            index + 1
        ))),
        None => Ok(()),
    }
}

fn text_of(path: &Path) -> Result<String, LoadError> {
    fs::read_to_string(path).map_err(|cause| unreadable(path, cause))
}

fn unreadable(path: &Path, cause: std::io::Error) -> LoadError {
    LoadError::Unreadable { path: path.to_owned(), cause }
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
