use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use acs_core::record::Record;
use acs_core::wire::{
    AgbomFormat, ClientHello, ErrorCode, HookKind, Method, Profile, RpcError, ServerHello,
};
use acs_guardian::profiles::{Contribution, ProfileModule};
use acs_policy::Policy;
use serde_json::{Value, json};

use crate::harness::{Agent, Site, brief, builder, changed, code, offer, text};

/// Keeps the last note that was let through, and counts records.
struct Notes(Arc<AtomicUsize>);

impl ProfileModule for Notes {
    fn profile(&self) -> Profile {
        Profile::Trace
    }

    fn policy_member(&self) -> Option<&'static str> {
        Some("notes")
    }

    fn greet(&self, _: &ClientHello, terms: &mut ServerHello) -> Result<(), RpcError> {
        terms.agbom_serializations_supported = Some(vec![AgbomFormat::Canonical]);
        Ok(())
    }

    fn validate(&self, method: &Method, payload: &Value) -> Result<(), RpcError> {
        let is_valid =
            *method != Method::Hook(HookKind::UserMessage) || payload.get("x_note").is_some();
        is_valid
            .then_some(())
            .ok_or_else(|| RpcError::new(ErrorCode::InvalidParams, "no_note", "no note"))
    }

    fn examine(&self, _: &Method, payload: &Value, state: Option<&Value>) -> Contribution {
        Contribution {
            policy_input: state.cloned(),
            state: payload.get("x_note").cloned(),
            findings: Vec::new(),
        }
    }

    fn observe(&self, _: &Arc<Record>) {
        self.0.fetch_add(1, Ordering::SeqCst);
    }
}

fn noting(note: &str) -> Value {
    json!({"content": text("hi")["content"], "x_note": note})
}

const RULES: &str = r#"
    deny contains "banned" if input.params.payload.x_note == "banned"
    deny contains concat("_", ["has", input.session.notes]) if input.params.payload.tool"#;

#[test]
fn a_policy_that_reads_a_profiles_input_does_not_load_without_it() {
    let error = builder(RULES, Site::new().store()).build().err().unwrap().to_string();
    assert!(error.starts_with("test.rego:4: `input.session.notes` does not exist"), "{error}");
}

#[tokio::test]
async fn a_profile_plugs_into_every_stage() {
    let (site, observed) = (Site::new(), Arc::new(AtomicUsize::new(0)));
    let agent =
        Agent::of(&site, builder(RULES, site.store()).profile(Notes(Arc::clone(&observed))));
    assert_eq!(
        agent.send("handshake/hello", offer()).await["error"]["data"]["reason"],
        "profile_required"
    );

    let hello = changed(offer(), "/profiles_supported", json!(["acs-trace"]));
    let terms = &agent.send("handshake/hello", hello).await["result"];
    assert_eq!(
        (&terms["profiles_accepted"], &terms["x_profiles_compiled"]),
        (&json!(["acs-trace"]), &json!(agent.guardian.profiles()))
    );
    assert_eq!(terms["agbom_serializations_supported"], json!(["canonical"]));

    assert_eq!(code(&agent.send("steps/userMessage", text("hi")).await), -32602);
    assert_eq!(brief(&agent.send("steps/userMessage", noting("first")).await["result"]), "allow");
    assert_eq!(
        brief(&agent.send("steps/userMessage", noting("banned")).await["result"]),
        "deny banned"
    );
    assert_eq!(agent.call("t").await, "deny has_first");
    assert_eq!(observed.load(Ordering::SeqCst), 3);
}

#[tokio::test]
async fn a_replaced_policy_is_checked_and_binds_open_sessions_to_its_profiles() {
    let policy = || Policy::without_pack().with_rego("new.rego", &format!("package acs\n{RULES}"));
    let plain = Agent::under(r#"deny contains "old""#).await;
    assert!(plain.guardian.replace_policy(policy().unwrap()).is_err());
    assert_eq!(plain.call("t").await, "deny old");

    let site = Site::new();
    let guardian = builder("", site.store()).profile(Notes(Arc::default()));
    let agent = Agent::of(&site, guardian).greeted().await;
    assert_eq!(agent.call("t").await, "allow");
    agent.guardian.replace_policy(policy().unwrap()).unwrap();
    assert_eq!(agent.call("t").await, "deny profile_required");
    let refusal = agent.in_new_session().send("handshake/hello", offer()).await;
    assert_eq!(refusal["error"]["data"]["reason"], "profile_required");
}
