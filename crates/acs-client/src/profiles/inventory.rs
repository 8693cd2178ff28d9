//! The inspect profiles: keeping the Guardian told of what the agent is made of.

use acs_core::wire::{
    AgbomSnapshot, Component, Method, Origin, Profile, Provenance, SnapshotTrigger,
};
use acs_inspect::Inventory;
use serde::{Deserialize, Serialize};

use crate::transport::{BlockingTransport, Transport};
use crate::{Basis, Client, Config, Refusal, Session, blocking};

/// The denials after which the Guardian may hold another inventory than the client thinks.
const DRIFT: [&str; 3] = ["store_failure", "agbom_invalid", "agbom_missing"];

/// An inventory, if one was given.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Listed {
    #[serde(skip_serializing_if = "Option::is_none")]
    given: Option<Inventory>,
}

impl Listed {
    fn or_configured(&self, config: &Config) -> Option<Inventory> {
        let given = self.given.as_ref().or(config.inventory.given.as_ref());
        let empty = || Inventory::builder(config.agent_id.as_str()).build().ok();
        given.cloned().or_else(empty).map(|inventory| labelled(config, inventory))
    }

    pub(crate) fn snapshot(&self, config: &Config) -> Option<AgbomSnapshot> {
        let trigger = self.given.is_none().then_some(SnapshotTrigger::SessionStart);
        Some(AgbomSnapshot { agbom: self.or_configured(config)?.to_agbom(None), trigger })
    }
}

impl Config {
    /// Says what the agent is made of when a session starts. Otherwise it lists no components.
    #[must_use]
    pub fn with_inventory(mut self, inventory: Inventory) -> Self {
        self.inventory.given = Some(inventory);
        self
    }
}

impl<T: Transport> Client<T> {
    /// Guards a change of inventory. Use what is new in it only if this succeeds.
    ///
    /// It takes the client for itself, since no step may be judged by the wrong inventory.
    ///
    /// ```no_run
    /// # use acs_client::{Client, Config, HmacKey, transport::Http, wire::*};
    /// # use acs_client::profiles::inspect::Inventory;
    /// # async fn example(key: HmacKey, guardian: Http, inventory: Inventory, new_tool: Component) -> Result<(), Box<dyn std::error::Error>> {
    /// let config = Config::new("support-bot", key).with_inventory(inventory.clone());
    /// let mut client = Client::start(config, guardian, SessionStart::default()).await?;
    /// client.set_inventory(inventory.edit().with(new_tool).build()?).await?;
    /// // Only now may the agent use the new tool.
    /// # Ok(()) }
    /// ```
    pub async fn set_inventory(&mut self, next: Inventory) -> Result<(), Refusal> {
        let next = labelled(&self.config, next);
        // Until an answer comes, nobody knows which of the two the Guardian holds.
        let was_told = std::mem::take(&mut self.session.get_mut().has_told_inventory);
        let outcome = self.announce(&next, was_told).await;
        let session = self.session.get_mut();
        session.has_told_inventory = match &outcome {
            Ok(is_told) => *is_told,
            // A denied change leaves the old inventory, but a denied snapshot leaves none.
            Err(refusal @ Refusal::Denied(_)) => {
                was_told && takes_changes(session) && !DRIFT.iter().any(|code| refusal.cites(code))
            }
            Err(_) => false,
        };
        outcome.map(|_| session.inventory.given = Some(next))
    }

    /// Whether the Guardian now holds `next`.
    async fn announce(&self, next: &Inventory, was_told: bool) -> Result<bool, Refusal> {
        if !self.session.lock().keeps_inventory() {
            return Ok(false);
        }
        let current =
            self.session.lock().inventory.or_configured(&self.config).filter(|_| was_told);
        if current.as_ref() == Some(next) {
            return Ok(true);
        }
        #[cfg(feature = "inspect-dynamic")]
        if takes_changes(&self.session.lock())
            && let Some(change) = current.and_then(|current| current.change_to(next))
        {
            return Ok(!matches!(self.step(change).await?.basis, Basis::Unguarded));
        }
        let snapshot = AgbomSnapshot { agbom: next.to_agbom(None), trigger: None };
        Ok(!matches!(self.step(snapshot).await?.basis, Basis::Unguarded))
    }
}

impl<T: BlockingTransport> blocking::Client<T> {
    /// Guards a change of inventory. Use what is new in it only if this succeeds.
    pub fn set_inventory(&mut self, next: Inventory) -> Result<(), Refusal> {
        blocking::finish(self.0.set_inventory(next))
    }
}

/// Under the provenance profile each component says who registered it: unless it does, the agent's code.
fn labelled(config: &Config, inventory: Inventory) -> Inventory {
    let label = |component: &Component| {
        let mut component = component.clone();
        component.registration_provenance.get_or_insert_with(|| Provenance {
            provenance_id: format!("component:{}", component.id),
            origin: Origin::System,
            source_id: None,
            derived_from: None,
        });
        component
    };
    let relabel =
        || Inventory::new(inventory.agent().clone(), inventory.components().map(label)).ok();
    config.offers(Profile::Provenance).then(relabel).flatten().unwrap_or(inventory)
}

fn takes_changes(session: &Session) -> bool {
    cfg!(feature = "inspect-dynamic")
        && session.terms().is_some_and(|terms| terms.evaluates(&Method::AgbomChanged))
}
