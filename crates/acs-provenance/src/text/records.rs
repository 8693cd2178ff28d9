//! Telling a record's own fields from what people wrote in it.
//!
//! A mailbox, a calendar or a drive holds text by others, but its ids and its lists of people are
//! the service's. Only the fields' names say which is which.

use std::borrow::Cow;
use std::collections::HashSet;

use acs_core::json::{self, ParseError};
use saphyr_parser::{Event, Parser};
use serde_json::{Map, Value};

use super::tokens::{self, Shape, Token};
use super::{among, is_field_name, name_words, scalars};

const SENDERS: &str = "from sender reply replyto return";
const OWNERS: &str = "author organizer organiser owner creator by requester reporter inviter";
const PARTIES: &str = "to recipient recipients cc bcc participant participants attendee attendees \
    member members shared guest guests invitee invitees collaborators readers assignee assignees";
/// Beside a text, one of these is its writer.
const CONTACTS: &str = "email mail contact phone user username handle";
const TEXTS: &str = "body subject content contents description text message note notes comment \
    comments review reviews snippet summary html memo";
const PLACES: &str = "channel channel_name channelName chat";
const REMARKS: &str = "name status response type kind role permission access";
const MAX_DEPTH: usize = 32;

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    /// Whoever sent the record.
    Sender,
    /// Whoever made it.
    Owner,
    /// Whoever else has it.
    Party,
    /// Where it was posted.
    Place,
    /// What someone wrote.
    Text,
    /// What text calls an id, where its author could have written that too.
    Claimed,
    /// An id, a name, a time or the like.
    Other,
}

