use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fs, thread};

use acs_client::blocking::Client;
use acs_client::transport::BlockingHttp;
use acs_client::wire::{EndReason, SessionStart, TurnEnd, TurnOutcome, TurnStart, TurnTrigger};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::{Home, Server, eventually, shell};

/// An HTTP server that answers every request with one status.
struct Collector {
    url: String,
    /// Each request's head and body.
    requests: Arc<Mutex<Vec<(String, String)>>>,
}

impl Collector {
    fn answering(status: u16) -> Self {
        Self::answering_with(status, b"")
    }

    fn answering_with(status: u16, reply: &'static [u8]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<_>>>::default();
        let kept = Arc::clone(&requests);
        thread::spawn(move || {
            for stream in listener.incoming() {
                let (mut stream, mut head) = (BufReader::new(stream.unwrap()), String::new());
                while !head.ends_with("\r\n\r\n") && stream.read_line(&mut head).unwrap() > 0 {}
                let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
                let mut body = vec![0; length.unwrap().parse().unwrap()];
                stream.read_exact(&mut body).unwrap();
                kept.lock().unwrap().push((head, String::from_utf8_lossy(&body).into_owned()));
                let answer = format!("HTTP/1.1 {status} X\r\nconnection: close\r\n\r\n");
                stream.get_mut().write_all(&[answer.as_bytes(), reply].concat()).unwrap();
            }
        });
        Self { url, requests }
    }

    fn bodies(&self) -> Vec<String> {
        self.requests.lock().unwrap().iter().map(|(_, body)| body.clone()).collect()
    }

    fn serve(&self, home: &Home, variables: &[(&str, &str)]) -> Server {
        Server::start(self.named_in(home.command(&["serve", "--listen", "127.0.0.1:0"]), variables))
    }

    fn named_in(
        &self,
        mut command: std::process::Command,
        variables: &[(&str, &str)],
    ) -> std::process::Command {
        command.env("OTEL_EXPORTER_OTLP_ENDPOINT", &self.url);
        command.env("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json").envs(variables.iter().copied());
        command
    }
}

fn start(home: &Home, server: &Server) -> Client<BlockingHttp> {
    Client::start(home.config(), server.transport(), SessionStart::default()).unwrap()
}

fn stop(mut server: Server) {
    server.signal(Signal::TERM);
    assert!(server.child.wait().unwrap().success());
}

