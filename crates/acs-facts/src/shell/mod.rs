//! What a shell command would do.
//!
//! [`syntax`] parses it, [`walk`] follows it as a shell would without running anything, and
//! [`programs`] says what each program that it reaches does with its arguments.
//! [`inflow`] finds the text in a command that ends up in a file of secrets.

pub(crate) mod inflow;
mod limits;
mod programs;
mod syntax;
mod walk;

use acs_core::facts::Workspace;

use self::limits::Budget;
use self::walk::{Field, Walker, World};
use crate::paths::Places;
use crate::{Analysis, symbolic};

/// Something that a call hands to the operating system.
pub(crate) enum Invocation<'a> {
    /// Text for a shell.
    Script(&'a str),
    /// Text that may as well be in another language, so that bad syntax alone means nothing.
    MaybeScript(&'a str),
    /// A program and its arguments, which no shell expands.
    Argv(Vec<String>),
}

/// Analyses commands that each start in `folder`, or else in the workspace's own.
pub(crate) fn analyse(
    commands: &[Invocation<'_>],
    folder: Option<&str>,
    workspace: &Workspace,
) -> Analysis {
    let places = Places::new(workspace);
    let mut start = World::new(&places);
    if let Some(folder) = folder.map(symbolic::admit) {
        match folder.strip_prefix('~') {
            Some(rest) => start.move_to(&format!("{}{rest}", places.home)),
            // Whether the host expands variables here is its own affair.
            None => start.move_to(&folder.replace('$', &symbolic::UNKNOWN.to_string())),
        }
    }

    let size = commands.iter().map(|command| match command {
        Invocation::Script(script) | Invocation::MaybeScript(script) => script.len(),
        Invocation::Argv(argv) => argv.iter().map(String::len).sum(),
    });
    let mut walker = Walker::new(&places, Budget::for_input(size.sum()));
    let walked = commands.iter().try_for_each(|command| match command {
        Invocation::Script(script) | Invocation::MaybeScript(script) => walker
            .subshell(&start, |walker, world| walker.run_script(&symbolic::admit(script), world)),
        Invocation::Argv(argv) => {
            let argv: Vec<_> = argv.iter().map(|arg| Field::new(&symbolic::admit(arg))).collect();
            programs::execute(&mut walker, &argv, &start)
        }
    });
    if let Err(reason) = walked.and_then(|()| walker.run_uncalled_functions()) {
        walker.findings.note(reason);
    }
    let may_be_foreign = |command: &Invocation<'_>| matches!(command, Invocation::MaybeScript(text) if !programs::names_deleter(text));
    if commands.iter().all(may_be_foreign) {
        walker.findings.forgive_syntax();
    }
    walker.findings.into_analysis()
}
