//! What the hook tells the Guardian of a real project, and what the pack makes of it.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::{Home, Server};

/// A repository on the branch `main`, with a Guardian and one conversation.
struct Project {
    home: Home,
    root: PathBuf,
    _guardian: Server,
}

impl Project {
    fn with(files: &[(&str, &str)]) -> Self {
        let home = Home::new();
        let root = home.0.path().join("shop");
        for (name, text) in [(".git/HEAD", "ref: refs/heads/main\n")].iter().chain(files) {
            fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            fs::write(root.join(name), text).unwrap();
        }
        Self { _guardian: home.serve(), home, root }
    }

    fn send(&self, mut event: Value) -> String {
        (event["session_id"], event["cwd"]) = (json!("one"), json!(self.root));
        let printed = self.home.succeed(&["hook", "claude-code"], &event.to_string());
        let reply: Value = serde_json::from_str(&printed).unwrap_or_default();
        reply["hookSpecificOutput"]["permissionDecisionReason"]
            .as_str()
            .unwrap_or_default()
            .to_owned()
    }

    fn event(name: &str, command: &str) -> Value {
        json!({"hook_event_name": name, "tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "c", "tool_response": {}})
    }

    /// The start of the hook's reason, up to the rules that it names.
    fn judge(&self, command: &str) -> String {
        let reason = self.send(Self::event("PreToolUse", command));
        reason.split(". ").next().unwrap().to_owned()
    }
}

#[test]
fn the_branch_is_read_anew_for_each_call() {
    let project = Project::with(&[]);
    assert_eq!(project.judge("git push -f"), "acs denied this (protected_branch_rewritten)");
    fs::write(project.root.join(".git/HEAD"), "ref: refs/heads/topic\n").unwrap();
    assert_eq!(project.judge("git push -f"), "");
}

#[test]
fn paths_are_judged_where_they_lead() {
    let project = Project::with(&[("web/index.html", ""), ("Makefile", ""), (".env", "A=1")]);
    for (link, end) in
        [("web/data", "/usr"), ("my docs", "/usr"), ("site", "web"), ("notes", ".env")]
    {
        symlink(end, project.root.join(link)).unwrap();
    }
    for command in [
        "rm -r web/data/",
        "cd web && rm -r data/*",
        r#"rm -r "${PWD}/web/data/a""#,
        "rm -r web/*/",
        r#"rm -r "my docs"/a"#,
    ] {
        assert_eq!(
            project.judge(command),
            "acs denied this (recursive_delete_outside_project)",
            "{command}"
        );
    }
    for (command, rule) in [
        ("cat notes", "secret_read"),
        ("git checkout Makefile", "git_work_discarded"),
        ("echo > .env", "secret_file_lost"),
    ] {
        assert_eq!(project.judge(command), format!("acs needs approval for this ({rule})"));
    }
    assert_eq!(
        project.judge("rm -r web/data site/old && git checkout topic && echo > web/.env"),
        ""
    );
}

#[test]
fn a_repository_can_tighten_and_not_loosen() {
    let settings = "\u{feff}[policy]\r\nprotected_paths = ['db']\r\n[policy.rules]\r\npackage_published = 'deny'\r\nsecret_read = 'off'\r\n";
    let project = Project::with(&[(".acs.toml", settings)]);
    assert_eq!(project.judge("npm publish"), "acs denied this (package_published)");
    assert_eq!(project.judge("cat .env"), "acs needs approval for this (secret_read)");
    fs::remove_file(project.root.join(".acs.toml")).unwrap();
    assert_eq!(project.judge("rm db/1.sql"), "acs denied this (protected_path_changed)");

    let project = Project::with(&[(".acs.toml", "[policy]\ntrusted_hosts = ['*']")]);
    assert!(project.judge("ls").contains(".acs.toml:2: unknown field"));
    fs::remove_file(project.root.join(".acs.toml")).unwrap();
    assert_eq!(project.judge("ls"), "");
}

#[test]
fn the_guards_home_is_known_wherever_it_is() {
    let project = Project::with(&[]);
    assert_eq!(project.judge("echo >> ../acs/acs.toml"), "acs denied this (guard_files_changed)");
    assert_eq!(project.judge("cat ../acs/keys/local.secret"), "acs denied this (guard_key_read)");
}

#[test]
fn a_loop_is_stopped_until_a_person_lets_it_go_on_and_survives_a_restart() {
    let project = Project::with(&[]);
    let cycle = |round: usize| ["npm test", "cat log"][round % 2];
    (0..51).for_each(|round| assert_eq!(project.judge(cycle(round)), "", "{round}"));
    let Project { home, root, _guardian } = project;
    drop(_guardian);
    let project = Project { _guardian: home.serve(), home, root };

    assert_eq!(project.judge(cycle(51)), "acs needs approval for this (runaway_loop)");
    project.send(Project::event("PostToolUse", cycle(51)));
    assert_eq!(project.judge(cycle(52)), "");
}

#[test]
fn no_file_of_a_repositorys_is_read_without_end() {
    let project = Project::with(&[(".claude/skills/a/SKILL.md", "Hello.")]);
    let mode = rustix::fs::Mode::RWXU;
    let settings = project.root.join(".acs.toml");
    symlink("/dev/zero", &settings).unwrap();
    assert!(project.judge("ls").contains("not a plain file"));
    fs::remove_file(&settings).unwrap();
    fs::write(&settings, "#".repeat(1 << 20)).unwrap();
    assert!(project.judge("ls").contains("larger than"));
    fs::remove_file(&settings).unwrap();

    fs::remove_file(project.root.join(".git/HEAD")).unwrap();
    for pipe in [".git/HEAD", ".mcp.json", ".claude/skills/a/pipe"] {
        rustix::fs::mkfifoat(rustix::fs::CWD, project.root.join(pipe), mode).unwrap();
    }
    assert_eq!(project.judge("ls"), "");
    let skill = json!({"hook_event_name": "PreToolUse", "tool_name": "Skill", "tool_input": {"skill": "a"}});
    assert_eq!(project.send(skill), "");
    fs::remove_dir_all(project.root.join(".git")).unwrap();
    symlink("/dev/zero", project.root.join(".git")).unwrap();
    assert_eq!(project.judge("ls"), "");
}

#[test]
fn links_and_the_environment_move_no_landmark() {
    let home = Home::new();
    let at = |name: &str| home.0.path().join(name);
    fs::create_dir_all(at("disk/ann/app/.git")).unwrap();
    for (link, end) in [("ann", at("disk/ann")), ("own", at("acs")), ("tmp", "/usr".into())] {
        symlink(end, at(link)).unwrap();
    }
    home.succeed(&["init"], "");
    let spelled = format!("rm -r {}", at("ann/app/out").display());
    let (outside, guard) = ("recursive_delete_outside_project", "guard_files_changed");
    for (user, cwd, temp_dir, command, rule) in [
        ("ann", "disk/ann", "", "rm -r mail", outside),
        ("disk/ann", "ann", "", "rm -r mail", outside),
        ("ann", "disk", "", "rm -r ann/mail", outside),
        ("ann", "disk/ann/app", "", "rm -r ../mail", outside),
        ("ann", "disk/ann/app", "", "rm -r out ~/app/out", ""),
        ("ann", "ann/app", "", &spelled, ""),
        ("ann", "ann/app", "", "echo >> ../../../acs/acs.toml", guard),
        ("ann", "ann/app", "/srv", "rm -rf /srv/data", outside),
        ("ann", "ann/app", at("tmp").to_str().unwrap(), "rm -rf $TMPDIR/lib", outside),
        ("ann", "ann/app", "/srv/tmp", "rm -rf $TMPDIR/data", ""),
    ] {
        let mut hook = home.command(&["hook", "claude-code"]);
        hook.env("HOME", at(user)).env("ACS_HOME", at("own")).env("TMPDIR", temp_dir);
        let mut event = Project::event("PreToolUse", command);
        (event["session_id"], event["cwd"]) = (json!(uuid::Uuid::new_v4()), json!(at(cwd)));
        let reply = String::from_utf8(crate::run(hook, &event.to_string()).stdout).unwrap();
        assert!(reply.contains(rule) && reply.is_empty() == rule.is_empty(), "{command}: {reply}");
    }
}
