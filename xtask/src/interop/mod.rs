//! Checks against things that this project did not write.

mod agbom;
mod claude_code;
mod crypto;
mod emitted;
mod generate;
mod official;
mod pack;
mod rego;
mod schemas;
mod trace;
mod vectors;

use anyhow::{Context as _, Result, ensure};
pub use trace::otlp::emit_spans;

/// A check, which says what it covered.
type Check = fn() -> Result<String>;

pub fn run(words: &[String]) -> Result<()> {
    let checks: [(&str, Check); 12] = [
        ("known answers", vectors::check),
        ("our schemas beside the official ones", schemas::check),
        ("what we emit", emitted::check),
        ("OCSF events", trace::ocsf::check),
        ("OTLP spans", trace::otlp::check),
        ("Claude Code's recorded events", claude_code::check),
        ("labelled calls", crate::cases::check),
        ("prompt injections", crate::injections::check),
        ("Rego beside OPA", rego::check),
        ("the pack beside OPA", pack::check),
        ("signatures beside OpenSSL", crypto::check),
        ("exported inventories", agbom::check),
    ];
    for word in words {
        ensure!(checks.iter().any(|(name, _)| name.contains(word)), "no check is named `{word}`");
    }
    let is_wanted = |name: &str| words.is_empty() || words.iter().any(|word| name.contains(word));
    for (name, check) in checks.into_iter().filter(|(name, _)| is_wanted(name)) {
        println!("{name}: {}", check().context(name)?);
    }
    Ok(())
}
