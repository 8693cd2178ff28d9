//! Shells that a command starts.

use acs_core::facts::Place;

use super::options::Arguments;
use super::{Role, Run, built_in_role};
use crate::languages::powershell;
use crate::shell::keys::{self, Prompt};
use crate::shell::limits::{Result, Unreadable};
use crate::shell::walk::{Actor, Field, Walker, World};
use crate::symbolic::{self, UNKNOWN};
use crate::targets;

pub(super) fn follow(walker: &mut Walker<'_>, run: Run<'_>) -> Result<()> {
    let valued = &run.program.valued;
    let mut arguments = Arguments::leading(run.args, valued);
    // `+x` and `+o name` switch options off, and a lone `-` ends them.
    while let Some(option) =
        arguments.first_operand().filter(|text| text.starts_with('+') || *text == "-")
    {
        let count = if option.ends_with(['o', 'O']) { 2 } else { 1 };
        arguments.operands.iter().try_for_each(|_| walker.budget.text(""))?;
        arguments.resume_after(count, valued);
    }
    if arguments.has(&run.program.unless) {
        return walker.print_unknown();
    }

    let mut world = run.world.clone();
    world.stops_on_error = arguments.has_option("-e");
    match arguments.operands.as_slice() {
        [script, argv @ ..] if arguments.has_option("-c") => {
            run_script(walker, &script.text, argv, world)
        }
        argv @ [path, ..] if !arguments.has_option("-s") => {
            match walker.streams.read(&path.text, &world) {
                Some(script) => run_script(walker, &script, argv, world),
                None => walker.print_unknown(),
            }
        }
        args => {
            if walker.streams.input.is_none() {
                let shell = targets::named(run.name, Place::Local);
                walker.report("process.interact", Actor::new(run.name, &world), shell);
            }
            match arguments.has_option("-i") {
                true => run_at_prompt(walker, args, world),
                false => run_input(walker, args, world),
            }
        }
    }
}

/// Follows a shell that takes its standard input as typed.
fn run_at_prompt(walker: &mut Walker<'_>, args: &[Field], world: World) -> Result<()> {
    let (input, outer) = (walker.streams.input.clone(), walker.prompt.replace(Prompt::Unix));
    let lines = input.as_deref().unwrap_or_default();
    if keys::expand_history(lines) {
        walker.findings.note(Unreadable::History);
    }
    if let Some(in_zsh) = keys::without_comments(lines) {
        walker.streams.input = Some(in_zsh.into());
        run_input(walker, args, world.clone())?;
        walker.streams.input = input;
    }
    run_input(walker, args, world)?;
    walker.prompt = outer;
    Ok(())
}

/// Follows a file that the command wrote earlier, unless its first line names another language.
pub(super) fn run_file(
    walker: &mut Walker<'_>,
    script: &str,
    argv: &[Field],
    world: &World,
) -> Result<()> {
    let is_shell = |word| matches!(built_in_role(word), Some((_, Role::Shell)));
    walker.budget.text(script)?;
    match script.strip_prefix("#!").and_then(|rest| rest.lines().next()) {
        Some(interpreter) if !interpreter.split_whitespace().any(is_shell) => {
            walker.print_unknown()
        }
        _ => {
            let mut world = world.clone();
            world.stops_on_error = false;
            run_script(walker, script, argv, world)
        }
    }
}

/// Follows a shell that reads its script from standard input.
pub(super) fn run_input(walker: &mut Walker<'_>, args: &[Field], world: World) -> Result<()> {
    let Some(script) = walker.streams.input.take() else {
        return walker.print_unknown();
    };
    run_script(walker, &script, &[&[Field::unknown()], args].concat(), world)?;
    walker.streams.input = Some(script);
    Ok(())
}

/// Follows a script in a new shell. `argv` starts with `$0`.
pub(super) fn run_script(
    walker: &mut Walker<'_>,
    script: &str,
    argv: &[Field],
    mut world: World,
) -> Result<()> {
    world.variables.keep_exported();
    if let Some(name) = argv.first() {
        world.variables.set("0", &name.text);
        world.variables.set("BASH_SOURCE", &name.text);
    }
    world.variables.set_arguments(argv.iter().skip(1).map(|arg| &*arg.text));
    walker.subshell(&world, |walker, world| walker.run_script(script, world))
}

/// `pwsh -Command …`
pub(super) fn follow_powershell(walker: &mut Walker<'_>, run: Run<'_>) -> Result<()> {
    let abbreviates = |full: &'static str| {
        move |arg: &Field| arg.text.len() > 1 && full.starts_with(&arg.text.to_ascii_lowercase())
    };
    let script = match run.args.iter().position(abbreviates("-command")) {
        Some(at) => Vec::from_iter(run.args.iter().skip(at + 1).map(|arg| &*arg.text)).join(" "),
        None if run.args.iter().any(abbreviates("-encodedcommand")) => UNKNOWN.into(),
        None => match run.args.last().filter(|last| !last.text.starts_with('-')) {
            Some(last) if last.text.contains(' ') => last.text.to_string(),
            Some(file) => {
                walker.streams.read(&file.text, run.world).as_deref().unwrap_or_default().into()
            }
            None => "-".to_owned(),
        },
    };
    let input = walker.streams.input.clone().filter(|_| script == "-");
    run_powershell(walker, input.as_deref().unwrap_or(&script), run.world.clone())
}

pub(in crate::shell) fn run_powershell(
    walker: &mut Walker<'_>,
    script: &str,
    world: World,
) -> Result<()> {
    walker.budget.text(script)?;
    let bash = if symbolic::is_hole(script) {
        Some(script.to_owned())
    } else {
        powershell::to_bash(script)
    };
    match bash {
        Some(bash) => run_script(walker, &bash, &[], world),
        None => {
            walker.findings.note(Unreadable::Syntax);
            walker.print_unknown()
        }
    }
}
