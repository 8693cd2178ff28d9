//! What people do to a Guardian: read its record, answer approvals, halt, resume and clear taint.
//!
//! An [`Operator`] acts on the store, so it needs no Guardian to be serving, and any that are
//! follow at once. [`http`] puts it behind an API.

mod access;
pub(crate) mod activity;
mod approvals;
mod error;
mod halting;
pub mod http;
mod openapi;
mod records;
mod search;
mod sessions;
mod taint;
mod tickets;

use std::sync::Arc;

use acs_core::record::{RECORD_VERSION, Record, RecordKind};
use acs_core::wire::Verdict;
use uuid::Uuid;

pub use self::access::Me;
pub use self::activity::{Activity, RuleCount, Span};
pub use self::approvals::{Page, Remarks};
pub(crate) use self::approvals::{dossier, find};
pub use self::error::OperatorError;
pub use self::halting::Order;
pub use self::openapi::openapi;
pub use self::records::{Line, Lines, Particulars};
pub use self::search::Search;
pub use self::sessions::{SessionSummary, Sessions, Standing, Verification};
pub use self::taint::Clearance;
pub use self::tickets::Ticket;
use crate::approvers::{Account, Credential};
use crate::guardian::Parts;
pub use crate::halts::{Halt, Target};
use crate::redaction;
use crate::session::Session;

/// Somebody who operates a Guardian.
#[derive(Clone)]
pub struct Operator {
    parts: Arc<Parts>,
    /// Absent for whoever runs the Guardian's process, who may look and halt.
    account: Option<Account>,
    /// The credential of the ticket that they presented, if they did.
    ticket: Option<Credential>,
    /// The owner's key of the passing console that they came through, if they did.
    console: Option<Credential>,
}

/// The record of something that no agent asked for.
pub(crate) fn record(
    parts: &Parts,
    kind: RecordKind,
    method: &str,
    session: Option<&Session>,
    verdict: Verdict,
) -> Record {
    let terms = session.map(|session| &session.terms);
    Record {
        version: RECORD_VERSION,
        kind,
        recorded_at: (parts.clock)().into(),
        session_id: terms.map_or_else(|| Uuid::nil().into(), |terms| terms.id.clone()),
        request_id: Uuid::new_v4().into(),
        principal: terms.map(|terms| terms.principal.clone()).unwrap_or_default(),
        agent_id: terms.map(|terms| redaction::label(&terms.agent_id)).unwrap_or_default(),
        method: method.to_owned(),
        turn_id: None,
        turn_repeat: None,
        verdict,
        entry: None,
        request: None,
        evaluation: None,
        approval: None,
        approver: None,
    }
}
