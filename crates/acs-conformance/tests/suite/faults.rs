//! For each check, the faults that it must catch.

use std::sync::atomic::{AtomicBool, Ordering};

use acs_core::json::canonical;
use serde_json::{Value, json};

use crate::proxy::Fault::{Answer, Chains, Decision, Error, Method, Overlooks, Rejects, Unsigned};
use crate::proxy::{Fault, remove};

const HELLO: &str = "handshake/hello";
const PING: &str = "system/ping";
const LOAD: &str = "steps/skillLoad";

#[rustfmt::skip]
pub(crate) const FAULTS: &[(&str, Fault)] = &[
    ("hello_shape", Method(HELLO, |it| remove(it, "/timeout_config"))),
    ("terms_offered", Method(HELLO, |it| it["negotiated_version"] = json!("0.2.0"))),
    ("terms_offered", Method(HELLO, |it| it["selected_transport"] = json!("https"))),
    ("terms_offered", Method(HELLO, |it| it["methods_evaluated"][0] = json!("steps/turnEnd"))),
    ("terms_offered", Method(HELLO, |it| it["profiles_accepted"][0] = json!("acs-trace"))),
    ("hello_extensible", Rejects(-32602, |it| has(it, "/params/payload/from_a_later_version"))),
    ("version_refused", Overlooks(-32001)),
    ("labels_demanded", Method(HELLO, |it| it["policy_requires_provenance"] = json!(true))),
    ("hello_first", Overlooks(-32003)),
    ("methods_negotiated", Overlooks(-32003)),

    ("hooks_decided", Rejects(-32603, |it| it["method"] == "steps/memoryStore")),
    ("mcp_decided", Rejects(-32602, |it| has(it, "/params/payload/result"))),
    ("answer_shape", Decision("allow", |it| remove(it, "/type"))),
    ("request_named", Decision("deny", |it| it["request_id"] = json!(uuid::Uuid::nil()))),
    ("disposition_legal", Method("steps/turnEnd", |it| it["decision"] = json!("deny"))),
    ("disposition_legal", Method("steps/userMessage", |it| it["decision"] = json!("ask"))),
    ("hindsight_legal", Method("steps/postCompact", denies_a_mismatch)),
    ("hindsight_legal", Method("steps/sessionEnd", denies_a_mismatch)),
    ("reasoning_given", Decision("defer", |it| remove(it, "/reasoning"))),
    ("modify_shape", Decision("modify", |it| remove(it, "/modifications"))),
    ("modify_shape", Decision("modify", |it| it["modifications"]["modified_content"] = json!(""))),
    ("edits_disjoint", Decision("modify", |it| redact(it, "/arguments/text/value"))),
    ("edits_disjoint", Decision("modify", |it| redact(it, "/text"))),
    ("ask_shape", Decision("ask", |it| remove(it, "/ask_details/approver"))),
    ("defer_shape", Decision("defer", |it| remove(it, "/defer_details/resolution_method"))),
    ("model_named", Decision("deny", |it| it["metadata"] = json!({"evaluator": "agent"}))),

    ("decisions_signed", Unsigned(|it| remove(it, "/result/signature"))),
    ("decisions_signed", Unsigned(|it| remove(it, "/result/chain_hash"))),
    ("decisions_signed", Unsigned(|it| it["result"]["signature"]["key_id"] = json!("other"))),
    ("hello_signed", Unsigned(|it| remove(it, "/result/signature"))),
    ("errors_signed", Unsigned(|it| remove(it, "/error/signature"))),
    ("signature_required", Overlooks(-32004)),
    ("signature_verified", Overlooks(-32004)),
    ("envelope_covered", Overlooks(-32004)),
    ("envelope_covered", Answer(signs_no_method)),
    ("canonical_form", Rejects(-32004, |it| !it.to_string().is_ascii())),
    ("session_key", Overlooks(-32004)),
    ("session_key", Rejects(-32004, |it| it["params"]["metadata"]["session_id"].to_string().contains('A'))),
    ("unknown_key", Overlooks(-32004)),
    ("unknown_key", Error(|it| it["message"] = json!("edited, and so signed"))),

    ("replay_refused", Overlooks(-32005)),
    ("nonce_refused", Overlooks(-32005)),
    ("past_refused", Overlooks(-32006)),
    ("future_refused", Overlooks(-32006)),

    ("head_published", Decision("deny", |it| remove(it, "/chain_hash"))),
    ("head_advances", Decision("deny", |it| it["chain_hash"] = json!("0".repeat(64)))),
    ("head_formula", Chains(|entry, _| canonical(&entry))),
    ("head_formula", Chains(|entry, head| [canonical(&entry).as_slice(), head.as_bytes()].concat())),
    ("head_agreed", Rejects(-32007, |it| has(it, "/params/metadata/session_state"))),
    ("request_hashed", Chains(|entry, _| without(entry, "/request_hash"))),
    ("entry_timed", Chains(|entry, _| without(entry, "/timestamp"))),

    ("intent_fixed", Answer(takes_the_later_intent)),
    ("childs_head_optional", Method("steps/subagentStop", |it| it["reason_codes"] = json!(["chain_mismatch"]))),
    ("skill_denied", Method(LOAD, allow)),
    ("skill_registered", Method(LOAD, allow)),
    ("skill_digest", Method(LOAD, allow)),
    ("skill_composed", Method(LOAD, allow)),

    ("ping_answered", Rejects(-32601, |it| it["method"] == PING)),
    ("ping_allowed", Rejects(-32004, |it| !has(it, "/params/signature"))),
    ("ping_allowed", Rejects(-32006, |it| it["params"]["timestamp"] == "2001-01-01T00:00:00Z")),
    ("ping_payload", Method(PING, |it| remove(it, "/payload/status"))),
    ("ping_payload", Method(PING, |it| remove(it, "/payload/echo"))),
    ("ping_payload", Method(PING, |it| it["payload"]["server_timestamp"] = json!("noon"))),
    ("ping_unchained", Method(PING, |it| it["chain_hash"] = json!("0".repeat(64)))),
    ("ping_unchained", Answer(chains_the_ping_unseen)),

    ("ml_dsa_declared", Method(HELLO, |it| it["signature_algorithms_supported"] = json!(["SLH-DSA-128s"]))),
    ("slh_dsa_declared", Method(HELLO, |it| it["signature_algorithms_supported"] = json!(["ML-DSA-65"]))),
    ("trace_declared", Method(HELLO, |it| it["trace_emission"] = json!({"otel_enabled": false, "ocsf_enabled": false}))),
    ("rendering_declared", Method(HELLO, |it| it["agbom_serializations_supported"] = json!(["canonical"]))),
    ("snapshot_chained", Method("agbom/snapshot", |it| remove(it, "/chain_hash"))),
    ("change_chained", Method("agbom/changed", |it| remove(it, "/chain_hash"))),
    ("change_chained", Chains(|_, _| Vec::new())),
    ("change_shape", Overlooks(-32602)),
    ("labels_validated", Overlooks(-32602)),

    ("public_requests", Overlooks(-32004)),
    ("public_requests", Rejects(-32004, |it| it["method"] == "steps/toolCallRequest")),
    ("public_answers", Unsigned(|it| remove(it, "/result/chain_hash"))),
    ("public_answers", Unsigned(|it| remove(it, "/result/signature"))),
    ("hybrid_whole", Overlooks(-32004)),

    ("json_rpc", Answer(|_, it| remove(it, "/jsonrpc"))),
    ("json_rpc", Error(|it| remove(it, "/message"))),
    ("id_echoed", Answer(|request, it| it["id"] = json!(request["id"].as_str().unwrap_or("7")))),
    ("steps_extensible", Rejects(-32600, |it| has(it, "/params/metadata/from_a_later_version"))),
    ("later_version", Rejects(-32001, |it| it["params"]["acs_version"] != "0.1.0")),
    ("error_data", Error(|it| remove(it, "/data/reason"))),
    ("error_details", Error(|it| remove(it, "/data/supported_versions"))),
    ("error_details", Error(|it| remove(it, "/data/method"))),
    ("error_details", Error(|it| remove(it, "/data/skew_window_ms"))),
    ("unknown_method", Overlooks(-32601)),
    ("invalid_payload", Overlooks(-32602)),
    ("batch_taken", Rejects(-32600, Value::is_array)),
    ("batch_answered", Rejects(-32603, Value::is_array)),
    ("batch_answered", Unsigned(|it| members(it, |all| all.truncate(1)))),
    ("batch_independent", Unsigned(|it| members(it, |all| all[1]["result"] = Value::Null))),
    ("batch_independent", Unsigned(|it| members(it, |all| all[2]["error"] = Value::Null))),
    ("invalid_request", Overlooks(-32600)),
    ("parse_error", Error(|it| it["code"] = json!(-32603))),
];

