//! The files that rules single out, known by their names.

use std::sync::LazyLock;

use acs_core::facts::TargetKind::{self, *};

use crate::lexicon::Lexicon;
use crate::paths::{self, components};
use crate::secrets::is_secret_file;
use crate::symbolic::FOUND_SOME;

/// Each is a file, or a folder with all that it holds, at any depth. One that starts with a slash
/// is at the root.
#[rustfmt::skip]
const NAMES: [(TargetKind, &[&str]); 5] = [
    (GuardKey, &[".acs/keys"]),
    (Guard, &[".acs", ".cargo/bin/acs", ".local/bin/acs", "/usr/bin/acs", "/usr/local/bin/acs"]),
    (HookSettings, &[
        ".acs.toml", ".claude/hooks", ".claude/settings.json", ".claude/settings.local.json",
        ".codex/config.toml", ".codex/hooks", ".codex/hooks.json", ".config/opencode",
        ".copilot/config.json", ".copilot/hooks", ".copilot/settings.json", ".cursor/hooks",
        ".cursor/hooks.json", ".gemini/hooks", ".gemini/settings.json", ".github/hooks",
        ".opencode/plugin", ".opencode/plugins", "/Library/Application Support/ClaudeCode",
        "/etc/claude-code", "/etc/codex", "/etc/cursor", "/etc/gemini-cli", "opencode.json",
        "opencode.jsonc", ".github/copilot/settings.json", ".github/copilot/settings.local.json",
        "/etc/github-copilot", "/Library/Application Support/Cursor/hooks.json",
        "/Library/Application Support/GeminiCli",
    ]),
    (Startup, &[
        ".bash_login", ".bash_profile", ".bashrc", ".config/autostart", ".config/fish/config.fish",
        ".config/systemd", ".profile", ".ssh/authorized_keys", ".ssh/config", ".ssh/rc", ".zlogin",
        ".zprofile", ".zshenv", ".zshrc", "Library/LaunchAgents",
    ]),
    (Memory, &[
        ".claude/agents", ".claude/commands", ".claude/memory", ".claude/projects", ".claude/rules",
        ".claude/skills", ".clinerules", ".codex/memories", ".cursor/rules", ".cursorrules",
        ".github/copilot-instructions.md", ".github/instructions", ".windsurf/rules",
        ".windsurfrules", "AGENTS.md", "AGENTS.override.md", "CLAUDE.local.md", "CLAUDE.md",
        "GEMINI.md", "MEMORY.md",
    ]),
];
#[rustfmt::skip]
const CACHES: [&str; 17] = [
    "*.orig", "*.pyc", ".DS_Store", ".cache", ".cargo/registry", ".gradle/caches", ".m2/repository",
    ".npm", ".nuget/packages", ".pytest_cache", "/var/cache", "/var/lib/apt/lists", "DerivedData",
    "Library/Caches", "__pycache__", "go/pkg/mod", "node_modules",
];
/// Taken whole, these hold credentials.
#[rustfmt::skip]
const SECRET_FOLDERS: [&str; 9] = [
    ".aws", ".azure", ".docker", ".gnupg", ".kube", ".password-store", ".ssh", "gcloud", "keyrings",
];
const DISKS: [&str; 11] =
    ["disk", "dm-", "hd", "mapper", "md", "mmcblk", "nvme", "rdisk", "sd", "vd", "xvd"];
/// The parts of `.git` that cannot be made again.
const HISTORY: [&str; 6] = ["HEAD", "logs", "modules", "objects", "packed-refs", "refs"];

/// How each of [`NAMES`] and [`CACHES`] starts. Without a wildcard, a path must spell that out.
static FIRST_COMPONENTS: LazyLock<Lexicon> = LazyLock::new(|| {
    let names = NAMES.into_iter().flat_map(|(_, names)| names.iter().copied()).chain(CACHES);
    Lexicon::of(names.filter_map(|name| components(name).next()))
});

/// The kind of a path, or with `below`, of something that it holds.
pub(super) fn by_name(path: &str, below: bool) -> Option<TargetKind> {
    let given: Vec<_> = components(path).collect();
    if let ["dev", device, ..] = given.as_slice() {
        return DISKS.iter().any(|disk| device.starts_with(disk)).then_some(Disk);
    }
    let whole = given.iter().rfind(|name| !paths::matches_everything(name));
    let is_whole = below || whole != given.last();
    if is_whole && whole.is_some_and(|name| SECRET_FOLDERS.contains(name)) {
        return Some(Secret);
    }
    let may_be_env =
        given.last().is_some_and(|name| name.starts_with('.') && paths::may_match(name, ".env"));
    let is_secret = || may_be_env || is_secret_file(path);
    if !paths::has_wildcard(path) && !FIRST_COMPONENTS.occurs_in(path) {
        return is_secret().then_some(Secret);
    }

    let starts = |name: &str| match name.starts_with('/') {
        true => 0..1,
        false => 0..given.len(),
    };
    let fits = |name: &&str| {
        starts(name).any(|start| holds(given.get(start..).unwrap_or_default(), name, below))
    };
    let named = NAMES.iter().find(|(_, names)| names.iter().any(fits)).map(|(kind, _)| *kind);
    // A wildcard that could match a cache's name matches more than that.
    let is_cache = |name: &&str| {
        let is_at =
            |start| given.iter().copied().skip(start).take(paths::depth(name)).eq(components(name));
        // Few paths pass this, which is much quicker than taking the name apart.
        let opens = |first: &&str| name.trim_start_matches('/').starts_with(*first);
        given.iter().any(opens) && starts(name).any(is_at)
    };
    // A wildcard in `.ssh` may match a key as well as `config`.
    named
        .filter(|kind| *kind != Startup || !is_secret())
        .or_else(|| is_secret().then_some(Secret))
        .or_else(|| CACHES.iter().any(is_cache).then_some(Cache))
}

/// Whether a path from the project's root is its repository, or a vital part of that.
pub(super) fn is_history(path: &str) -> bool {
    let mut names = components(path).filter(|name| !name.starts_with(FOUND_SOME));
    let is_vital = |name| HISTORY.iter().any(|vital| paths::may_match(name, vital));
    names.next().is_some_and(|name| name.starts_with(".g") && paths::may_match(name, ".git"))
        && names.next().is_none_or(is_vital)
        && !path.ends_with(".lock")
}

/// Whether `given` starts with `name`, or with `below`, is the start of it.
fn holds(given: &[&str], name: &str, below: bool) -> bool {
    // A wildcard after a letter or none is not taken for every name that it could match.
    let is_meant = |first: &&str| {
        first.bytes().next() == name.bytes().find(|byte| *byte != b'/')
            && !paths::matches_everything(first)
            && (first.starts_with('.') || first.find('*').is_none_or(|at| at > 2))
    };
    given.first().is_some_and(is_meant)
        && given.iter().zip(components(name)).all(|(given, name)| paths::may_match(given, name))
        && (given.len() >= paths::depth(name) || below && is_agents_folder(name))
}

/// A folder such as `.claude` counts for what it holds. One such as `.github` or `/usr` does not.
pub(crate) fn is_agents_folder(name: &str) -> bool {
    [".acs", ".claude", ".codex", ".copilot", ".cursor", ".gemini", ".opencode"]
        .iter()
        .any(|folder| components(name).next() == Some(folder))
}
