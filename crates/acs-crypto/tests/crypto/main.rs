//! The crate through its public API.

#![cfg(test)]

mod hybrids;
mod keys;
mod malformed;
mod signatures;

use std::sync::LazyLock;

use acs_core::signing::{Key as _, Signer as _, Verifier as _};
use acs_core::wire::Algorithm;
use acs_crypto::{ALGORITHMS, PrivateKey};

const MESSAGE: &[u8] = b"deny";

/// A key and its signature of [`MESSAGE`].
struct Sample {
    key: PrivateKey,
    signature: Vec<u8>,
}

/// One for each algorithm, shared because RSA is slow to generate and SLH-DSA to sign.
static SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let keys = ALGORITHMS.iter().map(|algorithm| PrivateKey::generate(*algorithm).unwrap());
    keys.map(|key| Sample { signature: key.sign("", MESSAGE).unwrap(), key }).collect()
});

impl Sample {
    fn of(algorithm: Algorithm) -> &'static Self {
        SAMPLES.iter().find(|sample| sample.key.algorithm() == algorithm).unwrap()
    }

    fn accepts(&self, signature: &[u8]) -> bool {
        self.key.public_key().verify("", MESSAGE, signature)
    }

    fn raw(&self) -> Vec<u8> {
        self.key.public_bytes().unwrap()
    }

    fn private_pem(&self) -> String {
        self.key.to_pem().unwrap().to_string()
    }

    fn public_pem(&self) -> String {
        self.key.public_key().to_pem().unwrap()
    }
}

fn flipped(bytes: &[u8], position: usize) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[position] ^= 1;
    bytes
}
