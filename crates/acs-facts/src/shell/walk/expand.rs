//! Turns words into the arguments that a program would get.

use std::rc::Rc;

use super::Walker;
use super::variables::{self, DEFAULT_IFS};
use super::world::{World, unknown};
use crate::paths;
use crate::shell::limits::Result;
use crate::shell::syntax::{Expansion, Part, Word, is_name_char};
use crate::symbolic::{self, GENERATED, SEPARATOR, UNKNOWN};

/// One argument.
#[derive(Clone, Debug)]
pub(in crate::shell) struct Field {
    pub(in crate::shell) text: Rc<str>,
    /// The word that it came from, if it came from one.
    written: Option<Rc<str>>,
}

impl Field {
    pub(in crate::shell) fn new(text: &str) -> Self {
        Self { text: text.into(), written: None }
    }

    pub(in crate::shell) fn unknown() -> Self {
        Self { text: unknown(), written: None }
    }

    pub(super) fn of(word: &Word, text: &str) -> Self {
        Self { text: text.into(), written: Some(word.written.clone()) }
    }

    /// Another argument that goes back to the same word.
    pub(in crate::shell) fn derive(&self, text: &str) -> Self {
        Self { text: text.into(), written: self.written.clone() }
    }

    /// A piece of this argument, which is shown as itself.
    pub(in crate::shell) fn part(&self, text: &str) -> Self {
        Self { text: text.into(), written: self.written.clone().filter(|_| text.contains(UNKNOWN)) }
    }

