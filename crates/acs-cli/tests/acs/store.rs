use std::fs;
use std::os::unix::fs::PermissionsExt as _;

use acs_client::blocking::Client;
use acs_client::wire::SessionStart;
use serde_json::json;

use crate::hook::{bash, event, hook};
use crate::{Home, Server, shell};

#[test]
fn a_backup_of_a_running_guardian_is_whole_private_and_never_overwritten() {
    let home = Home::new();
    let server = home.serve();
    let client = Client::start(home.config(), server.transport(), SessionStart::default()).unwrap();
    assert!(client.guard(shell("cargo test")).is_ok());
    let backup = home.path("backup.db").display().to_string();

    assert!(home.succeed(&["store", "copy", &backup], "").contains("with 2 records"));
    assert_eq!(home.log(&["--store", &backup]), home.log(&[]));
    assert_eq!(fs::metadata(&backup).unwrap().permissions().mode() & 0o777, 0o600);
    if cfg!(feature = "audit") {
        home.succeed(&["audit", "verify", "--store", &backup], "");
    }

    assert!(client.guard(shell("cargo build")).is_ok());
    let refused = home.run(&["store", "copy", &backup], "");
    assert_eq!(refused.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("is not overwritten"));
    assert_eq!(home.log(&["--store", &backup]).len(), 2);
}

#[test]
fn a_database_that_cannot_be_reached_is_named_without_its_password() {
    let home = Home::new();
    // No server can listen on port 0.
    let url = "postgres://ann:hunter2@127.0.0.1:0/acs";
    for command in
        [&["serve", "--stdio"][..], &["log"], &["halt", "--all"], &["store", "copy", "x"]]
    {
        let output = home.run(&[command, &["--store", url]].concat(), "");
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2), "{said}");
        assert!(said.contains("cannot open the store postgres://ann@127.0.0.1:0/acs"), "{said}");
        assert!(!said.contains("hunter2"), "{said}");
    }
}

#[test]
fn commands_go_to_the_store_that_the_guardian_was_given() {
    let home = Home::new();
    let [given, backup] = ["given.db", "backup.db"].map(|it| home.path(it).display().to_string());
    let server =
        Server::start(home.command(&["serve", "--listen", "127.0.0.1:0", "--store", &given]));
    Client::start(home.config(), server.transport(), SessionStart::default()).unwrap();
    assert!(home.succeed(&["store", "copy", &backup], "").contains(&given));
    assert_eq!(home.log(&[]).len(), 1);
    drop(server);

    // As a replica leaves it. No server can listen on port 0.
    let database = "postgres://ann@127.0.0.1:0/acs";
    fs::write(home.path("data/acs.lock"), database).unwrap();
    for command in [&["halt", "--all"][..], &["log"], &["store", "copy", &backup]] {
        let said = String::from_utf8(home.run(command, "").stderr).unwrap();
        assert!(said.contains(&format!("cannot open the store {database}")), "{said}");
    }
    assert!(!home.path("data/acs.db").exists());
}

#[test]
fn a_lost_store_is_refused_until_somebody_starts_afresh() {
    let home = Home::new();
    let (store, marker) = (home.path("data/acs.db"), home.path("data/had-acs.db.marker"));
    let advice = "to start afresh remove";
    let assert_refused = || {
        for command in [&["serve", "--stdio"][..], &["log"], &["halt", "--all"]] {
            let output = home.run(command, "");
            let said = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.code() == Some(2) && said.contains(advice), "{said}");
        }
    };
    home.succeed(&["halt", "--all"], "");
    for left in ["", "S"] {
        fs::write(&store, left).unwrap();
        assert_refused();
    }
    fs::remove_file(&store).unwrap();
    assert_refused();

    let blocked = hook(&home, &bash("ls")).to_string();
    assert!(blocked.contains("deny") && blocked.contains(advice), "{blocked}");
    assert!(hook(&home, &event("Stop", json!({})))["decision"].is_null());

    fs::remove_file(marker).unwrap();
    home.succeed(&["serve", "--stdio"], "");
    fs::remove_dir_all(home.path("data")).unwrap();
    home.succeed(&["serve", "--stdio"], "");
}
