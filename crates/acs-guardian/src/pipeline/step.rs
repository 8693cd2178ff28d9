//! Deciding a step of a session, and drawing up its record.

use std::sync::Arc;

use acs_core::chain::{Entry, EntryContent};
use acs_core::record::{RECORD_VERSION, Record, RecordKind, StoredRequest};
use acs_core::replay::Marks;
use acs_core::wire::{
    Answer, Decision, Disposition, ErrorCode, Evaluation, Evaluator, Hash, Profile, RpcError,
    Verdict,
};
use acs_policy::call_in;

use super::evaluation::POLICY_TIMEOUT;
use super::judgement::{self, Judgement};
use super::reply::Success;
use super::ruling::Ruling;
use super::transaction::{self, Deadlines, Decide, Proposal};
use super::{Body, Signed, Step, copies};
use crate::guardian::Parts;
use crate::redaction::{self, Redactor};
use crate::rules;
use crate::session::Session;
use crate::store::{Change, Commit, Head, StoreError};

pub(super) async fn decide(parts: &Arc<Parts>, step: &Signed) -> Result<Success, RpcError> {
    let deciding = Deciding { parts, step, body: step.body(&parts.validators) };
    transaction::run(parts, step, &deciding)
        .await
        .unwrap_or_else(|cause| deciding.denial(ErrorCode::Internal, cause.verdict()))
}

/// A denial in the form of an error, for a method that has no deny.
pub(super) fn as_error(code: ErrorCode, denial: &Verdict) -> RpcError {
    let reason = denial.reason_codes.first().map_or("denied", String::as_str);
    RpcError::new(code, reason, denial.decision.reasoning().unwrap_or_default())
}

struct Deciding<'a> {
    parts: &'a Arc<Parts>,
    step: &'a Signed,
    /// Read before the session's lock is taken. Its error comes after those about the session.
    body: Result<Body, RpcError>,
}

impl Decide for Deciding<'_> {
    async fn propose(
        &self,
        session: Option<Session>,
        deadlines: Deadlines,
    ) -> Result<Proposal, StoreError> {
        let Self { parts, step, .. } = *self;
        let Some(session) = session else {
            return Ok(Proposal::refuse(
                self.not_negotiated("no_session", "this session has had no handshake"),
            ));
        };
        if let Err(denial) = rules::admission(&session, step) {
            return self
                .off_chain(
                    session,
                    RecordKind::TurnedAway,
                    ErrorCode::SessionRefused,
                    *denial,
                    deadlines,
                )
                .await;
        }
        let body = match self.negotiated_body(&session) {
            Ok(body) => body,
            Err(error) => return Ok(Proposal::using_up(step, session, Err(error))),
        };
        let exam = rules::examine(parts.store.as_ref(), &session, step, body).await?;
        let (touches_secret_file, repeats) = (exam.touches_secret_file, exam.repeats);
        let Judgement { ruling, mut draft, memos_read, provenance_summary } =
            judgement::judge(parts, step, &session, body, exam, deadlines).await?;
        let Ruling { verdict, is_failure, reads_secret, evaluation, mut approvals, .. } = ruling;
        if is_failure && !step.method.admits(Disposition::Deny) {
            return self
                .off_chain(session, RecordKind::Undecided, ErrorCode::Internal, verdict, deadlines)
                .await;
        }
        let Some((request, kept)) = self.redact(&verdict, touches_secret_file, deadlines).await?
        else {
            return Ok(self.out_of_time(session));
        };
        if reads_secret && !touches_secret_file {
            rules::withhold_result(&mut draft, &session, step, body)?;
        }
        let mut stored =
            Vec::from_iter(approvals.closed.map(|held| held.to_stored(None)).transpose()?);
        if let Some(held) = &mut approvals.opened {
            let granted = approvals.if_granted.as_deref().unwrap_or(&verdict);
            let copying = copies::whole(step, granted, touches_secret_file, deadlines.redaction);
            let Some((mut action, granted)) = Box::pin(copying).await? else {
                return Ok(self.out_of_time(session));
            };
            if let Decision::Modify { modifications, .. } = granted.decision {
                action.edits = Some(modifications);
            }
            held.describe(&kept, &action)?;
            stored.push(held.to_stored(Some(serde_json::to_string(&action)?))?);
        }

        let content = EntryContent {
            provenance_summary,
            ..EntryContent::of_request(step.method.as_str(), &step.params, &step.verified)
        };
        let entry = content.link(session.head.hash);
        let head = Head {
            version: session.head.version + 1,
            steps: session.head.steps + 1,
            hash: Some(entry.entry_hash),
            repeats: repeats.given(approvals.state.as_ref(), session.head.repeats),
        };
        let record = Record {
            turn_repeat: rules::repeat_at(step, &session.state, &draft.state),
            evaluation: evaluation.clone(),
            approval: approvals.state.clone(),
            approver: approvals.approver,
            ..self.record(&session, RecordKind::Step, kept, Some(entry), Some(request))
        };
        let is_unchanged =
            Arc::ptr_eq(&draft.state, &session.state) || draft.state == session.state;
        let commit = Commit {
            marks: Some(Marks::of(&step.params)),
            change: Change::Advance {
                head,
                state: (!is_unchanged).then(|| redaction::document(&draft.state)).transpose()?,
            },
            memos_read,
            memos_written: draft.memos,
            approvals: stored,
            record: Some(Arc::new(record)),
            ..Commit::to(session.terms.id.uuid())
        };
        let session = Session { state: draft.state, head, ..session };
        let evaluation =
            Evaluation { x_approval: approvals.state, ..evaluation.unwrap_or_default() };
        let answer = self.answer(verdict, head.hash, evaluation);
        let asked = approvals.opened.map(|held| Box::new(held.approval));
        Ok(Proposal { asked, ..Proposal::after(commit, session, Ok(answer)) })
    }
}

