//! Who may answer, by which way, and how they hear of an ask.

use std::fs;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use acs_client::HmacKey;
use acs_client::wire::{Hash, ToolCallRequest};
use acs_core::signing::{SignedInput, sign};
use serde_json::{Value, json};

use crate::office::{Office, approver, brief, call, held, outcome};
use crate::peer::Peer;
use crate::{eventually, run};

#[test]
fn a_rule_says_who_may_answer_and_a_revoked_approvers_grant_is_void() {
    let office = Office::new("");
    let (agent, bot) = (office.agent(), approver(&office.home, &["bot", "--type", "agent"]));
    let bo = approver(&office.home, &["bo", "--group", "finance"]);
    let approve =
        |token: &str, id: &str| outcome(office.run_with(token, &["approvals", "approve", id], ""));

    let (refund, pay) = (held(agent.guard(call("refund", 1))), held(agent.guard(call("pay", 1))));
    assert!(approve(&bot, &refund).unwrap_err().contains("for a person to answer"));
    assert_eq!(outcome(office.run_with(&bot, &["approvals", "list"], "")).unwrap(), "");
    assert!(approve(&office.token, &pay).unwrap_err().contains("for `finance` to answer"));
    approve(&bo, &pay).unwrap();

    assert!(
        office
            .home
            .succeed(&["keys", "list"], "")
            .contains("bo  token  human approver, in `finance`")
    );
    assert!(!office.home.run(&["keys", "approver", "bo"], "").status.success());
    office.home.succeed(&["keys", "revoke", "bo"], "");
    assert!(approve(&bo, &refund).unwrap_err().contains("valid approver"));
    assert_eq!(brief(agent.guard(call("pay", 1))), "ask pay");
}

#[test]
fn a_passphrase_works_at_home_and_over_the_api_and_is_not_kept() {
    let office = Office::new("");
    let (agent, phrase) = (office.agent(), "correct: hörse battery");
    assert!(
        !office.home.run(&["keys", "approver", "cy", "--passphrase"], "short\n").status.success()
    );
    assert_eq!(
        office.home.succeed(&["keys", "approver", "cy", "--passphrase"], &format!("{phrase}\r\n")),
        ""
    );
    for (amount, way) in [(1, vec![]), (2, vec!["--url", &office.server.url])] {
        let id = held(agent.guard(call("refund", amount)));
        let arguments = [vec!["approvals", "approve", &id, "--as", "cy"], way].concat();
        assert!(
            outcome(office.home.run(&arguments, "incorrect horse\n"))
                .unwrap_err()
                .contains("valid approver")
        );
        office.home.succeed(&arguments, phrase);
        assert!(agent.guard(call("refund", amount)).is_ok());
    }
    assert!(!office.keeps(phrase));
}

