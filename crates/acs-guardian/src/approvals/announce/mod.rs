//! Telling approvers of a new ask. No step waits for this.

mod service;
mod webhook;

use std::collections::HashMap;
use std::sync::Arc;

use acs_core::wire::Approver;
use parking_lot::Mutex;
use tokio::sync::Semaphore;

pub(crate) use self::webhook::Webhook;
use super::Approval;
use crate::BuildError;
use crate::guardian::Parts;

/// Each call takes a thread, and a hung service must not take them all.
const CALLS_PER_SERVICE: usize = 16;

pub(crate) struct Announcer {
    webhook: Option<Arc<Webhook>>,
    service_calls: Mutex<HashMap<String, Arc<Semaphore>>>,
}

impl Announcer {
    pub(crate) fn new(settings: &super::Settings) -> Result<Self, BuildError> {
        let webhook = settings.webhook_url.as_deref().map(Webhook::new).transpose()?;
        Ok(Self { webhook: webhook.map(Arc::new), service_calls: Mutex::default() })
    }

    fn calls_to(&self, service: &str) -> Arc<Semaphore> {
        let new = || Arc::new(Semaphore::new(CALLS_PER_SERVICE));
        Arc::clone(self.service_calls.lock().entry(service.to_owned()).or_insert_with(new))
    }
}

pub(crate) fn to_all(parts: &Arc<Parts>, approval: &Approval) {
    parts.announcer.webhook.iter().for_each(|webhook| webhook.announce(approval));
    to_services(parts, approval);
}

pub(super) fn to_services(parts: &Arc<Parts>, approval: &Approval) {
    if approval.approver == Approver::USER {
        return;
    }
    // Only an operator's endpoints are called. One that a rule names may come from the agent.
    for account in parts.approvers.accounts() {
        if account.endpoint.is_some() && account.may_answer(&approval.approver) {
            tokio::spawn(service::ask(Arc::clone(parts), account.name, approval.state.id.clone()));
        }
    }
}
