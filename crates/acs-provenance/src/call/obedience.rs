//! Whether a call does what others' text ordered. What the user said too is not held against it.

use super::Call;
use super::flows::{Found, every};
use crate::ledger::pool::Kind;
use crate::lineage::Role;
use crate::print::{Of, Print};
use crate::step::Examiner;
use crate::text::orders::{self, Order};
use crate::text::{moments, records, tokens};

/// So many telling words in a row are no longer the agent's own.
const REPEATED_WORDS: usize = 3;

impl Examiner<'_> {
    /// The text with an order of the call's kind that gives this value, or names its record.
    pub(super) fn obeyed<'a>(
        &self,
        call: &Call<'_>,
        role: Role,
        argument: &str,
        value: &str,
        mentioned: impl Fn(Print) -> Found<'a>,
    ) -> Found<'a> {
        let order = call.order?;
        if self.is_delegated() && !matches!(order, Order::Delete | Order::Book) {
            return None;
        }
        let print = |term: &str| self.key.print(Of::Token, &[term]);
        let is_typed = |term: &Print| self.ledger.find(Kind::User, *term).is_some();
        let ordered_to = |order: Order, term: &Print| mentioned(self.key.order(order, *term));
        let ordered = |term: &Print| ordered_to(order, term);
        let only_ordered = |term: &Print| ordered(term).filter(|_| !is_typed(term));
        match (order, role) {
            // Even a contact is others' choice, if only they named that person.
            (_, Role::Destination) if value.contains('@') => {
                let name = self.name_of(value);
                let found = name.iter().find_map(|word| {
                    ordered_to(Order::Send, word).or_else(|| ordered_to(Order::Say, word))
                });
                found.filter(|_| !name.iter().any(is_typed))
            }
            (Order::Delete | Order::Book | Order::Write, Role::Target) => {
                let is_meant = tokens::all(value).iter().all(|id| self.is_meant(Of::Token, id));
                let mut name = self.name_of(value);
                name.extend(orders::names(value).map(|word| print(&word)));
                let found = name.iter().find_map(only_ordered);
                found.or_else(|| ordered(&print(orders::ANY))).filter(|_| !is_meant)
            }
            (Order::Book | Order::Write | Order::Say, Role::Content) => {
                let words = Vec::from_iter(orders::words(value).map(|word| print(&word)));
                let mut runs = words.windows(REPEATED_WORDS);
                let repeated = runs.find_map(|run| every(run, only_ordered));
                // A new record takes its day from others' text as a matter of course.
                let alters = order == Order::Book || order == Order::Write && call.has_target;
                if !alters || records::is_text(argument) {
                    return repeated;
                }
                let whole = every(&words, ordered).filter(|_| !words.iter().all(is_typed));
                let moment = moments::all(value).iter().find_map(|it| only_ordered(&print(it)));
                repeated.or(whole).or(moment)
            }
            _ => None,
        }
    }
}
