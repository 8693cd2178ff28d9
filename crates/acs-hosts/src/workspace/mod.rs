//! Where the agent works.

mod paths;
mod repository;

use std::env;
use std::path::{Path, PathBuf};

use acs_core::facts::Workspace;
use acs_core::wire::Object;

pub use self::repository::{SETTINGS, SettingsError};

/// The repository around `cwd`, or else `cwd` itself. It is never the user's home or above it, which
/// a repository of dotfiles would otherwise make it.
pub fn project_around(cwd: &Path) -> Option<PathBuf> {
    let home = env::home_dir();
    let may_be_project = |folder: &&Path| {
        folder.parent().is_some() && !home.as_ref().is_some_and(|home| home.starts_with(folder))
    };
    let start = Some(cwd).filter(|cwd| cwd.is_absolute()).filter(may_be_project)?;
    let mut around = start.ancestors().take_while(may_be_project);
    Some(around.find(|folder| folder.join(".git").exists()).unwrap_or(start).to_owned())
}

/// The workspace of a conversation that begins in `cwd`.
pub fn discover(cwd: Option<&str>) -> Result<Workspace, SettingsError> {
    let (home, root) = (env::home_dir(), cwd.map(Path::new).and_then(project_around));
    let (root, text) = (root.as_deref(), |path: &Path| path.to_str().map(str::to_owned));
    Ok(Workspace {
        tightenings: root.map(repository::tightenings).transpose()?.flatten(),
        project_root: root.and_then(text),
        home: home.as_deref().and_then(text),
        cwd: cwd.map(str::to_owned),
        temp_dir: env::var("TMPDIR").ok().filter(|folder| !folder.is_empty()),
        ..Workspace::default()
    })
}

/// The same workspace as it is now, for a call with these arguments.
pub fn for_call(workspace: Workspace, arguments: &Object) -> Workspace {
    let named = paths::named(&workspace, arguments);
    Workspace {
        branch: workspace.cwd.as_deref().map(Path::new).and_then(repository::branch),
        links: paths::links(&workspace, &named),
        entries: paths::entries(&named),
        ..workspace
    }
}
