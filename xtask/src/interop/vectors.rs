//! The standard's known answers for the core profile.

use std::fs;

use acs_core::chain::EntryContent;
use acs_core::edits;
use acs_core::json::{canonical, parse};
use acs_core::signing::{HmacKey, SignedInput, Signer as _, sign};
use acs_core::wire::{Hash, HookKind, McpMethod, Method, Modifications, WrappedMcp};
use acs_guardian::store::Database;
use acs_guardian::{Guardian, Keyring};
use acs_policy::Policy;
use anyhow::{Context as _, Result, bail, ensure};
use base64::Engine as _;
use hmac::{Hmac, KeyInit as _, Mac as _};
use serde_json::{Value, json};

use crate::places;

pub fn check() -> Result<String> {
    let groups = [
        canonical_forms,
        known_answers,
        hmac_envelopes,
        chain,
        edit_compositions,
        wrapped_mcp,
        signed_requests,
        transcript,
    ];
    Ok(format!("{} hold", groups.iter().map(|group| group()).sum::<Result<usize>>()?))
}

fn load(name: &str) -> Result<Value> {
    places::read_json(&places::shared(&format!("acs-standard/vectors/{name}"))?)
}

/// Checks each of a list of cases, of which there must be some.
fn each(cases: &Value, holds: impl FnMut(&Value) -> Result<bool>) -> Result<usize> {
    let cases = cases.as_array().filter(|cases| !cases.is_empty()).context("there are no cases")?;
    for (case, holds) in cases.iter().zip(cases.iter().map(holds)) {
        ensure!(holds?, "this does not hold: {case}");
    }
    Ok(cases.len())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn plain_hmac(key_hex: &Value, message: &[u8]) -> Result<Vec<u8>> {
    Ok(Hmac::<sha2::Sha256>::new_from_slice(&hex::decode(text(key_hex))?)?
        .chain_update(message)
        .finalize()
        .into_bytes()
        .to_vec())
}

fn canonical_forms() -> Result<usize> {
    let folder = places::shared("acs-standard/vectors/jcs")?;
    let inputs = places::files(&folder.join("input"), ".json")?;
    for input in &inputs {
        let expected = fs::read(folder.join("output").join(input.file_name().unwrap_or_default()))?;
        ensure!(canonical(&parse(&fs::read(input)?, 128)?) == expected, "{}", input.display());
    }
    Ok(inputs.len())
}

fn known_answers() -> Result<usize> {
    each(&load("known-answers.json")?["cases"], |case| {
        let input = text(&case["signing_input"]).as_bytes();
        Ok(match text(&case["kind"]) {
            // The session key never leaves our type, so it is shown by what it signs.
            "hkdf" => {
                HmacKey::new("k", &hex::decode(text(&case["secret_hex"]))?)?
                    .sign(text(&case["session_id"]), b"m")?
                    == plain_hmac(&case["key_hex"], b"m")?
            }
            "hmac_without_hkdf" => {
                let mac =
                    plain_hmac(&case["key_hex"], &SignedInput::of(&parse(input, 128)?).message())?;
                case["value"] == base64::engine::general_purpose::STANDARD.encode(mac)
            }
            "signing_input" => SignedInput::of(&case["envelope"]).message() == input,
            "jcs_sha256" => {
                json!(Hash::of(&canonical(&parse(text(&case["text"]).as_bytes(), 128)?)))
                    == case["sha256"]
            }
            "jcs_refused" => parse(text(&case["text"]).as_bytes(), 128).is_err(),
            other => bail!("there is no check for `{other}`"),
        })
    })
}

fn hmac_envelopes() -> Result<usize> {
    let vector = load("hmac-envelope.json")?;
    let (key, session) = (
        HmacKey::new(text(&vector["key_id"]), &hex::decode(text(&vector["ikm_hex"]))?)?,
        text(&vector["session_id"]),
    );
    each(&json!([vector["request"], vector["response"]]), |case| {
        let (input, unsigned) =
            (SignedInput::of(&case["signed"]), text(&case["signing_input"]).as_bytes());
        let signed_here = parse(&sign(&parse(unsigned, 128)?, &key, session), 128)?;
        Ok(input.message() == unsigned
            && input.verify(&key, session).is_ok()
            && signed_here == case["signed"])
    })
}

fn chain() -> Result<usize> {
    let vector = load("chain.json")?;
    ensure!(
        json!(Hash::of(&canonical(&vector["request_hash"]["params"])))
            == vector["request_hash"]["hash"],
        "the request hash differs"
    );
    let links = each(&vector["chain"], |link| {
        let content: EntryContent = serde_json::from_value(link["entry"].clone())?;
        Ok(json!(content.link(serde_json::from_value(link["previous_hash"].clone())?).entry_hash)
            == link["entry_hash"])
    });
    Ok(1 + links?)
}

fn edit_compositions() -> Result<usize> {
    let call = json!({"tool": {"name": "t"}, "arguments": {"command": {"value": "c"}, "options": {"value": {"token": "t"}}}});
    let schema = jsonschema::validator_for(&acs_core::schema::of::<Modifications>())?;
    each(&load("modify-composition.json")?["cases"], |case| {
        let edits = serde_json::from_value(case["modifications"].clone());
        let applies = edits.is_ok_and(|edits| {
            edits::apply(&Method::Hook(HookKind::ToolCallRequest), &call, &edits).is_ok()
        });
        Ok(case["schema_valid"] == schema.is_valid(&case["modifications"])
            && case["composition_valid"] == applies)
    })
}

fn wrapped_mcp() -> Result<usize> {
    each(&load("wrapped-mcp.json")?["cases"], |case| {
        Ok(case["well_formed"]
            == WrappedMcp::new(McpMethod::new("tools/call"), case["payload"].clone()).is_ok())
    })
}

/// The requests go to a Guardian that holds the vector's keys; the one response is checked as a client does.
fn signed_requests() -> Result<usize> {
    let vectors = places::files(&places::shared("acs-standard/vectors/acs-core")?, ".json")?;
    let vectors = vectors.iter().map(|path| places::read_json(path)).collect::<Result<Vec<_>>>()?;
    // Those with a `record` belong to the trace profile.
    each(
        &vectors.into_iter().filter(|vector| vector["payload"].get("record").is_none()).collect(),
        |vector| {
            let (case, accepts) = (&vector["payload"], vector["expected"]["verdict"] == "allow");
            let (request, session) =
                (&case["request"], text(&case["request"]["params"]["metadata"]["session_id"]));
            let secrets = case.get("verifier").unwrap_or(&case["observed_agent"])["secret_hex"]
                .as_object()
                .context("no secrets")?;
            let key = |id: &str| {
                Ok::<_, anyhow::Error>(HmacKey::new(id, &hex::decode(text(&secrets[id]))?)?)
            };
            if let Some(response) = case.get("response") {
                return Ok(SignedInput::of(response)
                    .verify(&key(text(&request["params"]["signature"]["key_id"]))?, session)
                    .is_ok()
                    == accepts);
            }
            let keys = secrets.keys().map(|id| key(id)).collect::<Result<Vec<_>>>()?;
            let mut hello = request.clone();
            (hello["method"], hello["params"]["request_id"]) =
                (json!("handshake/hello"), json!(uuid::Uuid::new_v4()));
            hello["params"]["payload"] = json!({"acs_versions_supported": ["0.1.0"], "methods_implemented": [request["method"]], "transports_supported": ["http"], "provenance_producer": "none"});
            hello["params"].as_object_mut().map(|params| params.remove("signature"));
            let hello = parse(&sign(&hello, &keys[0], session), 128)?;
            let answer = &converse(keys, &[&hello, request])?[1];
            Ok(if accepts {
                answer["result"]["decision"] == "allow"
            } else {
                answer["error"]["code"] == vector["expected"]["codeValue"]
            })
        },
    )
}

fn transcript() -> Result<usize> {
    let lines = places::read_json_lines(&places::shared(
        "acs-standard/vectors/transcript-session-end.jsonl",
    )?)?;
    let sent = |direction| {
        lines
            .iter()
            .filter(|line| line["dir"] == direction)
            .map(|line| &line["envelope"])
            .collect::<Vec<_>>()
    };
    let (requests, key) = (
        sent("req"),
        HmacKey::new(
            "lab",
            format!("lab-test-secret-{}", "0123456789abcdef".repeat(2)).as_bytes(),
        )?,
    );
    let session = text(&requests[0]["params"]["metadata"]["session_id"]);
    let pairs = converse(vec![key.clone()], &requests)?
        .into_iter()
        .zip(sent("resp"))
        .map(|(ours, theirs)| json!([ours, theirs]));
    each(&pairs.collect(), |pair| {
        let same = [
            "/id",
            "/result/decision",
            "/result/chain_hash",
            "/result/methods_evaluated",
            "/result/selected_transport",
            "/result/profiles_accepted",
        ];
        let verifies = |side: usize| SignedInput::of(&pair[side]).verify(&key, session).is_ok();
        Ok(verifies(0)
            && verifies(1)
            && same.iter().all(|member| pair[0].pointer(member) == pair[1].pointer(member)))
    })
}

/// A new Guardian's answers, with its clock stopped at the first request's time.
fn converse(keys: Vec<HmacKey>, requests: &[&Value]) -> Result<Vec<Value>> {
    let (folder, mut keyring) = (tempfile::tempdir()?, Keyring::default());
    keys.into_iter().try_for_each(|key| keyring.add("vectors", key))?;
    let then: jiff::Timestamp = text(&requests[0]["params"]["timestamp"]).parse()?;
    let guardian = Guardian::builder(
        keyring,
        Policy::with_pack()?,
        Database::open(&folder.path().join("acs.db"))?,
    )
    .clock(move || then)
    .build()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    requests
        .iter()
        .map(|request| {
            Ok(serde_json::from_slice(
                &runtime.block_on(guardian.handle(request.to_string().into())),
            )?)
        })
        .collect()
}
