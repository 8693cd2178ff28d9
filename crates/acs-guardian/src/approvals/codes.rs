//! The reason codes that approvals add to a verdict.

pub(super) const APPROVED: &str = "approved";
pub(super) const REFUSED: &str = "approval_refused";
pub(super) const EXPIRED: &str = "approval_expired";
pub(super) const TIMED_OUT: &str = "deferral_timed_out";
pub(super) const SUBSTITUTED: &str = "ask_substituted";
pub(super) const UNAVAILABLE: &str = "approver_unavailable";
pub(super) const UNSHOWABLE: &str = "command_not_showable";
pub(super) const TOO_MANY: &str = "approval_bound_exceeded";

/// A verdict that cites one of these is not the rules' alone.
pub(crate) const ALL: [&str; 8] =
    [APPROVED, REFUSED, EXPIRED, TIMED_OUT, SUBSTITUTED, UNAVAILABLE, UNSHOWABLE, TOO_MANY];
