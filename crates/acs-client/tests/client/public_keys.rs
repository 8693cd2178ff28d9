use std::sync::Arc;

use acs_client::profiles::crypto::{ALGORITHMS, PrivateKey};
use acs_client::transport::InProcess;
use acs_client::wire::{Algorithm, Hash, Posture, Profile, SessionStart};
use acs_client::{Client, blocking};
use acs_core::signing::{SignedInput, Signer, sign_with};
use acs_guardian::store::Database;
use acs_guardian::{Guardian, Keyring};
use acs_policy::Policy;
use serde_json::{Value, json};

use crate::{call, compliant, config, key};

#[tokio::test]
async fn every_algorithm_signs_both_ways() {
    let folder = tempfile::tempdir().unwrap();
    for &algorithm in ALGORITHMS {
        let [agents, guardians] =
            [(); 2].map(|()| Arc::new(PrivateKey::generate(algorithm).unwrap()));
        let mut keys = Keyring::default();
        keys.add("other", key()).unwrap();
        keys.trust("tester", Arc::new(agents.public_key())).unwrap();
        keys.answer_with(guardians.clone(), jiff::Timestamp::now().into());
        let guardian = Guardian::builder(
            keys,
            Policy::without_pack(),
            Database::open(&folder.path().join("acs.db")).unwrap(),
        )
        .build()
        .unwrap();

        let (mut config, _) = config(Posture::Deny);
        config.key = agents;
        config.guardian_keys = vec![Arc::new(guardians.public_key())];
        config.handshake_timeout *= 20;
        let client = Client::open(
            config,
            InProcess(|message| guardian.handle(message)),
            uuid::Uuid::new_v4().into(),
        )
        .await
        .unwrap();
        let terms = client.session().terms().unwrap().clone();
        assert!(
            terms.profiles_accepted.contains(&Profile::Crypto)
                && terms.signature_algorithms_supported.contains(&algorithm)
        );
        assert_eq!(terms.x_acs_lab_response_algorithm, Some(algorithm));
        guardian.close().await;
    }
}

#[test]
fn once_a_guardians_key_is_trusted_nothing_less_will_do() {
    let [strong, weak, stranger] = [Algorithm::MlDsa65, Algorithm::EcdsaP256, Algorithm::MlDsa65]
        .map(|algorithm| PrivateKey::generate(algorithm).unwrap());
    let impostor = PrivateKey::generate(Algorithm::MlDsa65)
        .unwrap()
        .with_id(acs_core::signing::Key::id(&strong));
    let (secret, another_request) = (key(), Some(Hash::of(b"another request")));
    type Binding = fn(Hash, Option<Hash>) -> Option<Hash>;
    let (bound, unbound, misbound): (Binding, Binding, Binding) =
        (|own, _| Some(own), |_, _| None, |_, other| other);
    for (signer, binding, is_taken) in [
        (&strong as &dyn Signer, bound, true),
        (&strong, unbound, false),
        (&strong, misbound, false),
        (&weak, bound, false),
        (&stranger, bound, false),
        (&impostor, bound, false),
        (&secret, bound, false),
    ] {
        let guardian = InProcess(|message: Vec<u8>| {
            let request: Value = serde_json::from_slice(&message).unwrap();
            let (signer, binding) = if request["method"] == "steps/toolCallRequest" {
                (signer, binding)
            } else {
                (&strong as &dyn Signer, bound)
            };
            let mut response = compliant(&request);
            if let Some(digest) = binding(SignedInput::of(&request).digest(), another_request) {
                response["result"]["x_acs_lab_request_sha256"] = json!(digest);
            }
            sign_with(
                &response,
                signer,
                request["params"]["metadata"]["session_id"].as_str().unwrap(),
            )
            .unwrap()
        });
        let (mut config, log) = config(Posture::Proceed);
        config.guardian_keys = vec![Arc::new(strong.public_key()), Arc::new(weak.public_key())];
        let outcome = blocking::Client::start(config, guardian, SessionStart::default())
            .unwrap()
            .guard(call());
        assert_eq!(outcome.is_ok(), is_taken);
        assert_eq!(
            log.causes(),
            Vec::from_iter((!is_taken).then(|| ("signature_invalid".to_owned(), false)))
        );
    }
}
