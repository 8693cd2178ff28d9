//! Holding the log against what clients were told.

use std::collections::HashMap;
use std::sync::Arc;

use acs_core::record::ReceivedHead;
use acs_core::signing::{SignedInput, Verifier};
use acs_core::wire::{Disposition, Hash};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::{Error, Filter};

/// What a record says that its step was answered with.
pub(super) struct Answered {
    pub(super) session_id: Uuid,
    pub(super) request_id: Uuid,
    pub(super) decision: Disposition,
    pub(super) chain_hash: Hash,
}

pub(super) struct Heads<'a> {
    all: &'a [ReceivedHead],
    unmet: HashMap<Hash, Vec<&'a ReceivedHead>>,
}

/// How many heads were found, and how many lay outside a filtered export.
#[derive(Clone, Copy)]
pub(super) struct Met {
    pub(super) found: u64,
    pub(super) outside: u64,
}

impl<'a> Heads<'a> {
    pub(super) fn new(all: &'a [ReceivedHead]) -> Self {
        let mut unmet: HashMap<_, Vec<_>> = HashMap::new();
        all.iter().for_each(|head| unmet.entry(head.chain_hash).or_default().push(head));
        Self { all, unmet }
    }

    pub(super) fn meet(&mut self, answered: &Answered) -> Result<(), String> {
        for told in self.unmet.remove(&answered.chain_hash).unwrap_or_default() {
            if (told.session_id.uuid(), told.request_id.uuid())
                != (answered.session_id, answered.request_id)
            {
                return Err(format!(
                    "the client was given its chain hash for another step, {}",
                    told.request_id
                ));
            }
            if told.decision != answered.decision {
                return Err(format!(
                    "it says {}, and the client was told {}",
                    answered.decision, told.decision
                ));
            }
        }
        Ok(())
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
                "a step is missing, unless it came after this evidence was made. {witness} says that \
                 {request_id} of session {session_id} was answered with {decision}"
            )));
        }
        Ok(Met { found: self.all.len() as u64 - outside, outside })
    }
}

/// Whether the head rests on more than the client's word.
fn is_signed(head: &ReceivedHead, keys: &[Arc<dyn Verifier>]) -> bool {
    let claims = [
        ("chain_hash", json!(head.chain_hash)),
        ("request_id", json!(head.request_id)),
        ("decision", json!(head.decision)),
    ];
    let says_so = |answer: &&Value| {
        claims.iter().all(|(name, claim)| answer.pointer(&format!("/result/{name}")) == Some(claim))
    };
    let holds = |answer| {
        keys.iter().any(|key| {
            SignedInput::of(answer).verify(key.as_ref(), head.session_id.as_str()).is_ok()
        })
    };
    head.answer.as_ref().filter(says_so).is_some_and(holds)
}
