//! Turning records back into cases.

use std::sync::Arc;

use acs_core::json;
use acs_core::record::{MAX_RECORD_DEPTH, Record, RecordKind};
use acs_core::wire::{Disposition, MethodName};
use serde_json::json;
use tokio::runtime;

use super::case::Documents;
use super::settled::Settled;
use super::{Case, Doubt, case, protocol};
use crate::approvals;
use crate::pipeline::{self, Body, Step};
use crate::profiles::{self, provenance::Retelling};
use crate::rules::{self, Examination, Spawn};
use crate::session::{MemoKey, Memos, Session, State};
use crate::store::{
    Database, Head, Location, Query, Reader, Repeats, Store, StoreError, StoredSession,
};
use crate::validation::Validators;

/// Hands `each` every record that `query` selects and that policy judged, with its case unless its
/// request was pruned. It blocks, so call it outside an async runtime.
///
/// Sessions come one after another, so that only one is in memory. Each is rebuilt from its start
/// by the protocol's own rules, and goes the way that it was decided at the time.
pub fn history<E: From<StoreError>>(
    location: &Location,
    query: &Query,
    mut each: impl FnMut(&Record, Option<&Case>) -> Result<(), E>,
) -> Result<(), E> {
    let (reader, store) = (Reader::open(location)?, Database::read_only(location)?);
    let validators = Validators::new();
    let runtime = runtime::Builder::new_current_thread().build().map_err(StoreError::from)?;
    reader.sessions(query, |stored, selection| {
        let mut rebuilt = runtime.block_on(Rebuilt::start(&store, &stored))?;
        reader.records_up_to(selection, |record, is_selected| {
            rebuilt.follow_extension(&record);
            if !matches!(record.kind, RecordKind::Step | RecordKind::Undecided) {
                return Ok(());
            }
            let case = runtime.block_on(rebuilt.take(&store, &validators, &record))?;
            if is_selected { each(&record, case.as_ref()) } else { Ok(()) }
        })
    })
}

/// A session as it stood before the next of its records.
struct Rebuilt {
    session: Session,
    /// Its state today.
    latest: Arc<State>,
    documents: Documents,
    lineage: Retelling,
    has_gap: bool,
}

impl Rebuilt {
    async fn start(store: &dyn Store, stored: &StoredSession) -> Result<Self, StoreError> {
        let Session { terms, state: latest, .. } = Session::from_stored(stored)?;
        let key = MemoKey::Subagent { principal: &terms.principal, session: &terms.id };
        let spawn: Option<Spawn> = Memos::new(store).get(&key).await?;
        let state = Arc::new(spawn.map(Spawn::into_state).unwrap_or_default());
        Ok(Self {
            session: Session { terms, state, head: Head::default() },
            latest,
            documents: Documents::new(),
            lineage: Retelling::default(),
            has_gap: false,
        })
    }

    fn follow_extension(&mut self, record: &Record) {
        if let Some(entry) = &record.entry
            && let Some(extension) = &entry.content.intent_extension
        {
            self.session.head.hash = Some(entry.entry_hash);
            Arc::make_mut(&mut self.session.state).intent_extensions.push(extension.clone());
        }
    }

    /// Moves past a record, and gives its case.
    async fn take(
        &mut self,
        store: &dyn Store,
        validators: &Validators,
        record: &Record,
    ) -> Result<Option<Case>, StoreError> {
        let session = self.session.clone();
        let went_ahead = record.verdict.disposition() <= Disposition::Modify;
        let mut documents = self.documents_at(store, record).await?;
        if went_ahead {
            self.documents.clone_from(&documents);
        }
        let lineage = self.lineage.next(store, record).await?;
        documents.extend(lineage.into_iter().map(|(member, value)| (member, Arc::new(value))));
        let Some(step) = step_of(record) else {
            self.advance(record, self.state_after_gap(), Repeats::default());
            self.has_gap = true;
            return Ok(None);
        };
        // A copy whose content was withheld may no longer fit its hook.
        let body = step.body(validators).unwrap_or(Body::OfProfile);
        let Examination { findings, if_allowed, if_stopped, repeats, .. } =
            rules::examine(store, &session, &step, &body).await?;
        let repeats = repeats.given(record.approval.as_ref(), session.head.repeats);
        self.advance(record, if went_ahead { if_allowed.state } else { if_stopped.state }, repeats);

        let (findings, doubt) = protocol::findings(&record.verdict, findings);
        let is_altered = record.request.as_ref().is_some_and(|request| request.redacted);
        let gap = self.has_gap.then_some(Doubt::SessionGap);
        let doubt = is_altered.then_some(Doubt::AlteredCopy).or(doubt).or(gap);
        let settled = Settled::of(record);
        Ok(Some(Case { step, session, documents, findings, settled, doubt }))
    }

    /// What policy saw. Revisions are stored whole, so a shortened or pruned request loses none.
    async fn documents_at(
        &self,
        store: &dyn Store,
        record: &Record,
    ) -> Result<Documents, StoreError> {
        let mut documents = self.documents.clone();
        let (session, request_id) = (record.session_id.uuid(), record.request_id.uuid());
        let method = record.method.parse::<MethodName>().ok().and_then(|name| name.method());
        let modules = profiles::standalone();
        let revising =
            modules.iter().filter(|it| method.as_ref().is_some_and(|method| it.revises(method)));
        for member in revising.filter_map(|module| module.policy_member()) {
            let key = MemoKey::Revision { member, session, request_id };
            let revised =
                pipeline::documents::read(store, Memos::new(store).get(&key).await?).await?;
            documents.extend(revised.map(|document| (member, Arc::new(document))));
        }
        Ok(documents)
    }

    fn advance(&mut self, record: &Record, state: Arc<State>, repeats: Repeats) {
        let Some(entry) = &record.entry else { return };
        let Session { head, state: current, .. } = &mut self.session;
        *head = Head { steps: head.steps + 1, hash: Some(entry.entry_hash), repeats, ..*head };
        *current = state;
        if approvals::is_new_deferral(&record.verdict, record.approval.as_ref(), &record.request_id)
        {
            Arc::make_mut(current).deferrals += 1;
        }
    }

    /// A pruned step may have pinned these, and what is pinned is still there today.
    fn state_after_gap(&self) -> Arc<State> {
        Arc::new(State {
            workspace: self.latest.workspace.clone(),
            intent: self.latest.intent.clone(),
            policy_mode: self.latest.policy_mode,
            ..State::clone(&self.session.state)
        })
    }
}

fn step_of(record: &Record) -> Option<Step> {
    let params = json::parse(record.request.as_ref()?.params.get().as_bytes(), MAX_RECORD_DEPTH);
    // The JSON-RPC id belongs to the transport, and is not kept.
    let mut envelope = json!({"jsonrpc": "2.0", "id": 0, "method": record.method});
    // `json!` would copy them.
    envelope.as_object_mut()?.insert("params".to_owned(), params.ok()?);
    case::read(&record.principal, envelope).ok()
}
