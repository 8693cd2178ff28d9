use acs_crypto::{KeyError, PublicKey};

use super::*;

const HYBRIDS: [(Algorithm, Algorithm); 2] = [
    (Algorithm::MlDsa65EcdsaP256, Algorithm::EcdsaP256),
    (Algorithm::MlDsa65RsaPssSha256, Algorithm::RsaPssSha256),
];

fn framed(values: &[&[u8]]) -> Vec<u8> {
    values.iter().flat_map(|value| [&(value.len() as u32).to_be_bytes(), *value].concat()).collect()
}

#[test]
fn both_halves_must_hold_in_order_with_nothing_else() {
    for (_, classical) in HYBRIDS {
        let (first, second) = (Sample::of(Algorithm::MlDsa65), Sample::of(classical));
        let key = PublicKey::from_pem(&(first.public_pem() + &second.public_pem())).unwrap();
        let (quantum, classical) = (&*first.signature, &*second.signature);
        assert!(key.verify("", MESSAGE, &framed(&[quantum, classical])));

        for (case, signature) in [
            ("a bad first half", framed(&[&flipped(quantum, 9), classical])),
            ("a bad second half", framed(&[quantum, &flipped(classical, 9)])),
            ("swapped halves", framed(&[classical, quantum])),
            ("the first half twice", framed(&[quantum, quantum])),
            ("the first half alone", framed(&[quantum])),
            ("the second half alone", framed(&[classical])),
            ("the first half, bare", quantum.to_vec()),
            ("the second half, bare", classical.to_vec()),
            ("an empty first half", framed(&[&[], classical])),
            ("an empty second half", framed(&[quantum, &[]])),
            ("a third part", framed(&[quantum, classical, &[]])),
            ("a trailing byte", [framed(&[quantum, classical]), vec![0]].concat()),
            ("no lengths", [quantum, classical].concat()),
            ("a huge length", [&[0xff; 4], quantum].concat()),
        ] {
            assert!(!key.verify("", MESSAGE, &signature), "{key:?} accepts {case}");
        }
    }
}

#[test]
fn the_halves_are_read_in_either_order_and_written_post_quantum_first() {
    for (hybrid, classical) in HYBRIDS {
        let (first, second) = (Sample::of(Algorithm::MlDsa65), Sample::of(classical));
        let private = PrivateKey::from_pem(&(second.private_pem() + &first.private_pem())).unwrap();
        let public = PublicKey::from_pem(&(second.public_pem() + &first.public_pem())).unwrap();

        assert_eq!((private.algorithm(), public.algorithm()), (hybrid, hybrid));
        assert_eq!(*private.to_pem().unwrap(), first.private_pem() + &second.private_pem());
        assert_eq!(public.to_pem().unwrap(), first.public_pem() + &second.public_pem());
        assert_eq!(public.public_bytes().unwrap(), framed(&[&first.raw(), &second.raw()]));
        assert!(public.verify("", MESSAGE, &private.sign("", MESSAGE).unwrap()));
    }
}

#[test]
fn other_combinations_of_keys_are_refused() {
    use Algorithm::{EcdsaP256, MlDsa44, MlDsa65, RsaPssSha256};
    for algorithms in [
        &[MlDsa65, MlDsa65][..],
        &[MlDsa44, EcdsaP256],
        &[EcdsaP256, RsaPssSha256],
        &[MlDsa65, EcdsaP256, RsaPssSha256],
    ] {
        let samples = || algorithms.iter().copied().map(Sample::of);
        let private: String = samples().map(Sample::private_pem).collect();
        let public: String = samples().map(Sample::public_pem).collect();
        assert_eq!(PrivateKey::from_pem(&private).unwrap_err(), KeyError::NotAHybrid);
        assert_eq!(PublicKey::from_pem(&public).unwrap_err(), KeyError::NotAHybrid);
    }
}
