//! Short options that carry a password only for certain programs.

use super::labelled::value_at;
use super::names::Name;
use super::values::{self, SAMPLE_BYTES, Setting};
use super::{Certainty, Secret, from, head, run};

/// The start of every option in [`PROGRAMS`].
pub(super) const OPTIONS: [&str; 4] = [" -u", " --user", " -p", " -a "];

#[rustfmt::skip]
pub(super) static PROGRAMS: [Program; 6] = [
    Program { name: "curl", options: &[" -u ", " -u", " --user ", " --user="], after_user: true },
    Program { name: "mysql", options: &[" -p"], after_user: false },
    Program { name: "mariadb", options: &[" -p"], after_user: false },
    Program { name: "sshpass", options: &[" -p ", " -p"], after_user: false },
    Program { name: " login", options: &[" -p "], after_user: false },
    Program { name: "redis-cli", options: &[" -a "], after_user: false },
];

pub(super) struct Program {
    pub(super) name: &'static str,
    options: &'static [&'static str],
    /// The value is `user:password`.
    after_user: bool,
}

/// The program whose command line the scan is in, and how far that is known to reach.
#[derive(Default)]
pub(super) struct Watch(Option<(&'static Program, usize)>);

impl Watch {
    pub(super) fn new(program: &'static Program, name_end: usize) -> Self {
        Self(Some((program, name_end)))
    }

    pub(super) fn option_at(
        &mut self,
        text: &[u8],
        start: usize,
        certainty: Certainty,
    ) -> Option<Secret> {
        let (program, checked) = self.0.take()?;
        if ends_command(text.get(checked..start)?) {
            return None;
        }
        self.0 = Some((program, start));

        let rest = from(text, start);
        let option = program.options.iter().find(|option| rest.starts_with(option.as_bytes()))?;
        let start = start + option.len();
        // A later `-p` belongs to the command that this one runs, or is a port.
        self.0 = None;
        match program.after_user {
            true => after_user(text, start, certainty),
            false => value_at(text, start, Name::Password, true, certainty),
        }
    }
}

fn ends_command(text: &[u8]) -> bool {
    text.windows(2).any(|pair| match pair {
        [b'\\', _] => false,
        [b'&', b'&'] | [b';' | b'|', b' '] | [_, b'\n'] => true,
        _ => false,
    })
}

fn after_user(text: &[u8], start: usize, certainty: Certainty) -> Option<Secret> {
    let quote = text.get(start).copied().filter(|byte| matches!(byte, b'"' | b'\''));
    let is_inside = |byte: u8| match quote {
        Some(quote) => byte != quote && byte != b'\n',
        None => !byte.is_ascii_whitespace() && !b"\"'`;&|".contains(&byte),
    };
    let start = start + usize::from(quote.is_some());
    let user = run(head(from(text, start), SAMPLE_BYTES), |byte| {
        is_inside(byte) && !b":[".contains(&byte)
    });
    let rest = from(text, start + user.len()).strip_prefix(b":")?;
    let sample = run(head(rest, SAMPLE_BYTES), is_inside);
    let kind = values::judge(sample, Name::Password, Setting::Configuration, certainty)?;
    let start = start + user.len() + 1;
    Some(Secret { range: start..start + run(rest, is_inside).len(), kind })
}
