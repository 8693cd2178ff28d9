//! Any bytes, sent to a Guardian. Only what the key's holder signed gets past the signature check,
//! and canonical form is RFC 8785's and reads back as the same value.

use std::sync::LazyLock;

use acs_core::json::{DEFAULT_MAX_DEPTH, canonical, parse};
use acs_core::signing::sign;
use acs_core::wire::ErrorCode;
use serde_json::{Value, json};
use uuid::Uuid;

use super::signed;
use crate::Target;
use crate::stage::{Stage, key};

pub(super) const TARGET: Target =
    Target { name: "envelope", check, seeds, vocabulary: "schemas/request.json" };

/// The refusals that come before the signature check, and its own.
const FOR_STRANGERS: [ErrorCode; 4] = [
    ErrorCode::Parse,
    ErrorCode::InvalidRequest,
    ErrorCode::InvalidParams,
    ErrorCode::SignatureInvalid,
];

/// They are long stale, so they are answered alike every time and change nothing.
pub(super) static GENUINE: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let signed = |step| {
        let request = signed::envelope(step, Uuid::nil(), 1, "2020-01-02T12:00:00.000Z");
        serde_json::from_slice(&sign(&request, &key(), &Uuid::nil().to_string())).unwrap()
    };
    signed::conversation().into_iter().map(signed).collect()
});

fn check(input: &[u8]) {
    let answer: Value = serde_json::from_slice(&Stage::shared().handle(input.to_vec())).unwrap();
    let Ok(request) = parse(input, DEFAULT_MAX_DEPTH) else {
        return check_answer(&Value::Null, &answer);
    };
    let form = canonical(&request);
    assert_eq!(form, serde_json_canonicalizer::to_vec(&request).unwrap());
    assert_eq!(parse(&form, DEFAULT_MAX_DEPTH).unwrap(), request);

    match (&request, &answer) {
        (Value::Array(requests), Value::Array(answers)) => {
            assert_eq!(requests.len(), answers.len());
            requests.iter().zip(answers).for_each(|(one, answer)| check_answer(one, answer));
        }
        _ => check_answer(&request, &answer),
    }
}

fn check_answer(request: &Value, answer: &Value) {
    let is_refused = FOR_STRANGERS.iter().any(|&code| answer["error"]["code"] == code as i64);
    let is_genuine = || GENUINE.iter().any(|genuine| covered(genuine) == covered(request));
    assert!(is_refused || request["method"] == "system/ping" || is_genuine(), "{answer}");
}

/// The request without any unknown members of its signature, which nothing covers or reads.
fn covered(request: &Value) -> Value {
    let mut request = request.clone();
    if let Some(Value::Object(signature)) = request.pointer_mut("/params/signature") {
        signature.retain(|name, _| ["algorithm", "key_id", "value"].contains(&name.as_str()));
    }
    request
}

fn seeds() -> Vec<Vec<u8>> {
    let batch = json!([GENUINE[0], GENUINE[1], 7]).to_string();
    let literals = r#"{"é": [-0.0, 1e21, 9007199254740991, 1.5e-7], "\ud83d\ude00": "\u001f"}"#;
    let all = GENUINE.iter().map(Value::to_string).chain([batch, literals.to_owned()]);
    all.map(String::into_bytes).collect()
}
