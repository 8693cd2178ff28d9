//! Spans over each OTLP protocol, set up by the `OTEL_*` variables alone.

use std::env;
use std::process::Command;

use acs_trace::otel::Otlp;
use anyhow::{Context as _, Result, anyhow, ensure};

use super::cases::Cases;
use super::{emit, mapping, notices_loss, receiver, same, spans};
use crate::interop::official::Official;
use crate::{places, programs};

const HEADERS: &str = "OTEL_EXPORTER_OTLP_HEADERS";

pub fn check() -> Result<String> {
    for protocol in ["grpc", "http/protobuf", "http/json"] {
        let collector = receiver::collector(protocol, "right")?;
        let settings =
            [(HEADERS, "authorization=Bearer%20right"), ("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip")];
        let url = format!("http://{}", collector.address);
        send(&url, protocol, &settings)?;
        fails(send(&url, protocol, &[(HEADERS, "authorization=Bearer%20wrong")]), "did not take")?;
        fails(send(&url, protocol, &[("OTEL_SDK_DISABLED", "true")]), "no receiver")?;
    }

    let [spans, again] = ["grpc", "http/protobuf"].map(|protocol| {
        let folder = tempfile::tempdir()?;
        let decoder = receiver::decoder(protocol, folder.path())?;
        let url = format!("https://{}", decoder.address);
        let [certificate, key] = ["certificate.pem", "key.pem"]
            .map(|name| folder.path().join(name).display().to_string());
        let settings = [
            ("OTEL_EXPORTER_OTLP_CERTIFICATE", &*certificate),
            ("OTEL_RESOURCE_ATTRIBUTES", "team=red"),
            ("OTEL_EXPORTER_OTLP_TRACES_CLIENT_CERTIFICATE", &certificate),
            ("OTEL_EXPORTER_OTLP_CLIENT_KEY", &key),
        ];
        // The system's authorities do not vouch for it, and it takes no stranger.
        fails(send(&url, protocol, &settings[1..]), "did not take")?;
        fails(send(&url, protocol, &settings[..2]), "did not take")?;
        send(&url, protocol, &settings)?;
        receiver::decoded(folder.path())
    });
    let spans = spans?;
    ensure!(spans == again?, "two processes made different spans of the same records");
    let (cases, mapping) = (Cases::new(&Official::load()?)?, mapping("otel")?);
    let conforms = |spans: &[_]| spans::conform(&mapping, &cases, spans);
    conforms(&spans)?;
    same(&spans[0]["resource"]["service.name"], "acs", "the service")?;
    same(&spans[0]["resource"]["team"], "red", "the resource")?;
    #[rustfmt::skip]
    notices_loss(&spans, &[
        "/name", "/traceId", "/spanId", "/parentSpanId",
        "/attributes/gen_ai.tool.name", "/attributes/acs.capability",
        "/attributes/acs.skill.load_path", "/attributes/acs.provenance.origin",
        "/events/acs.decision/acs.policy.ids", "/events/acs.decision.failure",
    ], conforms)?;
    Ok(format!(
        "{} spans were taken over three protocols, and decoded over two with mutual TLS",
        spans.len()
    ))
}

/// Sends every case to the receiver that the environment names.
pub fn emit_spans() -> Result<()> {
    let otlp = Otlp::from_env()?.context("the environment names no receiver")?;
    emit(&Cases::new(&Official::load()?)?, otlp)
}

/// Runs [`emit_spans`] in a process of its own, which has no other variables.
fn send(url: &str, protocol: &str, settings: &[(&str, &str)]) -> Result<()> {
    let mut emitter = Command::new(env::current_exe()?);
    emitter
        .arg("emit-spans")
        .env_clear()
        .env("ACS_SHARED", places::shared("")?)
        .env("OTEL_EXPORTER_OTLP_ENDPOINT", url)
        .env("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
        .envs(settings.iter().copied());
    programs::output_of(&mut emitter).map(drop).map_err(|fault| anyhow!("{protocol}: {fault}"))
}

fn fails(outcome: Result<()>, complaint: &str) -> Result<()> {
    let error = outcome.err().with_context(|| format!("expected the error `{complaint}`"))?;
    ensure!(error.to_string().contains(complaint), error);
    Ok(())
}
