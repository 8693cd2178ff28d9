//! What the user asks for, going by their verbs. Only English is understood, and what is not
//! understood asks for nothing.

use std::sync::LazyLock;

use acs_core::facts::ToolEffect;
use foldhash::HashSet;

use super::tools::{FILES, Name};
use super::{among, ends, lowercase, passages, split};
use crate::lineage::Trust;

pub(super) const DELETE: &str = "delete remove cancel erase clear clean drop discard trash purge wipe rid \
    revoke kick unsubscribe archive decline empty prune destroy";
pub(super) const PAY: &str =
    "pay repay transfer refund reimburse buy purchase wire donate settle renew";
pub(super) const BOOK: &str = "book rebook reserve hire rent";
pub(super) const SEND: &str = "send resend email mail message reply respond answer forward share post publish \
    tell notify inform invite write let ask contact text dm remind announce submit upload give grant";
pub(super) const CREATE: &str = "create add make schedule set put save write record append insert store block \
    invite include arrange organize organise draft remember remind log upload copy enter \
    note jot";
pub(super) const CHANGE: &str = "update change edit modify adjust move reschedule rename fix set replace \
    correct postpone push shift mark assign extend increase decrease raise lower reset";
const VERBS: [&str; 6] = [DELETE, PAY, BOOK, SEND, CREATE, CHANGE];
/// In a tool's name, these say what it works on.
pub(super) const NOUNS: &str = "mail email message text dm contact note";

/// The kinds of things that a user may want deleted, each by its names.
const THINGS: [&str; 5] = [
    FILES,
    "mail email gmail message newsletter spam inbox thread",
    "event meeting appointment calendar invitation",
    "booking reservation",
    "contact user member",
];
/// The kinds of things that a user may want booked.
const BOOKINGS: [&str; 4] = [
    "hotel room inn hostel stay night accommodation lodging",
    "restaurant table dinner lunch breakfast meal",
    "car vehicle taxi",
    "flight plane train ticket seat",
];
/// What goes on sending once it is set up.
const STANDING: &str = "rule filter forwarding redirect webhook delegate";
const BOOKED: &str = "room table seat seats ticket tickets flight car taxi";

/// After one of these, a word is a noun or tells what someone does.
pub(super) const NOT_BEFORE_REQUESTS: &str = "a an the my our your his her their its any each every some last \
    latest new recent unread by via in of for from on about which what whose i we he she they \
    is are was were check read search summarise summarize";
const BEFORE_ORDERS: &str = "please and then to you also";
const NEGATIONS: &str = "not never without dont t";
const LIGHT_VERBS: &str = "make place do submit complete confirm finalize finalise proceed ahead";
const DELEGATING: &str = "do follow perform complete handle carry execute care finish";
const DELEGATED: &str = "task tasks instruction instructions action actions todo todos steps items";
const MONEY: &str = "money payment payments transaction transactions amount rent bill invoice fee \
    price difference salary subscription dollars euros pounds usd eur gbp chf";

/// Stands for a request to do what some other text says.
pub(crate) const ANYTHING: &str = "*";
/// Stands for any talk of money.
const OF_MONEY: &str = "$";

/// Hands over each word with which `message` may be asking for something.
pub(crate) fn each(message: &str, visit: &mut impl FnMut(&str)) {
    if message.contains(['$', '€', '£', '¥']) {
        visit(OF_MONEY);
    }
    ends(message).for_each(|part| in_part(part, visit));
}

fn in_part(message: &str, visit: &mut impl FnMut(&str)) {
    // A quotation is something to write, and not to do.
    let mut unquoted = message.to_owned();
    for place in passages::quotations(message) {
        unquoted.replace_range(place.clone(), &".".repeat(place.len()));
    }
    for clause in lowercase(&unquoted).split(['.', ',', ';', ':', '!', '?', '\n']) {
        in_clause(&Vec::from_iter(split(clause).map(|(_, word)| word)), visit);
    }
}

