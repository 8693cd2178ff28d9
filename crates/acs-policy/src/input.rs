//! What policy sees of a step.

use acs_core::json;
use serde_json::Value;

use crate::facts;

/// The parts of `input` whose members are the same for every step.
pub(crate) const KNOWN_MEMBERS: [(&[&str], &[&str]); 4] = [
    (&[], &["method", "params", "facts", "session", "id", "jsonrpc"]),
    (
        &["params"],
        &[
            "payload",
            "metadata",
            "request_id",
            "timestamp",
            "acs_version",
            "tenant_id",
            "nonce",
            "signature",
        ],
    ),
    (&["facts"], facts::MEMBERS),
    (
        &["facts", "tool"],
        &[
            "name",
            "described",
            "effect",
            "third_party_output",
            "private_output",
            "destinations",
            "targets",
        ],
    ),
];

/// The document that rules know as `input`: the request's members, `facts` and `session`.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    /// The request envelope, as sent.
    pub request: &'a Value,
    /// What the step does, from [`Policy::facts`](crate::Policy::facts).
    pub facts: &'a Value,
    /// What the Guardian knows of the session.
    pub session: &'a Value,
}

impl<'a> Input<'a> {
    /// The value at `input.<path>`.
    pub(crate) fn get(&self, path: &[String]) -> Option<&'a Value> {
        let (first, rest) = path.split_first()?;
        let root = match first.as_str() {
            "facts" => self.facts,
            "session" => self.session,
            name => json::member(self.request, name)?,
        };
        rest.iter().try_fold(root, |value, name| json::member(value, name))
    }

    /// The tool that the step calls, or whose result it brings.
    pub(crate) fn tool(&self) -> Option<&'a str> {
        let payload = self.request.get("params")?.get("payload")?;
        let holder = match self.request.get("method")?.as_str()? {
            "steps/toolCallRequest" | "steps/toolCallResult" => "tool",
            wrapped if wrapped.ends_with("/tools/call") => "params",
            _ => return None,
        };
        payload.get(holder)?.get("name")?.as_str()
    }

    /// The command that the call runs, unless it gives several that differ.
    pub fn command(&self) -> Option<&'a str> {
        let payload = self.request.get("params")?.get("payload")?;
        let places = [
            "/raw_command",
            "/arguments/command/value",
            "/arguments/cmd/value",
            "/params/arguments/command",
            "/params/arguments/cmd",
        ];
        let mut given = places.into_iter().filter_map(|place| payload.pointer(place));
        let first = given.next()?;
        first.as_str().filter(|_| given.all(|other| other == first))
    }
}
