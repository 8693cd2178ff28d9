//! Logs three decisions, proves one of them alone, and catches a forgery.
//!
//! ```sh
//! cargo run -p acs-audit --example prove_a_decision
//! ```

use std::error::Error;
use std::sync::Arc;

use acs_audit::{Expectations, Filter, Keys, Log, Memory, verify_export};
use acs_core::signing::HmacKey;
use serde_json::json;
use uuid::Uuid;

fn main() -> Result<(), Box<dyn Error>> {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret).map_err(|cause| cause.to_string())?;
    let key = Arc::new(HmacKey::new("example", &secret)?);

    let mut log = Log::new(Memory::default());
    for (step, decision) in [(1, "allow"), (2, "deny"), (3, "allow")] {
        log.storage_mut().push(serde_json::from_value(json!({
            "version": 1, "kind": "step", "recorded_at": "2027-01-02T12:00:00.000Z", "principal": "ci", "agent_id": "builder",
            "session_id": Uuid::nil(), "request_id": Uuid::from_u128(step), "method": "steps/toolCallRequest",
            "verdict": {"decision": decision, "reasoning": "As the policy says."},
        }))?);
    }

    let (only_the_denial, mut proof) =
        (Filter { request: Some(Uuid::from_u128(2)), ..Filter::default() }, Vec::new());
    log.export(&only_the_denial, &[], &Keys::only(key.clone()), &mut proof, &mut |_| ())?;
    let (proof, expected) = (String::from_utf8(proof)?, Expectations::signed_by(key));
    print!("{proof}");

    let report = verify_export(proof.as_bytes(), &expected, &mut |_| ())?;
    println!("\nProved: {}", report.proved().join(" "));
    let forged = verify_export(proof.replace("deny", "allow").as_bytes(), &expected, &mut |_| ());
    println!("With the verdict flipped: {}", forged.err().ok_or("the forgery passed")?);
    Ok(())
}