#[test]
fn every_route_of_the_operator_api_takes_an_approver_and_none_takes_an_agents_key() {
    let office = Office::new("");
    let agent = office.agent();
    let id = held(agent.guard(call("refund", 1)));
    let root = office.server.url.replace("/acs", "/operator/v1");
    let http = ureq::Agent::from(office.server.transport());
    let send = |method: &str, path: &str, authorization: &str, body: Vec<u8>| {
        let request = ureq::http::Request::builder().method(method.to_uppercase().as_str());
        let request = request
            .uri(format!("{root}{}", path.replace("{id}", &id)))
            .header("authorization", authorization);
        let mut response = http.run(request.body(body).unwrap()).unwrap();
        (
            response.status().as_u16(),
            serde_json::from_slice::<Value>(&response.body_mut().read_to_vec().unwrap()).unwrap(),
        )
    };
    let bearer = format!("Bearer {}", office.token);
    let (_, description) = send("get", "/openapi.json", &bearer, Vec::new());
    let routes: Vec<_> = (description["paths"].as_object().unwrap().iter())
        .flat_map(|(path, item)| {
            ["get", "post"]
                .into_iter()
                .filter(|it| item.get(it).is_some())
                .map(move |it| (it, path))
        })
        .collect();
    assert_eq!(routes.len(), 19);

    let secret = fs::read_to_string(office.home.path("keys/local.secret")).unwrap();
    let stored_hash = Hash::of(office.token.as_bytes());
    let signed = sign(
        &json!({"params": {"target": "all"}}),
        &HmacKey::new("local", secret.as_bytes()).unwrap(),
        agent.session().id().as_str(),
    );
    let basic =
        acs_guardian::approvers::Proof::Passphrase("local".to_owned(), secret.clone().into())
            .to_header();
    for &(method, path) in &routes {
        for authorization in [
            String::new(),
            format!("Bearer {secret}"),
            format!("Bearer {stored_hash}"),
            basic.clone(),
        ] {
            assert_eq!(
                send(method, path, &authorization, signed.clone()).0,
                401,
                "{method} {path}"
            );
        }
    }
    assert_eq!((office.pending().len(), office.home.log(&[]).len()), (1, 2));

    let all = || br#"{"target": "all"}"#.to_vec();
    assert_eq!(send("get", "/approvals", &bearer, Vec::new()).1["approvals"][0]["id"], id);
    assert_eq!(
        send("get", "/approvals/{id}", &bearer, Vec::new()).1["action"]["payload"]["tool"]["name"],
        "refund"
    );
    assert_eq!(send("post", "/approvals/{id}/approve", &bearer, br#"{"scop": 1}"#.to_vec()).0, 400);
    assert_eq!(
        send("post", "/approvals/{id}/approve", &bearer, Vec::new()).1["status"],
        "approved"
    );
    assert_eq!(send("post", "/approvals/{id}/deny", &bearer, Vec::new()).0, 409);
    assert_eq!(send("get", "/approvals/ffffffffffff", &bearer, Vec::new()).0, 404);
    let (status, body) = send("get", "/approvals/%ff", &bearer, Vec::new());
    assert_eq!((status, body["error"].is_string()), (400, true));
    assert_eq!(send("post", "/halt", &bearer, all()).1[0]["by"], "ann");
    assert_eq!(send("get", "/halts", &bearer, Vec::new()).1[0]["target"], "all");
    assert_eq!(send("post", "/resume", &bearer, all()).1, json!([]));
}

#[test]
fn the_commands_work_from_another_machine_and_keep_the_token_off_plain_networks() {
    let (office, elsewhere) = (Office::new(""), crate::Home::new());
    let agent = office.agent();
    let id = held(agent.guard(call("refund", 1)));
    let remote = |url: &str, arguments: &[&str]| {
        let mut command = elsewhere.command(arguments);
        command.env("ACS_APPROVER_TOKEN", &office.token).env("ACS_GUARDIAN_URL", url);
        outcome(run(command, ""))
    };
    assert!(
        remote("http://guardian.invalid/acs", &["approvals", "list"])
            .unwrap_err()
            .contains("plain HTTP")
    );
    assert!(
        remote(&office.server.url, &["approvals", "list"]).unwrap().contains("refund amount=1")
    );
    remote(&office.server.url, &["approvals", "approve", &id]).unwrap();
    assert!(agent.guard(call("refund", 1)).is_ok());
    remote(&office.server.url, &["halt", "--session", agent.session().id().as_str()]).unwrap();
    assert_eq!(brief(agent.guard(call("look", 1))), "deny halted");
}

#[test]
fn a_service_gets_a_signed_request_and_only_its_token_makes_the_answer_count() {
    let (office, token) = (Office::new(""), Arc::new(OnceLock::<String>::new()));
    let known = Arc::clone(&token);
    let service = Peer::new(move |body| {
        let (request, token): (Value, _) =
            (serde_json::from_str(body).unwrap(), known.get().unwrap());
        let key = HmacKey::new("risk", &Hash::of(token.as_bytes()).to_hex()).unwrap();
        let params = &request["params"];
        assert!(
            SignedInput::of(&request)
                .verify(&key, params["metadata"]["session_id"].as_str().unwrap())
                .is_ok()
        );
        let (decision, shown, id) =
            match params["payload"]["action"]["payload"]["arguments"]["amount"]["value"]
                .as_u64()
                .unwrap()
            {
                1 => ("allow", token.as_str(), params["request_id"].clone()),
                2 => ("deny", token.as_str(), params["request_id"].clone()),
                3 => ("ask", token.as_str(), params["request_id"].clone()),
                4 => ("allow", "somebody else's", params["request_id"].clone()),
                _ => ("allow", token.as_str(), params["metadata"]["session_id"].clone()),
            };
        let result = json!({"result": {"request_id": id, "decision": decision}});
        (200, format!("authorization: Bearer {shown}\r\n"), result.to_string())
    });
    token
        .set(approver(
            &office.home,
            &["risk", "--type", "service", "--group", "finance", "--endpoint", &service.url],
        ))
        .unwrap();

    let agent = office.agent();
    let decided = [1, 2, 3]
        .map(|amount| brief(agent.guard_waiting(call("pay", amount), Duration::from_secs(60))));
    assert_eq!(
        decided,
        ["allow approved:pay approved", "deny pay approval_refused", "deny pay approval_refused"]
    );
    assert_eq!(office.records("approval")[0]["approver"], json!({"type": "service", "id": "risk"}));
    for (amount, complaint) in
        [(4, "does not carry the approver's token"), (5, "no decision on this request")]
    {
        let id = held(agent.guard(call("pay", amount)));
        eventually(|| {
            office.server.log.lock().unwrap().iter().any(|line| line.contains(complaint))
        });
        assert_eq!(held(agent.guard(call("pay", amount))), id);
    }
}

#[test]
fn the_webhook_hears_of_each_ask_once_and_agents_text_can_mention_nobody() {
    let calls = AtomicU32::new(0);
    let slack = Peer::new(move |_| match calls.fetch_add(1, Ordering::SeqCst) {
        0 => (429, "retry-after: 1\r\n".to_owned(), String::new()),
        _ => (200, String::new(), "ok".to_owned()),
    });
    let office = Office::new(&format!("guardian.approvals.webhook_url = \"{}/hook\"", slack.url));
    let agent = office.agent();
    let secret = format!("ghp_{}", "Zk3Qm8Tx1Vb7Nc4Ld9Rf2Hs6Wj5Yp0Ga8Ue3");
    let note = format!("<!channel> {secret} {}", "&".repeat(9000));
    let ids = [&note, &note, "last"]
        .map(|note| held(agent.guard(ToolCallRequest::new("refund", [("note", json!(note))]))));
    eventually(|| slack.bodies().len() == 3);

    let bodies = slack.bodies();
    assert!(bodies[0] == bodies[1] && bodies[2].contains(ids[2].get(..8).unwrap()));
    assert!(
        bodies[0].contains("&lt;!channel&gt;")
            && !bodies[0].contains('<')
            && !bodies[0].contains(&secret)
    );
    let message: Value = serde_json::from_str(&bodies[0]).unwrap();
    assert!(message["text"].as_str().unwrap().contains(ids[0].get(..8).unwrap()));
    for block in message["blocks"].as_array().unwrap() {
        assert_eq!(block["text"]["type"], "plain_text");
        assert!(block["text"]["text"].as_str().unwrap().chars().count() <= 3000);
    }
}

#[test]
fn a_services_grant_leaves_what_was_meant_for_a_person() {
    let office = Office::new("");
    let production = Some(acs_client::wire::Environment::Production);
    let agent = office.resume(&office.agent(), |config| config.environment = production);
    let service = approver(&office.home, &["finance", "--type", "service"]);
    outcome(office.run_with(
        &service,
        &["approvals", "approve", &held(agent.guard(call("pay", 1)))],
        "",
    ))
    .unwrap();
    let id = held(agent.guard(call("pay", 1)));
    assert_eq!(office.show(&id)["rules"], json!(["skilled"]));
    office.approve(&id);
    assert!(agent.guard(call("pay", 1)).is_ok());
}
