use acs_client::blocking::Client;
use acs_client::profiles::inspect::{Inventory, Part};
use acs_client::wire::{McpServerFields, SessionStart};
use serde_json::Value;

use crate::Home;

const NAME: &str = "Files\u{1b}[2J\u{9b}\n";
const RULES: &str = r#"package acs
deny contains "banned" if input.session.agbom.components[_].version == "6""#;

fn at_version(version: &str) -> Inventory {
    let server = Part::new("files", McpServerFields { tools: Vec::new() });
    let server = server.name(NAME).version(version).endpoint("https://example.com/mcp");
    Inventory::builder("tester").with(server).build().unwrap()
}

/// A home with one session, whose server went from version 1 to 2 and was denied 6.
fn upgraded() -> (Home, String) {
    let home = Home::with(&[("policy/own.rego", RULES)]);
    let server = home.serve();
    let mut config = home.config().with_inventory(at_version("1"));
    config.profiles = acs_client::profiles::compiled();
    let mut client = Client::start(config, server.transport(), SessionStart::default()).unwrap();
    client.set_inventory(at_version("2")).unwrap();
    assert!(client.set_inventory(at_version("6")).is_err());
    (home, client.session().id().to_string())
}

fn is_plain(text: &str) -> bool {
    !text.contains(['\u{1b}', '\u{9b}'])
}

#[test]
fn the_latest_allowed_inventory_is_exported_in_each_format() {
    let (home, session) = upgraded();
    let export = |rest: &[&str]| {
        home.succeed(&[&["agbom", "export", "--session", &session, "--format"], rest].concat(), "")
    };
    let text = export(&["cyclonedx"]);
    assert!(is_plain(&text) && text == export(&["cyclonedx"]));
    assert_eq!(serde_json::from_str::<Value>(&text).unwrap()["services"][0]["version"], "2");
    let text = export(&["spdx"]);
    assert!(is_plain(&text) && serde_json::from_str::<Value>(&text).unwrap()["@graph"].is_array());
    let exported: Inventory = serde_json::from_str(&export(&["canonical"])).unwrap();
    let mut files = exported.get("files").unwrap().clone();
    assert_eq!(files.registration_provenance.take().is_some(), cfg!(feature = "provenance"));
    assert_eq!(Some(&files), at_version("2").get("files"));

    let files = export(&["swid", "--out", home.path("tags").to_str().unwrap()]);
    let tags: Vec<_> = files.lines().map(|file| std::fs::read_to_string(file).unwrap()).collect();
    assert!(tags.len() == 2 && tags[1].contains(r#"tagId="files""#), "{tags:?}");
}

#[test]
fn changes_are_shown_and_past_versions_are_found() {
    let (home, session) = upgraded();
    let diff = home.run(&["agbom", "diff", &session], "");
    let text = String::from_utf8(diff.stdout).unwrap();
    assert_eq!(diff.status.code(), Some(1));
    assert!(is_plain(&text) && text.ends_with("    version: \"1\" -> \"2\"\n"), "{text}");
    home.succeed(&["agbom", "diff", &session, &session, "--json"], "");

    let text = home.succeed(&["agbom", "search", "FILES", "--type", "mcp_server"], "");
    assert!(is_plain(&text) && text.lines().count() == 2, "{text}");
    let found = home.succeed(&["agbom", "search", "files", "--version", "1", "--json"], "");
    assert_eq!(serde_json::from_str::<Value>(&found).unwrap()["session_id"], *session);
    let diff = home.run(&["agbom", "diff", &session, "--json"], "").stdout;
    assert!(is_plain(&found) && is_plain(str::from_utf8(&diff).unwrap()));
    assert_eq!(
        serde_json::from_slice::<Value>(&diff).unwrap()["changed"][0]["after"]["name"],
        NAME
    );
    assert_eq!(home.run(&["agbom", "search", "--version", "6"], "").status.code(), Some(1));
}

#[test]
fn the_settings_ban_components_and_swaps_and_only_then_need_an_inventory() {
    let settings = "[policy]\ncomponents.banned_mcp_servers = ['files*@6']\n\
        rules.component_swapped = 'deny'";
    let home = Home::with(&[("acs.toml", settings)]);
    let server = home.serve();
    let start = |inventory| {
        let mut config = home.config().with_inventory(inventory);
        config.profiles = acs_client::profiles::compiled();
        Client::start(config, server.transport(), SessionStart::default())
    };
    assert!(start(at_version("6")).err().unwrap().cites("component_banned"));
    let mut client = start(at_version("1")).unwrap();
    assert!(client.set_inventory(at_version("2")).unwrap_err().cites("component_swapped"));
    assert!(client.guard(crate::shell("ls")).is_ok());
    client.set_inventory(Inventory::builder("tester").build().unwrap()).unwrap();
    client.set_inventory(at_version("1")).unwrap();

    let unlisted = Client::start(home.config(), server.transport(), SessionStart::default());
    assert!(unlisted.err().unwrap().cites("profile_required"));
}
