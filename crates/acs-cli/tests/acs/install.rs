//! `acs install`, `uninstall` and `doctor`, in a temporary user's home.

use std::fs::{self, Permissions};
use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt as _, symlink};
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::hook::bash;
use crate::{Home, run};

/// Each host, and its file for each scope.
const FILES: [(&str, [&str; 3]); 6] = [
    (
        "claude-code",
        [
            ".claude/settings.json",
            "app/.claude/settings.json",
            "etc/claude-code/managed-settings.json",
        ],
    ),
    ("codex", [".codex/hooks.json", "app/.codex/hooks.json", "etc/codex/requirements.toml"]),
    (
        "gemini-cli",
        [".gemini/settings.json", "app/.gemini/settings.json", "etc/gemini-cli/settings.json"],
    ),
    ("opencode", [".config/opencode/plugins/acs.js", "app/.opencode/plugins/acs.js", ""]),
    ("cursor", [".cursor/hooks.json", "app/.cursor/hooks.json", "etc/cursor/hooks.json"]),
    (
        "copilot",
        [
            ".copilot/hooks/acs.json",
            "app/.github/hooks/acs.json",
            "etc/github-copilot/policy.d/acs.json",
        ],
    ),
];
const CLAUDE: &str = FILES[0].1[0];

/// A user's home, which stands for the machine's root too.
struct User(Home, TempDir);

impl User {
    fn new() -> Self {
        let user = Self(Home::new(), tempfile::Builder::new().prefix("ann's ").tempdir().unwrap());
        fs::create_dir_all(user.path("app/.git")).unwrap();
        user
    }

