//! `acs install` and `acs uninstall`.

use std::env;
use std::fs::{self, File, Permissions};
use std::io::{self, Write as _};
use std::os::unix::fs::{MetadataExt as _, PermissionsExt as _, fchown};
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;

use acs_client::environment;
use acs_client::transport::BlockingHttp;
use acs_core::wire::Hash;
use acs_hosts::install::{Launch, Scope, Site};
use acs_hosts::{Host, Places, workspace};
use anyhow::{Context as _, Result, anyhow};
use serde::{Deserialize, Serialize};

use super::hook::{host_parser, scope_parser};
use crate::home::{self, Home};
use crate::local::Lease;

#[derive(clap::Args)]
pub(crate) struct Install {
    #[command(flatten)]
    target: Target,
    /// The Guardian's URL [default: $ACS_GUARDIAN_URL, or else what the home's settings say]
    #[arg(long)]
    url: Option<String>,
}

#[derive(clap::Args)]
pub(crate) struct Target {
    /// The coding agent
    #[arg(value_parser = host_parser())]
    host: &'static Host,
    /// Your own settings, this project's, or those that bind every user of this machine
    #[arg(long, default_value = "user", value_parser = scope_parser())]
    scope: Scope,
    /// Print the file as it would be, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    root: Root,
}

#[derive(clap::Args)]
pub(crate) struct Root {
    /// The folder that stands for / in the paths of managed settings
    #[arg(long, value_name = "DIR", default_value = "/")]
    root: PathBuf,
}

/// What a file was before it got the hook, so that it can be restored to the byte.
#[derive(Serialize, Deserialize)]
struct Receipt {
    before: Option<String>,
    after: Hash,
}

pub(crate) fn install(home_flag: Option<PathBuf>, args: Install) -> Result<ExitCode> {
    let Install { target, url } = args;
    let (site, places) = target.site()?;
    // One user's home is closed to the others.
    let pins_home = site.scope != Scope::Managed || home_flag.is_some();
    let home = Home::locate(home_flag)?;
    let launch = Launch {
        program: program()?,
        home: pins_home.then(|| text(home.root())).transpose()?,
        url: url.or_else(environment::guardian_url),
    };
    launch.url.as_deref().map(BlockingHttp::new).transpose()?;
    let present = site.read()?;
    let wired = site.with_hook(present.as_deref(), &launch).context("nothing was changed")?;
    let (mut out, path) = (io::stdout(), site.path.display());
    if target.dry_run {
        writeln!(io::stderr(), "{path} would be:")?;
        write!(out, "{wired}")?;
        return Ok(ExitCode::SUCCESS);
    }
    home.create()?;
    if present.as_ref() == Some(&wired) {
        writeln!(out, "The hooks in {path} are up to date.")?;
    } else {
        let receipt =
            Receipt { before: restored(&home, &site, present)?, after: Hash::of(wired.as_bytes()) };
        home::replace_file(&home.receipt(&site.path), &serde_json::to_vec(&receipt)?)?;
        save(&site, &wired)?;
        writeln!(out, "Installed the hooks in {path}. They apply from the agent's next start.")?;
    }
    if site.scope == Scope::Project {
        writeln!(out, "The file names paths on this machine, so keep it out of version control.")?;
    }
    for obstacle in site.obstacles(&places) {
        writeln!(out, "NOT GUARDED YET, because {obstacle}.")?;
    }
    writeln!(out, "`acs doctor` checks that a denial gets through.")?;
    Ok(ExitCode::SUCCESS)
}

/// It needs no Guardian and no valid settings, and creates no home.
pub(crate) fn uninstall(home: Option<PathBuf>, target: &Target) -> Result<ExitCode> {
    let ((site, _), home) = (target.site()?, Home::locate(home)?);
    let present = site.read()?;
    let before = restored(&home, &site, present.clone()).context("nothing was changed")?;
    let (mut out, path) = (io::stdout(), site.path.display());
    match before {
        _ if before == present => writeln!(out, "{path} has no hooks of acs.")?,
        None if target.dry_run => writeln!(out, "{path} would be deleted.")?,
        Some(before) if target.dry_run => {
            writeln!(io::stderr(), "{path} would be:")?;
            write!(out, "{before}")?;
        }
        _ => {
            match &before {
                Some(before) => save(&site, before)?,
                None => fs::remove_file(site.path.canonicalize()?).context(path.to_string())?,
            }
            fs::remove_file(home.receipt(&site.path)).ok();
            // Any hook that is left starts another.
            Lease::revoke(&home);
            writeln!(out, "Removed the hooks from {path}.")?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

impl Target {
    fn site(&self) -> Result<(Site, Places)> {
        let (places, Self { host, scope, .. }) = (self.root.places()?, self);
        let site = Site::find(host, *scope, &places).with_context(|| match scope {
            Scope::User => "there is no home folder".to_owned(),
            Scope::Project => "this folder is in no project".to_owned(),
            Scope::Managed => format!("{} has no managed hooks; use another scope", host.name),
        })?;
        Ok((site, places))
    }
}

impl Root {
    pub(super) fn places(&self) -> Result<Places> {
        let project = workspace::project_around(&env::current_dir()?);
        Ok(Places { project, root: path::absolute(&self.root)?, ..Places::around(None) })
    }
}

/// The file without the hook: as it was, or if it has been edited since, with those edits.
fn restored(home: &Home, site: &Site, present: Option<String>) -> Result<Option<String>> {
    let Some(present) = present else { return Ok(None) };
    let receipt = fs::read(home.receipt(&site.path)).ok();
    match receipt.and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
        Some(Receipt { before, after }) if after == Hash::of(present.as_bytes()) => Ok(before),
        _ => Ok(site.without_hook(&present)?),
    }
}

/// This binary, by its name on the `PATH` if it has one: that link outlasts an upgrade.
fn program() -> Result<String> {
    let binary = env::current_exe()?.canonicalize()?;
    let folders = env::var_os("PATH").unwrap_or_default();
    let is_it =
        |path: &PathBuf| path.is_absolute() && path.canonicalize().is_ok_and(|it| it == binary);
    text(
        &env::split_paths(&folders)
            .map(|folder| folder.join("acs"))
            .find(is_it)
            .unwrap_or(binary.clone()),
    )
}

fn text(path: &Path) -> Result<String> {
    let path = PathBuf::from_iter(path.components());
    path.into_os_string().into_string().map_err(|path| anyhow!("{} is not UTF-8", path.display()))
}

/// Replaces the file in one step. A link to it stays a link, and it keeps its owner and mode.
fn save(site: &Site, text: &str) -> Result<()> {
    let write = || -> io::Result<()> {
        let path = match site.path.is_symlink() {
            true => site.path.canonicalize().or_else(|_| {
                fs::read_link(&site.path).map(|target| site.path.with_file_name(target))
            })?,
            false => site.path.clone(),
        };
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(text.as_bytes())?;
        if let Ok(old) = path.metadata() {
            fchown(file.as_file(), Some(old.uid()), Some(old.gid())).ok();
            file.as_file().set_permissions(old.permissions())?;
        } else if site.scope != Scope::User {
            file.as_file().set_permissions(Permissions::from_mode(0o644))?;
        }
        file.as_file().sync_all()?;
        file.persist(&path)?;
        File::open(folder)?.sync_all()
    };
    write().with_context(|| format!("cannot write {}", site.path.display()))
}
