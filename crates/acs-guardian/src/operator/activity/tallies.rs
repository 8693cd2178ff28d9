//! The tallies, whose size does not depend on the number of records.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use acs_core::record::RecordKind;
use acs_core::wire::Disposition;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Activity, RuleCount, Span};
use crate::store::{Reader, StoreError};

const SPANS: [Span; 4] = [Span::Hour, Span::Day, Span::Week, Span::Month];
const TOP_RULES: usize = 6;
/// A rule may make its id from what an agent sent, so a column keeps only the commonest this many.
const KEPT_RULES: usize = 32;
const MAX_RULE_BYTES: usize = 128;

type Counts = BTreeMap<Disposition, u64>;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Tallies {
    /// The number of the last record that is counted.
    pub(super) last: i64,
    /// A column's number is its start in Unix time, divided by its length.
    columns: BTreeMap<Span, BTreeMap<i64, Column>>,
}

#[derive(Default, Serialize, Deserialize)]
struct Column {
    verdicts: Counts,
    rules: BTreeMap<String, Counts>,
}

/// As much of a record as is counted.
#[derive(Deserialize)]
struct Outline {
    kind: RecordKind,
    recorded_at: Timestamp,
    verdict: Grounds,
}

#[derive(Deserialize)]
struct Grounds {
    decision: Disposition,
    #[serde(default)]
    reason_codes: Vec<String>,
    #[serde(default)]
    policy_references: Vec<Reference>,
}

#[derive(Deserialize)]
struct Reference {
    rule_id: Option<String>,
}

impl Tallies {
    /// Counts up to `limit` further records.
    pub(super) fn count(&mut self, store: &Reader, limit: u32) -> Result<(), StoreError> {
        let mut minutes = BTreeMap::<_, Column>::new();
        store.following(self.last, limit, |number, record| {
            self.last = number;
            // One that cannot be read must not keep the later ones from being counted.
            if let Ok(outline) = serde_json::from_str::<Outline>(record) {
                minutes
                    .entry(outline.recorded_at.as_second().div_euclid(60))
                    .or_default()
                    .count(&outline);
            }
        })?;
        for span in SPANS {
            let columns = self.columns.entry(span).or_default();
            for (minute, counted) in &minutes {
                columns
                    .entry((minute * 60).div_euclid(span.column_seconds()))
                    .or_default()
                    .add(counted);
            }
        }
        Ok(())
    }

    /// Forgets what is older than its span, and the rarest rules.
    pub(super) fn trim(&mut self, now: Timestamp) {
        for (span, columns) in &mut self.columns {
            let shown = span.columns_at(now);
            columns.retain(|number, _| number >= shown.start());
            for column in columns.values_mut().filter(|column| column.rules.len() > KEPT_RULES) {
                column.rules = column.commonest(KEPT_RULES).collect();
            }
        }
    }

    pub(super) fn activity(&self, span: Span, now: Timestamp, newest: i64) -> Activity {
        let (shown, mut whole) = (span.columns_at(now), Column::default());
        let since = Timestamp::from_second(shown.start() * span.column_seconds()).unwrap_or(now);
        let columns = shown.map(|number| {
            let column = self.columns.get(&span).and_then(|columns| columns.get(&number));
            column.inspect(|it| whole.add(it)).map(|it| it.verdicts.clone()).unwrap_or_default()
        });
        Activity {
            since: since.into(),
            column_seconds: span.column_seconds(),
            columns: columns.collect(),
            rules: whole
                .commonest(TOP_RULES)
                .map(|(rule, counts)| RuleCount { rule, counts })
                .collect(),
            uncounted: (newest - self.last).max(0),
        }
    }
}

impl Column {
    fn count(&mut self, Outline { kind, verdict, .. }: &Outline) {
        if !matches!(kind, RecordKind::Step | RecordKind::TurnedAway | RecordKind::Undecided) {
            return;
        }
        *self.verdicts.entry(verdict.decision).or_default() += 1;
        let mut rules =
            Vec::from_iter(verdict.policy_references.iter().filter_map(|it| it.rule_id.as_deref()));
        // An allow's other codes only say how it came about, as `approved` does.
        if rules.is_empty() && verdict.decision != Disposition::Allow {
            rules.extend(verdict.reason_codes.iter().map(String::as_str));
        }
        for rule in rules.into_iter().filter(|rule| rule.len() <= MAX_RULE_BYTES) {
            *self.rules.entry(rule.to_owned()).or_default().entry(verdict.decision).or_default() +=
                1;
        }
    }

    fn add(&mut self, other: &Self) {
        let add = |to: &mut Counts, counts: &Counts| {
            counts.iter().for_each(|(decision, count)| *to.entry(*decision).or_default() += count);
        };
        add(&mut self.verdicts, &other.verdicts);
        for (rule, counts) in &other.rules {
            add(self.rules.entry(rule.clone()).or_default(), counts);
        }
    }

    /// Takes the rules out.
    fn commonest(&mut self, count: usize) -> impl Iterator<Item = (String, Counts)> + use<> {
        let mut rules = Vec::from_iter(std::mem::take(&mut self.rules));
        rules.sort_by_key(|(_, counts)| Reverse(counts.values().sum::<u64>()));
        rules.into_iter().take(count)
    }
}

impl Span {
    fn column_seconds(self) -> i64 {
        match self {
            Self::Hour => 60,
            Self::Day => 30 * 60,
            Self::Week => 3 * 3600,
            Self::Month => 12 * 3600,
        }
    }

    fn columns_at(self, now: Timestamp) -> RangeInclusive<i64> {
        let hours = match self {
            Self::Hour => 1,
            Self::Day => 24,
            Self::Week => 7 * 24,
            Self::Month => 30 * 24,
        };
        let last = now.as_second().div_euclid(self.column_seconds());
        last + 1 - hours * 3600 / self.column_seconds()..=last
    }
}
