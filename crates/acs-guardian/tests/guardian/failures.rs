use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Instant;

use acs_core::record::{Record, RecordKind};
use acs_core::wire::Hash;
use acs_guardian::store::{
    ApprovalQuery, Commit, Committed, Database, FoundApproval, Location, PastStep, Pending, Store,
    StoreError, StoredSession,
};
use acs_guardian::{Limits, Settings};
use acs_policy::{Engine, EvaluationError, Finding, Input, Policy, Reads};
use serde_json::json;
use tokio::sync::{Notify, RwLock};
use tokio::task::JoinSet;
use uuid::Uuid;

use crate::harness::{Agent, Site, brief, builder, call, code, key, offer, text};

/// A store whose commits can be made to fail, or be held back after they have landed.
#[derive(Clone)]
struct Faulty {
    store: Arc<Database>,
    failing: Arc<AtomicBool>,
    gate: Arc<RwLock<()>>,
    landed: Arc<Notify>,
}

impl Store for Faulty {
    fn session(&self, id: Uuid) -> Pending<'_, Option<StoredSession>> {
        self.store.session(id)
    }

    fn step(&self, session: Uuid, request_id: Uuid) -> Pending<'_, Option<PastStep>> {
        self.store.step(session, request_id)
    }

    fn was_head(&self, session: Uuid, hash: Hash, within: u32) -> Pending<'_, bool> {
        self.store.was_head(session, hash, within)
    }

    fn memo(&self, key: Hash) -> Pending<'_, Option<String>> {
        self.store.memo(key)
    }

    fn latest_records(&self, session: Uuid, count: u32) -> Pending<'_, Vec<Record>> {
        self.store.latest_records(session, count)
    }

    fn approvals(&self, query: ApprovalQuery) -> Pending<'_, Vec<FoundApproval>> {
        self.store.approvals(query)
    }

    fn held_action(&self, approval: Uuid) -> Pending<'_, Option<String>> {
        self.store.held_action(approval)
    }

    fn commit(&self, commit: Commit) -> Pending<'static, Committed> {
        let this = self.clone();
        Box::pin(async move {
            if this.failing.load(Ordering::SeqCst) {
                return Err(StoreError("the disk is full".to_owned()));
            }
            let committed = this.store.commit(commit).await;
            this.landed.notify_waiters();
            drop(this.gate.read().await);
            committed
        })
    }

    fn location(&self) -> Option<&Location> {
        self.store.location()
    }

    fn close(&self) -> Pin<Box<dyn Future<Output = ()> + Send + '_>> {
        self.store.close()
    }
}

async fn on_faulty_store(settings: Settings) -> (Agent, Faulty) {
    let site = Site::new();
    let store = Faulty {
        store: site.store().into(),
        failing: Arc::default(),
        gate: Arc::default(),
        landed: Arc::default(),
    };
    (Agent::of(&site, builder("", store.clone()).settings(settings)).greeted().await, store)
}

fn with_call_timeout(ms: u64) -> Settings {
    Settings {
        method_timeouts_ms: [("steps/toolCallRequest".to_owned(), ms.try_into().unwrap())].into(),
        ..Settings::default()
    }
}

