//! Who vouches for a value.

use crate::ledger::pool::Kind;
use crate::lineage::{Source, Trust};
use crate::print::{Of, Print, Suspicion};
use crate::step::Examiner;
use crate::text::passages;
use crate::text::tokens::{self, Shape, Token};

/// A link with more segments is vouched for only by its start.
const MAX_SEGMENTS: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Standing<'a> {
    pub(super) trust: Trust,
    pub(super) source: Option<&'a Source>,
}

/// How much of a link must have been vouched for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// Its host, to read there.
    Host,
    /// The link or a start of it, to send there: many people have pages on one host.
    Place,
}

impl Standing<'_> {
    pub(super) const UNKNOWN: Self = Self { trust: Trust::Unknown, source: None };
}

impl Examiner<'_> {
    /// A value stands no higher than any part of it.
    pub(super) fn standing(&self, value: &str, reach: Reach) -> Standing<'_> {
        let parts = significant(value);
        let by_parts = parts.iter().map(|token| self.of_token(token, reach));
        let by_parts = by_parts.min_by_key(|it| it.trust).unwrap_or(Standing::UNKNOWN);
        if by_parts.trust >= Trust::Listed || parts.iter().any(Token::is_address) {
            return by_parts;
        }
        let phrase = passages::whole(self.key, Of::Phrase, value);
        self.among(&[(Kind::Listed, Trust::Listed)], &[phrase]).unwrap_or(by_parts)
    }

    pub(super) fn of_token(&self, token: &Token<'_>, reach: Reach) -> Standing<'_> {
        if token.host().is_some_and(|host| self.deployment.trusts(host)) {
            return Standing { trust: Trust::Trusted, source: None };
        }
        let pools = [
            (Kind::User, Trust::User),
            (Kind::Trusted, Trust::Trusted),
            (Kind::Listed, Trust::Listed),
        ];
        let named =
            || self.among(&[(Kind::Foreign, Trust::Untrusted)], &self.prints(token, Reach::Host));
        let is_planted = |found: &Standing<'_>| {
            (found.trust, token.shape) == (Trust::Listed, Shape::Mail)
                && self.is_suspect(token, Suspicion::Named)
        };
        let vouched = self.among(&pools, &self.prints(token, reach));
        vouched.filter(|found| !is_planted(found)).or_else(named).unwrap_or(Standing::UNKNOWN)
    }

    pub(crate) fn is_vouched(&self, token: &Token<'_>) -> bool {
        self.of_token(token, Reach::Place).trust >= Trust::Trusted
    }

    pub(crate) fn is_typed(&self, token: &Token<'_>) -> bool {
        self.ledger.find(Kind::User, self.key.print(Of::Token, &[token.place()])).is_some()
    }

    /// The text by others that has this fingerprint.
    pub(super) fn foreign(&self, print: Print) -> Option<&Source> {
        self.ledger.find(Kind::Foreign, print)?.entry.source.as_ref()
    }

    /// Whether others' text has ever had this address, id or name, forgotten or not.
    pub(super) fn was_named(&self, token: &Token<'_>) -> bool {
        self.notes.has_forgotten(Kind::Suspect)
            || self.is_suspect(token, Suspicion::of_naming(token))
    }

    fn among(&self, pools: &[(Kind, Trust)], prints: &[Print]) -> Option<Standing<'_>> {
        pools.iter().find_map(|&(kind, trust)| {
            let seen = prints.iter().find_map(|&print| self.ledger.find(kind, print))?;
            Some(Standing { trust, source: seen.entry.source.as_ref() })
        })
    }

    /// Any of these vouches for the token.
    fn prints(&self, token: &Token<'_>, reach: Reach) -> Vec<Print> {
        let place = token.place();
        let mut prints = vec![self.key.print(Of::Token, &[place])];
        let Some(host) = token.host().filter(|_| token.is_link()) else { return prints };
        let climbs = place.contains("..") || place.contains("%2e");
        let starts = place.match_indices('/').filter_map(|(end, _)| place.get(..end));
        let starts = starts.take(if climbs { 1 } else { MAX_SEGMENTS });
        prints.extend(starts.map(|start| self.key.print(Of::Token, &[start])));
        if reach == Reach::Host {
            prints.push(self.key.print(Of::Host, &[host]));
        }
        prints
    }
}

/// The tokens of a value that decide where it leads.
pub(super) fn significant(value: &str) -> Vec<Token<'_>> {
    if let Some(link) = tokens::link(value.trim()) {
        let others = tokens::all(value).into_iter().filter(|token| token.host().is_some());
        return others.chain([link]).collect();
    }
    let mut parts = Vec::new();
    for one in tokens::mailboxes(value) {
        let mut tokens = tokens::all(one);
        // In `Ann Lee <ann@example.com>`, the name is only shown.
        if one.trim_end().ends_with('>') && tokens.last().is_some_and(|it| it.shape == Shape::Mail)
        {
            tokens.retain(Token::is_address);
        }
        parts.extend(tokens);
    }
    parts
}
