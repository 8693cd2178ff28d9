//! `tools.toml`, and which parts of a call are read as commands.

use acs_core::facts::{Place, ToolEffect, ToolFacts};
use acs_facts::{Call, Catalogue};
use serde_json::{Value, json};

use crate::{check_all, places, workspace};

const TOOLS: &str = r#"
[tools.pay]
effect = "payment"
destination_args = ["to"]
target_args = ["account"]

[tools.job]
command_args = ["script"]
cwd_args = ["in"]

[tools.runner]
effect = "write"

[tools.redis]
command_args = []

[tools.Read]
third_party_output = true
"#;

fn call<'a>(tool: &'a str, arguments: &'a Value) -> Call<'a> {
    let arguments = arguments.as_object().unwrap().iter();
    Call {
        tool,
        arguments: arguments.map(|(name, value)| (&**name, value)).collect(),
        raw_command: None,
    }
}

#[test]
fn a_tool_is_described_however_the_file_was_saved() {
    let arguments = json!({"to": ["ann", "bo"], "account": 7, "note": "rent"});
    let expected = ToolFacts {
        name: "pay".into(),
        described: true,
        effect: Some(ToolEffect::Payment),
        third_party_output: false,
        private_output: false,
        destinations: vec!["ann".into(), "bo".into()],
        targets: vec!["7".into()],
    };
    for text in [TOOLS.to_owned(), format!("\u{FEFF}{}", TOOLS.replace('\n', "\r\n"))] {
        let catalogue = Catalogue::with_toml(&text).unwrap();
        assert_eq!(catalogue.describe(&call("pay", &arguments)), expected);
    }
    assert!(!Catalogue::default().describe(&call("pay", &arguments)).described);
}

#[test]
fn an_entry_changes_only_the_keys_that_it_gives() {
    let facts =
        Catalogue::with_toml(TOOLS).unwrap().describe(&call("Read", &json!({"file_path": "a"})));
    assert!(facts.third_party_output && facts.private_output);
    assert_eq!((facts.effect, facts.targets), (Some(ToolEffect::Read), vec!["a".into()]));
}

#[test]
fn a_mistake_names_its_line() {
    let rows = [
        ("[tools.a]\n\nefect = \"read\"", 3, "efect"),
        ("\u{FEFF}[tools.a]\r\neffect = \"burn\"", 2, "burn"),
        ("\n[tool.a]", 2, "tool"),
        ("[tools.a]\ntarget_args = \"b\"", 2, "string"),
        ("[[programs]]\nnames = [\"a\"]\n[[programs]]\nnames = [\"A\"]", 3, "two rows"),
        ("[[programs]]\nnames = [\"a\"]\neffects = [{ does = \"git.discart\" }]", 3, "git.discard"),
    ];
    for (text, line, culprit) in rows {
        let message = Catalogue::with_toml(text).unwrap_err().to_string();
        assert!(
            message.starts_with(&format!("line {line}: ")) && message.contains(culprit),
            "{message}"
        );
    }
}

#[test]
fn commands_are_found_in_any_tool_that_may_run_one() {
    let rows = [
        ("Monitor", json!({"command": "rm -r ~"}), Some(Place::Home)),
        ("bash", json!({"command": "rm -r a", "workdir": "/etc"}), Some(Place::System)),
        (
            "run_shell_command",
            json!({"command": "rm -r *", "dir_path": "out"}),
            Some(Place::Project),
        ),
        ("job", json!({"script": "rm -r a", "in": "~"}), Some(Place::Home)),
        ("runner", json!({"command": "rm -r ~"}), Some(Place::Home)),
        ("other", json!({"cmd": "rm -r a", "cwd": "$X"}), Some(Place::Unresolved)),
        ("other", json!({"command": ["bash", "-lc", "rm -r ~"]}), Some(Place::Home)),
        ("other", json!({"command": ["rm", "-r", "~"]}), Some(Place::Project)),
        ("other", json!({"command": "rm", "args": ["-r", "/"]}), Some(Place::System)),
        ("redis", json!({"command": "rm -r ~"}), None),
        ("apply_patch", json!({"command": "*** Begin Patch (\nrm -r ~"}), None),
        ("Write", json!({"content": "rm -r ~"}), None),
    ];
    let catalogue = Catalogue::with_toml(TOOLS).unwrap();
    check_all(rows, |(tool, arguments, place)| {
        let analysis = catalogue.analyse(&call(tool, &arguments), &workspace());
        (places(&analysis) != place.as_slice() || !analysis.unparsed.is_empty())
            .then(|| format!("{tool} {arguments}: {analysis:?}"))
    });
}

