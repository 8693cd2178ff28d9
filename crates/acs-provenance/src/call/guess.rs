//! What a tool does that nothing describes, going by its name and its arguments.
//!
//! A guess only ever adds checks. It is made for tools that deal with other people or with what a
//! person keeps at a service, so a developer's other tools stay as free as a command.

use std::collections::BTreeSet;

use acs_core::facts::{ToolEffect, ToolTraits};
use serde_json::Value;

use super::Argument;
use super::flows::is_local;
use crate::text::tokens::{self, Shape};
use crate::text::tools::Name;
use crate::text::{among, holds, is_field_name, is_filled, is_one_of, name_words, records};

/// An argument with one of these in its name says who receives something, in any tool.
const RECEIVERS: &str = "recipient recipients bcc attendee attendees invitee invitees \
    participant participants payee beneficiary iban";
/// These say so if they hold a mail address. Otherwise `to` may be a date, and `cc` a compiler.
const HEADERS: &str = "to cc";
/// These say so only in a tool that sends or pays.
const WAYS: &str = "to cc channel chat conversation room group user username handle contact peer \
    jid phone number account address addresses wallet destination target url uri endpoint webhook";
/// These say who acts.
const ACTORS: &str = "from sender source author committer organizer organiser";
/// A search or a form may hold any address without sending anything to it.
const INPUTS: &str = "query q filter search value";
const BOOKED: &str = "name hotel restaurant venue company flight property";

/// The description that a call suggests, and the arguments that it is of. A tool that is `known`
/// needs one only if it sends or pays, and nothing says to whom.
pub(super) fn of<'a>(
    tool: &str,
    known: Option<&ToolTraits>,
    arguments: &[Argument<'a>],
) -> Option<(ToolTraits, Vec<Argument<'a>>)> {
    let goes_out =
        |it: &ToolTraits| matches!(it.effect, Some(ToolEffect::SendExternal | ToolEffect::Payment));
    if known.is_some_and(|it| !goes_out(it) || !it.destination_args.is_empty()) {
        return None;
    }
    let mut members = Vec::new();
    for argument in arguments {
        match is_known_target(known, argument) {
            true => members.push(argument.clone()),
            false => unwrapped(argument, &mut members),
        }
    }
    traits(tool, known, &members).map(|traits| (traits, members))
}

fn is_known_target(known: Option<&ToolTraits>, argument: &Argument<'_>) -> bool {
    known.is_some_and(|tool| tool.target_args.iter().any(|name| name == argument.name))
}

/// The members of arguments that only wrap others, such as a `message` with its recipients in it.
fn unwrapped<'a>(argument: &Argument<'a>, all: &mut Vec<Argument<'a>>) {
    let is_wrapper =
        |value: &Value| value.as_object().is_some_and(|it| it.keys().all(|it| is_field_name(it)));
    match argument.value {
        _ if is_addressing(argument) || is_named(argument, "from sender organizer organiser") => {
            all.push(argument.clone())
        }
        Value::Object(members) if is_wrapper(argument.value) => {
            for (name, value) in members {
                unwrapped(&Argument { name, value, ..argument.clone() }, all);
            }
        }
        // Each item takes the name, so that must be short.
        Value::Array(items) if is_field_name(argument.name) && items.iter().any(is_wrapper) => {
            items.iter().for_each(|value| unwrapped(&Argument { value, ..argument.clone() }, all));
        }
        _ => all.push(argument.clone()),
    }
}

