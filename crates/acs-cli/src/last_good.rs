//! A copy of the last `acs.toml` that worked, so that a slip in the file does not stop every hook.

use std::fs;
use std::path::Path;

use acs_core::wire::Posture;
use anyhow::Result;

use crate::config::Config;
use crate::home::{self, Home};

/// What `build` makes of the settings. If that works, they become the `copy`.
pub(crate) fn keep<T>(
    home: &Home,
    copy: &Path,
    build: impl FnOnce(Config) -> Result<T>,
) -> Result<T> {
    let (config, text) = Config::with_text(&home.settings())?;
    let built = build(config)?;
    // An empty file is likely to be half saved.
    let is_new = !text.is_empty() && !fs::read(copy).is_ok_and(|kept| kept == text.as_bytes());
    if is_new && home::replace_file(copy, text.as_bytes()).is_err() {
        // An older copy must not pass for the last.
        fs::remove_file(copy).ok();
    }
    Ok(built)
}

/// What `build` makes of the settings, or else of the last good ones, with the present ones' fault.
pub(crate) fn keep_or_use<T>(
    home: &Home,
    copy: &Path,
    build: impl Fn(Config) -> Result<T>,
) -> Result<(T, Option<anyhow::Error>)> {
    let fault = match keep(home, copy, &build) {
        Ok(built) => return Ok((built, None)),
        Err(fault) => fault,
    };
    let built = Config::with_text(copy).and_then(|(mut config, _)| {
        // The broken edit, or a good one that nothing read, may have taken `proceed` away.
        config.client.on_decision_failure = Posture::Deny;
        config.client.on_startup_failure = Posture::Deny;
        build(config)
    });
    match built {
        Ok(built) => Ok((built, Some(fault))),
        Err(_) => Err(fault),
    }
}