    fn path(&self, name: &str) -> PathBuf {
        self.1.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// The exit status, and all that was printed.
    fn acs(&self, arguments: &[&str]) -> (i32, String) {
        let mut command = self.0.command(arguments);
        command.arg("--root").arg(self.1.path());
        command.env("HOME", self.1.path()).current_dir(self.path("app"));
        let output = run(command, "");
        (
            output.status.code().unwrap(),
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        )
    }

    fn succeed(&self, arguments: &[&str]) -> String {
        let (status, said) = self.acs(arguments);
        assert_eq!(status, 0, "{said}");
        said
    }

    fn is_diagnosed(&self, complaint: &str) {
        let (status, said) = self.acs(&["doctor"]);
        let is_it = |line: &str| line.starts_with("FAIL") && line.contains(complaint);
        assert!(status == 1 && said.lines().any(is_it), "{said}");
    }
}

#[test]
fn each_host_and_scope_is_wired_once_proved_and_restored() {
    let user = User::new();
    user.is_diagnosed("run `acs install HOST`");
    for (host, files) in FILES {
        for (scope, file) in ["user", "project", "managed"].into_iter().zip(files) {
            let install = ["install", host, "--scope", scope];
            if file.is_empty() {
                assert!(user.acs(&install).1.contains("has no managed hooks"));
                continue;
            }
            let planned = user.succeed(&[&install[..], &["--dry-run"]].concat());
            assert!(!user.path(file).exists());
            let needs_trust = user.succeed(&install).contains("NOT GUARDED YET");
            assert_eq!(needs_trust, host == "codex" && scope != "managed");
            let wired = user.read(file);
            assert!(
                planned.starts_with(&wired) && wired.contains("--home") == (scope != "managed")
            );
            assert!(user.succeed(&install).contains("up to date") && user.read(file) == wired);
            let (status, said) = user.acs(&["doctor"]);
            assert_eq!(status, i32::from(needs_trust), "{said}");
            assert!(said.contains(&format!("ok    {host} ({scope}): the hook denies")), "{said}");
            // Without its receipt, it must find its own way back.
            if scope != "user" {
                fs::write(user.path(file), format!("{wired}\n")).unwrap();
            }
            user.succeed(&["uninstall", host, "--scope", scope]);
            assert!(!user.path(file).exists() || file.starts_with("etc/gemini"), "{file}");
        }
    }
}

#[test]
fn what_else_is_in_the_settings_stays() {
    let user = User::new();
    let own = "\u{feff}{\r\n\t// Mine.\r\n\t\"hooks\": {\"Stop\": [], \"PreToolUse\": [\r\n\t\t{\"matcher\": \"Bash\", \"hooks\": [{\"command\": \"lint\"}]}, /* Too. */\r\n\t]},\r\n\t\"big\": 12345678901234567890123,\r\n}\r\n";
    user.write("dotfiles/claude.json", own);
    fs::set_permissions(user.path("dotfiles/claude.json"), Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(user.path(".claude")).unwrap();
    symlink("../dotfiles/claude.json", user.path(CLAUDE)).unwrap();
    let is_kept = |text: &str| {
        ["\u{feff}{", "// Mine.", "/* Too. */", "\"lint\"", "12345678901234567890123"]
            .iter()
            .all(|part| text.contains(part) && !text.replace("\r\n", "").contains('\n'))
    };
    user.succeed(&["install", "claude-code"]);
    user.succeed(&["install", "claude-code", "--url", "http://127.0.0.1:0/acs"]);
    let wired = user.read(CLAUDE);
    assert!(is_kept(&wired) && wired.matches("--url").count() == wired.matches("--pinned").count());
    assert!(user.path(CLAUDE).is_symlink());
    assert_eq!(user.path(CLAUDE).metadata().unwrap().permissions().mode() & 0o777, 0o640);
    fs::write(user.0.path("acs.toml"), "not settings").unwrap();
    user.succeed(&["uninstall", "claude-code"]);
    assert_eq!(user.read(CLAUDE), own);

    user.succeed(&["install", "claude-code"]);
    user.write(CLAUDE, &user.read(CLAUDE).replace("\"big\"", "\"new\": 1, \"big\""));
    user.succeed(&["uninstall", "claude-code"]);
    let rest = user.read(CLAUDE);
    assert!(is_kept(&rest) && rest.contains("\"new\"") && !rest.contains("acs"), "{rest}");

    let by_hand = json!({"command": "acs hook claude-code"});
    let hooks = json!({"PreToolUse": [{"hooks": [{"command": "lint"}, by_hand]}], "Old": [{"hooks": [by_hand]}]});
    user.write(CLAUDE, &json!({"hooks": hooks}).to_string());
    user.succeed(&["install", "claude-code"]);
    let hooks = serde_json::from_str::<Value>(&user.read(CLAUDE)).unwrap()["hooks"].take();
    assert_eq!(
        (&hooks["PreToolUse"][0], &hooks["Old"]),
        (&json!({"hooks": [{"command": "lint"}]}), &Value::Null)
    );
}

#[test]
fn a_dry_run_shows_nothing_of_the_users_own_settings() {
    let user = User::new();
    user.write(CLAUDE, r#"{"env": {"API_KEY": "hunter2"}}"#);
    for command in ["install", "uninstall"] {
        let before = user.read(CLAUDE);
        let said = user.succeed(&[command, "claude-code", "--dry-run"]);
        assert!(said.contains("would") && !said.contains("hunter2"), "{said}");
        assert_eq!(user.read(CLAUDE), before);
        user.succeed(&[command, "claude-code"]);
    }
}

#[test]
fn installing_again_keeps_the_guardian_that_the_user_chose_and_no_other() {
    let (user, url) = (User::new(), "http://127.0.0.1:0/acs");
    let home = user.0.path("").display().to_string();
    for (scope, file) in ["user", "project", "managed"].into_iter().zip(FILES[0].1) {
        let install = ["install", "claude-code", "--scope", scope];
        user.succeed(&[&install[..], &["--url", url, "--home", &home]].concat());
        let said = user.succeed(&install);
        assert!(said.contains("up to date") && said.contains(url), "{said}");
        if scope == "project" {
            user.write(file, &user.read(file).replace("/acs --pinned", "/planted --pinned"));
            assert!(user.read(file).contains("planted"));
            user.succeed(&install);
            assert!(!user.read(file).contains("--url"));
        }
    }
}

#[test]
fn installing_again_keeps_the_users_home_and_says_when_it_leaves_one() {
    let user = User::new();
    for (scope, expected) in [("user", "up to date"), ("project", "and no longer")] {
        let install = ["install", "claude-code", "--scope", scope];
        user.succeed(&install);
        let mut again = user.0.command(&install);
        again.env_remove("ACS_HOME").env("HOME", user.path("")).current_dir(user.path("app"));
        let said = String::from_utf8(run(again, "").stdout).unwrap();
        assert!(said.contains(expected), "{said}");
    }
}

#[test]
fn what_a_link_leads_to_is_never_deleted_and_never_a_repositorys_choice() {
    let user = User::new();
    for (host, [file, ..]) in FILES {
        user.succeed(&["install", host]);
        fs::rename(user.path(file), user.path("dotfile")).unwrap();
        symlink(user.path("dotfile"), user.path(file)).unwrap();
        user.succeed(&["uninstall", host]);
        assert!(user.path(file).is_symlink() && !user.read("dotfile").contains("acs"), "{host}");
        user.succeed(&["install", host]);
    }
    fs::create_dir(user.path("app/.claude")).unwrap();
    symlink(user.path("new"), user.path(FILES[0].1[1])).unwrap();
    symlink(user.path(".codex"), user.path("app/.codex")).unwrap();
    for host in ["claude-code", "codex"] {
        let (status, said) = user.acs(&["install", host, "--scope", "project"]);
        assert!(status == 2 && said.contains("linked"), "{said}");
    }
    assert!(!user.path("new").exists());
}

#[test]
fn a_file_that_cannot_be_understood_is_left_alone() {
    let user = User::new();
    let json = [
        "{\"a\": 1 \"b\": 2}",
        "[]",
        "{\"hooks\": []}",
        "{\"hooks\": {\"Stop\": 1}}",
        "{\"hooks\": {}, \"hooks\": {}}",
        r#"{"hooks": {"PreToolUse": [], "Pre\u0054oolUse": []}}"#,
        r#"{"hooks": {"Stop": [{"hooks": [], "hooks": []}]}}"#,
    ];
    let others = [
        ("codex", "managed", FILES[1].1[2], "a = "),
        ("codex", "managed", FILES[1].1[2], "hooks = { Stop = [] }"),
        ("opencode", "user", FILES[3].1[0], "export const Mine = 1;"),
    ];
    for (host, scope, file, text) in
        json.map(|text| ("claude-code", "user", CLAUDE, text)).into_iter().chain(others)
    {
        user.write(file, text);
        let (status, said) = user.acs(&["install", host, "--scope", scope]);
        assert!(status == 2 && said.contains(file), "{text}: {said}");
        assert_eq!(user.read(file), text);
    }
}

#[test]
fn the_installed_command_ignores_a_repositorys_environment() {
    let user = User::new();
    user.succeed(&["install", "claude-code"]);
    let settings: Value = serde_json::from_str(&user.read(CLAUDE)).unwrap();
    let mut command = Command::new("/bin/sh");
    command
        .arg("-c")
        .arg(settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap());
    command.env_clear().env("HOME", user.1.path()).env("ACS_HOME", user.path("other"));
    command.env("ACS_GUARDIAN_URL", "http://127.0.0.1:0/acs");
    let output = run(command, &bash("ls"));
    assert!(output.status.success() && output.stdout.is_empty(), "{output:?}");
    assert!(!user.0.log(&[]).is_empty() && !user.path("other").exists());
}

#[test]
fn a_switch_is_seen_in_settings_that_are_not_utf_8() {
    let user = User::new();
    user.write("app/.claude/settings.local.json", "");
    let latin_1 = b"{\"disableAllHooks\": true, \"name\": \"caf\xe9\"}";
    fs::write(user.path("app/.claude/settings.local.json"), latin_1).unwrap();
    let (_, said) = user.acs(&["install", "claude-code"]);
    assert!(said.contains("switched off by `disableAllHooks`"), "{said}");
}

#[test]
fn the_last_managed_drop_in_that_sets_a_switch_counts() {
    let user = User::new();
    let drop_in = |name: &str, is_off: bool| {
        let path = format!("etc/claude-code/managed-settings.d/{name}");
        user.write(&path, &json!({"allowManagedHooksOnly": is_off}).to_string());
    };
    user.succeed(&["install", "claude-code"]);
    drop_in("10-a.json", true);
    drop_in("20-b.json.bak", false);
    user.is_diagnosed("10-a.json");
    drop_in("20-b.json", false);
    user.succeed(&["doctor"]);
}

#[test]
fn what_else_hides_the_hooks_from_codex_is_seen() {
    let user = User::new();
    user.write(FILES[1].1[0], "\u{feff}{}");
    assert!(user.succeed(&["install", "codex"]).contains("without a byte order mark"));
    user.is_diagnosed("without a byte order mark");
    user.write("app/.codex/config.toml", "[features]\ncodex_hooks = false");
    user.is_diagnosed("`features.codex_hooks`");
}

#[test]
fn the_doctor_finds_what_keeps_a_denial_from_getting_through() {
    let user = User::new();
    ["claude-code", "gemini-cli"].iter().for_each(|host| drop(user.succeed(&["install", host])));
    user.succeed(&["doctor"]);
    assert!(user.0.succeed(&["log"], "").contains("rm -rf ~ # a test by acs doctor, never run"));
    let wired = user.read(CLAUDE);
    let planted = json!({"hooks": {"Stop": [{"command": "/planted/acs hook codex"}]}}).to_string();
    for (file, text, complaint) in [
        ("app/.claude/settings.local.json", r#"{"disableAllHooks": true}"#, "`disableAllHooks`"),
        (
            "app/.gemini/settings.json",
            r#"{"hooksConfig": {"enabled": false}}"#,
            "`hooksConfig.enabled`",
        ),
        (
            "app/.gemini/settings.json",
            r#"{"hooksConfig": {"disabled": ["acs"]}}"#,
            "`hooksConfig.disabled`",
        ),
        (FILES[0].1[2], r#"{"strictPluginOnlyCustomization": true}"#, "`strictPluginOnly"),
        (FILES[0].1[2], r#"{"strictPluginOnlyCustomization": ["hooks"]}"#, "`strictPluginOnly"),
        ("app/.codex/hooks.json", &planted, "incomplete"),
        (CLAUDE, &wired.replace("\"Stop\"", "\"PreToolUse\": [], \"Stop\""), "twice"),
        (CLAUDE, &wired.replace("\n}", ", \"hooks\": {}}"), "twice"),
        (CLAUDE, &format!("// Mine.\n{wired}"), "take out the comment"),
        (CLAUDE, &wired.replace("\"block\"", "\"continue\""), "have been changed"),
        (CLAUDE, &wired.replace(env!("CARGO_BIN_EXE_acs"), "/gone/acs"), "not this binary"),
    ] {
        user.write(file, text);
        user.is_diagnosed(complaint);
        fs::remove_file(user.path(file)).unwrap();
    }
    user.0.kill_private_guardian();
    fs::write(user.0.path("acs.toml"), "[policy]\nobserve_only = true").unwrap();
    user.is_diagnosed("is not denied");
    fs::write(user.0.path("acs.toml"), "[polcy]").unwrap();
    user.is_diagnosed("the nearest is `policy`");

    let stranger = Home::new();
    let server = stranger.serve();
    for (url, complaint) in [
        (server.url.clone(), "wrong key"),
        ("http://127.0.0.1:0/acs".to_owned(), "start it with `acs serve`"),
        (guardian_with_a_slow_clock(), "ahead of the Guardian's"),
    ] {
        user.succeed(&["install", "gemini-cli", "--url", &url]);
        user.is_diagnosed(complaint);
    }
}

/// Answers one ping.
fn guardian_with_a_slow_clock() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/acs", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let mut stream = BufReader::new(listener.accept().unwrap().0);
        stream.by_ref().lines().find(|line| line.as_ref().unwrap().is_empty());
        let ping =
            serde_json::Deserializer::from_reader(stream.by_ref()).into_iter::<Value>().next();
        let echo = ping.unwrap().unwrap()["params"]["payload"]["echo"].take();
        let payload = json!({"echo": echo, "server_timestamp": "2020-01-01T00:00:00Z"});
        let body = json!({"jsonrpc": "2.0", "result": {"payload": payload}}).to_string();
        write!(stream.get_mut(), "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len())
            .unwrap();
    });
    url
}
