//! tmux, whose commands are listed in its row.

use serde::Deserialize;

use super::{control, keep_to_paste, maybe_script, terminal, type_keys};
use crate::shell::limits::Result;
use crate::shell::programs::options::{Arguments, OptionSet};
use crate::shell::programs::{Program, Run, execute, shell};
use crate::shell::walk::{Field, Walker, World};
use crate::symbolic::{self, UNKNOWN};

/// Stands for a key that types no text.
const OTHER_KEY: char = '\0';
#[rustfmt::skip]
const OTHER_KEYS: [&str; 19] = [
    "bspace", "btab", "dc", "delete", "down", "end", "home", "ic", "insert", "left", "npage",
    "pagedown", "pageup", "pgdn", "pgup", "ppage", "right", "tab", "up",
];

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
    /// Commands.
    Confirm,
    /// An option, and its value.
    Set,
    Type,
    SetBuffer,
    LoadBuffer,
    /// For an alias that would pass for the start of another command.
    Nothing,
}

impl Tmux {
    pub(in crate::shell::programs) fn follow(
        &self,
        walker: &mut Walker<'_>,
        run: Run<'_>,
    ) -> Result<()> {
        let world = terminal(walker, run);
        let arguments = Arguments::leading(run.args, &run.program.valued);
        if let Some(script) = arguments.value_where(|option| option == "-c") {
            shell::run_script(walker, &script.text, &[], run.world.clone())?;
        }
        // A format runs what is in `#(…)`.
        for job in run.args.iter().flat_map(|arg| arg.text.split("#(").skip(1)) {
            maybe_script(walker, job.split(')').next().unwrap_or_default(), &world)?;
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
        let (command, arguments) =
            self.read(&Arguments::leading(args, &program.valued).operands)?;
        Some(arguments.operands.len()).filter(|length| command.does == Does::Start && *length > 0)
    }

    fn read(&self, words: &[Field]) -> Option<(&Command, Arguments)> {
        let (word, args) = words.split_first()?;
        let named = |is_it: fn(&str, &str) -> bool| {
            self.0.iter().find(|command| command.names.iter().any(|name| is_it(name, &word.text)))
        };
        let command = named(|name, word| name == word)
            .or_else(|| named(|name, word| name.starts_with(word)))?;
        Some((command, Arguments::leading(args, &command.valued)))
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
            if let Some((command, arguments)) = self.read(&words) {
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
            Does::Confirm => self.follow_inner(walker, operands, &world),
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
                let text = match &*first.text {
                    "-" => walker.streams.input.clone(),
                    file => walker.streams.read(file, &world),
                };
                keep_to_paste(walker, text.as_deref().unwrap_or_default(), &world)
            }
        }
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

/// What one operand of `send-keys` types.
fn typed(word: &Field, arguments: &Arguments) -> String {
    let name = word.text.to_ascii_lowercase();
    let key = match name.strip_prefix("0x") {
        _ if arguments.has_option("-l") => None,
        Some(code) => key_of_code(code),
        None if arguments.has_option("-H") => key_of_code(&name),
        None => key_named(&name),
    };
    key.map_or_else(|| word.text.to_string(), String::from)
}

fn key_of_code(hex: &str) -> Option<char> {
    let key = char::from_u32(u32::from_str_radix(hex, 16).ok()?)?;
    Some(if symbolic::is_symbol(key) { UNKNOWN } else { key })
}

fn key_named(name: &str) -> Option<char> {
    let modified = ["c-", "^", "m-", "s-"].into_iter().find_map(|it| name.strip_prefix(it));
    let is_control = name.starts_with(['c', '^']);
    let function = name.strip_prefix('f').and_then(|number| number.parse::<u8>().ok());
    match (name, modified.map(str::parse::<char>)) {
        ("enter" | "kpenter", _) => Some('\n'),
        ("space", _) => Some(' '),
        ("escape", _) => Some('\u{1b}'),
        (_, Some(Ok(key))) => Some(control(key).filter(|_| is_control).unwrap_or(OTHER_KEY)),
        _ => (OTHER_KEYS.contains(&modified.unwrap_or(name)) || matches!(function, Some(1..=12)))
            .then_some(OTHER_KEY),
    }
}
