//! TLS and mutual TLS.

use std::fs;

use acs_client::transport::{BlockingHttp, Http, Tls};
use acs_client::wire::Transport;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use super::*;
use crate::hook::bash;
use crate::office::{approver, outcome};
use crate::{eventually, run, shell};

const SERVE: &str = "[serve.tls]\ncert_file = 'guardian.pem'\nkey_file = 'guardian.key'\n";
const MUTUAL: &str = "client_ca_file = 'ca.pem'\n";
const CLIENT: &str = "[client]\nca_file = 'ca.pem'\n";
const IDENTITY: &str = "cert_file = 'client.pem'\nkey_file = 'client.key'\n";

struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    fn new() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, uuid::Uuid::new_v4().to_string());
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    /// A certificate and its key.
    fn issue(&self) -> (String, String) {
        let (params, key) = (CertificateParams::new(["127.0.0.1".to_owned()]), KeyPair::generate());
        let key = key.unwrap();
        (params.unwrap().signed_by(&key, &self.0).unwrap().pem(), key.serialize_pem())
    }

    fn equip(&self, home: &Home) {
        fs::write(home.path("ca.pem"), self.0.pem()).unwrap();
        for name in ["guardian", "client"] {
            let (certificate, key) = self.issue();
            fs::write(home.path(&format!("{name}.pem")), certificate).unwrap();
            fs::write(home.path(&format!("{name}.key")), key).unwrap();
        }
    }

    fn home(&self, settings: &[&str]) -> Home {
        let home = Home::with(&[("acs.toml", &settings.concat())]);
        self.equip(&home);
        home
    }

    fn trusted(&self) -> Tls {
        Tls::default().trusting(self.0.pem().as_bytes()).unwrap()
    }

    fn vouching(&self, tls: Tls) -> Tls {
        let (certificate, key) = self.issue();
        tls.presenting(certificate.as_bytes(), key.as_bytes()).unwrap()
    }
}

fn start(home: &Home, server: &Server, tls: &Tls) -> Result<Agent, String> {
    let transport = BlockingHttp::with_tls(&server.url, tls).unwrap();
    Client::start(home.config(), transport, SessionStart::default()).map_err(|it| it.to_string())
}

#[test]
fn a_renewed_certificate_comes_into_force_and_a_broken_one_does_not() {
    let (old, new) = (Authority::new(), Authority::new());
    let home = old.home(&[SERVE]);
    let server = home.serve();
    let agent = start(&home, &server, &old.trusted()).unwrap();
    assert_eq!(agent.session().terms().unwrap().selected_transport, Transport::Https);
    assert!(start(&home, &server, &new.trusted()).err().unwrap().contains("UnknownIssuer"));

    fs::write(home.path("guardian.pem"), new.issue().0).unwrap();
    eventually(|| server.has_logged("guardian.key: it is not the key of the first certificate"));
    assert!(start(&home, &server, &old.trusted()).is_ok());
    new.equip(&home);
    eventually(|| start(&home, &server, &new.trusted()).is_ok());
    assert!(start(&home, &server, &old.trusted()).is_err());
}

#[tokio::test]
async fn mutual_tls_takes_only_its_own_authoritys_clients() {
    let (ours, theirs) = (Authority::new(), Authority::new());
    let home = ours.home(&[SERVE, MUTUAL]);
    let server = home.serve();
    for (tls, fault) in [
        (ours.vouching(ours.trusted()), None),
        (ours.trusted(), Some("CertificateRequired")),
        (theirs.vouching(ours.trusted()), Some("UnknownCA")),
    ] {
        let transport = Http::with_tls(&server.url, &tls).unwrap();
        let started = acs_client::Client::start(home.config(), transport, SessionStart::default());
        assert_eq!(started.await.is_ok(), fault.is_none());
        match start(&home, &server, &tls) {
            Ok(agent) => assert!(fault.is_none() && agent.guard(shell("ls")).is_ok()),
            Err(refusal) => assert!(refusal.contains(fault.unwrap()), "{refusal}"),
        }
    }
    eventually(|| server.has_logged("tls_handshake"));

    fs::write(home.path("ca.pem"), theirs.0.pem()).unwrap();
    eventually(|| start(&home, &server, &theirs.vouching(ours.trusted())).is_ok());
    assert!(start(&home, &server, &ours.vouching(ours.trusted())).is_err());
}

