//! The standard's rules for a Guardian, a table to each topic.

mod batches;
mod chain;
mod decisions;
mod envelope;
mod errors;
mod handshake;
mod ping;
mod profiles;
mod public_keys;
mod replay;
mod signatures;
mod state;
mod unseen;

use std::fmt;

use acs_core::wire::Profile;
use serde::Serialize;

use crate::exchange::{Outcome, Stop};
use crate::suite::Suite;

/// One rule of the standard, and the way to test it if there is one.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Check {
    /// What reports call it.
    pub name: &'static str,
    /// How binding it is.
    pub level: Level,
    /// A section of the specification, another of the standard's pages, or one of its decisions.
    pub section: &'static str,
    /// The rule, in our words.
    pub rule: &'static str,
    /// The profile that it belongs to.
    pub profile: Profile,
    #[serde(skip)]
    test: Option<fn(&Suite) -> Outcome>,
}

/// How binding a rule is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Level {
    /// Breaking it is a failure.
    Must,
    /// Breaking it is a warning.
    Should,
}

/// Every check, in the order in which they run.
pub fn checks() -> impl Iterator<Item = &'static Check> {
    [
        handshake::CHECKS,
        decisions::CHECKS,
        signatures::CHECKS,
        replay::CHECKS,
        chain::CHECKS,
        state::CHECKS,
        ping::CHECKS,
        profiles::CHECKS,
        public_keys::CHECKS,
        envelope::CHECKS,
        batches::CHECKS,
        // Late, since malformed messages are the likeliest to bring a Guardian down.
        errors::CHECKS,
        unseen::CHECKS,
    ]
    .into_iter()
    .flatten()
}

impl Check {
    /// Whether the rule can be tested from outside.
    pub fn shows_on_the_wire(&self) -> bool {
        self.test.is_some()
    }

    pub(crate) fn run(&self, suite: &Suite) -> Outcome {
        let unseen = || Stop::NotTested("it cannot be seen from outside".to_owned());
        self.test.ok_or_else(unseen)?(suite)
    }

    const fn by(self, test: fn(&Suite) -> Outcome) -> Self {
        Self { test: Some(test), ..self }
    }

    const fn of(self, profile: Profile) -> Self {
        Self { profile, ..self }
    }
}

const fn must(name: &'static str, section: &'static str, rule: &'static str) -> Check {
    Check { name, level: Level::Must, section, rule, profile: Profile::Core, test: None }
}

const fn should(name: &'static str, section: &'static str, rule: &'static str) -> Check {
    Check { level: Level::Should, ..must(name, section, rule) }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}, {})", self.rule, self.level, self.section)
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
