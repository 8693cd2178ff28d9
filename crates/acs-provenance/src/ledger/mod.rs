//! What is remembered of a conversation.
//!
//! Trust comes only from what is remembered, and never from what is missing. So when a pool drops
//! its oldest entries, trust can only fall.

pub(crate) mod pool;
mod stored;

use std::ops::Range;

use acs_core::wire::ProvenanceSummary;
use serde::{Deserialize, Serialize};
use serde_with::As;

pub use self::pool::Entry;
use self::pool::{ByKind, Kind, Pool, Sheet, Sighting};
use self::stored::{ShortSource, ShortSpans, ShortTaint};
use crate::lineage::{Source, Taint};
use crate::print::{Key, Of, Print};
use crate::summary;

/// A conversation's lineage graph and fingerprints, in bounded space.
///
/// It is a small [`Head`] and immutable [`Entry`]s. To keep it in a store, write what each
/// [`Change`] says. To read it back or to catch up with another process, load the head and the
/// entries that are [`missing`](Self::missing).
#[derive(Default)]
pub struct Ledger {
    pub(crate) head: Head,
    pools: ByKind<Pool>,
}

/// The part of a ledger that changes. Its size does not depend on the conversation's length.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Head {
    version: u64,
    /// The numbers of each pool's entries.
    #[serde(with = "ShortSpans")]
    spans: ByKind<Range<u64>>,
    /// Tells the key that the latest fingerprints were made with.
    made_with: Option<Print>,
    /// How many messages the user has sent.
    pub(crate) turn: u64,
    #[serde(default, with = "As::<Option<ShortTaint>>")]
    pub(crate) taint: Option<Taint>,
    /// The first private data.
    #[serde(default, with = "As::<Option<ShortSource>>")]
    pub(crate) private: Option<Source>,
    /// Whether a command may have put others' text among the agent's own files.
    pub(crate) has_downloaded: bool,
    forgotten: ByKind<bool>,
}

/// Names an entry of a ledger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Slot(Kind, u64);

/// What a step does to a ledger.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Change {
    /// The new head.
    pub head: Head,
    /// The entries to keep.
    pub added: Vec<(Slot, Entry)>,
    /// The entries to delete.
    pub dropped: Vec<Slot>,
}

/// What a step would add to a ledger.
#[derive(Clone, Debug)]
pub struct Notes {
    pub(crate) head: Head,
    pub(crate) sheets: ByKind<Sheet>,
    pub(crate) summary: ProvenanceSummary,
}

impl Ledger {
    /// What to change once a step is decided, if anything. A message that was stopped vouches for
    /// nothing. Any other step counts whatever its verdict, since a host may not enforce that.
    pub fn change(&self, notes: &Notes, went_ahead: bool) -> Option<Change> {
        let mut change = Change { head: notes.head.clone(), added: vec![], dropped: vec![] };
        for kind in Kind::ALL {
            let Sheet { entry, is_overfull, .. } = &notes.sheets[kind];
            if entry.prints.is_empty() || kind == Kind::User && !went_ahead {
                continue;
            }
            if kind == Kind::User {
                change.head.turn += 1;
                let is_all_theirs = notes.sheets[Kind::Foreign].entry.source.is_none();
                change.head.taint.iter_mut().for_each(|it| it.is_regrounded = is_all_theirs);
            }
            let old = &self.head.spans[kind];
            let new = self.pools[kind].span_after(kind, old, entry);
            let entry = Entry { turn: change.head.turn, ..entry.clone() };
            change.added.push((Slot(kind, old.end), entry));
            change.dropped.extend((old.start..new.start).map(|number| Slot(kind, number)));
            change.head.forgotten[kind] |= *is_overfull || new.start > old.start;
            change.head.spans[kind] = new;
        }
        let is_same = Head { made_with: self.head.made_with, ..change.head.clone() } == self.head;
        change.head.version += 1;
        (!is_same).then_some(change)
    }

    /// Makes a change.
    pub fn apply(&mut self, change: Change) {
        self.load(change.head, change.added);
    }

    /// The entries that `head` has and this ledger lacks, in order.
    pub fn missing(&self, head: &Head) -> Vec<Slot> {
        let of_kind = |kind| {
            let (own, theirs) = (&self.head.spans[kind], &head.spans[kind]);
            (own.end.max(theirs.start)..theirs.end).map(move |number| Slot(kind, number))
        };
        Kind::ALL.into_iter().flat_map(of_kind).collect()
    }

    /// Moves on to `head`, unless this ledger is already there or past it.
    pub fn load(&mut self, head: Head, missing: impl IntoIterator<Item = (Slot, Entry)>) {
        if head.version <= self.head.version {
            return;
        }
        for (Slot(kind, number), entry) in missing {
            if number >= self.head.spans[kind].end {
                self.pools[kind].push(number, entry);
            }
        }
        Kind::ALL.into_iter().for_each(|kind| self.pools[kind].drop_before(head.spans[kind].start));
        self.head = head;
    }

    /// Its size in fingerprints, each of which takes some 50 bytes of memory.
    pub fn weight(&self) -> usize {
        Kind::ALL.into_iter().map(|kind| self.pools[kind].weight).sum()
    }

    pub(crate) fn notes(&self, key: &Key) -> Notes {
        let mut head = self.head.clone();
        let check = key.print(Of::Key, &[]);
        if head.made_with.replace(check).is_some_and(|earlier| earlier != check) {
            Kind::ALL.into_iter().for_each(|kind| head.forgotten[kind] = true);
        }
        Notes { head, sheets: ByKind::default(), summary: summary::empty() }
    }

    pub(crate) fn find(&self, kind: Kind, print: Print) -> Option<Sighting<'_>> {
        self.pools[kind].find(print)
    }

    pub(crate) fn latest(&self, kind: Kind) -> Option<&Entry> {
        self.pools[kind].latest()
    }
}

impl Slot {
    /// It rises with each entry of a kind, so a store can keep the latest together.
    pub fn number(self) -> u64 {
        self.1
    }
}

impl Head {
    /// The head once a person has said that what the agent read is harmless, if it was tainted.
    /// That goes for what has been forgotten too.
    pub fn without_taint(&self) -> Option<Self> {
        self.taint.as_ref().map(|_| Self {
            version: self.version + 1,
            taint: None,
            has_downloaded: false,
            forgotten: ByKind::default(),
            ..self.clone()
        })
    }
}

impl Notes {
    /// The step's labels in brief, for its chain entry.
    pub fn summary(&self) -> &ProvenanceSummary {
        &self.summary
    }

    /// Whether text that others wrote has reached the agent, up to and including this step.
    pub fn is_tainted(&self) -> bool {
        self.head.taint.is_some()
    }

    /// Whether its [`change`](Ledger::change) depends on the verdict.
    pub fn awaits_verdict(&self) -> bool {
        !self.sheets[Kind::User].entry.prints.is_empty()
    }

    /// Whether something of this kind may have been seen and not be found.
    pub(crate) fn has_forgotten(&self, kind: Kind) -> bool {
        self.head.forgotten[kind]
    }
}
