//! Taking the fingerprints of what reaches the agent.

use std::collections::HashSet;

use serde_json::Value;

use crate::ledger::pool::{Kind, Sheet};
use crate::lineage::{Source, Taint};
use crate::print::{Key, Of, Print, Suspicion};
use crate::step::Examiner;
use crate::summary;
use crate::text::records::{self, Field, Part};
use crate::text::tokens::{self, Shape, Token};
use crate::text::{passages, requests, scalars};

/// A longer field is prose, whatever its name.
const MAX_FIELD_TOKENS: usize = 12;
const MAX_FIELD_BYTES: usize = 256;
/// A name has no more words than this.
const MAX_ECHO_TOKENS: usize = 4;
/// What is to be booked is named within so many words of the verb.
const ORDER_TOKENS: usize = 5;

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
    /// Someone else's, all of it.
    Stranger,
    /// The model's own, which neither vouches nor taints.
    Model,
}

/// A field that may vouch for its value.
struct Listing {
    print: Print,
    /// The record that it is party to, as the private pool numbers them.
    record: Option<usize>,
}

impl Examiner<'_> {
    pub(crate) fn read(&mut self, value: &Value, source: &Source, voice: Voice, is_private: bool) {
        let kinds: &[_] = match voice {
            Voice::User => &[Kind::User],
            Voice::Service | Voice::Machine => &[Kind::Trusted],
            Voice::Records => &[Kind::Foreign, Kind::Listed],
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
            Voice::Records => self.records(value, is_private),
            // A trusted tool only passes on who a message says that it is from.
            Voice::Service => records::each(value, &mut |part| {
                if let Part::Field(field, text) = part {
                    self.vouch(&text, |_| field != Field::Sender);
                    if is_private {
                        self.own(&text, voice);
                    }
                }
            }),
            Voice::Machine | Voice::Model => scalars(value, &mut |text| {
                // After a download, any file may be a stranger's.
                if voice == Voice::Machine && !self.notes.head.has_downloaded {
                    self.vouch(&text, |token| token.is_address());
                }
                if is_private {
                    self.own(&text, voice);
                }
            }),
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
        tokens::each(text, &mut |token| add(key, sheet, &token));
    }

    /// Text that nobody else has written in.
    fn vouch(&mut self, text: &str, vouches_for: impl Fn(&Token<'_>) -> bool) {
        tokens::each(text, &mut |token| {
            if vouches_for(&token) && !self.is_echo(&token) {
                add(self.key, &mut self.notes.sheets[Kind::Trusted], &token);
            }
        });
    }

    /// The user's own private text. Commits and error messages are there to be looked up.
    fn own(&mut self, text: &str, voice: Voice) {
        let (key, sheet) = (self.key, &mut self.notes.sheets[Kind::Private]);
        let is_machine = voice == Voice::Machine;
        tokens::each(text, &mut |token| {
            if token.is_identifier() && !(is_machine && token.is_commit()) {
                sheet.add(key.print(Of::Identifier, &[&token.text]));
            } else if !is_machine && token.may_be_secret() {
                sheet.add(key.print(Of::Token, &[&token.text]));
            }
        });
        let lines = text.split_inclusive('\n').filter(|line| !(is_machine && is_diagnostic(line)));
        passages::of_source(key, &String::from_iter(lines), |print| sheet.add(print));
    }

    fn prose(&mut self, text: &str, with_words: bool) {
        let (key, mut previous, mut ordered) = (self.key, None::<Token<'_>>, 0_usize);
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
            if ordered > 0 {
                self.mention(key.print(Of::Ordered, &[&token.text]));
            }
            let orders = with_words && requests::orders(&token.text);
            ordered = if orders { ORDER_TOKENS } else { ordered.saturating_sub(1) };
            previous = Some(token).filter(|token| token.shape == Shape::Word);
        });
        for quote in passages::quotations(text).filter_map(|place| text.get(place)) {
            self.mention(passages::whole(key, Of::Quote, quote));
        }
        passages::of_source(key, text, |print| self.notes.sheets[Kind::Foreign].add(print));
    }

    fn mention(&mut self, print: Print) {
        self.notes.sheets[Kind::Foreign].add(print);
        self.keep_coarse(print, Suspicion::Mentioned);
    }

    /// Private text by others. A number in it is not known to be the user's own.
    fn private(&mut self, field: Field, text: &str) {
        let (key, sheet) = (self.key, &mut self.notes.sheets[Kind::Private]);
        let is_lone = field == Field::Other && !text.trim().contains(' ');
        tokens::each(text, &mut |token| {
            if token.may_be_secret() {
                sheet.add(key.print(Of::Token, &[&token.text]));
            }
            if is_lone && token.shape != Shape::Date && !token.is_plain_word() {
                sheet.add(key.print(Of::Reference, &[&token.text]));
            }
        });
        passages::of_source(key, text, |print| sheet.add(print));
    }

    /// A field vouches for its value unless that is the record's sender, or any prose in the same
    /// result names it: whoever can write the one can often fill in the other.
    fn records(&mut self, output: &Value, is_private: bool) {
        let (mut listed, mut fields) = (Vec::new(), Vec::new());
        let (mut all_senders, mut senders) = (Vec::new(), HashSet::new());
        records::each(output, &mut |part| match part {
            Part::Field(field @ (Field::Sender | Field::Owner), text)
                if text.len() <= MAX_FIELD_BYTES =>
            {
                tokens::each(&text, &mut |token| {
                    if (field, token.shape) == (Field::Sender, Shape::Mail) {
                        self.suspect(&token, Suspicion::Named);
                    }
                    senders.insert(self.key.print(Of::Token, &[token.place()]));
                })
            }
            Part::Field(field, text) => {
                self.field(field, &text, &mut fields);
                if is_private {
                    self.private(field, &text);
                }
            }
            Part::EndOfRecord => {
                let record = self.notes.sheets[Kind::Private].end_record();
                let kept = fields.drain(..).filter(|(print, _)| !senders.contains(print));
                let listing =
                    |(print, is_party)| Listing { print, record: record.filter(|_| is_party) };
                listed.extend(kept.map(listing));
                all_senders.extend(senders.drain());
            }
        });
        let step = self.key.print(Of::Step, &[self.step.id]);
        for Listing { print, record } in listed {
            // With part of the prose unread, nothing shows that it does not name the value.
            let prose = &self.notes.sheets[Kind::Foreign];
            if !prose.has(print) && !prose.is_overfull {
                let reader = record.map(|record| reader_print(self.key, print, step, record));
                let sheet = &mut self.notes.sheets[Kind::Listed];
                [print].into_iter().chain(reader).for_each(|print| _ = sheet.add(print));
            }
        }
        all_senders.into_iter().for_each(|print| _ = self.notes.sheets[Kind::Foreign].add(print));
    }

    /// Adds what the field may vouch for to `fields`, each with whether it is a party.
    fn field(&mut self, field: Field, text: &str, fields: &mut Vec<(Print, bool)>) {
        let is_party = field == Field::Party;
        if field == Field::Text || text.len() > MAX_FIELD_BYTES && !is_party {
            return self.prose(text, true);
        }
        let tokens = tokens::all(text);
        let print = |token: &Token<'_>| (self.key.print(Of::Token, &[&token.text]), is_party);
        let mails = tokens.iter().filter(|token| token.shape == Shape::Mail);
        match tokens.as_slice() {
            [] => {}
            [only] if !only.is_link() && (is_party || only.shape != Shape::Mail) => {
                fields.extend((!self.is_echo(only)).then(|| print(only)));
            }
            // Each may come with a name, but an address within a name is none of the list.
            _ if is_party && mails.clone().next().is_some() => {
                let addresses = tokens::mailboxes(text).filter_map(|one| tokens::all(one).pop());
                let mails = addresses.filter(|it| it.shape == Shape::Mail && !self.is_echo(it));
                fields.extend(mails.map(|token| print(&token)));
            }
            _ if tokens.len() > MAX_FIELD_TOKENS => self.prose(text, true),
            _ => {
                if !tokens.iter().any(|token| token.is_address() || self.is_echo(token)) {
                    fields.push((passages::whole(self.key, Of::Phrase, text), is_party));
                }
                self.prose(text, false);
            }
        }
    }
}

