//! The standard `OTEL_*` variables, as far as the exporter does not read them itself.

use std::str::FromStr;
use std::time::Duration;
use std::{env, fs};

use opentelemetry_otlp::Protocol;
use opentelemetry_sdk::Resource;

use crate::{Batching, Error};

/// The PEM files that the variables name.
pub(super) struct Certificates {
    /// Trusted in place of the system's authorities.
    pub(super) authority: Option<Vec<u8>>,
    /// The client's chain and key.
    pub(super) identity: Option<(Vec<u8>, Vec<u8>)>,
}

/// The receiver, unless none is named or tracing is switched off.
pub(super) fn endpoint() -> Option<String> {
    let is_off = is("OTEL_SDK_DISABLED", "true")
        || is("OTEL_TRACES_SAMPLER", "always_off")
        || is("OTEL_TRACES_SAMPLER", "parentbased_always_off")
        || word("OTEL_TRACES_EXPORTER")
            .is_some_and(|names| names.split(',').all(|name| name.trim() != "otlp"));
    variable(&of_exporter("ENDPOINT")).filter(|_| !is_off)
}

pub(super) fn protocol() -> Result<Protocol, Error> {
    let name = of_exporter("PROTOCOL");
    match word(&name).as_deref() {
        None | Some("http/protobuf") => Ok(Protocol::HttpBinary),
        Some("http/json") => Ok(Protocol::HttpJson),
        Some("grpc") => Ok(Protocol::Grpc),
        Some(_) => Err(invalid(&name, "grpc, http/protobuf or http/json")),
    }
}

/// Whether gRPC to `endpoint` goes without TLS. A scheme outranks the variable.
pub(super) fn is_plain(endpoint: &str) -> bool {
    match endpoint.split_once("://") {
        Some((scheme, _)) => !scheme.eq_ignore_ascii_case("https"),
        None => is(&of_exporter("INSECURE"), "true"),
    }
}

pub(super) fn certificates() -> Result<Certificates, Error> {
    let read = |name| {
        let name = of_exporter(name);
        let unreadable = |cause| Error::Setting(format!("cannot read the file in {name}: {cause}"));
        match variable(&name).map(fs::read_to_string).transpose().map_err(unreadable)? {
            // The TLS libraries would take it for an empty list, and trust nobody.
            Some(text) if !text.contains("-----BEGIN ") => Err(invalid(&name, "a PEM file")),
            text => Ok(text.map(|text| acs_core::text::without_byte_order_marks(text.as_bytes()))),
        }
    };
    let identity = match (read("CLIENT_CERTIFICATE")?, read("CLIENT_KEY")?) {
        (Some(chain), Some(key)) => Some((chain, key)),
        (None, None) => None,
        _ => return Err(invalid(&of_exporter("CLIENT_KEY"), "set with a client certificate")),
    };
    Ok(Certificates { authority: read("CERTIFICATE")?, identity })
}

/// The share of sessions to trace. A session has no remote parent, so the parent-based samplers
/// come to the same as their roots.
pub(super) fn sampled_share() -> Result<f64, Error> {
    let (name, argument) = ("OTEL_TRACES_SAMPLER", "OTEL_TRACES_SAMPLER_ARG");
    match word(name).as_deref().map(|sampler| sampler.trim_start_matches("parentbased_")) {
        None | Some("always_on") => Ok(1.0),
        Some("always_off") => Ok(0.0),
        Some("traceidratio") => match number(argument, "from 0 to 1")?.unwrap_or(1.0) {
            share @ 0.0..=1.0 => Ok(share),
            _ => Err(invalid(argument, "from 0 to 1")),
        },
        // These are often set for a whole cluster, and must not keep a Guardian from starting.
        Some(sampler @ ("jaeger_remote" | "xray")) => {
            tracing::warn!(sampler, "this sampler is not supported, so every session is traced");
            Ok(1.0)
        }
        Some(_) => Err(invalid(
            name,
            "always_on, always_off, traceidratio, or one of them after parentbased_",
        )),
    }
}

pub(super) fn batching() -> Result<Batching, Error> {
    let (usual, count) = (Batching::default(), "a whole number above 0");
    Ok(Batching {
        delay: milliseconds("OTEL_BSP_SCHEDULE_DELAY")?.unwrap_or(usual.delay),
        batch: number("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", count)?.unwrap_or(usual.batch),
        queue: number("OTEL_BSP_MAX_QUEUE_SIZE", count)?.unwrap_or(usual.queue),
    })
}

/// How long one request may take.
pub(super) fn request_timeout() -> Result<Duration, Error> {
    timeout(&of_exporter("TIMEOUT"), Duration::from_secs(10))
}

/// How long a batch may take, with its retries.
pub(super) fn batch_timeout() -> Result<Duration, Error> {
    timeout("OTEL_BSP_EXPORT_TIMEOUT", Duration::from_secs(30))
}

/// What the environment says of this service, which is `acs` unless it is given a name.
pub(super) fn resource() -> Resource {
    let detected = Resource::builder().build();
    match detected.get(&"service.name".into()) {
        Some(name) if !name.as_str().starts_with("unknown_service") => detected,
        _ => Resource::builder().with_service_name("acs").build(),
    }
}

/// Zero means no limit, for which a day stands in.
fn timeout(name: &str, usual: Duration) -> Result<Duration, Error> {
    let limit = milliseconds(name)?.unwrap_or(usual);
    Ok(if limit.is_zero() { Duration::from_secs(86_400) } else { limit })
}

fn milliseconds(name: &str) -> Result<Option<Duration>, Error> {
    let count: Option<u32> = number(name, "a whole number of milliseconds")?;
    Ok(count.map(|count| Duration::from_millis(count.into())))
}

fn number<T: FromStr>(name: &str, kind: &str) -> Result<Option<T>, Error> {
    word(name).map(|text| text.parse().map_err(|_| invalid(name, kind))).transpose()
}

fn invalid(name: &str, expected: &str) -> Error {
    Error::Setting(format!("{name} must be {expected}"))
}

/// The exporter's variable for traces if that is set, or else its general one.
fn of_exporter(name: &str) -> String {
    let own = format!("OTEL_EXPORTER_OTLP_TRACES_{name}");
    if variable(&own).is_some() { own } else { format!("OTEL_EXPORTER_OTLP_{name}") }
}

fn is(name: &str, value: &str) -> bool {
    word(name).is_some_and(|word| word == value)
}

fn word(name: &str) -> Option<String> {
    variable(name).map(|value| value.trim().to_ascii_lowercase())
}

/// An empty variable counts as unset.
fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}
