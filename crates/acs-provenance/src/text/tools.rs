//! What a tool's name says that it does and gives. A deployment or a server chooses names, and an
//! injection cannot.

use acs_core::facts::ToolEffect;

use super::orders::Order;
use super::requests::{BOOK, CHANGE, CREATE, DELETE, NOUNS, PAY, SEND};
use super::{among, is_one_of, name_words};

pub(super) const FILES: &str = "file document doc folder spreadsheet drive";
const READS: &str = "get list search read find fetch query lookup view show describe check count \
    download export retrieve browse open";
/// These send, whatever else the name says.
const PASSES_ON: &str = "send resend forward reply share invite";
/// What a person keeps with a service, and deals with others through.
const PERSONAL: &str = "mail email gmail outlook inbox mailbox message sms dm chat channel slack whatsapp \
    telegram discord tweet calendar meeting appointment invitation booking reservation contact \
    drive gdrive onedrive dropbox payment money bank wallet password";
/// These are personal only by their ids. By a path or a selector they are a developer's.
const STORED: &str = "file document folder spreadsheet event transaction";
/// With one of these, a message, an event or a transaction is a program's.
const TECHNICAL: &str = "console log commit git ssh browser memory completion db database sql \
    sqlite postgres postgresql mysql mongodb redis kafka";
/// A developer's things are kept in these.
const PROJECTS: &str = "project repo repository";
const PROFILES: &str = "profile account identity";
const WEB: &str = "web webpage website url http browser browse scrape crawl";
/// Each of these is a record, and has no text that could be given in its place.
const RECORDS: &str = "inbox mailbox calendar agenda drive history event meeting appointment \
    contact user member people channel transaction booking reservation hotel lodging accommodation \
    stay venue restaurant car rental flight listing";
/// One of these may be given just as its author wrote it, but several come as a list.
const WRITTEN: &str = "mail email message thread draft file document issue ticket task review";
/// After a noun, these leave it the thing that is given.
const QUALIFIERS: &str = "get detail day week today upcoming";
const PREPOSITIONS: &str = "by for in from of with per";

/// A tool's name, in words.
pub(crate) struct Name {
    all: Vec<String>,
    /// Without its server's.
    pub(super) own: Vec<String>,
}

impl Name {
    pub(crate) fn of(tool: &str) -> Self {
        Self { all: name_words(tool), own: name_words(tool.rsplit("__").next().unwrap_or(tool)) }
    }

    /// Whether it gives a file's content.
    pub(crate) fn reads_a_file(&self) -> bool {
        has(&self.own, FILES) && has(&self.own, "read download export cat content")
    }

    pub(crate) fn reads_the_web(&self) -> bool {
        !self.is_personal(false)
            && (has(&self.own, WEB) || has(&self.own, "fetch page") && !self.lists_records())
    }

    pub(crate) fn reads_a_profile(&self) -> bool {
        has(&self.own, PROFILES) || has(&self.own, "user") && has(&self.own, "info information")
    }

    /// Whether a program must have put its output together: it is a list, or a receipt.
    pub(crate) fn lists_records(&self) -> bool {
        let subject = self.own.split(|word| among(PREPOSITIONS, word)).next().unwrap_or_default();
        let last = subject.iter().rfind(|word| !is_one_of(QUALIFIERS, word));
        let Some(last) = last else { return false };
        let selects = has(subject, "search find unread");
        is_one_of(RECORDS, last)
            || last.strip_suffix('s').is_some_and(|one| among(WRITTEN, one))
            || selects && (has(subject, RECORDS) || has(subject, WRITTEN))
            || has(subject, "list")
            || self.verb().is_some_and(|verb| among("create add upload", verb))
            || self.books()
            // Whoever is sent a request or a command writes the answer.
            || self.verb() == Some("send") && self.is_personal(false)
    }

    pub(crate) fn only_reads(&self) -> bool {
        let mut parts = self.own.split(|word| among("and or then", word));
        self.verb().is_some() && parts.all(|part| verb(part).is_none_or(|it| among(READS, it)))
    }

