//! This implementation's way of getting an ask or a deferral answered, which the standard leaves open.

use super::{Id, Timestamp, messages, vocabularies};

messages! {
    /// Where the approval of a held action stands.
    pub struct ApprovalState {
        /// The approval, by which an approver answers it.
        pub id: Id,
        /// The step that was first held.
        pub step_id: Id,
        /// How it stands.
        pub status: ApprovalStatus,
        /// When the question, or the answer to it, lapses.
        pub expires_at: Timestamp,
    }

    /// The payload of `system/x_await`.
    pub struct Await {
        /// An approval of the request's own session.
        pub approval_id: Id,
        /// How long the Guardian may hold back its reply while the approval is pending.
        pub wait_ms: u64,
    }

    /// The result of `system/x_await`. It allows nothing: the action must be sent again.
    pub struct Awaited {
        /// Where the approval stands now.
        pub x_approval: ApprovalState,
    }
}

vocabularies! {
    /// How an approval stands.
    pub enum ApprovalStatus {
        /// Nobody has answered.
        Pending,
        /// It is granted, and the action has not been sent again.
        Approved,
        /// It was granted, and the grant is used up.
        Spent,
        /// An approver said no.
        Refused,
        /// Nobody answered in time, or the grant was not used in time.
        Expired,
        /// The action was sent again, and no longer raised this question.
        Withdrawn,
    }
}

impl ApprovalStatus {
    /// Whether it may still let its action through.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Pending | Self::Approved)
    }
}
