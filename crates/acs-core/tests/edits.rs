//! Checking and applying edits.
#![allow(clippy::unwrap_used, reason = "test helpers")]

use acs_core::edits::{EditError, apply};
use acs_core::wire::{HookKind, McpMethod, Method, Modifications};
use serde_json::{Value, from_value, json};

fn edit_call(edits: Value) -> Result<Value, EditError> {
    let call = json!({
        "tool": {"name": "query"},
        "arguments": {"sql": {"value": "select 1"}, "auth": {"value": {"user": "ann", "pin": "1234"}}},
        "raw_command": "query 'select 1'",
    });
    apply(&Method::Hook(HookKind::ToolCallRequest), &call, &from_value(edits).unwrap())
}

#[test]
fn overrides_and_redactions_apply_together_from_either_root() {
    for path in ["/auth/pin", "/arguments/auth/value/pin"] {
        let edited =
            edit_call(json!({"redactions": [{"path": path}], "parameter_overrides": {"limit": 5}}));
        let arguments = json!({
            "sql": {"value": "select 1"},
            "auth": {"value": {"user": "ann", "pin": "[REDACTED]"}},
            "limit": {"value": 5},
        });
        assert_eq!(edited.unwrap(), json!({"tool": {"name": "query"}, "arguments": arguments}));
    }
}

#[test]
fn overlapping_edits_are_refused_whatever_their_spelling() {
    for edits in [
        json!({"redactions": [{"path": "/arguments/auth"}], "parameter_overrides": {"auth": 1}}),
        json!({"redactions": [{"path": "/auth/pin"}], "parameter_overrides": {"auth": 1, "auth-x": 2}}),
        json!({"redactions": [{"path": "/auth"}, {"path": "/arguments/auth/value/user"}]}),
        json!({"redactions": [{"path": "/sql"}], "parameter_overrides": {"sql": "[REDACTED]"}}),
    ] {
        assert!(matches!(edit_call(edits.clone()), Err(EditError::Overlap(..))), "{edits}");
    }
}

#[test]
fn a_redaction_must_hit_something_that_the_tool_receives() {
    for path in ["", "sql", "/nothing", "/tool/name", "/auth/pin/0"] {
        let refused = edit_call(json!({"redactions": [{"path": path}]}));
        assert_eq!(refused, Err(EditError::NoSuchTarget(path.to_owned())));
    }
}

#[test]
fn a_path_with_two_readings_is_refused() {
    let call = json!({"arguments": {"a": {"value": 1}, "arguments": {"value": {"a": 2}}}});
    let edits = from_value(json!({"redactions": [{"path": "/arguments/a"}]})).unwrap();
    let refused = apply(&Method::Hook(HookKind::ToolCallRequest), &call, &edits);
    assert_eq!(refused, Err(EditError::Ambiguous("/arguments/a".into())));
}

#[test]
fn replacement_fits_the_hook() {
    let replace = Modifications::Replace("new".into());
    let result = json!({"outputs": [{"value": 1}, {"value": 2}]});
    let edited = apply(&Method::Hook(HookKind::ToolCallResult), &result, &replace);
    assert_eq!(edited.unwrap(), json!({"outputs": [{"value": "new"}]}));
    assert_eq!(edit_call(json!(replace)), Err(EditError::Unsupported("modified_content")));
}

#[test]
fn mcp_overrides_name_the_calls_arguments() {
    let call =
        json!({"method": "tools/call", "params": {"name": "mail", "arguments": {"body": "x"}}});
    let edits = json!({"redactions": [{"path": "/params/arguments/body"}], "parameter_overrides": {"to": "ann"}});
    let edited =
        apply(&Method::Mcp(McpMethod::new("tools/call")), &call, &from_value(edits).unwrap());
    assert_eq!(
        edited.unwrap().pointer("/params/arguments"),
        Some(&json!({"body": "[REDACTED]", "to": "ann"}))
    );
}

#[test]
fn the_two_shapes_never_mix() {
    assert!(
        from_value::<Modifications>(json!({"modified_content": "a", "redactions": []})).is_err()
    );
    assert!(from_value::<Modifications>(json!({})).is_err());
}
