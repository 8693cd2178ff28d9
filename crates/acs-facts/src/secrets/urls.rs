//! Credentials before the `@` of a URL.
//!
//! People paste a password in without escaping it, and the URL then parses as something else or not
//! at all. So the password's end is found from the host that follows it.

use std::net::Ipv4Addr;

use super::names::Name;
use super::values::{self, Setting};
use super::{Certainty, Secret, contexts, from, head, labelled, mentions, run, tail};

/// A password with spaces is looked for no further, since prose has an `@` sooner or later.
const MAX_PASSPHRASE_BYTES: usize = 64;
/// Last labels that many machines have, and next to no surname is.
const DOMAINS: [&str; 16] = [
    "com",
    "org",
    "net",
    "edu",
    "gov",
    "io",
    "ai",
    "app",
    "dev",
    "cloud",
    "corp",
    "internal",
    "local",
    "localhost",
    "test",
    "example",
];
/// What follows the `@` of a package, a repository or an image, besides a number.
const RELEASES: [&str; 9] =
    ["latest", "next", "beta", "canary", "stable", "main", "master", "head", "sha256"];

/// The password in `scheme://user:password@host`, or the token in `https://token@host`.
pub(super) fn credential(text: &[u8], start: usize, certainty: Certainty) -> Option<Secret> {
    let is_web = || mentions(tail(head(text, start), "https://".len()), "http");
    let user = run(from(text, start), |byte| is_authority(byte) && !b":?[".contains(&byte));
    let after_user = from(text, start + user.len());
    let url = after_user.strip_prefix(b":").map(|rest| Url {
        before: head(text, start),
        rest,
        is_web: is_web(),
    });
    let found = url.as_ref().and_then(|url| password(user, url, certainty));
    let Some(password) = found.filter(|it| !matches!(*it, b"" | b"x-oauth-basic")) else {
        let has_token = (found.is_some() || user.contains(&b'@')) && is_web();
        let token = has_token.then(|| contexts::opaque(text, start, certainty)).flatten();
        return token.or_else(|| after_port(user, url.as_ref()?, certainty));
    };
    // A stock account, such as `postgres:postgres`, has nothing to hide.
    let is_local = from(after_user, 1 + password.len()).starts_with(b"@localhost");
    if password == user && (certainty == Certainty::Sure || is_local) {
        return None;
    }
    // A bracket that nothing closes begins no placeholder.
    let judged = match password {
        [b'{' | b'<' | b'`', rest @ ..] if !rest.iter().any(|it| b"}>`".contains(it)) => rest,
        whole => whole,
    };
    let kind = values::judge(judged, Name::Password, Setting::Configuration, certainty)?;
    let start = start + user.len() + 1;
    Some(Secret { range: start..start + password.len(), kind })
}

struct Url<'a> {
    /// The text up to and including its `://`.
    before: &'a [u8],
    /// The text after its first colon.
    rest: &'a [u8],
    is_web: bool,
}

fn password<'a>(user: &[u8], url: &Url<'a>, certainty: Certainty) -> Option<&'a [u8]> {
    let authority = run(url.rest, is_authority);
    let parsed = authority.iter().rposition(|byte| *byte == b'@').map(|at| head(authority, at));
    // What surely is a host stays in sight, whatever the path goes on to claim.
    if parsed.is_some_and(|password| is_surely_host(from(url.rest, password.len() + 1))) {
        return parsed;
    }
    let port = run(authority, |byte| !b"?#;)]".contains(&byte));
    let is_number = !port.is_empty() && port.iter().all(u8::is_ascii_digit);
    let is_port = is_number && (is_usual_port(port) || is_surely_machine(user));
    let is_machine = user.contains(&b'.') || user.contains(&b'@') || user == b"localhost";
    // `file://c:/a@b` and `ssh://git@host:a/b@main` are paths.
    let is_path = user.len() == 1 && port.is_empty() || user.starts_with(b"git@");
    if is_port && is_machine && url.is_web || is_path || stands_for_port(port) {
        return parsed;
    }
    let word = url.extent(|byte| !byte.is_ascii_whitespace());
    if is_number || parsed.is_some() {
        // The URL is valid as it stands, so its query and its `/@scope` may be just that.
        let may_be_path = is_port && (parsed.is_none() && url.is_web || is_machine);
        let is_password =
            |it: &&[u8]| !it.ends_with(b"/") && (!may_be_path || values::looks_random(it));
        return up_to_host(without_query(word)).filter(is_password).or(parsed);
    }
    let passphrase = || {
        let words = url.extent(|byte| !b"\r\n;|&$`<>".contains(&byte));
        let may_be_one = certainty == Certainty::Possible && !port.is_empty();
        up_to_host(head(words, MAX_PASSPHRASE_BYTES)).filter(|_| may_be_one)
    };
    up_to_host(without_query(word)).or_else(|| up_to_host(word)).or_else(passphrase)
}

