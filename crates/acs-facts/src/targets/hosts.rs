//! The machine in a URL or in `user@host:path`.

use std::net::IpAddr;

use crate::secrets::{Certainty, redact_text};
use crate::symbolic::is_symbol;

pub(crate) fn is_url(text: &str) -> bool {
    let is_scheme = |c: char| c.is_ascii_alphanumeric() || c == '+';
    text.split_once("://").is_some_and(|(scheme, _)| scheme.chars().all(is_scheme))
}

/// Whether a copy's operand is on another machine, as `host:path` and `s3://bucket` are.
pub(crate) fn is_remote(operand: &str) -> bool {
    !operand.starts_with("file://")
        && operand.split('/').next().is_some_and(|first| first.contains(':'))
}

/// The host's name in lower case, unless part of it is unknown.
pub(super) fn name(text: &str) -> Option<String> {
    let rest = text.split_once("://").filter(|_| is_url(text)).map_or(text, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next()?;
    let address = authority.rsplit('@').next()?;
    let host = match address.strip_prefix('[') {
        Some(bracketed) => bracketed.split(']').next()?,
        None if address == "::1" => address,
        None => address.split(':').next()?,
    };
    // Clients disagree on whether a backslash ends the host.
    if host.contains(is_symbol) || authority.contains('\\') {
        return None;
    }
    // What parses as the host may be the middle of a password that has an `@` and a `/`.
    let has_later_host = address != authority && rest.rfind('@') > Some(authority.len());
    if has_later_host && !redact_text(text, Certainty::Possible).contains(&format!("@{address}")) {
        return None;
    }
    match host.trim_end_matches('.') {
        // `:3000/users` and `postgres:///shop`
        "" => (!address.contains(is_symbol)).then(|| "localhost".to_owned()),
        host => Some(host.to_lowercase()),
    }
}

pub(super) fn is_loopback(host: &str) -> bool {
    matches!(host, "localhost" | "host.docker.internal")
        || host.ends_with(".localhost")
        || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback() || ip.is_unspecified())
}
