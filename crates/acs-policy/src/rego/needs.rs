//! Which parts of `input` are read for the sake of which rules.

use std::collections::HashSet;

use super::PACKAGE;
use super::check::overlaps;
use crate::{Reads, member};

#[derive(Default)]
pub(super) struct Needs {
    /// What is read whichever rules are on.
    pub(super) shared: Reads,
    pub(super) rules: Vec<RuleNeeds>,
}

pub(super) struct RuleNeeds {
    pub(super) id: Option<String>,
    /// Where under `data` its value is.
    pub(super) path: Vec<String>,
    pub(super) reads: Reads,
    /// The paths under `data` that it refers to.
    pub(super) uses: HashSet<Vec<String>>,
}

impl Needs {
    pub(super) fn all(&self) -> Reads {
        self.of(&self.rules)
    }

    /// What is read by the verdict rules that are on, and by all that those refer to.
    pub(super) fn unless(&self, is_off: &dyn Fn(&str) -> bool) -> Reads {
        let is_off = |rule: &RuleNeeds| rule.is_verdict() && rule.id.as_deref().is_some_and(is_off);
        if !self.rules.iter().any(is_off) {
            return self.all();
        }
        let (needed, others) =
            self.rules.iter().partition(|rule| rule.is_verdict() && !is_off(rule));
        self.with_helpers(needed, others)
    }

    /// What is read by the rule at this position, and by all that it refers to.
    pub(super) fn of_rule(&self, position: usize) -> Reads {
        self.with_helpers(
            self.rules.get(position).into_iter().collect(),
            self.rules.iter().collect(),
        )
    }

    fn with_helpers<'a>(
        &self,
        mut needed: Vec<&'a RuleNeeds>,
        mut others: Vec<&'a RuleNeeds>,
    ) -> Reads {
        let mut followed = 0;
        while let Some(&rule) = needed.get(followed) {
            let is_used =
                |other: &mut &RuleNeeds| rule.uses.iter().any(|used| overlaps(used, &other.path));
            needed.extend(others.extract_if(.., is_used));
            followed += 1;
        }
        self.of(needed)
    }

    fn of<'a>(&self, rules: impl IntoIterator<Item = &'a RuleNeeds>) -> Reads {
        let mut reads = self.shared.clone();
        rules.into_iter().for_each(|rule| reads.extend(&rule.reads));
        reads
    }
}

impl RuleNeeds {
    fn is_verdict(&self) -> bool {
        matches!(&*self.path, [package, set] if package == PACKAGE && member::SETS.contains(&set.as_str()))
    }
}
