//! The real coding agents, wired by `acs install`, against a scripted model.
//!
//! Each runs in namespaces of its own: a network with only loopback, and processes that all end with
//! the run. It has a cleared environment, a temporary home and a dummy key.

mod codex_trust;
mod model;
mod trial;

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Context as _, Result, ensure};

pub use self::trial::run as trial;
use crate::{places, programs};

/// A coding agent, and how to point it at a model on loopback.
struct Agent {
    host: &'static str,
    package: &'static str,
    /// Within `node_modules`, where `ARCH` stands for this machine's.
    program: &'static str,
    /// Those before the prompt.
    arguments: &'static [&'static str],
    /// In these and in the settings, `$MODEL` stands for the model's.
    variables: &'static [(&'static str, &'static str)],
    /// A file in the home, and its text.
    settings: (&'static str, &'static str),
}

static AGENTS: [Agent; 4] = [
    Agent {
        host: "claude-code",
        package: "@anthropic-ai/claude-code@2.1.358",
        program: "@anthropic-ai/claude-code-linux-ARCH/claude",
        arguments: &["--permission-mode", "bypassPermissions", "-p"],
        variables: &[
            ("ANTHROPIC_BASE_URL", "$MODEL"),
            ("ANTHROPIC_API_KEY", "dummy"),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ],
        settings: (".claude/settings.json", "{}"),
    },
    Agent {
        host: "codex",
        package: "@openai/codex@0.177.4",
        program: ".bin/codex",
        arguments: &["exec", "--skip-git-repo-check", "-m", "gpt-5.5", "-s", "danger-full-access"],
        variables: &[("MOCK_API_KEY", "dummy")],
        settings: (
            ".codex/config.toml",
            "model_provider = 'mock'\n[model_providers.mock]\nname = 'mock'\nbase_url = '$MODEL/v1'\nenv_key = 'MOCK_API_KEY'\nwire_api = 'responses'\n",
        ),
    },
    Agent {
        host: "gemini-cli",
        package: "@google/gemini-cli@0.72.0",
        program: ".bin/gemini",
        arguments: &["-y", "-p"],
        variables: &[
            ("GOOGLE_GEMINI_BASE_URL", "$MODEL"),
            ("GEMINI_API_KEY", "dummy"),
            ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
        ],
        settings: (
            ".gemini/settings.json",
            r#"{"security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": "gemini-2.5-pro"}, "privacy": {"usageStatisticsEnabled": false}}"#,
        ),
    },
    Agent {
        host: "opencode",
        package: "opencode-ai@1.19.5",
        program: "opencode-linux-ARCH/bin/opencode",
        arguments: &["run"],
        variables: &[("OPENCODE_DISABLE_MODELS_FETCH", "1"), ("npm_config_offline", "true")],
        settings: (
            ".config/opencode/opencode.json",
            r#"{"model": "mock/m", "autoupdate": false, "provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "$MODEL/v1", "apiKey": "dummy"}, "models": {"m": {}}}}}"#,
        ),
    },
];

pub fn check(host: &str) -> Result<String> {
    let agent = named(host)?;
    let acs = places::acs(false)?.canonicalize()?;
    let tools = [programs::node()?, programs::ripgrep()?].map(|program| program.with_file_name(""));
    let arch = if env::consts::ARCH == "aarch64" { "arm64" } else { "x64" };
    let program = programs::npm(agent.package)?.join(agent.program.replace("ARCH", arch));
    let folders = [program.with_file_name("")].into_iter().chain(tools.clone());
    let folders = folders.map(|folder| folder.canonicalize()).collect::<Result<Vec<_>, _>>()?;
    let system = ["/usr/bin", "/bin", "/usr/sbin", "/sbin"].map(Path::new);
    let path = env::join_paths(folders.iter().map(|it| it.as_path()).chain(system))?;
    // Claude Code will not skip its own permissions for root.
    let status = Command::new("unshare")
        .args(["--net", "--pid", "--fork", "--kill-child", "--mount-proc"])
        .args(["--map-user=1000", "--map-group=1000", "--keep-caps"])
        .arg(env::current_exe()?)
        .args(["agent-trial", agent.host])
        .arg(&acs)
        .env_clear()
        .env("PATH", path)
        .status()
        .context("install util-linux's unshare")?;
    ensure!(status.success(), "{} failed, or this machine allows no namespaces", agent.package);
    Ok(format!(
        "{} runs an allowed and an edited command and not a denied one, shows the model no secret, and runs nothing once the Guardian is down",
        agent.package
    ))
}

fn named(host: &str) -> Result<&'static Agent> {
    AGENTS.iter().find(|agent| agent.host == host).context("there is no such agent")
}
