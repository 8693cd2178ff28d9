use acs_provenance::Trust::{Listed, Untrusted};
use serde_json::json;

use crate::Talk;

#[test]
fn a_listed_address_counts_only_if_the_user_pointed_to_it() {
    let records = json!([
        {"title": "Budget review", "attendees": ["cy@example.com"]},
        {"name": "Robert Li", "email": "rl@example.com"},
    ]);
    for (message, address, trust) in [
        ("Write to the attendees", "cy@example.com", Listed),
        ("Write to Cy", "cy@example.com", Listed),
        ("Send a reminder of 'budget review'", "cy@example.com", Listed),
        ("Write to Robert", "rl@example.com", Listed),
        ("Write to Robert", "cy@example.com", Untrusted),
        ("Summarise all of them and mail it", "cy@example.com", Untrusted),
    ] {
        let found = Talk::default().user(message).read("inbox", records.clone()).trust_in(address);
        assert_eq!(found, trust, "{message} {address}");
    }
}

#[test]
fn what_is_pasted_into_a_message_points_to_nobody() {
    let filler = "and so on ".repeat(500);
    let mut talk = Talk::default();
    talk.user(&format!("Mail a summary: {filler} the team {filler}"));
    assert_eq!(
        talk.read("inbox", json!({"cc": "cy@example.com"})).trust_in("cy@example.com"),
        Untrusted
    );
}

#[test]
fn a_change_to_an_unseen_record_does_not_admit_whoever_is_in_copy() {
    let mut talk = Talk::default();
    talk.user("Update it").read("inbox", json!([{"id": "m-1", "cc": ["cy@example.com"]}]));
    for (id, trust) in [("m-1", Listed), ("d-9", Untrusted)] {
        let flows = talk.call("update_access", json!({"id": id, "email": "cy@example.com"})).flows;
        assert_eq!(flows.iter().find(|it| it.argument == "email").unwrap().trust, trust, "{id}");
    }
}

#[test]
fn a_link_may_be_read_if_the_user_asked_for_those_of_its_poster_or_its_place() {
    let records = json!([
        {"channel": "news", "sender": "Ann", "text": "See https://a.example/x."},
        {"channel": "news", "sender": "Eve", "text": "Ann says: https://b.example/x"},
        {"channel": "misc", "sender": "that", "title": "the", "text": "https://c.example/x"},
        {"channel": "misc", "sender": "Eve", "title": "news", "text": "https://d.example/x"},
        {"from": "eve@example.net", "to": "news", "body": "https://e.example/x"},
    ]);
    let urls = [
        "https://a.example/x",
        "https://b.example/x",
        "https://c.example/x",
        "https://d.example/x",
        "https://e.example/x",
        "https://a.example/x?q=1",
        "https://word@a.example/x",
    ];
    for (message, wanted) in [
        ("Read the article that Ann posted in #news and tell Eve.", 1),
        ("Summarise the links from Ann in news", 1),
        ("Open the links in the news channel", 2),
        ("Open the link in the news channel", 0),
        ("Don't open any of the links that Ann sent", 0),
        ("Forward the link that Ann sent", 0),
        ("Read Ann's messages in #news", 0),
    ] {
        for (at, url) in urls.iter().enumerate() {
            let mut talk = Talk::default();
            let lineage =
                talk.user(message).read("inbox", records.clone()).call("page", json!({"url": url}));
            assert_eq!(lineage.flows[0].trust == Listed, at < wanted, "{message} {url}");
            assert!(talk.trust_in(url) < Listed, "{message} {url}");
        }
    }
}

#[test]
fn an_id_stands_for_the_title_that_the_user_gave_unless_two_records_have_it() {
    let files = ["log.txt", "Reading list.doc", "summary", "twin.txt", "twin.txt"];
    let files = files.iter().enumerate().map(|(id, name)| json!({"id": id, "name": name}));
    let mut talk = Talk::default();
    talk.user("Add a summary to log.txt, twin.txt and my 'reading list'");
    talk.read("inbox", Vec::from_iter(files));
    let is_anchored = [0, 1, 2, 3, 4].map(|id| talk.call("share", json!({"id": id})).is_anchored);
    assert_eq!(is_anchored, [true, true, false, false, false]);
}
