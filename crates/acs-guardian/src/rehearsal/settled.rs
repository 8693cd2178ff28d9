//! Recorded verdicts in which an approver, a model or the clock had a say. None can be asked again.

use std::collections::BTreeSet;

use acs_core::record::Record;
use acs_core::wire::{Disposition, Verdict};

use crate::approvals::codes;

pub(super) struct Settled {
    verdict: Verdict,
    was_reviewed: bool,
}

impl Settled {
    pub(super) fn of(record: &Record) -> Option<Self> {
        let was_reviewed = record.evaluation.is_some();
        let had_a_say = was_reviewed || codes::ALL.iter().any(|code| record.verdict.cites(code));
        had_a_say.then(|| Self { verdict: record.verdict.clone(), was_reviewed })
    }

    /// The recorded verdict, if the rules put the same question as they did then.
    pub(super) fn answer_to(&self, question: &Verdict) -> Option<Verdict> {
        let is_open = match question.disposition() {
            Disposition::Ask | Disposition::Defer => true,
            Disposition::Allow | Disposition::Modify => self.was_reviewed,
            // Where a hook has no ask, a `review` rule denies until the model clears it.
            Disposition::Deny => {
                rules(question).iter().all(|rule| {
                    self.was_reviewed
                        && self.verdict.cites(&format!("cleared:{}", rule.unwrap_or_default()))
                }) && !question.policy_references.is_empty()
            }
        };
        (is_open && rules(question) == rules(&self.verdict)).then(|| self.verdict.clone())
    }
}

fn rules(verdict: &Verdict) -> BTreeSet<Option<&str>> {
    verdict.policy_references.iter().map(|cited| cited.rule_id.as_deref()).collect()
}
