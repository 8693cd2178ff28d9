//! What a record is called. A call gives its id, but an order gives its name.

use crate::ledger::pool::Kind;
use crate::print::{Key, Of, Print};
use crate::step::Examiner;
use crate::text::orders;
use crate::text::records::{Field, Part};

/// A longer text is a body, and no subject.
const MAX_SUBJECT_BYTES: usize = 120;
const MAX_FIELD_WORDS: usize = 8;
const MAX_WORDS: usize = 48;
const MAX_IDS: usize = 4;

/// A record's ids, and the words of its short fields.
#[derive(Default)]
pub(super) struct Naming {
    ids: Vec<Print>,
    words: Vec<Print>,
}

impl Naming {
    pub(super) fn note(&mut self, key: &Key, part: &Part<'_>) {
        match part {
            Part::Id(id) => self.goes_by(key, id),
            Part::Field(Field::Text, text) if text.len() > MAX_SUBJECT_BYTES => {}
            Part::Field(Field::Text | Field::Other, text) if self.words.len() < MAX_WORDS => {
                // Unrelated addresses have words in common.
                let is_address = text.contains(['@', '/']) && !text.contains(' ');
                let words = orders::names(text).take(if is_address { 0 } else { MAX_FIELD_WORDS });
                self.words.extend(words.map(|word| key.print(Of::Token, &[&word])));
            }
            _ => {}
        }
    }

    pub(super) fn goes_by(&mut self, key: &Key, id: &str) {
        if self.ids.len() < MAX_IDS {
            self.ids.push(name_print(key, id));
        }
    }
}

impl Examiner<'_> {
    /// A later record with the same id, such as a review, adds to the name and cannot replace it.
    pub(super) fn keep_name(&mut self, kind: Kind, naming: &Naming) {
        for &id in &naming.ids {
            let mut words = self.ledger.find(kind, id).map_or(Vec::new(), |it| it.name().to_vec());
            for word in &naming.words {
                if words.len() < MAX_WORDS && !words.contains(word) {
                    words.push(*word);
                }
            }
            if !words.is_empty() {
                self.notes.sheets[kind].add_name(id, words);
            }
        }
    }

    /// The words of the name of the record that has this id.
    pub(crate) fn name_of(&self, id: &str) -> Vec<Print> {
        let find = |kind| self.ledger.find(kind, name_print(self.key, id));
        let seen = [Kind::Trusted, Kind::Listed].into_iter().filter_map(find);
        seen.flat_map(|it| it.name()).copied().collect()
    }
}

fn name_print(key: &Key, id: &str) -> Print {
    key.print(Of::Name, &[&id.trim().to_lowercase()])
}
