use std::fs;
use std::os::unix::fs::PermissionsExt as _;

use acs_client::blocking::Client;
use acs_client::wire::SessionStart;
use serde_json::{Value, json};

use crate::{Home, shell};

#[test]
#[cfg(all(feature = "inspect-dynamic", feature = "provenance"))]
fn the_demo_shows_every_disposition_and_profile_and_leaves_the_real_home_alone() {
    let home = Home::new();
    let report: Value = serde_json::from_str(&home.succeed(&["demo", "--json"], "")).unwrap();
    let decisions: Vec<_> = report["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| step["decision"].as_str().unwrap())
        .collect();
    assert_eq!(
        decisions.join(" "),
        "allow allow allow allow deny modify ask allow ask allow allow defer allow modify \
         allow allow allow ask allow deny allow"
    );
    let shown = report["profiles"].as_object().unwrap().len();
    assert_eq!(shown, acs_client::profiles::compiled().len());
    assert_eq!(report["verified"], true);
    assert!(home.succeed(&["demo"], "").contains("Record verified"));
    assert!(!home.path("").exists());
}

#[test]
fn the_home_is_private_and_init_never_overwrites() {
    let home = Home::with(&[("acs.toml", "# mine\n")]);
    let secret = fs::read(home.path("keys/local.secret")).unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(&home.succeed(&["init", "--json"], "")).unwrap()["created"],
        json!([])
    );
    assert_eq!(
        (
            fs::read(home.path("keys/local.secret")).unwrap(),
            fs::read(home.path("acs.toml")).unwrap()
        ),
        (secret, b"# mine\n".to_vec())
    );

    let _server = home.serve();
    for name in [
        "",
        "acs.toml",
        "keys",
        "keys/local.secret",
        "policy",
        "data",
        "data/acs.db",
        "data/acs.db-wal",
        "data/acs.sock",
    ] {
        assert_eq!(
            fs::metadata(home.path(name)).unwrap().permissions().mode() & 0o077,
            0,
            "{name}"
        );
    }
}

#[test]
fn the_log_filters_and_keeps_an_agents_text_from_the_terminal() {
    let home = Home::new();
    assert_eq!(home.log(&[]), Vec::<Value>::new());
    let server = home.serve();
    let [first, second] = [(); 2].map(|()| {
        Client::start(home.config(), server.transport(), SessionStart::default()).unwrap()
    });
    assert!(first.guard(shell("rm -rf /etc; echo '\u{1b}[2J\nallow'")).is_err());
    assert!(second.guard(shell("ls")).is_ok() && first.guard(shell("pwd")).is_ok());

    let text = home.succeed(&["log", "--decision", "deny"], "");
    assert_eq!(text.lines().count(), 2, "{text}");
    assert!(
        text.contains(r"deny    toolCallRequest  Bash rm -rf /etc; echo '\u{1b}[2J\nallow'")
            && !text.contains('\u{1b}'),
        "{text}"
    );

    let command = |record: &Value| {
        record["request"]["params"]["payload"]["arguments"]["command"]["value"].clone()
    };
    let start = format!("{:.13}", first.session().id());
    assert_eq!(home.log(&["--session", &start]).len(), 3);
    assert_eq!(home.log(&["--last", "2"]).iter().map(command).collect::<Vec<_>>(), ["ls", "pwd"]);
    assert_eq!(
        home.log(&["--session", &start, "--decision", "allow", "--last", "1"])
            .iter()
            .map(command)
            .collect::<Vec<_>>(),
        ["pwd"]
    );
    assert_eq!(home.run(&["log", "--session", "zz"], "").status.code(), Some(2));
}

#[test]
fn a_reader_that_stops_early_does_not_turn_a_finding_into_a_success() {
    let home = Home::with(&[("policy/bad.rego", "not Rego\n")]);
    for arguments in [
        &["policy", "check"][..],
        &["policy", "test", "--pack", "keys"],
        #[cfg(feature = "audit")]
        &["audit", "verify", "policy/bad.rego"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status = home.command(arguments).current_dir(home.path("")).stdout(writer).status();
        assert_eq!(status.unwrap().code(), Some(1), "{arguments:?}");
    }
}
