//! Two OTLP receivers: the Collector's, which only takes or refuses, and one that shows its spans.

use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result};
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::server::Server;
use crate::{places, programs};

/// The Collector's receiver, as `otel-tui` embeds it. It wants `token` as a bearer token.
pub fn collector(protocol: &str, token: &str) -> Result<Server> {
    // It always listens for both.
    let (used, other) = (TcpListener::bind("127.0.0.1:0")?, TcpListener::bind("127.0.0.1:0")?);
    let (address, spare) = (used.local_addr()?, other.local_addr()?.port());
    drop((used, other));
    let (grpc, http) =
        if protocol == "grpc" { (address.port(), spare) } else { (spare, address.port()) };
    let line = format!(
        r#"exec "$PROGRAM" --host 127.0.0.1 --grpc {grpc} --http {http} --disable-internal-metrics"#
    );
    // `script` gives it a terminal, and passes a SIGTERM on to it.
    let mut command = Command::new("script");
    command.args(["-qec", &line, "/dev/null"]).stdin(Stdio::piped()).stdout(Stdio::null());
    command.env("PROGRAM", programs::otel_tui()?).env("AUTH_TOKEN", token);
    command.env("SHELL", "/bin/sh").env("TERM", "xterm");
    Server::at(command, address, Signal::TERM)
        .context("cannot run otel-tui under util-linux's `script`")
}

/// A receiver behind TLS. In `folder` it puts what it decodes, and its `certificate.pem` and
/// `key.pem`, which it wants of clients too.
pub fn decoder(protocol: &str, folder: &Path) -> Result<Server> {
    let mut certify = Command::new(programs::openssl()?);
    certify
        .args(["req", "-x509", "-newkey", "rsa:2048", "-noenc", "-subj", "/CN=decoder"])
        .args(["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"])
        .arg("-keyout")
        .arg(folder.join("key.pem"))
        .arg("-out")
        .arg(folder.join("certificate.pem"));
    programs::output_of(&mut certify)?;
    let mut command = super::python("otlp_decoder.py")?;
    command.arg(protocol).arg(folder);
    Server::start(command, "--listen")
}

/// The spans in a decoder's folder, with attributes and events as plain objects, and ids in hex.
pub fn decoded(folder: &Path) -> Result<Vec<Value>> {
    let mut spans = Vec::new();
    for request in places::read_json_lines(&folder.join("requests.jsonl"))? {
        for resource in items(&request["resourceSpans"]) {
            for span in items(&resource["scopeSpans"]).flat_map(|scope| items(&scope["spans"])) {
                let events =
                    items(&span["events"]).map(|event| (text(&event["name"]), attributes(event)));
                spans.push(json!({
                    "name": span["name"], "traceId": id(&span["traceId"]), "spanId": id(&span["spanId"]),
                    "parentSpanId": id(&span["parentSpanId"]), "attributes": attributes(span),
                    "events": Value::from_iter(events), "resource": attributes(&resource["resource"]),
                }));
            }
        }
    }
    Ok(spans)
}

fn attributes(holder: &Value) -> Value {
    items(&holder["attributes"]).map(|pair| (text(&pair["key"]), plain(&pair["value"]))).collect()
}

fn plain(any: &Value) -> Value {
    match any.as_object().and_then(|one_of| one_of.iter().next()) {
        Some((kind, list)) if kind == "arrayValue" => items(&list["values"]).map(plain).collect(),
        Some((kind, digits)) if kind == "intValue" => json!(text(digits).parse::<i64>().ok()),
        Some((_, value)) => value.clone(),
        None => Value::Null,
    }
}

fn id(base64: &Value) -> Option<String> {
    BASE64_STANDARD.decode(base64.as_str()?).ok().map(hex::encode)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
