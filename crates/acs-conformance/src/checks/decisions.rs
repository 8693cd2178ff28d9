//! The form of a decision, whichever the policy gives.

use acs_core::edits::{self, EditError};
use acs_core::schema;
use acs_core::wire::{
    Answer, AskDetails, DeferDetails, Disposition, ErrorCode, Method, MethodName, Modifications,
};
use serde::Deserialize as _;
use serde_json::Value;

use super::{Check, must};
use crate::exchange::{Exchange, Outcome, given};
use crate::payloads::{MCP_CALL, amiss};
use crate::suite::Suite;

pub(super) const CHECKS: &[Check] = &[
    must("hooks_decided", "§5", "Every negotiated hook gets a decision.").by(hooks_decided),
    must("mcp_decided", "Extending MCP", "Wrapped MCP gets a decision in both directions.")
        .by(mcp_decided),
    must("answer_shape", "§6.1", "A decision fits its schema.").by(answer_shape),
    must("request_named", "§6.1", "A decision repeats its step's `request_id`.").by(request_named),
    must("disposition_legal", "Hooks", "A hook gets only the dispositions that it admits.")
        .by(disposition_legal),
    must("hindsight_legal", "Hooks", "A hook without a deny gets none, even for a false report.")
        .by(hindsight_legal),
    must("reasoning_given", "§6", "Everything but an allow has `reasoning`.").by(reasoning_given),
    must("modify_shape", "§6.3", "A modify has its edits, and a replacement stands alone.")
        .by(modify_shape),
    must("edits_disjoint", "§6.3", "No redaction overlaps an override.").by(edits_disjoint),
    must("ask_shape", "§6, §9", "An ask has an approver, a question and a timeout.").by(ask_shape),
    must("defer_shape", "§6", "A defer has a reason, a way to resolve it and a timeout.")
        .by(defer_shape),
    must("model_named", "§6.1", "A decision that a model took part in has `model_id`.")
        .by(model_named),
];

impl Suite {
    /// Holds every decision of the tour to `rule`.
    pub(super) fn each_decision(&self, rule: impl FnMut(&Exchange) -> Outcome) -> Outcome {
        self.each_step(|step| step.decision().is_some(), "no step got a decision", rule)
    }

    fn each(&self, decision: &str, rule: impl FnMut(&Exchange) -> Outcome) -> Outcome {
        let if_none = format!("the policy answered no step with {decision}");
        self.each_step(|step| step.decision() == Some(decision), &if_none, rule)
    }
}

fn hooks_decided(suite: &Suite) -> Outcome {
    let is_hook = |step: &&Exchange| step.method().starts_with("steps/");
    let mut hooks = suite.tour()?.iter().filter(is_hook).peekable();
    given(hooks.peek().is_some(), "the Guardian evaluates no hook")?;
    hooks.try_for_each(decided)
}

fn mcp_decided(suite: &Suite) -> Outcome {
    suite.each_step(|step| step.method() == MCP_CALL, "wrapped MCP is not evaluated", decided)
}

fn decided(step: &Exchange) -> Outcome {
    let is_refused = step.is_error(ErrorCode::SessionRefused);
    given(!is_refused, &format!("the policy refused the session at {}", step.method()))?;
    step.decided(step.method())
}

fn answer_shape(suite: &Suite) -> Outcome {
    let schema = schema::of::<Answer>();
    suite.each_decision(|step| step.fits("/result", &schema))
}

fn request_named(suite: &Suite) -> Outcome {
    suite.each_decision(|step| {
        let is_same = step.got("/result/request_id") == step.sent("/params/request_id");
        step.require(is_same, "the decision's `request_id` is not the step's")
    })
}

fn disposition_legal(suite: &Suite) -> Outcome {
    suite.each_decision(legal)
}

fn hindsight_legal(suite: &Suite) -> Outcome {
    let (mut session, mut steps) = (suite.open()?, Vec::new());
    for (method, payload) in amiss() {
        if session.evaluates(method) {
            steps.push(session.step(method, payload)?);
        }
    }
    steps.retain(|step| step.decision().is_some());
    given(!steps.is_empty(), "no such step got a decision")?;
    steps.iter().try_for_each(legal)
}

fn legal(step: &Exchange) -> Outcome {
    let disposition = Disposition::deserialize(step.got("/result/decision")).ok();
    let is_legal = method(step).zip(disposition).is_some_and(|(it, given)| it.admits(given));
    step.require(is_legal, &format!("{} does not admit this decision", step.method()))
}

fn reasoning_given(suite: &Suite) -> Outcome {
    suite.each_step(
        |step| step.decision().is_some_and(|decision| decision != "allow"),
        "the policy allowed every step",
        |step| step.require(step.got("/result/reasoning").is_string(), "there is no `reasoning`"),
    )
}

fn modify_shape(suite: &Suite) -> Outcome {
    suite.each("modify", |step| step.fits("/result/modifications", &schema::of::<Modifications>()))
}

fn edits_disjoint(suite: &Suite) -> Outcome {
    suite.each("modify", |step| {
        let edits = Modifications::deserialize(step.got("/result/modifications"));
        given(edits.is_ok(), "see `modify_shape`")?;
        let (Ok(Modifications::Edit { redactions, overrides }), Some(method)) =
            (edits, method(step))
        else {
            return Ok(());
        };
        // One at a time, since the rule says nothing of two redactions.
        let overlaps = redactions.into_iter().any(|redaction| {
            let pair =
                Modifications::Edit { redactions: vec![redaction], overrides: overrides.clone() };
            let applied = edits::apply(&method, step.sent("/params/payload"), &pair);
            matches!(applied, Err(EditError::Overlap(..)))
        });
        step.require(!overlaps, "a redaction and an override reach the same value")
    })
}

fn ask_shape(suite: &Suite) -> Outcome {
    suite.each("ask", |step| step.fits("/result/ask_details", &schema::of::<AskDetails>()))
}

fn defer_shape(suite: &Suite) -> Outcome {
    suite.each("defer", |step| step.fits("/result/defer_details", &schema::of::<DeferDetails>()))
}

fn model_named(suite: &Suite) -> Outcome {
    let is_model = |evaluator: &Value| matches!(evaluator.as_str(), Some("agent" | "composite"));
    suite.each_step(
        |step| is_model(step.got("/result/metadata/evaluator")),
        "no model took part in a decision",
        |step| step.require(step.got("/result/metadata/model_id").is_string(), "it has none"),
    )
}

fn method(step: &Exchange) -> Option<Method> {
    step.method().parse::<MethodName>().ok()?.method()
}
