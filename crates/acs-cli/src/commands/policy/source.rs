//! Where a policy comes from. Every command loads it here, so that all of them judge alike.

use std::path::{self, Path, PathBuf};
use std::{env, fs};

use acs_policy::{Policy, Settings};
use anyhow::{Context as _, Result};

use crate::config::{self, Config};
use crate::home::Home;

/// The flags that choose a policy.
#[derive(Clone, clap::Args, Default, PartialEq)]
pub(crate) struct Choice {
    /// The folder of rules and tools.toml [default: policy/ in the home]
    #[arg(long = "policy", value_name = "DIR")]
    pub(crate) folder: Option<PathBuf>,
    /// Leave out the built-in rules
    #[arg(long)]
    pub(crate) no_pack: bool,
}

#[derive(Clone)]
pub(crate) struct Source {
    pub(crate) folder: PathBuf,
    /// The file with the `[policy]` table.
    pub(crate) settings: PathBuf,
    pub(crate) with_pack: bool,
    /// The home, the store and the program, which an agent must leave alone like the folder.
    own_files: Vec<PathBuf>,
}

impl Source {
    /// What the flags choose, or else the settings, or else the home. `store` is `--store`.
    pub(crate) fn new(
        home: &Home,
        config: &Config,
        choice: Choice,
        store: Option<&str>,
    ) -> Result<Self> {
        let configured = || Some(home.join(config.serve.policy.as_ref()?));
        let store = config.store_to_serve(home, store)?;
        let store_files = store.file().into_iter().flat_map(|file| {
            ["", "-wal", "-shm"].map(|suffix| {
                let mut file = file.to_owned();
                file.as_mut_os_string().push(suffix);
                file
            })
        });
        let own_files = [home.root().to_owned()].into_iter().chain(store_files);
        Ok(Self {
            folder: choice.folder.or_else(configured).unwrap_or_else(|| home.policy()),
            settings: home.settings(),
            with_pack: !choice.no_pack && config.serve.pack != Some(false),
            own_files: own_files.chain(env::current_exe().ok()).collect(),
        })
    }

    /// The policy, as its files are now.
    pub(crate) fn load(&self) -> Result<Policy> {
        self.load_from(&self.settings, &self.folder)
    }

    /// The policy in a copy of its files.
    pub(crate) fn load_from(&self, file: &Path, folder: &Path) -> Result<Policy> {
        let settings = config::policy_settings(file)?;
        let pack = if self.with_pack { Policy::with_pack()? } else { Policy::without_pack() };
        pack.with_folder(folder)?
            .with_settings(Settings { guard_paths: self.guard_paths(), ..settings })
            .with_context(|| file.display().to_string())
    }

    /// Each as it is spelled and where its links lead, since a command could name either.
    fn guard_paths(&self) -> Vec<String> {
        let mut paths: Vec<PathBuf> = (self.own_files.iter().chain([&self.folder]))
            .flat_map(|path| [path::absolute(path), fs::canonicalize(path)])
            .filter_map(|path| Some(path.ok()?.components().collect()))
            .collect();
        paths.sort();
        paths.dedup_by(|path, folder| path.starts_with(folder));
        paths.into_iter().filter_map(|path| path.into_os_string().into_string().ok()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_facts_are_told_of_the_guardians_own_files_wherever_they_are() {
        let temporary = tempfile::tempdir().unwrap();
        let root = temporary.path().canonicalize().unwrap();
        let home = Home::open(Some(root.join("home"))).unwrap();
        fs::create_dir(root.join("rules")).unwrap();
        std::os::unix::fs::symlink("rules", root.join("link")).unwrap();
        let choice = Choice { folder: Some(root.join("link/")), no_pack: true };
        let store = root.join("db");
        let source = Source::new(&home, &Config::default(), choice, store.to_str()).unwrap();

        let policy = source.load().unwrap();
        let paths = &policy.catalogue().settings.guard_paths;
        let below = format!("{}/", root.display());
        let here: Vec<_> = paths.iter().filter_map(|path| path.strip_prefix(&below)).collect();
        assert_eq!(here, ["db", "db-shm", "db-wal", "home", "link", "rules"]);
        assert!(paths.contains(&env::current_exe().unwrap().display().to_string()));
    }
}
