//! Runs `brush-parser`'s grammar, and puts the words back into the tree that it returns.

use std::rc::Rc;

use brush_parser::{ParserOptions, ast};

use super::tokens::Tokens;
use super::{Command, Redirect, RedirectKind, RunsAfter, Word};
use crate::shell::limits::{Result, Unreadable};

pub(super) fn parse(mut tokens: Tokens) -> Result<Command> {
    // With no keyword or operator among the words, there is no structure to find.
    if tokens.tokens.len() == 1
        && let Some(words) = tokens.runs.pop()
    {
        return Ok(Command::Simple(words));
    }
    let program = brush_parser::parse_tokens(&tokens.tokens, &ParserOptions::default())
        .map_err(|_| Unreadable::Syntax)?;
    Builder(tokens).sequence(program.complete_commands.iter().flat_map(|list| &list.0))
}

struct Builder(Tokens);

impl Builder {
    fn list(&mut self, list: &ast::CompoundList) -> Result<Command> {
        self.sequence(list.0.iter())
    }

    fn sequence<'a>(
        &mut self,
        items: impl Iterator<Item = &'a ast::CompoundListItem>,
    ) -> Result<Command> {
        let mut commands = Vec::new();
        for ast::CompoundListItem(chain, separator) in items {
            let chain = self.chain(chain)?;
            commands.push(match separator {
                ast::SeparatorOperator::Async => Command::Subshell(chain.into()),
                ast::SeparatorOperator::Sequence => chain,
            });
        }
        Ok(only_or(commands, Command::Sequence))
    }

    fn chain(&mut self, chain: &ast::AndOrList) -> Result<Command> {
        let first = self.pipeline(&chain.first)?;
        let mut rest = Vec::new();
        for link in &chain.additional {
            rest.push(match link {
                ast::AndOr::And(pipeline) => (RunsAfter::Success, self.pipeline(pipeline)?),
                ast::AndOr::Or(pipeline) => (RunsAfter::Failure, self.pipeline(pipeline)?),
            });
        }
        Ok(if rest.is_empty() { first } else { Command::Chain(first.into(), rest) })
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline) -> Result<Command> {
        let command = match pipeline.seq.as_slice() {
            [only] => self.command(only)?,
            stages => {
                Command::Pipeline(stages.iter().map(|it| self.command(it)).collect::<Result<_>>()?)
            }
        };
        Ok(if pipeline.bang { Command::Not(command.into()) } else { command })
    }

    fn command(&mut self, command: &ast::Command) -> Result<Command> {
        match command {
            ast::Command::Simple(simple) => self.simple(simple),
            ast::Command::Compound(compound, redirects) => {
                let command = self.compound(compound)?;
                self.redirected(command, redirects.iter().flat_map(|list| &list.0))
            }
            ast::Command::Function(function) => {
                let ast::FunctionBody(body, redirects) = &function.body;
                let body = self.compound(body)?;
                let body = self.redirected(body, redirects.iter().flat_map(|list| &list.0))?;
                Ok(Command::Function {
                    name: self.word(&function.fname)?.written,
                    body: Rc::new(body),
                })
            }
        }
    }

    fn simple(&mut self, simple: &ast::SimpleCommand) -> Result<Command> {
        let mut words = self.words(&simple.word_or_name)?;
        let mut redirects = Vec::new();
        let prefix = simple.prefix.iter().flat_map(|prefix| &prefix.0);
        for item in prefix.chain(simple.suffix.iter().flat_map(|suffix| &suffix.0)) {
            match item {
                ast::CommandPrefixOrSuffixItem::Word(run) => {
                    words.extend(self.0.take_run(&run.value)?)
                }
                ast::CommandPrefixOrSuffixItem::IoRedirect(redirect) => redirects.push(redirect),
                _ => return Err(Unreadable::Syntax),
            }
        }
        self.redirected(Command::Simple(words), redirects)
    }

    fn compound(&mut self, compound: &ast::CompoundCommand) -> Result<Command> {
        use ast::CompoundCommand::*;

        Ok(match compound {
            BraceGroup(group) => self.list(&group.list)?,
            Subshell(subshell) => Command::Subshell(self.list(&subshell.list)?.into()),
            IfClause(clause) => self.branches(clause)?,
            CaseClause(clause) => self.arms(clause)?,
            ForClause(clause) => Command::For {
                variable: self.0.take_word(&clause.variable_name)?.written,
                values: clause.values.as_ref().map(|values| self.words(values)).transpose()?,
                body: self.list(&clause.body.list)?.into(),
            },
            WhileClause(clause) => Command::While {
                condition: self.list(&clause.0)?.into(),
                body: self.list(&clause.1.list)?.into(),
            },
            UntilClause(clause) => Command::While {
                condition: Command::Not(self.list(&clause.0)?.into()).into(),
                body: self.list(&clause.1.list)?.into(),
            },
            // The tokens never spell these.
            Arithmetic(_) | ArithmeticForClause(_) | Coprocess(_) | ExtendedTest(_) => {
                return Err(Unreadable::Syntax);
            }
        })
    }

    fn branches(&mut self, clause: &ast::IfClauseCommand) -> Result<Command> {
        let mut branches = vec![(self.list(&clause.condition)?, self.list(&clause.then)?)];
        for branch in clause.elses.iter().flatten() {
            let condition = self.sequence(branch.condition.iter().flat_map(|list| &list.0))?;
            branches.push((condition, self.list(&branch.body)?));
        }
        Ok(Command::If(branches))
    }

    fn arms(&mut self, clause: &ast::CaseClauseCommand) -> Result<Command> {
        let mut words = vec![self.word(&clause.value)?];
        let mut arms = Vec::new();
        for arm in &clause.cases {
            words.extend(self.words(&arm.patterns)?);
            arms.push(self.sequence(arm.cmd.iter().flat_map(|list| &list.0))?);
        }
        Ok(Command::Case(words, arms))
    }

    fn redirected<'a>(
        &mut self,
        command: Command,
        redirects: impl IntoIterator<Item = &'a ast::IoRedirect>,
    ) -> Result<Command> {
        use ast::IoFileRedirectKind::{Append, Clobber, Read, Write};
        use ast::IoFileRedirectTarget::{Duplicate, Filename};
        use ast::IoRedirect::{File, HereString, OutputAndError};

        let mut kept = Vec::new();
        for redirect in redirects {
            let (kind, word) = match redirect {
                HereString(None | Some(0), word) => (RedirectKind::Text, word),
                File(None | Some(0), Read, Filename(word)) => (RedirectKind::Read, word),
                File(None | Some(1), Write | Clobber, Filename(word))
                | OutputAndError(word, false) => (RedirectKind::Write, word),
                File(None | Some(1), Append, Filename(word)) | OutputAndError(word, true) => {
                    (RedirectKind::Append, word)
                }
                HereString(_, word) | File(_, Read, Filename(word)) => (RedirectKind::Other, word),
                File(_, _, Filename(word) | Duplicate(word)) => (RedirectKind::Opened, word),
                // The `2>&1` that `|&` implies.
                _ => continue,
            };
            kept.push(Redirect { kind, word: self.word(word)? });
        }
        Ok(if kept.is_empty() { command } else { Command::Redirected(command.into(), kept) })
    }

    fn words<'a>(&mut self, runs: impl IntoIterator<Item = &'a ast::Word>) -> Result<Vec<Word>> {
        let mut words = Vec::new();
        for run in runs {
            words.extend(self.0.take_run(&run.value)?);
        }
        Ok(words)
    }

    fn word(&mut self, placeholder: &ast::Word) -> Result<Word> {
        self.0.take_word(&placeholder.value)
    }
}

/// The only command of a list, or else the list as `several` wraps it.
fn only_or(commands: Vec<Command>, several: fn(Vec<Command>) -> Command) -> Command {
    <[Command; 1]>::try_from(commands).map_or_else(several, |[only]| only)
}
