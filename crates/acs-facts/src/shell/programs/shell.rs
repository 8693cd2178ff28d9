//! Shells that a command starts.

use super::options::Arguments;
use super::{Role, Run, look_up};
use crate::shell::limits::Result;
use crate::shell::walk::{Field, Walker, World};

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
        args => run_input(walker, args, world),
    }
}

/// Follows a file that the command wrote earlier, unless its first line names another language.
pub(super) fn run_file(
    walker: &mut Walker<'_>,
    script: &str,
    argv: &[Field],
    world: &World,
) -> Result<()> {
    let is_shell =
        |word| look_up(word).is_some_and(|(_, program)| matches!(program.role, Role::Shell));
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
