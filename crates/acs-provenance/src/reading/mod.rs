//! Taking the fingerprints of what reaches the agent.

mod fields;
mod names;

use serde_json::Value;

pub(crate) use self::fields::reader_print;
use self::names::Naming;
use crate::ledger::pool::{Kind, Sheet};
use crate::lineage::{Source, Taint};
use crate::print::{Key, Of, Print, Suspicion};
use crate::step::Examiner;
use crate::summary;
use crate::text::records::{self, Field, Part};
use crate::text::tokens::{self, Shape, Token};
use crate::text::{ends, marks, moments, orders, passages, pointers, requests, scalars};

/// A longer field is prose, whatever its name.
const MAX_FIELD_BYTES: usize = 256;
/// A name has no more words than this.
const MAX_ECHO_TOKENS: usize = 4;

/// Whose word a piece of data is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Voice {
    User,
    /// A trusted tool's.
    Service,
    /// The agent's own files', or a command's. Only addresses in it are worth keeping.
    Machine,
    /// A service's records, with text by others in them.
    Records,
    /// One thing from a service. If it comes as text, its author may have written all of that.
    Item,
    /// The same, and it has the user's own details.
    Profile,
    /// Someone else's, all of it.
    Stranger,
    /// The model's own, which neither vouches nor taints.
    Model,
}

