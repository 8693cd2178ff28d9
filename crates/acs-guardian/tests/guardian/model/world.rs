//! Two Guardians on one store and one fake clock, with the model beside them.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use acs_core::chain;
use acs_core::wire::{ApproverType, Timestamp};
use acs_guardian::approvers::{Account, Credential, Proof, Role};
use acs_guardian::operator::{Operator, Order, Remarks, Target};
use acs_guardian::{Builder, Guardian, Keyring};
use acs_policy::Policy;
use serde_json::{Value, json};

use super::Event;
use super::rules::{Model, POLICY, Request, Signer, Step};
use crate::harness::{Agent, Site, brief, call, changed, code, key, offer};

/// Older requests are mostly stale, which would hide the rule on replays.
const REPLAYED_AMONG: usize = 12;

pub(super) struct World {
    model: Model,
    stage: Stage,
    /// Its Guardian is the one in use.
    agent: Agent,
    standby: Guardian,
    sessions: Vec<Session>,
    sent: Vec<(Request, Vec<u8>)>,
    answers: BTreeSet<&'static str>,
}

/// What outlives a Guardian.
struct Stage {
    site: Site,
    seconds: Arc<AtomicI64>,
    token: String,
    approver: Account,
}

struct Session {
    id: String,
    approval_id: Option<String>,
    /// The request id, decision and chain hash of each answer that had one.
    told: Vec<Value>,
}

impl World {
    pub(super) async fn new() -> Self {
        let (model, stage) = (Model::default(), Stage::new());
        let mut world = Self {
            agent: Agent::of(&stage.site, stage.builder(&model)),
            standby: stage.builder(&model).build().unwrap(),
            model,
            stage,
            sessions: Vec::new(),
            sent: Vec::new(),
            answers: BTreeSet::new(),
        };
        world.open().await;
        world
    }

    pub(super) async fn undergo(&mut self, event: Event) {
        let newest = self.sessions.len() - 1;
        let aged = |age: usize| newest.saturating_sub(age);
        match event {
            Event::Open => self.open().await,
            Event::Send(age, step, signer) => self.send(aged(age), step, signer).await,
            Event::Replay(_) if self.sent.is_empty() => {}
            Event::Replay(index) => {
                let back = index.index(self.sent.len().min(REPLAYED_AMONG));
                self.deliver(self.sent.len() - 1 - back).await;
            }
            Event::Answer(age, grants) => self.settle(aged(age), grants).await,
            Event::Halt(age) => {
                let target = age.map(aged);
                self.model.halts.insert(target);
                self.operator().await.halt(&self.order(target)).await.unwrap();
            }
            Event::Resume => {
                if let Some(target) = self.model.halts.pop_first() {
                    self.operator().await.resume(&self.order(target)).await.unwrap();
                }
            }
            Event::Rotate => {
                self.model.newest_key += 1;
                self.replace_keys();
            }
            Event::RevokeOldKeys => {
                self.model.oldest_key = self.model.newest_key;
                self.replace_keys();
            }
            Event::Wait(seconds) => {
                self.model.now += seconds;
                self.stage.seconds.store(self.model.now, Ordering::Relaxed);
            }
            Event::Restart => {
                self.agent.guardian.close().await;
                self.agent.guardian = self.stage.builder(&self.model).build().unwrap();
            }
            Event::Switch => std::mem::swap(&mut self.agent.guardian, &mut self.standby),
        }
    }

