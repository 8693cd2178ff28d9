//! Reading the record: a line for each decision, and everything about one.

use acs_core::record::Record;
use acs_core::text::shortened;
use acs_core::wire::{Disposition, HookKind, Id, Method};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::search::Found;
use super::{Operator, OperatorError, Search};
use crate::profiles::provenance::Retelling;
use crate::store::Reader;
use crate::story::{self, Scene};

const REASON_CHARS: usize = 2000;

/// A record in brief. An agent or a rule wrote its texts, so show them as text.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Line {
    /// Its place in the store. A later record has a higher one.
    pub number: i64,
    /// What happened.
    #[serde(flatten)]
    pub scene: Scene,
    /// Its step.
    pub request_id: Id,
    /// Its session. A halt of more than one has none.
    pub session_id: Option<Id>,
    /// Its agent.
    pub agent_id: String,
    /// The rules that fired, and the other reason codes.
    pub rules: Vec<String>,
    /// Why it was decided so.
    pub reason: Option<String>,
    /// The session of the subagent that it started.
    pub subagent: Option<Id>,
    /// The approval that it concerns.
    pub approval: Option<Id>,
    /// Whether it was not simply allowed, and has a lineage that may show why.
    pub has_lineage: bool,
}

/// One page of a search, the newest first.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Lines {
    /// Up to 100 of them. There may be none, and still be a `next`.
    pub records: Vec<Line>,
    /// The `before` with which the search goes on. Without it, it has reached the end.
    pub next: Option<i64>,
    /// The number of the store's newest record.
    pub newest: i64,
}

/// All that is kept of one decision.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Particulars {
    /// In brief.
    #[serde(flatten)]
    pub line: Line,
    /// As `acs log --json` prints it.
    #[schemars(with = "serde_json::Map<String, Value>")]
    pub record: Record,
    /// Where its arguments came from, as policy saw it in `input.session.lineage`.
    pub lineage: Option<Value>,
}

impl Operator {
    /// A page of the records that `search` selects.
    pub async fn records(&self, search: Search) -> Result<Lines, OperatorError> {
        let Found { records: found, next, newest } =
            self.read(move |store| search.run(store)).await?;
        let mut records = Vec::new();
        for (mut line, record) in found {
            line.has_lineage =
                line.scene.decision != Disposition::Allow && self.lineage(&record).await?.is_some();
            records.push(line);
        }
        Ok(Lines { records, next, newest })
    }

    /// The record with this number.
    pub async fn record(&self, number: i64) -> Result<Particulars, OperatorError> {
        let record = self.read(move |store| Ok(store.numbered(number)?)).await?;
        let record = record
            .ok_or_else(|| OperatorError::NotFound(format!("there is no record {number}")))?;
        let (mut line, lineage) = (Line::new(number, &record), self.lineage(&record).await?);
        line.has_lineage = line.scene.decision != Disposition::Allow && lineage.is_some();
        Ok(Particulars { line, record, lineage })
    }

    /// Reads the record, if they may, where no step waits for it.
    pub(super) async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Reader) -> Result<T, OperatorError> + Send + 'static,
    ) -> Result<T, OperatorError> {
        self.may_read()?;
        self.parts.readers.run(self.parts.store.as_ref(), work).await?
    }

    async fn lineage(&self, record: &Record) -> Result<Option<Value>, OperatorError> {
        let members = Retelling::default().next(self.parts.store.as_ref(), record).await?;
        Ok(members.into_iter().find_map(|(name, value)| (name == "lineage").then_some(value)))
    }
}

impl Line {
    pub(super) fn new(number: i64, record: &Record) -> Self {
        let Record { verdict, session_id, .. } = record;
        let mut rules = verdict.reason_codes.clone();
        let cited = verdict.policy_references.iter().filter_map(|it| it.rule_id.clone());
        rules.extend(cited.filter(|rule| !verdict.cites(rule)));
        let starts_subagent = record.method == Method::Hook(HookKind::SubagentStart).as_str()
            && verdict.disposition() <= Disposition::Modify;
        let start = starts_subagent.then(|| story::payload(record)).flatten();
        Self {
            number,
            scene: record.into(),
            request_id: record.request_id.clone(),
            session_id: (!session_id.uuid().is_nil()).then(|| session_id.clone()),
            agent_id: record.agent_id.clone(),
            rules,
            reason: verdict.decision.reasoning().map(|text| shortened(text, REASON_CHARS)),
            subagent: start.and_then(|it| it.get("subagent_session_id")?.as_str()?.parse().ok()),
            approval: record.approval.as_ref().map(|approval| approval.id.clone()),
            has_lineage: false,
        }
    }
}
