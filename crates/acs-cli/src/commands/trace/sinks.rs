//! Where the settings and the environment say that events go.

use std::fs;
use std::path::Path;

use acs_core::wire::Profile;
use acs_guardian::Builder;
use acs_guardian::store::{Location, Reader};
use acs_trace::ocsf::{Collector, Files, Rotation};
use acs_trace::otel::{Otlp, Spans};
use acs_trace::{Mapping, Sink};
use anyhow::{Context as _, Result};
use zeroize::Zeroizing;

use crate::config::{Config, Trace};
use crate::home::Home;

pub(crate) fn add_sinks(
    guardian: Builder,
    home: &Home,
    config: &Config,
    store: &Location,
) -> Result<Builder> {
    let mut sinks: Vec<Box<dyn Sink>> = Vec::new();
    if let Some(files) = files(home, &config.trace) {
        sinks.push(Box::new(files.checked()));
    }
    if let Some(collector) = collector(home, &config.trace)? {
        sinks.push(Box::new(collector));
    }
    if let Some(otlp) = Otlp::from_env()? {
        sinks.push(Box::new(otlp.with_spans(spans(config, store)?)));
    }
    Ok(guardian.trace(mapping(config), sinks))
}

/// A hook is gone before an exporter could start, so it has only the files.
pub(crate) fn for_hook(
    mut client: acs_client::Config,
    home: &Home,
    settings: &Trace,
) -> acs_client::Config {
    let Some(files) = files(home, settings) else {
        client.profiles.retain(|profile| *profile != Profile::Trace);
        return client;
    };
    client.with_trace_files(files)
}

pub(super) fn mapping(config: &Config) -> Mapping {
    let mut mapping = Mapping::default();
    mapping.content = config.trace.content;
    mapping.on_decision_failure = config.guardian.on_decision_failure;
    mapping
}

pub(super) fn spans(config: &Config, store: &Location) -> Result<Spans> {
    Ok(Spans::with_history(mapping(config), Reader::open(store)?))
}

pub(super) fn collector(home: &Home, settings: &Trace) -> Result<Option<Collector>> {
    let Some(url) = &settings.ocsf_url else { return Ok(None) };
    let mut collector = Collector::new(url).context("`trace.ocsf_url`")?;
    if let Some(path) = settings.ocsf_headers_file.as_ref().map(|path| home.join(path)) {
        let text = fs::read_to_string(&path).map(Zeroizing::new);
        let text = text.with_context(|| format!("cannot read {}", path.display()))?;
        for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
            // The line holds a secret, so no error quotes any of it.
            collector = (line.split_once(':'))
                .and_then(|(name, value)| collector.header(name.trim(), value.trim()).ok())
                .with_context(|| format!("{}:{number}: expected `Name: value`", path.display()))?;
        }
    }
    Ok(Some(collector))
}

fn files(home: &Home, settings: &Trace) -> Option<Files> {
    let usual = Rotation::default();
    let rotation = Rotation {
        file_bytes: settings.file_bytes.unwrap_or(usual.file_bytes),
        full_files: settings.full_files.unwrap_or(usual.full_files),
    };
    let folder = settings.folder.as_deref().unwrap_or(Path::new("data/trace"));
    (settings.files != Some(false)).then(|| Files::new(home.join(folder), rotation))
}
