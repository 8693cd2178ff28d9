//! Where in a command the text stands that may flow into a file of secrets.
//!
//! Only literal data is ever found. Programs, options, paths, quotes and substitutions are not, so
//! the command still shows what it does once that text is taken out.

mod literal;
mod roles;
mod trace;
mod unreadable;

use std::ops::Range;

use super::syntax::{Command, Span, Word};

type Ranges = Vec<Range<usize>>;

/// The ranges of such text in a script, in no order.
pub(crate) fn in_script(script: &str) -> Ranges {
    trace::run(script, |trace| {
        if trace.script(false).is_none() {
            trace.found = unreadable::literals(script);
        }
    })
}

/// The ranges of such text in each word of a command that no shell expands.
pub(crate) fn in_argv(argv: &[&str]) -> Vec<Ranges> {
    let mut starts = Vec::new();
    let mut source = String::new();
    let word = |arg: &&str| {
        let start = source.len();
        starts.push(start);
        source.push_str(arg);
        Word { spans: vec![Span::Text(start..source.len())], ..Word::default() }
    };
    let command = Command::Simple(argv.iter().map(word).collect());

    let mut found = vec![Ranges::new(); argv.len()];
    for range in trace::run(&source, |trace| _ = trace.command(&command, false)) {
        let index = starts.partition_point(|start| *start <= range.start).saturating_sub(1);
        if let Some((ranges, start)) = found.get_mut(index).zip(starts.get(index)) {
            ranges.push(range.start - start..range.end - start);
        }
    }
    found
}
