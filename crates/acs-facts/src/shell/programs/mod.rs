//! What programs do with their arguments.
//!
//! Each has a row in the [`table`]. The row lists its [`effects`], and may give it a role: a way of
//! running other commands, or of printing, that has a module here.

mod deleter;
mod effects;
mod feeder;
mod finder;
mod interpreter;
mod linker;
mod multiplexer;
mod options;
mod printer;
mod searcher;
mod shell;
mod table;
mod wrapper;

use std::rc::Rc;

use acs_core::facts::{Place, Source};
use serde::Deserialize;

pub(super) use self::effects::run_sql;
use self::options::Arguments;
pub(super) use self::shell::run_powershell;
use self::table::{BUILT_IN, name_of};
pub(crate) use self::table::{Program, Programs};
use super::keys;
use super::limits::{Result, Unreadable};
use super::walk::{Actor, Field, Walker, World};
use crate::symbolic::{self, UNKNOWN, UNSEEN_LINE};
use crate::targets;

/// The words that ask any program for its shell completions.
const COMPLETIONS: [&str; 5] =
    ["--completion", "--completions", "completion", "completions", "generate-shell-completion"];

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Role {
    Deleter(deleter::Deleter),
    Feeder(feeder::Feeder),
    Finder(finder::Finder),
    Interpreter(interpreter::Interpreter),
    Linker,
    Powershell,
    Printer(printer::Printer),
    Screen,
    Searcher(searcher::Searcher),
    Shell,
    Tmux(multiplexer::tmux::Tmux),
    Wrapper(Box<wrapper::Wrapper>),
}

/// What a program is known to print.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Answer {
    ProjectRoot,
    Branch,
    /// Some of the files below its folder.
    Files,
    /// Files below its folder, with nothing to pick among them.
    AnyFiles,
}

/// One use of a program.
#[derive(Clone, Copy)]
struct Run<'a> {
    name: &'a str,
    program: &'a Program,
    args: &'a [Field],
    world: &'a World,
    /// What its effects have read or fetched, and left to be printed.
    carried: Option<&'a str>,
}

impl<'a> Run<'a> {
    fn actor(self) -> Actor<'a> {
        Actor::new(self.name, self.world)
    }

    fn arguments(self) -> Arguments {
        if !self.program.single_dash {
            return Arguments::anywhere(self.args, &self.program.valued);
        }
        let doubled = |arg: &Field| match arg.text.strip_prefix('-') {
            Some(name) if name.starts_with(char::is_alphabetic) => arg.derive(&format!("--{name}")),
            _ => arg.clone(),
        };
        Arguments::anywhere(&Vec::from_iter(self.args.iter().map(doubled)), &self.program.valued)
    }
}

pub(super) fn is_known(walker: &Walker<'_>, command: &str) -> bool {
    rows(walker.programs, &name_of(command)).next().is_some()
}

/// Whether any word of a text, whatever its syntax, is one that deletes.
pub(super) fn names_deleter(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '-' | '_'));
    words
        .any(|word| word == "-delete" || matches!(built_in_role(word), Some((_, Role::Deleter(_)))))
}

