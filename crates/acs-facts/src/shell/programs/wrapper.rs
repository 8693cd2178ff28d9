//! Programs that run the command in their arguments.

use serde::Deserialize;

use super::options::{Arguments, OptionSet};
use super::{Program, Run, execute, print_unknown, shell};
use crate::shell::limits::Result;
use crate::shell::syntax::is_name_char;
use crate::shell::walk::{Field, Walker, World};
use crate::symbolic::{UNKNOWN, UNSEEN_LINE};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Wrapper {
    /// If any are listed, it runs a command only after one of these words or phrases.
    subcommands: Vec<String>,
    /// Programs that it also runs without a subcommand.
    shortcuts: Vec<String>,
    /// Operands that come before the command, such as a duration.
    skip: usize,
    /// If one of these words is given, the command is what follows it.
    command_after: OptionSet,
    /// The options whose value is the folder to run in.
    folder: OptionSet,
    /// The options with which it runs in a folder of its own choosing.
    elsewhere: OptionSet,
    /// The options whose value is a script.
    script: OptionSet,
    /// It joins its operands and gives them to a shell.
    joins: bool,
    /// A command of one word is a script.
    lone_script: bool,
    /// Its other subcommands print what is routinely given to `eval`, to set variables.
    prints_settings: bool,
    /// Given no command, it starts a shell.
    starts_shell: bool,
    /// The command may not inherit the caller's variables.
    resets_environment: bool,
}

impl Wrapper {
    pub(super) fn follow(&self, walker: &mut Walker<'_>, run: Run<'_>) -> Result<()> {
        let Some(arguments) = self.arguments(run.program, run.args) else {
            return match self.prints_settings {
                true => walker.print(UNSEEN_LINE),
                false => print_unknown(walker, run.args),
            };
        };

        let mut world = run.world.clone();
        if self.resets_environment {
            world.variables = World::new(walker.places).variables;
        }
        if let Some(folder) = arguments.value(&self.folder) {
            world.move_to(&folder.text);
        } else if arguments.has(&self.elsewhere) {
            world.move_to(&UNKNOWN.to_string());
        }
        let mut command = arguments.operands.as_slice();
        while let Some((name, value)) = command.first().and_then(assignment) {
            world.variables.export(name, value);
            command.split_off_first();
        }

        let script = arguments.value(&self.script);
        if script.is_some() || self.joins || self.lone_script && command.len() == 1 {
            let words: Vec<_> = script.into_iter().chain(command).map(|word| &*word.text).collect();
            shell::run_script(walker, &words.join(" "), &[], world)
        } else if !command.is_empty() {
            execute(walker, command, &world)
        } else if self.starts_shell {
            shell::run_input(walker, &[], world)
        } else {
            walker.print_unknown()
        }
    }

    /// How many of the last arguments make up the command that it runs, if any do.
    pub(super) fn command_length(&self, program: &Program, args: &[Field]) -> Option<usize> {
        let operands = self.arguments(program, args)?.operands;
        let length = operands.iter().skip_while(|word| assignment(word).is_some()).count();
        (length > 0).then_some(length)
    }

    /// The wrapper's options, with the command as operands. `None` if it runs no command.
    fn arguments(&self, program: &Program, args: &[Field]) -> Option<Arguments> {
        let valued = &program.valued;
        let mut halves = args.splitn(2, |arg| self.command_after.contains(&arg.text));
        let mut arguments = Arguments::leading(halves.next()?, valued);
        // `env -` and `su -`
        if arguments.first_operand() == Some("-") {
            arguments.resume_after(1, valued);
        }
        let is_next = |phrase: &&String| arguments.first_operand() == phrase.split(' ').next();
        if let Some(phrase) = self.subcommands.iter().find(is_next) {
            for word in phrase.split(' ') {
                (arguments.first_operand() == Some(word))
                    .then(|| arguments.resume_after(1, valued))?;
            }
        } else if !self.subcommands.is_empty() {
            self.shortcuts.iter().find(is_next)?;
        }
        if let Some(command) = halves.next() {
            arguments.operands = command.to_vec();
            arguments.resume_after(0, valued);
        }
        if self.skip > 0 {
            arguments.resume_after(self.skip, valued);
        }
        (!arguments.has(&program.unless)).then_some(arguments)
    }
}

fn assignment(field: &Field) -> Option<(&str, &str)> {
    field.text.split_once('=').filter(|(name, _)| name.chars().all(is_name_char))
}
