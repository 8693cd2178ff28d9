//! GNU Screen.

use super::{control, keep_to_paste, maybe_script, readings, terminal, type_keys};
use crate::shell::limits::Result;
use crate::shell::programs::options::Arguments;
use crate::shell::programs::{Run, execute};
use crate::shell::syntax::unescape;
use crate::shell::walk::{Field, Walker};

pub(in crate::shell::programs) fn follow(walker: &mut Walker<'_>, run: Run<'_>) -> Result<()> {
    for mut arguments in readings(run.args, &run.program.valued) {
        let has_any = |options: &[&str]| options.iter().any(|option| arguments.has_option(option));
        // `screen -r NAME -X …`
        if has_any(&["-D", "-R", "-d", "-r", "-x"]) && !has_any(&["-S", "-X", "-m"]) {
            arguments.resume_after(1, &run.program.valued);
        }
        match arguments.has_option("-X") {
            true => follow_command(walker, run, &arguments.operands)?,
            false => execute(walker, &arguments.operands, run.world)?,
        }
    }
    walker.print_unknown()
}

/// Follows a command that is sent to a running session.
fn follow_command(walker: &mut Walker<'_>, run: Run<'_>, words: &[Field]) -> Result<()> {
    let Some((name, args)) = words.split_first() else { return Ok(()) };
    let world = terminal(walker, run);
    match (&*name.text, args) {
        ("stuff", [text, ..]) => type_keys(walker, &typed(&text.text), &world),
        ("register", [.., text]) => keep_to_paste(walker, &typed(&text.text), &world),
        ("at", [_, command @ ..]) => walker.nested(|walker| follow_command(walker, run, command)),
        ("eval", commands) => commands
            .iter()
            .try_for_each(|line| maybe_script(walker, &format!("screen -X {}", line.text), &world)),
        ("backtick", [_, _, _, argv @ ..]) => execute(walker, argv, &world),
        ("exec", [first, rest @ ..]) => {
            // A pattern such as `!..` says where the program's streams go.
            let program = first.text.trim_start_matches(['.', '!', ':', '|']);
            let program = (!program.is_empty()).then(|| first.derive(program));
            execute(
                walker,
                &Vec::from_iter(program.into_iter().chain(rest.iter().cloned())),
                &world,
            )
        }
        ("screen", _) => {
            let operands = Arguments::leading(args, &run.program.valued).operands;
            let is_window_number = |word: &Field| word.text.parse::<u16>().is_ok();
            let argv: Vec<_> = operands.into_iter().skip_while(is_window_number).collect();
            execute(walker, &argv, &world)
        }
        _ => Ok(()),
    }
}

/// Reads `^M`, `\r` and their like.
fn typed(text: &str) -> String {
    let mut keys = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let key = chars.next_if(|next| c == '^' && control(*next).is_some()).and_then(control);
        keys.push(key.unwrap_or(c));
    }
    unescape(&keys)
}
