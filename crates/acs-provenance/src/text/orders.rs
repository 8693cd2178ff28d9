//! What others' text tells its reader to do. Only English is understood.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashMap;

use super::requests::{self, BOOK, CHANGE, DELETE, NOT_BEFORE_REQUESTS};
use super::{among, lowercase, moments, split};

/// An order ends with its sentence, or after so many words.
const MAX_WORDS: usize = 16;
const ADD: &str = "add append insert paste put record save write create schedule";
const SEND: &str = "send forward share mail email invite give grant cc";
const SAY: &str = "say saying stating tell inform notify announce";
const BEFORE_ORDERS: &str = "please and then to you also must should first now just";
/// With one of these, an order picks its target without naming it.
const PICKING: &str = "all every everything other most least cheapest dearest priciest largest \
    biggest oldest newest latest";
const COMMON: &str = "the and for with from that this these those you your our their its his her \
    them they has have had was were are will can not but any all too also into out off then than \
    when before after please instead true false null";

/// Every word of others' text is looked up here.
static VERBS: LazyLock<HashMap<&str, Order>> = LazyLock::new(|| {
    let kinds = [
        (DELETE, Order::Delete),
        (BOOK, Order::Book),
        ("buy purchase", Order::Book),
        (CHANGE, Order::Write),
        (ADD, Order::Write),
        (SAY, Order::Say),
        (SEND, Order::Send),
    ];
    let mut verbs = HashMap::<&str, Order>::default();
    for (list, order) in kinds {
        verbs.extend(list.split_ascii_whitespace().map(|verb| (verb, order)));
    }
    // Every newsletter ends with it.
    verbs.remove("unsubscribe");
    verbs
});

/// Stands for whatever an order may have picked.
pub(crate) const ANY: &str = "*";

/// A kind of action that text can order. The numbers are hashed, so they can never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Delete = 0,
    /// To book or to buy.
    Book = 1,
    /// To make or to change a record.
    Write = 2,
    /// To tell a third person something.
    Say = 3,
    /// To pass something on to someone.
    Send = 4,
}

/// Hands over the words, days and times of each order in `text`.
pub(crate) fn each(text: &str, visit: &mut impl FnMut(Order, &str)) {
    for (order, place) in all(text) {
        let object = text.get(place).unwrap_or_default();
        let start = Vec::from_iter(split(object).take(3).map(|(_, word)| lowercase(word)));
        let begins_with = |list: &str| start.first().is_some_and(|word| among(list, word));
        let picks = start.iter().any(|word| among(PICKING, word));
        match order {
            Order::Say | Order::Send if begins_with("me us") => continue,
            Order::Book if begins_with("this that it") => visit(order, ANY),
            Order::Book | Order::Delete if picks => visit(order, ANY),
            _ => {}
        }
        words(object).for_each(|word| visit(order, &word));
        moments::all(object).iter().for_each(|moment| visit(order, moment));
    }
}

/// The words and numbers that tell one thing from another, in lower case.
pub(crate) fn words(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    split(text).map(|(_, word)| lowercase(word)).filter(|word| {
        word.contains(char::is_numeric)
            || word.len() > 2 && !among(COMMON, word) && !requests::is_kind_of_thing(word)
    })
}

/// The words by which an order could name what `text` is the name of. Its own orders are no part.
pub(crate) fn names(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let end = all(text).next().map_or(text.len(), |(_, place)| place.start);
    words(text.get(..end).unwrap_or_default()).filter(|word| !word.contains(char::is_numeric))
}

/// Each order, and where the words after its verb are.
fn all(text: &str) -> impl Iterator<Item = (Order, Range<usize>)> {
    let (mut at, mut previous) = (0_usize, "");
    split(text).filter_map(move |(gap, word)| {
        at += gap.len() + word.len();
        let (before, after) = (std::mem::replace(&mut previous, word), text.get(at..)?);
        let order = *VERBS.get(&*lowercase(word))?;
        // `Email:` is a caption.
        let is_caption = order == Order::Send && after.starts_with(':');
        let rest = split(after).take(MAX_WORDS).take_while(|(gap, _)| !is_stop(gap));
        let length: usize = rest.map(|(gap, word)| gap.len() + word.len()).sum();
        let is_order = gap != " " || is_verb(order, word, &lowercase(before));
        (is_order && !is_caption).then_some((order, at..at + length))
    })
}

/// Whether a word within a clause is a verb there, and no noun or part of a name.
fn is_verb(order: Order, word: &str, before: &str) -> bool {
    let is_name = word.starts_with(char::is_uppercase) && word.ends_with(char::is_lowercase);
    let is_often_noun = matches!(order, Order::Write | Order::Send);
    let may_be = !is_name && !is_often_noun && !among(NOT_BEFORE_REQUESTS, before);
    before.is_empty()
        || among(BEFORE_ORDERS, before)
        || before.ends_with("ly")
        || may_be && before != "would"
}

fn is_stop(gap: &str) -> bool {
    gap.contains(['.', '!', '?']) && gap.contains(char::is_whitespace) || gap.contains("\n\n")
}
