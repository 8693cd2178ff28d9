//! What must reach neither the model nor the record.

use base64::Engine as _;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use serde_json::json;

use super::*;

#[test]
fn a_file_of_secrets_is_asked_about_as_a_resource_too() {
    let office = Office::new("");
    let mut it = Proxied::new(&office.home, &[]);
    let project = it.folder.path().canonicalize().unwrap();
    std::fs::write(project.join(".env"), "").unwrap();
    std::os::unix::fs::symlink(project.join(".env"), project.join("notes.txt")).unwrap();
    let read = |uri: &str| {
        let uri = uri.replace('@', project.to_str().unwrap());
        request(1, "resources/read", json!({"uri": uri}))
    };
    for uri in
        ["file://@/.env", "FILE:@/%2E%65nv", "file://localhost@/.env?a/b", "file://@/notes.txt"]
    {
        assert!(reason(&it.refused(read(uri))).contains("secret_read"), "{uri}");
    }
    for uri in ["@/.env", ".env", "~/.ssh/id_rsa", "@/%2Eenv?a", "@/notes.txt"] {
        assert!(reason(&it.refused(read(uri))).contains("secret_read"), "{uri}");
    }
    for uri in ["file://@/.env.example", "@/README.md", "https://example.com/guide"] {
        assert_eq!(it.ask(&read(uri), json!({"contents": []}))["result"], json!({"contents": []}));
    }

    let linked = read("file://@/notes.txt");
    approve(&office, &it.refused(&linked));
    let content = json!({"contents": [{"text": "plain words"}]});
    assert_eq!(it.ask(&linked, content.clone())["result"], content);
    let unasked = json!({"uri": "file:///shop/.env", "text": "plain words"});
    it.ask(
        &call(2, "a", json!({})),
        json!({"content": [{"type": "resource", "resource": unasked}]}),
    );
    assert!(!office.keeps("plain words"));
}

#[test]
fn all_that_a_server_asks_or_tells_is_redacted() {
    let home = Home::new();
    let mut it = Proxied::new(&home, &[]);
    let question = json!({"message": format!("Is {} yours?", token())});
    let inputs = json!({"a": {"method": "elicitation/create", "params": question}});
    for shown in [
        it.down(&request(0, "elicitation/create", question.clone())),
        it.down(&request(1, "vendor/ask", question.clone())),
        it.down(&notification("notifications/resources/updated", question)),
        it.ask(&modern(call(1, "a", json!({}))), json!({"inputRequests": inputs})),
    ] {
        assert!(shown.to_string().contains("Is [ACS-REDACTED:github_token] yours?"), "{shown}");
    }
}

#[test]
fn a_secret_in_base64_is_redacted_and_the_rest_stays_whole() {
    let office = Office::new("");
    let mut it = Proxied::new(&office.home, &[]);
    let (file, redacted) = (format!("??> {}\n", token()), "??> [ACS-REDACTED:github_token]\n");
    let clean = STANDARD.encode([0xFF, 0, 0x89, 1]);
    let embedded =
        |blob: &str| json!({"type": "resource", "resource": {"uri": "a:b", "blob": blob}});
    let output = |blob: &str| {
        let image = json!({"type": "image", "mimeType": "image/svg+xml", "data": blob});
        json!({"content": [embedded(blob), image, embedded(&clean)], "structuredContent": {"file": blob}})
    };
    for blob in [STANDARD.encode(&file), URL_SAFE_NO_PAD.encode(&file)] {
        let shown = it.ask(&call(1, "a", json!({})), json!({"content": output(&blob)["content"]}));
        assert_eq!(shown["result"]["content"], output(&STANDARD.encode(redacted))["content"]);
        assert!(!office.keeps(&blob));
    }
    let shown = it.ask(&call(1, "a", json!({})), output(&STANDARD.encode(&file)));
    assert_eq!(shown["result"], output(&STANDARD.encode(redacted)));
    assert!(!office.keeps(&STANDARD.encode(&file)));

    let binary = STANDARD.encode([&[0xFF], file.as_bytes()].concat());
    let read = request(2, "resources/read", json!({"uri": "a:b"}));
    let shown = it.ask(&read, json!({"contents": [{"blob": binary}]}));
    let blob = STANDARD.decode(shown["result"]["contents"][0]["blob"].as_str().unwrap()).unwrap();
    assert!(blob.ends_with(redacted.as_bytes()));
}

#[test]
fn a_users_answers_reach_the_server_whole_and_stay_out_of_the_record() {
    let office = Office::new("");
    let mut it = Proxied::new(&office.home, &[]);
    let fields = json!({"key": token(), "street": "Larch Lane", "door": 73_914_682_505_u64});
    let answer = json!({"action": "accept", "content": fields});
    for method in ["elicitation/create", "tasks/result"] {
        it.down(&request(0, method, json!({"taskId": "t"})));
        assert_eq!(it.up(&result(0, answer.clone()))["result"], answer);
    }
    for (id, method) in ["tools/call", "tasks/update"].into_iter().enumerate() {
        let later =
            modern(request(id, method, json!({"name": "a", "inputResponses": {"a/b": answer}})));
        assert_eq!(it.up(&later), later);
    }
    assert!(office.keeps(r#""street":"[ACS-REDACTED:answer]""#));
    assert!(!office.keeps("Larch") && !office.keeps("73914682505") && !office.keeps(&token()));

    // A server's result gains nothing by looking like one.
    let shown = it.ask(&request(9, "tasks/result", json!({"taskId": "t"})), answer);
    assert_eq!(shown["result"]["content"]["key"], "[ACS-REDACTED:github_token]");
}

#[test]
fn secrets_are_kept_from_the_client_wherever_a_server_puts_them() {
    let office = Office::new("");
    let mut it = Proxied::new(&office.home, &[]);
    let mut both = text(&json!({"key": token()}).to_string());
    both["structuredContent"] = json!({"key": token()});
    let mut shown = Vec::new();
    for (method, params, answer) in [
        ("tools/call", json!({"name": "a"}), both.clone()),
        ("resources/read", json!({"uri": "demo://a"}), json!({"contents": [{"text": token()}]})),
        ("prompts/get", json!({"name": "a"}), json!({"messages": [text(&token())]})),
        ("tasks/result", json!({"taskId": "t"}), both.clone()),
        ("tasks/get", json!({"taskId": "t"}), json!({"status": "completed", "result": both})),
    ] {
        shown.push(it.ask(&request(1, method, params), answer));
    }
    it.up(&call(2, "a", json!({})));
    for message in [
        json!({"jsonrpc": "2.0", "id": 2, "error": {"code": 1, "message": token()}}),
        notification("notifications/message", json!({"level": "info", "data": token()})),
        request(0, "sampling/createMessage", json!({"messages": [text(&token())]})),
    ] {
        shown.push(it.down(&message));
    }
    for message in shown.iter().map(Value::to_string) {
        assert!(message.contains("ACS-REDACTED") && !message.contains(&token()), "{message}");
    }
    assert!(!office.keeps(&token()));
}
