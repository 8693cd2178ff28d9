//! The envelope: a response's form, and what a later version may add to a request.

use serde_json::json;

use super::{Check, must};
use crate::exchange::{Exchange, Outcome, with};
use crate::suite::Suite;

pub(super) const CHECKS: &[Check] = &[
    must("json_rpc", "§3", "A response is JSON-RPC 2.0, with either a result or an error.")
        .by(json_rpc),
    must("id_echoed", "§3", "A response repeats its request's `id`, text or number.").by(id_echoed),
    must("steps_extensible", "§3", "A step's unknown members are ignored.").by(steps_extensible),
    must("later_version", "§3", "A step of the same major version is taken.").by(later_version),
];

fn json_rpc(suite: &Suite) -> Outcome {
    let is_sound = |it: &Exchange| {
        it.require(it.got("/jsonrpc") == "2.0", "`jsonrpc` is not \"2.0\"")?;
        let [result, error] = ["result", "error"].map(|name| it.response.get(name).is_some());
        it.require(result != error, "it has both a result and an error, or neither")?;
        let is_whole = it.got("/error/code").is_i64() && it.got("/error/message").is_string();
        it.require(result || is_whole, "the error lacks its `code` or its `message`")
    };
    suite.each_step(|_| true, "the Guardian evaluates no hook", is_sound)?;
    suite.provoke_errors()?.iter().try_for_each(is_sound)
}

fn id_echoed(suite: &Suite) -> Outcome {
    let session = suite.open()?;
    for id in [json!(7), json!("7")] {
        let step = session.send(with(session.probe()?, "/id", id))?;
        // The second is a replay, so that an error's id is seen too.
        for it in [&step, &suite.post(&step.request)?] {
            it.require(it.got("/id") == it.sent("/id"), "the response has another `id`")?;
        }
    }
    Ok(())
}

fn steps_extensible(suite: &Suite) -> Outcome {
    let session = suite.open()?;
    ["/params", "/params/metadata", "/params/payload"].into_iter().try_for_each(|place| {
        let request = with(session.probe()?, &format!("{place}/from_a_later_version"), true);
        session.send(request)?.decided(&format!("a step with an unknown member in {place}"))
    })
}

fn later_version(suite: &Suite) -> Outcome {
    let session = suite.open()?;
    let step = session.send(with(session.probe()?, "/params/acs_version", "0.9.1"))?;
    step.decided("a step of version 0.9.1")
}
