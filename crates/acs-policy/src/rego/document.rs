//! `input` as the interpreter takes it. Copying it costs as much as running a rule, so the parts
//! that no rule at hand can read are left out.

use serde_json::Value;

use crate::{Input, Reads};

pub(super) fn of(input: &Input<'_>, reads: &[&Reads]) -> regorus::Value {
    let members =
        members(input.request).chain([("facts", input.facts), ("session", input.session)]);
    part(members, &mut Vec::new(), reads)
}

fn part<'a>(
    all: impl Iterator<Item = (&'a str, &'a Value)>,
    path: &mut Vec<&'a str>,
    reads: &[&Reads],
) -> regorus::Value {
    object(all.filter_map(|(name, value)| {
        path.push(name);
        let kept = reads.iter().any(|reads| reads.includes(path)).then(|| {
            match value.is_object() && !reads.iter().any(|reads| reads.takes_all_of(path)) {
                true => part(members(value), path, reads),
                false => convert(value),
            }
        });
        path.pop();
        Some((name, kept?))
    }))
}

pub(super) fn convert(value: &Value) -> regorus::Value {
    match value {
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(convert).collect::<Vec<_>>().into(),
        Value::Object(_) => object(members(value).map(|(name, value)| (name, convert(value)))),
        scalar => scalar.clone().into(),
    }
}

fn members(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value))
}

fn object<'a>(members: impl Iterator<Item = (&'a str, regorus::Value)>) -> regorus::Value {
    members.map(|(name, value)| (name.into(), value)).collect::<regorus::value::Object>().into()
}
