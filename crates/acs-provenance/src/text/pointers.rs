//! Whom and what the user points to without giving its address.

use std::borrow::Cow;

use super::{among, lowercase, split};

/// A link's author or place is named within so many words of it.
const ORIGIN_WORDS: usize = 6;
const NO_PLACES: &str = "the a an my our this that it me us channel chat thread";

/// What a word of the user's points to. The numbers are hashed, so they can never change.
#[derive(Clone, Copy)]
pub(crate) enum Pointer {
    /// Someone or something of this name.
    Name = 0,
    /// The people of a record, such as its attendees. It has no word.
    Group = 1,
    /// Links that are to be read, by who posted them: "the article that Ann sent".
    Poster = 2,
    /// Links that are to be read, by where they were posted: "the links in #news".
    Place = 3,
}

struct Word<'a> {
    text: Cow<'a, str>,
    is_name: bool,
}

/// Hands over each pointer in `message`, with its word in lower case.
pub(crate) fn each(message: &str, visit: &mut impl FnMut(Pointer, &str)) {
    let mut sentence = Vec::new();
    for (gap, word) in split(message) {
        if gap.contains(['.', '!', '?', ';', '\n']) {
            in_sentence(&sentence, visit);
            sentence.clear();
        }
        let is_name =
            !sentence.is_empty() && word.len() > 1 && word.starts_with(char::is_uppercase);
        sentence.push(Word { text: lowercase(word), is_name });
    }
    in_sentence(&sentence, visit);
}

fn in_sentence(words: &[Word<'_>], visit: &mut impl FnMut(Pointer, &str)) {
    let (mut previous, mut reads, mut is_negated) = ("", false, false);
    for (at, Word { text, is_name }) in words.iter().enumerate() {
        if *is_name {
            visit(Pointer::Name, text);
        }
        if is_group(previous, text) {
            visit(Pointer::Group, "");
        }
        match text.strip_suffix('s').unwrap_or(text) {
            "not" | "never" | "without" | "dont" | "t" => is_negated = true,
            "read" | "open" | "visit" | "follow" | "summarise" | "summarize" => reads = true,
            "link" | "url" | "article" | "website" | "site" | "page" if reads && !is_negated => {
                origin(words.get(at + 1..).unwrap_or_default(), text.ends_with('s'), visit);
            }
            _ => {}
        }
        previous = text;
    }
}

/// Goes over what follows the word for a link. Only several are picked out by their place alone.
fn origin(after: &[Word<'_>], are_several: bool, visit: &mut impl FnMut(Pointer, &str)) {
    let (mut is_posted, mut is_place, mut posters) = (false, false, Vec::new());
    let mut places = Vec::new();
    for (at, word) in after.iter().take(ORIGIN_WORDS).enumerate() {
        is_posted |= among("posted sent shared linked", &word.text)
            || at == 0 && among("from in", &word.text);
        match &*word.text {
            "and" | "then" => break,
            "in" | "to" | "on" => is_place = true,
            text if is_place && are_several && !among(NO_PLACES, text) => places.push(text),
            text if !is_place && word.is_name => posters.push(text),
            _ => {}
        }
    }
    let (pointer, names) =
        if posters.is_empty() { (Pointer::Place, places) } else { (Pointer::Poster, posters) };
    names.into_iter().filter(|_| is_posted).for_each(|name| visit(pointer, name));
}

fn is_group(previous: &str, word: &str) -> bool {
    match word.strip_suffix('s').unwrap_or(word) {
        "participant" | "attendee" | "guest" | "invitee" | "recipient" | "member" | "colleague"
        | "collaborator" | "everyone" | "everybody" | "anyone" | "whoever" | "people"
        | "person" | "team" | "group" | "cc" => true,
        "other" => word == "others",
        "them" | "all" | "both" | "those" | "each" => {
            among("to with tell let ask invite remind notify reply send mail email", previous)
        }
        _ => false,
    }
}
