//! Deciding under a session's lock and committing, again if the store has moved on.

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::{Duration, Instant};

use acs_core::record::{Record, RecordKind};
use acs_core::replay::{Marks, Replayed};
use acs_core::wire::{Disposition, ErrorCode, RpcError};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::timeout_at;

use super::Signed;
use super::lapses::Refused;
use super::reply::Success;
use super::unrecorded::Unrecorded;
use crate::approvals::{Approval, announce};
use crate::guardian::Parts;
use crate::quota::Unadmitted;
use crate::session::{Phase, Session, Slot};
use crate::store::{Change, Commit, Committed, Pending, StoreError};

/// Stands in for a timeout so long that the clock cannot count it.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(86_400);

/// When each part of the work must be over.
///
/// All fall before the client's own timeout, so that it gets a signed deny instead of a silence
/// that its posture might read as leave to proceed.
#[derive(Clone, Copy)]
pub(crate) struct Deadlines {
    pub(super) review: Instant,
    pub(crate) policy: Instant,
    pub(super) redaction: Instant,
    commit: Instant,
}

/// An answer, and what must be durable before it is given.
pub(super) struct Proposal {
    pub(super) answer: Result<Success, RpcError>,
    /// The commit, and the session as it will then stand.
    pub(super) effect: Option<(Commit, Session)>,
    /// The approval that the commit opens.
    pub(super) asked: Option<Box<Approval>>,
}

/// Something that turns the session as it stands into a [`Proposal`].
pub(super) trait Decide: Sync {
    fn propose(
        &self,
        session: Option<Session>,
        deadlines: Deadlines,
    ) -> impl Future<Output = Result<Proposal, StoreError>> + Send;
}

pub(super) async fn run(
    parts: &Arc<Parts>,
    step: &Signed,
    decider: &impl Decide,
) -> Result<Result<Success, RpcError>, Unrecorded> {
    let outcome = attempt(parts, step, decider).await;
    if let Err(cause) = &outcome {
        cause.count(parts, step);
        let error_code =
            (!step.method.admits(Disposition::Deny)).then(|| cause.error_code(step) as i64);
        Refused::step(step).report(parts, cause.code(), error_code);
    }
    outcome
}

async fn attempt(
    parts: &Arc<Parts>,
    step: &Signed,
    decider: &impl Decide,
) -> Result<Result<Success, RpcError>, Unrecorded> {
    let mut ticket = match step.share.admit_step(step.request_key(), step.received) {
        Ok(ticket) => ticket,
        Err(Unadmitted::Repeated) => return Ok(Err(Replayed::RequestId.into())),
        Err(Unadmitted::Exceeded(exceeded)) => return Err(Unrecorded::Quota(exceeded)),
    };
    let permit =
        Arc::clone(&parts.open_steps).try_acquire_owned().map_err(|_| Unrecorded::Overload)?;
    let mut deadlines =
        Deadlines::after(step.received, parts.capabilities.timeouts.of(&step.method));
    let session_id = step.params.metadata.session_id.uuid();
    let mut slot = timeout_at(deadlines.policy.into(), parts.sessions.lock(session_id))
        .await
        .map_err(|_| Unrecorded::Overload)?;
    let report = |error: &RpcError| Refused::step(step).with_error(parts, error);
    loop {
        let proposing = propose(parts, step, decider, &mut slot, &mut deadlines);
        let Proposal { answer, effect, asked } = proposing.await?;
        let Some((mut commit, session)) = effect else { return Ok(answer.inspect_err(report)) };
        commit.deadline = Some(deadlines.commit);
        let (marks, record) = (commit.marks, commit.record.clone());
        let opens_session = matches!(commit.change, Change::Open(_));
        let (began, mut committing) = (Instant::now(), parts.store.commit(commit));
        let Ok(committed) = timeout_at(deadlines.commit.into(), &mut committing).await else {
            tokio::spawn(correct_if_it_lands(Arc::clone(parts), committing, record, permit));
            return Err(Unrecorded::Late);
        };
        let ended = Instant::now();
        parts.metrics.committed(ended - began);
        match committed.map_err(Unrecorded::Store)? {
            Committed::Durably => {
                ticket.committed(ended);
                if opens_session {
                    step.share.sessions.opened(session_id, ended);
                } else if session.state.phase == Phase::Ended {
                    step.share.sessions.ended(session_id);
                }
                slot.put(session, marks);
                match (&record, &answer) {
                    (Some(record), _) => {
                        let took = ended - step.received;
                        parts.metrics.decided(&step.method, &record.verdict, &parts.policy, took);
                        parts.profiles.observe(record);
                        parts.probe.store_recovered();
                    }
                    (None, Err(error)) => report(error),
                    (None, Ok(_)) => {}
                }
                asked.inspect(|approval| announce::to_all(parts, approval));
                return Ok(answer);
            }
            Committed::Replayed(replayed) => return Ok(Err(replayed.into())),
            Committed::Conflict if Instant::now() > deadlines.policy => {
                return Err(Unrecorded::Overload);
            }
            Committed::Conflict => {
                within(deadlines.commit, pin!(parts.halts.refresh(parts.store.as_ref()))).await?
            }
        }
    }
}

