use acs_crypto::PublicKey;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;

/// Replaces a few bytes with a few others, half of the time among the headers at the start.
#[derive(Debug)]
struct Damage {
    at: Index,
    near_start: bool,
    removed: usize,
    inserted: Vec<u8>,
}

impl Damage {
    fn to(&self, bytes: &[u8]) -> Vec<u8> {
        let start = self.at.index(if self.near_start { bytes.len().min(80) } else { bytes.len() });
        let end = (start + self.removed).min(bytes.len());
        [&bytes[..start], &self.inserted, &bytes[end..]].concat()
    }

    fn to_text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.to(text.as_bytes())).into_owned()
    }
}

fn damage() -> impl Strategy<Value = Damage> {
    // Base64 digits in place of as many others get past the outer layers, to the key itself.
    let in_place = "[A-Za-z0-9]{1,3}".prop_map(|digits| (digits.len(), digits.into_bytes()));
    let anyhow = (0..9_usize, prop::collection::vec(any::<u8>(), 0..9));
    (any::<Index>(), any::<bool>(), prop_oneof![in_place, anyhow]).prop_map(
        |(at, near_start, (removed, inserted))| Damage { at, near_start, removed, inserted },
    )
}

fn is_hybrid(algorithm: Algorithm) -> bool {
    algorithm.to_string().contains('+')
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(204),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_signature_never_holds(algorithm in select(ALGORITHMS), damage in damage()) {
        let sample = Sample::of(algorithm);
        let damaged = damage.to(&sample.signature);
        prop_assert_eq!(sample.accepts(&damaged), damaged == sample.signature);
    }

    #[test]
    fn a_damaged_raw_key_verifies_nothing(algorithm in select(ALGORITHMS), damage in damage()) {
        let sample = Sample::of(algorithm);
        let damaged = damage.to(&sample.raw());
        let key = PublicKey::from_bytes(algorithm, &damaged);
        let holds = key.is_ok_and(|key| key.verify("", MESSAGE, &sample.signature));
        prop_assert_eq!(holds, damaged == sample.raw());
    }

    #[test]
    fn damaged_public_pem_is_refused_or_keeps_every_half(
        algorithm in select(ALGORITHMS),
        damage in damage(),
    ) {
        let sample = Sample::of(algorithm);
        if let Ok(key) = PublicKey::from_pem(&damage.to_text(&sample.public_pem())) {
            prop_assert_eq!(is_hybrid(key.algorithm()), is_hybrid(algorithm));
            let is_same = key.id() == sample.key.id();
            prop_assert_eq!(key.verify("", MESSAGE, &sample.signature), is_same);
        }
    }

    #[test]
    fn damaged_private_pem_is_refused_or_keeps_every_half(
        algorithm in select(ALGORITHMS),
        damage in damage(),
    ) {
        let pem = Sample::of(algorithm).private_pem();
        match PrivateKey::from_pem(&damage.to_text(&pem)) {
            Ok(key) => prop_assert_eq!(is_hybrid(key.algorithm()), is_hybrid(algorithm)),
            Err(error) => {
                let shown = format!("{error} {error:?}");
                prop_assert!(pem.lines().all(|line| line.len() < 8 || !shown.contains(line)));
            }
        }
    }
}
