//! Control flow.

use super::Walker;
use super::variables::ARGUMENTS;
use super::world::{Course, Outcome, World, Worlds};
use crate::shell::limits::Result;
use crate::shell::syntax::{Command, RunsAfter, Word};
use crate::symbolic::SEPARATOR;

/// The second round of a loop shows what the first one changed.
const ROUNDS_OF_OPEN_LOOPS: usize = 2;

impl Walker<'_> {
    pub(super) fn run(&mut self, command: &Command, world: World) -> Result<Outcome> {
        self.nested(|walker| match command {
            Command::Simple(words) => walker.simple(words, world),
            Command::Redirected(command, redirects) => walker.redirected(command, redirects, world),
            Command::Sequence(commands) => walker.sequence(commands, world),
            Command::Chain(first, rest) => walker.chain(first, rest, world),
            Command::Not(command) => walker
                .run(command, world)
                .map(|outcome| Outcome { succeeded: outcome.failed, failed: outcome.succeeded }),
            Command::Pipeline(stages) => walker.pipeline(stages, world),
            Command::Subshell(command) => walker
                .subshell(&world, |walker, world| walker.run(command, world))
                .map(|()| Outcome::either(world)),
            Command::If(branches) => walker.branches(branches, world),
            Command::Case(words, arms) => walker.arms(words, arms, world),
            Command::For { variable, values, body } => {
                walker.for_loop(variable, values.as_deref(), body, world)
            }
            Command::While { condition, body } => walker.while_loop(condition, body, world),
            Command::Function { name, body } => {
                walker.functions.define(name, body, &world);
                Ok(Outcome::success(world))
            }
        })
    }

    fn run_in_each(&mut self, command: &Command, worlds: Worlds) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        for world in worlds {
            outcome.add(self.run(command, world)?);
        }
        Ok(outcome)
    }

    fn sequence(&mut self, commands: &[Command], world: World) -> Result<Outcome> {
        let Some((last, others)) = commands.split_last() else {
            return Ok(Outcome::success(world));
        };
        let mut worlds = Worlds::from(world);
        let mut has_exited = false;
        for command in others {
            let after = carry_on(command, self.run_in_each(command, worlds.clone())?);
            if !after.is_empty() {
                worlds = after;
            } else if worlds.any_intended() {
                // What seems out of reach is followed too, so that no trick with `exit` hides it.
                has_exited = true;
            } else {
                return Ok(Outcome::default());
            }
        }
        let outcome = self.run_in_each(last, worlds)?;
        Ok(if has_exited { Outcome::default() } else { outcome })
    }

    fn chain(
        &mut self,
        first: &Command,
        rest: &[(RunsAfter, Command)],
        world: World,
    ) -> Result<Outcome> {
        let mut outcome = self.run(first, world)?;
        for (runs_after, command) in rest {
            self.budget.step()?;
            let worlds = std::mem::take(match runs_after {
                RunsAfter::Success => &mut outcome.succeeded,
                RunsAfter::Failure => &mut outcome.failed,
            });
            outcome.add(self.run_in_each(command, worlds)?);
        }
        Ok(outcome)
    }

    fn branches(&mut self, branches: &[(Command, Command)], world: World) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        let mut undecided = Worlds::from(world);
        for (condition, body) in branches {
            self.budget.step()?;
            let tested = self.run_in_each(condition, undecided)?;
            outcome.add(self.run_in_each(body, tested.succeeded)?);
            undecided = tested.failed;
        }
        outcome.succeeded.extend(undecided);
        Ok(outcome)
    }

    fn arms(&mut self, words: &[Word], arms: &[Command], mut world: World) -> Result<Outcome> {
        self.fields(words, &mut world)?;
        let mut outcome = Outcome::success(world.clone());
        for arm in arms {
            outcome.add(self.run(arm, world.clone())?);
        }
        Ok(outcome)
    }

    fn for_loop(
        &mut self,
        variable: &str,
        values: Option<&[Word]>,
        body: &Command,
        mut world: World,
    ) -> Result<Outcome> {
        let values = match values {
            Some(words) => self.fields(words, &mut world)?,
            None => self.split(&self.variable(ARGUMENTS, &world), &[SEPARATOR])?,
        };
        let mut worlds = Worlds::from(world);
        for value in values {
            for mut world in std::mem::take(&mut worlds) {
                world.variables.set(variable, &value.text);
                worlds.extend(carry_on(body, self.run(body, world)?));
            }
        }
        Ok(Outcome { succeeded: worlds.clone(), failed: worlds })
    }

    fn while_loop(&mut self, condition: &Command, body: &Command, world: World) -> Result<Outcome> {
        let mut seen = Worlds::from(world);
        let mut entering = seen.clone();
        let mut leaving = Worlds::default();
        for _ in 0..ROUNDS_OF_OPEN_LOOPS {
            let tested = self.run_in_each(condition, std::mem::take(&mut entering))?;
            let after = carry_on(body, self.run_in_each(body, tested.succeeded)?);
            entering.extend(after.clone().into_iter().filter(|world| !seen.contains(world)));
            seen.extend(after.clone());
            leaving.extend(tested.failed.into_iter().chain(after));
        }
        Ok(Outcome { succeeded: leaving.clone(), failed: leaving })
    }
}

/// The worlds in which the next command runs, when nothing looks at this one's status.
fn carry_on(command: &Command, outcome: Outcome) -> Worlds {
    let mut worlds = outcome.succeeded;
    for mut world in outcome.failed {
        if world.course == Course::CdFailed {
            // `set -e` ignores a failure within `&&` or `||`.
            if world.stops_on_error && !matches!(command, Command::Chain(..)) {
                continue;
            }
            world.course = Course::Astray;
        }
        worlds.add(world);
    }
    worlds
}
