//! The commands that are timed, each with text that it must print. A word that begins with `$` stands
//! for something in the home.

/// These leave the home as it is, and so can be repeated.
pub const REPORTS: &[(&str, &str)] = &[
    ("--version", "acs "),
    ("completions bash", "_acs()"),
    ("init", "is ready"),
    ("log", "toolCallRequest"),
    ("log --decision deny", "recursive_delete_outside_project"),
    ("log --session $session", "toolCallRequest"),
    ("log --json", "\"request_id\""),
    ("log --incidents", "no such records"),
    ("explain ls", "Verdict: allow"),
    ("explain $request", "Recorded:"),
    ("approvals list", "recursive_delete_unresolved"),
    ("approvals show $approval", "The session so far"),
    ("halt --list", "Nothing is halted"),
    ("policy check", "no findings"),
    ("policy test --pack $pack", " 0 failed"),
    ("policy schema", "entity Agent"),
    ("policy eval call.json", "Verdict: allow"),
    ("policy replay", "would change"),
    ("audit checkpoint", "\"root\""),
    ("audit verify", "Verified."),
    ("audit export", "acs_audit_export"),
    ("audit prove $request", "acs_audit_export"),
    ("agbom export --session $inventory --format cyclonedx", "component-00001"),
    ("agbom diff $inventory --json", "{"),
    ("agbom search component-00001", "component-00001"),
    ("trace export", "class_uid"),
    ("trace export --format otlp", "resourceSpans"),
    ("keys list", "HMAC-SHA256"),
    ("keys export", "BEGIN PUBLIC KEY"),
    ("demo", "deny"),
];

/// These run once, in this order.
pub const CHANGES: &[(&str, &str)] = &[
    ("approvals approve $approval", "Approved"),
    ("approvals deny $other-approval", "Refused"),
    ("halt --session $session", "Halted"),
    ("resume --session $session", "Nothing is halted"),
    ("untaint --session $tainted", "is untainted"),
    ("install claude-code --root .", "Installed"),
    ("doctor --root .", "claude-code"),
    ("uninstall claude-code --root .", "Removed"),
    ("store copy copy.db", "Copied"),
    ("audit prune --before 2999-01-01", "Pruned"),
    ("keys approver second --json", "second"),
    ("keys generate", "own key"),
    ("keys trust --as guardian peer.pem", "Guardian key"),
    ("keys import private.pem", "own key"),
    ("keys rotate", "own key"),
    ("keys revoke second", "no longer an approver"),
];

/// These serve until they are stopped, or do no work on a home.
pub const UNTIMED: &[(&str, &str)] = &[
    ("serve", "see `transports`"),
    ("hook", "see `hook`"),
    ("mcp", "see `mcp`"),
    ("console", "see `console`"),
    ("approvals watch", "waits for a person"),
    ("conformance", "waits on the Guardian under test"),
];
