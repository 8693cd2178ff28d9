//! Reading a policy folder.

use std::fs;
use std::path::Path;

use acs_core::wire::Object;
use walkdir::WalkDir;

use crate::LoadError;

pub(crate) struct Folder {
    /// Each Rego file's path within the folder, and its text, in a fixed order.
    pub(crate) rego: Vec<(String, String)>,
    /// Each `data.json`, under the names of the folders that it is in.
    pub(crate) data: Object,
    pub(crate) tools: Option<String>,
}

impl Folder {
    pub(crate) fn read(root: &Path) -> Result<Self, LoadError> {
        let unreadable =
            |path: &Path, cause| LoadError::Unreadable { path: path.to_owned(), cause };
        let text_of =
            |path: &Path| fs::read_to_string(path).map_err(|cause| unreadable(path, cause));
        // Walking would take a single file for an empty folder.
        fs::read_dir(root).map_err(|cause| unreadable(root, cause))?;

        let mut folder = Self { rego: Vec::new(), data: Object::new(), tools: None };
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
            } else if lowercase.ends_with(".rego") {
                folder.rego.push((name, text_of(entry.path())?));
            } else if lowercase == "tools.toml" {
                folder.tools = Some(text_of(entry.path())?);
            } else if entry.file_name() == "data.json" {
                folder
                    .add_data(&name, &text_of(entry.path())?)
                    .map_err(|why| LoadError::Invalid(format!("{name}: {why}")))?;
            } else if lowercase.ends_with(".cedar") {
                return Err(LoadError::Invalid(format!(
                    "{name}: this build cannot evaluate Cedar"
                )));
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

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
