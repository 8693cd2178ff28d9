//! Splits a script into words, operators and here-documents.

use super::reader::Reader;
use super::tokens::{Expect, Tokens};
use super::words::{Context, ends_word};
use super::{Command, Expansion, Part, Span, Word, grammar};
use crate::shell::limits::{Result, Unreadable};

// In both lists, an operator comes before any that is a prefix of it.
const REDIRECTIONS: [&str; 12] =
    ["<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">", "&>>", "&>"];
const CONTROLS: [&str; 11] = ["&&", "&", "||", "|&", "|", ";;&", ";;", ";&", ";", "(", ")"];

/// Where a script stops.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    OfText,
    Parenthesis,
}

/// A here-document whose body starts after the current line.
struct Document {
    delimiter: String,
    expands: bool,
    strips_tabs: bool,
    word_index: usize,
}

impl Reader<'_, '_> {
    pub(super) fn script(&mut self, end: End) -> Result<Command> {
        let outer_depth = self.depth;
        let mut tokens = Tokens::new();
        let mut documents = Vec::new();
        loop {
            self.budget.token()?;
            self.depth = outer_depth + tokens.depth();
            self.skip_blanks();
            if self.rest.is_empty() {
                match end {
                    End::OfText => break,
                    End::Parenthesis => return Err(Unreadable::Unclosed("a substitution")),
                }
            } else if end == End::Parenthesis && tokens.depth() == 0 && self.eat(")") {
                break;
            } else if self.eat("\n") {
                tokens.control("\n")?;
                for document in documents.drain(..) {
                    let body = self.document(&document, end)?;
                    tokens.replace_word(document.word_index, body);
                }
            } else {
                self.nested(|reader| reader.token(&mut tokens, &mut documents))?;
            }
        }
        self.depth = outer_depth;
        grammar::parse(tokens)
    }

    fn token(&mut self, tokens: &mut Tokens, documents: &mut Vec<Document>) -> Result<()> {
        if matches!(tokens.expect, Expect::Command | Expect::LoopVariable)
            && let Some(arithmetic) = self.arithmetic()?
        {
            if tokens.expect == Expect::LoopVariable {
                self.skip_blanks();
                self.eat(";");
                tokens.counting_loop(arithmetic.into());
            } else {
                tokens.test(arithmetic.into());
            }
            return Ok(());
        }
        if tokens.expect == Expect::Command && self.rest.starts_with("!(") {
            return tokens
                .word(Word { parts: vec![Part::Bare(self.take(1).into())], ..Word::default() });
        }
        let may_be_operator = self.rest.starts_with(|c: char| ends_word(c) || c.is_ascii_digit());
        if may_be_operator && !self.at_process_substitution() {
            let start = self.rest;
            let descriptor = self.take_while(|c| c.is_ascii_digit());
            if (descriptor.is_empty() || self.rest.starts_with(['<', '>']))
                && !self.at_process_substitution()
                && let Some(operator) = self.eat_any(&REDIRECTIONS)
            {
                return self.redirection(descriptor, operator, tokens, documents);
            }
            self.rest = start;
            if let Some(operator) = self.eat_any(&CONTROLS) {
                return tokens.control(operator);
            }
        }

        let word = self.word()?;
        self.skip_blanks();
        let has_command = !self.rest.starts_with(['-', ';', '\n']);
        match word.bare().filter(|_| tokens.expect == Expect::Command) {
            Some("[[") => tokens.test(self.conditional()?),
            // These change how a command runs, and not what it does.
            Some("time" | "coproc") if has_command => {}
            _ => tokens.word(word)?,
        }
        Ok(())
    }

    fn redirection(
        &mut self,
        descriptor: &str,
        operator: &'static str,
        tokens: &mut Tokens,
        documents: &mut Vec<Document>,
    ) -> Result<()> {
        self.skip_blanks();
        let start = self.rest;
        let word = self.word()?;
        if !matches!(operator, "<<" | "<<-") {
            tokens.redirect(descriptor, operator, word);
            return Ok(());
        }

        let (delimiter, quoted) = match word.parts.as_slice() {
            [Part::Quoted(text)] => (text.clone(), true),
            _ => {
                let written = self.since(start).replace("\\\n", "");
                let delimiter = written.replace(['\'', '"', '\\'], "");
                let quoted = delimiter != written;
                (delimiter, quoted)
            }
        };
        documents.push(Document {
            delimiter,
            expands: !quoted,
            strips_tabs: operator == "<<-",
            // To the grammar, a here-document is a here-string.
            word_index: tokens.redirect(descriptor, "<<<", Word::default()),
        });
        Ok(())
    }

    /// Reads a here-document's body. As in bash, the end of the text ends it too.
    fn document(&mut self, document: &Document, end: End) -> Result<Word> {
        let (text, start) = (self.rest, self.offset());
        let mut body = "";
        while !self.rest.is_empty() {
            if document.strips_tabs {
                self.take_while(|c| c == '\t');
            }
            let line_start = self.rest;
            let line = self.take(self.rest.find('\n').map_or(self.rest.len(), |at| at + 1));
            match line.strip_prefix(&document.delimiter) {
                Some("" | "\n") => break,
                Some(after) if end == End::Parenthesis && after.starts_with(')') => {
                    self.rest = line_start;
                    self.take(document.delimiter.len());
                    break;
                }
                _ => body = self.since(text),
            }
        }
        let mut reader = self.piece(body, start);
        let (mut parts, spans) = match document.expands {
            true => (reader.parts(Context::Document)?, reader.spans),
            false => (vec![Part::Quoted(body.into())], vec![Span::Text(start..reader.end)]),
        };
        if document.strips_tabs {
            strip_tabs(&mut parts);
        }
        Ok(Word { parts, spans, ..Word::default() })
    }

    /// Reads the rest of a `[[ … ]]`, in which only substitutions can do anything.
    fn conditional(&mut self) -> Result<Word> {
        let mut parts = Vec::new();
        loop {
            self.skip_blanks();
            match self.peek() {
                None => return Err(Unreadable::Unclosed("a `[[`")),
                Some(c) if ends_word(c) && !self.at_process_substitution() => {
                    self.next_char();
                }
                Some(_) => match self.word()? {
                    word if word.bare() == Some("]]") => return Ok(Expansion::Opaque(parts).into()),
                    word => parts.extend(word.parts),
                },
            }
        }
    }
}

/// Removes the tabs that start the lines of a here-document.
fn strip_tabs(parts: &mut [Part]) {
    let mut starts_line = true;
    for part in parts {
        match part {
            Part::Quoted(text) => text.retain(|c| {
                let is_indent = starts_line && c == '\t';
                starts_line = is_indent || c == '\n';
                !is_indent
            }),
            _ => starts_line = false,
        }
    }
}
