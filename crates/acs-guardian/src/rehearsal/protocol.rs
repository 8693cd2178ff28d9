//! Telling the protocol's findings from the policy's in a recorded verdict.

use acs_core::wire::{Disposition, Verdict};
use acs_policy::{Effect, Finding};

use super::Doubt;
use crate::halts::HALTED;
use crate::pipeline::evaluation::{POLICY_ERROR, POLICY_TIMEOUT};

/// What the protocol's rules found at the time.
///
/// The verdict says which findings there were. `examined`, which the rules find today, says what
/// each of them wanted; it cannot be taken as it is, because the store has since moved on.
pub(super) fn findings(verdict: &Verdict, examined: Vec<Finding>) -> (Vec<Finding>, Option<Doubt>) {
    let first_rule = verdict.policy_references.first().and_then(|cited| cited.rule_id.as_deref());
    if first_rule.is_none() && (verdict.cites(POLICY_ERROR) || verdict.cites(POLICY_TIMEOUT)) {
        // A failure's verdict cites nothing else.
        return (examined, verdict.cites(POLICY_TIMEOUT).then_some(Doubt::TimedOut));
    }
    // The protocol's codes come first. A rule's own code is its id, perhaps after `would_deny:`.
    let is_of_policy = |code: &str| {
        let before = first_rule.and_then(|rule| code.strip_suffix(rule));
        before.is_some_and(|before| before.is_empty() || before.ends_with(':'))
    };
    let own = verdict.reason_codes.iter().take_while(|code| !is_of_policy(code)).count();
    let was_denied = verdict.disposition() == Disposition::Deny;

    let (mut findings, mut doubt) = (Vec::new(), None);
    for (position, code) in verdict.reason_codes.iter().enumerate() {
        let mut finding = match examined.iter().find(|found| found.codes.first() == Some(code)) {
            Some(found) => found.clone(),
            None if position >= own => continue,
            None if code == HALTED => Finding::deny(HALTED, "An operator had halted the session."),
            None => {
                doubt = was_denied.then_some(Doubt::ProtocolFinding);
                let effect = if first_rule.is_none() { Effect::Deny } else { Effect::Note };
                Finding::new(effect, code, "The protocol's own rules found this at the time.")
            }
        };
        if !was_denied {
            finding.effect = Effect::Note;
        }
        findings.push(finding);
    }
    (findings, doubt)
}
