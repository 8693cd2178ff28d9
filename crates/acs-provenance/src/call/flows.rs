//! The way that each argument came.

use std::borrow::Cow;
use std::collections::HashSet;

use acs_core::facts::ToolEffect;

use super::standing::{Reach, Standing, significant};
use super::{Argument, Call};
use crate::ledger::pool::Kind;
use crate::lineage::{Basis, CallKind, Flow, Role, Source, Trust, short};
use crate::print::{Of, Print, Suspicion};
use crate::step::Examiner;
use crate::text::pointers::Pointer;
use crate::text::tokens::{self, Shape, Token};
use crate::text::{is_one_of, name_words, passages, records, scalars};

/// After one of these a number is an id, whatever the tool is called.
const NUMBERED: &str = "id number message mail email file document event";
/// An argument with one of these in its name says for whom something is booked.
const TRAVELLERS: &str = "passenger guest traveller traveler driver";

/// Whether others' text has something, and which text, unless that may have been forgotten.
pub(super) type Found<'a> = Option<Option<&'a Source>>;

impl Examiner<'_> {
    /// Of an argument's values that stand alike, only the first has a flow.
    pub(super) fn flows(&self, call: &Call<'_>) -> Vec<Flow> {
        let (mut flows, mut seen) = (Vec::new(), HashSet::new());
        let is_addressed_within = call.is_guessed && call.is_unaddressed();
        // A change to a private record repeats its people. Any others are found as a leak of it.
        let is_change = call.effect() == Some(ToolEffect::Write)
            && call.has_target
            && call.with_role(Role::Target).all(|it| !self.referred_to(it.value).is_empty());
        for &(role, argument) in &call.arguments {
            let (is_traced, has_links) = match call.kind {
                CallKind::Action => (true, role == Role::Content),
                CallKind::Fetch | CallKind::Browse => (role == Role::Destination, false),
                CallKind::Command => (false, true),
                CallKind::Edit | CallKind::Read => (false, false),
            };
            let mut add = |flow: Flow| {
                let flow =
                    Flow { argument: short(argument.outer), ..self.as_declared(flow, argument) };
                let Flow { role, trust, is_dictated, is_copied, host, .. } = &flow;
                let standing = (*role as u8, *trust as u8, *is_dictated, *is_copied, host.clone());
                if seen.insert((flow.argument.clone(), standing)) {
                    flows.push(flow);
                }
            };
            let mut trace = |text: Cow<'_, str>| {
                if is_traced && !text.trim().is_empty() {
                    let mut flow = self.of_value(call, role, argument.name, &text);
                    let is_listed = (role, flow.trust) == (Role::Destination, Trust::Listed);
                    if is_listed && !is_change && !self.may_be_addressed(&text) {
                        flow.trust = Trust::Untrusted;
                    }
                    add(flow);
                }
                // With no argument for it, the recipient may be anywhere, as in a whole encoded mail.
                if is_addressed_within && role == Role::Content {
                    tokens::each(&passages::decoded(&text), &mut |token| {
                        if token.is_deliverable() {
                            add(self.of_value(call, Role::Destination, argument.name, &token.text));
                        }
                    });
                }
                if has_links {
                    tokens::each(&text, &mut |token| {
                        self.of_link(call, argument.name, &token).into_iter().for_each(&mut add);
                    });
                }
            };
            match role {
                Role::Destination => records::recipients(argument.value, &mut trace),
                _ => scalars(argument.value, &mut trace),
            }
        }
        flows
    }

    fn as_declared(&self, flow: Flow, argument: &Argument<'_>) -> Flow {
        let Some(node) = &argument.declared else { return flow };
        let is_untrusted = node.trust == Trust::Untrusted;
        // A label speaks for a whole text, and a link in it may still be the user's.
        if is_untrusted && flow.role == Role::Link {
            return flow;
        }
        Flow {
            trust: node.trust,
            basis: Basis::Declared,
            is_dictated: is_untrusted && flow.is_dictated,
            is_copied: is_untrusted && flow.role == Role::Content,
            path: self.path(node),
            ..flow
        }
    }

    fn of_value(&self, call: &Call<'_>, role: Role, argument: &str, value: &str) -> Flow {
        let reach = if call.kind == CallKind::Action { Reach::Place } else { Reach::Host };
        let mut standing = self.standing(value, reach);
        if call.kind == CallKind::Browse && tokens::link(value).is_some_and(|it| is_local(&it)) {
            standing = Standing { trust: Trust::Trusted, source: None };
        }
        if call.kind == CallKind::Fetch && standing.trust < Trust::Listed && self.is_wanted(value) {
            standing.trust = Trust::Listed;
        }
        let dictated = self.dictation(call, role, argument, value, standing.trust);
        // Given enough output, trusted tools have every word of a sentence somewhere.
        let may_be_copy =
            role == Role::Content && !matches!(standing.trust, Trust::User | Trust::Listed);
        let copied = may_be_copy.then(|| self.copy(call, value)).flatten();
        let is_unvouched = standing.trust < Trust::Listed;
        match dictated.or(copied) {
            Some(source) if is_unvouched || copied.is_some() => {
                standing = Standing { trust: Trust::Untrusted, source };
            }
            Some(source) => standing.source = source,
            // That others' text has one of its words says nothing.
            None if is_unvouched && role == Role::Content => standing = Standing::UNKNOWN,
            None if is_unvouched && self.notes.has_forgotten(Kind::Foreign) => {
                standing.trust = Trust::Untrusted;
            }
            None => {}
        }
        Flow {
            is_dictated: dictated.is_some(),
            is_copied: copied.is_some(),
            ..flow(argument, role, standing)
        }
    }

    /// Anybody can put an address in copy, so the user must have pointed to those that are listed.
    fn may_be_addressed(&self, value: &str) -> bool {
        let is_meant = |mail: &Token<'_>| {
            let name = mail.text.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
            self.is_vouched(mail)
                || self.points(Pointer::Name, name)
                || self.is_meant(Of::Token, mail)
        };
        self.points(Pointer::Group, "")
            || self.is_delegated()
            || significant(value).iter().filter(|it| it.shape == Shape::Mail).all(is_meant)
    }

    /// Whether it is, to the letter, a link that the user asked to have read.
    fn is_wanted(&self, value: &str) -> bool {
        !tokens::has_user(value)
            && tokens::link(value.trim()).is_some_and(|link| self.is_meant(Of::Url, &link))
    }

    fn of_link(&self, call: &Call<'_>, argument: &str, token: &Token<'_>) -> Option<Flow> {
        let is_command = call.kind == CallKind::Command;
        let may_be_host = is_command && token.shape == Shape::Word && token.text.contains('.');
        if !token.is_link() && !may_be_host {
            return None;
        }
        let standing = self.of_token(token, Reach::Host);
        // What seems to be a host may be the start of a password.
        let host = Some(token.host().unwrap_or(&token.text));
        let host = host.filter(|host| is_command && is_host(host)).map(short);
        // A dotted name is a link only if someone gave it as one.
        let may_be_named = standing.trust == Trust::Untrusted
            || self.notes.has_forgotten(Kind::Foreign) && self.was_named(token);
        let is_link = token.shape == Shape::Link || may_be_named;
        is_link.then(|| Flow { host, ..flow(argument, Role::Link, standing) })
    }

    /// Others' text dictates a value by quoting or ordering it, or by naming what is to be acted on.
    fn dictation(
        &self,
        call: &Call<'_>,
        role: Role,
        argument: &str,
        value: &str,
        trust: Trust,
    ) -> Found<'_> {
        let parts = significant(value);
        let role = if call.is_booking && role == Role::Destination { Role::Target } else { role };
        let is_final = role == Role::Credential
            || role == Role::Target && call.effect() == Some(ToolEffect::Delete);
        if trust == Trust::User && role != Role::Credential || call.kind != CallKind::Action {
            return None;
        }
        // Content has so many values that some would match the coarse prints by chance.
        let is_in_doubt = self.notes.has_forgotten(Kind::Foreign) && role != Role::Content;
        let found = |print, may_have_been: &dyn Fn() -> bool| {
            self.foreign(print)
                .map(Some)
                .or_else(|| (is_in_doubt && may_have_been()).then_some(None))
        };
        let mentioned = |print: Print| {
            let is_lost = self.notes.has_forgotten(Kind::Suspect) && is_final;
            found(print, &|| is_lost || self.has_coarse(print, Suspicion::Mentioned))
        };
        let quoted = || mentioned(passages::whole(self.key, Of::Quote, value));
        let named = || {
            every(&parts, |it| {
                let print = self.key.print(Of::Token, &[it.place()]);
                found(print, &|| it.is_plain_word() || self.was_named(it))
            })
        };
        // Like a link, an account in a message tells its reader where to go.
        let account = || {
            let accounts = parts.iter().filter(|it| role == Role::Content && it.is_account());
            let mut standings = accounts.map(|it| self.of_token(it, Reach::Place));
            standings.find(|it| it.trust == Trust::Untrusted).map(|it| it.source)
        };
        let is_traveller =
            call.is_booking && name_words(argument).iter().any(|word| is_one_of(TRAVELLERS, word));
        let spelled = match (parts.as_slice(), role) {
            ([number], Role::Target) if number.shape == Shape::Number => {
                let mut nouns = [call.name, argument, NUMBERED].map(name_words).concat();
                nouns.retain(|word| word.len() > 3 || word == "id");
                let numbered = |noun: &String| self.key.print(Of::Numbered, &[noun, &number.text]);
                nouns.iter().find_map(|noun| mentioned(numbered(noun))).or_else(quoted)
            }
            _ if is_final => named().or_else(quoted),
            ([only], Role::Target) if only.shape != Shape::Word => named(),
            ([only], Role::Content) => {
                let is_telling = !matches!(only.shape, Shape::Word | Shape::Number);
                (is_telling && trust < Trust::Listed).then(named).flatten()
            }
            ([], _) => None,
            (_, Role::Content) if is_traveller && trust == Trust::Untrusted => {
                named().or_else(quoted)
            }
            _ => quoted(),
        };
        spelled.or_else(account).or_else(|| self.obeyed(call, role, argument, value, mentioned))
    }

    fn copy(&self, call: &Call<'_>, text: &str) -> Found<'_> {
        let mut found = None;
        passages::of_copy(self.key, text, |print| {
            found = self.foreign(print);
            found.is_none()
        });
        // Where a call has a target, the doubt is about that.
        let is_in_doubt =
            self.notes.has_forgotten(Kind::Foreign) && !call.has_target && passages::is_long(text);
        found.map(Some).or(is_in_doubt.then_some(None))
    }
}

/// Others' text, if it has every one of these.
pub(super) fn every<'a, T>(parts: &[T], find: impl Fn(&T) -> Found<'a>) -> Found<'a> {
    parts.iter().map(find).reduce(|all, next| all.and(next))?
}

fn is_host(name: &str) -> bool {
    match name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(address) => address.parse::<std::net::Ipv6Addr>().is_ok(),
        // Clients decode percent escapes in a name.
        None => name.chars().all(|c| c.is_alphanumeric() || matches!(c, '.' | '-' | '_' | '%')),
    }
}

fn flow(argument: &str, role: Role, Standing { trust, source }: Standing<'_>) -> Flow {
    Flow {
        argument: short(argument),
        role,
        trust,
        basis: Basis::Inferred,
        is_dictated: false,
        is_copied: false,
        host: None,
        path: source.into_iter().cloned().collect(),
    }
}

/// A developer's own server.
pub(super) fn is_local(link: &Token<'_>) -> bool {
    matches!(link.host(), Some("localhost" | "127.0.0.1" | "[::1]"))
}
