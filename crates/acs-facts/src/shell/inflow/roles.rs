//! How programs pass text on.

use crate::paths;

#[rustfmt::skip]
const ROLES: [(Role, &[&str]); 9] = [
    (Role::Reader, &["mapfile", "read", "readarray"]),
    (Role::Declaration, &["declare", "export", "local", "readonly", "typeset"]),
    (Role::Printer, &["echo", "envsubst", "print", "printf"]),
    (Role::Writer, &["dd", "ed", "ex", "sponge", "tee"]),
    (Role::Copier, &["cp", "install", "mv"]),
    (Role::Editor, &["awk", "gawk", "gsed", "jq", "sed", "yq"]),
    (Role::Interpreter, &["bun", "deno", "node", "perl", "php", "pwsh", "python", "ruby"]),
    (Role::Shell, &["ash", "bash", "dash", "eval", "fish", "ksh", "sh", "ssh", "su", "zsh"]),
    (Role::Runner, &["mysql", "parallel", "psql", "redis-cli", "sqlite", "xargs"]),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It puts its input in the variables that its operands name.
    Reader,
    /// Its operands are assignments.
    Declaration,
    /// It prints its operands, or its environment.
    Printer,
    /// It writes its input to its operands.
    Writer,
    /// It writes its other operands to the last.
    Copier,
    /// Its first operand is a script that rewrites the others.
    Editor,
    /// It runs code that is its input, or the value of an option.
    Interpreter,
    /// Its operands and its input are shell scripts.
    Shell,
    /// Its input says what to do, and is not what it prints.
    Runner,
    /// It may print its input and its files.
    Filter,
}

impl Role {
    /// Ignores the folder and the version, as in `/usr/bin/python3.12`.
    pub(super) fn of(program: &str) -> Self {
        let name =
            paths::file_name(program).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        ROLES.iter().find(|(_, names)| names.contains(&name)).map_or(Self::Filter, |row| row.0)
    }
}

/// Whether the next word is code: `-c`, `-e`, `-pe`, `--eval` and the like.
pub(super) fn announces_code(option: &str) -> bool {
    matches!(option, "eval" | "--eval" | "--expression" | "-Command" | "-p" | "-r")
        || is_short(option) && option.ends_with(['c', 'e'])
}

pub(super) fn edits_in_place(option: &str) -> bool {
    option.starts_with("--in") || is_short(option) && option.contains('i')
}

fn is_short(option: &str) -> bool {
    option.starts_with('-') && !option.starts_with("--")
}
