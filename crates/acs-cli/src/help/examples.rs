//! The examples that end each command's help.

pub(crate) const ACS: &str = "Examples:
  acs demo
  acs install claude-code
  acs doctor
  acs log
  acs explain 'git push -f origin main'";

pub(crate) const INSTALL: &str = "Examples:
  acs install claude-code
  acs install codex --scope project --dry-run
  acs install cursor --url https://guardian.example.com/acs";

pub(crate) const UNINSTALL: &str = "Examples:
  acs uninstall claude-code
  acs uninstall codex --scope project";

pub(crate) const DOCTOR: &str = "Examples:
  acs doctor
  acs doctor claude-code --json";

pub(crate) const SERVE: &str = "Examples:
  acs serve
  acs serve --listen 127.0.0.1:9000 --policy ./rules
  acs serve --store postgres://acs@db.example.com/acs";

pub(crate) const MCP: &str = "Examples:
  acs mcp --name files -- mcp-server-filesystem .
  acs mcp --upstream https://example.com/mcp";

pub(crate) const APPROVALS: &str = "Examples:
  acs approvals list
  acs approvals approve 3f2a --as ann
  acs approvals deny 3f2a --as ann --comment 'Use staging.'
  acs approvals watch --as ann";

pub(crate) const CONSOLE: &str = "Examples:
  acs console
  acs console --port 9001 --no-open";

pub(crate) const HALT: &str = "Examples:
  acs halt --session 6059 --reason 'It is looping.'
  acs halt --all
  acs halt --list";

pub(crate) const RESUME: &str = "Examples:
  acs resume --session 6059 --as ann
  acs resume --all --as ann";

pub(crate) const LOG: &str = "Examples:
  acs log --decision deny --last 20
  acs log --session 6059 --json";

pub(crate) const EXPLAIN: &str = r#"Examples:
  acs explain 'git push -f origin main'
  acs explain --tool refund '{"amount": 900}'"#;

pub(crate) const POLICY: &str = "Examples:
  acs policy check
  acs policy test ./rules
  acs policy eval request.json
  acs policy replay ./rules --last 1000";

pub(crate) const AUDIT: &str = "Examples:
  acs audit verify
  acs audit export --since 7d > week.jsonl
  acs audit verify week.jsonl --key guardian.pem";

pub(crate) const AGBOM: &str = "Examples:
  acs agbom export --session 6059 --format cyclonedx > agent.json
  acs agbom diff 6059
  acs agbom search files --type mcp_server";

pub(crate) const TRACE: &str = "Examples:
  acs trace export > events.jsonl
  acs trace export --format otlp --session 6059";

pub(crate) const STORE: &str = "Examples:
  acs store copy backup.db
  acs store copy postgres://acs@db.example.com/acs";

pub(crate) const KEYS: &str = "Examples:
  acs keys list
  acs keys approver ann --passphrase
  acs keys revoke ann";

pub(crate) const CONFORMANCE: &str = "Examples:
  acs conformance https://guardian.example.com/acs
  acs conformance --junit report.xml -- acs serve --stdio";

pub(crate) const COMPLETIONS: &str = "Examples:
  acs completions bash > ~/.local/share/bash-completion/completions/acs
  acs completions zsh > ~/.zfunc/_acs
  acs completions fish > ~/.config/fish/completions/acs.fish";

#[cfg(test)]
mod tests {
    use clap::{CommandFactory as _, Parser as _};

    use crate::Cli;

    #[test]
    fn every_example_parses_and_is_of_its_own_command() {
        let acs = Cli::command();
        let mut without = Vec::new();
        for command in acs.get_subcommands().chain([&acs]) {
            let name = command.get_name();
            let Some(help) = command.get_after_help() else {
                without.push(name);
                continue;
            };
            for example in help.to_string().lines().skip(1) {
                let words = shlex::split(example).unwrap();
                assert!(words.iter().take(2).any(|word| word == name), "{name}: {example}");
                let arguments = words.iter().take_while(|word| *word != ">");
                let refusal = Cli::try_parse_from(arguments).err().map(|error| error.to_string());
                assert_eq!(refusal, None, "{example}");
            }
        }
        // Their usage lines say it all.
        assert_eq!(without, ["demo", "init", "hook", "untaint"]);
    }
}
