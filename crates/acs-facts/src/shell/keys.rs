//! What is typed into a program that is already running, which may well be a shell.

use super::walk::Field;

/// Copilot's names for keys. On an empty line these do nothing, and they work a menu.
const MOVES: [&str; 4] = ["{down}", "{left}", "{right}", "{backspace}"];
const RECALL: &str = "{up}";
/// Ctrl-C and Ctrl-D.
const INTERRUPTS: [char; 2] = ['\u{3}', '\u{4}'];

/// The kind of shell that may be reading what is typed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Prompt {
    Unix,
    Powershell,
}

/// The lines that `keys` spell.
pub(super) fn lines(keys: &str) -> String {
    keys.replace("{enter}", "\n").replace("\r\n", "\n").replace('\r', "\n")
}

/// Whether a shell would get just these lines: none is edited, recalled, or left for the next call
/// to finish.
pub(super) fn are_literal(lines: &str, is_powershell: bool) -> bool {
    let unmoved = MOVES.iter().fold(lines.to_owned(), |text, key| text.replace(key, ""));
    if unmoved.chars().all(|key| key.is_whitespace() || INTERRUPTS.contains(&key)) {
        return true;
    }
    let is_edited = unmoved != lines || lines.contains(|key: char| key.is_control() && key != '\n');
    let is_recalled = lines.contains(RECALL) || expand_history(lines);
    let goes_on = match is_powershell {
        true => lines.trim_end().ends_with(['`', ',']),
        false => lines.ends_with("\\\n"),
    };
    let is_finished = lines.ends_with('\n') && !goes_on;
    is_finished && !is_edited && !is_recalled
}

/// Whether an interactive shell would put earlier lines into these.
pub(super) fn expand_history(lines: &str) -> bool {
    let is_event = |after: &str| after.starts_with(|c: char| !c.is_whitespace() && c != '=');
    lines.split('!').skip(1).any(is_event)
        || lines.contains("!!")
        || lines.lines().any(|line| line.starts_with('^'))
}

/// Whether a command runs a line from the history, or leaves one for a later key to run.
pub(super) fn replays(command: &str, args: &[Field], prompt: Option<Prompt>) -> bool {
    let has = |flag: char| {
        let options = args.iter().filter_map(|arg| arg.text.strip_prefix('-'));
        options.take_while(|flags| *flags != "-").any(|flags| flags.contains(flag))
    };
    let only_lists = || has('l') && !has('s') && !has('e');
    match (command, prompt) {
        (_, Some(Prompt::Powershell)) => {
            ["invoke-history", "ihy", "r"].iter().any(|name| command.eq_ignore_ascii_case(name))
        }
        // A script can fill a history of its own.
        ("fc", _) | ("hist", Some(_)) => !only_lists(),
        ("r" | "bind" | "bindkey", Some(_)) => true,
        ("print", Some(_)) => has('z'),
        _ => false,
    }
}

/// The lines as zsh reads them at its prompt, where `#` starts no comment, if that differs.
pub(super) fn without_comments(lines: &str) -> Option<String> {
    let mut escaped = String::with_capacity(lines.len());
    for key in lines.chars() {
        let ends_word = |last: char| last.is_whitespace() || ";&|()<>`".contains(last);
        if key == '#' && escaped.chars().next_back().is_none_or(ends_word) {
            escaped.push('\\');
        }
        escaped.push(key);
    }
    (escaped.len() > lines.len()).then_some(escaped)
}