#[tokio::test]
async fn a_failing_policy_denies_on_the_record_and_lets_no_start_slip_by() {
    let agent =
        Agent::under(r#"deny contains "x" if startswith(input.params.metadata.flag, "a")"#).await;
    let broken = agent.with(json!({"flag": 1}));
    let result = broken.step("sessionStart", json!({})).await;
    assert_eq!(
        (brief(&result).as_str(), result["chain_hash"].is_string()),
        ("deny policy_error", true)
    );
    assert_eq!(code(&broken.send("steps/sessionEnd", json!({"reason": "error"})).await), -32603);
    assert_eq!(agent.call("t").await, "deny session_refused");
    assert_eq!(agent.verdict("sessionStart", json!({})).await, "allow");
    let kinds: Vec<_> = agent.site.records().iter().map(|record| record.kind).collect();
    assert_eq!(
        kinds,
        [RecordKind::Step, RecordKind::Undecided, RecordKind::TurnedAway, RecordKind::Step]
    );

    let child = agent.in_new_session();
    let spawn = json!({"subagent_session_id": child.session, "parent_session_id": agent.session, "parent_step_id": "s", "intent_derivation": "inherit_full"});
    assert_eq!(broken.verdict("subagentStart", spawn).await, "deny policy_error");
    assert_eq!(code(&child.send("handshake/hello", offer()).await), -32000);
    assert_eq!(
        broken.verdict("turnStart", json!({"turn_id": "t", "triggered_by": "scheduled"})).await,
        "deny policy_error"
    );
    assert_eq!(agent.call("t").await, "deny turn_denied");
}

#[tokio::test]
async fn only_a_policys_own_denial_withdraws_a_skills_approval() {
    let agent =
        Agent::under(r#"deny contains "x" if startswith(input.params.metadata.flag, "a")"#).await;
    let digest = json!({"algorithm": "sha-256", "value": "1"});
    let register =
        json!({"skill_id": "k", "definition": {"digest": digest}, "declared_capabilities": []});
    let load = json!({"skill_id": "k", "digest": digest, "load_trigger": "user", "load_path": [{"skill_id": "k"}]});
    for (metadata, registered, loaded) in [
        (json!({}), "allow", "allow"),
        (json!({"flag": 1}), "deny policy_error", "allow"),
        (json!({"session_state": {"chain_hash": "x"}}), "deny chain_mismatch", "allow"),
        (json!({"flag": "a"}), "deny x", "deny skill_denied"),
    ] {
        assert_eq!(
            agent.with(metadata).verdict("skillRegister", register.clone()).await,
            registered
        );
        assert_eq!(agent.verdict("skillLoad", load.clone()).await, loaded);
    }
}

#[tokio::test]
async fn a_runaway_policy_meets_its_deadline_while_other_sessions_go_on() {
    let rules = r#"deny contains "never" if {
        input.params.payload.tool.name == "spin"
        r := numbers.range(1, 2000); some a in r; some b in r; some c in r; a + b + c < 0
    }"#;
    let agent = Agent::new(rules, with_call_timeout(3000)).greeted().await;
    let other = agent.in_new_session().greeted().await;
    assert_eq!(
        tokio::join!(agent.call("spin"), other.call("t")),
        ("deny policy_timeout".to_owned(), "allow".to_owned())
    );
    let order: Vec<_> =
        agent.site.records().iter().map(|record| record.session_id.to_string()).collect();
    assert_eq!(order, [other.session, agent.session]);
}

/// Work on a call of `stall` that, like the facts, heeds no deadline. It ends when its sender does.
struct Stalling(Mutex<mpsc::Receiver<()>>, Reads);

impl Engine for Stalling {
    fn evaluate(
        &self,
        input: &Input<'_>,
        _: &dyn Fn(&str) -> bool,
        _: Instant,
    ) -> Result<Vec<Finding>, EvaluationError> {
        if input.request["params"]["payload"]["tool"]["name"] == "stall" {
            self.0.lock().unwrap().recv().ok();
        }
        Ok(Vec::new())
    }

    fn reads(&self) -> &Reads {
        &self.1
    }

    fn rules(&self) -> Option<Vec<&str>> {
        None
    }
}

#[tokio::test]
async fn a_large_step_that_cannot_be_stopped_holds_up_neither_its_session_nor_the_end() {
    let agent = Agent::new("", with_call_timeout(3000)).greeted().await;
    let (_until_dropped, stall) = mpsc::channel();
    let policy = Policy::without_pack().with_engine(Stalling(stall.into(), Reads::default()));
    agent.guardian.replace_policy(policy.unwrap()).unwrap();
    let large = call("stall", json!({"text": "a ".repeat(20_000)}));
    assert_eq!(agent.verdict("toolCallRequest", large).await, "deny policy_timeout");
    assert_eq!(agent.call("t").await, "allow");
    agent.guardian.close().await;
}

#[test]
fn one_principals_large_steps_cannot_take_every_thread() {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().max_blocking_threads(80).build().unwrap().block_on(async {
        let timeout_ms = 60_000_u64.try_into().unwrap();
        let ann = Agent::new("", Settings { timeout_ms, ..with_call_timeout(3000) });
        let (_until_dropped, stall) = mpsc::channel();
        let policy = Policy::without_pack().with_engine(Stalling(stall.into(), Reads::default()));
        ann.guardian.replace_policy(policy.unwrap()).unwrap();
        let (large, mut steps) = ("a ".repeat(20_000), JoinSet::new());
        for _ in 0..100 {
            let agent = ann.in_new_session().greeted().await;
            let payload = call("stall", json!({"text": large}));
            steps.spawn(async move { agent.verdict("toolCallRequest", payload).await });
        }
        assert!(steps.join_all().await.iter().all(|verdict| verdict.starts_with("deny")));
        let bo = Agent { key: key("b1"), ..ann.in_new_session() }.greeted().await;
        assert_eq!(bo.verdict("userMessage", text(&large)).await, "allow");
    });
}

#[tokio::test]
async fn a_session_that_failed_to_open_or_ended_elsewhere_does_not_count() {
    let limits = Limits { principal_open_sessions: 2, ..Limits::default() };
    let (first, store) = on_faulty_store(Settings { limits, ..Settings::default() }).await;
    store.failing.store(true, Ordering::SeqCst);
    for _ in 0..3 {
        assert_eq!(code(&first.in_new_session().send("handshake/hello", offer()).await), -32603);
    }
    store.failing.store(false, Ordering::SeqCst);
    first.in_new_session().greeted().await;
    let third = first.in_new_session();
    assert_eq!(code(&third.send("handshake/hello", offer()).await), -32000);
    first.at_other_guardian("").step("sessionEnd", json!({"reason": "error"})).await;
    third.greeted().await;
}

#[tokio::test]
async fn an_overheard_step_or_wait_spends_none_of_its_principals_rate() {
    let limits = Limits { principal_steps_per_second: 50, ..Limits::default() };
    let agent = Agent::new("", Settings { limits, ..Settings::default() }).greeted().await;
    let overheard = [
        agent.request("steps/toolCallRequest", call("t", json!({}))),
        agent.request("system/x_await", json!({"approval_id": Uuid::new_v4(), "wait_ms": 0})),
    ];
    for request in &overheard {
        agent.send_request(request).await;
        for _ in 0..200 {
            let response = agent.send_request(request).await;
            assert_eq!(response["error"]["data"]["reason"], "duplicate_request_id", "{response}");
        }
    }
    assert_eq!(agent.call("other").await, "allow");
}

#[tokio::test]
async fn a_failing_store_denies_without_a_chain_hash_and_then_recovers() {
    let (agent, store) = on_faulty_store(Settings::default()).await;
    store.failing.store(true, Ordering::SeqCst);
    let result = agent.step("toolCallRequest", call("t", json!({}))).await;
    assert_eq!((brief(&result).as_str(), result.get("chain_hash")), ("deny store_failure", None));
    assert_eq!(code(&agent.send("steps/sessionEnd", json!({"reason": "error"})).await), -32603);
    assert_eq!(agent.guardian.health().unrecorded_denials, 2);
    store.failing.store(false, Ordering::SeqCst);
    assert_eq!(agent.call("t").await, "allow");
}

#[tokio::test]
async fn a_denial_that_has_no_record_is_traced_as_a_failure() {
    let (agent, store) = on_faulty_store(Settings::default()).await;
    store.failing.store(true, Ordering::SeqCst);
    assert_eq!(agent.call("deploy").await, "deny store_failure");
    agent.guardian.close().await;

    let finding = agent.site.events().pop().unwrap();
    assert_eq!(finding["finding_info"]["types"], json!(["decision_failure_fail_closed"]));
    assert_eq!(finding["evidences"][0]["api"]["operation"], "deploy");
    let failure = &finding["unmapped"]["acs"]["failure"];
    assert_eq!([&failure["reported_by"], &failure["detail"]], ["guardian", "store_failure"]);
}

#[tokio::test]
async fn a_commit_that_lands_too_late_is_followed_by_what_was_really_answered() {
    let (agent, store) = on_faulty_store(with_call_timeout(1500)).await;
    let held = store.gate.write().await;
    assert_eq!(agent.call("t").await, "deny store_failure");
    drop(held);
    // Or one agent's slow steps could take every replica out of service.
    assert!(agent.guardian.readiness().await.ready);
    agent.guardian.close().await;
    let story: Vec<_> = agent
        .site
        .records()
        .iter()
        .map(|record| (record.kind, brief(&json!(record.verdict))))
        .collect();
    assert_eq!(
        story,
        [
            (RecordKind::Step, "allow".to_owned()),
            (RecordKind::Correction, "deny store_failure".to_owned())
        ]
    );
}

#[tokio::test]
async fn overload_is_a_signed_deny_and_closing_finishes_open_steps() {
    let (agent, store) = on_faulty_store(Settings {
        limits: Limits { open_steps: 1, ..Limits::default() },
        ..Settings::default()
    })
    .await;
    let held = store.gate.write().await;
    let (open, ()) = tokio::join!(agent.call("t"), async {
        store.landed.notified().await;
        assert_eq!(agent.call("t").await, "deny overloaded");
        tokio::join!(agent.guardian.close(), async { drop(held) });
    });
    assert_eq!(open, "allow");
    assert_eq!(agent.call("t").await, "deny overloaded");
    assert_eq!(agent.site.records().len(), 1);
}
