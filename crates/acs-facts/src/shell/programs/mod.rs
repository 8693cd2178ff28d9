//! What programs do with their arguments.
//!
//! `programs.toml` gives each program a role, and each role has a module here. A new program is
//! a row in that table; a new capability is a role.

mod deleter;
mod feeder;
mod finder;
mod linker;
mod options;
mod printer;
mod searcher;
mod shell;
mod wrapper;

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use self::options::OptionSet;
use super::limits::Result;
use super::walk::{Field, Walker, World};
use crate::paths;
use crate::symbolic::{UNKNOWN, UNSEEN_LINE};

#[expect(clippy::expect_used, reason = "the file is embedded, and every test parses it")]
static TABLE: LazyLock<Table> =
    LazyLock::new(|| toml::from_str(include_str!("programs.toml")).expect("the table is valid"));

static BY_NAME: LazyLock<HashMap<&str, &Program>> = LazyLock::new(|| {
    let names =
        |program: &'static Program| program.names.iter().map(move |name| (&**name, program));
    TABLE.program.iter().flat_map(names).collect()
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    /// The words that ask any program for its shell completions.
    completions: OptionSet,
    program: Vec<Program>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Program {
    names: Vec<String>,
    /// The options that take a value.
    #[serde(default)]
    valued: OptionSet,
    /// The options with which it does not play its role.
    #[serde(default)]
    unless: OptionSet,
    /// The arguments with which it prints the root of the project that it is in.
    root_query: Option<Vec<String>>,
    role: Role,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Role {
    Deleter(deleter::Deleter),
    Feeder(feeder::Feeder),
    Finder(finder::Finder),
    /// It runs none of its arguments on this machine, even if they read like a command.
    Inert,
    Linker,
    Printer(printer::Printer),
    Searcher(searcher::Searcher),
    Shell,
    Wrapper(Box<wrapper::Wrapper>),
}

/// One use of a program.
#[derive(Clone, Copy)]
struct Run<'a> {
    name: &'a str,
    program: &'a Program,
    args: &'a [Field],
    world: &'a World,
}

pub(super) fn is_known(command: &str) -> bool {
    look_up(command).is_some()
}

/// Whether any word of a text, whatever its syntax, is one that deletes.
pub(super) fn names_deleter(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '-' | '_'));
    words.any(|word| {
        word == "-delete"
            || look_up(word).is_some_and(|(_, program)| matches!(program.role, Role::Deleter(_)))
    })
}

/// How many words at the start of `argv` are wrappers, such as `sudo`, and their options.
pub(super) fn wrapping(argv: &[Field]) -> usize {
    const MAX_WRAPPERS: usize = 8;

    let unwrap = |start: &usize| {
        let (command, args) = argv.get(*start..)?.split_first()?;
        let (_, program) = look_up(&command.text)?;
        let Role::Wrapper(wrapper) = &program.role else { return None };
        Some(argv.len() - wrapper.command_length(program, args)?)
    };
    std::iter::successors(Some(0), unwrap).take(MAX_WRAPPERS).last().unwrap_or_default()
}

/// Follows the program that `argv` names.
pub(super) fn execute(walker: &mut Walker<'_>, argv: &[Field], world: &World) -> Result<()> {
    let Some((command, args)) = argv.split_first() else {
        return Ok(());
    };
    argv.iter().try_for_each(|arg| walker.budget.text(&arg.text))?;
    walker.nested(|walker| {
        if command.text.contains('/')
            && let Some(script) = walker.streams.read(&command.text, world)
        {
            return shell::run_file(walker, &script, argv, world);
        }
        let Some((name, program)) = look_up(&command.text) else {
            if command.text.is_empty() || paths::file_name(&command.text).contains(UNKNOWN) {
                // It may be `rm`, as in `$RM -rf x`, or next to nothing, as in `$SUDO rm -rf x`.
                deleter::suspect(walker, args, world);
                let next = args.iter().position(|arg| !arg.text.contains(UNKNOWN));
                execute(walker, next.and_then(|next| args.get(next..)).unwrap_or_default(), world)?;
            } else {
                deleter::follow_tail(walker, args, world)?;
            }
            return print_unknown(walker, args);
        };
        if program
            .root_query
            .as_ref()
            .is_some_and(|query| query.iter().eq(args.iter().map(|arg| &*arg.text)))
            && let Some(root) = walker.places.project_around(&world.folder)
        {
            return walker.print_line(root);
        }

        let run = Run { name, program, args, world };
        match &program.role {
            Role::Deleter(deleter) => deleter.follow(walker, run),
            Role::Feeder(feeder) => feeder.follow(walker, run),
            Role::Finder(finder) => finder.follow(walker, run),
            Role::Printer(printer) => printer.follow(walker, run),
            Role::Inert => print_unknown(walker, args),
            Role::Linker => linker::follow(walker, run),
            Role::Searcher(searcher) => searcher.follow(walker, run),
            Role::Shell => shell::follow(walker, run),
            Role::Wrapper(wrapper) => wrapper.follow(walker, run),
        }
    })
}

/// Prints what is unknown, which for `tool completion bash` is no more in view than the tool is.
fn print_unknown(walker: &mut Walker<'_>, args: &[Field]) -> Result<()> {
    let is_plain = |arg: &Field| arg.text.chars().all(|c| c.is_ascii_alphabetic() || c == '-');
    let is_asked = args.first().is_some_and(|arg| TABLE.completions.contains(&arg.text));
    match is_asked && args.iter().all(is_plain) {
        true => walker.print(UNSEEN_LINE),
        false => walker.print_unknown(),
    }
}

/// Ignores the folder, zsh's `=`, a package runner's `@version`, and case, as macOS does.
fn look_up(command: &str) -> Option<(&'static str, &'static Program)> {
    let name =
        paths::file_name(command.trim_start_matches('=')).split('@').next()?.to_ascii_lowercase();
    let name = name.strip_suffix(".exe").unwrap_or(&name);
    BY_NAME.get_key_value(name).map(|(name, program)| (*name, *program))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_program_is_listed_twice() {
        let listed: usize = TABLE.program.iter().map(|program| program.names.len()).sum();
        assert_eq!(BY_NAME.len(), listed);
    }
}
