//! Where the agent works.
//!
//! Each landmark is given by its real path, since the Guardian compares paths as text.

mod paths;
mod repository;

use std::env;
use std::path::{Path, PathBuf};

use acs_core::facts::Workspace;
use acs_core::wire::Object;

use self::paths::Survey;
pub use self::paths::real_path;
pub use self::repository::{SETTINGS, SettingsError};

/// The repository around `cwd`, or else `cwd` itself. It is never the user's home or above it, which
/// a repository of dotfiles would otherwise make it.
pub fn project_around(cwd: &Path) -> Option<PathBuf> {
    let real = |path: &Path| real_path(path).map(PathBuf::from);
    let (home, cwd) = (env::home_dir().as_deref().and_then(real), real(cwd)?);
    let may_be_project = |folder: &&Path| {
        folder.parent().is_some() && !home.as_ref().is_some_and(|home| home.starts_with(folder))
    };
    let start = Some(cwd.as_path()).filter(|cwd| cwd.is_absolute()).filter(may_be_project)?;
    let mut around = start.ancestors().take_while(may_be_project);
    Some(around.find(|folder| folder.join(".git").exists()).unwrap_or(start).to_owned())
}

/// The workspace of a conversation that begins in `cwd`.
pub fn discover(cwd: Option<&str>) -> Result<Workspace, SettingsError> {
    let (cwd, temp_dir) = (cwd.map(Path::new), env::var_os("TMPDIR").filter(|it| !it.is_empty()));
    let root = cwd.and_then(project_around);
    Ok(Workspace {
        tightenings: root.as_deref().map(repository::tightenings).transpose()?.flatten(),
        project_root: root.as_deref().and_then(Path::to_str).map(str::to_owned),
        home: env::home_dir().as_deref().and_then(real_path),
        cwd: cwd.and_then(real_path),
        temp_dir: temp_dir.as_deref().map(Path::new).and_then(real_path),
        ..Workspace::default()
    })
}

/// The same workspace as it is now, for a call with these arguments.
pub fn for_call(workspace: Workspace, arguments: &Object) -> Workspace {
    let Survey { entries, links } = paths::survey(&paths::named(&workspace, arguments));
    Workspace {
        branch: workspace.cwd.as_deref().map(Path::new).and_then(repository::branch),
        links,
        entries,
        ..workspace
    }
}
