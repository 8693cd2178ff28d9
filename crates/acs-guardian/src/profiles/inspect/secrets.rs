//! Taking the secrets out of an inventory, so that what is left is still one.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::net::Ipv6Addr;

use acs_core::wire::{Component, Hash};
use acs_facts::secrets::{self, Certainty};
use acs_inspect::{Error, Inventory};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::Keyring;

/// The members of a component that must be URIs.
const URIS: [&str; 5] = ["endpoint", "agent_card_ref", "schema_ref", "path", "ref"];
/// The members that say which component is meant. Rules and references go by them, so a name that
/// only sounds like a secret, such as `token:reader`, must stay as it is.
#[rustfmt::skip]
const IDENTITIES: [&str; 10] = [
    "id", "agent_id", "name", "version", "provider",
    "tools", "mcp_servers", "a2a_peers", "models", "composed_skills",
];

/// By id, a keyed digest of each component that lost something, as it was received.
pub(super) type Digests = BTreeMap<String, Hash>;

/// Takes secrets out, and notes digests by which a change in what was taken still shows.
pub(super) struct Sieve<'a> {
    pub(super) keys: &'a Keyring,
    pub(super) digests: Digests,
}

impl Sieve<'_> {
    pub(super) fn inventory(&mut self, received: &Inventory) -> Result<Inventory, Error> {
        self.digests.clear();
        let components = received.components().map(|component| self.component(component));
        let components = components.collect::<Result<Vec<_>, _>>()?;
        Inventory::new(self.without(received.agent())?, components)
    }

    pub(super) fn component(&mut self, received: &Component) -> serde_json::Result<Component> {
        let kept = self.without(received)?;
        match kept == *received {
            true => self.digests.remove(&kept.id),
            false => self.digests.insert(kept.id.clone(), self.digest(received)),
        };
        Ok(kept)
    }

    pub(super) fn without<T: Serialize + DeserializeOwned + Clone>(
        &self,
        received: &T,
    ) -> serde_json::Result<T> {
        let mut kept = json!(received);
        if !secrets::redact(&mut kept, Certainty::Possible) {
            return Ok(received.clone());
        }
        self.mend(&mut kept, &json!(received));
        serde_json::from_value(kept)
    }

    fn mend(&self, kept: &mut Value, received: &Value) {
        let members = kept.as_object_mut().into_iter().flatten();
        for (name, member) in members.filter(|(name, _)| *name != "args") {
            match (member, received.get(name).unwrap_or(&Value::Null)) {
                (member, received) if IDENTITIES.contains(&name.as_str()) => {
                    *member = self.identities(received);
                }
                (Value::String(uri), _) if URIS.contains(&name.as_str()) => *uri = unmarked(uri),
                (member, received) => self.mend(member, received),
            }
        }
    }

    fn identities(&self, received: &Value) -> Value {
        match received {
            Value::String(text) => self.identity(text).into(),
            Value::Array(items) => items.iter().map(|item| self.identities(item)).collect(),
            other => other.clone(),
        }
    }

    /// Two that differ only within a secret must not become one.
    pub(super) fn identity(&self, received: &str) -> String {
        match secrets::redact_text(received, Certainty::Sure) {
            Cow::Borrowed(text) => text.to_owned(),
            Cow::Owned(text) => format!("{text}#{:.12}", self.digest(&received)),
        }
    }

    fn digest(&self, received: &impl Serialize) -> Hash {
        self.keys.keyed_hash(&json!(["inventory", received]))
    }
}

/// A marker is in brackets, which a URI allows only around an IPv6 address.
fn unmarked(uri: &str) -> String {
    let mend = |piece: &str| match piece.strip_suffix(']').and_then(|it| it.split_once('[')) {
        Some((before, inside)) if inside.parse::<Ipv6Addr>().is_err() => {
            format!("{before}REDACTED")
        }
        _ => piece.to_owned(),
    };
    uri.split_inclusive(']').map(mend).collect()
}
