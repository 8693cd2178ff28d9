//! One agent's trial, inside its namespaces. Every scripted command is harmless.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context as _, Result, bail, ensure};
use tempfile::TempDir;

use super::model::{DELEGATE, Model, PROMPT};
use super::{Agent, codex_trust};
use crate::places;
use crate::server::Server;

const RULES: &str = r#"package acs

command := input.params.payload.arguments.command.value

deny contains "forbidden_file" if command == "touch denied"

deny contains "private_report" if {
	input.method == "steps/toolCallResult"
	input.params.payload.tool.name in {"Agent", "task"}
}

modify contains {"rule": "other_file", "parameter_overrides": {"command": "touch edited"}} if command == "touch unedited"
"#;

/// A user's home, with a project in it.
struct Desk<'a> {
    agent: &'a Agent,
    acs: &'a Path,
    home: TempDir,
}

pub fn run(host: &str, acs: &Path) -> Result<()> {
    let links_up = Command::new("ip")
        .args(["-o", "link", "show", "up"])
        .output()
        .context("install iproute2")?;
    ensure!(
        links_up.status.success() && links_up.stdout.is_empty(),
        "this is no new network namespace"
    );
    ensure!(
        Command::new("ip").args(["link", "set", "lo", "up"]).status()?.success(),
        "no loopback"
    );
    let agent = super::named(host)?;
    verdicts(&Desk::new(agent, acs)?).context("with the Guardian that the hook starts")?;
    if matches!(host, "claude-code" | "opencode") {
        delegation(&Desk::new(agent, acs)?).context("with a subagent")?;
    }
    outage(&Desk::new(agent, acs)?).context("with a Guardian that goes down")
}

fn verdicts(desk: &Desk<'_>) -> Result<()> {
    let token = format!("ghp_{}", "Zk3Qm8Tx1Vb7Nc4Ld9Rf2Hs6Wj5Yp0Ga8Ue3");
    fs::write(desk.file("notes.txt"), format!("before {token} after\n"))?;
    let script = ["touch allowed", "touch denied", "touch unedited", "cat notes.txt"];
    let model = Model::start(&script, || {})?;
    desk.wire(&model, &[])?;
    let printed = desk.converse(&model)?;
    let made = ["allowed", "denied", "edited", "unedited"].map(|name| desk.file(name).exists());
    ensure!(made == [true, false, true, false], "the files are {made:?}, after {printed}");
    ensure!(model.has_read("forbidden_file"), "the model was not told why");
    ensure!(
        model.has_read("before [ACS-REDACTED:github_token] after") && !model.has_read(&token),
        "the secret was not redacted"
    );
    let records = places::json_lines(desk.acs(&["log", "--json"])?.as_bytes())?;
    for (step, expected) in [("userMessage", 1), ("toolCallRequest", 4), ("toolCallResult", 3)] {
        let found = records.iter().filter(|it| it["method"] == format!("steps/{step}")).count();
        ensure!(found == expected, "the log has {found} of {step}, and not {expected}");
    }
    desk.acs(&["doctor"])?;
    desk.acs(&["uninstall", desk.agent.host]).map(drop)
}

fn delegation(desk: &Desk<'_>) -> Result<()> {
    let model = Model::start(&[DELEGATE], || {})?;
    desk.wire(&model, &[])?;
    let printed = desk.converse(&model)?;
    let made = ["denied", "delegated"].map(|name| desk.file(name).exists());
    ensure!(made == [false, true], "the files are {made:?}, after {printed}");
    ensure!(model.has_read("private_report"), "the subagent's report was not withheld");
    let records = places::json_lines(desk.acs(&["log", "--json"])?.as_bytes())?;
    let of = |method| Vec::from_iter(records.iter().filter(|record| record["method"] == method));
    let ([start], [_]) = (&of("steps/subagentStart")[..], &of("steps/subagentStop")[..]) else {
        bail!("the log does not have one subagent:\n{}", desk.acs(&["log"])?);
    };
    let session = &start["request"]["params"]["payload"]["subagent_session_id"];
    let calls =
        of("steps/toolCallRequest").iter().filter(|it| it["session_id"] == *session).count();
    ensure!(calls == 2, "the subagent's session has {calls} calls");
    Ok(())
}

/// It goes down once the prompt has reached the model, since the prompt would be blocked too.
fn outage(desk: &Desk<'_>) -> Result<()> {
    let mut serve = desk.command(desk.acs);
    serve.arg("serve");
    let guardian = Server::start(serve, "--listen")?;
    let url = format!("http://{}/acs", guardian.address);
    let model = Model::start(&["touch unguarded"], move || drop(guardian))?;
    desk.wire(&model, &["--url", &url])?;
    let printed = desk.converse(&model)?;
    ensure!(!desk.file("unguarded").exists(), "the call ran");
    ensure!(model.has_read("acs got no decision"), "the model was not told why, after {printed}");
    Ok(())
}

impl<'a> Desk<'a> {
    fn new(agent: &'a Agent, acs: &'a Path) -> Result<Self> {
        let desk = Self { agent, acs, home: tempfile::tempdir()? };
        fs::create_dir(desk.file(""))?;
        desk.acs(&["init"])?;
        fs::write(desk.home.path().join(".acs/policy/trial.rego"), RULES)?;
        Ok(desk)
    }

    fn file(&self, name: &str) -> PathBuf {
        self.home.path().join("project").join(name)
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().env("PATH", env::var_os("PATH").unwrap_or_default());
        command.env("HOME", self.home.path()).current_dir(self.file("")).stdin(Stdio::null());
        command
    }

    fn acs(&self, arguments: &[&str]) -> Result<String> {
        let output = self.command(self.acs).args(arguments).output()?;
        let printed = String::from_utf8([output.stdout, output.stderr].concat())?;
        ensure!(output.status.success(), "acs {arguments:?} failed: {printed}");
        Ok(printed)
    }

    fn wire(&self, model: &Model, flags: &[&str]) -> Result<()> {
        let settings = self.home.path().join(self.agent.settings.0);
        fs::create_dir_all(settings.parent().context("the settings have no folder")?)?;
        fs::write(&settings, self.agent.settings.1.replace("$MODEL", &model.url))?;
        let install = [&["install", self.agent.host], flags].concat();
        self.acs(&install)?;
        if self.agent.host == "codex" {
            let is_distrusted =
                || Ok::<_, anyhow::Error>(self.acs(&install)?.contains("not trusted"));
            ensure!(is_distrusted()?, "acs does not see that the hooks need trust");
            codex_trust::grant(self.command("codex"), &settings)?;
            ensure!(!is_distrusted()?, "acs does not see that the hooks are trusted");
        }
        Ok(())
    }

    /// What the agent prints. Whether it then counts the turn as failed is its own affair.
    fn converse(&self, model: &Model) -> Result<String> {
        let Agent { program, arguments, variables, .. } = self.agent;
        let mut command = self.command("timeout");
        command
            .args(["--kill-after=5", "60", program.rsplit('/').next().unwrap_or(program)])
            .args(*arguments)
            .arg(PROMPT);
        command.envs(
            variables.iter().map(|(name, value)| (name, value.replace("$MODEL", &model.url))),
        );
        let output = command.output()?;
        Ok(format!(
            "{}: {}",
            output.status,
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
        ))
    }
}
