//! Secrets in JSON, where a member's name is evidence about its value.
//!
//! These functions recurse as deep as the value is nested, as dropping it does.

use std::collections::HashMap;

use acs_core::facts::SecretFact;
use acs_core::json::pointer_token;
use serde_json::{Map, Value};

use super::names::Name;
use super::{Certainty, encoded, marker, scan};

/// Each pointer repeats the names above it, so together they can dwarf the value itself.
const MAX_POINTER_BYTES: usize = 8 << 20;
const TOO_MANY: &str = "too_many";

/// Whether any string or member name holds a secret. Allocates only to decode base64.
pub fn any(value: &Value, certainty: Certainty) -> bool {
    holds_secret(value, None, certainty)
}

/// The strings that hold secrets, each with its JSON Pointer from `value`.
///
/// No pointer leads to a member's name, so an object with a secret in one is reported whole, as
/// redacted JSON text, and nothing within it is. If the pointers come to more than 8 MiB, one
/// fact of kind `too_many`, about the whole value, stands for them all.
pub fn find(value: &Value, certainty: Certainty) -> Vec<SecretFact> {
    let mut search = Search { certainty, path: Vec::new(), found: Vec::new(), pointer_bytes: 0 };
    search.visit(value, None);
    if search.pointer_bytes <= MAX_POINTER_BYTES {
        return search.found;
    }
    let mut redacted = String::new();
    marker::push(&mut redacted, TOO_MANY);
    vec![SecretFact { path: String::new(), kinds: vec![TOO_MANY.to_owned()], redacted }]
}

/// Replaces each secret in strings and member names with a marker. Returns whether there was one.
pub fn redact(value: &mut Value, certainty: Certainty) -> bool {
    let mut kinds = Vec::new();
    redact_named(value, None, certainty, &mut kinds);
    !kinds.is_empty()
}

fn holds_secret(value: &Value, name: Option<Name>, certainty: Certainty) -> bool {
    match value {
        Value::String(text) => scan::holds_secret(text, name, certainty),
        Value::Array(items) => items.iter().any(|item| holds_secret(item, name, certainty)),
        Value::Object(members) => members.iter().any(|(key, value)| {
            scan::holds_secret(key, None, certainty)
                || encoded::redact(key, value, certainty).is_some()
                || holds_secret(
                    value,
                    name_of(key, || wrapped(members, name, certainty), certainty),
                    certainty,
                )
        }),
        _ => false,
    }
}

type Kinds = Vec<&'static str>;

enum Step<'a> {
    Member(&'a str),
    Index(usize),
}

struct Search<'a> {
    certainty: Certainty,
    path: Vec<Step<'a>>,
    found: Vec<SecretFact>,
    pointer_bytes: usize,
}

impl<'a> Search<'a> {
    fn visit(&mut self, value: &'a Value, name: Option<Name>) {
        let certainty = self.certainty;
        match value {
            _ if self.pointer_bytes > MAX_POINTER_BYTES => {}
            Value::String(text) => {
                let within = match self.path.last() {
                    Some(Step::Member(key)) => encoded::redact(key, value, certainty),
                    _ => None,
                };
                if let Some(redaction) = within.or_else(|| scan::redact(text, name, certainty)) {
                    self.report(redaction.kinds, redaction.text);
                }
            }
            Value::Object(members) if has_secret_key(members, certainty) => {
                let (mut copy, mut kinds) = (value.clone(), Vec::new());
                redact_named(&mut copy, name, certainty, &mut kinds);
                self.report(kinds, copy.to_string());
            }
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.descend(Step::Index(index), item, name);
                }
            }
            Value::Object(members) => {
                for (key, value) in members {
                    let name = name_of(key, || wrapped(members, name, certainty), certainty);
                    self.descend(Step::Member(key), value, name);
                }
            }
            _ => {}
        }
    }

    fn report(&mut self, kinds: Kinds, redacted: String) {
        let path = pointer(&self.path);
        self.pointer_bytes += path.len();
        let kinds = kinds.into_iter().map(str::to_owned).collect();
        self.found.push(SecretFact { path, kinds, redacted });
    }

    fn descend(&mut self, step: Step<'a>, value: &'a Value, name: Option<Name>) {
        self.path.push(step);
        self.visit(value, name);
        self.path.pop();
    }
}

fn pointer(path: &[Step<'_>]) -> String {
    let token = |step: &Step<'_>| match step {
        Step::Member(key) => format!("/{}", pointer_token(key)),
        Step::Index(index) => format!("/{index}"),
    };
    path.iter().map(token).collect()
}

fn redact_named(value: &mut Value, name: Option<Name>, certainty: Certainty, kinds: &mut Kinds) {
    match value {
        Value::String(text) => {
            if let Some(redaction) = scan::redact(text, name, certainty) {
                *text = noted(redaction, kinds);
            }
        }
        Value::Array(items) => {
            for item in items {
                redact_named(item, name, certainty, kinds);
            }
        }
        Value::Object(members) => {
            let wrapped = wrapped(members, name, certainty);
            for (key, value) in members.iter_mut() {
                if let Some(redaction) = encoded::redact(key, value, certainty) {
                    *value = noted(redaction, kinds).into();
                }
                redact_named(value, name_of(key, || wrapped, certainty), certainty, kinds);
            }
            if has_secret_key(members, certainty) {
                redact_keys(members, certainty, kinds);
            }
        }
        _ => {}
    }
}

/// The redacted text, once its kinds are among `kinds`.
fn noted(mut redaction: scan::Redaction, kinds: &mut Kinds) -> String {
    redaction.kinds.retain(|kind| !kinds.contains(kind));
    kinds.extend(redaction.kinds);
    redaction.text
}

fn has_secret_key(members: &Map<String, Value>, certainty: Certainty) -> bool {
    members.keys().any(|key| scan::holds_secret(key, None, certainty))
}

/// Names that become the same are numbered, so that no member is lost.
fn redact_keys(members: &mut Map<String, Value>, certainty: Certainty, kinds: &mut Kinds) {
    let mut repeats = HashMap::<String, usize>::new();
    for (key, value) in std::mem::take(members) {
        let base = scan::redact(&key, None, certainty).map_or(key, |found| noted(found, kinds));
        let mut key = base.clone();
        while members.contains_key(&key) {
            let count = repeats.entry(base.clone()).or_insert(1);
            *count += 1;
            key = format!("{base} {count}");
        }
        members.insert(key, value);
    }
}

/// What a member's key says of its value. One called `value` goes by its wrapper's name.
fn name_of(
    key: &str,
    wrapped: impl FnOnce() -> Option<Name>,
    certainty: Certainty,
) -> Option<Name> {
    if key == "value" { wrapped() } else { Name::ending(key.as_bytes(), certainty) }
}

/// The name in `"password": {"value": …}`, or in `{"name": "PASSWORD", "value": …}`.
fn wrapped(members: &Map<String, Value>, own: Option<Name>, certainty: Certainty) -> Option<Name> {
    own.or_else(|| Name::ending(members.get("name")?.as_str()?.as_bytes(), certainty))
}
