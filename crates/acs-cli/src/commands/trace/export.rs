//! `acs trace export`.

use std::io::{self, Write as _};
use std::process::ExitCode;

use acs_core::record::Record;
use acs_core::wire::Timestamp;
use acs_guardian::store::{Location, Query, Reader};
use acs_trace::otel::{self, Otlp};
use acs_trace::{Batching, Error, Sink, ocsf};
use anyhow::{Context as _, Result};

use super::sinks;
use crate::commands::session::find_session;
use crate::config::{Config, STORE_HELP};
use crate::home::Home;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The format
    #[arg(long, value_enum, default_value = "ocsf")]
    format: Format,
    /// Send to `trace.ocsf_url` or the OTEL_* variables' receiver, instead of printing
    #[arg(long)]
    send: bool,
    /// Only this session, by its id or the start of it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only records from this time on, such as 2027-01-02T12:00:00Z
    #[arg(long, value_name = "TIME")]
    since: Option<Timestamp>,
    /// Only records before this time
    #[arg(long, value_name = "TIME")]
    until: Option<Timestamp>,
    /// Include prompts, arguments and results [default: `trace.content`]
    #[arg(long)]
    content: bool,
    #[arg(long, value_name = "URL", help = STORE_HELP)]
    store: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// OCSF events
    Ocsf,
    /// OpenTelemetry spans
    #[value(alias = "otel")]
    Otlp,
}

pub(super) fn run(home: &Home, args: &Args) -> Result<ExitCode> {
    let mut config = Config::load(home)?;
    config.trace.content |= args.content;
    let location = config.store(home, args.store.as_deref())?.existing()?;
    let store = Reader::open(&location)?;
    let session = args.session.as_ref().map(|start| find_session(&store, start)).transpose()?;

    let (mapping, mut sink) = (sinks::mapping(&config), sink(home, &config, &location, args)?);
    let mut send = |records: Vec<Record>| {
        let events = Vec::from_iter(records.iter().map(|record| mapping.record(record)));
        sink.send(&events).map_err(plain)
    };
    let (mut batch, mut bytes, mut count) = (Vec::new(), 0, 0_u64);
    store.records(&Query { session, ..Query::default() }, |record| {
        if args.covers(&record) {
            bytes += Batching::weight(&record);
            count += 1;
            batch.push(record);
        }
        if bytes >= Batching::MAX_WEIGHT {
            bytes = 0;
            send(std::mem::take(&mut batch))?;
        }
        anyhow::Ok(())
    })?;
    if !batch.is_empty() {
        send(batch)?;
    }
    sink.finish().map_err(plain)?;
    if args.send || count == 0 {
        writeln!(io::stderr(), "Exported {count} records.")?;
    }
    Ok(ExitCode::SUCCESS)
}

impl Args {
    fn covers(&self, record: &Record) -> bool {
        let time = record.recorded_at.instant();
        self.since.as_ref().is_none_or(|since| since.instant() <= time)
            && self.until.as_ref().is_none_or(|until| time < until.instant())
    }
}

fn sink(home: &Home, config: &Config, store: &Location, args: &Args) -> Result<Box<dyn Sink>> {
    Ok(match (args.format, args.send) {
        (Format::Ocsf, false) => Box::new(ocsf::Writer(io::stdout())),
        (Format::Otlp, false) => {
            Box::new(otel::Writer::new(io::stdout(), sinks::spans(config, store)?))
        }
        (Format::Ocsf, true) => Box::new(
            sinks::collector(home, &config.trace)?.context("--send needs `trace.ocsf_url`")?,
        ),
        (Format::Otlp, true) => Box::new(
            Otlp::from_env()?
                .context("--send needs OTEL_EXPORTER_OTLP_ENDPOINT, and tracing switched on")?
                .with_spans(sinks::spans(config, store)?),
        ),
    })
}

/// A closed pipe must be recognised as one.
fn plain(error: Error) -> anyhow::Error {
    match error {
        Error::Io(cause) => cause.into(),
        other => other.into(),
    }
}
