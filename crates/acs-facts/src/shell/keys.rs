//! What is typed into a program that is already running, which may well be a shell.

/// Copilot's names for keys. On an empty line these do nothing, and they work a menu.
const MOVES: [&str; 4] = ["{down}", "{left}", "{right}", "{backspace}"];
const RECALL: &str = "{up}";
/// Ctrl-C and Ctrl-D.
const INTERRUPTS: [char; 2] = ['\u{3}', '\u{4}'];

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
    let is_event = |after: &str| after.starts_with(|c: char| !c.is_whitespace() && c != '=');
    let is_recalled = lines.contains(RECALL)
        || lines.split('!').skip(1).any(is_event)
        || lines.contains("!!")
        || lines.lines().any(|line| line.starts_with('^'));
    let goes_on = match is_powershell {
        true => lines.trim_end().ends_with(['`', ',']),
        false => lines.ends_with("\\\n"),
    };
    let is_finished = lines.ends_with('\n') && !goes_on;
    is_finished && !is_edited && !is_recalled
}
