//! Words, codes, addresses and links, each in one spelling.

use std::borrow::Cow;
use std::net::Ipv4Addr;

use super::{lowercase, pieces};

/// A bare name is taken for a host only with one of these endings, since `notes.md` is a file.
pub(super) const DOMAINS: &[&str] = &[
    "com", "org", "net", "info", "biz", "gov", "edu", "io", "co", "ai", "app", "dev", "me", "xyz",
    "top", "site", "online", "shop", "link", "click", "ly", "gl", "cc", "tv", "us", "uk", "eu",
    "de", "fr", "ch", "ru", "cn", "in", "br", "jp",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Token<'a> {
    /// In lower case. A link has no scheme, `www.`, port or fragment.
    pub(crate) text: Cow<'a, str>,
    pub(crate) shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Word,
    /// So short that it turns up by chance.
    Number,
    Date,
    /// Digits, perhaps with letters.
    Code,
    Mail,
    /// A name that may be a machine's.
    Host,
    Link,
}

impl Token<'_> {
    pub(crate) fn is_link(&self) -> bool {
        matches!(self.shape, Shape::Host | Shape::Link)
    }

    /// Whether something could be sent to it.
    pub(crate) fn is_address(&self) -> bool {
        self.is_link() || self.shape == Shape::Mail || self.is_identifier()
    }

    /// Whether it is a mail address at a domain, and not only something with an `@` in it.
    pub(crate) fn is_deliverable(&self) -> bool {
        let domain = self.host().filter(|_| self.shape == Shape::Mail);
        domain.is_some_and(|domain| bare_shape(domain, "/").is_some())
    }

    /// Whether it may be the number of an account, a card or a passport, or a key.
    pub(crate) fn is_identifier(&self) -> bool {
        let digits = || self.text.bytes().filter(u8::is_ascii_digit).count();
        self.shape == Shape::Code
            && !self.text.contains('.')
            && self.text.len() >= 8
            && digits() >= if self.text.len() < 16 { 6 } else { 4 }
    }

    /// Whether it has the form of an international bank account's number.
    pub(crate) fn is_account(&self) -> bool {
        let start = self.text.bytes().take(4).map(|byte| byte.is_ascii_digit());
        self.is_identifier()
            && (15..32).contains(&self.text.len())
            && start.eq([false, false, true, true])
    }

    /// Whether it may be an identifier, or a code to sign in with.
    pub(crate) fn may_be_secret(&self) -> bool {
        self.is_identifier()
            || self.text.len() >= 6 && self.text.bytes().all(|byte| byte.is_ascii_digit())
    }

    /// Whether it looks like a digest or a UUID.
    pub(crate) fn is_hash(&self) -> bool {
        self.text.bytes().all(|byte| byte.is_ascii_hexdigit())
            && self.text.bytes().any(|byte| byte.is_ascii_alphabetic())
    }

    pub(crate) fn is_commit(&self) -> bool {
        self.text.len() == 40 && self.is_hash()
    }

    /// Whether it is a word of a language, unlike an id or a file's name.
    pub(crate) fn is_plain_word(&self) -> bool {
        self.shape == Shape::Word && !self.text.contains(['.', '_'])
    }

    /// The machine of a link or a mail address.
    pub(crate) fn host(&self) -> Option<&str> {
        match self.shape {
            Shape::Mail => self.text.rsplit('@').next(),
            Shape::Host | Shape::Link => self.text.split(['/', '?']).next(),
            _ => None,
        }
    }

    /// The text, without a link's query.
    pub(crate) fn place(&self) -> &str {
        match self.text.split_once('?').filter(|_| self.is_link()) {
            Some((place, _)) => place.trim_end_matches('/'),
            None => &self.text,
        }
    }
}

