use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::Duration;

use acs_client::transport::{BlockingHttp, BlockingTransport, Http, Reply, TransportError};
use acs_client::wire::{Posture, SessionStart, Transport};
use acs_client::{Client, Refusal, blocking};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::transports::listen;
use crate::{call, compliant, config, signed};

/// What a made-up Guardian does with a tool call: a status and a body, or nothing as it hangs up.
type Conduct = fn(&Value) -> Option<(u16, Vec<u8>)>;

const ALLOWS: Conduct = |request| Some((200, signed(request, &compliant(request))));

fn failing(request: &Value, reason: &str) -> Vec<u8> {
    let error = json!({"code": -32603, "message": "No.", "data": {"reason": reason}});
    signed(request, &json!({"jsonrpc": "2.0", "id": request["id"], "error": error}))
}

fn denying(request: &Value, reason: &str) -> Vec<u8> {
    let mut response = compliant(request);
    response["result"]["decision"] = "deny".into();
    response["result"]["reasoning"] = "No.".into();
    response["result"]["reason_codes"] = json!([reason]);
    signed(request, &response)
}

/// Its URL, and the tool calls that it has got.
fn guardian(conduct: Conduct) -> (String, Arc<Mutex<Vec<Value>>>) {
    let calls = Arc::<Mutex<Vec<Value>>>::default();
    let kept = Arc::clone(&calls);
    let serve = move |stream: TcpStream| {
        let (mut stream, mut head) = (BufReader::new(stream), String::new());
        while !head.ends_with("\r\n\r\n") {
            stream.read_line(&mut head).ok().filter(|&read| read > 0)?;
        }
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "))?;
        let mut body = vec![0; length.parse().ok()?];
        stream.read_exact(&mut body).ok()?;
        let request: Value = serde_json::from_slice(&body).ok()?;
        let is_call = request["method"] == "steps/toolCallRequest";
        kept.lock().extend(is_call.then(|| request.clone()));
        let (status, body) = if is_call { conduct(&request) } else { ALLOWS(&request) }?;
        let head = format!("HTTP/1.1 {status} X\r\nconnection: close\r\n");
        stream
            .get_mut()
            .write_all(&[head.as_bytes(), &acs_core::framing::frame(&body)].concat())
            .ok()
    };
    (listen("http", serve), calls)
}

/// Guards a call twice with each client, and gives the permits' request ids.
async fn guard_at(urls: &str) -> Vec<Result<String, Refusal>> {
    let ((config, _), start) = (config(Posture::Deny), SessionStart::default);
    let first = Client::start(config.clone(), Http::new(urls).unwrap(), start()).await.unwrap();
    let second =
        blocking::Client::start(config, BlockingHttp::new(urls).unwrap(), start()).unwrap();
    let asynchronous = [first.guard(call()).await, first.guard(call()).await];
    let outcomes = asynchronous.into_iter().chain([second.guard(call()), second.guard(call())]);
    outcomes.map(|outcome| outcome.map(|permit| permit.request_id().to_string())).collect()
}

#[tokio::test]
async fn after_an_absence_the_same_step_goes_to_the_next_address_under_a_new_id() {
    let absences: [Conduct; 3] = [
        |_| None,
        |_| Some((502, b"Bad Gateway".to_vec())),
        |request| Some((200, failing(request, "store_failure"))),
    ];
    for conduct in absences {
        let ((absent, lost), (present, answered)) = (guardian(conduct), guardian(ALLOWS));
        let permits = guard_at(&format!("http://127.0.0.1:0/acs,{absent},{present}")).await;
        let (lost, answered) = (lost.lock(), answered.lock());
        assert_eq!((lost.len(), answered.len()), (2, 4));
        for (permit, request) in permits.into_iter().zip(answered.iter()) {
            assert_eq!(request["params"]["request_id"], permit.unwrap());
        }
        let (lost, again) = (&lost[0]["params"], &answered[0]["params"]);
        assert!(lost["request_id"] != again["request_id"] && lost["nonce"] != again["nonce"]);
        assert_eq!([&lost["payload"], &lost["metadata"]], [&again["payload"], &again["metadata"]]);
    }
}

#[tokio::test]
async fn whatever_answers_or_refuses_gets_no_second_try() {
    let answers: [Conduct; 6] = [
        |request| Some((200, denying(request, "not_store_failure"))),
        |request| Some((200, failing(request, "overloaded"))),
        |request| Some((503, failing(request, "overloaded"))),
        |request| Some((200, compliant(request).to_string().into())),
        |_| Some((403, Vec::new())),
        |_| Some((429, Vec::new())),
    ];
    for conduct in answers {
        let ((strict, asked), (lenient, never_asked)) = (guardian(conduct), guardian(ALLOWS));
        assert!(guard_at(&format!("{strict},{lenient}")).await.iter().all(Result::is_err));
        assert_eq!((asked.lock().len(), never_asked.lock().len()), (4, 0));
    }
}

#[tokio::test]
async fn a_deny_for_a_failing_store_stands_and_the_next_step_goes_elsewhere() {
    let (cut_off, _) = guardian(|request| Some((200, denying(request, "store_failure"))));
    let (sound, asked) = guardian(ALLOWS);
    for outcomes in guard_at(&format!("{cut_off},{sound}")).await.chunks(2) {
        assert!(outcomes[0].as_ref().unwrap_err().cites("store_failure") && outcomes[1].is_ok());
    }
    assert_eq!(asked.lock().len(), 2);
}

#[tokio::test]
async fn with_every_guardian_absent_each_is_tried_once_and_the_step_is_refused() {
    let ((first, at_first), (second, at_second)) = (guardian(|_| None), guardian(|_| None));
    assert!(guard_at(&format!("{first},{second}")).await.iter().all(Result::is_err));
    assert_eq!((at_first.lock().len(), at_second.lock().len()), (4, 4));
}

/// Two addresses, at the first of which a tool call times out.
#[derive(Default)]
struct Frozen(Mutex<Vec<Duration>>);

impl BlockingTransport for Frozen {
    fn kind(&self) -> Transport {
        Transport::Http
    }

    fn addresses(&self) -> usize {
        2
    }

    fn exchange(&self, message: Vec<u8>, timeout: Duration) -> Result<Reply, TransportError> {
        let (request, mut given) =
            (serde_json::from_slice::<Value>(&message).unwrap(), self.0.lock());
        given.extend((request["method"] == "steps/toolCallRequest").then_some(timeout));
        match given.len() {
            1 => Err(TransportError::Timeout),
            _ => Ok(signed(&request, &compliant(&request)).into()),
        }
    }
}

#[test]
fn each_guardian_gets_all_the_time_that_its_deadlines_count_on() {
    let (transport, (config, log)) = (Arc::new(Frozen::default()), config(Posture::Deny));
    let client = blocking::Client::start(config, Arc::clone(&transport), SessionStart::default());
    assert!(client.unwrap().guard(call()).is_ok() && log.causes().is_empty());
    assert_eq!(*transport.0.lock(), [Duration::from_secs(30); 2]);
}

#[test]
fn a_list_with_a_slip_is_refused() {
    for (urls, expected) in [
        ("https://a/acs,http://b/acs", "all https://"),
        ("http://a/acs,b:8787", "begin with"),
        ("http://a/acs,", "begin with"),
    ] {
        assert!(BlockingHttp::new(urls).unwrap_err().to_string().contains(expected), "{urls}");
        assert!(Http::new(urls).unwrap_err().to_string().contains(expected), "{urls}");
    }
}
