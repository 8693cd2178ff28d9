//! A commit in the form that the database's `commit_group` takes.

use acs_core::replay::Replayed;
use postgres_types::ToSql;

use super::value::storable;
use crate::store::{Change, Commit, Committed, Memo, StoreError, StoredApproval, StoredSession};

#[derive(Debug, ToSql)]
#[postgres(name = "commit_row")]
pub(super) struct CommitRow {
    session: Option<Vec<u8>>,
    request_id: Option<Vec<u8>>,
    nonce: Option<Vec<u8>>,
    /// The version that the session must have.
    version_read: Option<i64>,
    /// Only for a session that is opened.
    terms: Option<String>,
    state: Option<String>,
    /// With the next three, the new head.
    version: Option<i64>,
    steps: Option<i64>,
    hash: Option<Vec<u8>>,
    repeats: Option<i64>,
    memos_read: Vec<MemoRow>,
    memos_written: Vec<MemoRow>,
    approvals: Vec<ApprovalRow>,
    method: Option<String>,
    disposition: Option<String>,
    entry_hash: Option<Vec<u8>>,
    record: Option<String>,
    request: Option<String>,
}

#[derive(Debug, ToSql)]
#[postgres(name = "memo_row")]
struct MemoRow {
    key: Vec<u8>,
    value: Option<String>,
}

#[derive(Debug, ToSql)]
#[postgres(name = "approval_row")]
struct ApprovalRow {
    id: String,
    fingerprint: Vec<u8>,
    is_pending: i64,
    due: Option<i64>,
    document: String,
    action: Option<String>,
}

impl CommitRow {
    /// About how many bytes it takes to send.
    pub(super) fn weight(&self) -> usize {
        let memos = self.memos_read.iter().chain(&self.memos_written).map(|memo| &memo.value);
        let actions = self.approvals.iter().map(|approval| &approval.action);
        let texts = [&self.terms, &self.state, &self.record, &self.request].into_iter();
        texts.chain(memos).chain(actions).flatten().map(String::len).sum()
    }
}

impl From<Commit> for CommitRow {
    fn from(commit: Commit) -> Self {
        let (version_read, terms, state, head) = match commit.change {
            Change::None => (None, None, None, None),
            Change::Unmoved(version) => (Some(version), None, None, None),
            Change::Open(StoredSession { terms, state, head }) => {
                (None, Some(terms), Some(state), Some(head))
            }
            Change::Advance { head, state } => {
                (Some(head.version.saturating_sub(1)), None, state, Some(head))
            }
        };
        let record = commit.record.as_deref();
        let (stored, request) = record.map(|record| record.to_stored()).unzip();
        Self {
            session: commit.session.map(Vec::from),
            request_id: commit.marks.map(|marks| marks.request_id.into()),
            nonce: commit.marks.and_then(|marks| marks.nonce).map(Vec::from),
            version_read,
            terms,
            state,
            version: head.map(|head| head.version),
            steps: head.map(|head| head.steps),
            hash: head.and_then(|head| head.hash).map(|hash| hash.0.into()),
            repeats: head.map(|head| head.repeats.into()),
            memos_read: commit.memos_read.into_iter().map(Into::into).collect(),
            memos_written: commit.memos_written.into_iter().map(Into::into).collect(),
            approvals: commit.approvals.into_iter().map(Into::into).collect(),
            method: record.map(|record| storable(&record.method).into_owned()),
            disposition: record.map(|record| record.verdict.disposition().to_string()),
            entry_hash: record.and_then(|it| it.entry.as_ref()).map(|it| it.entry_hash.0.into()),
            record: stored,
            request: request.flatten(),
        }
    }
}

impl From<Memo> for MemoRow {
    fn from(Memo { key, value }: Memo) -> Self {
        Self { key: key.0.into(), value }
    }
}

impl From<StoredApproval> for ApprovalRow {
    fn from(approval: StoredApproval) -> Self {
        let StoredApproval { id, fingerprint, is_pending, due, document, action } = approval;
        Self {
            id: id.to_string(),
            fingerprint: fingerprint.0.into(),
            is_pending: is_pending.into(),
            due: due.map(|due| due.as_millisecond()),
            document,
            action,
        }
    }
}

pub(super) fn outcome(word: &str) -> Result<Committed, StoreError> {
    match word {
        "durably" => Ok(Committed::Durably),
        "conflict" => Ok(Committed::Conflict),
        "replayed_request_id" => Ok(Committed::Replayed(Replayed::RequestId)),
        "replayed_nonce" => Ok(Committed::Replayed(Replayed::Nonce)),
        other => Err(StoreError(format!("the database answered a commit with `{other}`"))),
    }
}
