//! What is redacted, and what must come through. Every credential here is made up, and is put
//! together at run time so that no scanner takes it for a real one.

use acs_core::facts::SecretFact;
use acs_facts::secrets::Certainty::{self, Possible, Sure};
use acs_facts::secrets::{self, has_marker, mentions_secret_file, redact_text};
use proptest::prelude::*;
use serde_json::json;

use crate::{check_all, seeded};

fn noise(length: usize) -> String {
    "Zq7Lm2Xv9Rt4".chars().cycle().take(length).collect()
}

fn boundary(word: &str, label: &str) -> String {
    format!("-----{word} {label}-----")
}

/// In each template, the secret stands at `§`.
#[track_caller]
fn assert_redacts(certainty: Certainty, secret: &str, kind: &str, templates: &[&str]) {
    check_all(templates, |template| {
        let text = template.replace('§', secret);
        let redacted = redact_text(&text, certainty);
        (redacted != template.replace('§', &format!("[ACS-REDACTED:{kind}]")))
            .then(|| format!("{certainty:?} {text:?}: {redacted:?}"))
    });
}

#[track_caller]
fn assert_keeps(certainty: Certainty, texts: &[&str]) {
    check_all(texts, |text| {
        let redacted = redact_text(text, certainty);
        (redacted != *text).then(|| format!("{certainty:?} {text:?}: {redacted:?}"))
    });
}

#[test]
fn tokens_are_known_by_their_format() {
    let rows = [
        ("AKIA", noise(16).to_uppercase(), "aws_access_key"),
        ("ghp_", noise(36), "github_token"),
        ("github_pat_", format!("{}_{}", noise(22), noise(59)), "github_token"),
        ("glpat-", noise(20), "gitlab_token"),
        ("xoxb-", format!("12-34-{}", noise(24)), "slack_token"),
        ("sk_live_", noise(24), "stripe_key"),
        ("sk-", noise(48), "openai_api_key"),
        ("sk-proj-", format!("{0}_{0}", noise(60)), "openai_api_key"),
        ("sk-ant-", format!("api03-{}", noise(95)), "anthropic_api_key"),
        ("AIza", noise(35), "google_api_key"),
        ("npm_", noise(36), "npm_token"),
        ("pypi-", format!("AgE{}", noise(80)), "pypi_token"),
        ("hf_", noise(34), "hugging_face_token"),
        ("eyJ", format!("{0}.eyJ{0}.{0}", noise(12)), "jwt"),
    ];
    for (prefix, body, kind) in rows {
        let templates = ["§", "é §, and §.", r"a\n§", "MY_TOKEN=§ make", "Authorization: Bearer §"];
        for certainty in [Sure, Possible] {
            assert_redacts(certainty, &format!("{prefix}{body}"), kind, &templates);
        }
    }
}

#[test]
fn private_keys_go_whole() {
    let line = noise(64);
    for label in ["PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"] {
        let (begin, end) = (boundary("BEGIN", label), boundary("END", label));
        for gap in ["\n", "\r\n", r"\n", "\n    12\t", "\\n\" +\n  \""] {
            let whole = [&begin, "Proc-Type: 4,ENCRYPTED", &line, &line, "Ab==", &end].join(gap);
            assert_redacts(Sure, &whole, "private_key", &["§", "PRIVATE_KEY=\"§\"\nA=1"]);
            let cut = [&*begin, &line, &line].join(gap);
            assert_redacts(Sure, &cut, "private_key", &["§", "§\n[output cut short]"]);
        }
        assert_redacts(Sure, &format!("{begin}\n{line}\nZq7"), "private_key", &["§"]);
        assert_keeps(
            Sure,
            &[&format!("pem.strip(\"{begin}\").strip(\"{end}\")"), &format!("{begin}\n...\n{end}")],
        );
    }
    assert_keeps(
        Possible,
        &[&[boundary("BEGIN", "CERTIFICATE"), line, boundary("END", "CERTIFICATE")].join("\n")],
    );
}