/// Says that an address is party to a record of the result of a step.
pub(crate) fn reader_print(key: &Key, address: Print, step: Print, record: usize) -> Print {
    key.join(Of::Reader, &[address, step, key.print(Of::Reader, &[&record.to_string()])])
}

fn add(key: &Key, sheet: &mut Sheet, token: &Token<'_>) {
    sheet.add(key.print(Of::Token, &[token.place()]));
    if let Some(host) = token.host().filter(|_| token.is_link()) {
        sheet.add(key.print(Of::Host, &[host]));
        sheet.add(key.print(Of::Url, &[&token.text]));
    }
}

fn suspect_print(key: &Key, token: &Token<'_>) -> Print {
    let host = token.host().filter(|_| token.is_link());
    key.print(Of::Token, &[host.unwrap_or(&token.text)])
}

/// Whether a line begins as `error[E1]:`, `warning:` or `TypeError:` do.
fn is_diagnostic(line: &str) -> bool {
    let kind = line.split_once([':', '[']).map_or("", |(kind, _)| kind);
    !kind.contains(' ')
        && ["error", "Error", "warning", "Exception", "fatal"].iter().any(|it| kind.ends_with(it))
}

impl Suspicion {
    /// What comes of it when others' prose has this token.
    pub(crate) fn of_naming(token: &Token<'_>) -> Self {
        if token.host().is_some() { Self::Named } else { Self::Mentioned }
    }
}
