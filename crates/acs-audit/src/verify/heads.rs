//! Holding the log against what clients were told.

use std::collections::HashMap;
use std::sync::Arc;

use acs_core::record::ReceivedHead;
use acs_core::signing::{SignedInput, Verifier};
use acs_core::wire::{Disposition, Hash};
use serde_json::json;

use crate::{Error, Filter};

pub(super) struct Heads<'a> {
    all: &'a [ReceivedHead],
    unmet: HashMap<Hash, &'a ReceivedHead>,
}

/// How many heads were found in the log, and how many lay outside a filtered export.
#[derive(Clone, Copy)]
pub(super) struct Met {
    pub(super) found: u64,
    pub(super) outside: u64,
}

impl<'a> Heads<'a> {
    pub(super) fn new(all: &'a [ReceivedHead]) -> Self {
        Self { all, unmet: all.iter().map(|head| (head.chain_hash, head)).collect() }
    }

    pub(super) fn meet(&mut self, chain_hash: Hash, decision: Disposition) -> Result<(), String> {
        match self.unmet.remove(&chain_hash) {
            Some(told) if told.decision != decision => {
                Err(format!("it says {decision}, and the client was told {}", told.decision))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn finish(self, filter: &Filter, keys: &[Arc<dyn Verifier>]) -> Result<Met, Error> {
        let should_be_there = |head: &ReceivedHead| {
            *filter
                == Filter {
                    session: filter.session.and(Some(head.session_id.uuid())),
                    ..Filter::default()
                }
        };
        let mut unmet = self.all.iter().filter(|head| self.unmet.contains_key(&head.chain_hash));
        let outside = unmet.clone().count() as u64;
        if let Some(head) = unmet.find(|head| should_be_there(head)) {
            let ReceivedHead { request_id, session_id, decision, .. } = head;
            let witness =
                if is_signed(head, keys) { "The Guardian's signed answer" } else { "The client" };
            return Err(Error::broken(format!(
                "a step is missing, unless it came after this checkpoint. {witness} says that {request_id} of session {session_id} was answered with {decision}"
            )));
        }
        Ok(Met { found: self.all.len() as u64 - outside, outside })
    }
}

/// Whether the head rests on more than the client's word.
fn is_signed(head: &ReceivedHead, keys: &[Arc<dyn Verifier>]) -> bool {
    let says_so = |answer: &&serde_json::Value| {
        answer.pointer("/result/chain_hash") == Some(&json!(head.chain_hash))
    };
    let holds = |answer| {
        keys.iter().any(|key| {
            SignedInput::of(answer).verify(key.as_ref(), head.session_id.as_str()).is_ok()
        })
    };
    head.answer.as_ref().filter(says_so).is_some_and(holds)
}
