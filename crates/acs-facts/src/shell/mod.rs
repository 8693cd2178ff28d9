//! What a shell command would do.
//!
//! [`syntax`] parses it, [`walk`] follows it as a shell would without running anything, and
//! [`programs`] says what each program that it reaches does with its arguments.
//! [`inflow`] finds the text in a command that ends up in a file of secrets.

pub(crate) mod inflow;
mod keys;
mod limits;
mod programs;
mod syntax;
mod walk;

use acs_core::facts::{Place, TargetKind};
use acs_core::uri;

use self::keys::Prompt;
use self::limits::{Budget, Result, Unreadable};
pub(crate) use self::programs::{Program, Programs};
use self::walk::{Actor, Field, Walker, World};
use crate::symbolic::{self, UNKNOWN};
use crate::targets::{self, Targets};
use crate::{Analysis, paths};

/// One thing that a call asks for.
pub(crate) enum Request<'a> {
    /// Text for a shell.
    Script(&'a str),
    /// Text that may as well be in another language, so that bad syntax alone means nothing.
    MaybeScript(&'a str),
    Powershell(&'a str),
    /// Keys for a program that is already running.
    Typed {
        text: &'a str,
        is_powershell: bool,
    },
    /// A program and its arguments, which no shell expands.
    Argv(Vec<String>),
    Query(&'a str),
    Read(&'a str),
    /// A path that is given where a URI belongs, and may be decoded as one.
    Resource(&'a str),
    /// A file, and the texts that go into it.
    Write(&'a str, Vec<&'a str>),
    /// A file whose whole content is given anew.
    Replace(&'a str),
    Delete(&'a str),
    Fetch(&'a str),
    Remember(&'a str),
}

/// Follows what `tool` is asked for. Each request starts in `folder`, or else in the workspace's.
pub(crate) fn analyse(
    tool: &str,
    requests: &[Request<'_>],
    folder: Option<&str>,
    targets: &Targets<'_>,
    programs: &Programs,
) -> Analysis {
    let mut start = World::new(&targets.places);
    let guard_home = targets.workspace.guard_home.as_deref().map(paths::admit);
    start.variables.export(
        "ACS_HOME",
        &guard_home.unwrap_or_else(|| format!("{}/.acs", targets.places.home).into()),
    );
    if let Some(folder) = folder {
        // Whether the host expands variables here is its own affair.
        start.move_to(&path(folder, targets).text.replace('$', &UNKNOWN.to_string()));
    }

    let budget = Budget::for_input(requests.iter().map(Request::size).sum());
    let mut walker = Walker::new(targets, programs, budget);
    let walked = requests
        .iter()
        .try_for_each(|request| request.follow(&mut walker, Actor::new(tool, &start)));
    if let Err(reason) = walked.and_then(|()| walker.run_uncalled_functions()) {
        walker.findings.note(reason);
    }
    walker.findings.into_analysis()
}

impl Request<'_> {
    fn size(&self) -> usize {
        match self {
            Self::Argv(argv) => argv.iter().map(String::len).sum(),
            Self::Write(_, texts) => texts.iter().map(|text| text.len()).sum(),
            Self::Script(text)
            | Self::MaybeScript(text)
            | Self::Powershell(text)
            | Self::Typed { text, .. }
            | Self::Query(text)
            | Self::Read(text)
            | Self::Resource(text)
            | Self::Replace(text)
            | Self::Delete(text)
            | Self::Fetch(text)
            | Self::Remember(text) => text.len(),
        }
    }

    fn follow(&self, walker: &mut Walker<'_>, actor: Actor<'_>) -> Result<()> {
        let run = |walker: &mut Walker<'_>, script| {
            walker.subshell(actor.world, |walker, world| {
                walker.run_script(&symbolic::admit(script), world)
            })
        };
        match *self {
            Self::MaybeScript(text) if !programs::names_deleter(text) => {
                walker.leniently(|walker| run(walker, text))?
            }
            Self::Script(script) | Self::MaybeScript(script) => run(walker, script)?,
            Self::Powershell(script) => {
                programs::run_powershell(walker, &symbolic::admit(script), actor.world.clone())?
            }
            Self::Typed { text, is_powershell } => {
                let lines = keys::lines(text);
                if !keys::are_literal(&lines, is_powershell) {
                    walker.findings.note(Unreadable::Keys);
                }
                let script = if is_powershell { Request::Powershell } else { Request::Script };
                let in_zsh = keys::without_comments(&lines).filter(|_| !is_powershell);
                // Earlier input may have taken the shell anywhere.
                let mut elsewhere = actor.world.clone();
                elsewhere.move_to(&UNKNOWN.to_string());
                walker.prompt = Some(if is_powershell { Prompt::Powershell } else { Prompt::Unix });
                for reading in [Some(&lines), in_zsh.as_ref()].into_iter().flatten() {
                    script(reading).follow(walker, actor)?;
                    script(reading).follow(walker, Actor { world: &elsewhere, ..actor })?;
                }
                walker.prompt = None;
            }
            Self::Argv(ref argv) => {
                let argv: Vec<_> =
                    argv.iter().map(|arg| Field::new(&symbolic::admit(arg))).collect();
                programs::execute(walker, &argv, actor.world)?;
            }
            Self::Query(script) => {
                programs::run_sql(walker, actor, &symbolic::admit(script), Place::Unresolved)
            }
            Self::Read(file) | Self::Resource(file) => {
                // It may be a folder to search.
                let actor = Actor { recursive: true, ..actor };
                let readings = match self {
                    Self::Resource(_) => uri::file_paths(&format!("file:{file}")),
                    _ => uri::file_paths(file),
                };
                let is_covered = uri::is_file(file) || readings.iter().any(|it| it == file);
                let plain = (!is_covered).then_some(file);
                for file in readings.iter().map(String::as_str).chain(plain) {
                    let content = walker.read_file(actor, &path(file, walker.targets))?;
                    walker.print(&content)?;
                }
            }
            Self::Write(file, ref texts) => {
                let target =
                    walker.touch("filesystem.write", actor, &path(file, walker.targets))?;
                if target.is_some_and(|target| target.kind == Some(TargetKind::Memory)) {
                    texts.iter().for_each(|text| walker.findings.remember(text));
                }
            }
            Self::Replace(file) => walker.replace_file(actor, &path(file, walker.targets))?,
            Self::Delete(file) => walker.delete(actor, &path(file, walker.targets))?,
            Self::Fetch(url) => drop(walker.send(actor, &symbolic::admit(url), "")?),
            Self::Remember(text) => {
                walker.report("memory.write", actor, targets::named("", Place::Local));
                walker.findings.remember(text);
            }
        }
        Ok(())
    }
}

/// A path that a tool is given. Hosts expand a leading `~`, and nothing else.
fn path(text: &str, targets: &Targets<'_>) -> Field {
    let text = paths::admit(text.strip_prefix("file://").unwrap_or(text));
    match text.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
        Some(rest) => Field::new(&format!("{}{rest}", targets.places.home)),
        None => Field::new(&text),
    }
}
