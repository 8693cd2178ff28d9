//! Opening, keeping or closing an approval with a step's commit.

use acs_core::wire::{ApprovalState, ApprovalStatus, Approver, Verdict};

use super::Hold;
use crate::approvals::Held;
use crate::approvals::held::Timeout;

/// What a step's commit does to approvals.
#[derive(Default)]
pub(crate) struct Changes {
    /// The approval that the step waits for, or that settled it.
    pub(crate) state: Option<ApprovalState>,
    /// Who answered the approval that settled it.
    pub(crate) approver: Option<Approver>,
    /// The earlier approval, if the step closes it or is told of its expiry.
    pub(crate) closed: Option<Box<Held>>,
    /// That one was open until now.
    pub(crate) closes_open_one: bool,
    /// A new one. Its texts are filled in once the step has been redacted.
    pub(crate) opened: Option<Box<Held>>,
    /// The verdict that a grant would lead to, if the step is held.
    pub(crate) if_granted: Option<Box<Verdict>>,
}

impl Hold<'_> {
    /// The same question is put only once.
    pub(super) fn merge_or_open(self, held: Held) -> Changes {
        let is_the_same = |earlier: &&Held| {
            self.status() == Some(ApprovalStatus::Pending)
                && earlier.approval.approver == held.approval.approver
                && held.concerns.iter().all(|concern| earlier.concerns.contains(concern))
        };
        match self.earlier.as_deref().filter(is_the_same) {
            Some(earlier) => {
                Changes { state: Some(earlier.approval.state.clone()), ..Changes::default() }
            }
            None => Changes {
                state: Some(held.approval.state.clone()),
                opened: Some(Box::new(held)),
                ..self.close()
            },
        }
    }

    /// Has the earlier approval bear on no later step.
    pub(super) fn close(self) -> Changes {
        let Some(mut earlier) = self.earlier else { return Changes::default() };
        let closes_open_one = earlier.approval.state.status.is_open();
        earlier.approval.state.status = match earlier.approval.status_at(self.now) {
            ApprovalStatus::Approved => ApprovalStatus::Spent,
            ApprovalStatus::Pending => ApprovalStatus::Withdrawn,
            ApprovalStatus::Expired => ApprovalStatus::Expired,
            // A refusal stands, in case the rule fires again.
            _ => return Changes::default(),
        };
        earlier.timeout = Timeout::Told;
        Changes {
            state: Some(earlier.approval.state.clone()),
            approver: earlier.approval.answered_by.clone(),
            closed: Some(earlier),
            closes_open_one,
            ..Changes::default()
        }
    }
}
