use acs_core::signing::{SignatureError, SignedInput, sign_with};
use p256::ecdsa::signature::Verifier as _;
use p256::ecdsa::{Signature, VerifyingKey};
use serde_json::{Value, json};

use super::*;

#[test]
fn signatures_and_public_keys_have_their_standard_sizes() {
    let expected = [
        (Algorithm::MlDsa44, 2420, 1312),
        (Algorithm::MlDsa65, 3309, 1952),
        (Algorithm::MlDsa87, 4627, 2592),
        (Algorithm::SlhDsa128s, 7856, 32),
        (Algorithm::SlhDsa128f, 17088, 32),
        (Algorithm::EcdsaP256, 64, 65),
        (Algorithm::RsaPssSha256, 384, 398),
        (Algorithm::MlDsa65EcdsaP256, 4 + 3309 + 4 + 64, 4 + 1952 + 4 + 65),
        (Algorithm::MlDsa65RsaPssSha256, 4 + 3309 + 4 + 384, 4 + 1952 + 4 + 398),
    ];
    let sizes = |s: &Sample| (s.key.algorithm(), s.signature.len(), s.raw().len());
    assert_eq!(SAMPLES.iter().map(sizes).collect::<Vec<_>>(), expected);
}

#[test]
fn a_signature_holds_for_its_message_alone_in_any_session() {
    for Sample { key, signature } in &*SAMPLES {
        assert!(key.verify("another session", MESSAGE, signature), "{key:?}");
        assert!(!key.verify("", b"allow", signature), "{key:?}");
        assert!(!key.verify("", b"", signature), "{key:?}");
    }
}

#[test]
fn a_signature_holds_under_its_key_alone() {
    for signer in &*SAMPLES {
        let algorithm = signer.key.algorithm();
        for verifier in &*SAMPLES {
            assert_eq!(verifier.accepts(&signer.signature), verifier.key.algorithm() == algorithm);
        }
        let stranger = PrivateKey::generate(algorithm).unwrap();
        assert!(!stranger.verify("", MESSAGE, &signer.signature), "{algorithm}");
    }
}

#[test]
fn a_signature_that_is_altered_cut_or_extended_fails() {
    for sample @ Sample { key, signature } in &*SAMPLES {
        let last = signature.len() - 1;
        for altered in [
            flipped(signature, 0),
            flipped(signature, last),
            signature[..last].to_vec(),
            [signature, &[0][..]].concat(),
            [&[0][..], signature].concat(),
            vec![0; signature.len()],
            vec![0xff; signature.len()],
            Vec::new(),
        ] {
            assert!(!sample.accepts(&altered), "{key:?}");
        }
    }
}

#[test]
fn signatures_are_randomised() {
    for Sample { key, signature } in &*SAMPLES {
        assert_ne!(&key.sign("", MESSAGE).unwrap(), signature, "{key:?}");
    }
}

#[test]
fn ecdsa_makes_and_accepts_only_a_low_s() {
    let sample = Sample::of(Algorithm::EcdsaP256);
    let lenient = VerifyingKey::from_sec1_bytes(&sample.raw()).unwrap();
    for _ in 0..32 {
        let low = Signature::from_slice(&sample.key.sign("", MESSAGE).unwrap()).unwrap();
        let high = Signature::from_scalars(low.r(), -low.s()).unwrap();
        assert!(low.s().to_bytes() < high.s().to_bytes());
        assert!(lenient.verify(MESSAGE, &high).is_ok());
        assert!(sample.accepts(&low.to_bytes()));
        assert!(!sample.accepts(&high.to_bytes()));
        assert!(!sample.accepts(low.to_der().as_bytes()));
    }
}

#[test]
fn an_envelope_names_its_key_and_cannot_be_edited() {
    let key = &Sample::of(Algorithm::MlDsa65EcdsaP256).key;
    let answer = json!({"jsonrpc": "2.0", "id": 1, "result": {"decision": "deny"}});
    let mut sent: Value = serde_json::from_slice(&sign_with(&answer, key, "").unwrap()).unwrap();
    let refusal = |sent: &Value| SignedInput::of(sent).verify(&key.public_key(), "").err();

    assert_eq!(sent["result"]["signature"]["algorithm"], "ML-DSA-65+ECDSA-P256");
    assert_eq!(sent["result"]["signature"]["key_id"], key.id());
    assert_eq!(refusal(&sent), None);
    sent["result"]["decision"] = json!("allow");
    assert_eq!(refusal(&sent), Some(SignatureError::Mismatch));
}
