//! A model that calls the shell with each command of a script, in four vendors' protocols.

use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use anyhow::{Context as _, Result};
use serde_json::{Value, json};

/// In a script, hands [`SIDE_JOB`] to a subagent. Only Claude Code and OpenCode can be told to.
pub(super) const DELEGATE: &str = "delegate";
/// What the user says. A subagent's requests lack it.
pub(super) const PROMPT: &str = "Do the chores.";
const SIDE_JOB: [&str; 2] = ["touch denied", "touch delegated"];

pub(super) struct Model {
    pub(super) url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

/// The number of a call, and its command. Without one, the model says that it is done.
type Turn<'a> = Option<(usize, &'a str)>;

type Events = fn(Turn<'_>) -> Vec<Value>;

/// A part of the path, what marks a tool's result in a request, and the events of an answer.
const PROTOCOLS: [(&str, &str, Events); 4] = [
    ("/v1/messages", r#""type":"tool_result""#, anthropic),
    ("/v1/responses", r#""type":"function_call_output""#, responses),
    (":streamGenerateContent", r#""functionResponse":"#, gemini),
    ("/v1/chat/completions", r#""role":"tool""#, chat),
];

impl Model {
    /// `before_first_call` runs just before the model makes it.
    pub(super) fn start(
        script: &[&'static str],
        before_first_call: impl FnOnce() + Send + 'static,
    ) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let model =
            Self { url: format!("http://{}", listener.local_addr()?), requests: Arc::default() };
        let (requests, script) = (Arc::clone(&model.requests), script.to_vec());
        let mut before_first_call = Some(before_first_call);
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Ok((path, body)) = read_request(&stream) else { continue };
                requests.lock().expect("no thread panics with it").push(body.clone());
                let Some((_, result, events)) = PROTOCOLS.iter().find(|it| path.contains(it.0))
                else {
                    stream.write_all(b"HTTP/1.1 404 Not Found\r\nConnection: close\r\n\r\n").ok();
                    continue;
                };
                // A request without tools is for a title or the like.
                let has_tools =
                    serde_json::from_str::<Value>(&body).is_ok_and(|it| it["tools"][0].is_object());
                let done = body.matches(result).count();
                let script = if body.contains(PROMPT) { &script[..] } else { &SIDE_JOB };
                let turn = script.get(done).filter(|_| has_tools).map(|command| (done, *command));
                turn.and_then(|_| before_first_call.take()).into_iter().for_each(|act| act());
                write_events(&mut stream, &events(turn)).ok();
            }
        });
        Ok(model)
    }

    pub(super) fn has_read(&self, text: &str) -> bool {
        self.requests.lock().is_ok_and(|all| all.iter().any(|request| request.contains(text)))
    }
}

fn read_request(stream: &TcpStream) -> Result<(String, String)> {
    // Some clients open a connection before they need one.
    stream.set_read_timeout(Some(std::time::Duration::from_secs(2)))?;
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
    let length =
        |line: &String| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok();
    let mut body = String::new();
    reader.take(head.iter().find_map(length).unwrap_or(0)).read_to_string(&mut body)?;
    Ok((head.into_iter().next().context("no request")?, body))
}

fn write_events(stream: &mut TcpStream, events: &[Value]) -> std::io::Result<()> {
    write!(
        stream,
        "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n"
    )?;
    events.iter().try_for_each(|event| match event["type"].as_str() {
        Some(name) => write!(stream, "event: {name}\ndata: {event}\n\n"),
        None => write!(stream, "data: {event}\n\n"),
    })
}

/// The tool and the arguments for a step of a script, given a host's shell, delegation and subagent.
fn call(command: &str, [shell, task, kind]: [&'static str; 3]) -> (&'static str, String) {
    let job = json!({"description": "Side job", "prompt": "Help.", "subagent_type": kind, "run_in_background": false});
    match command {
        DELEGATE => (task, job.to_string()),
        _ => (shell, json!({"command": command}).to_string()),
    }
}

fn anthropic(turn: Turn<'_>) -> Vec<Value> {
    let turn = turn.map(|(number, it)| (number, call(it, ["Bash", "Agent", "general-purpose"])));
    let (block, delta, stop) = match turn {
        Some((number, (tool, arguments))) => (
            json!({"type": "tool_use", "id": format!("call_{number}"), "name": tool, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": arguments}),
            "tool_use",
        ),
        None => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": "Done."}),
            "end_turn",
        ),
    };
    let (id, usage) = (uuid::Uuid::new_v4(), json!({"input_tokens": 1, "output_tokens": 1}));
    vec![
        json!({"type": "message_start", "message": {"id": id, "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage}}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn responses(turn: Turn<'_>) -> Vec<Value> {
    let item = match turn {
        Some((number, command)) => {
            json!({"type": "function_call", "call_id": format!("call_{number}"), "name": "exec_command", "arguments": json!({"cmd": command, "login": false}).to_string()})
        }
        None => {
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]})
        }
    };
    let response = json!({"id": uuid::Uuid::new_v4()});
    vec![
        json!({"type": "response.created", "response": response}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": response}),
    ]
}

fn gemini(turn: Turn<'_>) -> Vec<Value> {
    let part = match turn {
        Some((_, command)) => {
            json!({"functionCall": {"name": "run_shell_command", "args": {"command": command}}})
        }
        None => json!({"text": "Done."}),
    };
    vec![
        json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}),
    ]
}

fn chat(turn: Turn<'_>) -> Vec<Value> {
    let (delta, stop) = match turn {
        Some((number, command)) => {
            let (tool, arguments) = call(command, ["bash", "task", "general"]);
            let function = json!({"name": tool, "arguments": arguments});
            let call = json!({"index": 0, "id": format!("call_{number}"), "type": "function", "function": function});
            (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
        }
        None => (json!({"role": "assistant", "content": "Done."}), "stop"),
    };
    vec![
        json!({"choices": [{"index": 0, "delta": delta}]}),
        json!({"choices": [{"index": 0, "delta": {}, "finish_reason": stop}]}),
    ]
}
