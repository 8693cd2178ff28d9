//! `acs install` and `acs uninstall`.

mod file;
mod paths;

use std::io::{self, Write as _};
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use acs_client::environment;
use acs_client::transport::BlockingHttp;
use acs_core::text::printable;
use acs_core::wire::Hash;
use acs_hosts::install::{Launch, Scope, Site};
use acs_hosts::{Host, Places, workspace};
use anyhow::{Context as _, Result, ensure};

use self::file::{Receipt, restored, save};
pub(super) use self::paths::{is_same, is_this_binary};
use self::paths::{program, text};
use super::hook::{host_parser, scope_parser};
use crate::home::{self, Home};
use crate::local::Lease;

#[derive(clap::Args)]
pub(crate) struct Install {
    #[command(flatten)]
    target: Target,
    /// The Guardian's URL [default: $ACS_GUARDIAN_URL, the one installed before, or else what the home's settings say]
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
    /// Say what would be added or removed, and change nothing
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

pub(crate) fn install(home_flag: Option<PathBuf>, args: Install) -> Result<ExitCode> {
    let Install { target, url } = args;
    let (site, places) = target.site()?;
    let present = site.read()?;
    let earlier = present.as_deref().map(|text| site.launch_in(text)).transpose();
    let earlier = earlier.context("nothing was changed")?.flatten();
    let (earlier_home, earlier_url) = earlier.map(|it| (it.home, it.url)).unwrap_or_default();
    // A project's file may be a stranger's, who must choose neither the home nor the Guardian.
    let kept_home = earlier_home.as_ref().map(PathBuf::from);
    let kept_home = kept_home.filter(|folder| site.scope == Scope::User && folder.is_dir());
    let home = Home::locate(Home::given(home_flag.clone()).or(kept_home))?;
    let is_users_choice = |url: &String| {
        site.scope != Scope::Project
            || Receipt::read(&home, &site).is_some_and(|it| it.url.as_ref() == Some(url))
    };
    let launch = Launch {
        program: program()?,
        // One user's home is closed to the others.
        home: match site.scope == Scope::Managed && home_flag.is_none() {
            true => earlier_home.clone(),
            false => Some(text(home.root())?),
        },
        url: url.or_else(environment::guardian_url).or(earlier_url.filter(is_users_choice)),
    };
    launch.url.as_deref().map(BlockingHttp::new).transpose()?;
    let wired = site.with_hook(present.as_deref(), &launch).context("nothing was changed")?;
    let (mut out, path) = (io::stdout(), site.path.display());
    if target.dry_run {
        // The rest of the file may hold keys.
        writeln!(io::stderr(), "{path} would get these hooks, and keep all else:")?;
        write!(out, "{}", site.with_hook(None, &launch)?)?;
        return Ok(ExitCode::SUCCESS);
    }
    home.create()?;
    if present.as_ref() == Some(&wired) {
        writeln!(out, "The hooks in {path} are up to date.")?;
    } else {
        let (before, after) = (restored(&home, &site, present)?, Hash::of(wired.as_bytes()));
        let receipt = Receipt { before, after, url: launch.url.clone() };
        home::replace_file(&home.receipt(&site.path), &serde_json::to_vec(&receipt)?)?;
        save(&site, &wired)?;
        writeln!(out, "Installed the hooks in {path}. They apply from the agent's next start.")?;
    }
    if let Some(earlier) = earlier_home.filter(|it| launch.home.as_ref() != Some(it)) {
        let (now, earlier) = (home.root().display(), printable(&earlier));
        writeln!(out, "They now use the home {now}, and no longer {earlier}.")?;
    }
    if let Some(url) = &launch.url {
        writeln!(out, "They ask the Guardian at {}.", printable(url))?;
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
    // What a link leads to is the user's own file, wherever it came from.
    let is_linked = present.is_some() && site.path.is_symlink();
    let before = before.or_else(|| is_linked.then(|| site.blank().to_owned()));
    let (mut out, path) = (io::stdout(), site.path.display());
    match before {
        _ if before == present => writeln!(out, "{path} has no hooks of acs.")?,
        None if target.dry_run => writeln!(out, "{path} would be deleted.")?,
        Some(_) if target.dry_run => writeln!(out, "{path} would lose the hooks of acs.")?,
        _ => {
            match &before {
                Some(before) => save(&site, before)?,
                None => fs::remove_file(&site.path).context(path.to_string())?,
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
        if let (Scope::Project, Some(project)) = (scope, &places.project) {
            // A repository can bring links to any file of the user's.
            let is_there = |path: &&Path| path.symlink_metadata().is_ok();
            let real = site.path.ancestors().find(is_there).and_then(|it| it.canonicalize().ok());
            let project = project.canonicalize()?;
            ensure!(
                real.is_some_and(|real| real.starts_with(project)),
                "{} is linked to no file in the project, so nothing was changed",
                site.path.display()
            );
        }
        Ok((site, places))
    }
}

impl Root {
    pub(super) fn places(&self) -> Result<Places> {
        let project = workspace::project_around(&env::current_dir()?);
        Ok(Places { project, root: path::absolute(&self.root)?, ..Places::around(None) })
    }
}
