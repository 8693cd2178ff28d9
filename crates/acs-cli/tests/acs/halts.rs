//! The stop button.

use acs_client::wire::{EndReason, SessionStart, SubagentStart};
use serde_json::json;
use uuid::Uuid;

use crate::hook::{bash, decision, event, hook};
use crate::office::{Agent, Office, approver, brief, call, held, outcome};
use crate::{Home, Server};

fn step(agent: &Agent) -> String {
    brief(agent.guard(call("look", 1)))
}

pub(crate) fn subagent(
    office: &Office,
    parent: &Agent,
    intent: serde_json::Value,
) -> Result<Agent, String> {
    let (id, step) =
        (Uuid::new_v4(), parent.guard(acs_client::wire::UserMessage::text("Go.")).unwrap());
    let start: SubagentStart = serde_json::from_value(json!({
        "subagent_session_id": id, "parent_session_id": parent.session().id(), "parent_step_id": step.request_id(),
        "intent_derivation": "inherit_subset", "subagent_intent": intent,
    }))
    .unwrap();
    parent.guard(start).map(drop).map_err(|refusal| brief::<()>(Err(refusal)))?;
    let mut config = office.home.config();
    config.agent_id = "helper".to_owned();
    let child = Agent::open(config, office.server.transport(), id.into()).unwrap();
    drop(child.guard(SessionStart::default()).unwrap());
    Ok(child)
}

#[test]
fn a_halted_session_stops_with_its_subagents_until_a_person_resumes_it() {
    let mut office = Office::new("");
    let (agent, other) = (office.agent(), office.agent());
    let child = subagent(&office, &agent, json!(null)).unwrap();
    let grandchild = subagent(&office, &child, json!(null)).unwrap();
    office.approve(&held(agent.guard(call("refund", 1))));
    let session = format!("{:.8}", agent.session().id());

    office.home.succeed(&["halt", "--session", &session, "--reason", "It loops."], "");
    let steps = || [&agent, &child, &grandchild, &other].map(step);
    assert_eq!(steps(), ["deny halted", "deny halted", "deny halted", "allow"]);
    assert!(agent.guard(call("refund", 1)).unwrap_err().to_string().contains("(It loops.)"));
    office.restart(|_| ());
    assert_eq!(steps(), ["deny halted", "deny halted", "deny halted", "allow"]);

    let resume = ["resume", "--session", &session];
    assert!(outcome(office.home.run(&resume, "")).unwrap_err().contains("takes an approver"));
    let bot = approver(&office.home, &["bot", "--type", "service"]);
    assert!(outcome(office.run_with(&bot, &resume, "")).unwrap_err().contains("only a person"));
    assert!(office.ann(&["resume", "--all"]).unwrap_err().contains("halted are: session"));
    assert_eq!(office.ann(&resume).unwrap(), "Nothing is halted.\n");
    assert_eq!(steps(), ["allow"; 4]);
    assert!(agent.guard(call("refund", 1)).is_ok());

    let records = office.records("halt");
    assert_eq!(
        (&records[0]["approver"], &records[1]["approver"]["id"]),
        (&json!(null), &json!("ann"))
    );
    office.assert_sound();
}

#[test]
fn a_halt_of_an_agent_or_of_all_reaches_every_guardian_and_new_sessions() {
    let office = Office::new("");
    let (agent, second) = (office.agent(), office.home.serve());
    let child = subagent(&office, &agent, json!(null)).unwrap();
    let stranger = || {
        let mut config = office.home.config();
        config.agent_id = "stranger".to_owned();
        Agent::start(config, second.transport(), SessionStart::default())
    };
    office.home.succeed(&["halt", "--agent", "tester"], "");
    let running = stranger().unwrap();
    assert_eq!([&agent, &child, &running].map(step), ["deny halted", "deny halted", "allow"]);

    office.home.succeed(&["halt", "--all"], "");
    assert_eq!(step(&running), "deny halted");
    assert!(stranger().is_err_and(|refusal| refusal.cites("halted")));
    assert!(office.ann(&["resume", "--all"]).unwrap().contains("the agent `tester`"));
    assert_eq!([&agent, &running].map(step), ["deny halted", "allow"]);
    agent.end(EndReason::Completed).unwrap();
    office.assert_sound();
}

#[test]
fn a_halt_follows_a_conversation_that_is_ended_and_resumed() {
    let office = Office::new("");
    assert!(hook(&office.home, &bash("ls")).is_null());
    let session = office.home.log(&[])[0]["session_id"].as_str().unwrap().to_owned();
    office.home.succeed(&["halt", "--session", &session], "");
    hook(&office.home, &event("SessionEnd", json!({"reason": "other"})));
    assert_eq!(decision(&office.home, &bash("ls")), "deny");
    office.ann(&["resume", "--session", &session]).unwrap();
    assert!(hook(&office.home, &bash("ls")).is_null());
}

#[test]
fn halting_finds_the_store_in_use_and_survives_broken_settings() {
    let home = Home::with(&[]);
    let store = home.path("data/other.db");
    let server = Server::start(home.command(&[
        "serve",
        "--listen",
        "127.0.0.1:0",
        "--store",
        store.to_str().unwrap(),
    ]));
    let agent = Agent::start(home.config(), server.transport(), SessionStart::default()).unwrap();
    std::fs::write(home.path("acs.toml"), "[guardian").unwrap();
    home.succeed(&["halt", "--all"], "");
    assert_eq!(step(&agent), "deny halted");
}

#[test]
fn a_guardian_on_loopback_is_halted_from_its_own_home_and_from_no_other() {
    let office = Office::new("");
    let halt = |home: &Home| {
        let mut command = home.command(&["halt", "--all"]);
        command.env("ACS_GUARDIAN_URL", &office.server.url);
        outcome(crate::run(command, ""))
    };
    let agent = office.agent();
    assert!(halt(&Home::new()).unwrap_err().contains("is not this home's"));
    halt(&office.home).unwrap();
    assert_eq!(step(&agent), "deny halted");
}
