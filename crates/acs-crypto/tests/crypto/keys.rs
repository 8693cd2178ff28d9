use acs_core::wire::Hash;
use acs_crypto::{KeyError, PublicKey};
use pkcs1::{RsaPublicKeyRef, UintRef};
use pkcs8::der::{Encode as _, pem};

use super::*;

const UNPAIRED: KeyError = KeyError::Damaged("its BEGIN and END lines do not match");

/// `pem` with its DER changed by `edit`.
fn edited(pem: &str, edit: impl Fn(&[u8]) -> Vec<u8>) -> String {
    let (label, der) = pem::decode_vec(pem.as_bytes()).unwrap();
    pem::encode_string(label, pem::LineEnding::LF, &edit(&der)).unwrap()
}

#[test]
fn every_encoding_gives_the_same_key_back() {
    for sample @ Sample { key, signature } in &*SAMPLES {
        let private = PrivateKey::from_pem(&sample.private_pem()).unwrap();
        assert_eq!(*private.to_pem().unwrap(), sample.private_pem());
        assert!(sample.accepts(&private.sign("", MESSAGE).unwrap()), "{key:?}");
        for public in [
            private.public_key(),
            PublicKey::from_pem(&sample.public_pem()).unwrap(),
            PublicKey::from_bytes(key.algorithm(), &sample.raw()).unwrap(),
        ] {
            assert_eq!((public.id(), public.algorithm()), (key.id(), key.algorithm()));
            assert!(public.verify("", MESSAGE, signature), "{key:?}");
        }
    }
}

#[test]
fn a_seed_gives_its_known_key() {
    let key = PrivateKey::from_ml_dsa_65_seed(&std::array::from_fn(|index| index as u8)).unwrap();
    assert_eq!(
        key.public_key().fingerprint(),
        "sha256:d666806e11cee19a7c989f7445f90dd419cf4d2d51db8c0fdb4c0f0a542238c9"
    );
    assert_eq!(key.id(), "ml-dsa-65-d666806e11ce");
    assert_eq!(
        format!("{key:?}"),
        r#"PrivateKey { id: "ml-dsa-65-d666806e11ce", algorithm: MlDsa65, .. }"#
    );
}

#[test]
fn an_id_comes_from_the_public_part_unless_it_is_set() {
    let sample = Sample::of(Algorithm::MlDsa65EcdsaP256);
    let hash = Hash::of(&sample.raw());
    assert_eq!(sample.key.id(), format!("ml-dsa-65-ecdsa-p256-{hash:.12}"));

    let key = PrivateKey::from_pem(&sample.private_pem()).unwrap().with_id("2027-01");
    assert_eq!((key.id(), key.public_key().id()), ("2027-01", "2027-01"));
    assert_eq!(key.public_key().fingerprint(), format!("sha256:{hash}"));
}

#[test]
fn pem_reads_the_same_however_it_was_saved() {
    let sample = Sample::of(Algorithm::MlDsa65EcdsaP256);
    let ways: [fn(&str) -> String; 7] = [
        |pem| pem.replace('\n', "\r\n"),
        |pem| format!("\u{feff}{pem}"),
        |pem| format!("Clé of the Guardian\n\n{pem}\n-- made in January\n"),
        |pem| pem.replace('\n', "\n\n"),
        |pem| pem.replace('\n', " \n\t"),
        |pem| pem.replace('\n', ""),
        |pem| pem.trim_end().to_owned(),
    ];
    for save in ways {
        let private = PrivateKey::from_pem(&save(&sample.private_pem())).unwrap();
        let public = PublicKey::from_pem(&save(&sample.public_pem())).unwrap();
        assert_eq!((private.id(), public.id()), (sample.key.id(), sample.key.id()));
    }
}