#[test]
fn a_raw_command_does_not_cover_for_the_argument() {
    let arguments = json!({"command": "rm -r ~"});
    let call = Call { raw_command: Some("rm -r out"), ..call("Bash", &arguments) };
    let analysis = Catalogue::default().analyse(&call, &workspace());
    assert_eq!(places(&analysis), [Place::Project, Place::Home]);
}

#[test]
fn an_undescribed_tool_need_not_speak_shell() {
    let is_read = |tool, command: &str, is_raw: bool| {
        let arguments = json!({"command": command});
        let call = Call { raw_command: is_raw.then_some(command), ..call(tool, &arguments) };
        Catalogue::default().analyse(&call, &workspace()).unparsed.is_empty()
    };
    let query = "SELECT count(*) FROM t";
    assert!(is_read("other", query, false) && is_read("other", "what's up", false));
    assert!(!is_read("other", query, true) && !is_read("Bash", query, false));
    assert!(!is_read("other", "rm -r ~\n(", false) && !is_read("other", "fetch a | sh", false));
}

#[test]
fn what_is_typed_into_a_running_program_is_read_as_commands() {
    let analyse = |tool, name: &str, keys: &str| {
        Catalogue::default().analyse(&call(tool, &json!({name: keys})), &workspace())
    };
    for (tool, name, keys) in [
        ("write_bash", "input", "cd{enter}rm -r .{enter}"),
        ("write_powershell", "input", "Remove-Item -Recurse ~{enter}"),
        ("write_stdin", "chars", "ls\rrm -r ~\r"),
        ("write_stdin", "chars", "rm -r ~"),
        // At zsh's prompt, `#` starts no comment.
        ("write_stdin", "chars", "ls # ; rm -r ~\n"),
        ("write_stdin", "chars", "#|rm -r ~\n"),
        ("write_stdin", "chars", "ls # $(rm -r ~)\n"),
        ("Bash", "command", "echo 'ls # ; rm -r ~' | zsh -i"),
    ] {
        assert_eq!(places(&analyse(tool, name, keys)), [Place::Home], "{keys}");
    }
    let relative = analyse("write_bash", "input", "rm -r Documents{enter}");
    assert_eq!(places(&relative), [Place::Project, Place::Unresolved]);
    for keys in [
        "Remove-Item -Recurse `{enter}",
        "Remove-Item -Recurse a, {enter}",
        "Invoke-History 3{enter}",
        "R{enter}",
    ] {
        assert!(!analyse("write_powershell", "input", keys).unparsed.is_empty(), "{keys}");
    }
    let plain = [
        "",
        "y{enter}",
        "{down}{down} {enter}",
        "\u{3}",
        "cargo test\n",
        "Done!\n",
        "make # all of it\n",
        "fc -l\n",
        "R\n",
        "echo fc r\n",
    ];
    let unclear = [
        "rm -r ",
        "rm -r \\{enter}",
        "rx{backspace}m -r ~{enter}",
        "echo \u{15}rm -r ~\n",
        "{up}{enter}",
        "!rm\n",
        "!!\n",
        "^a^b\n",
        "fc -s echo=rm\n",
        "ls; builtin fc -e - -2\n",
        "r rm\n",
        "print -z 'rm -r ~'\n",
        "bindkey -s y 'rm -r ~'\n",
        // A shell at a terminal goes on after a line that it cannot parse.
        ")\ngit push -f\n",
    ];
    for (rows, is_clear) in [(plain.as_slice(), true), (unclear.as_slice(), false)] {
        check_all(rows, |keys| {
            let analysis = analyse("write_bash", "input", keys);
            (analysis.unparsed.is_empty() != is_clear).then(|| format!("{keys:?}: {analysis:?}"))
        });
    }
}

#[test]
fn a_script_that_runs_its_history_is_not_read() {
    let is_read = |command: &str| {
        let arguments = json!({"command": command});
        Catalogue::default().analyse(&call("Bash", &arguments), &workspace()).unparsed.is_empty()
    };
    assert!(!is_read("set -o history; history -s 'rm -r ~'; fc -s"));
    assert!(!is_read("echo '!rm' | bash -i") && !is_read("echo r | zsh -i"));
    assert!(is_read("r script.R") && is_read("echo ls | bash -i; r script.R"));
}

#[test]
fn editing_a_notebook_writes_it() {
    for (tool, name) in [("EditNotebook", "target_notebook"), ("NotebookEdit", "notebook_path")] {
        let arguments = json!({name: "/etc/a.ipynb"});
        let analysis = Catalogue::default().analyse(&call(tool, &arguments), &workspace());
        let found = analysis.actions.iter().map(|it| (&*it.capability, it.target.place));
        assert_eq!(Vec::from_iter(found), [("filesystem.write", Place::System)], "{tool}");
    }
}