/// Hands over each token of `text`.
pub(crate) fn each<'a>(text: &'a str, visit: &mut impl FnMut(Token<'a>)) {
    // People write a long number in groups, and programs take it in one piece.
    let mut groups = Vec::new();
    for (gap, piece) in pieces(text, separates) {
        if piece.bytes().all(|byte| byte.is_ascii_lowercase()) {
            flush(&mut groups, visit);
            visit(Token { text: piece.into(), shape: Shape::Word });
            continue;
        }
        let group = piece.trim_end_matches(['.', ':', '!', '?']);
        if gap != " " || !is_group(group, groups.len()) {
            flush(&mut groups, visit);
        }
        if is_group(group, groups.len()) {
            groups.push(group);
            if group.len() < piece.len() {
                flush(&mut groups, visit);
            }
        } else {
            split(piece, visit);
        }
    }
    flush(&mut groups, visit);
}

pub(crate) fn all(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    each(text, &mut |token| tokens.push(token));
    tokens
}

/// The entries of a list of recipients. A comma within a quoted name or a comment ends none.
pub(crate) fn mailboxes(list: &str) -> impl Iterator<Item = &str> {
    let (mut is_quoted, mut is_escaped, mut depth) = (false, false, 0_usize);
    list.split(move |c| {
        match c {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' => is_escaped = true,
            '"' => is_quoted = !is_quoted,
            '(' if !is_quoted => depth += 1,
            ')' if !is_quoted => depth = depth.saturating_sub(1),
            ',' | ';' => return !is_quoted && depth == 0,
            _ => {}
        }
        false
    })
}

/// The link that all of `text` is, as a client would read it.
pub(crate) fn link(text: &str) -> Option<Token<'static>> {
    let is_scheme = |scheme: &str| scheme.chars().all(|c| c.is_ascii_alphanumeric() || c == '+');
    let after_scheme = split_scheme(text).filter(|(scheme, _)| is_scheme(scheme));
    if after_scheme.is_none() && !text.contains('.') {
        return None;
    }
    let rest = lowercase(after_scheme.map_or(text, |(_, rest)| rest));
    let rest = rest.split('#').next()?;
    let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    let shape = match after_scheme {
        Some(_) => Shape::Link,
        None => bare_shape(authority, path)?,
    };
    // Clients disagree on whether a backslash ends the host, so that one matches nothing.
    let host = match authority.contains('\\') {
        true => authority,
        false => without_port(authority.rsplit('@').next()?).trim_end_matches('.'),
    };
    let host = host.strip_prefix("www.").unwrap_or(host);
    Some(Token { text: [host, path.trim_end_matches('/')].concat().into(), shape })
}

/// Whether a link has a user's name or a password, which its host gets though its token has none.
pub(crate) fn has_user(link: &str) -> bool {
    let rest = split_scheme(link).map_or(link, |(_, rest)| rest);
    rest.split('/').next().is_some_and(|authority| authority.contains('@'))
}

/// Few pieces have a scheme, and asking is much cheaper than setting up a search.
fn split_scheme(text: &str) -> Option<(&str, &str)> {
    text.as_bytes().contains(&b':').then(|| text.split_once("://"))?
}

fn bare_shape(authority: &str, path: &str) -> Option<Shape> {
    let name = without_port(authority);
    let (first, ending) = name.rsplit_once('.')?;
    let is_name = !first.is_empty()
        && ending.len() >= 2
        && ending.chars().all(char::is_alphabetic)
        && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '.' | '-'));
    if name.parse::<Ipv4Addr>().is_ok() {
        Some(Shape::Host)
    } else if !is_name {
        None
    } else if name.starts_with("www.") {
        Some(Shape::Link)
    } else {
        (path.starts_with('/') || DOMAINS.contains(&ending)).then_some(Shape::Host)
    }
}

