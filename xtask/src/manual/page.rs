//! The blocks of a Markdown page.

use anyhow::{Context as _, Result};

pub struct Block {
    pub line: usize,
    pub kind: Kind,
    pub text: String,
}

pub enum Kind {
    Scene,
    Commands,
    Server,
    /// With the reason.
    NotRun(String),
    Query,
    Output,
    /// With its path in a home.
    File(String),
    Rust,
    Illustration,
}

pub fn blocks(page: &str) -> Result<Vec<Block>> {
    let mut blocks = Vec::new();
    let mut lines = page.lines().zip(1..);
    while let Some((opening, line)) = lines.next() {
        let opening = opening.trim();
        if let Some(scene) = opening.strip_prefix("<!-- sh ") {
            let scene = scene.strip_suffix(" -->");
            let scene = scene.with_context(|| format!("line {line}: a scene takes one line"))?;
            blocks.push(Block { line, kind: Kind::Scene, text: format!("{scene}\n") });
        } else if let Some(info) = opening.strip_prefix("```") {
            let kind = kind(info).with_context(|| {
                format!("line {line}: xtask/src/manual/mod.rs has no block `{info}`")
            })?;
            let within = lines.by_ref().take_while(|(text, _)| text.trim() != "```");
            let text = within.flat_map(|(text, _)| [text, "\n"]).collect();
            blocks.push(Block { line, kind, text });
        }
    }
    Ok(blocks)
}

fn kind(info: &str) -> Option<Kind> {
    let file = |path: &str| Kind::File(path.to_owned());
    Some(match info.split_once('=').unwrap_or((info, "")) {
        ("sh", "") => Kind::Commands,
        ("sh server", "") => Kind::Server,
        ("sh not-run", reason) if !reason.is_empty() => Kind::NotRun(reason.to_owned()),
        ("sql", "") => Kind::Query,
        ("text output", "") => Kind::Output,
        ("toml", "") => file("acs.toml"),
        ("rego", "") => file("policy/example.rego"),
        ("cedar", "") => file("policy/example.cedar"),
        ("toml file" | "rego file" | "cedar file", path) if !path.is_empty() => file(path),
        ("rust", "") => Kind::Rust,
        ("text" | "json", "") => Kind::Illustration,
        _ => return None,
    })
}

/// The `acs` commands in `script`, each with `--help` in place of what it would run or redirect.
/// They then do nothing, but still fail on an unknown command or flag.
pub fn as_help(script: &str) -> String {
    let mut commands = String::new();
    for line in script.replace("\\\n", " ").lines() {
        for command in line.split_once(" #").map_or(line, |(code, _)| code).split('|') {
            let words = Vec::from_iter(command.split_whitespace());
            // After `sudo -u` and `podman exec`, the user and the container are named `acs` too.
            let doubled = words.windows(2).position(|pair| pair == ["acs", "acs"]);
            let program =
                doubled.map(|at| at + 1).or(words.iter().position(|it| !it.contains('=')));
            if let Some(words @ ["acs", ..]) = program.and_then(|at| words.get(at..)) {
                let own =
                    words.iter().take_while(|it| **it != "--" && !it.starts_with(['<', '>', '&']));
                commands.extend(own.flat_map(|word| [*word, " "]));
                commands.push_str("--help\n");
            }
        }
    }
    commands
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_of_an_unknown_kind_is_an_error() {
        for info in ["", "bash", "sh not-run", "sh sever", "toml file="] {
            assert!(blocks(&format!("```{info}\nacs log\n```\n")).is_err(), "{info}");
        }
    }

    #[test]
    fn only_acs_commands_are_kept_and_they_do_nothing() {
        let script = "createdb --owner acs shop\nA=b acs mcp \\\n --name x -- server\n\
                      sudo -u acs acs log > file # why\ncat file | acs policy eval\n";
        let expected = "acs mcp --name x --help\nacs log --help\nacs policy eval --help\n";
        assert_eq!(as_help(script), expected);
    }
}
