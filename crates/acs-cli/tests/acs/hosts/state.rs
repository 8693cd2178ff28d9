//! What follows a conversation when its state is lost, or its past was never seen.

use std::io::{Read as _, Write as _};
use std::net::TcpStream;
use std::time::{Duration, SystemTime};

use super::*;
use crate::peer::Peer;

impl Desk {
    fn state_files(&self) -> Vec<PathBuf> {
        let files = fs::read_dir(self.home.path("data/conversations")).unwrap();
        files.map(|file| file.unwrap().path()).filter(|file| file.extension().is_some()).collect()
    }

    fn halt_latest_session(&self) {
        let session = self.home.log(&[]).pop().unwrap()["session_id"].take();
        self.home.succeed(&["halt", "--session", session.as_str().unwrap()], "");
    }

    /// For each session that has started, whether it said that its past is unknown.
    fn forks(&self) -> Vec<bool> {
        let starts = self.payloads("steps/sessionStart");
        starts.iter().map(|start| start["platform_context"]["x_forked"] == true).collect()
    }

    fn create(&self, session: &str, info: Value) {
        let properties = json!({"sessionID": session, "info": info});
        self.pass("event", json!({"input": {"type": "session.created", "properties": properties}}));
    }
}

#[test]
fn a_halt_holds_whatever_becomes_of_the_state_file() {
    let desk = Desk::new("claude-code", "");
    for _ in 0..3 {
        desk.pass("SessionEnd", json!({}));
        assert_eq!(desk.shell("ls"), Value::Null);
    }
    desk.halt_latest_session();
    for left in [Some("{\"thr"), Some("{}"), Some(""), None] {
        for file in desk.state_files() {
            left.map_or_else(|| fs::remove_file(&file), |left| fs::write(&file, left)).unwrap();
        }
        assert!(desk.denial(&desk.shell("ls")).contains("halted"), "{left:?}");
    }
}

#[test]
fn a_halt_reaches_past_a_session_that_it_kept_from_starting() {
    let desk = Desk::new("claude-code", "");
    desk.shell("ls");
    desk.halt_latest_session();
    desk.send("SessionEnd", json!({}));
    assert!(desk.denial(&desk.shell("ls")).contains("halted"));
    // On other terms, as after an upgrade, that session cannot be opened again.
    fs::write(desk.home.path("acs.toml"), "[client]\nagent_id = 'other'").unwrap();
    assert!(desk.denial(&desk.shell("ls")).contains("halted"));
}

#[test]
fn a_halt_reaches_past_a_session_whose_start_was_lost() {
    let desk = Desk::new("claude-code", "");
    let server = desk.home.serve();
    let address = server.url.trim_start_matches("http://").trim_end_matches("/acs").to_owned();
    let lossy = Peer::new(move |body| {
        let request: Value = serde_json::from_str(body).unwrap();
        let params = &request["params"];
        let continues = params["payload"]["platform_context"]["x_continues"].is_string();
        if continues && params["metadata"]["agent_id"] == "before" {
            return (503, String::new(), String::new());
        }
        let (mut stream, mut answer) = (TcpStream::connect(&address).unwrap(), String::new());
        let (kind, length) = ("content-type: application/json\r\n", body.len());
        let head = format!("host: x\r\nconnection: close\r\n{kind}content-length: {length}");
        write!(stream, "POST /acs HTTP/1.1\r\n{head}\r\n\r\n{body}").unwrap();
        stream.read_to_string(&mut answer).unwrap();
        (200, kind.to_owned(), answer.split_once("\r\n\r\n").unwrap().1.to_owned())
    });
    let become_agent = |id: &str| {
        let settings = format!("[client]\nguardian_url = '{}/acs'\nagent_id = '{id}'", lossy.url);
        fs::write(desk.home.path("acs.toml"), settings).unwrap();
    };
    become_agent("before");
    assert_eq!(desk.shell("ls"), Value::Null);
    desk.send("SessionEnd", json!({}));
    assert!(desk.denial(&desk.shell("ls")).contains("no decision"));
    // The operator's commands would go to the Guardian that the settings name.
    fs::write(desk.home.path("acs.toml"), "").unwrap();
    desk.halt_latest_session();
    become_agent("after");
    assert!(desk.denial(&desk.shell("ls")).contains("halted"));
}

