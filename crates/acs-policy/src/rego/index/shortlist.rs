//! Finds a set's rules by the text that they open by requiring, such as a tool's name, so that a
//! step does not pay for the rules about other tools.

use std::collections::BTreeMap;

use serde_json::Value;

use super::guard::{self, Guard};
use super::paths::Values;

/// The places of a set's rules.
#[derive(Default)]
pub(super) struct Shortlist {
    /// By a path, and then by the text that it must have.
    by_text: BTreeMap<usize, BTreeMap<String, Vec<usize>>>,
    others: Vec<usize>,
}

impl Shortlist {
    pub(super) fn add(&mut self, place: usize, guards: &[Guard]) {
        let places = match guard::required_text(guards) {
            Some((path, text)) => {
                self.by_text.entry(path).or_default().entry(text.to_owned()).or_default()
            }
            None => &mut self.others,
        };
        places.push(place);
    }

    /// Those that the input's texts do not rule out, in order.
    pub(super) fn of(&self, values: &Values<'_>) -> Vec<usize> {
        let named = self
            .by_text
            .iter()
            .filter_map(|(path, rules)| rules.get(values.get(*path, 0).and_then(Value::as_str)?));
        let mut places = Vec::from_iter(self.others.iter().chain(named.flatten()).copied());
        places.sort();
        places
    }
}
