//! Shell functions.

use std::collections::HashMap;
use std::rc::Rc;

use super::variables::ARGUMENTS;
use super::world::{Outcome, World};
use super::{Field, Walker};
use crate::shell::limits::Result;
use crate::shell::syntax::Command;

#[derive(Default)]
pub(super) struct Functions {
    latest: HashMap<Rc<str>, Rc<Command>>,
    /// Every definition reached, with the world that it was reached in.
    definitions: Vec<(Rc<Command>, World)>,
    /// By address. Holding the body keeps the address from being used again.
    called: HashMap<*const Command, Rc<Command>>,
}

impl Functions {
    pub(super) fn define(&mut self, name: &Rc<str>, body: &Rc<Command>, world: &World) {
        self.latest.insert(name.clone(), body.clone());
        self.definitions.push((body.clone(), world.clone()));
    }

    pub(super) fn get(&self, name: &str) -> Option<Rc<Command>> {
        self.latest.get(name).cloned()
    }
}

impl Walker<'_> {
    pub(super) fn call(
        &mut self,
        body: &Rc<Command>,
        args: &[Field],
        caller: &World,
    ) -> Result<Outcome> {
        self.functions.called.insert(Rc::as_ptr(body), body.clone());
        let mut world = caller.clone();
        world.variables.enter_function();
        world.variables.set_arguments(args.iter().map(|arg| &*arg.text));
        world.variables.mark_local(ARGUMENTS);

        let mut outcome = Outcome::default();
        for mut world in self.run(body, world)?.into_worlds() {
            world.variables.leave_function(&caller.variables);
            outcome.add(Outcome::either(world));
        }
        Ok(outcome)
    }

    /// Follows the functions that nothing was seen to call: a shell that outlives this command
    /// may call them later, with any arguments.
    pub(in crate::shell) fn run_uncalled_functions(&mut self) -> Result<()> {
        while let Some((body, world)) = self.functions.definitions.pop() {
            if !self.functions.called.contains_key(&Rc::as_ptr(&body)) {
                self.subshell(&world, |walker, world| {
                    walker.call(&body, &[Field::unknown()], &world)
                })?;
            }
        }
        Ok(())
    }
}
