//! One kind of thing that a ledger remembers: a queue of entries, and an index over them.

use std::collections::VecDeque;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use serde_with::As;

use super::stored::ShortSource;
use crate::graph::Node;
use crate::lineage::Source;
use crate::print::Print;

/// A step fills at most a quarter of a pool.
const STEP_PRINTS: usize = POOL_PRINTS / 4;
const POOL_PRINTS: usize = 1 << 16;
/// What an entry and a node cost beside their fingerprints, counted in those.
const OVERHEAD: usize = 16;

/// Each has its own space, so that a flood of pages cannot push out what the user said.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    /// What the user typed.
    User,
    /// What trusted tools gave.
    Trusted,
    /// The fields of records that others can write in.
    Listed,
    /// What others wrote.
    Foreign,
    /// What must not leave.
    Private,
    /// What is not to be vouched for later. To forget any would raise trust.
    Suspect,
    /// The lineage graph.
    Labels,
}

impl Kind {
    pub(crate) const ALL: [Self; 7] = {
        use Kind::{Foreign, Labels, Listed, Private, Suspect, Trusted, User};
        [User, Trusted, Listed, Foreign, Private, Suspect, Labels]
    };
}

/// One value for each [`Kind`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ByKind<T>([T; Kind::ALL.len()]);

impl<T> ByKind<T> {
    pub(super) fn map<U>(&self, change: impl Fn(&T) -> U) -> ByKind<U> {
        ByKind(self.0.each_ref().map(change))
    }
}

#[expect(clippy::indexing_slicing, reason = "the array has a place for each variant")]
impl<T> std::ops::Index<Kind> for ByKind<T> {
    type Output = T;

    fn index(&self, kind: Kind) -> &T {
        &self.0[kind as usize]
    }
}

#[expect(clippy::indexing_slicing, reason = "the array has a place for each variant")]
impl<T> std::ops::IndexMut<Kind> for ByKind<T> {
    fn index_mut(&mut self, kind: Kind) -> &mut T {
        &mut self.0[kind as usize]
    }
}

/// What one step added to one part of a ledger. It never changes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    #[serde(skip_serializing_if = "Option::is_none", with = "As::<Option<ShortSource>>")]
    pub(crate) source: Option<Source>,
    /// How many messages the user had sent.
    pub(crate) turn: u64,
    pub(crate) prints: Vec<Print>,
    /// Where among the prints each record of a result ends.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) record_ends: Vec<usize>,
    /// Where among the prints a record's id is, with the words of its name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) names: Vec<(usize, Vec<Print>)>,
    /// The label that each of the first prints names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) nodes: Vec<Node>,
}

impl Entry {
    fn weight(&self) -> usize {
        let words: usize = self.names.iter().map(|(_, words)| words.len()).sum();
        self.prints.len() + words + self.record_ends.len() + OVERHEAD * (1 + self.nodes.len())
    }
}

/// An entry in the making.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sheet {
    pub(crate) entry: Entry,
    /// Prints are keyed, so nobody can choose ones that collide under a quick hash.
    seen: HashSet<Print>,
    /// How many words its names have.
    words: usize,
    pub(crate) is_overfull: bool,
}

impl Sheet {
    /// Whether there was room.
    pub(crate) fn add(&mut self, print: Print) -> bool {
        if self.seen.len() + self.words < STEP_PRINTS {
            self.entry.prints.extend(self.seen.insert(print).then_some(print));
        } else {
            self.is_overfull |= !self.has(print);
        }
        !self.is_overfull
    }

    /// The words are found by the id alone, so they vouch for nothing.
    pub(crate) fn add_name(&mut self, id: Print, words: Vec<Print>) {
        if !self.has(id) && self.add(id) {
            self.words += words.len();
            self.entry.names.push((self.entry.prints.len() - 1, words));
        }
    }

    /// There is always room for a coarse print, since there are only so many.
    pub(crate) fn add_coarse(&mut self, print: Print) {
        self.entry.prints.extend(self.seen.insert(print).then_some(print));
    }

    pub(crate) fn has(&self, print: Print) -> bool {
        self.seen.contains(&print)
    }

    /// Ends a record, and gives its number if it added anything.
    pub(crate) fn end_record(&mut self) -> Option<usize> {
        let Entry { prints, record_ends, .. } = &mut self.entry;
        (prints.len() > record_ends.last().copied().unwrap_or_default()).then(|| {
            record_ends.push(prints.len());
            record_ends.len() - 1
        })
    }
}

#[derive(Default)]
pub(crate) struct Pool {
    entries: VecDeque<(u64, Entry)>,
    /// The latest entry that has each print, and its place there.
    index: HashMap<Print, (u64, usize)>,
    pub(crate) weight: usize,
}

/// Where a fingerprint was last seen.
#[derive(Clone, Copy)]
pub(crate) struct Sighting<'a> {
    pub(crate) entry: &'a Entry,
    pub(crate) position: usize,
}

impl<'a> Sighting<'a> {
    pub(crate) fn name(self) -> &'a [Print] {
        let names = &self.entry.names;
        let at = names.binary_search_by_key(&self.position, |(position, _)| *position).ok();
        at.and_then(|at| names.get(at)).map(|(_, words)| words.as_slice()).unwrap_or_default()
    }

    pub(crate) fn record(self) -> usize {
        self.entry.record_ends.partition_point(|&end| end <= self.position)
    }
}

impl Pool {
    pub(crate) fn find(&self, print: Print) -> Option<Sighting<'_>> {
        let &(number, position) = self.index.get(&print)?;
        let at = self.entries.binary_search_by_key(&number, |(number, _)| *number).ok()?;
        Some(Sighting { entry: &self.entries.get(at)?.1, position })
    }

    pub(crate) fn latest(&self) -> Option<&Entry> {
        self.entries.back().map(|(_, entry)| entry)
    }

    /// The numbers of the entries that are left once `added` has joined those in `span`.
    pub(crate) fn span_after(&self, kind: Kind, span: &Range<u64>, added: &Entry) -> Range<u64> {
        // Suspicions are coarse, and only new ones are added, so that pool needs to drop none.
        let capacity = if kind == Kind::Suspect { usize::MAX } else { POOL_PRINTS };
        let (mut start, mut weight) = (span.start, self.weight + added.weight());
        for (number, oldest) in &self.entries {
            if weight <= capacity {
                break;
            }
            (start, weight) = (number + 1, weight - oldest.weight());
        }
        start..span.end + 1
    }

    pub(crate) fn push(&mut self, number: u64, entry: Entry) {
        let places = entry.prints.iter().enumerate();
        self.index.extend(places.map(|(position, &print)| (print, (number, position))));
        self.weight += entry.weight();
        self.entries.push_back((number, entry));
    }

    pub(crate) fn drop_before(&mut self, start: u64) {
        while let Some((number, entry)) = self.entries.pop_front_if(|(number, _)| *number < start) {
            self.weight -= entry.weight();
            for print in &entry.prints {
                if self.index.get(print).is_some_and(|&(latest, _)| latest == number) {
                    self.index.remove(print);
                }
            }
        }
    }
}