#[test]
#[rustfmt::skip]
fn secrets_are_known_by_their_label() {
    for certainty in [Sure, Possible] {
        assert_redacts(certainty, "tulip42", "password", &[
            "mysql://app:§@db/shop", "redis://:§@cache", "login --password § -v", "login --password=§",
            "curl -s -u ada:§ localhost", "curl --user 'ada:§' localhost", "mysql -u ada -p§ shop",
            "sshpass -p § ssh -p 2222 a", "PGPASSWORD=§ psql", "export DB_PASS='§'", "password: §\nport: 1",
            "password = \"§\"", r#"{"dbPassword": "§"}"#, r#"{\"password\":\"§\"}"#, "Server=a;Password=§;",
        ]);
        assert_redacts(certainty, &noise(32), "credential", &[
            "AWS_SECRET_ACCESS_KEY=§", "aws_secret_access_key = §", "-H 'Authorization: Basic §'",
            "X-Api-Key: §", "a?access_token=§&b=1", "const apiKey = '§';", "env[\"TOKEN\"] = \"§\"",
            "//registry/:_authToken=§", "send(\"Bearer §\")", "SECRET_KEY_BASE=§",
        ]);
        assert_redacts(certainty, "two words, é", "password", &["PASSWORD=\"§\" make"]);
        assert_redacts(certainty, "p@ss:w0rd", "password", &["amqp://a:§@b:5672/c"]);
    }
}

