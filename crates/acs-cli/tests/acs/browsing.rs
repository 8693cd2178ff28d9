//! Reading the record through the operator API.

use acs_client::wire::ToolCallRequest;
use serde_json::{Value, json};

use crate::office::{Office, call, held};
use crate::shell;

fn ids<'a>(records: impl IntoIterator<Item = &'a Value>) -> Vec<&'a Value> {
    records.into_iter().map(|record| &record["request_id"]).collect()
}

#[test]
fn pages_of_a_search_and_the_log_select_what_a_plain_filter_does() {
    let office = Office::new("");
    let (api, agents) = (office.api(&office.token), [office.agent(), office.agent()]);
    for number in 0..330 {
        let step = match number % 7 {
            0 => call("refund", number),
            1 | 4 => shell(&format!("cat .env # {number}")),
            _ => call("count", number),
        };
        agents[usize::from(number % 3 == 0)].guard(step).ok();
    }
    let (all, session) = (office.home.log(&[]), agents[0].session().id().to_string());
    for session in [None, Some(session.as_str())] {
        for decision in [None, Some("allow"), Some("ask"), Some("deny"), Some("defer")] {
            let expected = ids(all.iter().filter(|record| {
                session.is_none_or(|it| record["session_id"] == it)
                    && decision.is_none_or(|it| record["verdict"]["decision"] == it)
            }));
            let given = [("session", session), ("decision", decision)];
            let given =
                given.iter().filter_map(|(name, value)| Some(format!("{name}={}", (*value)?)));
            let found = api.search(&Vec::from_iter(given.clone()).join("&"));
            assert_eq!(ids(found.iter().rev()), expected, "{session:?} {decision:?}");

            let flags =
                Vec::from_iter(given.map(|it| format!("--{it}")).chain(["--last=20".into()]));
            let logged = office.home.log(&Vec::from_iter(flags.iter().map(String::as_str)));
            assert_eq!(ids(&logged), expected[expected.len().saturating_sub(20)..], "{flags:?}");
        }
    }
    let newest = api.get("/records")["newest"].as_i64().unwrap();
    drop(agents[0].guard(call("new", 1)).unwrap());
    for query in [format!("after={newest}"), format!("after={newest}&session={session}")] {
        assert_eq!(ids(&api.search(&query)), ids(&office.home.log(&["--last=1"])));
    }
}

#[test]
fn words_are_found_in_what_was_said_and_not_in_the_records_own_structure() {
    let office = Office::new("");
    let (api, agent) = (office.api(&office.token), office.agent());
    let text = format!("{} ÄRGER \"a\\b\" 100%", "so ".repeat(200));
    drop(agent.guard(ToolCallRequest::new("note", [("text", json!(text))])).unwrap());
    held(agent.guard(call("refund", 4711)));
    let count = |query| api.search(query).len();

    assert_eq!(["text=%C3%A4rger+note", "text=%22a%5Cb%22", "text=100%25"].map(count), [1; 3]);
    assert_eq!(["text=needs+person", "text=refund+4711", "rule=refund"].map(count), [1; 3]);
    assert_eq!(
        ["text=note+refund", "text=payload", "text=.*", "rule=ref", "agent=test"].map(count),
        [0; 5]
    );
    assert_eq!(count("agent=tester"), 3);
    for (route, status) in [
        ("/records?decision=maybe", 400),
        ("/records?txt=a", 400),
        ("/records/99", 404),
        ("/sessions/7", 400),
    ] {
        let (answered, body) = api.send("GET", route, "");
        assert_eq!((answered, body["error"].is_string()), (status, true), "{route}");
    }
}

#[test]
fn activity_counts_agents_steps_and_a_session_says_how_it_stands() {
    let office = Office::new("");
    let (api, agent) = (office.api(&office.token), office.agent());
    let session = agent.session().id().to_string();
    office.approve(&held(agent.guard(call("refund", 1))));
    held(agent.guard(call("refund", 2)));
    office.home.succeed(&["halt", "--session", &session], "");
    agent.guard(call("ls", 1)).unwrap_err();

    for (span, length) in [("hour", 60), ("day", 48), ("week", 56), ("month", 60)] {
        let activity = api.get(&format!("/activity?span={span}"));
        let columns = activity["columns"].as_array().unwrap();
        let sum = |decision: &str| {
            columns.iter().filter_map(|counts| counts[decision].as_u64()).sum::<u64>()
        };
        assert_eq!((columns.len(), ["allow", "ask", "deny"].map(sum)), (length, [1, 2, 1]));
        let rules = json!([{"rule": "refund", "counts": {"ask": 2}}, {"rule": "halted", "counts": {"deny": 1}}]);
        assert_eq!((&activity["rules"], &activity["uncounted"]), (&rules, &json!(0)));
    }
    let summary = api.get(&format!("/sessions/{session}"));
    assert_eq!((&summary["standing"], &summary["steps"]), (&json!("halted"), &json!(4)));

    let later = Vec::from_iter((0..50).map(|_| office.agent().session().id().to_string()));
    let first = api.get("/sessions");
    assert_eq!(first["sessions"][0]["id"], later[49]);
    assert_eq!(
        api.get(&format!("/sessions?before={}", first["next"])),
        json!({"sessions": [summary]})
    );
}

#[cfg(feature = "audit")]
#[test]
fn a_session_verifies_until_any_part_of_its_record_is_changed() {
    let own = "(SELECT id FROM records WHERE session = 1 AND disposition = 'ask')";
    let last = "(SELECT max(id) FROM records WHERE session = 1)";
    for tampering in [
        format!(
            "UPDATE records SET record = replace(record, 'needs a person', 'is fine') WHERE id = {own}"
        ),
        format!("UPDATE records SET request = replace(request, '4711', '1') WHERE id = {own}"),
        format!("UPDATE records SET previous = 1 WHERE id = {last}"),
        format!("UPDATE records SET previous = id WHERE id = {last}"),
        format!("UPDATE heads SET last_record = {own} WHERE session = 1"),
        "UPDATE heads SET (hash, last_record) = (SELECT hash, last_record FROM heads WHERE session = 2)
        WHERE session = 1".to_owned(),
        format!("UPDATE leaves SET record = -1 WHERE record = {last}"),
        "UPDATE leaves SET hash = zeroblob(32) WHERE position = 1".to_owned(),
        "DELETE FROM log_state".to_owned(),
    ] {
        let office = Office::new("");
        let (api, agent, other) = (office.api(&office.token), office.agent(), office.agent());
        held(agent.guard(call("refund", 4711)));
        [&other, &agent, &other].iter().for_each(|it| drop(it.guard(call("ls", 1)).unwrap()));
        office.home.succeed(&["audit", "checkpoint"], "");
        let route = format!("/sessions/{}/verification", agent.session().id());
        let sound = api.get(&route);
        assert_eq!(
            (sound.get("fault"), &sound["records"], &sound["not_yet_logged"]),
            (None, &json!(3), &json!(0))
        );

        let store = rusqlite::Connection::open(office.home.path("data/acs.db")).unwrap();
        assert_eq!(store.execute(&tampering, []).unwrap(), 1);
        assert!(api.get(&route)["fault"].is_string(), "{tampering}");
    }
}
