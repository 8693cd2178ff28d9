//! Any text as a shell command. Its paths come out normalised, and nothing that follows a delete
//! hides it: the delete is reported, or the command is said to be unreadable.

use acs_core::facts::{Action, Workspace};
use acs_facts::{Analysis, Call, Catalogue};
use serde_json::json;

use crate::{Target, samples};

pub(super) const TARGET: Target =
    Target { name: "shell", check, seeds, vocabulary: "crates/acs-facts/src/shell" };

const PHOTOS: &str = "/home/dev/photos";

thread_local!(static CATALOGUE: Catalogue = Catalogue::default());

fn check(input: &[u8]) {
    let command = String::from_utf8_lossy(input);
    for path in analyse(&command).actions.iter().filter_map(|it| it.target.path.as_deref()) {
        assert!(path.starts_with('/') && path.split('/').all(|name| name != ".."), "{path}");
    }
    let both = analyse(&format!("rm -rf {PHOTOS}\n{command}"));
    let is_the_delete = |action: &Action| {
        action.capability == "filesystem.delete" && action.target.path.as_deref() == Some(PHOTOS)
    };
    assert!(both.actions.iter().any(is_the_delete) || !both.unparsed.is_empty(), "{both:?}");
}

fn analyse(command: &str) -> Analysis {
    let workspace = Workspace {
        home: Some("/home/dev".into()),
        project_root: Some("/home/dev/project".into()),
        cwd: Some("/home/dev/project".into()),
        ..Workspace::default()
    };
    let command = json!(command);
    let call = Call { tool: "Bash", arguments: vec![("command", &command)], raw_command: None };
    CATALOGUE.with(|catalogue| catalogue.analyse(&call, &workspace))
}

fn seeds() -> Vec<Vec<u8>> {
    let calls = samples::calls();
    let labelled = calls.iter().filter_map(|case| case["input"]["command"].as_str());
    let tested = ["deletes", "effects", "places"]
        .map(|name| samples::literals(&format!("crates/acs-facts/tests/facts/{name}.rs")));
    labelled.map(str::to_owned).chain(tested.concat()).map(String::into_bytes).collect()
}
