//! Public-key signatures. The standard exchanges no keys, so the suite must be given them.

use acs_core::wire::{Algorithm, ErrorCode, Profile};

use super::{Check, must};
use crate::exchange::{Outcome, given};
use crate::suite::Suite;

pub(super) const CHECKS: &[Check] = &[
    must("public_requests", "§10", "A request under a public key is taken, unless it is forged.")
        .by(public_requests)
        .of(Profile::Crypto),
    must("public_answers", "§10", "An answer under a public key holds with the key that it names.")
        .by(public_answers)
        .of(Profile::Crypto),
    must("hybrid_whole", "§10.2", "A hybrid signature without its classical half gets -32004.")
        .by(hybrid_whole)
        .of(Profile::Crypto),
];

/// Of the length before each half of a hybrid signature.
const LENGTH_BYTES: usize = 4;

fn public_requests(suite: &Suite) -> Outcome {
    let is_private = suite.target.key.algorithm() != Algorithm::HmacSha256;
    given(is_private, "the suite signs with a shared secret")?;
    let session = suite.open_fully()?;
    session.send(session.probe()?)?.decided("a step under a public key")?;
    let forged = session.signed_then(session.probe()?, |bytes| bytes.reverse())?;
    suite.post(&forged)?.refused(ErrorCode::SignatureInvalid, "a forged signature")
}

fn public_answers(suite: &Suite) -> Outcome {
    given(!suite.target.guardian_keys.is_empty(), "the suite has no key of the Guardian's")?;
    let session = suite.open_fully()?;
    let step = session.send(session.probe()?)?;
    step.decided("a step")?;
    let is_shared = step.got("/result/signature/algorithm") == "HMAC-SHA256";
    given(!is_shared, "the Guardian answers with the shared secret")?;
    suite.verify(&step)
}

fn hybrid_whole(suite: &Suite) -> Outcome {
    let is_hybrid = matches!(
        suite.target.key.algorithm(),
        Algorithm::MlDsa65EcdsaP256 | Algorithm::MlDsa65RsaPssSha256
    );
    given(is_hybrid, "the suite's key is no hybrid")?;
    let session = suite.open_fully()?;
    for (zeros, what) in [(0, "a hybrid cut to one half"), (LENGTH_BYTES, "an empty second half")] {
        let request = session.signed_then(session.probe()?, |bytes| {
            let length = bytes.first_chunk::<LENGTH_BYTES>().copied().map_or(0, u32::from_be_bytes);
            bytes.truncate(LENGTH_BYTES + length as usize);
            bytes.resize(bytes.len() + zeros, 0);
        })?;
        suite.post(&request)?.refused(ErrorCode::SignatureInvalid, what)?;
    }
    Ok(())
}
