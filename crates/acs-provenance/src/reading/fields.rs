//! What the fields of records vouch for, when others can write in those records.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::names::Naming;
use super::{MAX_FIELD_BYTES, id_print};
use crate::ledger::pool::Kind;
use crate::print::{Key, Of, Print, Suspicion};
use crate::step::Examiner;
use crate::text::pointers::Pointer;
use crate::text::records::{self, Field, Part};
use crate::text::tokens::{self, Shape, Token};
use crate::text::{marks, passages};

/// A longer field is prose, whatever its name.
const MAX_FIELD_TOKENS: usize = 12;

#[derive(Default)]
struct Record {
    /// What its fields may vouch for, each with whether it is a party.
    fields: Vec<(Print, bool)>,
    senders: HashSet<Print>,
    naming: Naming,
    /// The links in its text.
    links: Vec<Print>,
    /// Its number in the private pool.
    number: Option<usize>,
    /// Its title or file name, if the user gave that in full.
    title: Option<Print>,
    /// Whether a field begins with a name that the user gave, as a contact's does.
    has_given_name: bool,
    /// Whether the user asked to read the links that a sender of it posted.
    has_wanted_sender: bool,
    /// Whether they asked to read those in its place.
    is_in_wanted_place: bool,
    /// Whether it is from a mail address. Its sender then chose whom it says that it is to.
    is_mailed: bool,
}

impl Examiner<'_> {
    /// A field vouches for its value unless that is the record's sender, or any prose in the same
    /// result names it: whoever can write the one can often fill in the other.
    pub(super) fn records(&mut self, output: &Value, is_listing: bool, is_private: bool) {
        let (mut all, mut record) = (Vec::new(), Record::default());
        records::each(output, is_listing, &mut |part| {
            record.naming.note(self.key, &part);
            let (field, text) = match part {
                Part::Field(field, text) => (field, text),
                Part::Id(_) => return,
                Part::EndOfRecord => {
                    record.number = self.notes.sheets[Kind::Private].end_record();
                    return all.push(std::mem::take(&mut record));
                }
            };
            self.note_pointers(field, &text, &mut record);
            match field {
                Field::Sender | Field::Owner if text.len() <= MAX_FIELD_BYTES => {
                    return self.sender(field, &text, &mut record);
                }
                Field::Claimed => self.claimed(&text, is_listing),
                _ => self.field(field, &text, &mut record.fields),
            }
            if is_private {
                self.private(field, &text);
            }
        });
        let mut titles = HashMap::new();
        all.iter().flat_map(|it| it.title).for_each(|it| *titles.entry(it).or_insert(0_usize) += 1);
        for record in &all {
            self.keep_name(Kind::Listed, &record.naming);
            // Anybody can give a record of theirs the title of another.
            self.list(record, record.title.is_some_and(|title| titles.get(&title) == Some(&1)));
        }
        let senders = all.into_iter().flat_map(|record| record.senders);
        senders.for_each(|print| _ = self.notes.sheets[Kind::Foreign].add(print));
    }

    fn list(&mut self, record: &Record, is_meant: bool) {
        let (key, mut prints) = (self.key, Vec::new());
        let (prose, step) =
            (&self.notes.sheets[Kind::Foreign], key.print(Of::Step, &[self.step.id]));
        for &(print, is_party) in &record.fields {
            // With part of the prose unread, nothing shows that it does not name the value.
            if record.senders.contains(&print) || prose.has(print) || prose.is_overfull {
                continue;
            }
            let number = record.number.filter(|_| is_party);
            let is_meant = is_meant || is_party && record.has_given_name;
            prints.push(print);
            prints.extend(number.map(|number| reader_print(key, print, step, number)));
            prints.extend(is_meant.then(|| key.join(Of::Meant, &[print])));
        }
        let is_by_wanted = record.has_wanted_sender && record.senders.len() == 1;
        let is_wanted = is_by_wanted || record.is_in_wanted_place && !record.is_mailed;
        let links = record.links.iter().filter(|_| is_wanted);
        prints.extend(links.map(|&link| key.join(Of::Meant, &[link])));
        prints.into_iter().for_each(|print| _ = self.notes.sheets[Kind::Listed].add(print));
    }

    fn sender(&mut self, field: Field, text: &str, record: &mut Record) {
        tokens::each(text, &mut |token| {
            if (field, token.shape) == (Field::Sender, Shape::Mail) {
                self.suspect(&token, Suspicion::Named);
            }
            record.is_mailed |= token.shape == Shape::Mail;
            record.senders.insert(self.key.print(Of::Token, &[token.place()]));
        });
    }

    /// It vouches for nothing. But a list has ids, and an answer has the one that was asked for.
    fn claimed(&mut self, id: &str, is_listing: bool) {
        let is_lone = matches!(tokens::all(id).as_slice(), [only] if only.host().is_none());
        if !is_lone || !is_listing && !self.has_coarse(id_print(self.key, id), Suspicion::Echo) {
            self.prose(&format!("id {id}"), true);
        }
    }

    fn note_pointers(&self, field: Field, text: &str, record: &mut Record) {
        let key = self.key;
        if field == Field::Text {
            for word in text.split_whitespace().filter(|word| word.contains('.')) {
                marks::each(word, &mut |token| {
                    if token.is_link() {
                        record.links.push(key.print(Of::Url, &[&token.text]));
                    }
                });
            }
            return;
        }
        if text.len() > MAX_FIELD_BYTES || field == Field::Claimed {
            return;
        }
        let tokens = tokens::all(text);
        if let [only] = tokens.as_slice() {
            match field {
                Field::Sender | Field::Owner => {
                    record.has_wanted_sender |= self.points(Pointer::Poster, &only.text);
                }
                Field::Place | Field::Party => {
                    record.is_in_wanted_place |= self.points(Pointer::Place, &only.text);
                }
                _ => {}
            }
        }
        if matches!(field, Field::Other | Field::Party) {
            let is_name = tokens.first().is_some_and(|it| self.points(Pointer::Name, &it.text));
            record.has_given_name |= is_name;
        }
        if field == Field::Other {
            let stem = text.rsplit_once('.').map_or(text, |(stem, _)| stem);
            let quotes = [text, stem].map(|title| passages::whole(key, Of::Quote, title));
            let is_quoted = quotes.iter().any(|&it| self.ledger.find(Kind::User, it).is_some());
            let is_file = |it: &Token<'_>| it.shape != Shape::Number && it.text.contains('.');
            let is_typed = matches!(tokens.as_slice(), [it] if is_file(it) && self.is_typed(it));
            let [_, title] = quotes;
            record.title = record.title.or((is_quoted || is_typed).then_some(title));
        }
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
