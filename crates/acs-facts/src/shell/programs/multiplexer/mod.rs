//! Terminal multiplexers, which start commands in other terminals and type into them.
//!
//! What reads the keys may as well be an editor or a REPL. So they are followed as a shell's, but
//! bad syntax and keys that work a menu raise no question.

pub(super) mod screen;
pub(super) mod tmux;

use super::options::{Arguments, OptionSet};
use super::{Run, names_deleter, shell};
use crate::shell::keys;
use crate::shell::limits::{Result, Unreadable};
use crate::shell::walk::{Field, Walker, World};
use crate::symbolic::{self, UNKNOWN};

/// Ctrl-C, Ctrl-U and Escape, after which a command may start afresh.
const RESTARTS: [char; 3] = ['\u{3}', '\u{15}', '\u{1b}'];

/// The arguments as they stand, and then as if each leading `$WORD` held only options.
fn readings(args: &[Field], valued: &OptionSet) -> impl Iterator<Item = Arguments> {
    const MAX_READINGS: usize = 4;

    let read_on = move |arguments: &Arguments| {
        let known = arguments.operands.iter().position(|word| !symbolic::is_unknown(&word.text));
        let unknown = known.filter(|count| *count > 0)?;
        let mut later = arguments.clone();
        later.resume_after(unknown, valued);
        Some(later)
    };
    std::iter::successors(Some(Arguments::leading(args, valued)), read_on).take(MAX_READINGS)
}

/// A server that is already running has none of its caller's variables.
fn terminal(walker: &Walker<'_>, run: Run<'_>) -> World {
    let mut world = run.world.clone();
    world.variables = World::new(walker.places).variables;
    world
}

/// Follows keys. A line without its Enter counts too, since the next call may send that.
fn type_keys(walker: &mut Walker<'_>, typed: &str, world: &World) -> Result<()> {
    let lines = keys::lines(typed);
    let (entered, unfinished) = lines.rsplit_once('\n').unwrap_or(("", lines.as_str()));
    let is_edited = |line: &str| {
        line.trim_start_matches(|key: char| key.is_control() || key == ' ')
            .contains(char::is_control)
    };
    if entered.split('\n').flat_map(|line| line.split(RESTARTS)).any(is_edited)
        || names_deleter(unfinished)
    {
        walker.findings.note(Unreadable::Keys);
    }

    let script = lines.replace(char::is_control, "\n");
    let in_zsh = keys::without_comments(&script);
    // The terminal may be in any folder.
    let mut elsewhere = world.clone();
    elsewhere.move_to(&UNKNOWN.to_string());
    for reading in [Some(&script), in_zsh.as_ref()].into_iter().flatten() {
        // A shell runs the lines that follow a bad one.
        let is_broken = !walker.parses(reading);
        let each_line = reading.lines().filter(|_| is_broken);
        for text in each_line.chain([reading.as_str()]) {
            maybe_script(walker, text, world)?;
            maybe_script(walker, text, &elsewhere)?;
        }
    }
    Ok(())
}

/// Follows text that is kept to be pasted, as far as it is known.
fn keep_to_paste(walker: &mut Walker<'_>, text: &str, world: &World) -> Result<()> {
    let known = text.lines().filter(|line| !symbolic::is_hole(line));
    let lines: String = known.map(|line| line.replace('\t', " ") + "\n").collect();
    type_keys(walker, &lines, world)
}

fn maybe_script(walker: &mut Walker<'_>, text: &str, world: &World) -> Result<()> {
    let follow = |walker: &mut Walker<'_>| shell::run_script(walker, text, &[], world.clone());
    if names_deleter(text) { follow(walker) } else { walker.leniently(follow) }
}

/// What Ctrl and this key send.
fn control(key: char) -> Option<char> {
    let code = u8::try_from(key.to_ascii_uppercase()).ok()?;
    (b'@'..=b'_').contains(&code).then(|| char::from(code - b'@'))
}
