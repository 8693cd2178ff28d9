//! A session in a few lines, for whoever must judge its next step.

use acs_core::record::{MAX_RECORD_DEPTH, Record};
use acs_core::wire::{Disposition, HookKind, Method, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

use crate::store::{Store, StoreError};

const SCENES: usize = 20;
/// How far back the user's last message is looked for.
const SEARCHED: u32 = 100;
const SUBJECT_CHARS: usize = 500;

/// Where in a payload to find what a step is about. Each part is the first of its places to exist.
const SUBJECT: [&[&str]; 2] = [
    &["/tool/name", "/params/name", "/skill_id", "/subagent_session_id"],
    &[
        "/arguments/command/value",
        "/arguments/file_path/value",
        "/arguments/url/value",
        "/raw_command",
        "/exit_status",
        "/content/0/value",
        "/content/value",
        "/query/value",
        "/params/uri",
        "/params/arguments",
        "/outcome",
        "/reason",
    ],
];

/// One record of a session, in brief.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Scene {
    /// When it was decided.
    pub at: Timestamp,
    /// Its method.
    pub method: String,
    /// How it was decided.
    pub decision: Disposition,
    /// What it was about, mostly in the agent's words.
    pub subject: String,
}

impl From<&Record> for Scene {
    fn from(record: &Record) -> Self {
        Self {
            at: record.recorded_at.clone(),
            method: record.method.clone(),
            decision: record.verdict.disposition(),
            subject: payload(record).as_ref().map(subject).unwrap_or_default(),
        }
    }
}

/// The session's latest records, after the user's last message if that is older.
pub(crate) async fn of(store: &dyn Store, session: Uuid) -> Result<Vec<Scene>, StoreError> {
    let records = store.latest_records(session, SEARCHED).await?;
    let is_users = |record: &Record| record.method == Method::Hook(HookKind::UserMessage).as_str();
    let (asked, start) = (records.iter().rposition(is_users), records.len().saturating_sub(SCENES));
    let told =
        records.iter().enumerate().filter(|&(index, _)| index >= start || Some(index) == asked);
    Ok(told.map(|(_, record)| record.into()).collect())
}

/// The payload of a record's request, as far as that is kept.
pub(crate) fn payload(record: &Record) -> Option<Value> {
    let params = record.request.as_ref()?.params.get().as_bytes();
    acs_core::json::parse(params, MAX_RECORD_DEPTH).ok()?.get_mut("payload").map(Value::take)
}

pub(crate) fn subject(payload: &Value) -> String {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let [name, detail] =
        SUBJECT.map(|places| places.iter().find_map(|place| payload.pointer(place)).map(text));
    let arguments = payload.get("arguments").and_then(Value::as_object).into_iter().flatten();
    let listed = arguments
        .filter(|_| detail.is_none())
        .filter_map(|(name, data)| Some(format!("{name}={}", data.get("value")?)));
    let whole = name.into_iter().chain(detail.clone()).chain(listed).collect::<Vec<_>>().join(" ");
    acs_core::text::shortened(&whole, SUBJECT_CHARS)
}
