//! What a Guardian must remember: intent, skills and subagents.

use serde_json::json;

use super::{Check, must, should};
use crate::exchange::{Outcome, given, with};
use crate::payloads::{LOAD, REGISTER, digest, intent, load};
use crate::session::{CALL, Session};
use crate::suite::Suite;

pub(super) const CHECKS: &[Check] = &[
    must("intent_fixed", "§8.4", "A later intent does not replace the first.").by(intent_fixed),
    must("childs_head_optional", "§8.6", "A subagent may stop without `final_chain_hash`.")
        .by(childs_head_optional),
    must("skill_denied", "Hooks", "A skill whose registration was denied does not load.")
        .by(skill_denied),
    should("skill_registered", "Hooks", "A skill that was never registered does not load.")
        .by(skill_registered),
    should("skill_digest", "Hooks", "A skill loads only with the digest that was approved.")
        .by(skill_digest),
    should("skill_composed", "Hooks", "A skill loads only the skills that it declared.")
        .by(skill_composed),
];

const SKILL: &str = "conformance_skill";

fn intent_fixed(suite: &Suite) -> Outcome {
    let intending = |tool: &str| -> Outcome<_> {
        let mut session = Session::greet(suite, suite.offer.clone())?;
        session.start(json!({"intent": intent(tool)}))?;
        Ok(session)
    };
    let mut session = intending("conformance_probe")?;
    given(!session.steps.is_empty(), "the Guardian does not evaluate a session's start")?;
    let outside = "conformance_other";
    let before = session.step(CALL, session.call(outside))?;
    let trigger = json!({"trigger_type": "user_message", "intent": intent(outside)});
    let trigger = session.step("steps/agentTrigger", trigger)?;
    if before.decision() == Some("allow") {
        return given(trigger.is_stopped(), "the policy does not hold calls to the intent");
    }
    let after = session.step(CALL, session.call(outside))?;
    after
        .require(after.decision() != Some("allow"), "a second intent let a stopped call through")?;
    let mut other = intending(outside)?;
    let within = other.step(CALL, other.call(outside))?;
    let is_shown = trigger.is_stopped() || within.decision() == Some("allow");
    given(is_shown, "the policy stops the call under any intent")
}

fn childs_head_optional(suite: &Suite) -> Outcome {
    suite.each_step(
        |step| step.method() == "steps/subagentStop",
        "the Guardian does not evaluate a subagent's stop",
        |stop| {
            stop.require(!stop.is_chain_mismatch(), "its absence is called a mismatch")?;
            stop.decided("a stop without it")
        },
    )
}

fn skill_denied(suite: &Suite) -> Outcome {
    let (mut session, skill) = (suite.open()?, "conformance_deny");
    let registration = session.step(REGISTER, session.registration(skill))?;
    given(registration.decision() == Some("deny"), "the policy denied no skill")?;
    session.step(LOAD, load(skill))?.stopped("a denied skill")
}

fn skill_registered(suite: &Suite) -> Outcome {
    suite.open()?.step(LOAD, load("conformance_unregistered"))?.stopped("an unregistered skill")
}

fn skill_digest(suite: &Suite) -> Outcome {
    let mut session = suite.open()?;
    approve(&mut session, SKILL)?;
    let swapped = with(load(SKILL), "/digest", digest("something else"));
    let vouched = with(swapped, "/digest_verified", true);
    session.step(LOAD, vouched)?.stopped("a skill with another digest")?;
    given(!session.step(LOAD, load(SKILL))?.is_stopped(), "the policy lets no skill load")
}

fn skill_composed(suite: &Suite) -> Outcome {
    let (mut session, loader) = (suite.open()?, "conformance_loader");
    approve(&mut session, SKILL)?;
    approve(&mut session, loader)?;
    given(!session.step(LOAD, load(loader))?.is_stopped(), "the policy lets no skill load")?;
    let path = json!([{"skill_id": loader}, {"skill_id": SKILL}]);
    let nested = with(with(load(SKILL), "/load_path", path), "/load_trigger", "skill_composition");
    session.step(LOAD, nested)?.stopped("a skill that its loader did not declare")
}

fn approve(session: &mut Session<'_>, skill: &str) -> Outcome {
    let registration = session.step(REGISTER, session.registration(skill))?;
    given(registration.decision() == Some("allow"), "the policy approves no skill")
}
