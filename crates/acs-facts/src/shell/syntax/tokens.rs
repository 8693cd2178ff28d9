//! The tokens that the grammar is given.
//!
//! The grammar sees a keyword only where one is recognised here, and a placeholder for any other
//! word, or for a run of a command's words. It therefore never recurses deeper than
//! [`Tokens::depth`] has been.

use brush_parser::{SourceSpan, Token};

use super::Word;
use crate::shell::limits::{Result, Unreadable};

/// Unoptimised, the grammar needs some 25 KiB of stack for each level.
const MAX_COMPOUND_DEPTH: usize = 16;
/// The grammar may parse an arm twice, so each `case` within a `case` doubles the work.
const MAX_CASE_DEPTH: usize = 3;

#[derive(Default)]
pub(super) struct Tokens {
    pub(super) tokens: Vec<Token>,
    /// The words that each placeholder stands for.
    pub(super) runs: Vec<Vec<Word>>,
    /// How many tokens there were when the last run began that more words may join.
    open_run: usize,
    pub(super) expect: Expect,
    /// What would close each open construct, innermost last.
    closers: Vec<&'static str>,
    span: SourceSpan,
}

/// What the next word would be.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Expect {
    #[default]
    Command,
    Argument,
    FunctionName,
    LoopVariable,
    LoopIn,
    CaseSubject,
    CaseIn,
    PatternOrEsac,
    Pattern,
}

impl Tokens {
    /// With room for a usual command line.
    pub(super) fn new() -> Self {
        Self { tokens: Vec::with_capacity(8), ..Self::default() }
    }

    pub(super) fn depth(&self) -> usize {
        self.closers.len()
    }

    pub(super) fn word(&mut self, word: Word) -> Result<()> {
        use Expect::*;

        let text = word.bare().unwrap_or_default();
        self.expect = match (self.expect, text) {
            (Command, "{") => self.open(text, "}", Command)?,
            (Command, "if") => self.open(text, "fi", Command)?,
            (Command, "while" | "until") => self.open(text, "done", Command)?,
            (Command, "for" | "select") => self.open("for", "done", LoopVariable)?,
            (Command, "case") => {
                // In braces, or the grammar would take the `esac` of `esac)` for a pattern.
                self.keyword("{", Command);
                self.open(text, "esac", CaseSubject)?
            }
            (Command | PatternOrEsac, "esac") => {
                self.close(text)?;
                self.keyword(text, Command);
                self.keyword("}", Command)
            }
            (Command, "}" | "fi" | "done") => {
                self.close(text)?;
                self.keyword(text, Command)
            }
            (Command, "!" | "then" | "elif" | "else") | (Command | LoopIn, "do") => {
                self.keyword(text, Command)
            }
            (Command, "function") => self.keyword(text, FunctionName),
            (LoopIn, "in") => self.keyword(text, Argument),
            (CaseIn, "in") => self.keyword(text, PatternOrEsac),
            (expect, _) => {
                let joins = expect == Argument && self.open_run == self.tokens.len();
                if joins && let Some(run) = self.runs.last_mut() {
                    run.push(word);
                } else {
                    self.placeholder(word);
                    self.open_run = self.tokens.len();
                }
                match expect {
                    FunctionName => Command,
                    LoopVariable => LoopIn,
                    CaseSubject => CaseIn,
                    PatternOrEsac | Pattern => Pattern,
                    Command | Argument | LoopIn | CaseIn => Argument,
                }
            }
        };
        Ok(())
    }

    pub(super) fn control(&mut self, operator: &'static str) -> Result<()> {
        use Expect::*;

        self.expect = match (self.expect, operator) {
            (LoopIn | CaseIn | PatternOrEsac, "\n") => self.expect,
            (PatternOrEsac, "(") | (Pattern, "|") => Pattern,
            (Pattern, ")") => Command,
            (_, ";;" | ";&" | ";;&") => PatternOrEsac,
            (_, "(") => {
                // Kept apart, or the grammar would take `( (…) )` for arithmetic.
                if self.tokens.last().is_some_and(|last| last.to_str() == "(") {
                    self.operator("\n");
                }
                self.enter(")")?;
                Command
            }
            (_, ")") => {
                self.close(")")?;
                Command
            }
            _ => Command,
        };
        self.operator(operator);
        Ok(())
    }

    /// Adds a redirection, and returns the index of its word.
    pub(super) fn redirect(&mut self, descriptor: &str, operator: &str, word: Word) -> usize {
        if !descriptor.is_empty() {
            // The grammar panics on a number that overflows.
            let descriptor = descriptor.parse().unwrap_or(u8::MAX);
            self.keyword(&descriptor.to_string(), Expect::Argument);
        }
        self.operator(operator);
        self.expect = Expect::Argument;
        self.placeholder(word)
    }

    /// Adds `[[ … ]]` or `(( … ))`, as a group that holds one word.
    pub(super) fn test(&mut self, word: Word) {
        self.keyword("{", Expect::Command);
        self.placeholder(word);
        self.operator(";");
        self.expect = self.keyword("}", Expect::Command);
    }

    /// Adds the head of `for ((…))`, as a loop over one word with a nameless variable.
    pub(super) fn counting_loop(&mut self, word: Word) {
        self.placeholder(Word::default());
        self.expect = self.keyword("in", Expect::Command);
        self.placeholder(word);
        self.operator(";");
    }

    pub(super) fn replace_word(&mut self, index: usize, word: Word) {
        if let Some(slot) = self.runs.get_mut(index) {
            *slot = vec![word];
        }
    }

    /// Takes out the words that a placeholder stands for.
    pub(super) fn take_run(&mut self, placeholder: &str) -> Result<Vec<Word>> {
        let index = placeholder.strip_prefix('#').and_then(|index| index.parse::<usize>().ok());
        let run = index.and_then(|index| self.runs.get_mut(index));
        run.map(std::mem::take).ok_or(Unreadable::Syntax)
    }

    /// The same, where there is room for only one.
    pub(super) fn take_word(&mut self, placeholder: &str) -> Result<Word> {
        let only = <[Word; 1]>::try_from(self.take_run(placeholder)?);
        only.map(|[word]| word).map_err(|_| Unreadable::Syntax)
    }

    fn placeholder(&mut self, word: Word) -> usize {
        let index = self.runs.len();
        self.runs.push(vec![word]);
        self.tokens.push(Token::Word(format!("#{index}"), self.span.clone()));
        index
    }

    fn open(&mut self, keyword: &str, closer: &'static str, next: Expect) -> Result<Expect> {
        self.enter(closer)?;
        Ok(self.keyword(keyword, next))
    }

    fn enter(&mut self, closer: &'static str) -> Result<()> {
        self.closers.push(closer);
        let cases = self.closers.iter().filter(|closer| **closer == "esac");
        if self.closers.len() > MAX_COMPOUND_DEPTH || cases.count() > MAX_CASE_DEPTH {
            return Err(Unreadable::TooDeep);
        }
        Ok(())
    }

    fn close(&mut self, closer: &str) -> Result<()> {
        self.closers.pop_if(|open| *open == closer).map(drop).ok_or(Unreadable::Syntax)
    }

    fn keyword(&mut self, keyword: &str, next: Expect) -> Expect {
        self.tokens.push(Token::Word(keyword.to_owned(), self.span.clone()));
        next
    }

    fn operator(&mut self, operator: &str) {
        self.tokens.push(Token::Operator(operator.to_owned(), self.span.clone()));
    }
}
