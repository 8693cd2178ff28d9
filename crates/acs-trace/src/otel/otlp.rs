//! Spans over OTLP.

use std::time::Duration;

pub use opentelemetry_otlp::Protocol;
use opentelemetry_otlp::tonic_types::transport::{Certificate, ClientTlsConfig, Identity};
use opentelemetry_otlp::{
    ExporterBuildError, SpanExporter, WithExportConfig as _, WithHttpConfig as _,
    WithTonicConfig as _,
};
use opentelemetry_sdk::trace::{SpanData, SpanExporter as _};
use tokio::runtime::{self, Handle, Runtime};
use tokio::time::timeout;

use super::environment::{self, Certificates};
use super::rejections::{Attentive, Rejections};
use super::{Spans, tree};
use crate::{Batching, Error, Event, Format, Sink};

/// The most spans in one request, however many were held back.
const REQUEST_SPANS: usize = 1024;

/// Sends spans to an OTLP receiver.
///
/// All but the receiver follows the standard `OTEL_*` variables, however it is made. It can be made
/// and dropped anywhere, but sending blocks and must not be done in an async task.
pub struct Otlp {
    exporter: SpanExporter,
    rejections: Rejections,
    spans: Spans,
    sampled_share: f64,
    batching: Batching,
    batch_timeout: Duration,
    handle: Handle,
    _runtime: Background,
}

/// A runtime that may be dropped within another.
struct Background(Option<Runtime>);

impl Otlp {
    /// The receiver that the environment names, unless it names none or switches tracing off.
    ///
    /// Unlike OpenTelemetry's SDKs, this has no default endpoint: nothing is sent unasked.
    pub fn from_env() -> Result<Option<Self>, Error> {
        let Some(endpoint) = environment::endpoint() else { return Ok(None) };
        // The exporter reads the endpoint itself, and knows when to add a path to it.
        Self::build(environment::protocol()?, None, environment::is_plain(&endpoint)).map(Some)
    }

    /// The receiver at `endpoint`. Over HTTP that is the whole URL, such as one ending in `/v1/traces`.
    pub fn new(protocol: Protocol, endpoint: &str) -> Result<Self, Error> {
        // The exporter would take this as leave to use its default.
        if endpoint.is_empty() {
            return Err(Error::Setting("the OTLP endpoint is empty".to_owned()));
        }
        Self::build(protocol, Some(endpoint), environment::is_plain(endpoint))
    }

    /// Replaces what makes its spans, to give that a history.
    #[must_use]
    pub fn with_spans(self, spans: Spans) -> Self {
        Self { spans, ..self }
    }

    fn build(protocol: Protocol, endpoint: Option<&str>, is_plain: bool) -> Result<Self, Error> {
        // A worker keeps idle connections answered between batches.
        let mut builder = runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).thread_name("acs-otlp").enable_all().build()?;
        let (handle, _runtime) = (runtime.handle().clone(), Background(Some(runtime)));
        let _inside = handle.enter();

        let (certificates, patience) =
            (environment::certificates()?, environment::request_timeout()?);
        let exporter = if protocol == Protocol::Grpc {
            let mut builder = SpanExporter::builder().with_tonic().with_timeout(patience);
            if !is_plain {
                builder = builder.with_tls_config(grpc_tls(certificates));
            }
            endpoint.into_iter().fold(builder, |builder, url| builder.with_endpoint(url)).build()
        } else {
            let client = http_client(certificates, is_plain, patience).map_err(|cause| {
                Error::Setting(format!("the certificates are unusable: {cause:?}"))
            })?;
            let builder = SpanExporter::builder().with_http().with_http_client(Attentive(client));
            let builder = builder.with_protocol(protocol).with_timeout(patience);
            endpoint.into_iter().fold(builder, |builder, url| builder.with_endpoint(url)).build()
        };
        let mut exporter = exporter.map_err(unusable)?;
        exporter.set_resource(&environment::resource());
        Ok(Self {
            exporter,
            rejections: Rejections::new(),
            spans: Spans::default(),
            sampled_share: environment::sampled_share()?,
            batching: environment::batching()?,
            batch_timeout: environment::batch_timeout()?,
            handle: handle.clone(),
            _runtime,
        })
    }

    fn export(&self, mut spans: Vec<SpanData>) -> Result<(), Error> {
        let mut rejected = 0_u64;
        while !spans.is_empty() {
            let rest =
                spans.split_off(spans.len().min(REQUEST_SPANS).min(self.batching.batch.get()));
            let export = async { timeout(self.batch_timeout, self.exporter.export(spans)).await };
            let (outcome, count) = self.rejections.during(|| self.handle.block_on(export));
            rejected = rejected.saturating_add(count);
            outcome
                .map_err(|_| Error::Collector("it did not answer in time".to_owned()))?
                .map_err(|cause| Error::Collector(cause.to_string()))?;
            spans = rest;
        }
        if rejected > 0 { Err(Error::Rejected(rejected)) } else { Ok(()) }
    }
}

impl Sink for Otlp {
    fn name(&self) -> &'static str {
        "otlp"
    }

    fn format(&self) -> Format {
        Format::OpenTelemetry
    }

    fn batching(&self) -> Batching {
        self.batching
    }

    fn send(&mut self, events: &[Event<'_>]) -> Result<(), Error> {
        let share = self.sampled_share;
        let spans = self.spans.after(events.iter().filter(|event| is_sampled(event, share)));
        self.export(spans)
    }

    fn sweep(&mut self) -> Result<(), Error> {
        let spans = self.spans.idle();
        self.export(spans)
    }

    fn finish(&mut self) -> Result<(), Error> {
        let spans = self.spans.rest();
        self.export(spans)
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

/// The exporter names a setting and then quotes its value, which may hold a password.
fn unusable(cause: ExporterBuildError) -> Error {
    Error::Setting(match cause {
        ExporterBuildError::InvalidConfiguration(message) => {
            format!("{} must be valid for OTLP", message.split(':').next().unwrap_or_default())
        }
        other => other.to_string(),
    })
}

/// The SDK's sampler takes a trace id's low half for random, but a UUID's has fixed bits. The id of
/// the session's span is a hash.
fn is_sampled(event: &Event<'_>, share: f64) -> bool {
    share >= 1.0
        || (u64::from_be_bytes(tree::root(event).to_bytes()) as f64) < share * u64::MAX as f64
}

fn grpc_tls(Certificates { authority, identity }: Certificates) -> ClientTlsConfig {
    let tls = match authority {
        Some(pem) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)),
        None => ClientTlsConfig::new().with_native_roots(),
    };
    identity.into_iter().fold(tls, |tls, (chain, key)| tls.identity(Identity::from_pem(chain, key)))
}

fn http_client(
    Certificates { authority, identity }: Certificates,
    is_plain: bool,
    patience: Duration,
) -> reqwest::Result<reqwest::Client> {
    // A redirect would take the headers, and the keys in them, to another host.
    let redirects = reqwest::redirect::Policy::none();
    let mut client = reqwest::Client::builder().timeout(patience).redirect(redirects);
    // Plain HTTP must work on a machine that has no authorities to load.
    if let Some(pem) = authority.or(is_plain.then(Vec::new)) {
        client = client.tls_certs_only(reqwest::Certificate::from_pem_bundle(&pem)?);
    }
    if let Some((chain, key)) = identity {
        client = client.identity(reqwest::Identity::from_pem(&[chain, key].join(&b'\n'))?);
    }
    client.build()
}
