use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use acs_client::transport::{BlockingHttp, BlockingSocket, Http, InProcess, Stream};
use acs_client::wire::{Posture, SessionStart, UserMessage};
use acs_client::{Client, blocking};
use serde_json::Value;

use crate::{call, compliant, config, signed};

/// Answers framed requests, or HTTP ones after `status_line`. Before it answers a user message,
/// it calls `release`.
fn converse(stream: impl Read + Write, status_line: &str, release: &dyn Fn()) -> Option<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            stream.read_line(&mut header).ok().filter(|&read| read > 0)?;
        }
        let mut body = vec![
            0;
            header.to_lowercase().lines().find_map(|line| line
                .strip_prefix("content-length: ")?
                .parse()
                .ok())?
        ];
        stream.read_exact(&mut body).ok()?;
        let request: Value = serde_json::from_slice(&body).ok()?;
        if request["method"] == "steps/userMessage" {
            release();
        }
        let answer = acs_core::framing::frame(&signed(&request, &compliant(&request)));
        stream.get_mut().write_all(&[status_line.as_bytes(), &answer].concat()).ok()?;
    }
}

const OK: &str = "HTTP/1.1 200 OK\r\n";

pub(crate) fn listen(
    scheme: &str,
    serve: impl Fn(std::net::TcpStream) -> Option<()> + Clone + Send + 'static,
) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("{scheme}://{}/acs", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let serve = serve.clone();
            thread::spawn(move || serve(stream));
        }
    });
    url
}

#[tokio::test(flavor = "multi_thread")]
async fn a_slow_answer_times_out_and_is_never_taken_for_the_next() {
    // The made-up Guardian gives user messages 50 ms, and answers them only once this is unlocked.
    let gate = Arc::new(parking_lot::Mutex::new(()));
    let wait = {
        let gate = Arc::clone(&gate);
        move || drop(gate.lock())
    };
    let url = listen("http", {
        let wait = wait.clone();
        move |stream| converse(stream, OK, &wait)
    });
    let folder = tempfile::tempdir().unwrap();
    let listener = UnixListener::bind(folder.path().join("s")).unwrap();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let wait = wait.clone();
            thread::spawn(move || converse(stream, "", &wait));
        }
    });
    let socket = BlockingSocket::new(folder.path().join("s"));
    let stream = Stream::socket(folder.path().join("s")).unwrap();

    let ((config, log), start) = (config(Posture::Deny), SessionStart::default);
    let http = Client::start(config.clone(), Http::new(&url).unwrap(), start()).await.unwrap();
    let framed = Client::start(config.clone(), stream.clone(), start()).await.unwrap();
    let blocking_http =
        blocking::Client::start(config.clone(), BlockingHttp::new(&url).unwrap(), start()).unwrap();
    let blocking_framed = blocking::Client::start(config.clone(), stream, start()).unwrap();
    let blocking_socket = blocking::Client::start(config.clone(), socket, start()).unwrap();
    let silent = Client::resume(config, InProcess(|_| std::future::pending()), http.session());

    let runtime = tokio::runtime::Handle::current();
    tokio::task::block_in_place(|| {
        let (_held, hi) = (gate.lock(), || UserMessage::text("hi"));
        assert!(
            runtime.block_on(http.guard(hi())).is_err()
                && runtime.block_on(framed.guard(hi())).is_err()
        );
        assert!(blocking_http.guard(hi()).is_err() && blocking_framed.guard(hi()).is_err());
        assert!(blocking_socket.guard(hi()).is_err());
        assert!(runtime.block_on(silent.guard(hi())).is_err());
    });
    assert!(http.guard(call()).await.is_ok() && framed.guard(call()).await.is_ok());
    assert!(blocking_http.guard(call()).is_ok() && blocking_framed.guard(call()).is_ok());
    assert!(blocking_socket.guard(call()).is_ok());
    assert_eq!(log.causes(), vec![("timeout".to_owned(), false); 6]);
}

#[tokio::test(flavor = "multi_thread")]
async fn https_needs_a_certificate_that_is_trusted() {
    let certify = || rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let (own, strangers) = (certify(), certify().cert.pem());
    let private = rustls::pki_types::PrivateKeyDer::Pkcs8(own.signing_key.serialize_der().into());
    let tls = Arc::new(
        rustls::ServerConfig::builder_with_provider(
            rustls::crypto::aws_lc_rs::default_provider().into(),
        )
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![own.cert.der().clone()], private)
        .unwrap(),
    );
    let url = listen("https", move |stream| {
        converse(
            rustls::StreamOwned::new(rustls::ServerConnection::new(Arc::clone(&tls)).ok()?, stream),
            OK,
            &|| (),
        )
    });

    for (pem, is_trusted) in [(own.cert.pem(), true), (strangers, false)] {
        let (config, _) = config(Posture::Deny);
        let started = Client::start(
            config.clone(),
            Http::trusting(&url, pem.as_bytes()).unwrap(),
            SessionStart::default(),
        )
        .await;
        assert_eq!(started.is_ok(), is_trusted);
        let started = blocking::Client::start(
            config,
            BlockingHttp::trusting(&url, pem.as_bytes()).unwrap(),
            SessionStart::default(),
        );
        assert_eq!(started.is_ok(), is_trusted);
    }
}

#[test]
fn an_address_without_a_scheme_is_explained() {
    assert!(BlockingHttp::new("127.0.0.1:8787").unwrap_err().to_string().contains("http://"));
    assert!(Http::new("localhost:8787").unwrap_err().to_string().contains("http://"));
}

#[tokio::test]
async fn a_shared_transport_still_signs_in_its_own_way() {
    use acs_client::session::Outgoing;
    use acs_client::transport::{Reply, Transport, TransportError};

    struct WithoutSigner;

    impl Transport for WithoutSigner {
        async fn sign(&self, _: Outgoing) -> Result<Vec<u8>, TransportError> {
            Err(TransportError::Unsendable("the signer is away".to_owned()))
        }

        fn kind(&self) -> acs_client::wire::Transport {
            acs_client::wire::Transport::Stdio
        }

        async fn exchange(&self, _: Vec<u8>, _: Duration) -> Result<Reply, TransportError> {
            Err(TransportError::Timeout)
        }
    }

    let (config, _) = config(Posture::Deny);
    let started = Client::start(config, Arc::new(WithoutSigner), SessionStart::default()).await;
    let refusal = started.err().unwrap().to_string();
    assert!(refusal.contains("the signer is away"), "{refusal}");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_socket_that_accepts_nobody_times_out_even_when_its_queue_is_full() {
    use acs_client::transport::{BlockingTransport, TransportError};

    let folder = tempfile::tempdir().unwrap();
    let frozen = tokio::net::UnixSocket::new_stream().unwrap();
    frozen.bind(folder.path().join("s")).unwrap();
    let _listener = frozen.listen(1).unwrap();
    let socket = BlockingSocket::new(folder.path().join("s"));
    for _ in 0..4 {
        let reply = socket.exchange(b"{}".to_vec(), Duration::from_millis(20));
        assert_eq!(reply.err(), Some(TransportError::Timeout));
    }
}
