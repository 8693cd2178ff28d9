use acs_client::blocking::Client;
use acs_client::wire::SessionStart;
use serde_json::json;

use crate::Home;

#[test]
fn the_version_names_the_profiles_that_the_guardian_declares() {
    let home = Home::new();
    let version = home.succeed(&["--version"], "");
    let (number, profiles) = version.trim_end().split_once("\nProfiles: ").unwrap();
    assert_eq!(number, concat!("acs ", env!("CARGO_PKG_VERSION")));

    let server = home.serve();
    let client = Client::start(home.config(), server.transport(), SessionStart::default()).unwrap();
    let terms = json!(client.session().terms());
    assert_eq!(terms["x_profiles_compiled"], json!(Vec::from_iter(profiles.split(", "))));
}

#[test]
fn help_ends_with_examples() {
    let home = Home::new();
    for (arguments, first) in [
        (&["--help"][..], "acs demo"),
        (&["install", "-h"][..], "acs install claude-code"),
        (&["help", "policy"][..], "acs policy check"),
    ] {
        let help = home.succeed(arguments, "");
        assert!(help.contains(&format!("\n\nExamples:\n  {first}\n")), "{help}");
    }
}

#[test]
fn each_shell_gets_its_script_and_no_home_is_made() {
    let home = Home::new();
    for (shell, registration) in [
        ("bash", "complete -F _acs"),
        ("elvish", "edit:completion:arg-completer[acs]"),
        ("fish", "complete -c acs"),
        ("powershell", "Register-ArgumentCompleter"),
        ("zsh", "#compdef acs"),
    ] {
        let script = home.succeed(&["completions", shell], "");
        for expected in [registration, "approvals", "no-pack"] {
            assert!(script.contains(expected), "{shell} lacks {expected}");
        }
    }
    let refused = home.run(&["completions", "csh"], "");
    assert_eq!(refused.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("possible values: bash"));
    assert!(!home.path("").exists());
}
