//! What comes of the rules that fired, once levels and exceptions have had their say.

use acs_core::facts::{Level, Workspace};
use acs_core::wire::Disposition;

use crate::finding::ask_user;
use crate::{Effect, Finding, Input, Settings};

/// The settings, as they bear on one step.
pub(crate) struct Enforcement<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) has_pack: bool,
    pub(crate) input: &'a Input<'a>,
    pub(crate) workspace: &'a Workspace,
}

impl Enforcement<'_> {
    /// Adds to `findings` what is left of one that a rule reported.
    pub(crate) fn add(&self, mut finding: Finding, findings: &mut Vec<Finding>) {
        let level = finding.rule().and_then(|rule| self.level(rule, finding.effect.disposition()));
        let mut edits = None;
        match (level, &finding.effect) {
            (Some(Level::Off), _) => return,
            (Some(Level::Deny), _) => finding.effect = Effect::Deny,
            (None | Some(Level::Observe), _) => {}
            (Some(Level::Ask), Effect::Ask(_)) => finding.is_for_review = false,
            (Some(Level::Ask), effect) => {
                // Consent to the step must not undo its redactions.
                edits = matches!(effect, Effect::Modify(_)).then(|| finding.clone());
                finding.effect = Effect::Ask(Box::new(ask_user(&finding.reason)));
            }
        }
        let mut exceptions = self.settings.exceptions.iter();
        if exceptions.any(|exception| exception.covers(&finding, self.input, self.workspace)) {
            findings.push(finding.waived("An exception covers this"));
        } else if self.settings.observe_only || level == Some(Level::Observe) {
            findings.push(finding.waived("Only observed"));
        } else {
            findings.extend(edits.into_iter().chain([finding]));
        }
    }

    pub(crate) fn is_off(&self, rule: &str) -> bool {
        self.set_level(rule) == Some(Level::Off) && self.tightened(rule) <= Some(Level::Off)
    }

    /// The level of a rule that itself wants `own`, unless the rule has its way.
    fn level(&self, rule: &str, own: Disposition) -> Option<Level> {
        let is_stricter = |level: &Level| match level {
            Level::Off | Level::Observe => false,
            Level::Ask => own < Disposition::Ask,
            Level::Deny => true,
        };
        match self.set_level(rule) {
            None => self.tightened(rule).filter(is_stricter),
            set => set.max(self.tightened(rule)),
        }
    }

    fn set_level(&self, rule: &str) -> Option<Level> {
        self.settings.level(rule, self.has_pack)
    }

    /// What the repository's own settings ask for.
    fn tightened(&self, rule: &str) -> Option<Level> {
        self.workspace.tightenings.as_ref()?.rules.get(rule).copied()
    }
}
