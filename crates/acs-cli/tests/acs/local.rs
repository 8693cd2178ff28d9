//! The Guardian that a hook starts.

use std::process::Command;
use std::{fs, thread};

use serde_json::Value;

use crate::hook::{bash, decision, hook, prompt};
use crate::{Home, Server, eventually, run};

const NO_LS: &str = r#"package acs
    deny contains "no_ls" if input.params.payload.arguments.command.value == "ls""#;

fn is_running(pid: rustix::process::Pid) -> bool {
    // A zombie has no command line.
    fs::read(format!("/proc/{}/cmdline", pid.as_raw_pid())).is_ok_and(|line| !line.is_empty())
}

#[test]
fn parallel_hooks_start_one_guardian_which_has_no_port_and_no_environment() {
    let home = Home::new();
    thread::scope(|scope| {
        for number in 0..8 {
            let event = bash("ls").replace("0b7f3a52", &format!("0000000{number}"));
            let home = &home;
            scope.spawn(move || assert_eq!(hook(home, &event), Value::Null));
        }
    });
    assert!(!home.path("data/guardian.log.1").exists(), "a second one was started");
    let process = format!("/proc/{}", home.private_guardian().unwrap().as_raw_pid());
    assert_eq!(fs::read(format!("{process}/environ")).unwrap(), b"");
    let tcp = fs::read_to_string(format!("{process}/net/tcp")).unwrap();
    for file in fs::read_dir(format!("{process}/fd")).unwrap() {
        let target = fs::read_link(file.unwrap().path()).unwrap_or_default().display().to_string();
        let inode = target.strip_prefix("socket:[").map(|inode| inode.trim_end_matches(']'));
        assert!(tcp.lines().all(|line| line.split_whitespace().nth(9) != inode), "{target}");
    }

    home.kill_private_guardian();
    assert_eq!(decision(&home, &bash("rm -rf ~")), "deny");
    assert_eq!(hook(&home, &bash("ls")), Value::Null);
}

#[test]
fn it_makes_way_for_a_newer_binary_new_settings_and_serve_and_ends_with_its_home() {
    let home = Home::new();
    let started_by = |mut command: Command| {
        command.env_clear().env("ACS_HOME", home.path("")).args(["hook", "claude-code"]);
        assert_eq!(run(command, &bash("ls")).stdout, b"");
        home.private_guardian().unwrap()
    };
    let old = || Command::new(env!("CARGO_BIN_EXE_acs"));
    let first = started_by(old());
    let folder = tempfile::tempdir().unwrap();
    let newer = folder.path().join("acs");
    // Were this process to write it, another test's child could inherit the open file.
    assert!(Command::new("cp").arg(old().get_program()).arg(&newer).status().unwrap().success());
    let second = started_by(Command::new(&newer));
    assert_ne!(first, second);
    assert_eq!(started_by(old()), second);

    fs::write(home.path("acs.toml"), "[guardian]\ntimeout_ms = 4000").unwrap();
    eventually(|| !is_running(first) && !is_running(second));
    let third = started_by(old());
    let server = home.serve();
    eventually(|| !is_running(third));
    assert_eq!((hook(&home, &bash("ls")), home.private_guardian()), (Value::Null, None));

    drop(server);
    let fourth = started_by(old());
    fs::remove_dir_all(home.path("")).unwrap();
    eventually(|| !is_running(fourth));
}

#[test]
fn it_starts_on_the_last_good_policy_and_settings_and_says_so() {
    let home = Home::with(&[("policy/a.rego", "package acs\ndeny contains")]);
    assert!(hook(&home, &prompt("a"))["reason"].as_str().unwrap().contains("a.rego:2"));

    for (file, broken, cause) in [
        ("policy/a.rego", "package acs\ndeny contains", "a.rego:2"),
        ("acs.toml", "[policy]\nrules.no_sl = 'off'", "no_sl"),
        ("acs.toml", "[keys.k]\nsecret_file = 'missing'", "missing"),
        ("acs.toml", "[guardian", "acs.toml:1"),
    ] {
        home.kill_private_guardian();
        fs::write(home.path("policy/a.rego"), NO_LS).unwrap();
        fs::write(home.path("acs.toml"), "[policy]").unwrap();
        assert_eq!(hook(&home, &prompt("a")), Value::Null);
        home.kill_private_guardian();
        fs::write(home.path(file), broken).unwrap();
        let reply = hook(&home, &prompt("a"));
        assert!(reply["systemMessage"].as_str().unwrap().contains(cause), "{reply}");
        assert!(reply.get("decision").is_none(), "{reply}");
        assert!(hook(&home, &bash("ls")).to_string().contains("no_ls"));
    }
}

#[test]
fn it_holds_none_of_the_hooks_files_open() {
    let home = Home::new();
    let held = home.0.path().join("held");
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", r#"exec "$0" hook claude-code 7>"$1""#, env!("CARGO_BIN_EXE_acs")])
        .arg(&held);
    shell.env_clear().env("ACS_HOME", home.path(""));
    assert_eq!(run(shell, &bash("ls")).stdout, b"");
    let files = format!("/proc/{}/fd", home.private_guardian().unwrap().as_raw_pid());
    let mut open = fs::read_dir(files).unwrap().flat_map(|it| fs::read_link(it.unwrap().path()));
    assert!(held.exists() && open.all(|file| file != held));
}

#[test]
fn a_key_in_the_environment_is_only_for_a_guardian_that_may_have_it() {
    let home = Home::new();
    let secret = "s".repeat(40);
    let whole = [("ACS_HMAC_KEY_ID", "team"), ("ACS_HMAC_SECRET", &secret)];
    let with = |variables: &[(&str, &str)], arguments| {
        let mut command = home.command(arguments);
        command.envs(variables.iter().copied());
        command
    };
    let passes =
        |variables| run(with(variables, &["hook", "claude-code"]), &bash("ls")).stdout.is_empty();
    assert!(passes(&whole) && passes(&whole) && passes(&whole[..1]) && passes(&whole[1..]));
    let _server = Server::start(with(&whole, &["serve", "--listen", "127.0.0.1:0"]));
    assert!(passes(&whole) && !passes(&[]));
}