#[test]
fn a_subagent_does_not_get_away_with_a_torn_file() {
    let tear = |desk: &Desk| {
        let is_state = |file: &PathBuf| file.extension().is_some_and(|it| it == "json");
        desk.state_files().into_iter().filter(is_state).for_each(|it| fs::write(it, "{").unwrap());
    };
    let desk = Desk::new("claude-code", "");
    let ls = |id| json!({"agent_id": id, "agent_type": "a", "tool_name": "Bash", "tool_input": {"command": "ls"}});
    desk.pass("PreToolUse", ls("old"));
    tear(&desk);
    assert!(desk.denial(&desk.send("PreToolUse", ls("old"))).contains("lost its record"));
    desk.pass("SubagentStart", ls("new"));
    desk.pass("PreToolUse", ls("new"));

    let desk = Desk::new("opencode", "");
    desk.create("s", json!({"parentID": "parent"}));
    assert_eq!(desk.shell("ls"), Value::Null);
    tear(&desk);
    assert!(desk.denial(&desk.shell("ls")).contains("lost its record"));
}

#[test]
fn a_conversation_with_an_unseen_past_says_so_once() {
    let start = |desk: &Desk, source| desk.send("SessionStart", json!({"source": source}));
    for (source, expected) in
        [("startup", false), ("clear", false), ("resume", true), ("fork", true)]
    {
        let desk = Desk::new("claude-code", "");
        start(&desk, source);
        start(&desk, source);
        desk.pass("SessionEnd", json!({}));
        start(&desk, "resume");
        assert_eq!(desk.forks(), [expected, false], "{source}");
    }
    // The start gets no decision, or does not even get as far as asking.
    for settings in [NOBODY_HOME, "[client]\nkey_id = 'gone'"] {
        let desk = Desk::new("claude-code", settings);
        assert!(start(&desk, "fork")["systemMessage"].is_string());
        fs::write(desk.home.path("acs.toml"), "").unwrap();
        assert_eq!((desk.prompt("hi"), desk.forks()), (Value::Null, vec![true]), "{settings}");
    }
    let desk = Desk::new("codex", "");
    desk.pass("PreCompact", json!({"trigger": "manual"}));
    assert_eq!(desk.forks(), [true]);

    for (title, expected) in
        [(Some("Tidy up"), false), (Some("Tidy up (fork #1)"), true), (None, true)]
    {
        let desk = Desk::new("opencode", "");
        title.into_iter().for_each(|title| desk.create("s", json!({"title": title})));
        desk.prompt("hi");
        assert_eq!(desk.forks(), [expected], "{title:?}");
    }
}

#[cfg(feature = "provenance")]
#[test]
fn a_fork_is_tainted_even_if_its_start_comes_late() {
    let desk = Desk::new("claude-code", "");
    let rule = "package acs\ndeny contains \"tainted\" if input.session.lineage";
    fs::write(desk.home.path("policy/taint.rego"), rule).unwrap();
    assert_eq!(desk.shell("touch a"), Value::Null);
    desk.pass("SessionStart", json!({"source": "fork"}));
    assert!(desk.denial(&desk.shell("touch a")).contains("tainted"));
}

#[test]
fn idle_conversations_are_forgotten_at_a_start_and_at_no_other_event() {
    let desk = Desk::new("claude-code", "");
    for (name, days) in [("idle.json", 31), ("recent.json", 29)] {
        let file = fs::File::create(desk.home.path("data/conversations").join(name)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(days * 86_400)).unwrap();
    }
    desk.shell("ls");
    assert_eq!(desk.state_files().len(), 3);
    desk.pass("SessionStart", json!({}));
    let left = desk.state_files();
    assert!(left.len() == 2 && !left.iter().any(|file| file.ends_with("idle.json")), "{left:?}");
}
