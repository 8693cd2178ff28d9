//! What each kind of account may do through the operator API, and tickets.

use acs_guardian::approvers::Proof;
use serde_json::json;

use crate::api::Api;
use crate::office::{Office, approver, brief, call, held, outcome};

#[test]
fn a_viewer_reads_everything_and_changes_nothing_and_a_program_does_not_read_the_record() {
    let office = Office::new("");
    let agent = office.agent();
    let (id, session) = (held(agent.guard(call("refund", 1))), agent.session().id().to_string());
    let token = approver(&office.home, &["vic", "--role", "viewer"]);
    let (viewer, bot) =
        (office.api(&token), office.api(&approver(&office.home, &["bot", "--type", "agent"])));
    office.home.succeed(&["halt", "--agent", "other"], "");
    let recorded = office.home.log(&[]).len();

    let description = viewer.get("/openapi.json");
    for (path, item) in description["paths"].as_object().unwrap() {
        let id = if path.starts_with("/sessions") { &session } else { &id };
        let route = path.replace("{id}", id).replace("{number}", "1");
        if item.get("get").is_some() && (cfg!(feature = "audit") || !path.ends_with("verification"))
        {
            viewer.get(&route);
            let is_open = ["/me", "/approvals", "/halts", "/openapi.json"].contains(&path.as_str());
            assert_eq!(bot.send("GET", &route, "").0, if is_open { 200 } else { 403 }, "{path}");
        } else if item.get("post").is_some() && !path.starts_with("/sign-") {
            let body = match path.as_str() {
                "/halt" | "/resume" => json!({"target": {"agent": "other"}}),
                "/untaint" => json!({"session": session}),
                _ => json!({}),
            };
            let refusal = json!({"error": "`vic` is a viewer, and may only look"});
            assert_eq!(viewer.send("POST", &route, &body.to_string()), (403, refusal), "{path}");
        }
    }
    let at_home = outcome(office.run_with(&token, &["approvals", "approve", &id], ""));
    assert!(at_home.unwrap_err().contains("is a viewer"));
    assert_eq!((office.pending().len(), office.home.log(&[]).len()), (1, recorded));
    assert!(office.home.succeed(&["keys", "list"], "").contains("vic  token  human viewer"));

    // Whoever has the home may halt, whatever token they have too.
    outcome(office.run_with(&token, &["halt", "--all"], "")).unwrap();
    assert_eq!(brief(agent.guard(call("ls", 1))), "deny halted");
}

#[test]
fn a_ticket_stands_for_its_account_on_every_guardian_until_it_is_voided() {
    let mut office = Office::new("");
    let phrase = "correct horse battery";
    office.home.succeed(&["keys", "approver", "cy", "--passphrase"], phrase);
    let authorization = Proof::Passphrase("cy".to_owned(), phrase.to_owned().into()).to_header();
    let by_passphrase = Api { authorization, ..office.api("") };
    let tickets = [(); 2].map(|()| {
        by_passphrase.send("POST", "/sign-in", "").1["ticket"].as_str().unwrap().to_owned()
    });
    let [first, second] = tickets.each_ref().map(|ticket| office.api(ticket));
    let (secret, account) = tickets[0].split_once('.').unwrap();
    assert!(!office.keeps(secret));

    office.restart(|_| ());
    let id = held(office.agent().guard(call("refund", 1)));
    assert_eq!(
        first.send("POST", &format!("/approvals/{id}/approve"), "").1["answered_by"]["id"],
        "cy"
    );
    assert_eq!(first.send("POST", "/sign-in", "").0, 403);
    let anns = office.api(&office.token).send("POST", "/sign-in", "").1;
    let (anns_secret, _) = anns["ticket"].as_str().unwrap().split_once('.').unwrap();
    for forged in [secret.to_owned(), format!("{anns_secret}.{account}"), format!(".{account}")] {
        assert_eq!(office.api(&forged).send("GET", "/me", "").0, 401);
    }

    assert_eq!(first.send("POST", "/sign-out", "").0, 200);
    assert_eq!((first.send("GET", "/me", "").0, second.send("GET", "/me", "").0), (401, 200));
    office.home.succeed(&["keys", "revoke", "cy"], "");
    office.home.succeed(&["keys", "approver", "cy", "--passphrase"], phrase);
    assert_eq!(second.send("GET", "/me", "").0, 401);
}
