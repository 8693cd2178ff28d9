//! What the walk has found so far.

use std::collections::HashSet;

use acs_core::facts::Action;

use crate::Analysis;
use crate::shell::limits::Unreadable;

/// Policy looks at every action, so their number is part of a call's cost.
const MAX_ACTIONS: usize = 2048;

#[derive(Default)]
pub(in crate::shell) struct Findings {
    actions: Vec<Action>,
    seen: HashSet<Action>,
    unreadable: Vec<Unreadable>,
}

impl Findings {
    pub(in crate::shell) fn add(&mut self, action: Action) {
        if self.seen.contains(&action) {
            return;
        }
        if self.actions.len() == MAX_ACTIONS {
            return self.note(Unreadable::TooLarge);
        }
        self.seen.insert(action.clone());
        self.actions.push(action);
    }

    pub(in crate::shell) fn note(&mut self, reason: Unreadable) {
        if !self.unreadable.contains(&reason) {
            self.unreadable.push(reason);
        }
    }

    pub(in crate::shell) fn forgive_syntax(&mut self) {
        self.unreadable.retain(|why| !matches!(why, Unreadable::Syntax | Unreadable::Unclosed(_)));
    }

    pub(in crate::shell) fn into_analysis(self) -> Analysis {
        let unparsed = self.unreadable.iter().map(Unreadable::to_string).collect();
        Analysis { actions: self.actions, unparsed }
    }
}
