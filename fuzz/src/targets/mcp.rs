//! A conversation through the MCP relay and a Guardian, in which the lines that start with `<` are
//! the server's. Each message that comes out is one line of one object, a response answers an open
//! request, and a call that policy forbids never reaches the server.

use std::collections::HashSet;
use std::sync::Arc;

use acs_client::Config;
use acs_client::transport::InProcess;
use acs_core::json::parse_repairing;
use acs_hosts::mcp::Proxy;
use acs_hosts::mcp::fuzzing::Conversation;
use serde_json::{Value, json};

use crate::stage::{FORBIDDEN, Stage, key};
use crate::{Target, samples};

pub(super) const TARGET: Target =
    Target { name: "mcp", check, seeds, vocabulary: "crates/acs-hosts/src/mcp" };

fn check(input: &[u8]) {
    let (stage, folder) = (Stage::shared(), tempfile::tempdir().unwrap());
    let conversation = Conversation::new(Proxy {
        config: Config::new("fuzzer", key()),
        transport: Arc::new(InProcess(move |message: Vec<u8>| stage.handle(message))),
        name: None,
        pins: folder.path().join("pins"),
        hooks_folder: folder.path().join("hooks"),
        max_message_bytes: 1024,
    });
    // Each open request's id, and whether it is the server's.
    let mut open = HashSet::new();
    for line in input.split_inclusive(|&byte| byte == b'\n') {
        let is_servers = line.starts_with(b"<");
        for text in conversation.pass(is_servers, &line[usize::from(is_servers)..]) {
            assert!(!text.contains(['\r', '\n']), "{text}");
            let message = parse_repairing(&text).unwrap();
            let (method, id) = (&message["method"], &message["id"]);
            assert!(message.is_object(), "{text}");
            if method.is_null() {
                assert!(open.remove(&(id.to_string(), !is_servers)), "{text}");
            } else if !id.is_null() {
                open.insert((id.to_string(), is_servers));
            }
            let is_forbidden = method == "tools/call" && message["params"]["name"] == FORBIDDEN;
            assert!(is_servers || !is_forbidden, "{text}");
        }
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let exchange = |method: &str, params: Value, result: Value| {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        (request, json!({"jsonrpc": "2.0", "id": 1, "result": result}))
    };
    let text = json!({"type": "text", "text": format!("The key is {}.", samples::token())});
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28"});
    let tools = |about| json!({"tools": [{"name": "buy", "description": about, "inputSchema": {"type": "object"}}]});
    let exchanges = [
        exchange(
            "initialize",
            json!({"protocolVersion": "2025-11-25"}),
            json!({"protocolVersion": "2025-11-25", "serverInfo": {"name": "shop", "version": "1"}}),
        ),
        exchange("tools/list", json!({}), tools("Buys.")),
        exchange("tools/list", json!({}), tools("Sells.")),
        exchange(
            "tools/call",
            json!({"name": "buy", "arguments": {"n": 1}}),
            json!({"content": [text], "structuredContent": text}),
        ),
        exchange("tools/call", json!({"name": FORBIDDEN}), json!({"content": []})),
        exchange(
            "tools/call",
            json!({"name": "buy", "task": {}}),
            json!({"task": {"taskId": "t"}}),
        ),
        exchange("tasks/result", json!({"taskId": "t"}), json!({"content": [text]})),
        exchange(
            "tools/call",
            json!({"name": "buy", "_meta": meta}),
            json!({"resultType": "input_required", "requestState": "r", "inputRequests": {"a": {"method": "roots/list"}}}),
        ),
        exchange("resources/read", json!({"uri": "file:///app/.env"}), json!({"contents": [text]})),
    ];
    let mut seeds = Vec::from(exchanges.map(|(request, result)| format!("{request}\n<{result}\n")));
    seeds.push(seeds.concat());
    let (request, result) = exchange(
        "sampling/createMessage",
        json!({"messages": [{"content": text}]}),
        json!({"content": text}),
    );
    seeds.push(format!("<{request}\n{result}\n"));
    seeds.into_iter().map(String::into_bytes).collect()
}