    /// Checks that each session's chain is exactly what it was told. Gives the kinds of answer seen.
    pub(super) async fn finish(self) -> BTreeSet<&'static str> {
        self.agent.guardian.close().await;
        self.standby.close().await;
        let records = self.stage.site.records();
        for Session { id, told, .. } in &self.sessions {
            let own = records.iter().filter(|record| record.session_id.as_str() == id.as_str());
            let steps = Vec::from_iter(own.filter_map(|it| Some((it, it.entry.as_ref()?))));
            chain::verify(steps.iter().map(|&(_, entry)| entry)).unwrap();
            let recorded = steps.iter().map(|(record, entry)| {
                let decision = record.verdict.disposition().to_string();
                json!([record.request_id, decision, entry.entry_hash])
            });
            assert_eq!(&Vec::from_iter(recorded), told);
        }
        self.answers
    }

    async fn open(&mut self) {
        let id = self.agent.in_new_session().session;
        let hello = self.signed(&id, Some(self.model.newest_key), "handshake/hello", offer());
        assert_eq!(self.agent.send_bytes(hello).await["result"]["negotiated_version"], "0.1.0");
        self.sessions.push(Session { id, approval_id: None, told: Vec::new() });
        self.model.sessions.push(Default::default());
    }

    async fn send(&mut self, session: usize, step: Step, signer: Signer) {
        let key = match signer {
            Signer::Newest => Some(self.model.newest_key),
            Signer::Previous => Some(self.model.newest_key.saturating_sub(1)),
            Signer::Stranger => None,
        };
        let id = self.sent.len();
        let (method, payload) = match step {
            Step::Start => ("steps/sessionStart", json!({})),
            Step::Read => ("steps/toolCallRequest", call("read", json!({}))),
            Step::Deploy => ("steps/toolCallRequest", call("deploy", json!({}))),
            Step::Refund => ("steps/toolCallRequest", call("refund", json!({}))),
            Step::End => ("steps/sessionEnd", json!({"reason": "completed"})),
        };
        let message = self.signed(&self.sessions[session].id, key, method, payload);
        self.sent.push((Request { id, session, step, key, made_at: self.model.now }, message));
        self.deliver(id).await;
    }

    async fn deliver(&mut self, id: usize) {
        let (request, message) = self.sent[id].clone();
        let (expected, response) =
            (self.model.answer(request), self.agent.send_bytes(message).await);
        let result = &response["result"];
        let actual = if result.is_null() { code(&response).to_string() } else { brief(result) };
        let agrees = expected.split(' ').all(|word| actual.split(' ').any(|it| it == word));
        assert!(agrees, "the model answers {request:?} with `{expected}`, and not {response}");
        self.answers.insert(expected);

        let session = &mut self.sessions[request.session];
        if let Some(head) = result.get("chain_hash") {
            session.told.push(json!([result["request_id"], result["decision"], head]));
        }
        if result["decision"] == "ask" {
            session.approval_id =
                result["metadata"]["x_approval"]["id"].as_str().map(str::to_owned);
        }
    }

    async fn settle(&mut self, session: usize, grants: bool) {
        let Some(id) = self.sessions[session].approval_id.clone() else { return };
        let (operator, remarks) = (self.operator().await, Remarks::default());
        let outcome = match grants {
            true => operator.approve(&id, &remarks).await,
            false => operator.deny(&id, &remarks).await,
        };
        assert_eq!(outcome.is_ok(), self.model.settle(session, grants), "{outcome:?}");
    }

    fn signed(&self, session: &str, by: Option<u32>, method: &str, payload: Value) -> Vec<u8> {
        let key = key(&by.map_or_else(|| "b".to_owned(), |number| format!("a{number}")));
        let agent = Agent { key, session: session.to_owned(), ..self.agent.clone() };
        let now = json!(Timestamp::from(instant(self.model.now)));
        agent.sign(&changed(agent.request(method, payload), "/params/timestamp", now))
    }

    fn replace_keys(&self) {
        self.agent.guardian.replace_keys(keyring(&self.model));
        self.standby.replace_keys(keyring(&self.model));
    }

    async fn operator(&self) -> Operator {
        self.agent.guardian.sign_in(Proof::Token(self.stage.token.clone().into())).await.unwrap()
    }

    fn order(&self, session: Option<usize>) -> Order {
        let target = |session: usize| Target::Session(self.sessions[session].id.parse().unwrap());
        Order { target: session.map_or(Target::All, target), reason: None }
    }
}

impl Stage {
    fn new() -> Self {
        let (token, credential) = Credential::new_token().unwrap();
        let (name, kind, role) = ("cy".to_owned(), ApproverType::Human, Role::Approver);
        let approver = Account { name, kind, role, groups: Vec::new(), endpoint: None, credential };
        Self {
            site: Site::new(),
            seconds: Arc::default(),
            token: token.as_str().to_owned(),
            approver,
        }
    }

    fn builder(&self, model: &Model) -> Builder {
        let policy = Policy::without_pack().with_rego("model.rego", POLICY).unwrap();
        let (seconds, approver) = (Arc::clone(&self.seconds), self.approver.clone());
        Guardian::builder(keyring(model), policy, self.site.store())
            .approvers(move || vec![approver.clone()])
            .clock(move || instant(seconds.load(Ordering::Relaxed)))
    }
}

fn keyring(model: &Model) -> Keyring {
    let mut keys = Keyring::default();
    // The first key also signs the log and names actions, so it is the one that never changes.
    keys.add("bo", key("b")).unwrap();
    for number in model.oldest_key..=model.newest_key {
        keys.add("ann", key(&format!("a{number}"))).unwrap();
    }
    keys
}

fn instant(seconds: i64) -> jiff::Timestamp {
    jiff::Timestamp::from_second(1_800_000_000 + seconds).unwrap()
}
