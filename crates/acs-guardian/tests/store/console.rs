//! What the console reads, through an operator.

use acs_core::signing::sign;
use acs_core::wire::{ApproverType, Disposition, Timestamp};
use acs_guardian::approvers::{Account, Credential, Proof, Role};
use acs_guardian::operator::{Search, Span};
use acs_guardian::{Builder, Guardian, Keyring};
use acs_policy::Policy;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::place::{Place, Session, land, secret, verified};

fn builder(place: &Place) -> Builder {
    let mut keys = Keyring::default();
    keys.add("ann", secret()).unwrap();
    Guardian::builder(keys, Policy::without_pack(), place.open())
}

async fn send(guardian: &Guardian, session: Uuid, method: &str, payload: Value) {
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": {
        "acs_version": "0.1.0", "request_id": Uuid::new_v4(), "timestamp": Timestamp::from(jiff::Timestamp::now()),
        "metadata": {"agent_id": "tester", "session_id": session}, "payload": payload,
    }});
    let answer = guardian.handle(sign(&request, &secret(), &session.to_string())).await;
    let answer: Value = serde_json::from_slice(&answer).unwrap();
    assert!(answer["result"].is_object(), "{answer}");
}

pub(crate) async fn records_are_searched_a_page_at_a_time(place: Place) {
    let (store, guardian) = (place.open(), builder(&place).build().unwrap());
    let (mut ann, mut bo) = (Session::open(&store).await, Session::open(&store).await);
    bo.text = "needle".to_owned();
    // Ann's records have the odd numbers, and every tenth record is a denial of Bo's.
    for turn in 1..=110 {
        land(&store, ann.step("allow")).await;
        land(&store, bo.step(if turn % 5 == 0 { "deny" } else { "allow" })).await;
    }

    let (operator, all) = (guardian.operator(), Search::default);
    let [of_ann, of_bo] = [&ann, &bo].map(|it| Search { session: Some(it.id.into()), ..all() });
    let (allow, deny) = (Some(Disposition::Allow), Some(Disposition::Deny));
    for (search, newest, oldest, step) in [
        (all(), 220_i64, 1, 1),
        (Search { after: Some(7), before: Some(12), ..all() }, 11, 8, 1),
        (Search { decision: deny, ..all() }, 220, 10, 10),
        (Search { text: Some("NEEDLE".to_owned()), ..all() }, 220, 2, 2),
        (Search { decision: allow, ..of_ann.clone() }, 219, 1, 2),
        (Search { after: Some(7), before: Some(14), ..of_ann }, 13, 9, 2),
        (Search { decision: deny, before: Some(50), ..of_bo }, 40, 10, 10),
    ] {
        let (mut found, mut next) = (Vec::new(), Some(search.clone()));
        while let Some(search) = next {
            let page = operator.records(search.clone()).await.unwrap();
            assert!(page.newest == 220 && page.records.len() <= 100);
            found.extend(page.records.iter().map(|line| line.number));
            next = page.next.map(|before| Search { before: Some(before), ..search });
        }
        assert_eq!(found, Vec::from_iter((oldest..=newest).rev().step_by(step)), "{search:?}");
    }
    assert_eq!(operator.record(10).await.unwrap().line.agent_id, "needle");
    assert!(operator.record(221).await.is_err());
    guardian.close().await;
}

pub(crate) async fn sessions_are_listed_counted_and_verified(place: Place) {
    let guardian = builder(&place).build().unwrap();
    let hello = json!({
        "acs_versions_supported": ["0.1.0"], "transports_supported": ["stdio"], "provenance_producer": "none",
        "methods_implemented": ["steps/toolCallRequest"], "profiles_supported": ["acs-core"],
    });
    let (ids, operator) = ([(); 51].map(|()| Uuid::new_v4()), guardian.operator());
    for id in ids {
        send(&guardian, id, "handshake/hello", hello.clone()).await;
    }
    for tool in ["read", "list"] {
        let call = json!({"tool": {"name": tool}, "arguments": {}});
        send(&guardian, ids[0], "steps/toolCallRequest", call).await;
    }

    let first = operator.sessions(None).await.unwrap();
    let last = operator.sessions(first.next).await.unwrap();
    let listed = first.sessions.iter().chain(&last.sessions).map(|it| it.id.uuid());
    assert_eq!(Vec::from_iter(listed.rev()), ids);
    assert_eq!((last.next, last.sessions[0].steps), (None, 2));
    let activity = operator.activity(Span::Hour).await.unwrap();
    assert_eq!(activity.columns.iter().flat_map(|it| it.values()).sum::<u64>(), 2);

    assert_eq!(verified(&place), 2);
    let verification = operator.verify(ids[0]).await.unwrap();
    assert_eq!((verification.fault, verification.records), (None, 2));
    let schema = if place.location.file().is_some() { "" } else { "acs." };
    place
        .execute(&format!("UPDATE {schema}records SET record = replace(record, 'tester', 'other')"))
        .await;
    assert!(operator.verify(ids[0]).await.unwrap().fault.is_some());
    guardian.close().await;
}

pub(crate) async fn a_ticket_holds_at_every_guardian_until_it_is_voided(place: Place) {
    let (token, credential) = Credential::new_token().unwrap();
    let (name, kind, role) = ("vic".to_owned(), ApproverType::Human, Role::Viewer);
    let account = Account { name, kind, role, groups: Vec::new(), endpoint: None, credential };
    let [one, other] = [account.clone(), account]
        .map(|account| builder(&place).approvers(move || vec![account.clone()]).build().unwrap());
    let ticket = one.sign_in(Proof::Token(token)).await.unwrap().ticket().await.unwrap().ticket;
    let proof = || Proof::Token(ticket.clone().into());
    other.sign_in(proof()).await.unwrap().void_ticket().await.unwrap();
    assert!(one.sign_in(proof()).await.is_err());
    one.close().await;
    other.close().await;
}