    pub(in crate::shell) fn written(&self) -> String {
        self.written.as_deref().map_or_else(|| symbolic::display(&self.text), str::to_owned)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Splitting {
    On,
    Off,
}

impl Walker<'_> {
    pub(super) fn fields(&mut self, words: &[Word], world: &mut World) -> Result<Vec<Field>> {
        let mut fields = Vec::with_capacity(words.len());
        for word in words {
            if let Some(text) = as_it_stands(word) {
                // It pays what choosing, joining and splitting would, so that limits fall alike.
                ["", text, text, ""].into_iter().try_for_each(|cost| self.budget.text(cost))?;
                fields.push(Field::of(word, text));
                continue;
            }
            for parts in self.choices(&word.parts)? {
                let text = self.join(parts.iter().copied(), Splitting::On, world)?;
                let mut pieces = self.split(&text, &[SEPARATOR])?;
                if pieces.is_empty() && parts.iter().any(|part| matches!(part, Part::Quoted(_))) {
                    pieces.push(Field::new(""));
                }
                let written = Some(word.written.clone());
                fields.extend(
                    pieces.into_iter().map(|field| Field { written: written.clone(), ..field }),
                );
            }
        }
        Ok(fields)
    }

    /// Expands parts that make one value whatever they hold, as an assignment's do.
    pub(super) fn text(&mut self, parts: &[Part], world: &mut World) -> Result<String> {
        self.join(parts.iter(), Splitting::Off, world)
    }

    /// The pieces of `text` that are not empty.
    pub(in crate::shell) fn split(
        &mut self,
        text: &str,
        separators: &[char],
    ) -> Result<Vec<Field>> {
        self.budget.text(text)?;
        let pieces = text.split(separators).filter(|piece| !piece.is_empty());
        pieces.map(|piece| self.budget.text("").map(|()| Field::new(piece))).collect()
    }

    /// Brace expansion: every way of choosing among the parts.
    fn choices<'p>(&mut self, parts: &'p [Part]) -> Result<Vec<Vec<&'p Part>>> {
        let mut words = vec![Vec::new()];
        for part in parts {
            let Part::Choice(choices) = part else {
                for word in &mut words {
                    self.budget.text("")?;
                    word.push(part);
                }
                continue;
            };
            let mut endings = Vec::new();
            for choice in choices {
                endings.extend(self.choices(choice)?);
            }
            for start in std::mem::take(&mut words) {
                for ending in &endings {
                    self.budget.step()?;
                    let word = [start.as_slice(), ending].concat();
                    word.iter().try_for_each(|_| self.budget.text(""))?;
                    words.push(word);
                }
            }
        }
        Ok(words)
    }

    /// Concatenates the parts' values, with a [`SEPARATOR`] wherever the result is to be split.
    fn join<'p>(
        &mut self,
        parts: impl Iterator<Item = &'p Part>,
        splitting: Splitting,
        world: &mut World,
    ) -> Result<String> {
        let mut joined = String::new();
        let mut parts = parts.peekable();
        let mut at_start = true;
        while let Some(part) = parts.next() {
            let value = match part {
                Part::Assign { name, append } => {
                    format!("{name}{}", if *append { "+=" } else { "=" })
                }
                Part::Bare(text) if at_start && text.starts_with('~') => {
                    // Brace expansion may have cut the prefix in two, as in `~{,/old}`.
                    let mut text = text.clone();
                    while let Some(Part::Bare(more)) =
                        parts.next_if(|part| matches!(part, Part::Bare(_)))
                    {
                        text.push_str(more);
                    }
                    self.tilde(&text, parts.peek().is_none(), world).unwrap_or(text)
                }
                Part::Bare(text) | Part::Quoted(text) => text.clone(),
                Part::Choice(choices) => {
                    let texts = choices.iter().map(|choice| self.text(choice, world));
                    format!("{{{}}}", texts.collect::<Result<Vec<_>>>()?.join(","))
                }
                Part::Array(words) => {
                    let elements = self.nested(|walker| walker.fields(words, world))?;
                    variables::list(elements.iter().map(|element| &*element.text))
                }
                Part::Expansion { expansion, quoted } => {
                    let value = self.expansion(expansion, world)?;
                    match splitting == Splitting::On && !quoted {
                        true => mark_splits(&value, world),
                        false => value,
                    }
                }
            };
            self.budget.text(&value)?;
            joined = if joined.is_empty() { value } else { joined + &value };
            at_start = matches!(part, Part::Assign { .. });
        }
        Ok(joined)
    }

    fn expansion(&mut self, expansion: &Expansion, world: &mut World) -> Result<String> {
        let output = match expansion {
            Expansion::Parameter(parameter) => return self.parameter(parameter, world),
            Expansion::Arithmetic(parts) => return self.unread(parts, GENERATED, world),
            Expansion::Opaque(parts) => return self.unread(parts, UNKNOWN, world),
            Expansion::Process(command) => {
                let output = self.output_of(command, world)?;
                return Ok(self.streams.open_pipe(output));
            }
            Expansion::Command(command) => self.output_of(command, world)?,
            Expansion::Backquoted(script, _) => {
                let run = |walker: &mut Self, world| walker.run_script(script, world);
                self.capture(|walker| walker.subshell(world, run))?.1
            }
        };
        Ok(output.trim_end_matches('\n').to_owned())
    }

    /// Follows the commands in `parts`, and gives `symbol` as their value.
    fn unread(&mut self, parts: &[Part], symbol: char, world: &mut World) -> Result<String> {
        self.nested(|walker| walker.text(parts, world))?;
        Ok(symbol.into())
    }

    /// Expands the `~` that starts `text`, unless quoting or an odd name makes it plain text.
    fn tilde(&self, text: &str, ends_word: bool, world: &World) -> Option<String> {
        let text = text.strip_prefix('~')?;
        let (user, rest) = match text.find('/') {
            Some(slash) => text.split_at_checked(slash)?,
            None => ends_word.then_some((text, ""))?,
        };
        let folder = match user {
            "" => world
                .variables
                .get("HOME")
                .filter(|home| !home.is_empty())
                .map_or(&*self.places.home, |home| home),
            "+" => &world.folder,
            "-" => &world.previous_folder,
            _ if user == paths::file_name(&self.places.home) => &self.places.home,
            _ if user.starts_with(['+', '-']) || user.starts_with(|c: char| c.is_ascii_digit()) => {
                &unknown()
            }
            _ if user.chars().all(|c| is_name_char(c) || matches!(c, '.' | '-')) => {
                &format!("/home/{user}")
            }
            _ => return None,
        };
        Some(format!("{folder}{rest}"))
    }
}

/// The one argument that a word gives, if there is nothing in it to expand or split.
fn as_it_stands(word: &Word) -> Option<&str> {
    let [Part::Bare(text) | Part::Quoted(text)] = word.parts.as_slice() else { return None };
    (!text.is_empty() && !text.starts_with('~') && text.is_ascii()).then_some(text.as_str())
}

fn mark_splits(value: &str, world: &World) -> String {
    const MAX_IFS_BYTES: usize = 32;

    match world.variables.get("IFS").map_or(DEFAULT_IFS, |ifs| ifs) {
        ifs if ifs.len() > MAX_IFS_BYTES || ifs.contains(UNKNOWN) => UNKNOWN.into(),
        ifs => value.chars().map(|c| if ifs.contains(c) { SEPARATOR } else { c }).collect(),
    }
}
