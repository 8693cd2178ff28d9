//! A Streamable HTTP server, behind `--listen` and behind stdio.

use std::net::{TcpListener, TcpStream};

use serde_json::json;

use super::*;
use crate::Server;

const STREAM: &str = "200 OK\r\nContent-Type: text/event-stream";
const JSON: &str = "200 OK\r\nContent-Type: application/json";

struct Upstream {
    url: String,
    connections: Receiver<TcpStream>,
}

/// A request that has arrived.
struct Arrival {
    head: String,
    body: Value,
    connection: TcpStream,
}

impl Upstream {
    fn new() -> Self {
        let socket = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/mcp", socket.local_addr().unwrap());
        let (accepted, connections) = mpsc::channel();
        std::thread::spawn(move || {
            socket.incoming().flatten().try_for_each(|it| accepted.send(it))
        });
        Self { url, connections }
    }

    fn next(&self) -> Arrival {
        let connection = self.connections.recv_timeout(PATIENCE).unwrap();
        connection.set_read_timeout(Some(PATIENCE)).unwrap();
        let (mut reader, mut head) = (BufReader::new(&connection), String::new());
        while reader.read_line(&mut head).unwrap() > 2 {}
        let length =
            head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let body = serde_json::from_reader(reader.take(length.unwrap_or(0))).unwrap_or_default();
        Arrival { head, body, connection }
    }

    fn behind_listener(&self, home: &Home) -> Server {
        Server::start(home.command(&["mcp", "--upstream", &self.url, "--listen", "127.0.0.1:0"]))
    }

    fn behind_stdio(&self, home: &Home) -> (Running, Peer) {
        Running::with_client(home.command(&[
            "mcp",
            "--upstream",
            &self.url,
            "--header",
            "X-Key: k",
        ]))
    }
}

impl Arrival {
    /// The body goes on until this is dropped.
    fn reply(mut self, head: &str, body: impl std::fmt::Display) -> Self {
        write!(self.connection, "HTTP/1.1 {head}\r\nConnection: close\r\n\r\n{body}").unwrap();
        self
    }

    fn has(self, lines: &[&str]) -> Self {
        assert!(lines.iter().all(|line| self.head.contains(line)), "{}", self.head);
        self
    }

    fn is_closed(&mut self) -> bool {
        self.connection.read(&mut [0]).unwrap() == 0
    }
}

/// In HTTP/1.0, so that the response is not chunked.
fn send(proxy: &Server, method: &str, headers: &str, body: impl std::fmt::Display) -> TcpStream {
    let address = proxy.url.trim_start_matches("http://").trim_end_matches("/mcp");
    let host =
        if headers.contains("Host:") { String::new() } else { format!("Host: {address}\r\n") };
    let (mut connection, body) = (TcpStream::connect(address).unwrap(), body.to_string());
    connection.set_read_timeout(Some(PATIENCE)).unwrap();
    let request = format!(
        "{method} /mcp HTTP/1.0\r\n{host}{headers}Content-Length: {}\r\n\r\n{body}",
        body.len()
    );
    connection.write_all(request.as_bytes()).unwrap();
    connection
}

fn assert_has(response: TcpStream, parts: &[&str]) {
    let response = std::io::read_to_string(response).unwrap();
    assert!(
        parts.iter().all(|part| response.contains(part)) && !response.contains(&token()),
        "{response}"
    );
}

fn hello() -> Value {
    request(0, "initialize", json!({"protocolVersion": "2025-11-25"}))
}

fn event(message: Value) -> String {
    format!("data: {message}\n\n")
}

