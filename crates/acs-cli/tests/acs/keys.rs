use std::fs;
use std::io::{Read as _, Write as _};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::{Home, Server, eventually};

/// The entry that a `keys` command reports last.
fn keys(home: &Home, arguments: &[&str]) -> Value {
    serde_json::from_str(
        home.succeed(&[&["keys", "--json"], arguments].concat(), "").lines().last().unwrap(),
    )
    .unwrap()
}

fn id(entry: &Value) -> &str {
    entry["id"].as_str().unwrap()
}

/// Has `truster` trust the public part of one of `owner`'s keys.
fn trust(truster: &Home, owner: &Home, key: &str, how: &[&str]) {
    fs::write(owner.path("public.pem"), owner.succeed(&["keys", "export", key], "")).unwrap();
    assert_eq!(
        id(&keys(truster, &[&["trust", owner.path("public.pem").to_str().unwrap()], how].concat())),
        key
    );
}

fn is_allowed(home: &Home, server: &Server) -> bool {
    let event = json!({"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Bash", "tool_input": {"command": "ls"}});
    home.succeed(&["hook", "claude-code", "--url", &server.url], &event.to_string()).is_empty()
}

fn published(server: &Server) -> String {
    let mut stream = TcpStream::connect(
        server.url.strip_prefix("http://").unwrap().strip_suffix("/acs").unwrap(),
    )
    .unwrap();
    stream.write_all(b"GET /keys HTTP/1.0\r\n\r\n").unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    answer.split_once("\r\n\r\n").unwrap().1.to_owned()
}

fn sessions(home: &Home) -> usize {
    home.log(&[]).iter().filter(|record| record["method"] == "steps/sessionStart").count()
}

#[test]
fn two_homes_share_no_secret_and_rotate_both_keys_within_one_session() {
    let (guardian, agent) = (Home::new(), Home::new());
    let server = guardian.serve();
    assert!(!is_allowed(&agent, &server));

    let sign_with = |key: &Value| {
        trust(&guardian, &agent, id(key), &["--as", "agent", "--principal", "laptop"]);
        fs::write(agent.path("acs.toml"), format!("[client]\nkey_id = \"{}\"", id(key))).unwrap();
    };
    let agents = keys(&agent, &["generate", "--algorithm", "ml-dsa-65+ecdsa-p256"]);
    sign_with(&agents);
    fs::write(agent.path("keys.json"), published(&server)).unwrap();
    let guardians =
        keys(&agent, &["trust", agent.path("keys.json").to_str().unwrap(), "--as", "guardian"]);
    eventually(|| is_allowed(&agent, &server));

    let (agents_next, guardians_next) =
        (keys(&agent, &["rotate", id(&agents)]), keys(&guardian, &["rotate"]));
    eventually(|| published(&server).contains(id(&guardians_next)));
    assert!(is_allowed(&agent, &server));
    trust(&agent, &guardian, id(&guardians_next), &["--as", "guardian"]);
    sign_with(&agents_next);
    keys(&guardian, &["revoke", id(&agents)]);
    keys(&guardian, &["revoke", id(&guardians)]);
    eventually(|| published(&server).contains("revoked_at"));
    assert!(is_allowed(&agent, &server));
    assert_eq!(sessions(&guardian), 1);
    assert_eq!(guardian.log(&[]).pop().unwrap()["principal"], "laptop");

    keys(&guardian, &["revoke", id(&agents_next)]);
    eventually(|| !is_allowed(&agent, &server));
}

#[test]
fn the_homes_secret_rotates_and_a_revoked_guardian_key_does_not_bring_it_back() {
    let home = Home::new();
    let server = home.serve();
    assert!(is_allowed(&home, &server));
    let own = keys(&home, &["list"]);
    let next = keys(&home, &["rotate", "local"]);
    assert!(is_allowed(&home, &server));
    // A key whose file has gone must not hold up the revocation of another.
    fs::remove_file(
        keys(&home, &["generate", "--algorithm", "ML-DSA-44"])["file"].as_str().unwrap(),
    )
    .unwrap();
    assert_eq!(id(&keys(&home, &["export"])), id(&own));
    keys(&home, &["revoke", "local"]);
    eventually(|| is_allowed(&home, &server));
    assert_eq!(
        (
            &home.log(&[]).pop().unwrap()["request"]["params"]["signature"]["key_id"],
            sessions(&home)
        ),
        (&next["id"], 1)
    );

    trust(&home, &home, id(&own), &["--as", "guardian"]);
    assert!(is_allowed(&home, &server));
    keys(&home, &["revoke", id(&own)]);
    assert!(!is_allowed(&home, &server));
}

