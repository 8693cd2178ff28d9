//! tmux, whose commands are listed in its row.

mod keys;

use acs_core::facts::Source;
use serde::Deserialize;

use self::keys::typed;
use super::{keep_to_paste, maybe_script, readings, terminal, type_keys};
use crate::shell::limits::Result;
use crate::shell::programs::options::{Arguments, OptionSet};
use crate::shell::programs::{Program, Run, execute, shell};
use crate::shell::walk::{Actor, Field, Walker, World};
use crate::symbolic::UNKNOWN;

#[derive(Debug, Deserialize)]
#[serde(transparent)]
pub(in crate::shell::programs) struct Tmux(Vec<Command>);

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Command {
    /// Full names, which may be cut short, and aliases.
    names: Vec<String>,
    does: Does,
    #[serde(default)]
    valued: OptionSet,
    /// The options whose value is the folder to run in.
    #[serde(default)]
    folder: OptionSet,
    /// The options whose value is a script.
    #[serde(default)]
    script: OptionSet,
}

/// What a command does with its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Does {
    /// One is a script, and several are a program and its arguments.
    Start,
    /// A script, or with `-C` commands.
    Run,
    /// A script, and the commands that its outcome picks from.
    Branch,
    /// A key or an event, and the commands that it will run.
    Bind,
    /// Commands, which run once a person has answered or chosen.
    Prompt,
    /// For each item a name, a key and commands. An empty name stands alone.
    Menu,
    /// Files of commands.
    Source,
    /// An option, and its value.
    Set,
    Type,
    SetBuffer,
    LoadBuffer,
    SaveBuffer,
    /// Also for an alias that would pass for the start of another command.
    Nothing,
}

impl Tmux {
    pub(in crate::shell::programs) fn follow(
        &self,
        walker: &mut Walker<'_>,
        run: Run<'_>,
    ) -> Result<()> {
        let world = terminal(walker, run);
        let arguments = readings(run.args, &run.program.valued).last().unwrap_or_default();
        if let Some(script) = arguments.value_where(|option| option == "-c") {
            shell::run_script(walker, &script.text, &[], run.world.clone())?;
        }
        if let Some(settings) = arguments.value_where(|option| option == "-f") {
            self.follow_file(walker, &settings.text, &world)?;
        }
        if arguments.has_option("-C") {
            self.follow_file(walker, "-", &world)?;
        }
        for job in run.args.iter().flat_map(|arg| jobs(&arg.text)) {
            maybe_script(walker, job, &world)?;
        }
        self.follow_list(walker, &arguments.operands, &world)?;
        walker.print_unknown()
    }

    /// How many of the last arguments make up a command that it starts, if any do.
    pub(in crate::shell::programs) fn command_length(
        &self,
        program: &Program,
        args: &[Field],
    ) -> Option<usize> {
        let words = Arguments::leading(args, &program.valued).operands;
        let (command, args) = self.read(&words)?;
        let length = Arguments::leading(args, &command.valued).operands.len();
        (command.does == Does::Start && length > 0).then_some(length)
    }