#[test]
fn text_that_is_not_the_wanted_key_is_named_for_what_it_is() {
    let sample = Sample::of(Algorithm::EcdsaP256);
    let (private, public) = (sample.private_pem(), sample.public_pem());
    let labelled = |label| private.replace("PRIVATE KEY", label);
    let legacy = labelled("EC PRIVATE KEY").replacen('\n', "\nProc-Type: 4,ENCRYPTED\n", 1);
    for (text, expected) in [
        (String::new(), KeyError::NoKey),
        (labelled("DH PARAMETERS"), KeyError::NoKey),
        (public.clone(), KeyError::ExpectedPrivate),
        (labelled("ENCRYPTED PRIVATE KEY"), KeyError::Encrypted),
        (legacy, KeyError::Encrypted),
        (labelled("EC PRIVATE KEY"), KeyError::OtherFormat("SEC1")),
        (labelled("RSA PRIVATE KEY"), KeyError::OtherFormat("PKCS#1")),
        (labelled("OPENSSH PRIVATE KEY"), KeyError::OtherFormat("OpenSSH")),
        (labelled("CERTIFICATE"), KeyError::Certificate),
        (private.replace("-----END", ""), UNPAIRED),
        (private.replacen('\n', "\n!", 1), KeyError::Damaged("it is not base64")),
        (public.replace("PUBLIC", "PRIVATE"), KeyError::Damaged("it is not PKCS#8")),
    ] {
        assert_eq!(PrivateKey::from_pem(&text).unwrap_err(), expected);
    }
    for (text, expected) in [
        (private.clone(), KeyError::ExpectedPublic),
        (public + &private, KeyError::ExpectedPublic),
        (labelled("RSA PUBLIC KEY"), KeyError::OtherFormat("PKCS#1")),
        (labelled("CERTIFICATE"), KeyError::Certificate),
        (labelled("PUBLIC KEY"), KeyError::Damaged("it is not SPKI")),
    ] {
        assert_eq!(PublicKey::from_pem(&text).unwrap_err(), expected);
    }
}

#[test]
fn a_hybrid_that_is_cut_short_is_not_taken_for_its_whole_half() {
    let pem = Sample::of(Algorithm::MlDsa65EcdsaP256).public_pem();
    for cut in [pem.split_at(pem.len() - 40).0, pem.split_at(1).1] {
        assert_eq!(PublicKey::from_pem(cut).unwrap_err(), UNPAIRED);
    }
}

#[test]
fn another_curve_is_named() {
    // The last byte of the curve's OID, 1.2.840.10045.3.1.7.
    let pem = edited(&Sample::of(Algorithm::EcdsaP256).public_pem(), |der| flipped(der, 22));
    assert_eq!(
        PublicKey::from_pem(&pem).unwrap_err().to_string(),
        "the key's curve is OID 1.2.840.10045.3.1.6, and only P-256 is supported"
    );
}

#[test]
fn a_private_key_that_contradicts_itself_is_refused() {
    for algorithm in [Algorithm::SlhDsa128f, Algorithm::EcdsaP256, Algorithm::RsaPssSha256] {
        let pem = edited(&Sample::of(algorithm).private_pem(), |der| flipped(der, der.len() - 1));
        assert_eq!(PrivateKey::from_pem(&pem).unwrap_err(), KeyError::Invalid(algorithm));
    }
}

#[test]
fn a_raw_key_has_one_encoding() {
    for sample in &*SAMPLES {
        let (algorithm, raw) = (sample.key.algorithm(), sample.raw());
        for wrong in [&[], &raw[..raw.len() - 1], &[&raw[..], &[0]].concat()] {
            let error = PublicKey::from_bytes(algorithm, wrong).unwrap_err();
            assert_eq!(error, KeyError::Invalid(algorithm));
        }
    }
    let point = Sample::of(Algorithm::EcdsaP256).raw();
    let compressed = [&[2 + point[64] % 2], &point[1..33]].concat();
    let (off_curve, infinity) = (flipped(&point, 64), vec![0]);
    for wrong in [compressed, off_curve, infinity] {
        let error = PublicKey::from_bytes(Algorithm::EcdsaP256, &wrong).unwrap_err();
        assert_eq!(error, KeyError::Invalid(Algorithm::EcdsaP256));
    }
}

#[test]
fn an_rsa_key_needs_a_sound_size_and_exponent() {
    let refusal = |modulus: &[u8], exponent: u8| {
        let exponent = [exponent];
        let [modulus, public_exponent] = [modulus, &exponent].map(|n| UintRef::new(n).unwrap());
        let raw = RsaPublicKeyRef { modulus, public_exponent }.to_der().unwrap();
        PublicKey::from_bytes(Algorithm::RsaPssSha256, &raw).err()
    };
    assert_eq!(refusal(&[0xff; 256], 3), None);
    assert_eq!(refusal(&[0x7f; 256], 3), Some(KeyError::RsaSize(2047)));
    assert_eq!(refusal(&[0x01; 1025], 3), Some(KeyError::RsaSize(8193)));
    assert_eq!(refusal(&[0], 3), Some(KeyError::RsaSize(0)));
    // With an exponent of 1, anyone can sign.
    assert_eq!(refusal(&[0xff; 256], 1), Some(KeyError::Invalid(Algorithm::RsaPssSha256)));
}

#[test]
fn hmac_has_no_key_pair() {
    let expected = KeyError::UnsupportedAlgorithm(Algorithm::HmacSha256);
    assert_eq!(PrivateKey::generate(Algorithm::HmacSha256).unwrap_err(), expected);
    assert_eq!(PublicKey::from_bytes(Algorithm::HmacSha256, &[0; 32]).unwrap_err(), expected);
}