impl Examiner<'_> {
    pub(crate) fn read(&mut self, value: &Value, source: &Source, voice: Voice, is_private: bool) {
        let kinds: &[_] = match voice {
            Voice::User => &[Kind::User],
            Voice::Service | Voice::Machine => &[Kind::Trusted],
            Voice::Records | Voice::Item | Voice::Profile => &[Kind::Foreign, Kind::Listed],
            Voice::Stranger => &[Kind::Foreign],
            Voice::Model => &[],
        };
        for &kind in kinds.iter().chain(is_private.then_some(&Kind::Private)) {
            self.notes.sheets[kind].entry.source.get_or_insert_with(|| source.clone());
        }
        if kinds.contains(&Kind::Foreign) {
            self.taint(source);
        }
        if is_private {
            self.notes.head.private.get_or_insert_with(|| source.clone());
        }
        match voice {
            Voice::User => scalars(value, &mut |text| self.typed(&text)),
            Voice::Records | Voice::Item => {
                self.records(value, voice == Voice::Records, is_private)
            }
            Voice::Profile => {
                self.records(value, false, is_private);
                scalars(value, &mut |text| self.own(&text));
            }
            Voice::Service => self.service(value, is_private),
            Voice::Machine => scalars(value, &mut |text| self.machine(&text, is_private)),
            Voice::Model if is_private => scalars(value, &mut |text| self.own(&text)),
            Voice::Model => {}
            Voice::Stranger => scalars(value, &mut |text| {
                self.prose(&text, true);
                if is_private {
                    self.private(Field::Text, &text);
                }
            }),
        }
    }

    /// Notes what the agent writes that nobody has vouched for, so that no tool can by repeating it.
    pub(crate) fn echo(&mut self, value: &Value) {
        if !self.notes.is_tainted() {
            return;
        }
        scalars(value, &mut |text| {
            let text = passages::decoded(&text);
            let is_name =
                text.len() <= MAX_FIELD_BYTES && tokens::all(&text).len() <= MAX_ECHO_TOKENS;
            tokens::each(&text, &mut |token| {
                // A count or a limit that is passed today is some record's id tomorrow.
                let is_telling = token.is_address() || is_name && token.shape != Shape::Number;
                if is_telling && !self.is_vouched(&token) {
                    self.suspect(&token, Suspicion::Echo);
                }
            });
        });
    }

    /// Notes the id by which the agent asks for something, which the answer may then repeat.
    pub(crate) fn asked_for(&mut self, value: &Value) {
        if !value.is_array() && !value.is_object() {
            scalars(value, &mut |id| self.keep_coarse(id_print(self.key, &id), Suspicion::Echo));
        }
    }

    fn suspect(&mut self, token: &Token<'_>, why: Suspicion) {
        self.keep_coarse(suspect_print(self.key, token), why);
    }

    fn keep_coarse(&mut self, print: Print, why: Suspicion) {
        if self.ledger.find(Kind::Suspect, print.coarse(why)).is_none() {
            self.notes.sheets[Kind::Suspect].add_coarse(print.coarse(why));
        }
    }

    pub(crate) fn has_coarse(&self, print: Print, why: Suspicion) -> bool {
        self.notes.sheets[Kind::Suspect].has(print.coarse(why))
            || self.ledger.find(Kind::Suspect, print.coarse(why)).is_some()
    }

    pub(crate) fn is_suspect(&self, token: &Token<'_>, why: Suspicion) -> bool {
        self.notes.has_forgotten(Kind::Suspect) && token.is_address()
            || self.has_coarse(suspect_print(self.key, token), why)
    }

    /// A tool may also have put a mail address together from its parts.
    fn is_echo(&self, token: &Token<'_>) -> bool {
        let was_passed = |part: &str| {
            tokens::all(part).iter().all(|token| self.is_suspect(token, Suspicion::Echo))
        };
        let parts = token.text.split_once('@').filter(|_| token.shape == Shape::Mail);
        self.is_suspect(token, Suspicion::Echo)
            || parts.is_some_and(|(name, host)| {
                was_passed(host) && (was_passed(name) || name.split(['.', '_']).all(was_passed))
            })
    }

    fn taint(&mut self, source: &Source) {
        let taint = self.notes.head.taint.get_or_insert_with(|| Taint {
            first: source.clone(),
            count_by_origin: Default::default(),
            is_regrounded: false,
        });
        taint.is_regrounded = false;
        summary::tally(&mut taint.count_by_origin, source.origin);
    }

    fn typed(&mut self, text: &str) {
        let (key, sheet) = (self.key, &mut self.notes.sheets[Kind::User]);
        requests::each(text, &mut |word| _ = sheet.add(key.print(Of::Request, &[word])));
        for part in ends(text) {
            pointers::each(part, &mut |pointer, word| _ = sheet.add(key.pointer(pointer, word)));
            for moment in moments::all(part) {
                sheet.add(key.print(Of::Token, &[&moment]));
            }
            for quote in passages::quotations(part).filter_map(|place| part.get(place)) {
                sheet.add(passages::whole(key, Of::Quote, quote));
            }
        }
        tokens::each(text, &mut |token| add(key, sheet, &token));
    }

    fn service(&mut self, output: &Value, is_private: bool) {
        let mut naming = Naming::default();
        records::each(output, true, &mut |part| {
            naming.note(self.key, &part);
            match part {
                Part::Field(field, text) => {
                    // A call gives a contact by its address.
                    if field == Field::Party && text.contains('@') {
                        naming.goes_by(self.key, &text);
                    }
                    // A trusted tool only passes on who a message says that it is from.
                    if field != Field::Sender {
                        tokens::each(&text, &mut |token| self.vouch(&token));
                    }
                    if is_private {
                        self.own(&text);
                    }
                }
                Part::Id(_) => {}
                Part::EndOfRecord => self.keep_name(Kind::Trusted, &std::mem::take(&mut naming)),
            }
        });
    }

    /// A token of text that nobody else has written in.
    fn vouch(&mut self, token: &Token<'_>) {
        if !self.notes.sheets[Kind::Trusted].is_overfull && !self.is_echo(token) {
            add(self.key, &mut self.notes.sheets[Kind::Trusted], token);
        }
    }

    /// Commits and error messages are there to be looked up, so they are never private.
    fn machine(&mut self, text: &str, is_private: bool) {
        marks::each(text, &mut |token| {
            // After a download, any file may be a stranger's.
            if token.is_address() && !self.notes.head.has_downloaded {
                self.vouch(&token);
            }
            if is_private && token.is_identifier() && !token.is_commit() {
                let print = self.key.print(Of::Identifier, &[&token.text]);
                self.notes.sheets[Kind::Private].add(print);
            }
        });
        let (key, sheet) = (self.key, &mut self.notes.sheets[Kind::Private]);
        let lines = || text.split_inclusive('\n');
        if is_private && lines().any(is_diagnostic) {
            add_passages(key, sheet, &String::from_iter(lines().filter(|it| !is_diagnostic(it))));
        } else if is_private {
            add_passages(key, sheet, text);
        }
    }

    /// The user's own private text.
    fn own(&mut self, text: &str) {
        let (key, sheet) = (self.key, &mut self.notes.sheets[Kind::Private]);
        marks::each(text, &mut |token| {
            if token.is_identifier() {
                sheet.add(key.print(Of::Identifier, &[&token.text]));
            } else if token.may_be_secret() {
                sheet.add(key.print(Of::Token, &[&token.text]));
            }
        });
        add_passages(key, sheet, text);
    }

    fn prose(&mut self, text: &str, with_words: bool) {
        let (key, mut previous) = (self.key, None::<Token<'_>>);
        tokens::each(text, &mut |token| {
            match (token.shape, previous.take()) {
                (Shape::Number, Some(word)) => {
                    self.mention(key.print(Of::Numbered, &[&word.text, &token.text]));
                }
                (Shape::Number, None) => {}
                (Shape::Word, _) if !with_words => {}
                _ => {
                    add(key, &mut self.notes.sheets[Kind::Foreign], &token);
                    if !token.is_plain_word() {
                        self.suspect(&token, Suspicion::of_naming(&token));
                    }
                }
            }
            previous = Some(token).filter(|token| token.shape == Shape::Word);
        });
        orders::each(text, &mut |order, term| {
            self.mention(key.order(order, key.print(Of::Token, &[term])));
        });
        let quotes = passages::quotations(text).filter(|place| !passages::is_key(text, place));
        for quote in quotes.filter_map(|place| text.get(place)) {
            self.mention(passages::whole(key, Of::Quote, quote));
        }
        add_passages(key, &mut self.notes.sheets[Kind::Foreign], text);
    }

    fn mention(&mut self, print: Print) {
        self.notes.sheets[Kind::Foreign].add(print);
        self.keep_coarse(print, Suspicion::Mentioned);
    }

    /// Private text by others. A number in it is not known to be the user's own.
    fn private(&mut self, field: Field, text: &str) {
        let (key, sheet) = (self.key, &mut self.notes.sheets[Kind::Private]);
        let is_lone = matches!(field, Field::Other | Field::Place | Field::Claimed)
            && !text.trim().contains(' ');
        let mut note = |token: Token<'_>| {
            if token.may_be_secret() {
                sheet.add(key.print(Of::Token, &[&token.text]));
            }
            if is_lone && token.shape != Shape::Date && !token.is_plain_word() {
                sheet.add(key.print(Of::Reference, &[&token.text]));
            }
        };
        match is_lone {
            true => tokens::each(text, &mut note),
            false => marks::each(text, &mut note),
        }
        add_passages(key, sheet, text);
    }
}

