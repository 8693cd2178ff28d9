//! What a URI names on this machine.

use std::net::IpAddr;

use percent_encoding::percent_decode_str;

const FILE: &str = "file:";

/// Whether a URL's host is this very machine, whatever a name server says.
pub fn is_loopback(host: &str) -> bool {
    let host = host.trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// Whether `text` is a `file:` URI.
pub fn is_file(text: &str) -> bool {
    after_scheme(text).is_some()
}

/// Whether `text` has no scheme, so that whoever is given it as a URI may take it for a path.
pub fn is_bare_path(text: &str) -> bool {
    let is_in_scheme = |c: char| c.is_ascii_alphanumeric() || "+.-".contains(c);
    text.trim_start().split_once(':').is_none_or(|(scheme, rest)| {
        let is_drive = scheme.len() == 1 && rest.starts_with(['/', '\\']);
        is_drive
            || !scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            || !scheme.chars().all(is_in_scheme)
    })
}

/// The paths that a `file:` URI can lead to, or none if `text` is something else.
///
/// Some readers only take off the scheme, some decode the rest, and some parse it as a browser does.
pub fn file_paths(text: &str) -> Vec<String> {
    let Some(rest) = after_scheme(text) else { return Vec::new() };
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let written = rest.strip_prefix("//").unwrap_or(rest);
    let tidy = rest.trim_end().replace(['\t', '\r', '\n'], "").replace('\\', "/");
    let place = tidy.split(['?', '#']).next().unwrap_or_default();
    let parsed = match place.strip_prefix("//") {
        Some(host_and_path) => host_and_path.trim_start_matches(|c| c != '/'),
        None => place,
    };
    let mut paths = vec![written.to_owned(), decoded(written), decoded(parsed)];
    paths.retain(|path| !path.is_empty());
    paths.dedup();
    paths
}

fn after_scheme(text: &str) -> Option<&str> {
    let (scheme, rest) = text.trim_start().split_at_checked(FILE.len())?;
    scheme.eq_ignore_ascii_case(FILE).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_scheme_keeps_a_uri_from_being_a_path() {
        assert!(["/a/b", "~/a", ".env", "a/b:c", ".a:b", "C:\\a"].into_iter().all(is_bare_path));
        assert!(!["file:/a", " demo://a/.env", "a:b", "git+ssh://a"].into_iter().any(is_bare_path));
    }

    #[test]
    fn a_file_is_found_however_its_uri_is_spelled() {
        assert_eq!(file_paths("file:///a/b"), ["/a/b"]);
        assert!(file_paths("demo:///a/b").is_empty());
        for uri in ["FILE:/a/%62", "file://localhost/a/b?c#d", " file:\\a\\\tb "] {
            assert!(file_paths(uri).contains(&"/a/b".to_owned()), "{uri}");
        }
        assert!(file_paths("file://b#/../c").contains(&"b#/../c".to_owned()));
    }
}