impl Deciding<'_> {
    fn negotiated_body(&self, session: &Session) -> Result<&Body, RpcError> {
        let (step, hello) = (self.step, &session.terms.hello);
        if !hello.evaluates(&step.method) {
            return Err(self.not_negotiated(
                "method_not_negotiated",
                "this session's handshake did not cover this method",
            ));
        }
        let body = self.body.as_ref().map_err(Clone::clone)?;
        let applies = |profile| {
            hello.profiles_accepted.contains(&profile)
                || profile == Profile::Provenance && session.terms.promises_labels
        };
        (self.parts.profiles.all().filter(|module| applies(module.profile())))
            .try_for_each(|profile| profile.validate(&step.method, step.payload()))?;
        Ok(body)
    }

    fn not_negotiated(&self, reason: &str, message: &str) -> RpcError {
        RpcError::new(ErrorCode::NotNegotiated, reason, message)
            .with("method", self.step.method.as_str().into())
    }

    /// A denial that is recorded, and leaves the session and its chain as they were.
    async fn off_chain(
        &self,
        session: Session,
        kind: RecordKind,
        code: ErrorCode,
        denial: Verdict,
        deadlines: Deadlines,
    ) -> Result<Proposal, StoreError> {
        // No rule has paired a result with its call, so only a call can be cleared.
        let payload = self.step.payload();
        let may_be_secret = call_in(&self.step.method, payload).is_none()
            || redaction::touches_secret_file(payload);
        let Some((request, kept)) = self.redact(&denial, may_be_secret, deadlines).await? else {
            return Ok(self.out_of_time(session));
        };
        let record = self.record(&session, kind, kept, None, Some(request));
        Ok(self.only_recorded(session, record, self.denial(code, denial)))
    }

    /// A request whose secrets could not be taken out in time cannot be kept, so it must not go ahead.
    fn out_of_time(&self, session: Session) -> Proposal {
        let denial = Verdict::deny(POLICY_TIMEOUT, "The step is too large to be examined in time.");
        let record = self.record(&session, RecordKind::Undecided, denial.clone(), None, None);
        self.only_recorded(session, record, self.denial(ErrorCode::Internal, denial))
    }

    fn only_recorded(
        &self,
        session: Session,
        record: Record,
        answer: Result<Success, RpcError>,
    ) -> Proposal {
        // Another principal must not be able to use up this session's request ids.
        let marks = (self.step.principal() == session.terms.principal)
            .then(|| Marks::of(&self.step.params));
        let commit = Commit {
            marks,
            // Another Guardian may since have taken the step that ends this refusal.
            change: Change::Unmoved(session.head.version),
            record: Some(Arc::new(record)),
            ..Commit::to(session.terms.id.uuid())
        };
        Proposal::after(commit, session, answer)
    }

    /// A deny without a chain hash, or the error `code` where the method has no deny.
    fn denial(&self, code: ErrorCode, denial: Verdict) -> Result<Success, RpcError> {
        match self.step.method.admits(Disposition::Deny) {
            true => Ok(self.answer(denial, None, Evaluation::default())),
            false => Err(as_error(code, &denial)),
        }
    }

    fn answer(&self, verdict: Verdict, chain_hash: Option<Hash>, known: Evaluation) -> Success {
        let evaluation = Evaluation {
            evaluator: known.evaluator.or(Some(Evaluator::Deterministic)),
            evaluation_duration_ms: self.step.received.elapsed().as_millis().try_into().ok(),
            x_policy_stale: self.parts.policy.is_stale().then_some(true),
            ..known
        };
        Success::Answer(Box::new(Answer {
            chain_hash,
            metadata: Some(evaluation),
            ..Answer::new(self.step.params.request_id.clone(), verdict)
        }))
    }

    /// What may be kept of the request and its verdict, unless working that out takes too long.
    async fn redact(
        &self,
        verdict: &Verdict,
        touches_secret_file: bool,
        deadlines: Deadlines,
    ) -> serde_json::Result<Option<(StoredRequest, Verdict)>> {
        let redactor = Redactor {
            keep_full_content: self.parts.settings.keep_full_content,
            touches_secret_file,
        };
        copies::redacted(self.step, verdict, redactor, deadlines.redaction).await
    }

    fn record(
        &self,
        session: &Session,
        kind: RecordKind,
        verdict: Verdict,
        entry: Option<Entry>,
        request: Option<StoredRequest>,
    ) -> Record {
        let Step { params, method, .. } = &**self.step;
        let turn_id =
            params.metadata.turn_id.as_ref().or(session.state.turns.last().map(|turn| &turn.id));
        Record {
            version: RECORD_VERSION,
            kind,
            recorded_at: (self.parts.clock)().into(),
            session_id: params.metadata.session_id.clone(),
            request_id: params.request_id.clone(),
            principal: self.step.principal().to_owned(),
            agent_id: redaction::label(&params.metadata.agent_id),
            method: redaction::label(method.as_str()),
            turn_id: turn_id.map(|id| redaction::label(id)),
            turn_repeat: rules::repeat_at(self.step, &session.state, &session.state),
            verdict,
            entry,
            request,
            evaluation: None,
            approval: None,
            approver: None,
        }
    }
}