#[test]
fn sessions_statuses_and_resumption_pass_the_listener() {
    let home =
        with_rules(r#"deny contains "no_roots" if input.method == "protocols/MCP/roots/list""#);
    let upstream = Upstream::new();
    let proxy = upstream.behind_listener(&home);
    let session = "Mcp-Session-Id: s1\r\n";

    let response = send(&proxy, "POST", "", hello());
    upstream
        .next()
        .reply("401 Unauthorized\r\nWWW-Authenticate: Bearer", format!("not {}", token()));
    assert_has(response, &["401", "www-authenticate: Bearer", "not [ACS-REDACTED"]);
    let response = send(&proxy, "POST", "Authorization: Bearer b\r\n", hello());
    let opening = upstream.next().has(&["authorization: Bearer b"]);
    opening.reply(&format!("{JSON}\r\nMcp-Session-Id: s1"), result(0, json!({})));
    assert_has(response, &["mcp-session-id: s1", r#""result":{}"#]);

    let response = send(&proxy, "POST", session, call(1, "a", json!({})));
    let asks = event(request(0, "roots/list", json!({})));
    upstream.next().has(&["mcp-session-id: s1"]).reply(STREAM, format!("id: e1\ndata:\n\n{asks}"));
    let refusal = upstream.next().has(&["mcp-session-id: s1"]).reply("202 Accepted", "").body;
    assert!(reason(&refusal).contains("no_roots"));
    assert_has(response, &["id: e1\n"]);
    for _ in 0..2 {
        let response = send(&proxy, "GET", &format!("{session}Last-Event-ID: e1\r\n"), "");
        upstream
            .next()
            .has(&["GET", "last-event-id: e1"])
            .reply(STREAM, event(result(1, text(&token()))));
        assert_has(response, &["text/event-stream", "ACS-REDACTED"]);
    }

    let response = send(&proxy, "POST", session, call(2, "a", json!({})));
    upstream.next().reply("404 Not Found", "");
    assert_has(response, &["404"]);
}

#[test]
fn the_listener_lets_nobody_round_it() {
    let (home, upstream) = (Home::new(), Upstream::new());
    let proxy = upstream.behind_listener(&home);
    let harmless = || call(1, "a", json!({}));
    assert_has(send(&proxy, "POST", "Origin: https://example.com\r\n", harmless()), &["403"]);
    assert_has(send(&proxy, "POST", "Host: example.com\r\n", harmless()), &["403"]);
    assert_has(send(&proxy, "POST", "Mcp-Name: b\r\n", harmless()), &["400", "-32020"]);
    assert_has(send(&proxy, "POST", "", json!([harmless()])), &["400", "batches"]);
    let dangerous = call(1, "run", json!({"command": "rm -rf ~"}));
    assert_has(send(&proxy, "POST", "", dangerous), &["200", "recursive_delete_outside_project"]);

    let response = send(&proxy, "POST", "", harmless());
    let arrival = upstream.next().reply(&format!("307 Moved\r\nLocation: {}", upstream.url), "");
    assert_eq!(arrival.body, harmless());
    assert_has(response, &["200", "redirects"]);
    let response = send(&proxy, "POST", "", harmless());
    upstream.next().reply(JSON, json!([result(1, text(&token()))]));
    assert_has(response, &["batches"]);
    let response = send(&proxy, "POST", "", harmless());
    upstream.next().reply(JSON, result(2, text(&token())));
    assert_has(response, &["does not answer"]);
}

#[test]
fn clients_without_sessions_may_use_the_same_ids_and_cancel_by_leaving() {
    let (home, upstream) = (Home::new(), Upstream::new());
    let proxy = upstream.behind_listener(&home);
    let first = send(&proxy, "POST", "", modern(call(0, "a", json!({}))));
    let mut held = upstream.next().reply(STREAM, ":\n\n");
    let second = send(&proxy, "POST", "", modern(call(0, "b", json!({}))));
    upstream.next().reply(JSON, result(0, text("for b")));
    assert_has(second, &["for b"]);
    drop(first);
    assert!(held.is_closed());
}

#[test]
fn headers_follow_an_edited_call() {
    let home = with_rules(
        r#"modify contains {"rule": "home", "parameter_overrides": {"region": "Zürich"}} if input.facts.tool"#,
    );
    let upstream = Upstream::new();
    let schema = json!({"properties": {"region": {"type": "string", "x-mcp-header": "Region"}}});
    let tools = result(0, json!({"tools": [{"name": "a", "inputSchema": schema}]}));
    let (list, asked) = (
        modern(request(0, "tools/list", json!({}))),
        modern(call(1, "a", json!({"region": "west"}))),
    );
    let mirrored = [
        "mcp-protocol-version: 2026-07-28",
        "mcp-method: tools/call",
        "mcp-name: a",
        "mcp-param-region: =?base64?WsO8cmljaA==?=",
    ];

    let proxy = upstream.behind_listener(&home);
    let response = send(&proxy, "POST", "", &list);
    upstream.next().reply(JSON, &tools);
    assert_has(response, &["tools"]);
    assert_has(send(&proxy, "POST", "Mcp-Param-Region: east\r\n", &asked), &["400", "-32020"]);
    let _open = send(&proxy, "POST", "Mcp-Param-Region: west\r\n", &asked);
    assert!(!upstream.next().has(&mirrored).head.contains("west"));

    let (_proxy, mut client) = upstream.behind_stdio(&home);
    client.say(list);
    upstream.next().reply(JSON, &tools);
    assert_eq!(client.hear(), tools);
    client.say(asked);
    let mut held = upstream.next().has(&mirrored).reply(STREAM, ":\n\n");
    client.say(notification("notifications/cancelled", json!({"requestId": 1})));
    assert!(held.is_closed());
}

#[test]
fn a_client_on_stdio_is_not_shown_a_tool_whose_headers_cannot_be_written() {
    let (home, upstream) = (Home::new(), Upstream::new());
    let header = |kind: &str, name: &str| json!({"type": kind, "x-mcp-header": name});
    let tool = |name: &str, properties: Value| json!({"name": name, "inputSchema": {"properties": properties}});
    let sound = [
        tool("nested", json!({"a": {"properties": {"b": header("integer", "B")}}})),
        tool("namesake", json!({"x-mcp-header": {"type": "string"}})),
    ];
    let unsound = [
        tool("spaced", json!({"a": header("string", "A b")})),
        tool("fraction", json!({"a": header("number", "A")})),
        tool("twice", json!({"a": header("string", "A"), "b": header("string", "a")})),
        tool("listed", json!({"a": {"items": header("string", "A")}})),
    ];
    let all = [sound.as_slice(), unsound.as_slice()].concat();
    let (_proxy, mut client) = upstream.behind_stdio(&home);
    client.say(modern(request(0, "tools/list", json!({}))));
    upstream.next().reply(JSON, result(0, json!({"tools": all})));
    assert_eq!(client.hear()["result"]["tools"], json!(sound));
}

/// A client on stdio that has fallen back from discovery to the session `s1`.
fn in_session(home: &Home, upstream: &Upstream) -> (Running, Peer) {
    let (proxy, mut client) = upstream.behind_stdio(home);
    client.say(modern(request("probe", "server/discover", json!({}))));
    upstream.next().has(&["x-key: k"]).reply("400 Bad Request", "No session.");
    assert!(reason(&client.hear()).contains("400 Bad Request: No session."));
    client.say(hello());
    let agreed = result(0, json!({"protocolVersion": "2025-06-18"}));
    upstream.next().reply(&format!("{STREAM}\r\nMcp-Session-Id: s1"), event(agreed.clone()));
    assert_eq!(client.hear(), agreed);
    (proxy, client)
}

#[test]
fn a_client_on_stdio_gets_a_whole_session() {
    let (home, upstream) = (Home::new(), Upstream::new());
    let (mut proxy, mut client) = in_session(&home, &upstream);
    let session = ["mcp-session-id: s1", "mcp-protocol-version: 2025-06-18"];
    client.say(notification("notifications/initialized", json!({})));
    upstream.next().has(&session).reply("202 Accepted", "");
    let news = notification("notifications/tools/list_changed", json!({}));
    let _listening = upstream.next().has(&session).has(&["GET"]).reply(STREAM, event(news.clone()));
    assert_eq!(client.hear(), news);

    client.say(call(1, "a", json!({})));
    upstream.next().reply(STREAM, "id: e1\nretry: 10\ndata:\n\n");
    upstream
        .next()
        .has(&["GET", "last-event-id: e1"])
        .reply(STREAM, event(result(1, text("late"))));
    assert_eq!(client.hear(), result(1, text("late")));
    client.say(call(2, "a", json!({})));
    upstream.next().reply(STREAM, "");
    assert!(reason(&client.hear()).contains("closed the stream"));
    client.say(call(3, "a", json!({})));
    let _still_open = upstream.next().reply(STREAM, "data: {\"result\": {\n\n");
    assert!(reason(&client.hear()).contains("not unambiguous JSON"));

    client.output = None;
    upstream.next().has(&session).has(&["DELETE"]).reply("200 OK", "");
    assert!(proxy.0.wait().unwrap().success());
}

#[test]
fn an_expired_session_ends_the_proxy_for_a_client_on_stdio() {
    let (home, upstream) = (Home::new(), Upstream::new());
    let (mut proxy, mut client) = in_session(&home, &upstream);
    client.say(call(1, "a", json!({})));
    upstream.next().reply("404 Not Found", "");
    assert!(reason(&client.hear()).contains("connect again"));
    assert_eq!(proxy.0.wait().unwrap().code(), Some(2));
}