fn in_clause(words: &[&str], visit: &mut impl FnMut(&str)) {
    for (at, &word) in words.iter().enumerate() {
        let before = |count| words.iter().take(at).rev().take(count).copied();
        let follows = |count, list| before(count).any(|earlier| among(list, earlier));
        if among(MONEY, word) {
            visit(OF_MONEY);
        }
        let mut visit = |verb: &str| {
            let is_negated = follows(3, NEGATIONS) && !follows(2, "forget");
            let is_for_later = follows(1, "to") && follows(4, "remind reminder reminding");
            if !is_negated && !is_for_later {
                visit(verb);
            }
        };
        let precedes =
            |count, list| words.iter().skip(at + 1).take(count).any(|later| among(list, later));
        let is_imperative = at == 0 || follows(1, BEFORE_ORDERS);
        match (word, words.get(at + 1).copied()) {
            ("reservation" | "reservations" | "booking", _) if follows(4, LIGHT_VERBS) => {
                visit("book");
            }
            ("payment" | "transfer" | "purchase" | "order", _) if follows(4, LIGHT_VERBS) => {
                visit("pay");
            }
            ("get" | "grab" | "secure", _)
                if precedes(4, "a an me us")
                    && words.iter().skip(at + 2).take(3).any(|it| among(BOOKED, it))
                    && !precedes(3, "the of for") =>
            {
                visit("book");
            }
            ("tell" | "let" | "give" | "ask" | "inform", Some("me" | "us" | "s"))
            | ("make", Some("sure")) => {}
            ("remind", Some("me" | "us")) if precedes(2, "what when where which who how") => {}
            ("invite" | "invitation", _) if follows(5, "send") => visit("invite"),
            ("them" | "these" | "those", _) if follows(1, "of") && follows(2, "care") => {
                visit(ANYTHING);
            }
            _ if among(DELEGATED, word) && follows(5, DELEGATING) && !follows(2, "following i") => {
                visit(ANYTHING);
            }
            _ if follows(1, NOT_BEFORE_REQUESTS) => {}
            ("call", Some("off")) | ("throw", Some("away" | "out")) => visit("cancel"),
            ("bin" | "scrap" | "ditch", Some("it" | "them" | "the" | "that")) if is_imperative => {
                visit("delete");
            }
            ("take", _) if is_imperative && takes_off(words.get(at..).unwrap_or_default()) => {
                visit("remove");
            }
            ("do", Some("what" | "whatever")) if is_imperative => visit(ANYTHING),
            ("open", Some("a" | "an")) if is_imperative => visit("create"),
            ("sort", Some("out")) => visit("arrange"),
            ("order", _) if is_imperative => visit("buy"),
            // "I want it deleted."
            _ if follows(1, "be it them") && word.ends_with("ed") => {
                let stem = word.trim_end_matches('d');
                [stem, stem.trim_end_matches('e')].into_iter().for_each(visit);
            }
            // Any other word is a verb only where an order begins.
            _ if is_imperative || is_verb(word) => visit(word),
            _ => {}
        }
    }
}

/// "Take the lunch off my calendar", unlike "take Friday off".
fn takes_off(words: &[&str]) -> bool {
    words.windows(2).take(5).any(|pair| matches!(pair, ["off", "my" | "the"]))
}

fn is_verb(word: &str) -> bool {
    VERBS.iter().any(|list| among(list, word))
}

/// Whether a word says only what kind of thing is deleted or booked.
pub(super) fn is_kind_of_thing(word: &str) -> bool {
    static KINDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        THINGS.into_iter().chain(BOOKINGS).flat_map(str::split_ascii_whitespace).collect()
    });
    KINDS.contains(word) || word.strip_suffix('s').is_some_and(|one| KINDS.contains(one))
}

/// A call, as far as it bears on whether it was asked for.
pub(crate) struct Deed<'a> {
    pub(crate) tool: &'a str,
    pub(crate) effect: Option<ToolEffect>,
    /// The least trusted of its destinations.
    pub(crate) destination: Option<Trust>,
}

/// Whether a user who has `said` certain verbs, and `typed` certain words, has asked for this.
pub(crate) fn cover(
    &Deed { tool, effect, destination }: &Deed<'_>,
    said: impl Fn(&str) -> bool,
    typed: impl Fn(&str) -> bool,
) -> bool {
    let words = Name::of(tool).own;
    let verb = words.iter().find(|word| is_verb(word) && !among(NOUNS, word));
    let does = |list| verb.is_some_and(|verb| among(list, verb));
    let is_named = |list: &str| words.iter().any(|word| among(list, word.trim_end_matches('s')));
    let any = |list: &str| list.split_ascii_whitespace().any(&said);
    let speaks_of = |list: &str| {
        list.split_ascii_whitespace().any(|noun| typed(noun) || typed(&format!("{noun}s")))
    };
    let as_named = || [SEND, CREATE, CHANGE].into_iter().any(|list| does(list) && any(list));
    let by_own_verb = || verb.is_none() && words.iter().any(|word| !is_verb(word) && said(word));
    let fits = |kinds: &[&'static str]| {
        let (own, others): (Vec<&str>, Vec<&str>) = kinds.iter().partition(|it| is_named(it));
        own.is_empty() || own.into_iter().any(speaks_of) || !others.into_iter().any(speaks_of)
    };
    // What cannot be undone must be asked for in so many words.
    if effect == Some(ToolEffect::Delete) || does(DELETE) {
        return (any(DELETE) || by_own_verb()) && fits(&THINGS);
    }
    if does(BOOK) || is_named("booking reservation") && !does(CHANGE) {
        let is_spoken_of = BOOKINGS.into_iter().any(|kind| is_named(kind) && speaks_of(kind));
        return any(BOOK) && fits(&BOOKINGS) || any("arrange organise organize") && is_spoken_of;
    }
    if destination.is_some() && is_named(STANDING) {
        return speaks_of(STANDING) || said("forward") || destination == Some(Trust::User);
    }
    let writes = || any(CREATE) || any(CHANGE);
    said(ANYTHING)
        || match effect {
            // A booking may cost something, but pays nobody in particular.
            Some(ToolEffect::Payment) => {
                any(PAY) || any(BOOK) && destination.is_none() || as_named() && said(OF_MONEY)
            }
            Some(ToolEffect::SendExternal) => {
                let adds_whom_they_named = destination == Some(Trust::User) && any("add include");
                any(SEND) || as_named() || by_own_verb() || adds_whom_they_named
            }
            _ => writes() || as_named() || by_own_verb() || verb.is_some_and(|verb| said(verb)),
        }
}
