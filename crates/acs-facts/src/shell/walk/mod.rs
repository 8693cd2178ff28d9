//! Follows a script as a shell would, taking every branch and running nothing.

mod builtins;
mod expand;
mod findings;
mod flow;
mod folders;
mod functions;
mod parameters;
mod streams;
mod variables;
mod world;

use std::rc::Rc;

pub(super) use self::expand::Field;
use self::findings::Findings;
use self::functions::Functions;
use self::streams::Streams;
pub(super) use self::world::World;
use self::world::{Outcome, Worlds};
use super::limits::{Budget, MAX_DEPTH, Result, Unreadable};
use super::syntax;
use crate::paths::Places;
use crate::symbolic;

/// What is shared by every way through a script. What differs between them is in a [`World`].
pub(super) struct Walker<'a> {
    pub(super) places: &'a Places,
    pub(super) findings: Findings,
    pub(super) budget: Budget,
    pub(super) streams: Streams,
    /// The links made so far that may lead out of the project.
    pub(super) links: Vec<String>,
    functions: Functions,
    ending: Ending,
    depth: usize,
}

/// What happens when the current shell ends.
#[derive(Default)]
struct Ending {
    traps: Vec<Rc<str>>,
    /// The worlds that left by `exit` after a trap was set.
    exited: Worlds,
}

impl<'a> Walker<'a> {
    pub(super) fn new(places: &'a Places, budget: Budget) -> Self {
        Self {
            places,
            budget,
            findings: Findings::default(),
            streams: Streams::default(),
            links: Vec::new(),
            functions: Functions::default(),
            ending: Ending::default(),
            depth: 0,
        }
    }

    /// Parses and follows a script. One that does not parse is noted, and the walk goes on.
    pub(super) fn run_script(&mut self, script: &str, world: World) -> Result<Outcome> {
        self.budget.text(script)?;
        if script.lines().any(|line| symbolic::is_unknown(line.trim())) {
            self.findings.note(Unreadable::UnknownScript);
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
