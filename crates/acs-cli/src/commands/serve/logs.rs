//! The Guardian's log, on standard error.

use std::io;

use crate::config::{Config, LogFormat};
use crate::home::Home;

/// Settings that cannot be read are reported once there is a log, which is then text.
pub(super) fn start(home: &Home) -> LogFormat {
    let format = Config::load(home).map(|config| config.serve.log_format).unwrap_or_default();
    let log = tracing_subscriber::fmt()
        .with_writer(io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    match format {
        LogFormat::Text => log.init(),
        LogFormat::Json => log.json().flatten_event(true).init(),
    }
    format
}