fn without_port(address: &str) -> &str {
    match address.rsplit_once(':') {
        Some((host, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => host,
        _ => address,
    }
}

#[inline]
fn separates(c: char) -> bool {
    c.is_whitespace()
        || matches!(c, '"' | '\'' | '`' | '<' | '>' | '(' | ')' | '[' | ']' | '{' | '}')
        || matches!(c, ',' | ';' | '|' | '*' | '\\' | '«' | '»' | '—' | '…' | '‘'..='‟')
}

fn is_group(piece: &str, earlier: usize) -> bool {
    let is_upper = |byte: u8| byte.is_ascii_digit() || byte.is_ascii_uppercase();
    // An account's second group may be its bank's letters.
    (1..=4).contains(&piece.len())
        && piece.bytes().all(is_upper)
        && (piece.bytes().any(|byte| byte.is_ascii_digit()) || earlier == 1 && piece.len() == 4)
}

fn flush<'a>(groups: &mut Vec<&'a str>, visit: &mut impl FnMut(Token<'a>)) {
    if groups.is_empty() {
        return;
    }
    if groups.iter().filter(|group| group.len() >= 3).count() >= 3 {
        visit(Token { text: groups.concat().to_lowercase().into(), shape: Shape::Code });
        groups.clear();
    }
    groups.drain(..).filter_map(plain).for_each(visit);
}

/// A piece may be `--url=https://…`, `mailto:…` or a path.
fn split<'a>(piece: &'a str, visit: &mut impl FnMut(Token<'a>)) {
    if piece.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return visit(Token { text: lowercase(piece), shape: Shape::Word });
    }
    let piece = piece.trim_end_matches(['.', ':', '!', '?']);
    let start = match split_scheme(piece) {
        Some((before, _)) => before.trim_end_matches(|c: char| c.is_ascii_alphanumeric()).len(),
        None => 0,
    };
    let (before, link) = match piece.split_at_checked(start) {
        Some((before, rest)) => link(rest).map_or((piece, None), |link| (before, Some(link))),
        None => (piece, None),
    };
    before.split(['/', '=', ':', '&', '?']).filter_map(plain).chain(link).for_each(visit);
}

fn plain(part: &str) -> Option<Token<'_>> {
    let part = part.trim_matches(|c: char| c.is_ascii_punctuation() && c != '_');
    let digits = part.bytes().filter(u8::is_ascii_digit).count();
    let shape = if part.is_empty() {
        return None;
    } else if part.contains('@') {
        Shape::Mail
    } else if let Some(link) = part.contains('.').then(|| link(part)).flatten() {
        return Some(link);
    } else if digits == 0 {
        Shape::Word
    } else if is_date(part) {
        Shape::Date
    } else if part.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
        if part.split('.').next()?.len() < 5 && digits < 7 { Shape::Number } else { Shape::Code }
    } else {
        let text = lowercase(part).replace('-', "").into();
        return Some(Token { text, shape: Shape::Code });
    };
    Some(Token { text: lowercase(part), shape })
}

fn is_date(part: &str) -> bool {
    let form = |byte: u8| if byte.is_ascii_digit() { b'0' } else { byte };
    part.bytes().map(form).take(10).eq(*b"0000-00-00")
}

#[cfg(test)]
mod tests {
    fn spelled(text: &str) -> Vec<String> {
        let tokens = super::all(text).into_iter();
        tokens.map(|token| format!("{:?} {}", token.shape, token.text)).collect()
    }

    #[test]
    fn each_thing_has_one_spelling() {
        for (text, expected) in [
            ("<mailto:Ann@Example.com>.", &["Word mailto", "Mail ann@example.com"][..]),
            ("(HTTPS://www.Example.com:8443/a/#top)", &["Link example.com/a"]),
            ("--url=https://a.example@b.example/", &["Word url", "Link b.example"]),
            ("example.com, notes.md", &["Host example.com", "Word notes.md"]),
            ("GB33 BUKB 2020 1555 5555 55.", &["Code gb33bukb20201555555555"]),
            ("4111-1111 #12 2027-01-04", &["Code 41111111", "Number 12", "Date 2027-01-04"]),
            ("203.0.113.9:80/in 1.38.0", &["Host 203.0.113.9/in", "Number 1.38.0"]),
            ("1 2 3", &["Number 1", "Number 2", "Number 3"]),
            (r"to\nann@example.com", &["Word to", "Mail ann@example.com"]),
            ("给ann@example.com发", &["Word 给", "Mail ann@example.com", "Word 发"]),
        ] {
            assert_eq!(spelled(text), expected, "{text}");
        }
    }
}
