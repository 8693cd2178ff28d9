use std::sync::Arc;
use std::time::Duration;

use acs_client::blocking::Client;
use acs_client::transport::{BlockingTransport, Reply, TransportError};
use acs_client::wire::{
    self, EndReason, HookKind, Method, PostCompact, Posture, SessionStart, UserMessage,
};
use acs_client::{Basis, Config, HmacKey, Refusal, audit};
use acs_core::signing::sign;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::{call, compliant, config, signed};

type Fault = Arc<dyn Fn(&Value) -> Result<Reply, TransportError> + Send + Sync>;

/// Complies, except for one method.
struct Faulty {
    method: &'static str,
    fault: Fault,
    seen: Arc<Mutex<Vec<Value>>>,
}

impl BlockingTransport for Faulty {
    fn kind(&self) -> wire::Transport {
        wire::Transport::Http
    }

    fn exchange(&self, message: Vec<u8>, _: Duration) -> Result<Reply, TransportError> {
        let request: Value = serde_json::from_slice(&message).unwrap();
        self.seen.lock().push(request.clone());
        if request["method"] == self.method {
            (self.fault)(&request)
        } else {
            Ok(signed(&request, &compliant(&request)).into())
        }
    }
}

fn start(config: Config, method: &'static str, fault: Fault) -> Result<Client<Faulty>, Refusal> {
    Client::start(config, Faulty { method, fault, seen: Arc::default() }, SessionStart::default())
}

/// A signed response, with these members laid over those of a compliant result.
fn result(members: Value) -> Fault {
    Arc::new(move |request| {
        let mut response = compliant(request);
        response["result"].as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
        Ok(signed(request, &response).into())
    })
}

fn error(request: &Value, code: i64) -> Value {
    json!({"jsonrpc": "2.0", "id": request["id"], "error": {"code": code, "message": "no"}})
}

fn signed_error(code: i64) -> Fault {
    Arc::new(move |request| Ok(signed(request, &error(request, code)).into()))
}

fn page(status: u16) -> Fault {
    Arc::new(move |_| Ok(Reply { status: Some(status), body: b"<html>".into() }))
}

fn silent() -> Fault {
    Arc::new(|_| Err(TransportError::Timeout))
}

const CALL: &str = "steps/toolCallRequest";
const HELLO: &str = "handshake/hello";

#[test]
fn only_an_outage_follows_the_posture_and_every_failure_is_recorded() {
    let signed_with = |key: HmacKey| -> Fault {
        Arc::new(move |request| {
            Ok(sign(
                &compliant(request),
                &key,
                request["params"]["metadata"]["session_id"].as_str().unwrap(),
            )
            .into())
        })
    };
    let modify =
        |edits| result(json!({"decision": "modify", "reasoning": "r", "modifications": edits}));
    let cases: Vec<(Fault, &str, bool)> = vec![
        (silent(), "timeout", true),
        (Arc::new(|_| Err(TransportError::Unreachable("refused".into()))), "unreachable", true),
        (page(503), "unreachable", true),
        (signed_error(-32603), "guardian_error", true),
        (signed_error(-32003), "guardian_error", false),
        (signed_error(-32005), "guardian_error", false),
        (page(429), "other", false),
        (page(413), "other", false),
        (page(200), "malformed_response", false),
        (result(json!({"decision": "maybe"})), "malformed_response", false),
        (result(json!({"decision": "deny"})), "malformed_response", false),
        (
            Arc::new(|request| Ok(error(request, -32603).to_string().into_bytes().into())),
            "signature_invalid",
            false,
        ),
        (
            Arc::new(|request| Ok(compliant(request).to_string().into_bytes().into())),
            "signature_invalid",
            false,
        ),
        (signed_with(HmacKey::new("k", &[8; 32]).unwrap()), "signature_invalid", false),
        (signed_with(HmacKey::new("other", &[7; 32]).unwrap()), "signature_invalid", false),
        (result(json!({"request_id": uuid::Uuid::new_v4()})), "signature_invalid", false),
        (
            Arc::new(|request| Ok(signed(request, &error(&json!({"id": "old"}), -32603)).into())),
            "signature_invalid",
            false,
        ),
        (
            modify(
                json!({"redactions": [{"path": "/auth/pin"}], "parameter_overrides": {"auth": 1}}),
            ),
            "modify_conflict",
            false,
        ),
        (
            modify(json!({"modified_content": "x", "parameter_overrides": {"limit": 1}})),
            "modify_conflict",
            false,
        ),
        (modify(json!({"redactions": [{"path": "/nothing"}]})), "modify_unsupported", false),
    ];
    for (number, (fault, cause, is_outage)) in cases.into_iter().enumerate() {
        for posture in [Posture::Deny, Posture::Proceed] {
            let (config, log) = config(posture);
            let outcome = start(config, CALL, Arc::clone(&fault)).unwrap().guard(call());
            let proceeds = is_outage && posture == Posture::Proceed;
            assert_eq!(
                outcome.ok().map(|permit| permit.basis().clone()),
                proceeds.then_some(Basis::Unguarded),
                "case {number}"
            );
            assert_eq!(log.causes(), [(cause.to_owned(), proceeds)], "case {number}");
        }
    }
}

