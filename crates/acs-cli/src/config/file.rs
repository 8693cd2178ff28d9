//! Reading a file of settings, and saying where it is wrong.

use std::fs;
use std::path::Path;

use acs_core::text::line_at;
use anyhow::{Context as _, Result, anyhow};
use serde::de::DeserializeOwned;

pub(super) fn read<T>(path: &Path, parse: fn(&str) -> Result<T, String>) -> Result<T> {
    let text =
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    parse(&text).map_err(|fault| anyhow!("{}:{fault}", path.display()))
}

/// The error gives the line's number and not the line, where someone may have put a secret.
pub(super) fn parse<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    toml::from_str(text).map_err(|error| {
        let line = line_at(text, error.span().map_or(0, |span| span.start));
        format!("{line}: {}", with_nearest_name(error.message()))
    })
}

/// Serde says "unknown field `x`, expected one of `a`, `b`".
fn with_nearest_name(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    let unknown = names.next().filter(|_| message.starts_with("unknown field"));
    let nearest = unknown
        .and_then(|unknown| names.min_by_key(|known| strsim::damerau_levenshtein(known, unknown)));
    match unknown.zip(nearest) {
        Some((unknown, nearest)) => {
            format!("there is no setting `{unknown}` here; the nearest is `{nearest}`")
        }
        None => message.to_owned(),
    }
}