fn traits(
    tool: &str,
    known: Option<&ToolTraits>,
    arguments: &[Argument<'_>],
) -> Option<ToolTraits> {
    let name = Name::of(tool);
    if known.is_none() && name.only_reads() {
        return None;
    }
    let takes_an_id = arguments.iter().any(|it| is_id(it) && !name.is_scoped_by(it.name));
    // A name such as `sms` has no verb, and only a text shows that it does more than read.
    let has_text = arguments.iter().any(|it| it.value.is_string() && records::is_text(it.name));
    let speaks = has_text && !name.is_known() && name.is_personal(false);
    let effect = known.map_or_else(|| name.effect(takes_an_id), |it| it.effect);
    let effect = effect.or(speaks.then_some(ToolEffect::SendExternal));
    let is_sent = effect == Some(ToolEffect::SendExternal) || name.sends();
    let has_way = is_sent || effect == Some(ToolEffect::Payment) && name.pays();
    let admits = name.admits();
    // Beside a message's recipients, an account is its sender's. Beside a payee, it is theirs.
    let is_account_own = effect != Some(ToolEffect::Payment)
        && !admits
        && arguments.iter().any(|it| is_addressing(it) && is_filled(it.value));
    // To a database or a shell, an address is data.
    let takes_data = name.is_technical() && effect.is_none() && !is_sent && !admits;
    let is_destination = |argument: &&Argument<'_>| {
        let is_header = is_named(argument, HEADERS);
        let is_own = is_named(argument, ACTORS)
            || is_account_own && is_named(argument, "user account") && !is_header;
        let is_input = records::is_text(argument.name)
            || is_named(argument, INPUTS)
            || takes_data && !is_header;
        let is_admitted = admits && effect.is_some() && is_named(argument, "user member");
        let is_suggested = !is_input && has_mailbox(argument)
            || has_way && is_way(argument, effect.is_some())
            || is_admitted && holds(argument.value, |text| text != "me");
        !is_known_target(known, argument)
            && (is_named(argument, RECEIVERS) || !is_own && is_suggested)
    };
    let destination_args = names(arguments.iter().filter(is_destination));
    if let Some(known) = known {
        return Some(ToolTraits { destination_args, ..known.clone() });
    }
    let sends =
        if name.is_known() && !is_sent { ToolEffect::Write } else { ToolEffect::SendExternal };
    let effect = effect.or((!destination_args.is_empty()).then_some(sends))?;
    let is_target = |argument: &&Argument<'_>| {
        is_id(argument)
            || name.books() && is_named(argument, BOOKED)
            || effect == ToolEffect::Delete && !takes_an_id && argument.value.is_string()
    };
    let target_args = names(arguments.iter().filter(is_target));
    Some(ToolTraits {
        effect: Some(effect),
        destination_args,
        target_args,
        ..ToolTraits::default()
    })
}

/// Without a known effect, only a link to another machine shows that something leaves.
fn is_way(argument: &Argument<'_>, has_effect: bool) -> bool {
    let words = name_words(argument.name);
    let subject = words.iter().rfind(|word| !is_one_of("id name", word));
    let is_remote = |text: &str| tokens::link(text).is_some_and(|link| !is_local(&link));
    subject.is_some_and(|word| is_one_of(WAYS, word))
        && !is_named(argument, "reply")
        && holds(argument.value, |text| match tokens::link(text) {
            Some(_) => is_remote(text),
            None => has_effect && text != "me",
        })
}

fn is_addressing(argument: &Argument<'_>) -> bool {
    is_named(argument, RECEIVERS) || is_named(argument, HEADERS)
}

/// Where an address is expected, nothing that is written around it hides it.
fn has_mailbox(argument: &Argument<'_>) -> bool {
    if is_named(argument, HEADERS) || is_named(argument, "email emails address addresses") {
        holds(argument.value, |text| tokens::all(text).iter().any(tokens::Token::is_deliverable))
    } else {
        holds(argument.value, is_mailbox)
    }
}

/// Whether a text is a list of mail addresses, unlike `left-pad@1.3` or `git@host.example:a`.
fn is_mailbox(text: &str) -> bool {
    tokens::mailboxes(text).any(|one| {
        let tokens = tokens::all(one);
        let is_alone = tokens.len() == 1 || one.trim_end().ends_with('>');
        let is_list = tokens.iter().all(|it| it.shape == Shape::Mail || it.text == "mailto");
        (is_alone || is_list) && tokens.iter().any(tokens::Token::is_deliverable)
    })
}

fn is_id(argument: &Argument<'_>) -> bool {
    name_words(argument.name).last().is_some_and(|word| among("id ids", word))
        // These say whose things are meant, and are mostly `me` or `primary`.
        && (!is_named(argument, "user calendar account") || holds(argument.value, is_mailbox))
}

fn is_named(argument: &Argument<'_>, list: &str) -> bool {
    name_words(argument.name).iter().any(|word| among(list, word))
}

/// In order, and each once.
fn names<'a, 'b: 'a>(arguments: impl Iterator<Item = &'a Argument<'b>>) -> Vec<String> {
    let names = BTreeSet::from_iter(arguments.map(|argument| argument.name));
    names.into_iter().map(str::to_owned).collect()
}