#[test]
fn a_guardian_can_tighten_the_posture() {
    let client =
        start(config(Posture::Proceed).0, HELLO, result(json!({"on_decision_failure": "deny"})))
            .unwrap();
    let gone = Faulty { method: CALL, fault: silent(), seen: Arc::default() };
    assert!(
        Client::resume(config(Posture::Proceed).0, gone, client.session()).guard(call()).is_err()
    );
}

#[test]
fn a_bypass_that_cannot_be_recorded_does_not_happen() {
    let (mut config, _) = config(Posture::Proceed);
    let folder = tempfile::tempdir().unwrap();
    config.audit = Arc::new(audit::Folder(folder.path().join("missing")));
    assert!(
        start(config, CALL, silent())
            .unwrap()
            .guard(call())
            .unwrap_err()
            .to_string()
            .contains("cannot be recorded")
    );
}

#[test]
fn only_an_unanswered_handshake_follows_the_startup_posture() {
    assert!(start(config(Posture::Deny).0, HELLO, silent()).is_err());
    let (lenient, log) = config(Posture::Proceed);
    let permit = start(lenient.clone(), HELLO, silent()).unwrap().guard(call()).unwrap();
    assert_eq!(*permit.basis(), Basis::Unguarded);
    assert_eq!(log.causes(), vec![("handshake_failure".to_owned(), true); 3]);

    for fault in [
        signed_error(-32000),
        result(json!({"methods_evaluated": ["steps/sessionStart"]})),
        result(json!({"selected_transport": "stdio"})),
        result(json!({"profiles_accepted": ["acs-inspect"]})),
        result(json!({"negotiated_version": "0.2.0"})),
        result(json!({"timeout_config": {"default_ms": 0}})),
    ] {
        assert!(start(lenient.clone(), HELLO, fault).is_err());
    }
}

#[test]
fn a_hook_that_the_guardian_leaves_out_is_shown_and_one_never_offered_is_refused() {
    let (mut config, _) = config(Posture::Deny);
    config.hooks = vec![HookKind::SessionStart, HookKind::ToolCallRequest];
    let client = start(config, HELLO, result(json!({"methods_evaluated": [CALL]}))).unwrap();
    assert_eq!(client.unevaluated(), [Method::Hook(HookKind::SessionStart)]);
    assert_eq!(*client.guard(SessionStart::default()).unwrap().basis(), Basis::NotEvaluated);
    assert!(client.guard(UserMessage::text("hi")).is_err());
}

#[test]
fn a_summary_stands_when_its_edit_cannot_be_made() {
    let (config, log) = config(Posture::Deny);
    let fault = result(
        json!({"decision": "modify", "reasoning": "r", "modifications": {"parameter_overrides": {"a": 1}}}),
    );
    let (summary, hash) = (
        json!({"value": "s", "provenance": {"provenance_id": "s", "origin": "agent_generated"}}),
        "0".repeat(64),
    );
    let compacted: PostCompact =
        serde_json::from_value(json!({"summary": summary, "entries_compacted": ["a"], "pre_compact_chain_hash": hash, "post_compact_chain_hash": hash})).unwrap();
    assert_eq!(
        start(config, "steps/postCompact", fault)
            .unwrap()
            .guard(compacted.clone())
            .unwrap()
            .into_action(),
        compacted
    );
    assert_eq!(log.causes(), [("modify_unsupported".to_owned(), true)]);
}

#[test]
fn the_end_reports_failed_steps_but_not_failed_pings() {
    let (seen, (config, log)) = (Arc::<Mutex<Vec<Value>>>::default(), config(Posture::Deny));
    let client = Client::start(
        config,
        Faulty { method: CALL, fault: silent(), seen: Arc::clone(&seen) },
        SessionStart::default(),
    )
    .unwrap();
    assert!(
        client.guard(call()).is_err() && client.guard(call()).is_err() && client.ping().is_err()
    );
    client.end(EndReason::Completed).unwrap();
    assert_eq!(
        seen.lock().pop().unwrap()["params"]["payload"]["summary"]["decision_failures"],
        json!({"timeout": 2})
    );
    assert_eq!(log.causes().len(), 2);
}
