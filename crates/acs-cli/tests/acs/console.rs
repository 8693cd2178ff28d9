//! The console's files, and `acs console`.

use std::io::{BufRead as _, BufReader};
use std::os::unix::fs::PermissionsExt as _;
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::json;

use crate::api::Api;
use crate::hook::{bash, before, decision};
use crate::office::{Office, RULES, approver};
use crate::{Home, Server};

#[test]
fn every_file_is_served_as_it_is_written_under_a_strict_policy() {
    let office = Office::new("");
    let api = office.api("");
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../acs-guardian/src/console/web");
    let files = walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap);
    for file in files.filter(|file| file.file_type().is_file()) {
        let name = file.path().strip_prefix(folder).unwrap().display().to_string();
        let response =
            api.raw("GET", &format!("/console/{}", name.replace("index.html", "")), &[], "");
        assert_eq!(*response.body(), std::fs::read_to_string(file.path()).unwrap(), "{name}");
        let policy = response.headers()["content-security-policy"].to_str().unwrap();
        for needed in ["default-src 'none'", "frame-ancestors 'none'", "trusted-types 'none'"] {
            assert!(policy.contains(needed) && !policy.contains("unsafe"), "{policy}");
        }
    }
    assert_eq!(api.raw("GET", "/console/../mod.rs", &[], "").status(), 404);
    assert_eq!(api.raw("GET", "/", &[], "").headers()["location"], "console/");

    // No other origin is let in, and nothing is handed out that a browser would send by itself.
    let bearer = format!("Bearer {}", office.token);
    let headers = [("origin", "http://other.example"), ("authorization", bearer.as_str())];
    for method in ["OPTIONS", "POST"] {
        let response = api.raw(method, "/operator/v1/sign-in", &headers, "");
        let names = Vec::from_iter(response.headers().keys().map(|name| name.as_str()));
        assert!(
            !names.iter().any(|name| name.starts_with("access-control") || *name == "set-cookie")
        );
        assert_eq!(response.headers()["cache-control"], "no-store");
    }
}

#[test]
fn a_home_whose_guardian_has_no_port_gets_a_console_where_the_link_only_looks_and_halts() {
    let home = Home::with(&[("policy/rules.rego", RULES)]);
    let token = approver(&home, &["bo", "--group", "finance"]);
    let pay = before("pay", json!({"amount": 1}));
    assert_eq!(decision(&home, &pay), "deny");

    let mut command = home.command(&["console", "--no-open"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let link = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let mut console = Server { child, url: link.clone(), log: Default::default() };
    let (origin, key) = link.split_once("/console/#key=").unwrap();
    let door = home
        .path(&format!("data/console-{}.html", origin.strip_prefix("http://127.0.0.1:").unwrap()));
    assert_eq!(door.metadata().unwrap().permissions().mode() & 0o077, 0);

    let (owner, bo) = (Api::new(origin, key), Api::new(origin, &token));
    assert_eq!(Api::new(origin, "").send("GET", "/records", "").0, 401);
    assert_eq!(owner.search("rule=pay").len(), 1);
    let rebound = [("host", "other.example"), ("authorization", bo.authorization.as_str())];
    assert_eq!(owner.raw("GET", "/operator/v1/me", &rebound, "").status(), 421);
    assert_eq!(owner.raw("POST", "/acs", &[], "{}").status(), 404);

    let approve = format!(
        "/approvals/{}/approve",
        owner.get("/approvals")["approvals"][0]["id"].as_str().unwrap()
    );
    assert_eq!(
        [approve.as_str(), "/sign-in"].map(|route| owner.send("POST", route, "").0),
        [401; 2]
    );
    assert_eq!(bo.send("POST", &approve, "").0, 200);
    assert_ne!(decision(&home, &pay), "deny");

    let all = r#"{"target": "all"}"#;
    assert_eq!(["/halt", "/resume"].map(|route| owner.send("POST", route, all).0), [200, 401]);
    assert_eq!(decision(&home, &bash("ls")), "deny");
    assert_eq!(bo.send("POST", "/resume", all).0, 200);
    assert_ne!(decision(&home, &bash("ls")), "deny");

    let ticket = bo.send("POST", "/sign-in", "").1["ticket"].as_str().unwrap().to_owned();
    assert_eq!(Api::new(origin, &ticket).get("/me")["name"], "bo");
    console.signal(Signal::INT);
    assert!(console.child.wait().unwrap().success() && !door.exists());

    // Whoever takes the port next is sent the ticket, and can do nothing with it.
    let server = home.serve();
    let status =
        |token: &str| Api::new(server.url.trim_end_matches("/acs"), token).send("GET", "/me", "").0;
    assert_eq!((status(&ticket), status(&token)), (401, 200));
}

#[test]
fn another_guardians_console_is_only_pointed_at_and_only_over_a_private_way() {
    let (home, link) = (Home::new(), ["console", "--no-open", "--url"]);
    let printed = home.succeed(&[&link[..], &["https://guardian.example/team/acs"]].concat(), "");
    assert_eq!(printed, "https://guardian.example/team/console/\n");
    assert_eq!(
        home.run(&[&link[..], &["http://guardian.example"]].concat(), "").status.code(),
        Some(2)
    );
}