    fn read<'a>(&self, words: &'a [Field]) -> Option<(&Command, &'a [Field])> {
        let (word, args) = words.split_first()?;
        let named = |is_it: fn(&str, &str) -> bool| {
            self.0.iter().find(|command| command.names.iter().any(|name| is_it(name, &word.text)))
        };
        let command = named(|name, word| name == word)
            .or_else(|| named(|name, word| name.starts_with(word)))?;
        Some((command, args))
    }

    /// Follows commands, each of which ends at a word's final `;`.
    fn follow_list(&self, walker: &mut Walker<'_>, words: &[Field], world: &World) -> Result<()> {
        let ends = |word: &Field| word.text.ends_with(';') && !word.text.ends_with("\\;");
        let bare = |word: &Field| match word.text.strip_suffix(';') {
            Some("") => None,
            Some(text) if ends(word) => Some(word.derive(text)),
            Some(text) => Some(word.derive(&format!("{};", text.trim_end_matches('\\')))),
            None => Some(word.clone()),
        };
        for words in words.split_inclusive(ends) {
            words.iter().try_for_each(|word| walker.budget.text(&word.text))?;
            let words: Vec<_> = words.iter().filter_map(bare).collect();
            let Some((command, args)) = self.read(&words) else { continue };
            for arguments in readings(args, &command.valued) {
                walker.nested(|walker| self.follow_one(walker, command, &arguments, world))?;
            }
        }
        Ok(())
    }

    fn follow_one(
        &self,
        walker: &mut Walker<'_>,
        command: &Command,
        arguments: &Arguments,
        world: &World,
    ) -> Result<()> {
        let mut world = world.clone();
        if let Some(folder) = arguments.value(&command.folder) {
            let is_format = folder.text.contains('#');
            world.move_to(&if is_format { UNKNOWN.to_string() } else { folder.text.to_string() });
        }
        if let Some(script) = arguments.value(&command.script) {
            shell::run_script(walker, &script.text, &[], world.clone())?;
        }
        let operands = arguments.operands.as_slice();
        let Some((first, rest)) = operands.split_first() else { return Ok(()) };
        match command.does {
            Does::Start if !rest.is_empty() => execute(walker, operands, &world),
            Does::Run if arguments.has_option("-C") => self.follow_inner(walker, operands, &world),
            Does::Start | Does::Run => shell::run_script(walker, &first.text, &[], world),
            Does::Branch => {
                if !arguments.has_option("-F") {
                    shell::run_script(walker, &first.text, &[], world.clone())?;
                }
                rest.chunks(1).try_for_each(|branch| self.follow_inner(walker, branch, &world))
            }
            Does::Bind => self.follow_inner(walker, rest, &world),
            Does::Prompt => self.follow_inner(walker, operands, &world),
            Does::Menu => self.follow_menu(walker, operands, &world),
            Does::Source => {
                operands.iter().try_for_each(|file| self.follow_file(walker, &file.text, &world))
            }
            Does::Set if first.text.ends_with("-command") => follow_scripts(walker, rest, &world),
            Does::Set | Does::Nothing => Ok(()),
            // These work the copy mode, where only `copy-pipe` and its like run anything.
            Does::Type if arguments.has_option("-X") => match first.text.contains("pipe") {
                true => follow_scripts(walker, rest, &world),
                false => Ok(()),
            },
            Does::Type => {
                let typed: String = operands.iter().map(|word| typed(word, arguments)).collect();
                type_keys(walker, &typed, &world)
            }
            Does::SetBuffer => keep_to_paste(walker, &first.text, &world),
            Does::LoadBuffer => {
                let text = walker.read_file(Actor::new("tmux", &world), first)?;
                // A later call could show the buffer unasked.
                walker.reveal(&text, Source::Secret);
                keep_to_paste(walker, &text, &world)
            }
            Does::SaveBuffer => {
                let (actor, text) = (Actor::new("tmux", &world), UNKNOWN.to_string());
                walker.write_file(actor, first, &text, arguments.has_option("-a"))
            }
        }
    }

    fn follow_menu(
        &self,
        walker: &mut Walker<'_>,
        mut items: &[Field],
        world: &World,
    ) -> Result<()> {
        while let Some(name) = items.split_off_first() {
            if !name.text.is_empty()
                && let [_key, commands, rest @ ..] = items
            {
                self.follow_inner(walker, std::slice::from_ref(commands), world)?;
                items = rest;
            }
        }
        Ok(())
    }

    /// Follows a file of commands, if the call itself has written or piped it.
    fn follow_file(&self, walker: &mut Walker<'_>, path: &str, world: &World) -> Result<()> {
        let Some(text) = walker.streams.read(path, world) else { return Ok(()) };
        walker.budget.text(&text)?;
        walker.run_downloads(&text);
        let joined = text.replace("\\\n", "");
        joined.lines().try_for_each(|line| self.follow_inner(walker, &[Field::new(line)], world))
    }

    /// Follows commands within a command. As one word, they are quoted much as a shell's are.
    fn follow_inner(&self, walker: &mut Walker<'_>, words: &[Field], world: &World) -> Result<()> {
        let [line] = words else { return self.follow_list(walker, words, world) };
        maybe_script(walker, &format!("tmux {}", line.text), world)?;
        // A `;` may be a quoted script's, or come before tmux's next command.
        match line.text.contains(';') {
            true => maybe_script(walker, &format!("tmux {}", line.text.replace(';', "\\;")), world),
            false => Ok(()),
        }
    }
}

fn follow_scripts(walker: &mut Walker<'_>, scripts: &[Field], world: &World) -> Result<()> {
    scripts.iter().try_for_each(|script| maybe_script(walker, &script.text, world))
}

/// The scripts that a format runs, each in `#(…)`.
fn jobs(mut format: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (_, opened) = format.split_once("#(")?;
        let mut depth = 1_usize;
        let closes = |c: char| {
            depth = depth + usize::from(c == '(') - usize::from(c == ')');
            depth == 0
        };
        let (job, rest) = opened.split_once(closes).unwrap_or((opened, ""));
        format = rest;
        Some(job)
    })
}
