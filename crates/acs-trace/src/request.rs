//! Reading facts out of a stored request.
//!
//! Redaction can put a marker in place of any value, so nothing here relies on the wire types.

use std::collections::BTreeMap;

use acs_core::record::StoredRequest;
use serde_json::value::RawValue;

use crate::event::{Datum, Label};
use crate::node::Node;

/// Where a value is in a payload. In a path, `*` stands for every item or member.
#[derive(Debug)]
pub(crate) enum Source {
    /// A string, an integer or a boolean.
    One(&'static str),
    /// Any number of strings.
    All(&'static str),
    /// The length of a list.
    Count(&'static str),
    /// The same for every payload.
    Fixed(&'static str),
}

impl Source {
    pub(crate) fn read<'a>(&self, node: &Node<'a>) -> Option<Datum<'a>> {
        match *self {
            Self::One(path) => match node.at(path)? {
                Node::Text(text) => Some(Datum::Text(text.clone())),
                Node::Integer(number) => Some(Datum::Integer(*number)),
                Node::Flag(flag) => Some(Datum::Flag(*flag)),
                _ => None,
            },
            Self::All(path) => {
                node.get(path.split('.').next()?)?;
                let mut texts = Vec::new();
                node.visit(path, &mut |item| texts.extend(item.text().map(str::to_owned)));
                Some(Datum::List(texts))
            }
            Self::Count(path) => match node.at(path)? {
                Node::List(items) => items.len().try_into().ok().map(Datum::Integer),
                _ => None,
            },
            Self::Fixed(text) => Some(text.into()),
        }
    }
}

/// The labels at `paths`. What only looks like one, within the data itself, is not taken.
pub(crate) fn labels(payload: &Node<'_>, paths: &[&str]) -> Vec<Label> {
    let mut labels = Vec::new();
    for path in paths {
        payload.visit(path, &mut |label| {
            let text = |name| Some(label.get(name)?.text()?.to_owned());
            labels.extend(text("origin").map(|origin| Label {
                provenance_id: text("provenance_id"),
                origin,
                source_id: text("source_id"),
            }));
        });
    }
    labels
}

/// The JSON text at `path` in the payload.
pub(crate) fn content<'a>(request: &'a StoredRequest, path: &str) -> Option<&'a str> {
    let member = |object: &'a str, name: &str| {
        serde_json::from_str::<BTreeMap<String, &RawValue>>(object)
            .ok()?
            .remove(name)
            .map(RawValue::get)
    };
    let found =
        path.split_terminator('.').try_fold(member(request.params.get(), "payload")?, member)?;
    Some(found).filter(|text| *text != "null")
}