pub(crate) enum Part<'a> {
    Field(Field, Cow<'a, str>),
    /// What the record goes by. It comes as a field too.
    Id(Cow<'a, str>),
    EndOfRecord,
}

/// Whether a field or an argument of this name holds free text.
pub(crate) fn is_text(name: &str) -> bool {
    field(name).0 == Field::Text
}

/// Hands over every value in a tool's output. Text has fields only if it `is_listing`, that is, if a
/// program put it together. Otherwise its author chose its shape.
pub(crate) fn each(output: &Value, is_listing: bool, visit: &mut impl FnMut(Part<'_>)) {
    let is_block = |block: &Value| block["type"] == "text" && block["text"].is_string();
    let blocks = output.get("content").unwrap_or(output).as_array();
    if let Some(text) = output.as_str() {
        match parse(text) {
            Some(parsed) if is_listing => walk(&parsed, Field::Other, false, visit),
            Some(parsed) => claims("", &parsed, visit),
            None => blocks_of(text.trim_start(), is_listing, visit),
        }
    } else if let Some(blocks) = blocks.filter(|all| !all.is_empty() && all.iter().all(is_block)) {
        // MCP's form, in which a server's records are text.
        blocks.iter().for_each(|block| each(&block["text"], is_listing, visit));
        let others =
            output.as_object().into_iter().flatten().filter(|(name, _)| *name != "content");
        others.for_each(|(_, other)| walk(other, Field::Other, false, visit));
    } else {
        walk(output, Field::Other, false, visit);
    }
    visit(Part::EndOfRecord);
}

/// What only looks like a record reads as the prose that it would be with its names.
fn claims(name: &str, value: &Value, visit: &mut impl FnMut(Part<'_>)) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| claims(name, item, visit)),
        Value::Object(members) => {
            for (name, member) in members {
                if !is_field_name(name) {
                    visit(Part::Field(Field::Text, name.into()));
                }
                claims(name, member, visit);
            }
        }
        _ => {
            let words = name_words(name);
            let (is_id, last) = (words == ["id"], words.last().map_or("", String::as_str));
            scalars(value, &mut |text| match is_id {
                true => visit(Part::Field(Field::Claimed, text)),
                false => visit(Part::Field(Field::Text, format!("{last} {text}").into())),
            });
        }
    }
}

/// Records that are laid out for people. Any line of those may be part of the text above it, so
/// only an id with which the whole text begins is surely the service's.
fn blocks_of(text: &str, is_listing: bool, visit: &mut impl FnMut(Part<'_>)) {
    let (mut start, mut at, mut seen) = (0, 0, HashSet::new());
    for block in text.split_inclusive("\n\n") {
        // An id that comes again is being talked about.
        if let Some((id, rest)) = heading(block).filter(|(id, _)| seen.insert(id.trim())) {
            visit(Part::Field(Field::Text, text.get(start..at).unwrap_or_default().into()));
            visit(Part::EndOfRecord);
            let field = if is_listing && at == 0 { Field::Other } else { Field::Claimed };
            visit(Part::Field(field, id.into()));
            start = at + block.len() - rest.len();
        }
        at += block.len();
    }
    visit(Part::Field(Field::Text, text.get(start..).unwrap_or_default().into()));
}

/// The id in a block's first line and what follows it, if that goes on with another field.
fn heading(block: &str) -> Option<(&str, &str)> {
    let (first, rest) = block.trim_start().split_once('\n')?;
    let (name, id) = first.split_once(": ")?;
    let words = name_words(name);
    let is_id = words.len() <= 2 && words.last()? == "id" && !id.trim().contains(' ');
    (is_id && rest.lines().next()?.contains(": ")).then_some((id, rest))
}

/// Hands over what says who receives something. Beside a mail address, a name or a status does not.
pub(crate) fn recipients<'a>(value: &'a Value, visit: &mut impl FnMut(Cow<'a, str>)) {
    let has = |member: &Value, wanted: fn(&Token<'_>) -> bool| {
        member.as_str().is_some_and(|text| tokens::all(text).iter().any(wanted))
    };
    match value {
        Value::Array(items) => items.iter().for_each(|item| recipients(item, visit)),
        Value::Object(members) if members.keys().all(|name| is_field_name(name)) => {
            let has_mail = members.values().any(|it| has(it, |token| token.shape == Shape::Mail));
            for (name, member) in members {
                let is_remark = has_mail
                    && member.is_string()
                    && name_words(name).last().is_some_and(|word| among(REMARKS, word))
                    && !has(member, |token| token.is_address());
                if !is_remark {
                    recipients(member, visit);
                }
            }
        }
        _ => scalars(value, visit),
    }
}

fn walk(value: &Value, within: Field, is_in_record: bool, visit: &mut impl FnMut(Part<'_>)) {
    match value {
        Value::String(text) => visit(Part::Field(within, text.into())),
        Value::Number(number) => visit(Part::Field(within, number.to_string().into())),
        Value::Array(items) => {
            for item in items {
                walk(item, within, is_in_record, visit);
                if item.is_object() && !is_in_record && within == Field::Other {
                    visit(Part::EndOfRecord);
                }
            }
        }
        Value::Object(members) => {
            let fields: Vec<_> = members.keys().map(|name| field(name)).collect();
            let has = |wanted| fields.iter().any(|(field, _)| *field == wanted);
            let has_text = has(Field::Text);
            let is_in_record = is_in_record || has_text || has(Field::Sender) || has(Field::Owner);
            for ((name, member), &(field, is_contact)) in members.iter().zip(&fields) {
                if !is_field_name(name) {
                    visit(Part::Field(within, name.into()));
                }
                let is_id = (within, field) == (Field::Other, Field::Other)
                    && (member.is_string() || member.is_number())
                    && name_words(name).last().is_some_and(|word| word == "id");
                if is_id {
                    scalars(member, &mut |id| visit(Part::Id(id)));
                }
                let own = match (within, field) {
                    (_, Field::Text) if !member.is_object() => Field::Text,
                    (Field::Sender | Field::Owner | Field::Text, _) => within,
                    (Field::Other, Field::Other) if member.is_string() && among(PLACES, name) => {
                        Field::Place
                    }
                    (_, Field::Other | Field::Text) => within,
                    _ if is_contact && has_text => Field::Owner,
                    _ => field,
                };
                walk(member, own, is_in_record, visit);
            }
        }
        Value::Null | Value::Bool(_) => {}
    }
}

/// What a name says of its field, and whether that is one of the `CONTACTS`.
fn field(name: &str) -> (Field, bool) {
    let words = if is_field_name(name) { name_words(name) } else { Vec::new() };
    let kinds = [
        (SENDERS, Field::Sender),
        (OWNERS, Field::Owner),
        ("id ids", Field::Other),
        (TEXTS, Field::Text),
        (PARTIES, Field::Party),
        (CONTACTS, Field::Party),
    ];
    let found = kinds.into_iter().find(|(list, _)| words.iter().any(|word| among(list, word)));
    found.map_or((Field::Other, false), |(list, field)| (field, list == CONTACTS))
}

/// The list or the record that a text spells out, in JSON or YAML.
fn parse(text: &str) -> Option<Value> {
    let is_structure = |value: &Value| value.is_array() || value.is_object();
    // A member that comes again would hide the first.
    let parsed: Option<Value> = match json::parse(text.as_bytes(), json::DEFAULT_MAX_DEPTH) {
        Err(ParseError::UnsafeInteger(_)) => serde_json::from_str(text).ok(),
        strict => strict.ok(),
    };
    parsed.or_else(|| yaml(text)).filter(is_structure)
}

/// Nothing in the text may go unseen, so a comment or a repeated key makes it prose. What an alias
/// stands for has been seen, and is not expanded.
fn yaml(text: &str) -> Option<Value> {
    let mut open: Vec<Vec<Value>> = vec![Vec::new()];
    let mut marks = text.matches('#').count();
    for event in Parser::new_from_str(text) {
        let value = match event.ok()?.0 {
            Event::Scalar(scalar, ..) => {
                marks = marks.saturating_sub(scalar.matches('#').count());
                Value::String(scalar.into_owned())
            }
            Event::SequenceStart(..) | Event::MappingStart(..) if open.len() < MAX_DEPTH => {
                open.push(Vec::new());
                continue;
            }
            Event::Alias(_) => Value::Null,
            Event::SequenceEnd => Value::Array(open.pop()?),
            Event::MappingEnd => mapping(open.pop()?)?,
            Event::StreamStart
            | Event::StreamEnd
            | Event::DocumentStart(_)
            | Event::DocumentEnd => {
                continue;
            }
            _ => return None,
        };
        open.last_mut()?.push(value);
    }
    let [document] = <[_; 1]>::try_from(open.pop()?).ok()?;
    (marks == 0).then_some(document)
}

fn mapping(items: Vec<Value>) -> Option<Value> {
    let (mut members, mut items) = (Map::new(), items.into_iter());
    while let Some(name) = items.next() {
        let name = name.as_str()?;
        // `Body:` is written for people, by a program that does not escape what follows.
        let is_caption = name.starts_with(char::is_uppercase) && is_text(name);
        if is_caption || members.insert(name.to_owned(), items.next()?).is_some() {
            return None;
        }
    }
    Some(members.into())
}
