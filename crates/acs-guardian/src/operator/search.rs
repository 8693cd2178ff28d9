//! Finding records. A search reads for a moment, and then says where to go on, so that it answers
//! as quickly on a large store as on a small one.

use std::time::{Duration, Instant};

use acs_core::record::Record;
use acs_core::wire::{Disposition, Id};
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Line, OperatorError};
use crate::store::{Query, Reader, StoreError};
use crate::story;

const PAGE: usize = 100;
/// The records that are asked for at once, after the first page's worth.
const STRETCH: u32 = 500;
const READING_TIME: Duration = Duration::from_millis(60);
const MAX_TEXT_BYTES: usize = 1024;

/// Which records to list.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// Only those with a lower number, such as the `next` of the page before.
    pub before: Option<i64>,
    /// Only those with a higher number, such as an earlier page's `newest`.
    pub after: Option<i64>,
    /// Only this session's.
    pub session: Option<Id>,
    /// Only those decided so.
    pub decision: Option<Disposition>,
    /// Only those that cite this rule or reason code.
    pub rule: Option<String>,
    /// Only this agent's.
    pub agent: Option<String>,
    /// Only those with each of these words in their payload, grounds, names or ids, in any case.
    pub text: Option<String>,
}

/// What a search found, the newest first.
pub(super) struct Found {
    pub(super) records: Vec<(Line, Record)>,
    pub(super) next: Option<i64>,
    pub(super) newest: i64,
}

struct Sieve<'a> {
    search: &'a Search,
    words: Vec<Regex>,
    /// What a match must have in its stored text. This spares nearly every record its parsing.
    traces: Vec<Regex>,
}

impl Search {
    pub(super) fn run(&self, store: &Reader) -> Result<Found, OperatorError> {
        let (sieve, started, newest) = (Sieve::new(self)?, Instant::now(), store.newest()?);
        let mut query = Query {
            session: self.session.as_ref().map(Id::uuid),
            // Allows have no index, and to look for them in SQL could take any time.
            disposition: self.decision.filter(|decision| *decision != Disposition::Allow),
            last: Some(PAGE as u32 + 1),
            ..Query::default()
        };
        let (after, mut records) = (self.after.unwrap_or(0), Vec::new());
        let mut before = self.before.unwrap_or(i64::MAX).min(newest.saturating_add(1));
        loop {
            let (mut read, mut is_cut) = (0, false);
            store.newest_first(&query, (after, before), |number, record, request| {
                // Each page gets past one record at least.
                is_cut |= records.len() == PAGE || read > 0 && started.elapsed() > READING_TIME;
                if !is_cut {
                    (before, read) = (number, read + 1);
                    records.extend(sieve.sift(number, record, request)?);
                }
                Ok(())
            })?;
            if Some(read) != query.last {
                return Ok(Found { records, next: is_cut.then_some(before), newest });
            }
            query.last = Some(STRETCH);
        }
    }
}

impl<'a> Sieve<'a> {
    fn new(search: &'a Search) -> Result<Self, OperatorError> {
        let Search { rule, agent, text, decision, .. } = search;
        if [rule, agent, text].into_iter().flatten().any(|text| text.len() > MAX_TEXT_BYTES) {
            let fault = format!("a search's texts can have up to {MAX_TEXT_BYTES} bytes each");
            return Err(OperatorError::Invalid(fault));
        }
        let literally = |text: &str| {
            let built = RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build();
            built.map_err(|cause| OperatorError::Invalid(cause.to_string()))
        };
        let as_stored = |text: &str| {
            let quoted = Value::from(text).to_string();
            literally(quoted.get(1..quoted.len() - 1).unwrap_or_default())
        };
        let words = text.iter().flat_map(|text| text.split_whitespace());
        let decision = decision.map(|decision| decision.to_string());
        let exact = [rule, agent, &decision].into_iter().flatten().map(String::as_str);
        let traces = words.clone().chain(exact).map(as_stored).collect::<Result<_, _>>()?;
        Ok(Self { search, words: words.map(literally).collect::<Result<_, _>>()?, traces })
    }

    fn sift(
        &self,
        number: i64,
        record: &str,
        request: Option<&str>,
    ) -> Result<Option<(Line, Record)>, StoreError> {
        let has =
            |trace: &Regex| trace.is_match(record) || request.is_some_and(|it| trace.is_match(it));
        if !self.traces.iter().all(has) {
            return Ok(None);
        }
        let record = Record::from_stored(record, request)?;
        let (line, Search { decision, rule, agent, .. }) =
            (Line::new(number, &record), self.search);
        let is_match = decision.is_none_or(|decision| decision == line.scene.decision)
            && rule.as_ref().is_none_or(|rule| line.rules.contains(rule))
            && agent.as_ref().is_none_or(|agent| *agent == line.agent_id)
            && (self.words.is_empty() || self.has_words(&line, &record));
        Ok(is_match.then_some((line, record)))
    }

    fn has_words(&self, line: &Line, record: &Record) -> bool {
        let searched = [
            serde_json::json!([
                [&line.agent_id, &record.principal, &record.method, &line.scene.subject],
                [&record.session_id, &record.request_id],
                (&line.rules, &line.reason, &line.approval),
            ]),
            story::payload(record).unwrap_or_default(),
        ];
        self.words.iter().all(|word| searched.iter().any(|value| holds(value, word)))
    }
}

/// The names of members are left out, since every record has the same.
fn holds(value: &Value, word: &Regex) -> bool {
    match value {
        Value::String(text) => word.is_match(text),
        Value::Number(number) => word.is_match(&number.to_string()),
        Value::Array(items) => items.iter().any(|item| holds(item, word)),
        Value::Object(members) => members.values().any(|member| holds(member, word)),
        Value::Null | Value::Bool(_) => false,
    }
}
