//! Running the policy in time, and turning its failure into a deny.

use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use acs_core::facts::Workspace;
use acs_core::wire::Verdict;
use acs_policy::{EvaluationError, Finding, Input};
use serde_json::Value;

use super::{Signed, background};
use crate::policy::Fitted;

/// A policy that needs longer is started again on a thread of its own, where no other session
/// waits for it.
const INLINE_POLICY_TIME: Duration = Duration::from_millis(2);

pub(crate) const POLICY_ERROR: &str = "policy_error";
pub(crate) const POLICY_TIMEOUT: &str = "policy_timeout";

pub(super) struct Evaluated {
    pub(super) fired: Vec<Finding>,
    pub(super) reads_secret: bool,
}

impl Evaluated {
    fn new(fired: Vec<Finding>, facts: &Value) -> Self {
        let mut actions = facts.get("actions").and_then(Value::as_array).into_iter().flatten();
        Self { fired, reads_secret: actions.any(|action| action["capability"] == "secret.read") }
    }
}

pub(super) async fn evaluate(
    fitted: Arc<Fitted>,
    step: &Signed,
    workspace: Workspace,
    session: Value,
    deadline: Instant,
) -> Result<Evaluated, EvaluationError> {
    let (is_small, share, step) = (step.is_small(), &step.share, Arc::clone(&step.step));
    let facts = OnceCell::new();
    let until = move |deadline| {
        contain_panic(|| {
            let policy = &fitted.policy;
            let facts =
                facts.get_or_init(|| policy.facts(&step.method, step.payload(), &workspace));
            let input = Input { request: &step.envelope, facts, session: &session };
            Ok(Evaluated::new(policy.evaluate(&input, &workspace, deadline)?, facts))
        })
    };
    // Nothing can stop the facts midway, and only a small step's are sure to be quick.
    if is_small {
        match until(deadline.min(Instant::now() + INLINE_POLICY_TIME)) {
            Err(EvaluationError::Deadline) => {}
            quick => return quick,
        }
    }
    background::until(share, deadline, move || until(deadline))
        .await
        .unwrap_or(Err(EvaluationError::Deadline))
}

/// A fault in a parser or an engine must come out as a deny, not as a dropped connection.
pub(crate) fn contain_panic<T>(
    work: impl FnOnce() -> Result<T, EvaluationError>,
) -> Result<T, EvaluationError> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(EvaluationError::Failed("its engine crashed".to_owned())))
}

pub(crate) fn failure(error: &EvaluationError) -> Verdict {
    let code = match error {
        EvaluationError::Deadline => POLICY_TIMEOUT,
        EvaluationError::Failed(_) => POLICY_ERROR,
    };
    tracing::error!(code, "the policy reached no result; `acs log` has the cause");
    Verdict::deny(code, format!("The step is denied because {error}."))
}
