//! Checks against things that this project did not write.

mod agbom;
mod agents;
mod console;
mod crypto;
mod emitted;
mod generate;
mod mcp;
mod metrics;
mod official;
mod pack;
mod recordings;
mod rego;
mod replicas;
mod schemas;
mod trace;
mod vectors;

pub use agents::trial as agent_trial;
use anyhow::{Context as _, Result};
pub use trace::otlp::emit_spans;

/// A check, which says what it covered.
type Check = fn() -> Result<String>;

/// The checks that `--slow` adds.
const SLOW: [(&str, Check); 4] = [
    ("the real Claude Code", || agents::check("claude-code")),
    ("the real Codex", || agents::check("codex")),
    ("the real Gemini CLI", || agents::check("gemini-cli")),
    ("the real OpenCode", || agents::check("opencode")),
];

pub fn run(words: &[String], slow: bool) -> Result<()> {
    let checks: [(&str, Check); _] = [
        ("known answers", vectors::check),
        ("our schemas beside the official ones", schemas::check),
        ("what we emit", emitted::check),
        ("OCSF events", trace::ocsf::check),
        ("OTLP spans", trace::otlp::check),
        ("the hosts' recorded events", recordings::check),
        ("labelled calls", crate::cases::check),
        ("prompt injections", crate::injections::check),
        ("Rego beside OPA", rego::check),
        ("the pack beside OPA", pack::check),
        ("signatures beside OpenSSL", crypto::check),
        ("the console in Chromium", console::check),
        ("exported inventories", agbom::check),
        ("the store's tests on PostgreSQL", replicas::suite),
        ("replicas on PostgreSQL", replicas::check),
        ("metrics and alerts in Prometheus", metrics::check),
        ("MCP servers through the proxy", mcp::check),
        ("the manual", crate::manual::check),
    ];
    let checks = Vec::from_iter(checks.into_iter().chain(SLOW.into_iter().filter(|_| slow)));
    for (name, check) in crate::chosen(checks, words)? {
        println!("{name}: {}", check().context(name)?);
    }
    Ok(())
}
