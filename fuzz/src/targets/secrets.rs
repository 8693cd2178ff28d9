//! Any text, and any JSON, redacted. A second pass changes nothing, each change leaves a marker,
//! and no text hides a token on the line after it.

use acs_core::json::{DEFAULT_MAX_DEPTH, parse};
use acs_facts::secrets::{self, Certainty, has_marker, redact_text};
use serde_json::json;

use crate::{Target, samples};

pub(super) const TARGET: Target =
    Target { name: "secrets", check, seeds, vocabulary: "crates/acs-facts/src/secrets" };

/// Redaction stops after 16 passes, each of which leaves a marker, so a text with fewer has settled.
fn may_be_unsettled(redacted: &str) -> bool {
    redacted.matches("[ACS-REDACTED:").count() >= 16
}

fn check(input: &[u8]) {
    let (text, token) = (String::from_utf8_lossy(input), samples::token());
    for certainty in [Certainty::Sure, Certainty::Possible] {
        let once = redact_text(&text, certainty);
        if !may_be_unsettled(&once) {
            assert_eq!(redact_text(&once, certainty), once);
        }
        assert!(once == text || has_marker(&once), "{once}");

        let both = format!("{text}\n{token}\n");
        assert!(text.contains(&token) || !redact_text(&both, certainty).contains(&token));

        if let Ok(mut value) = parse(input, DEFAULT_MAX_DEPTH) {
            let has_any = secrets::any(&value, certainty);
            assert_eq!(secrets::find(&value, certainty).is_empty(), !has_any);
            assert_eq!(secrets::redact(&mut value, certainty), has_any);
            let once = value.clone();
            secrets::redact(&mut value, certainty);
            assert!(value == once || may_be_unsettled(&once.to_string()), "{once}");
        }
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let token = samples::token();
    let nested = json!({"password": "k7Qw2zzP", "argv": ["--token", token], token.clone(): [1]});
    let tested = samples::literals("crates/acs-facts/tests/facts/secrets.rs");
    tested.into_iter().chain([token, nested.to_string()]).map(String::into_bytes).collect()
}