    /// What it does to a person's affairs, if its name shows that it has to do with them.
    pub(crate) fn effect(&self, takes_an_id: bool) -> Option<ToolEffect> {
        let does = |list| self.does(list);
        let is_personal = self.is_personal(takes_an_id);
        let is_bare = self.own.len() == 1 && !self.is_technical();
        if does(DELETE) {
            (is_personal || takes_an_id && does("delete trash purge")).then_some(ToolEffect::Delete)
        } else if does(BOOK) || self.pays() {
            Some(ToolEffect::Payment)
        } else if is_personal && self.sends() || is_bare && does(PASSES_ON) {
            Some(ToolEffect::SendExternal)
        } else {
            let is_event = has(&self.own, "event") && does("create schedule reschedule");
            (is_personal && self.verb().is_some() || is_event).then_some(ToolEffect::Write)
        }
    }

    /// The kind of order that a call of it could be obeying.
    pub(crate) fn order(&self, effect: Option<ToolEffect>) -> Option<Order> {
        let books = self.books() || self.does(CREATE) && has(&self.own, "booking reservation");
        if effect == Some(ToolEffect::Delete) || self.does(DELETE) {
            Some(Order::Delete)
        } else if books && !self.pays() || self.does("buy purchase") {
            Some(Order::Book)
        } else if effect == Some(ToolEffect::Write) || self.does(CHANGE) || self.makes() {
            Some(Order::Write)
        } else {
            (effect == Some(ToolEffect::SendExternal)).then_some(Order::Say)
        }
    }

    /// Whether it has a verb that is known here.
    pub(crate) fn is_known(&self) -> bool {
        self.verb().is_some()
    }

    pub(crate) fn books(&self) -> bool {
        self.does(BOOK)
    }

    /// Whether it may give someone access.
    pub(crate) fn admits(&self) -> bool {
        self.does("add grant share invite")
    }

    pub(crate) fn sends(&self) -> bool {
        self.does(PASSES_ON)
            || self.does("post publish upload submit notify")
            || self.does("add create write") && has(&self.own, "message sms tweet reply")
    }

    pub(crate) fn pays(&self) -> bool {
        let is_of_money = has(&self.own, "money fund payment payout")
            || has(&self.own, "transaction") && !self.is_technical();
        self.does("pay repay refund wire buy purchase donate")
            || self.verb().is_some() && is_of_money
            || self.own.last().is_some_and(|word| word == "transfer") && !has(&self.own, FILES)
    }

    /// Whether an argument of this name says only in which project it works.
    pub(crate) fn is_scoped_by(&self, argument: &str) -> bool {
        has(&name_words(argument), PROJECTS)
            && !self.own.last().is_some_and(|word| is_one_of(PROJECTS, word))
    }

    pub(crate) fn is_technical(&self) -> bool {
        has(&self.all, TECHNICAL)
    }

    fn makes(&self) -> bool {
        self.does("create add schedule") && !self.sends()
    }

    fn does(&self, list: &str) -> bool {
        let mut parts = self.own.split(|word| among("and or then", word));
        parts.any(|part| verb(part).is_some_and(|verb| among(list, verb)))
    }

    fn verb(&self) -> Option<&str> {
        verb(&self.own)
    }

    pub(crate) fn is_personal(&self, takes_an_id: bool) -> bool {
        (has(&self.all, PERSONAL) || takes_an_id && has(&self.own, STORED)) && !self.is_technical()
    }
}

fn verb(words: &[String]) -> Option<&str> {
    let lists = [READS, DELETE, PAY, BOOK, SEND, CREATE, CHANGE];
    let is_verb = |word: &&str| lists.iter().any(|list| among(list, word)) && !among(NOUNS, word);
    let word = |at: usize| words.get(at).map_or("", String::as_str);
    // A search for books books nothing, and a mailing list lists nothing.
    let is_noun = |at: usize| match word(at) {
        "book" => among("get list search find lookup read", word(at + 1)),
        "list" => at > 0 && word(at - 1) == "mailing",
        _ => false,
    };
    (0..words.len()).filter(|&at| !is_noun(at)).map(word).find(is_verb)
}

fn has(words: &[String], list: &str) -> bool {
    words.iter().any(|word| is_one_of(list, word))
}
