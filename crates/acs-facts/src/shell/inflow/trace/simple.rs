//! What one program does with its words and its input.

use super::{Fate, Trace};
use crate::secrets::mentions_secret_file;
use crate::shell::inflow::literal::Literal;
use crate::shell::inflow::roles::{Role, announces_code, edits_in_place};
use crate::shell::programs;
use crate::shell::syntax::Word;
use crate::shell::walk::Field;

impl Trace<'_> {
    pub(super) fn simple(&mut self, words: &[Word], flows: bool) -> bool {
        let (prefix, command) = self.split(words);
        if let Some(value) = set_by_dotenv(prefix.iter().chain(&command)) {
            self.data(value, 0);
        }
        let role = command.first().map(|program| Role::of(&program.text));
        let prints_environment = flows && role == Some(Role::Printer);
        prefix.iter().rev().for_each(|word| self.assignment(word, prints_environment));
        let Some(((program, args), role)) = command.split_first().zip(role) else {
            return false;
        };
        self.expansions(&program.word.parts, Fate::Run);
        self.names.run.extend(program.text.strip_prefix("./").map(str::to_owned));

        if self.names.functions.contains(&program.text) {
            if flows {
                self.names.sources.insert(program.text.clone());
            }
            self.words(args, self.is_written("@"));
            return flows;
        }
        match role {
            Role::Reader => {
                self.words(args, false);
                self.is_written("REPLY") || args.iter().any(|name| self.is_written(&name.text))
            }
            Role::Declaration => {
                args.iter().for_each(|word| self.assignment(word, false));
                false
            }
            Role::Printer => {
                let is_option =
                    |arg: &&Literal<'_>| arg.text.starts_with('-') && arg.text.len() < 4;
                let options = args.iter().take_while(is_option).count();
                self.words(args.get(options..).unwrap_or_default(), flows);
                flows
            }
            Role::Writer => {
                self.words(args, false);
                flows || args.iter().any(|path| self.is_destination(path))
            }
            Role::Copier => {
                let flows = args.last().is_some_and(|path| self.is_destination(path));
                self.files(args, flows)
            }
            Role::Editor | Role::Interpreter => self.code(role, args, flows),
            Role::Shell => self.shell(args, flows),
            Role::Runner => self.words(args, false),
            Role::Filter => {
                // `docker exec -i web tee .env`
                let mut written = args.iter().skip_while(|arg| Role::of(&arg.text) != Role::Writer);
                let is_passed_on = written.any(|path| mentions_secret_file(&path.text));
                self.files(args, flows) || is_passed_on
            }
        }
    }

    fn shell(&mut self, args: &[Literal<'_>], flows: bool) -> bool {
        // What follows `-c SCRIPT` is the script's arguments.
        let end = args.iter().position(|arg| arg.text.ends_with('c') && announces_code(&arg.text));
        let (scripts, values) = end
            .filter(|_| self.is_written("@"))
            .and_then(|option| args.split_at_checked(option + 2))
            .unwrap_or((args, &[]));
        self.values(values);
        scripts.iter().fold(false, |takes_input, arg| {
            self.names.run.insert(arg.text.trim_start_matches("./").to_owned());
            self.inner(arg, true, flows) | takes_input
        })
    }

    /// Arguments that are written to the file, but for the one that names it.
    fn values(&mut self, args: &[Literal<'_>]) {
        for arg in args {
            let is_file = !arg.text.contains([' ', '=']) && mentions_secret_file(&arg.text);
            self.word(arg, !is_file);
        }
    }

    /// A here-document or a here-string.
    pub(super) fn input(&mut self, program: &str, text: &Literal<'_>, is_taken: bool, flows: bool) {
        let is_written = match Role::of(program) {
            Role::Shell if !is_taken => {
                self.inner(text, true, flows);
                return;
            }
            Role::Interpreter => is_taken || flows || mentions_secret_file(&text.text),
            _ => is_taken,
        };
        self.word(text, is_written);
    }

    pub(super) fn program(&self, words: &[Word]) -> String {
        self.split(words).1.into_iter().next().map(|program| program.text).unwrap_or_default()
    }

    /// The assignments and wrappers, then the program and its arguments.
    fn split<'w>(&self, words: &'w [Word]) -> (Vec<Literal<'w>>, Vec<Literal<'w>>) {
        let mut prefix: Vec<_> = words.iter().map(|word| Literal::new(word, self.source)).collect();
        let assignments = words.iter().take_while(|word| word.assigned_name().is_some()).count();
        let argv: Vec<_> =
            prefix.iter().skip(assignments).map(|word| Field::new(&word.text)).collect();
        let command = prefix.split_off(assignments + programs::wrapping(&argv));
        (prefix, command)
    }

    fn assignment(&mut self, word: &Literal<'_>, is_printed: bool) {
        match word.word.assigned_name() {
            Some(name) if is_printed || self.is_written(name) => {
                self.data(word, word.text.find('=').map_or(0, |at| at + 1));
            }
            _ => _ = self.word(word, false),
        }
    }

    fn words(&mut self, words: &[Literal<'_>], are_written: bool) -> bool {
        words.iter().fold(false, |takes_input, word| self.word(word, are_written) | takes_input)
    }

    fn files(&mut self, args: &[Literal<'_>], flows: bool) -> bool {
        if flows {
            args.iter().for_each(|path| self.file(path));
        }
        flows || self.words(args, false)
    }

    /// Inline code counts as data, since nothing here can tell one from the other in it.
    fn code(&mut self, role: Role, args: &[Literal<'_>], flows: bool) -> bool {
        let is_operand = |arg: &Literal<'_>| !arg.text.is_empty() && !arg.text.starts_with('-');
        let first_operand = args.iter().position(is_operand).filter(|_| role == Role::Editor);
        let edits = args.iter().any(|arg| edits_in_place(&arg.text))
            && (args.iter().any(|arg| mentions_secret_file(&arg.text))
                || args.last().is_some_and(|path| self.is_destination(path)));

        let mut is_announced = false;
        for (index, arg) in args.iter().enumerate() {
            let attached = arg.text.split_once('=').filter(|(option, _)| announces_code(option));
            let is_code = is_operand(arg) && (is_announced || first_operand == Some(index));
            let names_file = role == Role::Interpreter && mentions_secret_file(&arg.text);
            let is_written = flows || edits || names_file;
            match attached {
                Some((option, _)) if is_written => self.data(arg, option.len() + 1),
                _ => _ = self.word(arg, is_code && is_written),
            }
            is_announced = announces_code(&arg.text);
        }
        flows && role == Role::Editor
    }
}

/// The value in `dotenv -f FILE set NAME VALUE`.
fn set_by_dotenv<'l, 'w>(words: impl Iterator<Item = &'l Literal<'w>>) -> Option<&'l Literal<'w>> {
    words
        .skip_while(|word| !matches!(&*word.text, "dotenv" | "dotenvx"))
        .take_while(|word| !matches!(&*word.text, "run" | "--"))
        .skip_while(|word| word.text != "set")
        .nth(2)
}