#[test]
fn every_command_that_reaches_a_guardian_presents_the_certificate() {
    let home = Authority::new().home(&[SERVE, MUTUAL, CLIENT, IDENTITY]);
    let (token, server) = (approver(&home, &["ann"]), home.serve());
    let call = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"run","arguments":{"command":"rm -rf ~"}}}"#;
    let commands: [(&[&str], &str, &str); 4] = [
        (&["hook", "claude-code"], &bash("rm -rf ~"), "recursive_delete_outside_project"),
        (&["mcp", "--", "/bin/cat"], &format!("{call}\n"), "recursive_delete_outside_project"),
        (&["doctor", "--root", home.0.path().to_str().unwrap()], "", "its answer verifies"),
        (&["halt", "--agent", "nobody"], "", "`nobody`"),
    ];
    let said = |arguments: &[&str], input: &str| {
        let mut command = home.command(arguments);
        command.env("ACS_GUARDIAN_URL", &server.url).env("ACS_APPROVER_TOKEN", &token);
        let output = run(command, input);
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    for (arguments, input, expected) in commands {
        let said = said(arguments, input);
        assert!(said.contains(expected), "{arguments:?}: {said}");
    }
    fs::write(home.path("acs.toml"), CLIENT).unwrap();
    for (arguments, input, _) in commands {
        let said = said(arguments, input);
        assert!(said.contains("CertificateRequired"), "{arguments:?}: {said}");
    }
}

#[test]
fn a_byte_order_mark_hides_no_key_or_certificate() {
    let home = Authority::new().home(&[SERVE, MUTUAL, CLIENT, IDENTITY]);
    let marked = |name: &str| format!("\u{feff}{}", fs::read_to_string(home.path(name)).unwrap());
    for name in ["guardian.pem", "guardian.key", "client.pem", "client.key"] {
        fs::write(home.path(name), marked(name)).unwrap();
    }
    fs::write(home.path("ca.pem"), Authority::new().0.pem() + marked("ca.pem").as_str()).unwrap();
    let server = home.serve();
    let mut hook = home.command(&["hook", "claude-code"]);
    hook.env("ACS_GUARDIAN_URL", &server.url);
    let said = String::from_utf8(run(hook, &bash("rm -rf ~")).stdout).unwrap();
    assert!(said.contains("recursive_delete_outside_project"), "{said}");
}

#[test]
fn the_probes_port_needs_no_certificate_and_takes_no_step() {
    let free = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let probes = format!("[serve]\nprobes_listen = '{free}'\n");
    let home = Authority::new().home(&[&probes, SERVE, MUTUAL]);
    let _server = home.serve();
    let paths = ["/healthz", "/readyz", "/metrics", "/acs", "/operator/v1/halts"];
    assert_eq!(paths.map(|path| get(&free.to_string(), path).0), [200, 200, 200, 404, 404]);
}

#[test]
fn a_wrong_file_is_named_with_its_fault() {
    let authority = Authority::new();
    let (certificate, key) = authority.issue();
    let garbled = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    let (serve, halt): (&[&str], &[&str]) =
        (&["serve", "--listen", "127.0.0.1:0"], &["halt", "--all", "--url", "https://127.0.0.1:0"]);
    for (arguments, file, text, expected) in [
        (serve, "guardian.pem", None, "guardian.pem: No such file"),
        (serve, "guardian.pem", Some(&*key), "guardian.pem: it holds no certificate"),
        (serve, "guardian.pem", Some(garbled), "guardian.pem: its first certificate cannot be"),
        (serve, "guardian.key", Some(&*certificate), "guardian.key: it holds no unencrypted"),
        (serve, "guardian.key", Some(&*key), "guardian.key: it is not the key"),
        (serve, "ca.pem", Some(""), "ca.pem: it holds no certificate"),
        (serve, "ca.pem", Some(garbled), "ca.pem: it holds a malformed certificate"),
        (halt, "ca.pem", Some(""), "`client.ca_file` cannot be used: there is no certificate"),
        (halt, "client.key", Some(&*key), "the key is not that of the first certificate"),
        (halt, "client.key", None, "cannot read client.key"),
    ] {
        let home = authority.home(&[SERVE, MUTUAL, CLIENT, IDENTITY]);
        fs::remove_file(home.path(file)).unwrap();
        text.inspect(|text| fs::write(home.path(file), text).unwrap());
        let mut command = home.command(arguments);
        command.env("ACS_APPROVER_TOKEN", "any");
        let complaint = outcome(run(command, "")).unwrap_err();
        assert!(complaint.contains(expected) && !complaint.contains("BEGIN"), "{complaint}");
    }
}