async fn propose(
    parts: &Parts,
    step: &Signed,
    decider: &impl Decide,
    slot: &mut Slot,
    deadlines: &mut Deadlines,
) -> Result<Proposal, Unrecorded> {
    let session = within(deadlines.commit, pin!(slot.take(parts.store.as_ref()))).await?;
    if let Some(session) = &session {
        let terms = step.terms.get_or_init(|| Arc::clone(&session.terms));
        if step.algorithm().is_weaker_than(terms.algorithm) {
            let message = format!(
                "this session was opened with {}, and takes nothing weaker",
                terms.algorithm
            );
            return Ok(Proposal::refuse(RpcError::new(
                ErrorCode::SignatureInvalid,
                "algorithm_downgrade",
                message,
            )));
        }
        if let Some(replayed) = slot.replayed(&Marks::of(&step.params)) {
            return Ok(Proposal::refuse(replayed.into()));
        }
        // The client waits as long as its own handshake said, whatever the settings are by now.
        *deadlines =
            Deadlines::after(step.received, session.terms.hello.timeout_config.of(&step.method));
    }
    within(deadlines.commit, pin!(decider.propose(session, *deadlines))).await
}

/// Taken by value, `work` would be held twice in this future, and copied between the two.
async fn within<T>(
    deadline: Instant,
    work: Pin<&mut impl Future<Output = Result<T, StoreError>>>,
) -> Result<T, Unrecorded> {
    timeout_at(deadline.into(), work)
        .await
        .map_err(|_| Unrecorded::Late)?
        .map_err(Unrecorded::Store)
}

/// The client was told that the store failed. If the step's record lands after all, it holds a
/// verdict that was never sent, and a second record must say so.
async fn correct_if_it_lands(
    parts: Arc<Parts>,
    late: Pending<'static, Committed>,
    record: Option<Arc<Record>>,
    _open: OwnedSemaphorePermit,
) {
    let (Ok(Committed::Durably), Some(record)) = (late.await, record) else { return };
    let correction = Arc::new(Record {
        kind: RecordKind::Correction,
        recorded_at: (parts.clock)().into(),
        verdict: Unrecorded::Late.verdict(),
        entry: None,
        request: None,
        evaluation: None,
        ..Record::clone(&record)
    });
    let commit =
        Commit { record: Some(Arc::clone(&correction)), ..Commit::to(record.session_id.uuid()) };
    parts.profiles.observe(&record);
    match parts.store.commit(commit).await {
        Ok(Committed::Durably) => parts.profiles.observe(&correction),
        failed => {
            tracing::error!(request_id = %record.request_id, ?failed, "this step was denied, whatever its record says")
        }
    }
}

impl Deadlines {
    pub(crate) fn after(start: Instant, timeout: Duration) -> Self {
        let tenth = timeout.min(LONGEST_TIMEOUT) / 10;
        let [review, policy, redaction, commit] = [6, 7, 8, 9].map(|tenths| start + tenth * tenths);
        Self { review, policy, redaction, commit }
    }
}

impl Proposal {
    /// An error that leaves nothing in the store.
    pub(super) fn refuse(error: RpcError) -> Self {
        Self { answer: Err(error), effect: None, asked: None }
    }

    /// An answer that waits for a commit, which leaves `session` as given.
    pub(super) fn after(
        commit: Commit,
        session: Session,
        answer: Result<Success, RpcError>,
    ) -> Self {
        Self { answer, effect: Some((commit, session)), asked: None }
    }

    /// An answer that changes nothing, except that the request cannot be sent again.
    pub(super) fn using_up(
        step: &Signed,
        session: Session,
        answer: Result<Success, RpcError>,
    ) -> Self {
        let commit =
            Commit { marks: Some(Marks::of(&step.params)), ..Commit::to(session.terms.id.uuid()) };
        Self::after(commit, session, answer)
    }
}
