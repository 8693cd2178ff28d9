//! The traced facts that an excerpt of a request can lose.

use std::collections::HashSet;

use acs_core::wire::Method;
use serde_json::{Map, Value, json};

use crate::event::{Datum, Label};
use crate::node::Node;
use crate::request::{self, Source};
use crate::steps::{self, Step};

/// So many items of a list are kept. After them only new values are, so that padding hides none.
const ITEMS: usize = 1000;
const LATER_ITEMS: usize = 32;
const LABELS: &str = "labels";

/// The labels, lists and counts that are traced of `payload`, unless its `copy` has them all. This
/// is a stored request's [`outline`](acs_core::record::StoredRequest::outline), once it is redacted.
pub fn outline(method: &Method, payload: &Value, copy: &Value) -> Option<Value> {
    let step = steps::of(Some(method));
    let whole = of(step, &Node::of(payload));
    (whole != of(step, &Node::of(copy))).then_some(whole)
}

fn of(step: &Step, payload: &Node<'_>) -> Value {
    let mut outline = Map::new();
    for (name, source) in step.attributes {
        let fact = match (source, source.read(payload)) {
            (_, Some(Datum::List(items))) => json!(bounded(&items, String::as_str)),
            (Source::Count(_), Some(count)) => json!(count),
            _ => continue,
        };
        outline.insert((*name).to_owned(), fact);
    }
    let labels = request::labels(payload, step.labels);
    outline.insert(LABELS.to_owned(), json!(bounded(&labels, |label| label.origin.as_str())));
    outline.into()
}

fn bounded<T>(items: &[T], value: fn(&T) -> &str) -> Vec<&T> {
    let mut seen: HashSet<_> = items.iter().take(ITEMS).map(value).collect();
    let later = items.iter().skip(ITEMS).filter(|item| seen.insert(value(item)));
    items.iter().take(ITEMS).chain(later.take(LATER_ITEMS)).collect()
}

pub(crate) fn attribute<'a>(outline: &Node<'a>, name: &str) -> Option<Datum<'a>> {
    let fact = outline.get(name)?;
    match fact {
        Node::List(items) => {
            Some(Datum::List(items.iter().filter_map(Node::text).map(str::to_owned).collect()))
        }
        _ => Source::One("").read(fact),
    }
}

pub(crate) fn labels(outline: &Node<'_>) -> Option<Vec<Label>> {
    outline.get(LABELS).map(|labels| request::labels(labels, &["*"]))
}
