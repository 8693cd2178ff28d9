//! One pass over a text, which looks closer only where a cue occurs.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use super::commands::{self, Watch};
use super::names::{self, Name};
use super::values::{self, Setting};
use super::{
    Certainty, Secret, contexts, found_lines, from, labelled, layouts, marker, operands,
    private_keys, tokens, urls,
};
use crate::lexicon::Lexicon;

/// No secret, with what gives it away, is shorter.
const MIN_TEXT_BYTES: usize = 7;
/// A marker can change how its neighbours read, so redaction repeats until nothing changes. Only
/// a text made for it needs more passes, and to withhold that whole would let a command hide in it.
const MAX_PASSES: usize = 16;

/// Something that a secret starts with or follows.
#[derive(Clone, Copy)]
enum Cue {
    Marker,
    Token(&'static tokens::Format),
    WebToken,
    PrivateKey,
    Url,
    Bearer,
    Name,
    IdentifiedBy,
    Signature,
    Session,
    Port,
    UrlKey,
    File,
    Operand(operands::Finder),
    Program(&'static commands::Program),
    ProgramOption,
}

static CUES: LazyLock<Lexicon<Cue>> = LazyLock::new(|| {
    let mut all = vec![
        (marker::OPENING, Cue::Marker),
        (tokens::WEB_TOKEN_PREFIX, Cue::WebToken),
        (private_keys::BEGIN, Cue::PrivateKey),
        ("://", Cue::Url),
        ("bearer ", Cue::Bearer),
        (" by '", Cue::IdentifiedBy),
        (" by \"", Cue::IdentifiedBy),
    ];
    for format in &tokens::FORMATS {
        all.extend(format.prefixes.iter().map(|prefix| (*prefix, Cue::Token(format))));
    }
    all.extend(names::ENDINGS.map(|ending| (ending, Cue::Name)));
    all.extend(contexts::SIGNATURES.map(|parameter| (parameter, Cue::Signature)));
    all.extend(contexts::SESSIONS.map(|cookie| (cookie, Cue::Session)));
    all.extend(contexts::PORTS.map(|port| (port, Cue::Port)));
    all.extend(contexts::URL_KEYS.map(|parameter| (parameter, Cue::UrlKey)));
    all.extend(found_lines::FILES.map(|file| (file, Cue::File)));
    for (commands, finder) in operands::FINDERS {
        all.extend(commands.iter().map(|command| (*command, Cue::Operand(finder))));
    }
    for program in &commands::PROGRAMS {
        all.extend(program.names.iter().map(|name| (*name, Cue::Program(program))));
    }
    all.extend(commands::OPTIONS.map(|option| (option, Cue::ProgramOption)));
    Lexicon::with_meanings(all)
});

pub(super) struct Redaction {
    pub(super) text: String,
    pub(super) kinds: Vec<&'static str>,
}

/// Whether a text, which may be the value of a member called `name`, holds a secret.
pub(super) fn holds_secret(text: &str, name: Option<Name>, certainty: Certainty) -> bool {
    whole(text, name, certainty).is_some()
        || text.len() >= MIN_TEXT_BYTES && secrets(text.as_bytes(), certainty).next().is_some()
}

/// The text without its secrets, or `None` if it has none.
pub(super) fn redact(text: &str, name: Option<Name>, certainty: Certainty) -> Option<Redaction> {
    let mut text = Cow::Borrowed(text);
    let mut kinds = Vec::new();
    for _ in 0..MAX_PASSES {
        if !holds_secret(&text, name, certainty) {
            break;
        }
        text = Cow::Owned(match whole(&text, name, certainty) {
            Some(secret) => replace(&text, [secret].into_iter(), &mut kinds),
            None => replace(&text, secrets(text.as_bytes(), certainty), &mut kinds),
        });
    }
    (!kinds.is_empty()).then(|| Redaction { text: text.into_owned(), kinds })
}

/// The whole text, if the name that it goes by makes it a secret.
fn whole(text: &str, name: Option<Name>, certainty: Certainty) -> Option<Secret> {
    let name = name?;
    let start = values::scheme_length(text.as_bytes());
    let value = from(text.as_bytes(), start);
    values::judge(value, name, Setting::Configuration, certainty)
        .map(|kind| Secret { range: start..text.len(), kind })
}

fn replace(
    text: &str,
    secrets: impl Iterator<Item = Secret>,
    kinds: &mut Vec<&'static str>,
) -> String {
    let mut redacted = String::with_capacity(text.len());
    let mut copied = 0;
    for Secret { range, kind } in secrets {
        redacted.push_str(text.get(copied..range.start).unwrap_or_default());
        marker::push(&mut redacted, kind);
        copied = range.end;
        if !kinds.contains(&kind) {
            kinds.push(kind);
        }
    }
    redacted.push_str(text.get(copied..).unwrap_or_default());
    redacted
}

/// The secrets in a text, in order and without overlap.
fn secrets(text: &[u8], certainty: Certainty) -> impl Iterator<Item = Secret> {
    let mut settled = 0;
    let mut watch = Watch::default();
    CUES.find(text).filter_map(move |(Range { start, end }, cue)| {
        if start < settled {
            return None;
        }
        let secret = match cue {
            Cue::Marker => {
                settled = end + marker::closing_length(from(text, end))?;
                None
            }
            Cue::Token(format) => format.at(text, start),
            Cue::WebToken => tokens::web_token_at(text, start),
            Cue::PrivateKey => private_keys::block_at(text, start),
            Cue::Url => urls::credential(text, end, certainty),
            Cue::Bearer => labelled::after_bearer(text, end, certainty),
            Cue::Name => labelled::after_name(text, end, certainty),
            Cue::IdentifiedBy => layouts::identified_by(text, end - 1, certainty),
            Cue::Signature => contexts::signature(text, end, certainty),
            Cue::Session => contexts::session(text, end, certainty),
            Cue::Port => contexts::pgpass(text, end, certainty),
            Cue::UrlKey => contexts::url_key(text, end, certainty),
            Cue::File => found_lines::after_path(text, end, certainty),
            Cue::Operand(finder) => finder(text, end, certainty),
            Cue::Program(program) => {
                watch = Watch::new(program, start);
                None
            }
            Cue::ProgramOption => watch.option_at(text, start, certainty),
        }?;
        settled = secret.range.end;
        Some(secret)
    })
}