#[test]
#[rustfmt::skip]
fn a_urls_password_goes_whole_though_it_breaks_the_url() {
    let urls = [
        "postgres://app:§@db/shop", "git clone https://ann:§@git.example/a/@b.git x@y", "redis://:§@cache:6379",
        "smtp://ann@mill.example:§@mail.example", "A=amqp://a.b:§@[::1]/c?d=e@f\nB=a@b",
    ];
    for mark in (b'!'..=b'~').map(char::from).filter(char::is_ascii_punctuation) {
        for password in [format!("tu{mark}lip/42"), format!("{mark}Zq7Lm2/Xv9"), format!("tu/lip42{mark}")] {
            assert_redacts(Possible, &password, "password", &urls);
        }
    }
    for certainty in [Sure, Possible] {
        assert_redacts(certainty, "tu/li,p42", "password", &urls);
        assert_redacts(certainty, "12/Zq7Lm2Xv9", "password", &["https://app:§@a.example", "mysql://app:§@db", "mysql://ann.lee:§@db"]);
        assert_redacts(certainty, r#"tu\"l'ip42"#, "password", &[r#"{"a":"mysql://app:§@db","b":"c@d.example"}"#]);
        assert_redacts(certainty, r"tu'\''lip42", "password", &["psql 'postgres://app:§@db'"]);
        assert_redacts(certainty, "tulip42", "password", &["https://a:§@evil.example/@good.example", "http://a:§@b/@c/d", "https://a:§@e%76il%2eexample/x@y", "https://a:§@évil.example/x@y"]);
        assert_keeps(certainty, &[
            "http://web:3000/users/ann@a.example", "http://localhost:$PORT/a@b", "http://host:port/a@b.example",
            "redis://cache:6379/0?user=a@b.example", "git+ssh://git@a.example:b/c.git@main", "file://c:/a@b.example",
            r#"{"a":"s3://b:c","d":"e@f.example"}"#, "'https://ann:'+word+'@a.example'", "http://a:80 or ann@a.example",
            "s3://a.example:9000/users/ann@b.example", "echo a://b:c; make install; echo @d", "a://b:c/$(make)@d",
        ]);
    }
    assert_redacts(Possible, "two words", "password", &["psql 'postgres://app:§@db' -c 'a@b'"]);
    for password in ["12/ab", "0443/ab", "1984012/tu/lip"] {
        assert_redacts(Possible, password, "password", &["https://ann.lee:§@host", "https://ann:§@a.example/b", "mysql://ann.lee:§@db"]);
    }
    assert_keeps(Possible, &[
        "http://localhost:3000/@scope/pkg", "https://example.com:8443/users/a@b.com", "https://example.com:12/@scope/pkg",
        "http://127.0.0.1:9/a@b", "http://localhost:0/a@b", "git+ssh://a.example:22/b.git@main",
    ]);
}

#[test]
#[rustfmt::skip]
fn a_password_that_starts_like_a_port_loses_all_but_that_number() {
    let urls = [
        "https://ann.lee:8443/§@host", "https://ann:443/§@git.example/a.git", "mysql://ann.lee:3306/§@db/shop",
        "https://ann@mill.example:8443/§@10.0.0.7:9200", "curl 'http://ann.lee:80/§@[::1]/a' b@c",
    ];
    for rest in ["ab", "tu/lip42"] {
        assert_redacts(Possible, rest, "password", &urls);
    }
    assert_redacts(Sure, &noise(12), "password", &["https://ann.lee:8443/§@host"]);
    assert_keeps(Sure, &["https://ann.lee:8443/ab@host"]);
    assert_keeps(Possible, &[
        "http://localhost:4873/@scope/pkg", "https://registry.example.com:8443/pkg@1.2.3", "https://a.example:8443/pkg@canary2",
        "http://npm:4873/@scope/pkg@rc", "http://npm:4873/pkg@latest", "http://npm:4873/pkg@^1.2", "https://mill.de:8443/logo@2x.png",
        "https://forge:3000/a/b.git@v1.2", "https://forge:3000/a/b.git@f3a9c01", "https://images:5000/app@sha256:0a",
        "git+ssh://git@forge:2222/a/b.git@topic", "http://web:3000/login?user=ann@a.example", "https://ann.lee:8443/[ACS-REDACTED:password]@host",
    ]);
}

#[test]
#[rustfmt::skip]
fn secrets_are_known_by_their_layout() {
    for certainty in [Sure, Possible] {
        assert_redacts(certainty, "tulip42", "password", &[
            "machine a.example login ada password § account b", "machine a\n  login ada\n  password §\n",
            "port 1\nrequirepass §\n", "masterauth \"§\"", "db:5432:shop:ada:§", "*:*:*:ada:§\n",
            "- name: DB_PASSWORD\n  value: \"§\"", "- name: \"DB_PASS\"\r\n  value: §", "<db.password>§</db.password>",
            "define( 'DB_PASSWORD', '§' );", "CREATE USER a WITH PASSWORD '§';", "identified by '§'",
            "IDENTIFIED WITH caching_sha2_password BY '§'", "| admin_password | § |",
            "\x1b[1;32mDB_PASS\x1b[0m=\x1b[33m§\x1b[0m", "password\x1b[m\x1b[K: §\x1b[0m",
        ]);
        assert_redacts(certainty, &noise(32), "credential", &[
            "  client-key-data: §", r#"{"auth": "§"}"#, "a?X-Amz-Signature=§&b=1", "a?sv=1&sig=§",
        ]);
    }
    assert_redacts(Sure, &noise(32), "cookie", &["Set-Cookie: sessionid=§; Secure", "Cookie: a=1; PHPSESSID=§"]);
    assert_redacts(Possible, "FOO=v w", "secret_file", &[".env:1:§\na", "a\nweb/.env.local:§", ".env-2-§", ".env:1:§; ls"]);
    assert_keeps(Sure, &[
        r#""auth": "oauth2-proxy""#, "<password>${db.password}</password>", "get('password', 'none')",
        "| password | string |", "password required", "a?sig=v4",
    ]);
    assert_keeps(Possible, &[
        "postgres://postgres:postgres@localhost/a", "['password', 'email']", "127.0.0.1:5432:5432",
        "cat: .env: No such file", ".env.example:1:FOO=v", "-v .env:/app/.env", "print('Password ' + a)",
        "- name: DB_PASSWORD\n  valueFrom: a", "signature=inspect.signature(f)", "sorted by 'name'",
    ]);
}

#[test]
#[rustfmt::skip]
fn credentials_are_known_by_the_command_that_takes_them() {
    let commands = [
        "aws configure set aws_secret_access_key §", "npm config set //a.example/:_authToken § -g",
        "yarn config set 'npmAuthToken' \"§\"", "git config --global github.token §", "set -gx API_TOKEN §",
        "cargo login §", "cargo login --registry shop2024 § 2>&1", "sh -c 'vault login -no-print §'; ls",
        "gh secret set N --body §", "gh secret set N -R a/b -b '§'", "az keyvault secret set -n a --value §",
        "echo § | docker login -u a --password-stdin", "echo -n \"§\" | sudo -S ls", "sudo -S ls <<< §",
        "printf '%s' § | gh auth login --with-token", "mongosh -u a -p § shop", "sqlcmd -S a -P §",
        "twine upload \\\n -p § dist/*", "vsce publish -p §", "dotnet nuget push a.nupkg -k §",
        "kubectl create secret generic a --from-literal=db=§ --from-literal 'b=§' --from-literal=c=\"§\"",
        "git clone https://§@a.example/b", "https://§:x-oauth-basic@a.example", "dotenv set NAME §",
    ];
    assert_redacts(Sure, &noise(20), "credential", &commands);
    for secret in [noise(20), "QwErTyUiOpAsDfGhJkLz".into()] {
        assert_redacts(Possible, &secret, "credential", &commands);
        assert_redacts(Possible, &secret, "credential", &["curl 'a.example?key=§&b=1'", "a?b=1&key=§"]);
    }
    assert_keeps(Possible, &[
        "cargo login", "run cargo login before publishing", "vault login -method=oidc role=admin2024",
        "echo $TOKEN | docker login --password-stdin", "echo 'git push' | sudo -S sh", "echo a || sudo -S ls",
        "echo \"a$(git push)\" | sudo -S ls", "echo done; sudo -S ls", "echo 1 | sudo tee /proc/a",
        "docker run --name mongo -p 27017:27017 mongo", "mongosh -p --quiet", "twine check a && mkdir -p b",
        "set the token to expire", "set password to anything", "npm config set registry a.example",
        "https://ada@a.example", "ssh://deploy-2024-production@a", "a?key=colour", "dotenv run npm set a b",
        "kubectl create configmap a --from-literal=b=c", "gh pr create --body text",
    ]);
    assert_keeps(Sure, &["twine upload -p PASSWORD", "dotenv set PORT 3000", "echo yes | sudo -S ls"]);
}

#[test]
#[rustfmt::skip]
fn a_model_reads_a_search_without_the_secrets_that_it_found() {
    assert_redacts(Sure, &noise(12), "credential", &[
        "./.env:4:STRIPE=§\n./.env:5:PORT=3000", "/my app/.env-local:export A=\"§\"", "a\n.env.prod-3-A=§",
        "secrets/db.txt:1:§", "config/secrets.yml:2:  stripe: §", "a.secret.tfvars:1:db = \"§\"",
    ]);
    for secret in [noise(24), "QwErTyUiOpAsDfGhJkLz".into()] {
        assert_redacts(Sure, &secret, "credential", &["A=1\nSTRIPE_KEY=§\nB=2", "MAPS_KEY: '§'"]);
    }
    assert_keeps(Sure, &[
        "const STORAGE_KEY = 'myAppUserSettingsPanelV2';", "SORT_KEY=created_at_descending", "A_KEY = B_KEY",
        "STRIPE_KEY = process.env.STRIPE_KEY", ".env.example:1:A=release2024", ".env:1:# Keys for payments",
        "src/secrets/a.rs:1:sha256sum2", "Put it in .env:1:A=release2024", ".env:2:URL=http://localhost:3000",
    ]);
}

#[test]
fn an_object_with_a_secret_for_a_name_is_reported_whole() {
    let value = json!({"a": {format!("ghp_{}", noise(36)): {"password": "tulip"}}});
    let fact = SecretFact {
        path: "/a".into(),
        kinds: vec!["password".into(), "github_token".into()],
        redacted: r#"{"[ACS-REDACTED:github_token]":{"password":"[ACS-REDACTED:password]"}}"#
            .into(),
    };
    assert_eq!(secrets::find(&value, Sure), [fact]);
}

#[test]
fn the_store_takes_a_name_at_its_word() {
    let templates = ["password: §", "password = '§'"];
    assert_redacts(Possible, "tulip", "password", &templates);
    assert_keeps(
        Sure,
        &templates.map(|template| template.replace('§', "tulip")).each_ref().map(|text| &**text),
    );
    assert_redacts(Possible, "a=1; b=2", "cookie", &["-H 'Cookie: §' a"]);
    assert_redacts(Possible, "tulip", "credential", &["STRIPE_KEY=§", "MY_TOKEN=§"]);
}

#[test]
#[rustfmt::skip]
fn source_code_comes_through() {
    assert_keeps(Sure, &[
        "token = get_token()", "password: String,", "password: Option<Argon2Hash>", "password: Argon2Hash",
        "secret: Secp256k1SecretKey", "let token = self.oauth2.token;", "password = os.environ[\"DB_PASSWORD\"]",
        "connect(password=password)", "if password == \"tulip42\" {", "Token::Base64Url", "token: u64",
        "API_KEY=your-api-key-goes-here", "PASSWORD=changeme", "PASSWORD=DEFAULT_PASSWORD",
        "\"password\": \"Enter a password\"", "token = \"punctuation.separator\"", "TOKEN=/run/app/token-v2",
        "postgres://user:password@localhost/db", "  --password PASSWORD  the password", "use --password to log in",
        "password = hash_v2", "PASSWORD = getpass()", "password = sha256(raw)", "Bearer authentication",
        &format!("ghp_{}", "x".repeat(36)), &format!("nextPageToken: {}", noise(32)),
    ]);
}

#[test]
#[rustfmt::skip]
fn what_is_plainly_no_secret_is_kept_even_in_the_store() {
    assert_keeps(Possible, &[
        "TOKEN=${TOKEN}", "--password \"$PASS\"", "token: ${{ secrets.TOKEN }}", "https://a:${P}@b",
        "Authorization: Bearer $TOKEN", "${TOKEN:-none}", "max_tokens: 4096", "PWD=/srv/shop",
        "http://localhost:8080/a@b", "git@host:a/b.git", "docker run -u 1000:1000 a", "mysql -p shop",
        "curl a && docker run -u app:staff b", "pip install sk-learn-extras-for-everybody-and-more",
        "3f2b8c1e-9d4a-4e6b-8a70-5c1d2e3f4a5b", &"9f86d081".repeat(8), "cat /etc/passwd: denied",
        "The result holds a secret: remove it first.", "use_token: true",
    ]);
}

#[test]
fn members_are_judged_by_their_names() {
    let token = format!("ghp_{}", noise(36));
    let mut value = json!({"arguments": {
        "a/b": [1, format!("x {token}")],
        "env": {"name": "DB_PASSWORD", "value": "tulip"},
        "password": {"value": "tulip", "provenance": {"origin": "user_input"}},
    }});
    let fact = |path: &str, kind: &str, before: &str| SecretFact {
        path: format!("/arguments/{path}"),
        kinds: vec![kind.into()],
        redacted: format!("{before}[ACS-REDACTED:{kind}]"),
    };
    let facts = [
        fact("a~1b/1", "github_token", "x "),
        fact("env/value", "password", ""),
        fact("password/value", "password", ""),
    ];
    assert_eq!(secrets::find(&value, Sure), facts);

    assert!(secrets::any(&value, Sure) && secrets::redact(&mut value, Sure));
    for fact in facts {
        assert_eq!(value.pointer(&fact.path), Some(&json!(fact.redacted)));
    }
    assert!(!secrets::any(&value, Possible) && !secrets::redact(&mut value, Possible));
}

#[test]
fn member_names_are_redacted_without_losing_members() {
    let mut value = json!({format!("ghp_{}", noise(36)): 1, format!("ghp_{}", noise(37)): 2});
    assert!(secrets::any(&value, Sure) && secrets::redact(&mut value, Sure));
    assert_eq!(
        value,
        json!({"[ACS-REDACTED:github_token]": 1, "[ACS-REDACTED:github_token] 2": 2})
    );
}

#[test]
fn pointers_that_would_dwarf_the_value_become_one_fact() {
    let value = json!({"a".repeat(1 << 16): vec!["PASSWORD=tulip42"; 200]});
    let found = secrets::find(&value, Sure);
    assert!(matches!(&found[..], [only] if only.path.is_empty() && only.kinds == ["too_many"]));
}

#[test]
fn the_guardians_own_members_are_left_alone() {
    let value = json!({
        "signature": {"key_id": noise(16), "value": noise(44)}, "nonce": noise(32), "chain_hash": noise(64),
        "request_id": noise(36), "reason_codes": ["secret_in_result"], "rule_id": "leaked_token",
        "estimated_input_tokens": 12, "public_key": noise(44), "key": "colour", "password": 1234,
        "secrets": [{"path": "/arguments/password/value", "kinds": ["password"]}],
    });
    assert!(!secrets::any(&value, Possible));
}

#[test]
fn what_was_redacted_is_erased_from_a_quotation() {
    let (long, other) = (noise(24), "é".repeat(9));
    let text = format!("A_TOKEN={long} PASSWORD='{other}' DB_PASS=word [ACS-REDACTED:jwt] make");
    let original = json!({"a": [text], "password": "tulip \"42\" and more"});
    let mut redacted = original.clone();
    secrets::redact(&mut redacted, Possible);
    let quotations = |long: &str, cut: &str, other: &str, short: &str| json!({long: [format!("-k{long}x, {cut}…"), other], "b": format!("make {short} [ACS-REDACTED:password]")});
    let mut quoted = quotations(&long, &noise(12), &other, "word");
    secrets::Removed::between(&original, &redacted).erase(&mut quoted);
    let marker = "[ACS-REDACTED:quoted]";
    assert_eq!(quoted, quotations(marker, marker, marker, marker));

    let (huge, mut reason) = (json!(noise(1 << 20)), json!("Any text"));
    secrets::Removed::between(&huge, &json!(marker)).erase(&mut reason);
    assert_eq!(reason, marker);
}

#[test]
fn every_program_that_prints_a_secret_has_a_hint() {
    let has_hint = |word: &str| secrets::hints_at_secret(&word.into());
    let table = concat!(env!("CARGO_MANIFEST_DIR"), "/src/shell/programs/table");
    let files = std::fs::read_dir(table).unwrap().map(|file| file.unwrap().path());
    for file in files.filter(|file| file.extension().is_some_and(|ending| ending == "toml")) {
        let rows: serde_json::Value =
            toml::from_str(&std::fs::read_to_string(file).unwrap()).unwrap();
        for row in rows["programs"].as_array().unwrap() {
            check_all(row["effects"].as_array().into_iter().flatten(), |effect| {
                let all = |words| {
                    let words = acs_facts::strings(words);
                    !words.is_empty() && words.into_iter().all(has_hint)
                };
                let mut phrase = effect["when"].as_str().unwrap_or_default().split(' ');
                let is_hinted = all(&row["names"])
                    || all(&effect["with"])
                    || phrase.any(|choices| choices.split('|').all(has_hint));
                let prints = ["print-credential", "print-environment"]
                    .iter()
                    .any(|verb| effect["does"] == *verb);
                (prints && !is_hinted).then(|| format!("{}: {effect}", row["names"]))
            });
        }
    }
    assert!(!has_hint("cd ../web && ./stop.sh 2>&1 | tail -n 4 a.log; git fetch; git add ."));
}

#[test]
fn only_a_complete_marker_counts() {
    assert!(has_marker("a [ACS-REDACTED: [ACS-REDACTED:jwt] b"));
    for text in ["[ACS-REDACTED:", "[ACS-REDACTED:]", "[ACS-REDACTED:{kind}]", "[REDACTED]"] {
        assert!(!has_marker(text), "{text}");
    }
}

#[test]
#[rustfmt::skip]
fn secret_files() {
    let secret = [
        "cat .env", "cat 'web/.env.local'", "x=$(<.env)", "grep A .env*", "source prod.env", "~/.ssh/id_rsa",
        "cat ~/.ssh/deploy", "$HOME/.aws/credentials", r"C:\Users\ada\.npmrc", "ls *.pem", "tls/ca-key.pem",
        "--key=certs/site.key", ".env-local", ".env_prod", "secrets/db_password.txt", "a/secrets/prod/db.json",
        "secrets/api_key", "terraform.tfstate.backup", "a.tfstate.1700000000.backup", "prod.secret.tfvars",
        "secrets.auto.tfvars", "db.secrets.yaml", "certs/example.com.key", "sites/example.com.env", "cert.p12",
        "~/.ssh/id_ed25519_public_server", "~/.ssh/ca", "public-web.pem", "~/.aws/credentials.bak",
        "/etc/ssl/certs/site-key.pem", "ca.key",
    ];
    let harmless = [
        "cat .env.example", "~/.ssh/id_rsa.pub", "~/.ssh/known_hosts", "process.env.TOKEN", "import.meta.env",
        "options().env", "item.key", "fullchain.pem", ".venv/bin/python", "src/credentials.rs", "env | sort",
        ".env-example", ".env_sample", ".environment", "src/secrets/mod.rs", "src/secrets/rules.toml",
        "secrets/README.md", "secrets/package.json", "secrets/db.example.txt", "get secrets/shop", "ls secrets/",
        "prod.tfvars", "secret-scan.yml", "k8s/secret.yaml", "/etc/ssl/certs/ISRG_Root_X1.pem", "ca.pem",
        "keys/jwt-public-key.pem", "keys/public.key", "~/.ssh/id_rsa-cert.pub", "~/.ssh/known_hosts.old",
        "config.secret", "truststore.jks",
    ];
    check_all(secret, |text| (!mentions_secret_file(text)).then(|| text.to_owned()));
    check_all(harmless, |text| mentions_secret_file(text).then(|| text.to_owned()));
}

fn secret_soup() -> impl Strategy<Value = String> {
    let fixed = "PASSWORD|token|=|: | |\"|'|\\|\n|é|://|@|:|curl| -u |mysql| -p|--|Bearer |ghp_|eyJ|.|[ACS-REDACTED:|]|>|</|.env:1:|:*:|?sig=|?key=|https://|cargo login |dotenv set |config set |sudo -S <<<|mongosh -p |A_KEY|\x1b[0m";
    let mut pieces: Vec<_> = fixed.split('|').map(str::to_owned).collect();
    pieces.extend([
        noise(9),
        noise(40),
        "é".repeat(40),
        boundary("BEGIN", "PRIVATE KEY"),
        boundary("END", "PRIVATE KEY"),
    ]);
    prop::collection::vec(prop::sample::select(pieces), 0..16).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(4_000))]

    #[test]
    fn redaction_is_idempotent_and_agrees_with_detection(text in secret_soup()) {
        for certainty in [Sure, Possible] {
            let mut value = json!({"note": text, "token": text});
            let before = value.clone();
            let changed = secrets::redact(&mut value, certainty);
            prop_assert_eq!(changed, secrets::any(&before, certainty));
            prop_assert_eq!(changed, value != before);
            prop_assert!(!secrets::any(&value, certainty), "{}", value);
        }
    }
}

/// Each password's quote makes the next seem to end early, until it has been taken out.
#[test]
fn a_chain_of_passwords_with_quotes_is_redacted_to_its_end() {
    let text = "a://:k7|q'@h*".repeat(8);
    let redacted = redact_text(&text, Possible);
    assert_eq!(redacted, "a://:[ACS-REDACTED:password]@h*".repeat(8));
}
