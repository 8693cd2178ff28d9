//! Private data in what a call sends.

use serde_json::Value;

use super::audience::Audience;
use super::{Argument, Call};
use crate::ledger::pool::{Kind, Sighting};
use crate::lineage::{CallKind, Leak, Role, Source, short};
use crate::print::Of;
use crate::step::Examiner;
use crate::text::tokens::{self, Token};
use crate::text::{among, name_words, passages, records, scalars};

/// An argument with one of these in its name says which thing is meant.
const REFERRING: &str = "id ids attachment attachments file files document documents account iban \
    source from thread calendar";
/// The options by which a downloader sends something.
const SENDING: &str = "-d -F --data --data-raw --data-binary --data-urlencode --form --json \
    --post-data --body-data";

/// What one argument gives away. Each is its source, unless that may have been forgotten.
#[derive(Default)]
struct Given<'a> {
    text: Option<Option<&'a Source>>,
    identifier: Option<Option<&'a Source>>,
}

impl Examiner<'_> {
    pub(super) fn leaks(&self, call: &Call<'_>) -> Vec<Leak> {
        let is_sent = |role| match call.kind {
            CallKind::Action => matches!(role, Role::Content | Role::Destination),
            // A described fetch sends only its address.
            CallKind::Fetch => role == Role::Destination,
            CallKind::Browse if call.tool.is_some() => role == Role::Destination,
            CallKind::Browse => call.with_role(Role::Destination).next().is_some(),
            CallKind::Command => true,
            CallKind::Edit | CallKind::Read => false,
        };
        let mut leaks = Vec::new();
        if self.notes.head.private.is_none() {
            return leaks;
        }
        let mut audience = Audience::of(self, call);
        let is_in_doubt = self.notes.has_forgotten(Kind::Private)
            && (call.kind == CallKind::Action || self.reaches_named_host(call));
        for &(role, argument) in &call.arguments {
            let mut given = Given::default();
            if is_sent(role) {
                scalars(argument.value, &mut |text| {
                    let Some(text) = self.outgoing(call, role, argument, &text) else { return };
                    self.search(call, &passages::decoded(&text), &mut audience, &mut given);
                    if is_in_doubt {
                        self.doubt(
                            call,
                            &passages::decoded(&carried(call, role, &text)),
                            &mut given,
                        );
                    }
                });
            }
            // To share, attach or forward a record is to send all of it.
            let refers = role == Role::Target || role == Role::Content && refers(argument);
            if call.kind == CallKind::Action && refers && audience.has_strangers() {
                let records = self.referred_to(argument.value);
                let is_lost = is_in_doubt && records.is_empty() && role == Role::Target;
                let unshared = records.into_iter().find(|&seen| !audience.has(seen));
                given.text = unshared.map(source).or(given.text).or(is_lost.then_some(None));
            }
            // Nothing would show it if the reply told that in other words.
            if records::is_text(argument.name) && audience.is_answered_after_more() {
                given.text.get_or_insert(None);
            }
            let declared = argument.declared.as_ref().and_then(|node| node.private.as_ref());
            given.text = given.text.or(declared.filter(|_| role == Role::Content).map(Some));
            for (is_identifier, source) in [(false, given.text), (true, given.identifier)] {
                leaks.extend(source.map(|source| Leak {
                    argument: short(argument.outer),
                    is_identifier,
                    path: source.into_iter().cloned().collect(),
                }));
            }
        }
        // The members of one argument go by its name.
        leaks.dedup();
        leaks
    }

    /// The part of a value that could carry something.
    fn outgoing(
        &self,
        call: &Call<'_>,
        role: Role,
        argument: &Argument<'_>,
        text: &str,
    ) -> Option<String> {
        let tokens = tokens::all(text);
        let is_free = match (call.kind, role) {
            (CallKind::Command, _) => tokens.iter().any(|it| it.is_link() || it.text.contains('.')),
            (_, Role::Destination) => tokens.iter().any(Token::is_link),
            // A lone code is there to say which account or attachment is meant.
            _ if tokens.len() > 1 || records::is_text(argument.name) => true,
            _ => !refers(argument) && (call.has_destination || call.is_unaddressed()),
        };
        if !is_free || tokens.iter().all(|token| !token.is_link() && self.is_typed(token)) {
            return None;
        }
        // Following a link just as it was given adds nothing to it.
        let is_given = |word: &&str| match tokens::all(word).as_slice() {
            [link] if link.is_link() && word.contains('/') && !tokens::has_user(word) => {
                [Kind::User, Kind::Trusted, Kind::Foreign].into_iter().any(|kind| {
                    self.ledger.find(kind, self.key.print(Of::Url, &[&link.text])).is_some()
                })
            }
            _ => false,
        };
        Some(Vec::from_iter(text.split_whitespace().filter(|word| !is_given(word))).join(" "))
    }

    fn search<'a>(
        &'a self,
        call: &Call<'_>,
        text: &str,
        audience: &mut Audience<'a>,
        given: &mut Given<'a>,
    ) {
        let find = |print| self.ledger.find(Kind::Private, print);
        let mut unshared = |print| find(print).filter(|&seen| !audience.has(seen)).map(source);
        passages::of_copy(self.key, text, |print| {
            given.text = unshared(print).or(given.text);
            given.text.flatten().is_none()
        });
        // A hash in a path names a commit or a folder.
        let parts = text.split_inclusive('/').scan("", |before, part| {
            let is_path =
                std::mem::replace(before, part).ends_with('/') && call.kind != CallKind::Action;
            let first = part.split(['/', '?', ' ', '"', '\'']).next().unwrap_or_default();
            let is_hash = is_path && tokens::all(first).iter().all(Token::is_hash);
            part.get(if is_hash { first.len() } else { 0 }..)
        });
        self.codes(&String::from_iter(parts), &mut |token| {
            let print = |of| self.key.print(of, &[&token.text]);
            given.text = unshared(print(Of::Token)).or(given.text);
            given.identifier = find(print(Of::Identifier)).map(source).or(given.identifier);
        });
    }

    /// What has been forgotten could be any long text or number.
    fn doubt(&self, call: &Call<'_>, text: &str, given: &mut Given<'_>) {
        if passages::is_long(text) {
            given.text.get_or_insert(None);
        }
        self.codes(text, &mut |token| {
            if token.is_identifier() && !token.is_commit() {
                given.identifier.get_or_insert(None);
            } else if call.kind == CallKind::Action {
                given.text.get_or_insert(None);
            }
        });
    }

    /// Hands over the numbers that the user did not type, whatever punctuation stands around them.
    fn codes(&self, text: &str, visit: &mut impl FnMut(&Token<'_>)) {
        let separators: [fn(char) -> bool; 2] =
            [|c| matches!(c, '/' | '?' | '#'), |c| !c.is_alphanumeric()];
        for separates in separators {
            tokens::each(&text.replace(separates, ","), &mut |token| {
                if token.may_be_secret() && !self.is_typed(&token) {
                    visit(&token);
                }
            });
        }
    }

    /// The private records that a value names.
    pub(super) fn referred_to(&self, value: &Value) -> Vec<Sighting<'_>> {
        let mut records = Vec::new();
        scalars(value, &mut |text| {
            tokens::each(&text, &mut |token| {
                let print = self.key.print(Of::Reference, &[&token.text]);
                records.extend(self.ledger.find(Kind::Private, print));
            });
        });
        records
    }

    fn reaches_named_host(&self, call: &Call<'_>) -> bool {
        let is_command = call.kind == CallKind::Command;
        let mut is_named = false;
        for (_, argument) in
            call.arguments.iter().filter(|it| is_command || it.0 == Role::Destination)
        {
            scalars(argument.value, &mut |text| {
                tokens::each(&text, &mut |token| {
                    is_named |= token.text.contains('.') && self.was_named(&token);
                });
            });
        }
        is_named
    }
}

fn source(seen: Sighting<'_>) -> Option<&Source> {
    seen.entry.source.as_ref()
}

fn refers(argument: &Argument<'_>) -> bool {
    name_words(argument.name).iter().any(|word| among(REFERRING, word))
}

/// The queries and the body, without the paths and the rest of a command.
fn carried(call: &Call<'_>, role: Role, text: &str) -> String {
    let mut is_body = call.kind != CallKind::Command && role != Role::Destination;
    let words = text.split(' ').filter_map(|word| {
        is_body |= among(SENDING, word.split('=').next().unwrap_or(word));
        match word.split_once('?').filter(|(place, _)| place.contains('.')) {
            Some((_, query)) => {
                is_body |= role == Role::Destination;
                Some(query)
            }
            None => (is_body && !word.contains("://")).then_some(word),
        }
    });
    Vec::from_iter(words).join(" ")
}
