use std::sync::Arc;

use acs_core::json::canonical;
use acs_core::signing::{Key as _, OwnKey, SignedInput, Signer, sign_with};
use acs_core::wire::{Algorithm, Hash};
use acs_crypto::{KeyDocument, PrivateKey};
use acs_guardian::{Keyring, Settings};
use serde_json::{Value, json};

use crate::harness::{Agent, call, changed, code, key, offer};

fn generate(id: &str, algorithm: Algorithm) -> Arc<PrivateKey> {
    Arc::new(PrivateKey::generate(algorithm).unwrap().with_id(id))
}

/// Gives the Guardian the secret `a1`, these public keys of the same principal, and its own keys.
fn rekey(agent: &Agent, peers: &[&Arc<PrivateKey>], own: &[&Arc<PrivateKey>]) {
    let mut keys = Keyring::default();
    keys.add("ann", key("a1")).unwrap();
    peers.iter().for_each(|peer| keys.trust("ann", Arc::new(peer.public_key())).unwrap());
    own.iter().for_each(|&own| keys.answer_with(own.clone(), jiff::Timestamp::UNIX_EPOCH.into()));
    agent.guardian.replace_keys(keys);
}

/// The response to a request signed with `by`, which `answered_by` must have signed and bound to it.
async fn send(agent: &Agent, by: &dyn Signer, request: &Value, answered_by: &dyn OwnKey) -> Value {
    let response = agent.send_bytes(sign_with(request, by, &agent.session).unwrap()).await;
    assert!(
        SignedInput::of(&response).verify(answered_by, "").is_ok(),
        "{:.400}",
        response.to_string()
    );
    let body = response.get("result").unwrap_or(&response["error"]["data"]);
    assert_eq!(body["x_acs_lab_request_sha256"], json!(Hash::of(&canonical(request))));
    response
}

fn step(agent: &Agent) -> Value {
    agent.request("steps/toolCallRequest", call("t", json!({})))
}

fn lab_offer() -> Value {
    let mut offer = offer();
    offer["x_acs_lab_response_algorithms"] = json!(["ML-DSA-65"]);
    offer
}

#[tokio::test]
async fn a_client_that_asks_for_it_is_answered_with_the_published_key_and_others_stay_on_hmac() {
    let agent = Agent::new("", Settings::default());
    let document: KeyDocument =
        serde_json::from_value(agent.guardian.public_keys().unwrap()).unwrap();
    let published = document.live_keys(&jiff::Timestamp::now().into()).unwrap().pop().unwrap();
    for request in [
        agent.request("handshake/hello", lab_offer()),
        step(&agent),
        agent.request("steps/userMessage", json!({})),
        agent.request("steps/teleport", json!({})),
    ] {
        let response = agent.send_bytes(agent.sign(&request)).await;
        assert!(SignedInput::of(&response).verify(&published, "").is_ok());
        assert!(response.to_string().contains(&Hash::of(&canonical(&request)).to_string()));
    }
    assert_eq!(agent.in_new_session().greeted().await.call("t").await, "allow");
}

#[tokio::test]
async fn a_guardian_can_insist_on_signing_its_answers() {
    let agent = Agent::new(
        "",
        Settings { response_signing: Some(Algorithm::MlDsa65), ..Settings::default() },
    );
    let own = generate("g", Algorithm::MlDsa65);
    rekey(&agent, &[], &[&own, &generate("newer", Algorithm::EcdsaP256)]);
    let refused =
        send(&agent, &agent.key, &agent.request("handshake/hello", offer()), own.as_ref()).await;
    assert_eq!(
        (code(&refused), &refused["error"]["data"]["reason"]),
        (-32000, &json!("unsupported_signature_algorithm"))
    );
    let accepted =
        send(&agent, &agent.key, &agent.request("handshake/hello", lab_offer()), own.as_ref())
            .await;
    assert_eq!(accepted["result"]["x_acs_lab_response_algorithm"], "ML-DSA-65");
    let stale = changed(step(&agent), "/params/timestamp", json!("2001-01-01T00:00:00Z"));
    assert_eq!(code(&send(&agent, &agent.key, &stale, own.as_ref()).await), -32006);
}

