//! Keyed fingerprints, which are all that is kept of any text.

use std::hash::Hasher as _;

use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher13;

use crate::text::orders::Order;
use crate::text::pointers::Pointer;

/// The secret under which text is fingerprinted. Keep it apart from what a ledger stores: whoever
/// has both can confirm a guess at a word.
#[derive(Clone)]
pub struct Key(SipHasher13);

/// It has 48 bits, so that it is exact as a JSON number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Print(u64);

/// What a fingerprint is of. The numbers are hashed, so they can never change.
#[derive(Clone, Copy)]
pub(crate) enum Of {
    /// A word, a code, an address, or a link without its query.
    Token = 0,
    /// The machine in a link.
    Host = 1,
    /// A link, whole.
    Url = 2,
    /// A field of several words.
    Phrase = 3,
    /// What stands between quotation marks.
    Quote = 4,
    /// A few words in a row.
    Passage = 5,
    /// A short number with the word before it.
    Numbered = 6,
    /// A verb with which the user asks for something.
    Request = 7,
    /// An address with a record that it is party to.
    Reader = 8,
    /// A number such as an account's, from the user's own data.
    Identifier = 9,
    /// A label's id.
    Label = 10,
    /// A label's facts.
    Facts = 11,
    /// A step's id.
    Step = 12,
    /// Nothing, which tells one key from another.
    Key = 13,
    /// The id or the file name of a private record.
    Reference = 14,
    /// A word, a day or a time in an order that others' text gives.
    Ordered = 15,
    /// A word with which the user points to someone or something.
    Pointer = 16,
    /// An address, an id or a link in a record that the user pointed to.
    Meant = 17,
    /// The id of a record whose name is kept.
    Name = 18,
}

/// Why something is never to be forgotten altogether.
#[derive(Clone, Copy)]
pub(crate) enum Suspicion {
    /// The agent put it in a call, so any tool may be repeating it.
    Echo = 0,
    /// Others named this host or mail address, or sent from it. They may have put it in a record too.
    Named = 1,
    /// Others' prose has this id, number or quotation, and may be telling the agent to act on it.
    Mentioned = 2,
}

impl Key {
    /// From 16 secret, random bytes.
    pub fn new(secret: &[u8; 16]) -> Self {
        Self(SipHasher13::new_with_key(secret))
    }

    pub(crate) fn print(&self, of: Of, parts: &[&str]) -> Print {
        let mut hasher = self.0;
        hasher.write_u8(of as u8);
        for part in parts {
            hasher.write(part.as_bytes());
            // No UTF-8 holds this byte.
            hasher.write_u8(0xff);
        }
        Print(hasher.finish() >> 16)
    }

    pub(crate) fn pointer(&self, pointer: Pointer, word: &str) -> Print {
        self.join(Of::Pointer, &[Print(pointer as u64), self.print(Of::Token, &[word])])
    }

    pub(crate) fn order(&self, order: Order, term: Print) -> Print {
        self.join(Of::Ordered, &[Print(order as u64), term])
    }

    pub(crate) fn join(&self, of: Of, prints: &[Print]) -> Print {
        let mut hasher = self.0;
        hasher.write_u8(of as u8);
        hasher.write_u8(0xfe);
        prints.iter().for_each(|print| hasher.write_u64(print.0.to_le()));
        Print(hasher.finish() >> 16)
    }
}

impl Print {
    /// One of only 2^18 values, so that a set of these is bounded without ever dropping one. Each
    /// `suspicion` has values of its own.
    pub(crate) fn coarse(self, suspicion: Suspicion) -> Self {
        Self(self.0 & 0x3_ffff | (suspicion as u64) << 18)
    }
}
