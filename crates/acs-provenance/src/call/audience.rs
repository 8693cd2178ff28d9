//! Who a call's data goes to, and what they have already.

use std::collections::{HashMap, HashSet};

use super::Call;
use super::standing::significant;
use crate::ledger::pool::{Kind, Sighting};
use crate::lineage::Role;
use crate::print::{Of, Print};
use crate::reading::reader_print;
use crate::step::Examiner;
use crate::text::records;

/// A step, and the number of a record in its result.
type Record<'a> = (&'a str, usize);

pub(super) struct Audience<'a> {
    examiner: &'a Examiner<'a>,
    /// The destinations that neither the user nor a trusted tool gave.
    readers: HashSet<Print>,
    /// The private record that the call replies to.
    answered: Option<Record<'a>>,
    is_party_to: HashMap<Record<'a>, bool>,
}

impl<'a> Audience<'a> {
    pub(super) fn of(examiner: &'a Examiner<'a>, call: &Call<'_>) -> Self {
        let mut readers = HashSet::new();
        for argument in call.with_role(Role::Destination) {
            records::recipients(argument.value, &mut |text| {
                let others = significant(&text).into_iter().filter(|it| !examiner.is_vouched(it));
                readers.extend(others.map(|it| examiner.key.print(Of::Token, &[&it.text])));
            });
        }
        let targets = call.with_role(Role::Target).filter(|_| call.is_unaddressed());
        let answered = targets.flat_map(|it| examiner.referred_to(it.value)).find_map(record);
        Self { examiner, readers, answered, is_party_to: HashMap::new() }
    }

    pub(super) fn has_strangers(&self) -> bool {
        !self.readers.is_empty()
    }

    /// Whether the call is a reply, and the agent has read other private data since the message.
    pub(super) fn is_answered_after_more(&self) -> bool {
        let latest = self.examiner.ledger.latest(Kind::Private).and_then(|it| it.source.as_ref());
        self.answered.zip(latest).is_some_and(|((step, _), latest)| step != latest.step)
    }

    /// Whether they are all party to the record that some data is from.
    pub(super) fn has(&mut self, seen: Sighting<'a>) -> bool {
        let Some(record @ (step, number)) = record(seen) else { return false };
        if !self.has_strangers() {
            return self.answered == Some(record);
        }
        let Examiner { key, ledger, .. } = self.examiner;
        *self.is_party_to.entry(record).or_insert_with(|| {
            let step = key.print(Of::Step, &[step]);
            let mut prints = self.readers.iter().map(|&it| reader_print(key, it, step, number));
            prints.all(|print| ledger.find(Kind::Listed, print).is_some())
        })
    }
}

fn record(seen: Sighting<'_>) -> Option<Record<'_>> {
    Some((&seen.entry.source.as_ref()?.step, seen.record()))
}
