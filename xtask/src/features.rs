//! Each build declares exactly the profiles that it was built with, and passes the conformance suite.

use std::fs;
use std::path::Path;
use std::process::Command;

use acs_client::Config;
use acs_client::blocking::Client;
use acs_client::wire::SessionStart;
use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};

use crate::places;
use crate::server::Acs;

/// Each profile's feature, in the order in which a handshake lists them.
const FEATURES: [&str; 6] =
    ["crypto", "audit", "trace", "inspect", "inspect-dynamic", "provenance"];

/// Shows what the hook offered and the Guardian accepted.
const POLICY: &str = r#"package acs
deny contains concat(" ", input.session.profiles) if input.method == "steps/toolCallRequest""#;

pub fn run() -> Result<()> {
    // The builds below overwrite the default one, which has the suite.
    let kept = tempfile::tempdir_in(places::target())?;
    let suite = kept.path().join("acs");
    let mut build = Command::new(env!("CARGO"));
    build.current_dir(places::root()).args(["build", "--quiet", "-p", "acs-cli"]);
    ensure!(build.status()?.success(), "the default build fails");
    fs::copy(places::target().join("debug/acs"), &suite)?;

    let alone = FEATURES.iter().map(std::slice::from_ref);
    for features in [&[][..]].into_iter().chain(alone).chain([&FEATURES[..]]) {
        let declared =
            check(features, &suite).with_context(|| format!("with the features {features:?}"))?;
        println!(
            "{:<43} {declared}",
            if features.is_empty() { "none".to_owned() } else { features.join(",") }
        );
    }
    Ok(())
}

fn check(features: &[&str], suite: &Path) -> Result<String> {
    // With `-p`, so that no other member of the workspace can switch a feature on.
    let cargo = |subcommand| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(places::root()).args([
            subcommand,
            "--quiet",
            "-p",
            "acs-cli",
            "--no-default-features",
            "--features",
            &features.join(","),
        ]);
        cargo
    };
    ensure!(
        cargo("clippy").args(["--", "-D", "warnings"]).status()?.success()
            && cargo("build").status()?.success(),
        "it does not build cleanly"
    );
    let tree = String::from_utf8(cargo("tree").args(["--edges", "normal"]).output()?.stdout)?;
    // The dynamic profile's feature brings the one that it builds on.
    let has = |feature| {
        features.contains(&feature)
            || (feature == "inspect" && features.contains(&"inspect-dynamic"))
    };
    for feature in ["crypto", "audit", "trace", "inspect", "provenance"] {
        ensure!(
            tree.contains(&format!("acs-{feature} ")) == has(feature),
            "acs-{feature} is wrongly in or out of the build"
        );
    }
    ensure!(!tree.contains("cedar-policy "), "Cedar is in a build that did not ask for it");
    ensure!(!tree.contains("tokio-postgres "), "PostgreSQL is in a build that did not ask for it");

    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("policy.rego"), POLICY)?;
    let guardian =
        Acs::start(&places::target().join("debug/acs"), Some(&folder.path().join("policy.rego")))?;
    let profiles = ["core"].into_iter().chain(FEATURES.into_iter().filter(|feature| has(feature)));
    let expected: Vec<_> = profiles.map(|profile| format!("acs-{profile}")).collect();
    let version = String::from_utf8(guardian.run(&["--version"], b"")?)?;
    ensure!(
        version.ends_with(&format!("\nProfiles: {}\n", expected.join(", "))),
        "its version is {version}"
    );
    let transport = guardian.transport()?;
    let config = Config::new("features", guardian.key()?);
    let session = Client::start(config, transport, SessionStart::default())?.session();
    let terms = json!(session.terms());
    ensure!(
        terms["x_profiles_compiled"] == json!(expected),
        "the Guardian declares {}",
        terms["x_profiles_compiled"]
    );

    let event = json!({"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "t", "tool_input": {}});
    guardian.run(&["hook", "claude-code"], event.to_string().as_bytes())?;
    let negotiated = serde_json::from_slice::<Value>(
        &guardian.run(&["log", "--json", "--last", "1"], b"")?,
    )?["verdict"]["reason_codes"][0]
        .take();
    ensure!(negotiated == expected.join(" "), "the hook negotiates {negotiated}");

    // What is declared must also work, with no configuration.
    let record =
        serde_json::from_slice::<Value>(&guardian.run(&["log", "--json", "--last", "1"], b"")?)?;
    ensure!(
        record["entry"]["provenance_summary"].is_object() == has("provenance"),
        "the chain's summaries do not go with the feature"
    );
    let demo: Value = serde_json::from_slice(&guardian.run(&["demo", "--json"], b"")?)?;
    ensure!(
        expected.iter().all(|profile| demo["profiles"][profile].is_string()),
        "the demo shows {}",
        demo["profiles"]
    );
    let id = session.id().as_str();
    ensure!(
        guardian.run(&["agbom", "export", "--format=spdx", "--session", id], b"").is_ok()
            == has("inspect")
            && terms["agbom_serializations_supported"].is_array() == has("inspect"),
        "the inventory does not go with the feature"
    );
    ensure!(
        guardian.run(&["trace", "export"], b"").is_ok_and(|events| !events.is_empty())
            == has("trace")
            && guardian.home().join("data/trace/ocsf.jsonl").exists() == has("trace"),
        "tracing does not go with the feature"
    );
    let has_crypto = features.contains(&"crypto");
    ensure!(
        guardian.run(&["keys", "export"], b"").is_ok() == has_crypto,
        "`acs keys export` does not go with the feature"
    );
    let export = guardian.run(&["audit", "export"], b"");
    ensure!(
        export.is_ok() == features.contains(&"audit"),
        "`acs audit export` does not go with the feature"
    );
    if let Ok(export) = export {
        let report = String::from_utf8(guardian.run(&["audit", "verify", "-"], &export)?)?;
        ensure!(
            report.contains("(ML-DSA-65)") == has_crypto
                && report.contains("shared secret (HMAC)") != has_crypto,
            "verify says {report}"
        );
    }
    conforms(&guardian, suite, &expected)?;
    Ok(expected.join(" "))
}

fn conforms(guardian: &Acs, suite: &Path, profiles: &[String]) -> Result<()> {
    let mut command = Command::new(suite);
    command.env_clear().env("ACS_HOME", guardian.home()).env("HOME", guardian.home());
    let output = command
        .args(["conformance", &format!("http://{}/acs", guardian.server.address)])
        .output()?;
    let report = String::from_utf8([output.stdout, output.stderr].concat())?;
    ensure!(
        output.status.success()
            && report.starts_with(&format!("Profiles accepted: {}\n", profiles.join(", ")))
            && report.ends_with(" 0 warned, 0 failed\n"),
        "the conformance suite says:\n{report}"
    );
    Ok(())
}
