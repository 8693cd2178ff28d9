//! Reads words and their quoting.

use super::reader::Reader;
use super::script::End;
use super::{Expansion, Part, Span, Word, braces, is_name_char, unescape};
use crate::shell::limits::{Result, Unreadable};
use crate::symbolic;

/// What surrounds the text being read, which decides what is special in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    Word,
    DoubleQuotes,
    Document,
    /// The inside of `${…}`.
    Operand {
        quoted: bool,
    },
}

impl Context {
    fn is_quoted(self) -> bool {
        !matches!(self, Self::Word | Self::Operand { quoted: false })
    }

    fn is_special(self, c: char) -> bool {
        matches!(c, '\\' | '$' | '`')
            || match self {
                Self::Word => ends_word(c) || matches!(c, '\'' | '"'),
                Self::DoubleQuotes => c == '"',
                Self::Document => false,
                Self::Operand { .. } => matches!(c, '\'' | '"' | '}'),
            }
    }
}

pub(super) fn ends_word(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

impl Reader<'_, '_> {
    pub(super) fn word(&mut self) -> Result<Word> {
        let start = self.rest;
        let outer = std::mem::take(&mut self.spans);
        let mut parts = Vec::from_iter(self.assignment());
        if !parts.is_empty() && self.eat("(") {
            parts.push(self.nested(Self::array)?);
        }
        let value = braces::group(self.parts(Context::Word)?, self.budget)?;
        if parts.is_empty() {
            parts = value;
        } else {
            parts.extend(value);
        }
        let spans = std::mem::replace(&mut self.spans, outer);
        match self.since(start) {
            "" => Err(Unreadable::Syntax),
            written => Ok(Word { written: symbolic::display(written).into(), parts, spans }),
        }
    }

    pub(super) fn at_process_substitution(&self) -> bool {
        self.rest.starts_with("<(") || self.rest.starts_with(">(")
    }

    /// Reads up to the end of `context`, consuming a closing quote or brace.
    pub(super) fn parts(&mut self, context: Context) -> Result<Vec<Part>> {
        let quoted = context.is_quoted();
        let mut parts = Vec::new();
        // Inside a pattern such as `!(a|b)`, operators are text.
        let mut open_patterns = 0_usize;
        loop {
            let text = self.take_while(|c| !context.is_special(c));
            if !text.is_empty() {
                self.plain(&mut parts, text, quoted);
            }
            if context == Context::Word && self.at_process_substitution() {
                self.take(2);
                let script = self.nested(|reader| reader.script(End::Parenthesis))?;
                self.expanded(&mut parts, Expansion::Process(script), true);
                continue;
            }

            let before = self.rest;
            match (self.next_char(), context) {
                (None, Context::DoubleQuotes) => {
                    return Err(Unreadable::Unclosed("a double quote"));
                }
                (None, Context::Operand { .. }) => return Err(Unreadable::Unclosed("a `${`")),
                (None, _) if open_patterns > 0 => return Err(Unreadable::Unclosed("a pattern")),
                (None, _) | (Some('"'), Context::DoubleQuotes) | (Some('}'), _) => {
                    return Ok(parts);
                }
                (Some('\\'), _) => self.escape(context, &mut parts),
                (Some('\''), _) if !quoted => self.single_quotes(&mut parts)?,
                (Some('"'), _) => self.double_quotes(&mut parts)?,
                (Some('`'), _) => {
                    let script = self.backquotes(context)?;
                    self.expanded(&mut parts, script, quoted);
                }
                (Some('$'), _) if !quoted && self.eat("'") => {
                    push_text(&mut parts, &self.escaped_quotes()?, true);
                }
                (Some('$'), _) if !quoted && self.eat("\"") => self.double_quotes(&mut parts)?,
                (Some('$'), _) => match self.nested(|reader| reader.expansion(quoted))? {
                    Some(expansion) => self.expanded(&mut parts, expansion, quoted),
                    None => self.plain(&mut parts, "$", quoted),
                },
                (Some(c), _) => {
                    match c {
                        '(' if open_patterns > 0 || text.ends_with(['?', '*', '+', '@', '!']) => {
                            open_patterns += 1;
                        }
                        ')' if open_patterns > 0 => open_patterns -= 1,
                        _ if open_patterns > 0 || quoted => {}
                        _ => {
                            self.rest = before;
                            self.budget.token()?;
                            return Ok(parts);
                        }
                    }
                    self.plain(&mut parts, self.since(before), quoted);
                }
            }
            if !quoted {
                self.budget.token()?;
            }
        }
    }

    /// Adds the text that has just been read.
    fn plain(&mut self, parts: &mut Vec<Part>, text: &str, quoted: bool) {
        self.mark_text(text.len());
        push_text(parts, text, quoted);
    }

    fn expanded(&mut self, parts: &mut Vec<Part>, expansion: Expansion, quoted: bool) {
        self.spans.push(Span::Expansion);
        parts.push(expansion.into_part(quoted));
    }

    /// Reads `NAME=` or `NAME+=`. Setting one element of an array counts as adding one.
    fn assignment(&mut self) -> Option<Part> {
        let start = self.rest;
        let name = self.take_while(is_name_char);
        let indexed = self.eat("[");
        if indexed {
            self.take_while(|c| is_name_char(c) || c == '$');
        }
        if name.starts_with(|c: char| !c.is_ascii_digit())
            && (!indexed || self.eat("]"))
            && let Some(operator) = self.eat_any(&["=", "+="])
        {
            self.mark_text(self.since(start).len());
            return Some(Part::Assign {
                name: name.to_owned(),
                append: indexed || operator == "+=",
            });
        }
        self.rest = start;
        None
    }

    fn array(&mut self) -> Result<Part> {
        let mut elements = Vec::new();
        loop {
            self.skip_blanks();
            match self.eat_any(&[")", "\n"]) {
                Some(")") => return Ok(Part::Array(elements)),
                Some(_) => {}
                None => elements.push(self.word()?),
            }
        }
    }

    /// Reads what follows a backslash.
    fn escape(&mut self, context: Context, parts: &mut Vec<Part>) {
        let is_escaped = |c: &char| !context.is_quoted() || context.is_special(*c);
        if !self.eat("\n") {
            let start = self.offset().saturating_sub(1);
            let escaped = self.peek().filter(is_escaped).and_then(|_| self.next_char());
            let c = escaped.unwrap_or('\\');
            self.spans.push(Span::Escape(start..self.offset(), c));
            push_text(parts, c.encode_utf8(&mut [0; 4]), true);
        }
    }

    fn double_quotes(&mut self, parts: &mut Vec<Part>) -> Result<()> {
        // Even empty quotes make an argument.
        push_text(parts, "", true);
        for part in self.parts(Context::DoubleQuotes)? {
            match part {
                Part::Quoted(text) => push_text(parts, &text, true),
                other => parts.push(other),
            }
        }
        Ok(())
    }

    /// Reads the rest of `$'…'`.
    fn escaped_quotes(&mut self) -> Result<String> {
        let start = self.rest;
        loop {
            let plain = self.take_while(|c| !matches!(c, '\'' | '\\'));
            self.mark_text(plain.len());
            let (text, offset) = (self.since(start), self.offset());
            match self.next_char().ok_or(Unreadable::Unclosed("a single quote"))? {
                // The shell's strings end at a NUL.
                '\'' => return Ok(unescape(text).chars().take_while(|c| *c != '\0').collect()),
                _ => {
                    // A lettered or numbered escape may well be one that ends a command.
                    let c = self.next_char().filter(|c| !c.is_ascii_alphanumeric());
                    self.spans.push(Span::Escape(offset..self.offset(), c.unwrap_or('\n')));
                }
            }
        }
    }

    fn single_quotes(&mut self, parts: &mut Vec<Part>) -> Result<()> {
        let text = self.take_while(|c| c != '\'');
        self.plain(parts, text, true);
        self.eat("'").then_some(()).ok_or(Unreadable::Unclosed("a single quote"))
    }
}

/// Adds text, joining it to the last part if that is quoted the same way.
pub(super) fn push_text(parts: &mut Vec<Part>, text: &str, quoted: bool) {
    match (parts.last_mut(), quoted) {
        (Some(Part::Quoted(last)), true) | (Some(Part::Bare(last)), false) => last.push_str(text),
        (_, true) => parts.push(Part::Quoted(text.to_owned())),
        (_, false) => parts.push(Part::Bare(text.to_owned())),
    }
}
