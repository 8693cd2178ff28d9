use std::path::Path;

use acs_client::profiles::inspect::{Inventory, Part};
use acs_client::transport::InProcess;
use acs_client::wire::{Profile, SessionStart, ToolFields};
use acs_client::{Client, Config, Refusal};
use acs_guardian::store::{Database, Query, Reader, StoreError};
use acs_guardian::{Guardian, Keyring};
use acs_policy::Policy;

use crate::{call, key};

const RULES: &str = r#"package acs
    deny contains "banned" if input.session.agbom.components[_].id == "bad""#;

fn guardian(store: &Path) -> Guardian {
    let mut keys = Keyring::default();
    keys.add("tester", key()).unwrap();
    let policy = Policy::without_pack().with_rego("test.rego", RULES).unwrap();
    Guardian::builder(keys, policy, Database::open(store).unwrap()).build().unwrap()
}

fn with_tool(id: &str) -> Inventory {
    let tool = Part::new(id, ToolFields { capability: "filesystem.read".into() });
    Inventory::builder("tester").with(tool.name(id).version("1").provider("p")).build().unwrap()
}

fn recorded(store: &Path) -> Vec<String> {
    let mut steps = Vec::new();
    let reader = Reader::open(store).unwrap();
    reader
        .records(&Query::default(), |record| {
            steps.push(format!("{} {}", record.verdict.disposition(), record.method));
            Ok::<_, StoreError>(())
        })
        .unwrap();
    steps
}

#[tokio::test]
async fn the_snapshot_follows_the_start_and_each_edit_is_a_change() {
    let folder = tempfile::tempdir().unwrap();
    let store = folder.path().join("acs.db");
    let (guardian, config) = (guardian(&store), Config::new("tester", key()));
    let transport = || InProcess(|message| guardian.handle(message));
    let mut client =
        Client::start(config.clone(), transport(), SessionStart::default()).await.unwrap();
    client.set_inventory(with_tool("a")).await.unwrap();
    assert!(matches!(client.set_inventory(with_tool("bad")).await, Err(Refusal::Denied(_))));

    let stored = serde_json::to_string(&client.session()).unwrap();
    let mut client = Client::resume(config, transport(), serde_json::from_str(&stored).unwrap());
    client.set_inventory(with_tool("a")).await.unwrap();
    drop(client.guard(call()).await.unwrap());
    assert_eq!(
        recorded(&store),
        [
            "allow steps/sessionStart",
            "allow agbom/snapshot",
            "allow agbom/changed",
            "deny agbom/changed",
            "allow steps/toolCallRequest"
        ]
    );
}

#[tokio::test]
async fn without_the_dynamic_profile_an_edit_is_a_snapshot() {
    let folder = tempfile::tempdir().unwrap();
    let store = folder.path().join("acs.db");
    let (guardian, mut config) = (guardian(&store), Config::new("tester", key()));
    config.profiles = vec![Profile::Core, Profile::Inspect];
    let transport = || InProcess(|message| guardian.handle(message));
    let mut client =
        Client::start(config.clone(), transport(), SessionStart::default()).await.unwrap();
    assert!(client.set_inventory(with_tool("bad")).await.is_err());
    drop(client.guard(call()).await.unwrap());
    assert_eq!(
        recorded(&store)[2..],
        ["deny agbom/snapshot", "allow agbom/snapshot", "allow steps/toolCallRequest"]
    );

    let banned = config.with_inventory(with_tool("bad"));
    let started = Client::start(banned, transport(), SessionStart::default()).await;
    assert!(matches!(started, Err(Refusal::Denied(_))));
}

#[tokio::test]
async fn a_change_that_the_guardian_cannot_apply_is_followed_by_a_snapshot() {
    let folder = tempfile::tempdir().unwrap();
    let store = folder.path().join("acs.db");
    let config = Config::new("tester", key()).with_inventory(with_tool("a"));
    let guardian = guardian(&store);
    let transport = || InProcess(|message| guardian.handle(message));
    let mut client =
        Client::start(config.clone(), transport(), SessionStart::default()).await.unwrap();
    let mut stale = Client::resume(config, transport(), client.session());
    client.set_inventory(with_tool("b")).await.unwrap();

    assert!(stale.set_inventory(with_tool("c")).await.unwrap_err().cites("agbom_invalid"));
    stale.set_inventory(with_tool("c")).await.unwrap();
    assert_eq!(recorded(&store)[3..], ["deny agbom/changed", "allow agbom/snapshot"]);
}

#[tokio::test]
async fn a_guardian_that_misses_the_inventory_is_sent_it() {
    let folder = tempfile::tempdir().unwrap();
    let (guardian, config) =
        (guardian(&folder.path().join("acs.db")), Config::new("tester", key()));
    let transport = || InProcess(|message| guardian.handle(message));
    let opened = Client::open(config.clone(), transport(), uuid::Uuid::new_v4().into()).await;
    let mut session = opened.unwrap().session();
    session.inventory_was_taken();

    let client = Client::resume(config, transport(), session);
    assert!(client.guard(call()).await.err().unwrap().cites("agbom_missing"));
    assert!(client.guard(call()).await.is_ok());
}