#[test]
fn private_material_is_never_printed_and_mistakes_are_named() {
    let (home, other) = (Home::with(&[]), Home::with(&[]));
    let own = keys(&home, &["list"]);
    let private = own["file"].as_str().unwrap();
    assert_eq!(id(&keys(&other, &["import", private])), id(&own));
    fs::write(home.path("public.pem"), home.succeed(&["keys", "export"], "")).unwrap();
    let public = home.path("public.pem").display().to_string();
    keys(&other, &["revoke", id(&own)]);

    let mut printed =
        home.succeed(&["keys", "list"], "") + &home.succeed(&["keys", "list", "--json"], "");
    for (home, arguments, expected) in [
        (&home, vec!["export", "local"], "no public part"),
        (&home, vec!["trust", private, "--as", "agent"], "private"),
        (&home, vec!["import", &public], "public"),
        (&home, vec!["trust", &public, "--as", "agent", "--id", "../x"], "letters, digits"),
        (&home, vec!["trust", &public, "--as", "agent", "--id", "local"], "another key has the id"),
        (&home, vec!["revoke", "nothing"], "there is no key"),
        (&other, vec!["trust", &public, "--as", "agent", "--id", "new-name"], "is revoked"),
    ] {
        let output = home.run(&[&["keys"], &arguments[..]].concat(), "");
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(2) && error.contains(expected),
            "{arguments:?}: {error}"
        );
        printed += &error;
    }
    let secrets = fs::read_to_string(private).unwrap()
        + &fs::read_to_string(home.path("keys/local.secret")).unwrap();
    assert!(secrets.lines().filter(|line| line.len() > 40).all(|line| !printed.contains(line)));
}

#[test]
fn the_standards_own_variables_choose_the_signing_key() {
    let home = Home::with(&[("seed", &format!("{}\n", "07".repeat(32)))]);
    let mut serve = home.command(&["serve", "--listen", "127.0.0.1:0"]);
    serve
        .envs([("ACS_RESPONSE_SIGNING", "ML-DSA-65"), ("ACS_GUARDIAN_KEY_ID", "lab-1")])
        .env("ACS_GUARDIAN_SIGNING_KEY_FILE", home.path("seed"));
    let server = Server::start(serve);
    assert!(!is_allowed(&home, &server));
    fs::write(home.path("keys.json"), published(&server)).unwrap();
    assert_eq!(
        home.succeed(
            &["keys", "trust", home.path("keys.json").to_str().unwrap(), "--as", "guardian"],
            ""
        )
        .lines()
        .count(),
        2
    );
    assert!(is_allowed(&home, &server));
    assert!(
        fs::read_to_string(home.path("data/heads.jsonl")).unwrap().contains(r#""key_id":"lab-1""#)
    );
}

#[test]
fn a_revocation_says_that_it_does_not_reach_replicas() {
    let home = Home::new();
    home.succeed(&["keys", "approver", "bo"], "");
    for id in ["bo", "local"] {
        let output = home.run(&["keys", "revoke", id], "");
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && said.contains("revoke it at each"), "{said}");
    }
}

#[test]
fn the_doctor_waits_for_a_rotation_and_tells_whose_key_is_wrong() {
    let (home, stranger) = (Home::new(), Home::new());
    let _server = home.serve();
    let diagnosis = || {
        let output = home.run(&["doctor", "--root", home.path("").to_str().unwrap()], "");
        String::from_utf8(output.stdout).unwrap()
    };
    let new = keys(&home, &["rotate"]);
    trust(&home, &home, id(&new), &["--as", "guardian"]);
    let said = diagnosis();
    assert!(said.contains("ok    key:"), "{said}");

    trust(&home, &stranger, id(&keys(&stranger, &["generate"])), &["--as", "guardian"]);
    keys(&home, &["revoke", id(&new)]);
    let said = diagnosis();
    assert!(said.contains("FAIL  key: the Guardian signs with no key that is trusted"), "{said}");
}
