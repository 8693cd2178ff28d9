//! Globs as OPA reads them.

use anyhow::{Context as _, ensure};

use super::re2::take;

const SPECIAL: [char; 7] = ['*', '?', '\\', '[', ']', '{', '}'];

/// Respells a glob as a pattern for the `regex` crate. `*` and `?` stop at any of `delimiters`.
pub(super) fn translate(glob: &str, delimiters: &str) -> anyhow::Result<String> {
    // OPA tests the two ends of such a glob apart, so they may overlap: `a/**/b` matches `a/b`.
    if let Some((start, end)) = glob
        .split_once("**")
        .filter(|(start, end)| !start.contains(SPECIAL) && !end.contains(SPECIAL))
    {
        let overlapping = end.char_indices().filter_map(|(at, c)| {
            let (shared, rest) = end.split_at_checked(at + c.len_utf8())?;
            start.ends_with(shared).then(|| format!("|{}", regex::escape(rest)))
        });
        let overlapping: String = overlapping.collect();
        return Ok(format!(
            "(?s)^{}(?:.*{}{overlapping})$",
            regex::escape(start),
            regex::escape(end)
        ));
    }
    let any = if delimiters.is_empty() {
        ".".to_owned()
    } else {
        format!("[^{}]", regex::escape(delimiters))
    };
    let literal = |c: char| regex::escape(c.encode_utf8(&mut [0; 4]));
    let mut out = String::from("(?s)^");
    let mut rest = glob;
    let mut open_braces = 0_usize;
    while let Some(c) = take(&mut rest) {
        match c {
            '*' if rest.starts_with('*') => {
                rest = rest.trim_start_matches('*');
                out.push_str(".*");
            }
            '*' => out.extend([&any, "*"]),
            '?' => out.push_str(&any),
            '\\' => out.extend(take(&mut rest).map(literal)),
            '[' => {
                let (class, after) = rest.split_once(']').context("a `[` is not closed")?;
                let (opener, members) =
                    class.strip_prefix('!').map_or(("[", class), |members| ("[^", members));
                let members =
                    members.chars().map(|c| if c == '-' { c.to_string() } else { literal(c) });
                out.extend([opener.to_owned()].into_iter().chain(members).chain(["]".to_owned()]));
                rest = after;
            }
            '{' => {
                open_braces += 1;
                out.push_str("(?:");
            }
            ',' if open_braces > 0 => out.push('|'),
            '}' if open_braces > 0 => {
                open_braces -= 1;
                out.push(')');
            }
            _ => out.push_str(&literal(c)),
        }
    }
    ensure!(open_braces == 0, "a `{{` is not closed");
    // In OPA a glob that is one wildcard character matches the empty string too.
    let is_one_wildcard =
        glob == "?" || (glob.starts_with("[!") && glob.find(']') == Some(glob.len() - 1));
    Ok(out + if is_one_wildcard { "?$" } else { "$" })
}

/// `text` as a glob that matches only itself.
pub(super) fn quote(text: &str) -> String {
    text.chars().flat_map(|c| SPECIAL.contains(&c).then_some('\\').into_iter().chain([c])).collect()
}
