//! Cedar's types for JSON. One tree gives both the schema and the values, so they cannot disagree.

use std::borrow::Cow;
use std::fmt;

use acs_core::json::canonical_text;
use cedar_policy::RestrictedExpression as Expression;
use serde_json::Value;

use crate::outline::resolved;

#[derive(Clone)]
pub(super) enum Shape {
    Bool,
    Long,
    /// A string, or else the JSON of a value that Cedar has no type for.
    Text,
    Set(Box<Shape>),
    Record(Record),
}

#[derive(Clone, Default)]
pub(super) struct Record(Vec<Member>);

#[derive(Clone)]
struct Member {
    name: String,
    is_required: bool,
    shape: Shape,
}

impl Shape {
    pub(super) fn set_of(member: Self) -> Self {
        Self::Set(Box::new(member))
    }

    /// The shape of `schema`, a part of the JSON Schema `root`.
    fn of(root: &Value, schema: &Value) -> Self {
        let schema = resolved(root, schema);
        match (schema.get("type").and_then(Value::as_str), schema.get("items")) {
            (Some("boolean"), _) => Self::Bool,
            (Some("integer"), _) => Self::Long,
            (Some("array"), Some(items)) => Self::set_of(Self::of(root, items)),
            _ if schema.get("properties").is_some() => Self::Record(Record::within(root, schema)),
            _ => Self::Text,
        }
    }

    fn convert(&self, value: &Value) -> Option<Expression> {
        Some(match self {
            Self::Bool => Expression::new_bool(value.as_bool()?),
            Self::Long => Expression::new_long(text(value).parse().ok()?),
            Self::Text => Expression::new_string(text(value).into_owned()),
            Self::Set(member) => {
                let members = value.as_array()?.iter().map(|value| member.convert(value));
                Expression::new_set(members.collect::<Option<Vec<_>>>()?)
            }
            Self::Record(record) => {
                Expression::new_record(record.convert(|name| value.get(name))?).ok()?
            }
        })
    }
}

impl Record {
    /// As in Cedar's schemas, a name that ends in `?` is optional.
    pub(super) fn new<const N: usize>(members: [(&str, Shape); N]) -> Self {
        let member = |(name, shape): (&str, _)| Member {
            name: name.trim_end_matches('?').to_owned(),
            is_required: !name.ends_with('?'),
            shape,
        };
        Self(members.map(member).into())
    }

    /// The record that a JSON Schema describes.
    pub(super) fn of(schema: &Value) -> Self {
        Self::within(schema, schema)
    }

    fn within(root: &Value, schema: &Value) -> Self {
        let required = schema.get("required").and_then(Value::as_array);
        let properties = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
        let member = |(name, schema): (&String, _)| Member {
            name: name.clone(),
            is_required: required.is_some_and(|names| names.iter().any(|known| known == name)),
            shape: Shape::of(root, schema),
        };
        Self(properties.map(member).collect())
    }

    /// Only the members on or below one of `paths`, so that what no rule reads costs nothing.
    pub(super) fn narrowed(&self, paths: &[&[String]]) -> Self {
        if paths.iter().any(|path| path.is_empty()) {
            return self.clone();
        }
        let narrowed = |member: &Member| {
            let name = std::slice::from_ref(&member.name);
            let below: Vec<_> = paths.iter().filter_map(|path| path.strip_prefix(name)).collect();
            let shape = match &member.shape {
                _ if below.is_empty() => return None,
                Shape::Record(record) => Shape::Record(record.narrowed(&below)),
                whole => whole.clone(),
            };
            Some(Member { name: member.name.clone(), shape, ..*member })
        };
        Self(self.0.iter().filter_map(narrowed).collect())
    }

    /// The members that `get` has, unless one is not of its type. Cedar has no null, so an optional
    /// member that is null is absent.
    pub(super) fn convert<'a>(
        &self,
        get: impl Fn(&str) -> Option<&'a Value>,
    ) -> Option<Vec<(String, Expression)>> {
        let converted = |member: &Member| {
            let value = get(&member.name).filter(|value| member.is_required || !value.is_null())?;
            Some(member.shape.convert(value).map(|value| (member.name.clone(), value)))
        };
        self.0.iter().filter_map(converted).collect()
    }
}

/// A string itself, or any other value's canonical JSON, in which `2.0` is `2`.
pub(super) fn text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        other => canonical_text(other).into(),
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("Bool"),
            Self::Long => f.write_str("Long"),
            Self::Text => f.write_str("String"),
            Self::Set(member) => write!(f, "Set<{member}>"),
            Self::Record(record) => record.fmt(f),
        }
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{{")?;
        for Member { name, is_required, shape } in &self.0 {
            let mark = if *is_required { "" } else { "?" };
            writeln!(f, "  {name}{mark}: {},", shape.to_string().replace('\n', "\n  "))?;
        }
        write!(f, "}}")
    }
}
