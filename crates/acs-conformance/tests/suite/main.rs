//! The suite against our own Guardian, sound and with faults put in.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic, reason = "test helpers")]

mod documented;
mod faults;
mod proxy;

use std::collections::BTreeSet;

use acs_client::transport::{Reply, TransportError};
use acs_conformance::{Level, Report, Status, checks};
use acs_core::wire::Profile;
use acs_guardian::Settings;
use serde_json::{Value, json};

use crate::faults::FAULTS;
use crate::proxy::{Fault, Real};

fn names(report: &Report, status: Status) -> BTreeSet<&'static str> {
    report.findings.iter().filter(|it| it.status == status).map(|it| it.check.name).collect()
}

fn visible() -> BTreeSet<&'static str> {
    checks().filter(|check| check.shows_on_the_wire()).map(|check| check.name).collect()
}

#[test]
fn every_check_catches_each_of_its_faults() {
    let real = Real::start(Settings::default());
    let mut missed = Vec::new();
    for (place, &(name, fault)) in FAULTS.iter().enumerate() {
        let check = checks().find(|check| check.name == name).unwrap();
        let (suite, _) = match check.profile {
            Profile::Crypto => real.with_public_keys_behind(fault),
            _ => real.behind(fault),
        };
        let finding = suite.check(check);
        let expected = if check.level == Level::Must { Status::Failed } else { Status::Warning };
        if finding.status != expected || finding.exchange.is_none() {
            missed.push(format!("fault {place} is {:?}:\n{finding}", finding.status));
        }
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}

#[test]
fn no_check_lacks_a_fault() {
    assert_eq!(FAULTS.iter().map(|(name, _)| *name).collect::<BTreeSet<_>>(), visible());
}

#[test]
fn without_its_fault_every_check_passes() {
    // Nothing is wrong with this edit, which also shows that the proxy's own signatures hold.
    let by_a_model = Fault::Decision("allow", |result| {
        result["metadata"] = json!({"evaluator": "composite", "model_id": "a-model"});
    });
    let plain = Real::start(Settings::default());
    let labelled = Real::start(Settings { require_provenance: true, ..Settings::default() });
    let mut passed = BTreeSet::new();
    for (suite, _) in [
        plain.behind(by_a_model),
        labelled.behind(by_a_model),
        plain.with_public_keys_behind(Fault::Unsigned(|_| ())),
    ] {
        let report = suite.run();
        assert!(report.conforms() && report.count(Status::Warning) == 0, "{report}");
        passed.extend(names(&report, Status::Passed));
    }
    assert_eq!(passed, visible());
}

#[test]
fn a_guardian_that_allows_everything_conforms_and_nothing_unprovoked_passes() {
    let allow = Fault::Answer(|_, response| {
        if let Some(decision) = response.pointer_mut("/result/decision") {
            *decision = "allow".into();
        }
    });
    let report = Real::start(Settings::default()).behind(allow).0.run();
    assert!(report.conforms(), "{report}");
    let warned = BTreeSet::from(["skill_composed", "skill_digest", "skill_registered"]);
    assert_eq!(names(&report, Status::Warning), warned);
    let unprovoked = ["ask_shape", "defer_shape", "modify_shape", "intent_fixed", "skill_denied"];
    assert!(names(&report, Status::NotTested).is_superset(&unprovoked.into()), "{report}");
}

/// Has three hooks, no ping and no batches, validates no payload, and has its own way to refuse.
fn minimal(request: &Value, response: &mut Value) {
    let id = &request["id"];
    let error =
        |code: i64| json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": "no"}});
    if request.is_array() {
        *response = error(-32600);
    } else if request["method"] == "system/ping" {
        *response = error(-32003);
    } else if response["error"]["data"]["reason"] == "no_session" {
        *response = error(-32000);
    } else if response["error"]["code"] == -32602 {
        *response = json!({"jsonrpc": "2.0", "id": id, "result": {"decision": "allow"}});
    } else if let Some(methods) = response.pointer_mut("/result/methods_evaluated") {
        *methods = json!(["steps/sessionStart", "steps/toolCallRequest", "steps/sessionEnd"]);
    }
}

#[test]
fn a_guardian_that_does_the_least_conforms() {
    let (suite, _) = Real::start(Settings::default()).behind(Fault::Answer(minimal));
    let core = checks().filter(|check| check.profile == Profile::Core);
    let findings = core.map(|check| suite.check(check)).collect();
    let report = Report { profiles: vec![Profile::Core], findings };
    assert!(report.conforms(), "{report}");
    let warned = BTreeSet::from(["batch_taken", "invalid_payload", "ping_answered"]);
    assert_eq!(names(&report, Status::Warning), warned);
}

#[test]
fn a_policy_that_stops_every_call_and_load_shows_nothing_of_intents_or_digests() {
    let strict = Fault::Answer(|request, response| match request["method"].as_str() {
        Some("steps/toolCallRequest" | "steps/skillLoad") => {
            response["result"]["decision"] = "deny".into();
        }
        Some("steps/agentTrigger") => response["result"]["decision"] = "allow".into(),
        _ => {}
    });
    let (suite, _) = Real::start(Settings::default()).behind(strict);
    for name in ["intent_fixed", "skill_digest"] {
        let finding = suite.check(checks().find(|check| check.name == name).unwrap());
        assert_eq!(finding.status, Status::NotTested, "{finding}");
    }
}

#[test]
fn a_guardian_that_hangs_is_waited_for_three_times() {
    let (suite, proxy) =
        Real::start(Settings::default()).behind(Fault::Replies(|| Err(TransportError::Timeout)));
    let report = suite.run();
    assert_eq!(proxy.faulty_exchanges(), 3);
    assert_eq!([Status::Failed, Status::Passed].map(|it| report.count(it)), [3, 0]);
}

#[test]
fn silence_and_garbage_pass_nothing_and_stay_text() {
    let closes = Fault::Replies(|| Err(TransportError::Unreachable("closed".to_owned())));
    let babbles = Fault::Replies(|| {
        Ok(Reply::from([b"\x1b[2J]]><b>\xff\n".as_slice(), &[b'x'; 100_000]].concat()))
    });
    let misfits = Fault::Replies(|| Ok(Reply::from(b"[7]".to_vec())));
    let real = Real::start(Settings::default());
    for fault in [closes, babbles, misfits] {
        let report = real.behind(fault).0.run();
        assert!(!report.conforms() && report.count(Status::Passed) == 0, "{report}");
        let mut junit = Vec::new();
        report.write_junit(&mut junit).unwrap();
        let junit = String::from_utf8(junit).unwrap();
        assert_eq!(junit.matches("<failure").count(), report.count(Status::Failed));
        assert!(!junit.contains("<b>"));
        let text = report.to_string();
        assert!(!text.contains('\x1b') && text.lines().all(|line| line.len() < 5000));
    }
}
