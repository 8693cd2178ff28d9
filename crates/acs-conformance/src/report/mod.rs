//! What a run found, for people and for programs.

mod junit;
mod text;

use acs_core::wire::Profile;
use serde::Serialize;

use crate::checks::{Check, Level};
use crate::exchange::{Evidence, Outcome, Stop};

/// A whole run. It displays as text, and serialises as JSON.
#[derive(Debug, Serialize)]
pub struct Report {
    /// The profiles that the Guardian accepts.
    pub profiles: Vec<Profile>,
    /// One for each check.
    pub findings: Vec<Finding>,
}

/// What came of one check.
#[derive(Debug, Serialize)]
pub struct Finding {
    /// The check.
    #[serde(flatten)]
    pub check: &'static Check,
    /// How it went.
    pub status: Status,
    /// Why it did not pass.
    pub detail: Option<String>,
    /// The exchange behind a failure or a warning.
    pub exchange: Option<Evidence>,
}

/// How a check went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// The rule was put to the test, and held.
    Passed,
    /// A MUST was broken, or a request got no readable reply.
    Failed,
    /// A SHOULD was not followed.
    Warning,
    /// The rule does not show on the wire, does not apply, or was not provoked.
    NotTested,
}

impl Report {
    /// Whether no check failed.
    pub fn conforms(&self) -> bool {
        self.count(Status::Failed) == 0
    }

    /// How many checks went that way.
    pub fn count(&self, status: Status) -> usize {
        self.findings.iter().filter(|finding| finding.status == status).count()
    }
}

impl Finding {
    pub(crate) fn new(check: &'static Check, outcome: Outcome) -> Self {
        let status = match (&outcome, check.level) {
            (Ok(()), _) => Status::Passed,
            (Err(Stop::NotTested(_)), _) => Status::NotTested,
            (Err(Stop::Broken(..)), Level::Should) => Status::Warning,
            (Err(_), _) => Status::Failed,
        };
        let (detail, exchange) = outcome.err().map(Stop::into_parts).unzip();
        Self { check, status, detail, exchange: exchange.flatten() }
    }
}
