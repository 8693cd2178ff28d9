//! Finds `{a,b}` and `{1..3}` among the parts of a word.

use super::Part;
use super::words::push_text;
use crate::shell::limits::{Budget, Result, Unreadable};
use crate::symbolic::GENERATED;

const MAX_BRACE_DEPTH: usize = 8;
/// A longer range of numbers stands for "some number", which says as much about where it leads.
const MAX_RANGE: u64 = 16;

/// Turns each brace expression into a [`Part::Choice`].
pub(super) fn group(parts: Vec<Part>, budget: &mut Budget) -> Result<Vec<Part>> {
    if !parts.iter().any(|part| matches!(part, Part::Bare(text) if text.contains('{'))) {
        return Ok(parts);
    }

    let mut braces = Braces::default();
    for part in parts {
        let Part::Bare(text) = part else {
            braces.current.push(part);
            continue;
        };
        for c in text.chars() {
            match (c, braces.open.last_mut()) {
                ('{', _) => braces.open(budget)?,
                (',', Some(open)) => {
                    budget.token()?;
                    open.choices.push(std::mem::take(&mut braces.current));
                }
                ('}', Some(_)) => braces.close("}"),
                _ => push_text(&mut braces.current, c.encode_utf8(&mut [0; 4]), false),
            }
        }
    }
    while !braces.open.is_empty() {
        braces.close("");
    }
    Ok(braces.current)
}

#[derive(Default)]
struct Braces {
    open: Vec<Open>,
    current: Vec<Part>,
}

struct Open {
    before: Vec<Part>,
    choices: Vec<Vec<Part>>,
}

impl Braces {
    fn open(&mut self, budget: &mut Budget) -> Result<()> {
        if self.open.len() == MAX_BRACE_DEPTH {
            return Err(Unreadable::TooDeep);
        }
        self.open.push(Open { before: std::mem::take(&mut self.current), choices: Vec::new() });
        budget.token()
    }

    /// Ends the innermost brace, with an empty `closer` if the word ends first.
    fn close(&mut self, closer: &str) {
        let Some(Open { before, mut choices }) = self.open.pop() else {
            return;
        };
        choices.push(std::mem::replace(&mut self.current, before));

        if !closer.is_empty() {
            if choices.len() > 1 {
                return self.current.push(Part::Choice(choices));
            }
            if let Some([Part::Bare(text)]) = choices.first().map(Vec::as_slice)
                && let Some(values) = range(text)
            {
                let choices = values.into_iter().map(|value| vec![Part::Quoted(value)]);
                return self.current.push(Part::Choice(choices.collect()));
            }
        }

        for (index, choice) in choices.into_iter().enumerate() {
            push_text(&mut self.current, if index == 0 { "{" } else { "," }, false);
            self.current.extend(choice);
        }
        push_text(&mut self.current, closer, false);
    }
}

fn range(text: &str) -> Option<Vec<String>> {
    let mut bounds = text.split("..");
    let (first, last) = (bounds.next()?, bounds.next()?);
    if let (Ok(a), Ok(b)) = (first.parse::<i64>(), last.parse::<i64>()) {
        return Some(match a.abs_diff(b) < MAX_RANGE {
            true => (a.min(b)..=a.max(b)).map(|number| number.to_string()).collect(),
            false => vec![GENERATED.to_string()],
        });
    }
    let letter = |bound: &str| bound.parse().ok().filter(char::is_ascii_alphabetic);
    let (a, b) = (letter(first)?, letter(last)?);
    Some((a.min(b)..=a.max(b)).map(String::from).collect())
}