#[tokio::test]
async fn a_session_cannot_be_talked_down_and_a_message_cannot_choose_its_algorithm() {
    let agent = Agent::new("", Settings::default());
    let [weak, first, strong] = [
        ("weak", Algorithm::EcdsaP256),
        ("first", Algorithm::MlDsa65),
        ("strong", Algorithm::MlDsa87),
    ]
    .map(|(id, algorithm)| generate(id, algorithm));
    let (own, own_weak) =
        (generate("g", Algorithm::MlDsa65), generate("g-weak", Algorithm::EcdsaP256));
    rekey(&agent, &[&weak, &first, &strong], &[&own, &own_weak]);
    send(&agent, first.as_ref(), &agent.request("handshake/hello", offer()), own.as_ref()).await;

    for weaker in [weak.as_ref() as &dyn Signer, &agent.key] {
        assert_eq!(
            send(&agent, weaker, &step(&agent), own.as_ref()).await["error"]["data"]["reason"],
            "algorithm_downgrade"
        );
    }
    let asking_for_less = step(&agent.with(json!({"x_guardian_keys": ["g-weak"]})));
    assert_eq!(
        send(&agent, strong.as_ref(), &asking_for_less, own.as_ref()).await["result"]["decision"],
        "allow"
    );

    // The classic confusion: the public key, which anybody has, used as a shared secret.
    let public = acs_core::signing::Verifier::public_bytes(first.as_ref()).unwrap();
    let confused = acs_core::signing::HmacKey::new(first.id(), &public).unwrap();
    assert_eq!(code(&send(&agent, &confused, &step(&agent), own.as_ref()).await), -32004);
    assert_eq!(agent.site.records().len(), 1);
}

#[tokio::test]
async fn a_session_keeps_its_key_through_a_rotation_until_it_names_the_new_one_or_the_old_one_goes()
{
    let agent = Agent::new("", Settings::default());
    let [old, new] = ["old", "new"].map(|id| generate(id, Algorithm::MlDsa65));
    rekey(&agent, &[], &[&old]);
    send(&agent, &agent.key, &agent.request("handshake/hello", lab_offer()), old.as_ref()).await;
    rekey(&agent, &[], &[&old, &new]);
    send(&agent, &agent.key, &step(&agent), old.as_ref()).await;
    send(
        &agent,
        &agent.key,
        &step(&agent.with(json!({"x_guardian_keys": ["new", "old"]}))),
        new.as_ref(),
    )
    .await;
    rekey(&agent, &[], &[&new]);
    assert_eq!(
        send(&agent, &agent.key, &step(&agent), new.as_ref()).await["result"]["decision"],
        "allow"
    );

    let stranger = agent.in_new_session().with(json!({"x_guardian_keys": ["old"]}));
    assert_eq!(
        stranger.send("handshake/hello", offer()).await["error"]["data"]["reason"],
        "unknown_guardian_key"
    );
}

#[tokio::test]
async fn a_slow_signature_holds_up_no_other_session_and_is_not_made_for_a_stranger() {
    let agent = Agent::under("").await;
    let slow = generate("slow", Algorithm::SlhDsa128s);
    rekey(&agent, &[], &[&slow]);
    let patient = agent.in_new_session().with(json!({"x_guardian_keys": ["slow"]}));
    let hello = patient.request("handshake/hello", offer());
    // Both run on this one thread, and the hello goes first.
    let first_done = tokio::select! {
        biased;
        _ = send(&patient, &patient.key, &hello, slow.as_ref()) => "the slow hello",
        _ = agent.call("t") => "the other session",
    };
    assert_eq!(first_done, "the other session");

    let forged =
        patient.send_bytes(acs_core::signing::sign(&hello, &patient.key, "another session")).await;
    assert_eq!(
        (code(&forged), &forged["error"]["signature"]["algorithm"]),
        (-32004, &json!("HMAC-SHA256"))
    );
}

#[tokio::test]
async fn a_generated_key_stays_until_another_is_given() {
    let agent = Agent::new("", Settings::default());
    let published = || {
        let document: KeyDocument =
            serde_json::from_value(agent.guardian.public_keys().unwrap()).unwrap();
        let keys = document.live_keys(&jiff::Timestamp::now().into()).unwrap();
        Vec::from_iter(keys.iter().map(|key| key.id().to_owned()))
    };
    let generated = published();
    assert_eq!(generated.len(), 1);
    for _ in 0..2 {
        rekey(&agent, &[], &[]);
        assert_eq!(published(), generated);
    }
    rekey(&agent, &[], &[&generate("given", Algorithm::MlDsa65)]);
    assert_eq!(published(), ["given"]);
}
