//! Noticing that an agent goes round in circles.

use std::hash::{DefaultHasher, Hash as _, Hasher as _};

use acs_core::wire::{ApprovalState, ApprovalStatus};
use acs_facts::Call;

/// The longest cycle of calls that is noticed.
const CYCLE: usize = 4;

/// How many calls in a row were each one of the last few. A store keeps it as an `i64`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Repeats {
    /// One byte of each call's hash: too little to confirm a guess at a secret in it, and enough
    /// that a long run never comes about by chance.
    recent: [u8; CYCLE],
    pub(crate) count: u32,
}

impl Repeats {
    pub(crate) fn after(mut self, call: &Call<'_>) -> Self {
        let mut hasher = DefaultHasher::new();
        call.tool.hash(&mut hasher);
        // A model words its description anew each time.
        let arguments = call.arguments.iter().filter(|(name, _)| *name != "description");
        arguments.for_each(|argument| argument.hash(&mut hasher));
        // Zero is for a place that no call has filled.
        let fingerprint = (hasher.finish() as u8).max(1);
        self.count =
            if self.recent.contains(&fingerprint) { self.count.saturating_add(1) } else { 0 };
        self.recent.rotate_right(1);
        self.recent[0] = fingerprint;
        self
    }

    /// To send a call again is how a client waits for an approval, and a grant is a person's doing.
    pub(crate) fn given(self, approval: Option<&ApprovalState>, before: Self) -> Self {
        match approval.map(|approval| approval.status) {
            Some(ApprovalStatus::Pending) => before,
            Some(ApprovalStatus::Spent) => Self::default(),
            _ => self,
        }
    }
}

impl From<Repeats> for i64 {
    fn from(Repeats { recent, count }: Repeats) -> Self {
        i64::from(count) << 32 | i64::from(u32::from_le_bytes(recent))
    }
}

impl From<i64> for Repeats {
    fn from(packed: i64) -> Self {
        Self { recent: (packed as u32).to_le_bytes(), count: (packed >> 32) as u32 }
    }
}