/// How many words at the start of `argv` are wrappers, such as `sudo`, and their options.
pub(super) fn wrapping(argv: &[Field]) -> usize {
    const MAX_WRAPPERS: usize = 8;

    let unwrap = |start: &usize| {
        let (command, args) = argv.get(*start..)?.split_first()?;
        let length = match built_in_role(&command.text)? {
            (program, Role::Wrapper(wrapper)) => wrapper.command_length(program, args),
            (program, Role::Tmux(tmux)) => tmux.command_length(program, args),
            _ => None,
        };
        Some(argv.len() - length?)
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
        if keys::replays(&command.text, args, walker.prompt) {
            walker.findings.note(Unreadable::History);
        }
        let name = &name_of(&command.text);
        if command.text.trim_start_matches(':').starts_with(UNKNOWN) {
            walker.run_downloads(&command.text);
        }
        if name.is_empty() || name.contains(UNKNOWN) {
            // It may be `rm`, as in `$RM -rf x`, or next to nothing, as in `$SUDO rm -rf x`.
            deleter::suspect(walker, args, world);
            let next = args.iter().position(|arg| !arg.text.contains(UNKNOWN));
            execute(walker, next.and_then(|next| args.get(next..)).unwrap_or_default(), world)?;
            return walker.print_unknown();
        }
        walker.report(
            "process.execute",
            Actor::new(name, world),
            targets::named(name, Place::Local),
        );

        let (mut carried, mut chosen) = (None, None::<&Program>);
        for program in rows(walker.programs, name) {
            let run = Run { name, program, args, world, carried: None };
            carried = effects::follow(walker, run)?.or(carried);
            chosen = chosen.filter(|chosen| chosen.role.is_some()).or(Some(program));
        }
        match chosen {
            Some(program) => {
                play(walker, Run { name, program, args, world, carried: carried.as_deref() })
            }
            None => {
                deleter::follow_tail(walker, args, world)?;
                // It may be a filter.
                let input = walker.streams.input.clone().unwrap_or_default();
                walker.budget.text(&input)?;
                let secrets = walker.origins.marks_from(&input, Source::Secret);
                print_unknown(walker, args, Some(&*secrets).filter(|secrets| !secrets.is_empty()))
            }
        }
    })
}

fn play(walker: &mut Walker<'_>, run: Run<'_>) -> Result<()> {
    let is_given = |word: &str| run.args.iter().any(|arg| *arg.text == *word);
    let is_asked = |(query, _): &(&String, _)| {
        run.args.first().is_some_and(|first| query.starts_with(&*first.text))
            && query.split(' ').all(is_given)
    };
    let answer = match run.program.answers.iter().find(is_asked) {
        Some((_, Answer::ProjectRoot)) => {
            walker.places.project_around(&run.world.folder).map(Rc::from)
        }
        Some((_, Answer::Branch)) => walker.repository.branch_in(&run.world.folder),
        Some((_, Answer::Files)) => Some(finder::found(&Field::new("."), true).text),
        Some((_, Answer::AnyFiles)) => Some(finder::found(&Field::new("."), false).text),
        None => None,
    };
    if let Some(answer) = answer {
        return walker.print_line(&answer);
    }
    match &run.program.role {
        None => print_unknown(walker, run.args, run.carried),
        Some(Role::Deleter(deleter)) => deleter.follow(walker, run),
        Some(Role::Feeder(feeder)) => feeder.follow(walker, run),
        Some(Role::Finder(finder)) => finder.follow(walker, run),
        Some(Role::Interpreter(interpreter)) => interpreter.follow(walker, run),
        Some(Role::Linker) => linker::follow(walker, run),
        Some(Role::Powershell) => shell::follow_powershell(walker, run),
        Some(Role::Printer(printer)) => printer.follow(walker, run),
        Some(Role::Screen) => multiplexer::screen::follow(walker, run),
        Some(Role::Searcher(searcher)) => searcher.follow(walker, run),
        Some(Role::Shell) => shell::follow(walker, run),
        Some(Role::Tmux(tmux)) => tmux.follow(walker, run),
        Some(Role::Wrapper(wrapper)) => wrapper.follow(walker, run),
    }
}

/// Prints what is unknown, which for `tool completion bash` is no more in view than the tool is.
fn print_unknown(walker: &mut Walker<'_>, args: &[Field], carried: Option<&str>) -> Result<()> {
    let is_plain = |arg: &Field| arg.text.chars().all(|c| c.is_ascii_alphabetic() || c == '-');
    let is_asked = args.first().is_some_and(|arg| COMPLETIONS.contains(&&*arg.text));
    match carried {
        Some(carried) => walker.print(&symbolic::blur(carried)),
        None if is_asked && args.iter().all(is_plain) => walker.print(UNSEEN_LINE),
        None => walker.print_unknown(),
    }
}

/// A deployment's row adds to the built-in one, and its role comes first.
fn rows<'a>(own: &'a Programs, name: &str) -> impl Iterator<Item = &'a Program> + use<'a> {
    own.get(name).into_iter().chain(BUILT_IN.get(name))
}

fn built_in_role(command: &str) -> Option<(&'static Program, &'static Role)> {
    let program = BUILT_IN.get(&name_of(command))?;
    Some((program, program.role.as_ref()?))
}
