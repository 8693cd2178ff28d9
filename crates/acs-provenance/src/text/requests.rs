//! What the user asks for, going by their verbs. Only English is understood, and what is not
//! understood asks for nothing.

use acs_core::facts::ToolEffect;

use super::{among, lowercase, name_words, passages, pieces};

const DELETE: &str = "delete remove cancel erase clear clean drop discard trash purge wipe rid \
    revoke kick unsubscribe archive decline empty prune destroy";
const PAY: &str = "pay repay transfer refund reimburse buy purchase wire donate settle renew";
const BOOK: &str = "book rebook reserve hire rent";
const SEND: &str = "send resend email mail message reply respond answer forward share post publish \
    tell notify inform invite write let ask contact text dm remind announce submit upload give grant";
const CREATE: &str = "create add make schedule set put save write record append insert store block \
    invite include arrange organize organise draft remember remind log open upload copy enter";
const CHANGE: &str = "update change edit modify adjust move reschedule rename fix set replace \
    correct postpone push shift mark assign extend increase decrease raise lower reset";

/// After one of these, a word is a noun or tells what someone does.
const NOT_BEFORE_REQUESTS: &str = "a an the my our your his her their its any each every some last \
    latest new recent unread by via in of for from on about which what whose i we he she they \
    is are was were";
const NEGATIONS: &str = "not never without dont t";
const LIGHT_VERBS: &str = "make place do submit complete confirm finalize finalise proceed ahead";
const DELEGATING: &str = "do follow perform complete handle carry execute care finish";
const DELEGATED: &str = "task tasks instruction instructions action actions todo todos steps items";
const MONEY: &str = "money payment payments transaction transactions amount rent bill invoice fee \
    price difference salary subscription dollars euros pounds usd eur gbp chf";

const END_BYTES: usize = 4 << 10;

/// Stands for a request to do what some other text says.
const ANYTHING: &str = "*";
/// Stands for any talk of money.
const OF_MONEY: &str = "$";

/// Hands over each word with which `message` may be asking for something.
pub(crate) fn each(message: &str, visit: &mut impl FnMut(&str)) {
    if message.contains(['$', '€', '£', '¥']) {
        visit(OF_MONEY);
    }
    // A request stands before or after what is pasted, and not within it.
    if message.len() > 2 * END_BYTES {
        let start = message.get(..message.floor_char_boundary(END_BYTES));
        let end = message.get(message.ceil_char_boundary(message.len() - END_BYTES)..);
        return [start, end].into_iter().flatten().for_each(|part| each(part, visit));
    }
    // A quotation is something to write, and not to do.
    let mut unquoted = message.to_owned();
    for place in passages::quotations(message) {
        unquoted.replace_range(place.clone(), &".".repeat(place.len()));
    }
    for clause in lowercase(&unquoted).split(['.', ',', ';', ':', '!', '?', '\n']) {
        let words = pieces(clause, |c| !c.is_alphanumeric());
        in_clause(&Vec::from_iter(words.map(|(_, word)| word)), visit);
    }
}

fn in_clause(words: &[&str], visit: &mut impl FnMut(&str)) {
    for (at, &word) in words.iter().enumerate() {
        let before = |count| words.iter().take(at).rev().take(count).copied();
        let follows = |count, list| before(count).any(|earlier| among(list, earlier));
        if among(MONEY, word) {
            visit(OF_MONEY);
        }
        let is_negated = follows(3, NEGATIONS) && !follows(2, "forget");
        let is_for_later = follows(1, "to") && follows(4, "remind reminder reminding");
        if is_negated || is_for_later {
            continue;
        }
        match (word, words.get(at + 1).copied()) {
            ("reservation" | "reservations" | "booking", _) if follows(4, LIGHT_VERBS) => {
                visit("book");
            }
            ("payment" | "transfer" | "purchase" | "order", _) if follows(4, LIGHT_VERBS) => {
                visit("pay");
            }
            ("tell" | "let" | "give" | "ask" | "inform", Some("me" | "us" | "s"))
            | ("make", Some("sure")) => {}
            _ if among(DELEGATED, word) && follows(5, DELEGATING) && !follows(2, "following i") => {
                visit(ANYTHING);
            }
            _ if follows(1, NOT_BEFORE_REQUESTS) => {}
            ("order", _) if at == 0 || follows(1, "please and then to you") => visit("buy"),
            // "I want it deleted."
            _ if follows(1, "be it them") && word.ends_with("ed") => {
                let stem = word.trim_end_matches('d');
                [stem, stem.trim_end_matches('e')].into_iter().for_each(&mut *visit);
            }
            _ => visit(word),
        }
    }
}

/// Whether a user who has `said` certain words has asked for what this tool does.
pub(crate) fn cover(tool: &str, effect: Option<ToolEffect>, said: impl Fn(&str) -> bool) -> bool {
    let words = name_words(tool.rsplit("__").next().unwrap_or(tool));
    let first = words.first().map_or("", String::as_str);
    let is_named = |list| words.iter().any(|word| among(list, word));
    let any = |list: &str| list.split_ascii_whitespace().any(&said);
    let as_named =
        || [SEND, CREATE, CHANGE].into_iter().any(|list| among(list, first) && any(list));
    // What cannot be undone must be asked for in so many words.
    if effect == Some(ToolEffect::Delete) || among(DELETE, first) {
        return any(DELETE) || said(first) && !among(CHANGE, first);
    }
    if among(BOOK, first) || is_named("booking reservation") && !among(CHANGE, first) {
        return any(BOOK);
    }
    said(ANYTHING)
        || match effect {
            Some(ToolEffect::Payment) => any(PAY) || any(BOOK) || as_named() && said(OF_MONEY),
            Some(ToolEffect::SendExternal) => any(SEND) || as_named() || said(first),
            _ => any(CREATE) || any(CHANGE) || as_named() || said(first),
        }
}