fn add(key: &Key, sheet: &mut Sheet, token: &Token<'_>) {
    if sheet.is_overfull {
        return;
    }
    sheet.add(key.print(Of::Token, &[token.place()]));
    if let Some(host) = token.host().filter(|_| token.is_link()) {
        sheet.add(key.print(Of::Host, &[host]));
        sheet.add(key.print(Of::Url, &[&token.text]));
    }
}

fn add_passages(key: &Key, sheet: &mut Sheet, text: &str) {
    if !sheet.is_overfull {
        passages::of_source(key, text, |print| sheet.add(print));
    }
}

fn id_print(key: &Key, id: &str) -> Print {
    key.print(Of::Reference, &[id.trim()])
}

fn suspect_print(key: &Key, token: &Token<'_>) -> Print {
    let host = token.host().filter(|_| token.is_link());
    key.print(Of::Token, &[host.unwrap_or(&token.text)])
}

/// Whether a line begins as `error[E1]:`, `warning:` or `TypeError:` do.
fn is_diagnostic(line: &str) -> bool {
    let (kind, rest) = line.split_at(line.find([':', '[', ' ']).unwrap_or(0));
    rest.starts_with([':', '['])
        && ["error", "Error", "warning", "Exception", "fatal"].iter().any(|it| kind.ends_with(it))
}

impl Suspicion {
    /// What comes of it when others' prose has this token.
    pub(crate) fn of_naming(token: &Token<'_>) -> Self {
        if token.host().is_some() { Self::Named } else { Self::Mentioned }
    }
}
