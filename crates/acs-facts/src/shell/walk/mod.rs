//! Follows a script as a shell would, taking every branch and running nothing.

mod builtins;
mod expand;
mod files;
mod findings;
mod flow;
mod folders;
mod functions;
mod locating;
mod network;
mod origins;
mod parameters;
mod streams;
mod variables;
mod world;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

pub(super) use self::expand::Field;
pub(super) use self::findings::Actor;
use self::findings::Findings;
use self::functions::Functions;
use self::origins::Origins;
pub(super) use self::origins::{ENVIRONMENT, Origin};
use self::streams::Streams;
pub(super) use self::world::{Machine, Mount, World};
use self::world::{Outcome, Worlds};
use super::keys::Prompt;
use super::limits::{Budget, MAX_DEPTH, Result, Unreadable};
use super::programs::Programs;
use super::syntax;
use crate::paths::Places;
use crate::symbolic;
use crate::targets::Targets;

/// The program to which redirections and variables are put down.
const SHELL: &str = "shell";

/// What is shared by every way through a script. What differs between them is in a [`World`].
pub(super) struct Walker<'a> {
    pub(super) targets: &'a Targets<'a>,
    pub(super) places: &'a Places,
    /// The deployment's own.
    pub(super) programs: &'a Programs,
    pub(super) origins: Origins,
    pub(super) repository: Repository,
    pub(super) findings: Findings,
    pub(super) budget: Budget,
    pub(super) streams: Streams,
    /// Set while it follows what an interactive shell reads.
    pub(super) prompt: Option<Prompt>,
    /// The links made so far that may lead out of the project.
    pub(super) links: Vec<String>,
    /// The paths whose existence the command tests, and so does not overwrite unawares.
    pub(super) tested: HashSet<String>,
    /// What has been moved from a place that matters, and the path that it has now.
    moves: Vec<(Field, String)>,
    functions: Functions,
    ending: Ending,
    depth: usize,
}

/// What the command has made of the project's git repository so far.
pub(super) struct Repository {
    /// A folder, and the branch that is checked out there. The next one may be another worktree.
    pub(super) branch: Option<(String, Rc<str>)>,
    /// The URLs of the remotes that it has added.
    pub(super) remotes: HashMap<Rc<str>, Rc<str>>,
}

impl Repository {
    pub(super) fn branch_in(&self, folder: &str) -> Option<Rc<str>> {
        self.branch.clone().filter(|(known, _)| known == folder).map(|(_, branch)| branch)
    }
}

/// What happens when the current shell ends.
#[derive(Default)]
struct Ending {
    traps: Vec<Rc<str>>,
    /// The worlds that left by `exit` after a trap was set.
    exited: Worlds,
}

impl<'a> Walker<'a> {
    pub(super) fn new(targets: &'a Targets<'a>, programs: &'a Programs, budget: Budget) -> Self {
        let branch = targets.workspace.branch.as_deref().map(|name| symbolic::admit(name).into());
        Self {
            targets,
            places: &targets.places,
            programs,
            origins: Origins::default(),
            repository: Repository {
                branch: targets.places.cwd.clone().zip(branch),
                remotes: HashMap::new(),
            },
            moves: Vec::new(),
            tested: HashSet::new(),
            budget,
            findings: Findings::default(),
            streams: Streams::default(),
            prompt: None,
            links: Vec::new(),
            functions: Functions::default(),
            ending: Ending::default(),
            depth: 0,
        }
    }

    /// Parses and follows a script. One that does not parse is noted, and the walk goes on.
    pub(super) fn run_script(&mut self, script: &str, world: World) -> Result<Outcome> {
        self.budget.text(script)?;
        for line in symbolic::unknown_lines(script) {
            if !self.run_downloads(line) {
                self.findings.note(Unreadable::UnknownScript);
            }
        }
        match syntax::parse(script, self.depth, &mut self.budget) {
            Ok(command) => self.run(&command, world),
            Err(reason) => {
                self.findings.note(reason);
                self.print_unknown()?;
                Ok(Outcome::either(world))
            }
        }
    }

    pub(super) fn parses(&mut self, script: &str) -> bool {
        syntax::parse(script, self.depth, &mut self.budget).is_ok()
    }

    /// Follows text that may not be meant for a shell, so that bad syntax in it means nothing.
    pub(super) fn leniently(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let known = self.findings.unreadable_count();
        step(self)?;
        self.findings.forgive_syntax(known);
        Ok(())
    }

    /// Follows `body` in a shell of its own, whose changes end with it, and then its traps.
    pub(super) fn subshell(
        &mut self,
        world: &World,
        body: impl FnOnce(&mut Self, World) -> Result<Outcome>,
    ) -> Result<()> {
        let outer = std::mem::take(&mut self.ending);
        let mut last = body(self, world.clone())?.into_worlds();
        last.extend(std::mem::take(&mut self.ending.exited));
        // A trap may set another. The budget ends that if nothing else does.
        while let Some(trap) = self.ending.traps.pop() {
            for world in last.clone() {
                self.nested(|walker| walker.run_script(&trap, world))?;
            }
        }
        self.ending = outer;
        Ok(())
    }

    /// Takes one step, one level further in.
    pub(super) fn nested<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.budget.step()?;
        if self.depth >= MAX_DEPTH {
            return Err(Unreadable::TooDeep);
        }
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }
}
