//! Reads what a `$` or a backquote starts.

use super::reader::Reader;
use super::script::End;
use super::words::Context;
use super::{Expansion, Parameter, Span, Word, is_name_char};
use crate::shell::limits::{Result, Unreadable};

/// How far to look for the `))` that tells arithmetic from two subshells.
const MAX_ARITHMETIC_BYTES: usize = 512;
const SPECIAL_PARAMETERS: [&str; 7] = ["@", "*", "#", "?", "$", "!", "-"];
const OPERATORS: [&str; 12] = [":-", ":=", ":?", ":+", "-", "=", "?", "+", "%%", "%", "##", "#"];

impl<'text> Reader<'text, '_> {
    /// Reads what follows a `$`, or nothing if that is a plain dollar sign.
    pub(super) fn expansion(&mut self, quoted: bool) -> Result<Option<Expansion>> {
        let expansion = if let Some(arithmetic) = self.arithmetic()? {
            arithmetic
        } else if self.eat("(") {
            Expansion::Command(self.script(End::Parenthesis)?)
        } else if self.eat("{") {
            self.braced_parameter(quoted)?
        } else {
            let name = match self.peek() {
                Some('0'..='9') => self.take(1),
                _ => self.parameter_name(),
            };
            if name.is_empty() {
                return Ok(None);
            }
            Expansion::Parameter(Parameter { name: name.to_owned(), ..Parameter::default() })
        };
        self.budget.token()?;
        Ok(Some(expansion))
    }

    /// Reads `((…))`, if that comes next.
    pub(super) fn arithmetic(&mut self) -> Result<Option<Expansion>> {
        let Some(inside) = self.rest.strip_prefix("((") else {
            return Ok(None);
        };
        let mut open = 1_usize;
        let end = inside.bytes().take(MAX_ARITHMETIC_BYTES).position(|byte| {
            open = open + usize::from(byte == b'(') - usize::from(byte == b')');
            open == 0
        });
        let halves = end.and_then(|end| inside.split_at_checked(end));
        let Some((expression, Some(rest))) = halves.map(|(a, b)| (a, b.strip_prefix("))"))) else {
            return Ok(None);
        };
        let start = self.offset() + "((".len();
        self.rest = rest;
        Ok(Some(Expansion::Arithmetic(self.piece(expression, start).parts(Context::Document)?)))
    }

    /// Reads up to the closing backquote.
    pub(super) fn backquotes(&mut self, context: Context) -> Result<Expansion> {
        self.budget.token()?;
        let (mut script, mut spans) = (String::new(), Vec::new());
        loop {
            let start = self.offset();
            script.push_str(self.take_while(|c| !matches!(c, '`' | '\\')));
            let end = self.offset();
            spans.push(Span::Text(start..end));
            if self.next_char().ok_or(Unreadable::Unclosed("a backquote"))? == '`' {
                return Ok(Expansion::Backquoted(script, Word { spans, ..Word::default() }));
            }
            let escaped = match context == Context::DoubleQuotes && self.eat("\"") {
                true => "\"",
                false => self.eat_any(&["`", "$", "\\"]).unwrap_or("\\"),
            };
            script.push_str(escaped);
            spans.extend(escaped.chars().map(|c| Span::Escape(end..self.offset(), c)));
        }
    }

    fn braced_parameter(&mut self, quoted: bool) -> Result<Expansion> {
        // Newer shells run `${ command; }`.
        if self.rest.starts_with([' ', '\t', '\n', '|']) {
            return Err(Unreadable::Syntax);
        }
        let name = self.parameter_name().to_owned();
        let index = self
            .eat("[")
            .then(|| self.take_while(|c| c.is_ascii_digit() || matches!(c, '@' | '*')).to_owned());
        let is_plain = index.is_none() || self.eat("]");
        let operator = self.eat_any(&OPERATORS).unwrap_or_default();
        let operand = self.parts(Context::Operand { quoted })?;
        Ok(if is_plain && (!operator.is_empty() || operand.is_empty()) {
            Expansion::Parameter(Parameter { name, index, operator, operand })
        } else {
            Expansion::Opaque(operand)
        })
    }

    fn parameter_name(&mut self) -> &'text str {
        self.eat_any(&SPECIAL_PARAMETERS).unwrap_or_else(|| self.take_while(is_name_char))
    }
}
