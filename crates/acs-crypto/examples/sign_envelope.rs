//! A Guardian signs a denial; an auditor who has only the public key checks it, and a forgery.

use std::error::Error;

use acs_core::json;
use acs_core::signing::{Key as _, SignedInput, sign_with};
use acs_core::wire::Algorithm;
use acs_crypto::{PrivateKey, PublicKey};

const SESSION: &str = "6f1c0f0e-5f43-4b6e-9d0b-3f2a8f1f7c11";
const DENIAL: &[u8] = br#"{"jsonrpc": "2.0", "id": 1, "result": {"decision": "deny"}}"#;

fn main() -> Result<(), Box<dyn Error>> {
    let guardian = PrivateKey::generate(Algorithm::MlDsa65EcdsaP256)?;
    let published = guardian.public_key().to_pem()?;
    let denial = json::parse(DENIAL, json::DEFAULT_MAX_DEPTH)?;
    let signed = String::from_utf8(sign_with(&denial, &guardian, SESSION)?)?;
    println!("{} signed a denial of {} bytes", guardian.id(), signed.len());

    let auditor = PublicKey::from_pem(&published)?;
    println!("the auditor holds {}", auditor.fingerprint());
    let forged = signed.replace(r#""deny""#, r#""allow""#);
    for (name, text) in [("the denial", signed), ("the forgery", forged)] {
        let received = json::parse(text.as_bytes(), json::DEFAULT_MAX_DEPTH)?;
        match SignedInput::of(&received).verify(&auditor, SESSION) {
            Ok(_) => println!("{name} verifies"),
            Err(error) => println!("{name} is refused: {error}"),
        }
    }
    Ok(())
}
