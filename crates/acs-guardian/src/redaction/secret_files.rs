//! Where in a payload the content of a file of secrets can be.

use acs_facts::secrets::{self, Certainty};
use acs_policy::Policy;
use serde_json::Value;

/// Members to follow. A JSON Pointer would allocate for each, on every tool call.
type Way = &'static [&'static str];

/// The way to each object that can hold a call's arguments, and from an argument to its value.
const ARGUMENTS: [(Way, Way); 4] = [
    (&["arguments"], &["value"]),
    (&["x_arguments"], &[]),
    (&["params", "arguments"], &[]),
    (&["params"], &[]),
];
/// The way to each place that can hold a call's output. Those under `params` are a task's.
const OUTPUTS: [Way; 7] = [
    &["outputs"],
    &["result"],
    &["error"],
    &["params", "result"],
    &["params", "error"],
    &["params", "statusMessage"],
    &["params", "inputRequests"],
];
const RAW_COMMAND: &str = "raw_command";

/// Whether a call's arguments point at a file of secrets. Content that only mentions one does not.
pub(crate) fn touches_secret_file(payload: &Value) -> bool {
    secrets::touches_secret_file(arguments(payload))
}

/// Whether an MCP result holds a resource that is a file of secrets, whatever was asked for.
pub(crate) fn embeds_secret_file(result: &Value) -> bool {
    match result {
        Value::Array(items) => items.iter().any(embeds_secret_file),
        Value::Object(members) => {
            let has_content = || members.contains_key("text") || members.contains_key("blob");
            let uri = members.get("uri").and_then(Value::as_str).filter(|_| has_content());
            uri.is_some_and(secrets::mentions_secret_file)
                || members.values().any(embeds_secret_file)
        }
        _ => false,
    }
}

/// Whether a command loses text in any copy of the call, and may go on to run that text.
pub(crate) fn hides_part_of_command(payload: &Value) -> bool {
    withholds_part_of_command(payload)
        || arguments(payload).any(|(name, value)| secrets::may_be_run(name) && hides_syntax(value))
}

/// Whether something that passes for a secret is more than one word to a shell.
fn hides_syntax(command: &Value) -> bool {
    // In JSON, a line break or a tab has a backslash.
    let syntax =
        |it: &Value| it.to_string().matches(|sign: char| " \\`;|&<>({".contains(sign)).count();
    secrets::any(command, Certainty::Possible) && {
        let mut copy = command.clone();
        secrets::redact(&mut copy, Certainty::Possible);
        syntax(&copy) < syntax(command)
    }
}

fn withholds_part_of_command(payload: &Value) -> bool {
    touches_secret_file(payload) && {
        let mut copy = payload.clone();
        withhold(payload, &mut copy);
        let mut pairs = arguments(payload).zip(arguments(&copy));
        pairs.any(|((name, whole), (_, kept))| secrets::may_be_run(name) && whole != kept)
    }
}

/// A request's `params` with the file's content taken out.
pub(super) fn without_content(params: &Value) -> Value {
    let mut copy = params.clone();
    if let Some((payload, copy)) = params.get("payload").zip(copy.get_mut("payload")) {
        withhold(payload, copy);
    }
    copy
}

fn withhold(payload: &Value, copy: &mut Value) {
    for output in OUTPUTS {
        follow_mut(copy, output)
            .into_iter()
            .for_each(|output| *output = secrets::withheld().into());
    }
    let siblings: Vec<_> = arguments(payload).collect();
    if let Some(command) = copy.get_mut(RAW_COMMAND) {
        secrets::withhold_secret_file(RAW_COMMAND, command, &siblings);
    }
    let Some((holder, inner)) = holder(payload) else { return };
    for (name, argument) in
        follow_mut(copy, holder).and_then(Value::as_object_mut).into_iter().flatten()
    {
        match follow_mut(argument, inner) {
            Some(value) => secrets::withhold_secret_file(name, value, &siblings),
            // It is malformed, and is recorded with its refusal.
            None => *argument = secrets::withheld().into(),
        }
    }
}

/// Takes out of a verdict the free text in which a policy could quote withheld content.
pub(super) fn withhold_quotes(verdict: &mut Value) {
    let cited = verdict.get("policy_references").and_then(Value::as_array).into_iter().flatten();
    // The pack's rules quote no content.
    if cited.filter_map(|rule| rule.get("policy_id")).all(|id| id == Policy::PACK_ID) {
        return;
    }
    for text in ["/reasoning", "/ask_details/question", "/ask_details/context"] {
        verdict.pointer_mut(text).into_iter().for_each(|text| *text = secrets::withheld().into());
    }
    verdict.as_object_mut().map(|members| members.remove("policy_data"));
}

fn holder(payload: &Value) -> Option<(Way, Way)> {
    ARGUMENTS.into_iter().find(|(holder, _)| follow(payload, holder).is_some())
}

fn arguments(payload: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let named = holder(payload).into_iter().flat_map(move |(holder, inner)| {
        let members = follow(payload, holder).and_then(Value::as_object).into_iter().flatten();
        members.map(move |(name, value)| (name.as_str(), follow(value, inner).unwrap_or(value)))
    });
    named.chain(payload.get(RAW_COMMAND).map(|command| (RAW_COMMAND, command)))
}

fn follow(value: &Value, way: Way) -> Option<&Value> {
    way.iter().try_fold(value, |value, name| value.get(name))
}

fn follow_mut(value: &mut Value, way: Way) -> Option<&mut Value> {
    way.iter().try_fold(value, |value, name| value.get_mut(name))
}
