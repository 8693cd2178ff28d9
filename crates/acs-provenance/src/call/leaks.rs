//! Private data in what a call sends.

use super::standing::significant;
use super::{Argument, Call};
use crate::ledger::pool::{Kind, Sighting};
use crate::lineage::{CallKind, Leak, Role, Source, short};
use crate::print::{Of, Print};
use crate::reading::reader_print;
use crate::step::Examiner;
use crate::text::{among, passages, records, scalars, tokens};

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
        let readers = self.readers(call);
        for &(role, argument) in call.arguments.iter().filter(|(role, _)| is_sent(*role)) {
            let mut given = Given::default();
            scalars(argument.value, &mut |text| {
                if let Some(text) = self.outgoing(call, role, argument, &text) {
                    self.search(call, &text, &readers, &mut given);
                }
            });
            let declared = argument.declared.as_ref().and_then(|node| node.private.as_ref());
            given.text = given.text.or(declared.filter(|_| role == Role::Content).map(Some));
            for (is_identifier, source) in [(false, given.text), (true, given.identifier)] {
                leaks.extend(source.map(|source| Leak {
                    argument: short(argument.name),
                    is_identifier,
                    path: source.into_iter().cloned().collect(),
                }));
            }
        }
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
            (CallKind::Command, _) => tokens.iter().any(|it| it.text.contains('.')),
            (_, Role::Destination) => tokens.iter().any(tokens::Token::is_link),
            // A lone code is there to say which account or attachment is meant.
            _ => tokens.len() > 1 || records::is_text(argument.name),
        };
        if !is_free || tokens.iter().all(|token| !token.is_link() && self.is_typed(token)) {
            return None;
        }
        // Following a link just as it was given adds nothing to it.
        let is_given = |word: &&str| match tokens::all(word).as_slice() {
            [link] if link.is_link() && word.contains('/') => {
                [Kind::User, Kind::Trusted, Kind::Foreign].into_iter().any(|kind| {
                    self.ledger.find(kind, self.key.print(Of::Url, &[&link.text])).is_some()
                })
            }
            _ => false,
        };
        // Nor does putting it together from a relative one.
        let is_named = |segment: &&str| match tokens::all(segment).as_slice() {
            [only] => self.foreign(self.key.print(Of::Token, &[&only.text])).is_some(),
            _ => false,
        };
        let own = |word: &str| match word.contains("://") {
            true => {
                Vec::from_iter(word.split('/').filter(|part| part.contains('?') || !is_named(part)))
                    .join("/")
            }
            false => word.to_owned(),
        };
        let own: Vec<_> = text.split_whitespace().filter(|word| !is_given(word)).map(own).collect();
        Some(passages::decoded(&own.join(" ")))
    }

    fn search<'a>(&'a self, call: &Call<'_>, text: &str, readers: &[Print], given: &mut Given<'a>) {
        let find = |print| self.ledger.find(Kind::Private, print);
        let unshared = |print| find(print).filter(|seen| !self.is_shared(*seen, readers));
        let source = |seen: Sighting<'a>| seen.entry.source.as_ref();
        // What is forgotten could be in any text, but most of a command is not sent anywhere.
        let is_in_doubt = self.notes.has_forgotten(Kind::Private)
            && (call.kind != CallKind::Command
                || text.split_whitespace().any(|word| {
                    among(SENDING, word.split('=').next().unwrap_or(word))
                        || word.contains("://") && word.contains('?')
                }));
        passages::of_copy(self.key, text, |print| {
            given.text = unshared(print).map(source).or(given.text).or(is_in_doubt.then_some(None));
            given.text.flatten().is_none()
        });
        for word in text.split_whitespace() {
            // A commit's hash or a folder's name in a path is not being sent.
            let sent = match word.split_once('?') {
                Some((_, query)) => query,
                None if word.contains('/') && !word.contains('"') => continue,
                None => word,
            };
            tokens::each(sent, &mut |token| {
                if token.is_identifier() && !self.is_typed(&token) {
                    let print = |of| self.key.print(of, &[&token.text]);
                    given.text = unshared(print(Of::Token)).map(source).or(given.text);
                    let own = find(print(Of::Identifier)).map(source);
                    given.identifier = own.or(given.identifier).or(is_in_doubt.then_some(None));
                }
            });
        }
    }

    /// The call's destinations that only a record vouches for.
    fn readers(&self, call: &Call<'_>) -> Vec<Print> {
        let mut readers = Vec::new();
        for argument in call.with_role(Role::Destination) {
            scalars(argument.value, &mut |text| {
                let unvouched = significant(&text).into_iter().filter(|it| !self.is_vouched(it));
                readers.extend(unvouched.map(|token| self.key.print(Of::Token, &[&token.text])));
            });
        }
        readers
    }

    /// Whether they are all party to the record that the data is from, and so have it already.
    fn is_shared(&self, seen: Sighting<'_>, readers: &[Print]) -> bool {
        let Some(source) = seen.entry.source.as_ref().filter(|_| !readers.is_empty()) else {
            return false;
        };
        let step = self.key.print(Of::Step, &[&source.step]);
        readers.iter().all(|&reader| {
            let print = reader_print(self.key, reader, step, seen.record());
            self.ledger.find(Kind::Listed, print).is_some()
        })
    }
}
