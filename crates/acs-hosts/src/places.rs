//! Where hosts keep their files.

use std::env;
use std::path::{Path, PathBuf};

/// A host's file or folder.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    /// Within the host's own folder for this user.
    Own(&'static str),
    /// Within the user's home.
    Home(&'static str),
    /// Within the project.
    Project(&'static str),
    /// Within the file system's root, on Linux and on macOS.
    System(&'static str, &'static str),
}

/// A host's own folder for a user.
pub(crate) struct OwnFolder {
    /// Where it is within the home.
    pub(crate) usual: &'static str,
    /// The variable that moves it, and where it then is within that variable's folder.
    pub(crate) moved_by: Option<(&'static str, &'static str)>,
}

/// The folders that hosts' files are found from.
#[derive(Clone, Debug)]
pub struct Places {
    /// The user's home.
    pub home: Option<PathBuf>,
    /// The project's root.
    pub project: Option<PathBuf>,
    /// `/`, or the root of an image that is being made.
    pub root: PathBuf,
}

impl Places {
    /// This user's, in that project.
    pub fn around(project: Option<&str>) -> Self {
        Self { home: env::home_dir(), project: project.map(PathBuf::from), root: "/".into() }
    }

    pub(crate) fn find(&self, own: &OwnFolder, place: Place) -> Option<PathBuf> {
        let moved = |(variable, within)| {
            Some(Path::new(&env::var_os(variable).filter(|it| !it.is_empty())?).join(within))
        };
        let usual = || Some(self.home.as_ref()?.join(own.usual));
        Some(match place {
            Place::Own(path) => own.moved_by.and_then(moved).or_else(usual)?.join(path),
            Place::Home(path) => self.home.as_ref()?.join(path),
            Place::Project(path) => self.project.as_ref()?.join(path),
            Place::System(_, path) if cfg!(target_os = "macos") => self.root.join(path),
            Place::System(path, _) => self.root.join(path),
        })
    }
}
