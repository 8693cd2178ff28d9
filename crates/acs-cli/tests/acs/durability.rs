use std::collections::HashMap;
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use acs_client::blocking::Client;
use acs_client::transport::{BlockingHttp, BlockingTransport, Reply, TransportError};
use acs_client::wire::{self, Answer, SessionStart};
use acs_client::{Basis, Permit, Session};
use acs_core::chain::{self, Entry};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::{Home, Server, shell};

/// Remembers the last message that was answered.
struct Recording(BlockingHttp, Arc<Mutex<Vec<u8>>>);

impl BlockingTransport for Recording {
    fn kind(&self) -> wire::Transport {
        self.0.kind()
    }

    fn exchange(&self, message: Vec<u8>, timeout: Duration) -> Result<Reply, TransportError> {
        self.0.exchange(message.clone(), timeout).inspect(|_| *self.1.lock().unwrap() = message)
    }
}

struct Survivor {
    session: Session,
    answers: Vec<Answer>,
    last_message: Vec<u8>,
}

/// The answer to a call, every fifth of which is denied.
fn step(client: &Client<impl BlockingTransport>, number: usize) -> Option<Answer> {
    let outcome = client.guard(shell(if number.is_multiple_of(5) { "rm -rf /etc" } else { "ls" }));
    match outcome.as_ref().map(Permit::basis) {
        Ok(Basis::Allowed(answer)) => Some(Answer::clone(answer)),
        Ok(other) => panic!("{other:?}"),
        Err(refusal) => refusal.answer().cloned(),
    }
}

/// Keeps eight sessions busy until `signal`, sent after 300 answers, has stopped the server.
fn interrupt(home: &Home, server: &Server, signal: Signal) -> Vec<Survivor> {
    let (answered, count) = mpsc::channel();
    let work = |answered: mpsc::Sender<()>| {
        let last_message = Arc::<Mutex<Vec<u8>>>::default();
        let client = Client::start(
            home.config(),
            Recording(server.transport(), Arc::clone(&last_message)),
            SessionStart::default(),
        )
        .unwrap();
        move || {
            let answers = (0..)
                .map_while(|number| step(&client, number))
                .inspect(|_| answered.send(()).unwrap())
                .collect();
            Survivor {
                session: client.session(),
                answers,
                last_message: last_message.lock().unwrap().clone(),
            }
        }
    };
    let workers: Vec<_> = vec![answered; 8].into_iter().map(work).collect();
    let threads: Vec<_> = workers.into_iter().map(thread::spawn).collect();
    assert_eq!(count.iter().take(300).count(), 300);
    server.signal(signal);
    threads.into_iter().map(|thread| thread.join().unwrap()).collect()
}

/// Checks that the session's chain is whole and holds each answer, and gives its length.
fn check_record(home: &Home, session: &Session, answers: &[Answer]) -> usize {
    let records = home.log(&["--session", session.id().as_str()]);
    let entries: Vec<Entry> = records
        .iter()
        .map(|record| serde_json::from_value(record["entry"].clone()).unwrap())
        .collect();
    chain::verify(&entries).unwrap();
    let by_id: HashMap<_, _> =
        records.iter().map(|record| (record["request_id"].as_str().unwrap(), record)).collect();
    for answer in answers {
        let record = by_id[answer.request_id.as_str()];
        assert_eq!(
            (&record["verdict"], &record["entry"]["entry_hash"]),
            (&json!(answer.verdict), &json!(answer.chain_hash))
        );
    }
    entries.len()
}

#[test]
fn after_sigkill_every_answer_is_on_record_sessions_go_on_and_replays_are_refused() {
    let home = Home::new();
    let survivors = interrupt(&home, &home.serve(), Signal::KILL);
    let server = home.serve();
    for Survivor { session, mut answers, last_message } in survivors {
        let replayed = server.transport().exchange(last_message, Duration::from_secs(30)).unwrap();
        assert_eq!(
            serde_json::from_slice::<Value>(&replayed.body).unwrap()["error"]["code"],
            -32005
        );
        let client = Client::resume(home.config(), server.transport(), session);
        answers.push(
            step(&client, 1).filter(|answer| answer.verdict.reason_codes.is_empty()).unwrap(),
        );
        check_record(&home, &client.session(), &answers);
    }
}

#[test]
fn after_sigterm_every_record_was_answered_and_is_in_the_one_file() {
    let home = Home::new();
    let mut server = home.serve();
    let survivors = interrupt(&home, &server, Signal::TERM);
    assert!(server.child.wait().unwrap().success());
    assert!(!home.path("data/acs.sock").exists());
    assert_eq!(home.path("data/acs.db-wal").metadata().map_or(0, |journal| journal.len()), 0);
    for Survivor { session, answers, .. } in survivors {
        assert_eq!(check_record(&home, &session, &answers), 1 + answers.len());
    }
}

#[test]
fn one_session_through_two_guardians_on_one_file_has_one_chain() {
    let home = Home::new();
    let servers = thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| home.serve())).map(|starting| starting.join().unwrap())
    });
    let session = Client::start(home.config(), servers[0].transport(), SessionStart::default())
        .unwrap()
        .session();
    let answers: Vec<_> = thread::scope(|scope| {
        let work = |server: &Server| {
            let client = Client::resume(home.config(), server.transport(), session.snapshot());
            scope.spawn(move || {
                (0..40).map(|number| step(&client, number).unwrap()).collect::<Vec<_>>()
            })
        };
        let threads: Vec<_> = servers.iter().cycle().take(6).map(work).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!(check_record(&home, &session, &answers), 241);
    assert_eq!(answers.iter().filter(|answer| answer.verdict.reason_codes.is_empty()).count(), 192);
}