fn parse(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn files(home: &Home) -> String {
    fs::read_to_string(home.path("data/trace/ocsf.jsonl")).unwrap()
}

/// The spans in OTLP's JSON requests, by their ids.
fn spans(requests: &str) -> Vec<Value> {
    let of = |mut request: Value| request["resourceSpans"][0]["scopeSpans"][0]["spans"].take();
    let requests = serde_json::Deserializer::from_str(requests).into_iter().map(Result::unwrap);
    let mut spans = Vec::from_iter(requests.flat_map(|it| of(it).as_array().unwrap().clone()));
    spans.sort_by_key(|span| span["spanId"].to_string());
    spans
}

fn emission(client: &Client<BlockingHttp>) -> Value {
    json!(client.session().terms())["trace_emission"].take()
}

#[test]
fn events_go_to_files_by_default_and_can_be_made_again() {
    let home = Home::new();
    let server = home.serve();
    let client = start(&home, &server);
    assert_eq!(emission(&client), json!({"ocsf_enabled": true, "otel_enabled": false}));
    let token = format!("ghp_{}", "Zk3Qm8Tx1Vb7Nc4Ld9Rf2Hs6Wj5Yp0Ga8Ue3");
    assert!(client.guard(shell(&format!("echo private {token}"))).is_ok());
    assert!(client.guard(shell("rm -rf /")).is_err());
    stop(server);

    let written = files(&home);
    let classes = Vec::from_iter(parse(&written).iter().map(|event| event["class_uid"].clone()));
    assert_eq!(classes, [3002, 1007, 1007, 2004]);
    assert!(!written.contains("private"));
    let export = |flags: &[&str]| home.succeed(&[&["trace", "export"], flags].concat(), "");
    assert_eq!(export(&[]), written);
    let with_content = export(&["--content"]);
    assert!(with_content.contains("echo private") && !with_content.contains(&token));
    let session = client.session().id().to_string();
    assert_eq!(export(&["--session", &session, "--since", "2020-01-01T00:00:00Z"]), written);
    assert_eq!(export(&["--until", "2020-01-01T00:00:00Z"]), "");
}

#[test]
fn a_collector_gets_what_the_settings_say() {
    let collector = Collector::answering(200);
    let settings = format!(
        "[trace]\nfiles = false\ncontent = true\nocsf_url = '{}'\nocsf_headers_file = 'headers'",
        collector.url
    );
    let home = Home::with(&[("acs.toml", &settings), ("headers", "X-Key: a:b\r\n\n")]);
    let server = home.serve();
    assert!(start(&home, &server).guard(shell("echo private")).is_ok());
    stop(server);
    let live = collector.bodies().concat();
    assert!(live.contains("echo private") && !home.path("data/trace").exists());
    assert!(collector.requests.lock().unwrap()[0].0.contains("x-key: a:b\r\n"));

    home.succeed(&["trace", "export", "--send"], "");
    assert_eq!(collector.bodies().last(), Some(&live));

    fs::write(home.path("headers"), "Bearer hunter2:").unwrap();
    let error = String::from_utf8(home.run(&["serve", "--stdio"], "").stderr).unwrap();
    assert!(error.contains("headers:1") && !error.contains("hunter2"), "{error}");
}

#[test]
fn a_guardian_with_no_sink_does_not_claim_the_profile() {
    let home = Home::with(&[("acs.toml", "[trace]\nfiles = false")]);
    let collector = Collector::answering(200);
    let server = collector.serve(&home, &[("OTEL_SDK_DISABLED", "true")]);
    assert!(!json!(start(&home, &server).session().terms()).to_string().contains("trace"));
}

#[test]
fn what_a_collector_refuses_is_counted_and_logged() {
    let settings = format!("[trace]\nocsf_url = '{}'", Collector::answering(401).url);
    let home = Home::with(&[("acs.toml", &settings)]);
    let server = home.serve();
    assert!(start(&home, &server).guard(shell("ls")).is_ok());
    expect_drops(&server, 2, "answered 401");
}

#[test]
fn spans_that_a_receiver_rejects_are_counted_and_logged() {
    let in_json = br#"{"partialSuccess":{"rejectedSpans":"1"}}"#.as_slice();
    for (protocol, reply) in [("http/json", in_json), ("http/protobuf", b"\x0a\x02\x08\x01")] {
        let (home, collector) = (Home::new(), Collector::answering_with(200, reply));
        let server = collector.serve(&home, &[("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)]);
        assert!(start(&home, &server).guard(shell("ls")).is_ok());
        expect_drops(&server, 1, "rejected 1 of the spans");
    }
}

#[test]
fn a_folder_that_cannot_be_written_stops_no_decision() {
    let home = Home::with(&[("acs.toml", "[trace]\nfolder = 'acs.toml'")]);
    let server = home.serve();
    assert!(start(&home, &server).guard(shell("ls")).is_ok());
    expect_drops(&server, 2, "cannot write events");
}

#[test]
fn turns_with_one_id_have_spans_of_their_own() {
    let home = Home::new();
    let server = home.serve();
    let client = start(&home, &server);
    for _ in 0..3 {
        assert!(client.guard(TurnStart::new("t", TurnTrigger::UserMessage)).is_ok());
        assert!(client.guard(shell("ls")).is_ok());
        assert!(client.guard(TurnEnd::new("t", TurnOutcome::Completed)).is_ok());
    }
    let spans = spans(&home.succeed(&["trace", "export", "--format", "otlp"], ""));
    let turns = spans.iter().filter(|span| span["name"] == "acs.turn");
    let children =
        |turn: &Value| spans.iter().filter(|it| it["parentSpanId"] == turn["spanId"]).count();
    assert_eq!(Vec::from_iter(turns.map(children)), [2, 2, 2]);
}

fn expect_drops(server: &Server, count: u32, cause: &str) {
    let address = server.url.trim_start_matches("http://").split('/').next().unwrap();
    eventually(|| {
        let (mut stream, mut health) =
            (std::net::TcpStream::connect(address).unwrap(), String::new());
        stream.write_all(b"GET /healthz HTTP/1.0\r\n\r\n").unwrap();
        stream.read_to_string(&mut health).unwrap();
        health.contains(&format!(r#""dropped_events":{count}"#))
    });
    eventually(|| server.log.lock().unwrap().iter().any(|line| line.contains(cause)));
}

#[test]
fn spans_last_to_their_ends_across_a_crash() {
    let (home, collector) = (Home::new(), Collector::answering(200));
    let server = collector.serve(&home, &[]);
    let client = start(&home, &server);
    assert_eq!(emission(&client), json!({"ocsf_enabled": true, "otel_enabled": true}));
    assert!(client.guard(TurnStart::new("t", TurnTrigger::UserMessage)).is_ok());
    assert!(client.guard(shell("ls")).is_ok());
    eventually(|| !collector.bodies().is_empty());
    drop(server);

    let server = collector.serve(&home, &[("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "1")]);
    let client = Client::resume(home.config(), server.transport(), client.session());
    assert!(client.guard(TurnEnd::new("t", TurnOutcome::Completed)).is_ok());
    thread::sleep(Duration::from_millis(2));
    client.end(EndReason::Completed).unwrap();
    stop(server);

    let live = spans(&collector.bodies().concat());
    assert_eq!((live.len(), collector.bodies().len()), (5, 5));
    let named = |name: &str| live.iter().find(|span| span["name"] == name).unwrap();
    for scope in ["acs.session", "acs.turn"] {
        let (whole, end) = (named(scope), named(&format!("{scope}.end")));
        assert_eq!(whole["endTimeUnixNano"], end["endTimeUnixNano"]);
        assert_eq!(whole["spanId"], end["parentSpanId"]);
    }
    assert_eq!(named("gen_ai.tool.call")["parentSpanId"], named("acs.turn")["spanId"]);

    assert_eq!(spans(&home.succeed(&["trace", "export", "--format", "otlp"], "")), live);
    let again = Collector::answering(200);
    let export = home.command(&["trace", "export", "--format", "otlp", "--send"]);
    assert!(crate::run(again.named_in(export, &[]), "").status.success());
    assert_eq!(spans(&again.bodies().concat()), live);
}

#[test]
fn sessions_are_sampled_whole() {
    let (home, collector) = (Home::new(), Collector::answering(200));
    let sampler = ("OTEL_TRACES_SAMPLER", "parentbased_traceidratio");
    let server = collector.serve(&home, &[sampler, ("OTEL_TRACES_SAMPLER_ARG", "0.25")]);
    for number in 0..80_u128 {
        let id = uuid::Builder::from_random_bytes(number.to_le_bytes()).into_uuid().into();
        let client = Client::open(home.config(), server.transport(), id).unwrap();
        assert!(client.guard(SessionStart::default()).is_ok() && client.guard(shell("ls")).is_ok());
    }
    stop(server);
    let spans = spans(&collector.bodies().concat());
    let roots = spans.iter().filter(|span| span["name"] == "acs.session").count();
    assert!((10..=30).contains(&roots) && spans.len() == 2 * roots, "{roots} of {}", spans.len());
}

#[test]
fn a_variable_that_makes_no_sense_is_named() {
    let (home, collector) = (Home::with(&[]), Collector::answering(200));
    let not_pem = home.path("acs.toml");
    for (name, value) in [
        ("OTEL_TRACES_SAMPLER_ARG", "25"),
        ("OTEL_BSP_MAX_QUEUE_SIZE", "0"),
        ("OTEL_EXPORTER_OTLP_ENDPOINT", "http://ann:hunter2@127.0.0.1:no port"),
        ("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "udp"),
        ("OTEL_EXPORTER_OTLP_CERTIFICATE", not_pem.to_str().unwrap()),
    ] {
        let variables = [("OTEL_TRACES_SAMPLER", "traceidratio"), (name, value)];
        let serve = collector.named_in(home.command(&["serve", "--stdio"]), &variables);
        let error = String::from_utf8(crate::run(serve, "").stderr).unwrap();
        assert!(
            error.contains(&format!("{name} must be")) && !error.contains("hunter2"),
            "{error}"
        );
    }
}

#[test]
fn a_hook_traces_what_got_no_decision() {
    let settings = format!(
        "[client]\nagent_id = 'laptop'\nguardian_url = '{}'\non_startup_failure = ",
        Collector::answering(503).url
    );
    let event = json!({"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Bash",
        "tool_input": {"command": "echo private"}});
    for (posture, traced) in [("'deny'", "fail_closed"), ("'proceed'", "fail_open")] {
        let home = Home::with(&[("acs.toml", &format!("{settings}{posture}"))]);
        home.succeed(&["hook", "claude-code"], &event.to_string());
        let findings = parse(&files(&home)).into_iter().filter(|event| event["class_uid"] == 2004);
        let facts = Vec::from_iter(findings.map(|mut event| event["unmapped"]["acs"].take()));
        assert_eq!([&facts[0]["method"], &facts[0]["agent_id"]], ["handshake/hello", "laptop"]);
        assert!(facts.iter().all(|it| it["failure"]["posture"] == traced), "{facts:?}");
        let ran_unjudged = facts.iter().any(|it| it["gen_ai_tool_name"] == "Bash");
        assert_eq!(ran_unjudged, traced == "fail_open");
        assert!(!files(&home).contains("private"));
    }
}

#[test]
fn a_client_traces_its_failures_beside_its_audit_log() {
    let home = Home::with(&[("acs.toml", "[trace]\nfolder = 'elsewhere'")]);
    let session = start(&home, &home.serve()).session();
    let absent = BlockingHttp::new(&Collector::answering(503).url).unwrap();
    assert!(Client::resume(home.config(), absent, session).guard(shell("ls")).is_err());

    let finding = &parse(&files(&home))[1];
    assert_eq!(finding["evidences"][0]["api"]["operation"], "Bash");
    let failure = &finding["unmapped"]["acs"]["failure"];
    assert_eq!([&failure["class"], &failure["reported_by"]], ["unreachable", "observed_agent"]);
    assert_eq!(failure["timeout_ms"], 5000);
    assert!((300..1000).contains(&failure["payload_bytes"].as_u64().unwrap()), "{failure}");
}
