//! Where a path lies, seen from the project.

use acs_core::facts::{Place, Workspace};

use super::patterns::{matches_everything, may_overlap};
use super::{admit, below, components, depth, is_within, resolve};
use crate::symbolic::HOME;

const TEMPORARY: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];
/// What a folder is called when nothing in it is meant to last.
const TEMPORARY_NAMES: [&str; 4] = ["tmp", "temp", "tmpdir", "scratch"];
/// Where macOS and systemd make a temporary folder for each user.
const TEMPORARY_BY_USER: [&str; 2] = ["/var/folders", "/run/user"];
/// The folders that hold one home for each user.
const HOMES: [&str; 2] = ["/home", "/Users"];
const ROOT_HOME: &str = "/root";
#[rustfmt::skip]
const SYSTEM: [&str; 23] = [
    "/Applications", "/Library", "/System", "/bin", "/boot", "/dev", "/etc", "/lib", "/lib32",
    "/lib64", "/nix", "/opt", "/private", "/proc", "/root", "/run", "/sbin", "/snap", "/sys",
    "/usr", "/var", "/Program Files", "/Windows",
];

/// A workspace's landmarks, resolved and checked against each other.
#[derive(Debug)]
pub(crate) struct Places {
    pub(crate) home: String,
    pub(crate) cwd: Option<String>,
    pub(crate) temp_dir: Option<String>,
    project: Option<String>,
}

impl Places {
    pub(crate) fn new(workspace: &Workspace) -> Self {
        let absolute = |path: &Option<String>| resolve("", &admit(path.as_deref()?));
        let home = absolute(&workspace.home).unwrap_or_else(|| format!("/{HOME}"));
        let holds_a_home =
            |path: &str| is_within(unaliased(&home), unaliased(path)) || is_a_home(path);
        Self {
            cwd: absolute(&workspace.cwd),
            temp_dir: absolute(&workspace.temp_dir),
            project: absolute(&workspace.project_root).filter(|root| !holds_a_home(root)),
            home,
        }
    }

    /// Whether a folder is sure to exist.
    pub(crate) fn is_landmark(&self, folder: &str) -> bool {
        let landmarks = [&self.cwd, &self.temp_dir, &self.project].into_iter().flatten();
        folder == "/tmp" || landmarks.chain([&self.home]).any(|path| is_within(path, folder))
    }

    /// The project's root, if the folder is within it.
    pub(crate) fn project_around(&self, folder: &str) -> Option<&str> {
        self.project.as_deref().filter(|root| is_within(folder, root))
    }

    /// The path that a setting means: absolute, from `~`, or from the project's root.
    pub(crate) fn anchor(&self, setting: &str) -> Option<String> {
        match setting.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
            Some(rest) => resolve("", &format!("{}{rest}", self.home)),
            None => resolve(self.project.as_deref().unwrap_or_default(), &admit(setting)),
        }
    }

    /// Classifies a resolved path, which may hold wildcards, by the worst that it may match.
    pub(crate) fn classify(&self, path: &str) -> Place {
        let path = unaliased(path);
        let home = unaliased(&self.home);
        let project = self.project.as_deref().map(unaliased);

        if let Some(rest) = project.and_then(|root| below(path, root)) {
            return if is_whole(rest) { Place::ProjectRoot } else { Place::Project };
        }
        if is_whole(path) {
            return Place::System;
        }

        let touches_home = may_overlap(path, home);
        let is_temporary = self.temporary_folders().any(|folder| {
            below(path, folder).is_some_and(|rest| !is_whole(rest))
                && (!touches_home || is_within(folder, home))
        });
        match project.filter(|root| may_overlap(path, root)) {
            None if is_temporary => Place::Temporary,
            // A wildcard among temporary folders, of which the project is one.
            Some(root) if is_temporary && depth(path) >= depth(root) => Place::ProjectRoot,
            _ if touches_home || HOMES.iter().any(|homes| is_within(path, homes)) => Place::Home,
            _ if is_temporary => Place::Outside,
            _ if SYSTEM.iter().any(|folder| may_overlap(path, folder)) => Place::System,
            _ => Place::Outside,
        }
    }

    fn temporary_folders(&self) -> impl Iterator<Item = &str> {
        // A repository can set `TMPDIR`, which must not make just any folder disposable.
        let is_sane = |folder: &&str| {
            let home = unaliased(&self.home);
            // Homes may lie in a folder such as `/scratch`, which says nothing of what they hold.
            is_meant_as_temporary(below(folder, home).unwrap_or(folder))
                && !is_within(home, folder)
                && !is_a_home(folder)
        };
        self.temp_dir.as_deref().map(unaliased).filter(is_sane).into_iter().chain(TEMPORARY)
    }
}

fn is_meant_as_temporary(folder: &str) -> bool {
    let says_so = |name: &str| {
        let name = name.trim_start_matches(['.', '_']);
        TEMPORARY_NAMES.iter().any(|known| name.eq_ignore_ascii_case(known))
    };
    components(folder).any(says_so) || TEMPORARY_BY_USER.iter().any(|it| is_within(folder, it))
}

/// Whether what follows a folder in a path leaves nothing of the folder out.
fn is_whole(rest: &str) -> bool {
    components(rest).all(matches_everything)
}

/// Whether a path is by convention someone's home, or the folder of all homes.
fn is_a_home(path: &str) -> bool {
    path == ROOT_HOME || depth(path) <= 2 && HOMES.iter().any(|homes| is_within(path, homes))
}

/// On macOS, `/tmp` and `/var` are links into `/private`.
fn unaliased(path: &str) -> &str {
    below(path, "/private")
        .filter(|rest| is_within(rest, "/tmp") || is_within(rest, "/var"))
        .unwrap_or(path)
}
