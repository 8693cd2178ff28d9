use std::path::Path;

use acs_client::transport::{BlockingHttp, Http, InProcess};
use acs_client::wire::{
    EndReason, ExitStatus, McpMethod, Posture, SessionStart, ToolCallRequest, TurnEnd, TurnOutcome,
    TurnStart, TurnTrigger, UserMessage, WrappedMcp,
};
use acs_client::{Basis, Client, Permit, Refusal, blocking};
use acs_guardian::store::{Database, Query, Reader, StoreError};
use acs_guardian::transport::{Shutdown, http};
use acs_guardian::{Guardian, Keyring, Limits, Settings};
use acs_policy::Policy;
use serde_json::json;

use crate::{call, config, key};

const RULES: &str = r#"package acs
    name := input.params.payload.tool.name
    modify contains {"rule": "cap", "parameter_overrides": {"limit": 500}} if input.params.payload.arguments.limit.value > 500
    modify contains {"rule": "sign", "parameter_overrides": {"by": "acs"}} if input.params.payload.method == "tools/call"
    deny contains "no" if name == "deny"
    ask contains "sure" if name == "ask"
    defer contains "wait" if name == "defer""#;

fn guardian(folder: &Path) -> Guardian {
    let mut keys = Keyring::default();
    keys.add("tester", key()).unwrap();
    let limits = Limits { message_bytes: 100_000, ..Limits::default() };
    let settings =
        Settings { on_decision_failure: Posture::Proceed, limits, ..Settings::default() };
    let policy = Policy::with_pack().unwrap().with_rego("test.rego", RULES).unwrap();
    Guardian::builder(keys, policy, Database::open(&folder.join("acs.db")).unwrap())
        .settings(settings)
        .build()
        .unwrap()
}

async fn serve(guardian: Guardian) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/acs", listener.local_addr().unwrap());
    tokio::spawn(http::serve(guardian, listener, Shutdown::default()));
    url
}

fn named(tool: &str) -> ToolCallRequest {
    ToolCallRequest::new(tool, [("id", json!(u64::MAX))])
}

#[tokio::test]
async fn every_disposition_reaches_the_caller_and_the_guardian_finds_nothing_amiss() {
    let folder = tempfile::tempdir().unwrap();
    let (config, log) = config(Posture::Deny);
    let transport = Http::new(&serve(guardian(folder.path())).await).unwrap();
    let client = Client::start(
        config.wrapping_mcp("2025-06-18", ["tools/call"]),
        transport,
        SessionStart::default(),
    )
    .await
    .unwrap();
    client.ping().await.unwrap();
    drop(client.guard(TurnStart::new("t", TurnTrigger::UserMessage)).await.unwrap());

    // The integer travels as a string, and the tool still gets the integer.
    assert_eq!(client.guard(named("allow")).await.unwrap().arguments()["id"], u64::MAX);
    assert!(matches!(client.guard(named("deny")).await, Err(Refusal::Denied(_))));
    assert!(matches!(client.guard(named("ask")).await, Err(Refusal::NeedsApproval(_))));
    assert!(matches!(client.guard(named("defer")).await, Err(Refusal::Deferred(_))));
    let (permit, _, _) =
        tokio::join!(client.guard(call()), client.guard(named("a")), client.guard(named("b")));
    let permit = permit.unwrap();
    assert_eq!(json!(permit.arguments()), json!({"limit": 500, "auth": {"pin": "1"}}));
    drop(client.guard(permit.result(ExitStatus::Success, "rows".into())).await.unwrap());

    let message =
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "t"}});
    let wrapped = client
        .guard(WrappedMcp::new(McpMethod::new("tools/call"), message).unwrap())
        .await
        .unwrap();
    assert_eq!(wrapped.action().message()["params"]["arguments"], json!({"by": "acs"}));
    drop(client.guard(TurnEnd::new("t", TurnOutcome::Completed)).await.unwrap());
    client.end(EndReason::Completed).await.unwrap();

    let mut codes = Vec::new();
    let collect = |record: acs_core::record::Record| {
        codes.extend(record.verdict.reason_codes);
        Ok::<_, StoreError>(())
    };
    Reader::open(&folder.path().join("acs.db"))
        .unwrap()
        .records(&Query::default(), collect)
        .unwrap();
    assert_eq!(codes, ["no", "sure", "wait", "cap", "sign"]);
    assert_eq!(log.causes(), []);
}

#[test]
fn the_blocking_client_works_over_http_and_in_process_and_can_be_stored_between_steps() {
    let (folder, runtime) = (tempfile::tempdir().unwrap(), tokio::runtime::Runtime::new().unwrap());
    let guardian = guardian(folder.path());
    let url = runtime.block_on(serve(guardian.clone()));
    let client = blocking::Client::start(
        config(Posture::Deny).0,
        BlockingHttp::new(&url).unwrap(),
        SessionStart::default(),
    )
    .unwrap();
    assert_eq!(client.guard(call()).unwrap().arguments()["limit"], 500);

    let stored = serde_json::to_string(&client.session()).unwrap();
    let transport = InProcess(|message| runtime.block_on(guardian.handle(message)));
    let client = blocking::Client::resume(
        config(Posture::Deny).0,
        transport,
        serde_json::from_str(&stored).unwrap(),
    );
    assert!(client.guard(named("deny")).unwrap_err().cites("no"));
}

#[tokio::test]
async fn a_guardian_whose_history_was_rolled_back_is_an_integrity_event() {
    let (folder, backup) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let ((config, log), original) = (config(Posture::Deny), guardian(folder.path()));
    let client = Client::start(
        config.clone(),
        InProcess(|message| original.handle(message)),
        SessionStart::default(),
    )
    .await
    .unwrap();
    for file in ["acs.db", "acs.db-wal"] {
        std::fs::copy(folder.path().join(file), backup.path().join(file)).unwrap();
    }
    drop(client.guard(call()).await.unwrap());

    let restored = guardian(backup.path());
    let client =
        Client::resume(config, InProcess(|message| restored.handle(message)), client.session());
    assert!(client.guard(named("allow")).await.unwrap_err().cites("chain_mismatch"));
    assert_eq!(log.causes(), [("chain_mismatch".to_owned(), false)]);
}

#[tokio::test]
async fn a_step_past_the_guardians_limits_never_passes_for_an_outage() {
    let folder = tempfile::tempdir().unwrap();
    let guardian = guardian(folder.path());
    let client = Client::start(
        config(Posture::Proceed).0,
        InProcess(|message| guardian.handle(message)),
        SessionStart::default(),
    )
    .await
    .unwrap();
    assert!(
        client
            .guard(UserMessage::text("x".repeat(100_000)))
            .await
            .unwrap_err()
            .to_string()
            .contains("limit of 100000 bytes")
    );
    let deep = (0..200).fold(json!(1), |inner, _| json!([inner]));
    assert!(
        client
            .guard(ToolCallRequest::new("t", [("a", deep)]))
            .await
            .unwrap_err()
            .to_string()
            .contains("deeper than 128")
    );
    assert!(matches!(
        client.guard(named("allow")).await.as_ref().map(Permit::basis),
        Ok(Basis::Allowed(_))
    ));
}
