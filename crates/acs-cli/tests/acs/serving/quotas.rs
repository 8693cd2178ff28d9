//! One principal's runaway agent, beside another principal's.

use std::sync::Arc;

use acs_client::HmacKey;
use acs_client::wire::{EndReason, Posture};

use super::*;
use crate::office::{answer, brief, call};

const SECRET: &str = "the secret of another principal, bo";

/// A Guardian with these limits, and an agent of a second principal.
fn shared(limits: &str) -> (Home, Server, impl Fn(&Home, &Server) -> Agent) {
    let settings = format!(
        "[client]\nkey_id = 'local'\n[keys.bo]\nsecret_file = 'keys/bo'\n[guardian.limits]\n{limits}"
    );
    let home = Home::with(&[("acs.toml", &settings), ("keys/bo", SECRET)]);
    let server = home.serve();
    let bo = |home: &Home, server: &Server| {
        let mut config = home.config();
        config.key = Arc::new(HmacKey::new("bo", SECRET.as_bytes()).unwrap());
        Client::start(config, server.transport(), SessionStart::default()).unwrap()
    };
    (home, server, bo)
}

#[test]
fn past_its_rate_a_principal_gets_signed_denies_and_the_others_do_not() {
    let (home, server, bo) = shared("principal_steps_per_second = 3");
    let runaway = agent(&home, &server);
    let mut outcomes = (0..1000).map(|amount| runaway.guard(call("look", amount)));
    let denied = outcomes.find(Result::is_err).unwrap();
    assert_eq!(answer(&denied).chain_hash, None);
    assert!(denied.as_ref().unwrap_err().to_string().contains("`principal_steps_per_second`"));
    assert_eq!(brief(denied), "deny overloaded");
    assert_eq!(brief(bo(&home, &server).guard(call("look", 1))), "allow");

    let series = r#"acs_unrecorded_denials_total{cause="principal_steps_per_second"}"#;
    assert_eq!(server.metric(series), Some(1.0));
    assert!(home.log(&["--decision", "deny"]).is_empty());
    crate::eventually(|| runaway.guard(call("rest", 1)).is_ok());
}

#[test]
fn a_principals_steps_in_flight_leave_room_for_the_others() {
    let (home, server, bo) = shared("principal_open_steps = 1\n[guardian]\ntimeout_ms = 60000");
    let (first, second, other) = (agent(&home, &server), agent(&home, &server), bo(&home, &server));
    // While the store is locked, a step stays in flight.
    let store = rusqlite::Connection::open(home.path("data/acs.db")).unwrap();
    store.execute_batch("BEGIN IMMEDIATE").unwrap();
    std::thread::scope(|scope| {
        let (done, finished) = std::sync::mpsc::channel();
        for agent in [&first, &second, &other] {
            let done = done.clone();
            scope.spawn(move || done.send(brief(agent.guard(call("look", 1)))));
        }
        assert_eq!(finished.recv().unwrap(), "deny overloaded");
        store.execute_batch("ROLLBACK").unwrap();
        assert_eq!([finished.recv().unwrap(), finished.recv().unwrap()], ["allow"; 2]);
    });
}

#[test]
fn too_many_sessions_are_refused_even_to_a_client_that_fails_open() {
    let (home, server, bo) = shared("principal_open_sessions = 2");
    let (first, second) = (agent(&home, &server), agent(&home, &server));
    let mut lax = home.config();
    lax.on_startup_failure = Posture::Proceed;
    let refusal = Client::start(lax, server.transport(), SessionStart::default()).err().unwrap();
    assert!(refusal.cites("overloaded"), "{refusal}");

    assert!(second.guard(call("look", 1)).is_ok());
    bo(&home, &server);
    first.end(EndReason::Completed).unwrap();
    agent(&home, &server);
}
