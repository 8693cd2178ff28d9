//! JSON that borrows its text and stops short of deep data. Reading a request as a
//! `serde_json::Value` would cost more than all the rest of its event.

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

/// Deep enough for the origin of a changed component, which is the deepest fact that is traced.
const DEPTH: u8 = 8;

#[derive(Debug, Default)]
pub(crate) enum Node<'a> {
    Text(Cow<'a, str>),
    Integer(i64),
    Flag(bool),
    List(Vec<Self>),
    Object(Vec<(Self, Self)>),
    /// Null, a fraction, or something too deep to matter.
    #[default]
    Other,
}

impl<'a> Node<'a> {
    pub(crate) fn parse(text: &'a str) -> Self {
        Within(DEPTH).deserialize(&mut serde_json::Deserializer::from_str(text)).unwrap_or_default()
    }

    pub(crate) fn of(value: &'a serde_json::Value) -> Self {
        Within(DEPTH).deserialize(value).unwrap_or_default()
    }

    pub(crate) fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Self> {
        let Self::Object(members) = self else { return None };
        members.iter().find(|(key, _)| key.text() == Some(name)).map(|(_, value)| value)
    }

    pub(crate) fn at(&self, path: &str) -> Option<&Self> {
        path.split_terminator('.').try_fold(self, Self::get)
    }

    /// Finds everything at `path`, in which `*` stands for every item or member.
    pub(crate) fn visit(&self, path: &str, found: &mut impl FnMut(&Self)) {
        let (name, rest) = path.split_once('.').unwrap_or((path, ""));
        match (name, self) {
            ("", _) => found(self),
            ("*", Self::List(items)) => items.iter().for_each(|item| item.visit(rest, found)),
            ("*", Self::Object(members)) => {
                members.iter().for_each(|(_, it)| it.visit(rest, found))
            }
            _ => self.get(name).into_iter().for_each(|member| member.visit(rest, found)),
        }
    }
}

/// Reads a node of at most this many levels.
#[derive(Clone, Copy)]
struct Within(u8);

impl<'a> DeserializeSeed<'a> for Within {
    type Value = Node<'a>;

    fn deserialize<D: Deserializer<'a>>(self, json: D) -> Result<Node<'a>, D::Error> {
        match self.0.checked_sub(1) {
            Some(below) => json.deserialize_any(Self(below)),
            None => json.deserialize_ignored_any(IgnoredAny).map(|_| Node::Other),
        }
    }
}

impl<'a> Visitor<'a> for Within {
    type Value = Node<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Node<'a>, E> {
        Ok(Node::Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Node<'a>, E> {
        Ok(Node::Text(text.to_owned().into()))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Node<'a>, E> {
        Ok(Node::Integer(number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Node<'a>, E> {
        Ok(number.try_into().map_or(Node::Other, Node::Integer))
    }

    fn visit_f64<E>(self, _: f64) -> Result<Node<'a>, E> {
        Ok(Node::Other)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Node<'a>, E> {
        Ok(Node::Flag(flag))
    }

    fn visit_unit<E>(self) -> Result<Node<'a>, E> {
        Ok(Node::Other)
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<Node<'a>, A::Error> {
        let items = std::iter::from_fn(|| list.next_element_seed(self).transpose());
        items.collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<Node<'a>, A::Error> {
        let mut members = Vec::new();
        while let Some(member) = object.next_entry_seed(Self(1), self)? {
            members.push(member);
        }
        Ok(Node::Object(members))
    }
}