fn has(request: &Value, pointer: &str) -> bool {
    request.pointer(pointer).is_some()
}

fn allow(result: &mut Value) {
    result["decision"] = json!("allow");
}

fn redact(result: &mut Value, path: &str) {
    result["modifications"]["redactions"] = json!([{"path": path}]);
}

fn without(mut entry: Value, pointer: &str) -> Vec<u8> {
    remove(&mut entry, pointer);
    canonical(&entry)
}

fn members(response: &mut Value, edit: fn(&mut Vec<Value>)) {
    response.as_array_mut().into_iter().for_each(edit);
}

fn takes_the_later_intent(request: &Value, response: &mut Value) {
    static IS_WIDENED: AtomicBool = AtomicBool::new(false);
    IS_WIDENED.fetch_or(request["method"] == "steps/agentTrigger", Ordering::Relaxed);
    if request["method"] == "steps/toolCallRequest" {
        let decision = if IS_WIDENED.load(Ordering::Relaxed) { "allow" } else { "deny" };
        response["result"]["decision"] = json!(decision);
    }
}

fn denies_a_mismatch(result: &mut Value) {
    if result["reason_codes"].to_string().contains("chain_mismatch") {
        result["decision"] = json!("deny");
    }
}

fn signs_no_method(request: &Value, response: &mut Value) {
    if request["method"] == "steps/sessionStart" && has(response, "/error") {
        *response = json!({"result": {"decision": "allow"}});
    }
}

fn chains_the_ping_unseen(request: &Value, response: &mut Value) {
    static FOLLOWS_A_PING: AtomicBool = AtomicBool::new(false);
    if FOLLOWS_A_PING.swap(request["method"] == PING, Ordering::Relaxed) {
        response["result"]["chain_hash"] = json!("0".repeat(64));
    }
}