/// The `ab` of `https://ann.lee:8443/ab@host`, which may be a path or the rest of a password. The
/// number stays, or a URL that does lead to `ann.lee` would be shown as leading to `host`.
fn after_port(user: &[u8], url: &Url<'_>, certainty: Certainty) -> Option<Secret> {
    let port = run(url.rest, |byte| byte.is_ascii_digit());
    let ends_port = url.rest.get(port.len()).is_some_and(u8::is_ascii_punctuation);
    if port.is_empty() || !ends_port || is_likely_machine(user) || user.starts_with(b"git@") {
        return None;
    }
    let word = url.extent(|byte| !byte.is_ascii_whitespace());
    let password = up_to_host(without_query(word))?;
    let (rest, after) = (from(password, port.len() + 1), from(word, password.len() + 1));
    let host = run(after, is_in_host);
    let is_scope = password.ends_with(b"/") || mentions(password, "/@");
    let is_last = !matches!(from(after, host.len()), [b'/' | b':', ..]);
    let is_mailbox = url.is_web && rest.contains(&b'/') && host.contains(&b'.') && is_last;
    let is_host = after.starts_with(b"[") || !host.is_empty() && !is_release(host);
    let is_enough = certainty == Certainty::Possible || values::looks_random(rest);
    if rest.is_empty() || is_scope || is_mailbox || !is_host || !is_enough {
        return None;
    }
    let kind = values::judge(rest, Name::Password, Setting::Configuration, certainty)?;
    let end = url.before.len() + user.len() + 1 + password.len();
    Some(Secret { range: end - rest.len()..end, kind })
}

impl<'a> Url<'a> {
    /// The wanted bytes after the colon, up to the next URL or the end of the string that it is in.
    fn extent(&self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let is_end = |at: &usize| {
            let rest = from(self.rest, *at);
            rest.starts_with(b"://") || rest.first().is_some_and(|byte| !wanted(*byte))
        };
        let extent = head(self.rest, (0..self.rest.len()).find(is_end).unwrap_or(self.rest.len()));
        let Some(quote) = self.open_quote() else { return extent };
        let quoted = labelled::quoted(extent, quote);
        // That is how a shell puts a quote within quotes.
        if from(extent, quoted.len()).starts_with(br"'\''") { extent } else { quoted }
    }

    fn open_quote(&self) -> Option<&'a [u8]> {
        let line = contexts::line_before(self.before, self.before.len());
        let at = line.iter().rposition(|byte| b"\"'`".contains(byte))?;
        let (quote, since) = from(line, at).split_first()?;
        let is_open =
            !since.contains(&b' ') || line.iter().filter(|it| *it == quote).count() % 2 == 1;
        let through = head(line, at + 1);
        is_open.then(|| tail(through, 1 + usize::from(head(line, at).ends_with(b"\\"))))
    }
}

/// What stands before the first `@` that a host surely follows, or else before the last.
fn up_to_host(text: &[u8]) -> Option<&[u8]> {
    // A command must not be hidden from the record as a password.
    let command = text.windows(2).position(|pair| pair == b"$(" || pair == b"${");
    let signs = || (1..command.unwrap_or(text.len())).filter(|at| text.get(*at) == Some(&b'@'));
    let sure = signs().find(|at| is_surely_host(from(text, at + 1)));
    sure.or_else(|| signs().next_back()).map(|at| head(text, at))
}

fn without_query(text: &[u8]) -> &[u8] {
    let path = run(text, |byte| byte != b'?');
    head(text, path.len() + run(from(text, path.len()), |byte| byte != b'=').len())
}

/// Below HTTP's port, URLs name only those of FTP, SSH, Telnet and mail.
fn is_usual_port(digits: &[u8]) -> bool {
    let port = str::from_utf8(digits).ok().and_then(|digits| digits.parse::<u16>().ok());
    !digits.starts_with(b"0") && matches!(port, Some(21..=25 | 80..))
}

/// Whether a name is one that no user would have.
fn is_surely_machine(name: &[u8]) -> bool {
    name == b"localhost" || str::from_utf8(name).is_ok_and(|name| name.parse::<Ipv4Addr>().is_ok())
}

/// Whether a name is far more often a machine's than a user's. A mail address is a user's.
fn is_likely_machine(name: &[u8]) -> bool {
    let domain = name.rsplit(|byte| *byte == b'.').next().filter(|last| last.len() < name.len());
    is_surely_machine(name)
        || !name.contains(&b'@') && domain.is_some_and(|it| values::is_one_of(it, &DOMAINS))
}

/// `1.2.3`, `v2`, `2x.png`, `latest` or a commit's hash.
fn is_release(name: &[u8]) -> bool {
    let is_numbered = matches!(name, [b'0'..=b'9', ..] | [b'v', b'0'..=b'9', ..]);
    let is_hash = name.len() >= 7 && name.iter().all(u8::is_ascii_hexdigit);
    is_numbered && !is_likely_machine(name) || is_hash || values::is_one_of(name, &RELEASES)
}

/// `$PORT`, `{port}`, `%d` and their kin.
fn stands_for_port(text: &[u8]) -> bool {
    let is_name = |name: &[u8]| name.iter().all(|it| it.is_ascii_alphabetic() || *it == b'_');
    match text {
        [b'$' | b'{' | b'#', .., b'}'] | [b'<', .., b'>'] | [b'%', b'd' | b's'] => true,
        [b'$', name @ ..] => name.len() > 3 && is_name(name),
        _ => text.eq_ignore_ascii_case(b"port"),
    }
}

/// Whether a text starts with more than a bare name, which could as well be part of a password.
fn is_surely_host(text: &[u8]) -> bool {
    let name = run(text, is_in_host);
    match from(text, name.len()) {
        [b'@', ..] => false,
        [b':', b'0'..=b'9', ..] => true,
        [b'[', ..] if name.is_empty() => true,
        // An address may be written as one number.
        _ => {
            let is_number = name.len() >= 8 && name.iter().all(u8::is_ascii_digit);
            let has_dot = name.contains(&b'.') || mentions(name, "%2e");
            has_dot || name == b"localhost" || is_number || name.starts_with(b"0x")
        }
    }
}

/// Clients decode percent escapes, and take letters of any script.
fn is_in_host(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || b".-_%".contains(&byte)
}

fn is_authority(byte: u8) -> bool {
    !byte.is_ascii_whitespace() && !b"/\"'`\\,".contains(&byte)
}
