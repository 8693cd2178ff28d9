//! The inspect profiles. A session's inventory is their document.

#[cfg_attr(not(feature = "inspect-dynamic"), path = "dynamic/absent.rs")]
pub(super) mod dynamic;
mod kept;
mod secrets;
mod skills;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use acs_core::schema;
use acs_core::wire::{
    AgbomChanged, AgbomFormat, AgbomSnapshot, ClientHello, HookKind, Method, Profile, RpcError,
    ServerHello,
};
use acs_inspect::{Error, Inventory};
use acs_policy::Finding;
use jsonschema::Validator;
use serde::Deserialize as _;
use serde_json::{Value, json};

pub use self::kept::{Kept, inventories};
use self::secrets::{Digests, Sieve};
use super::{ProfileModule, Revision};
use crate::validation::{compile, read_payload};

const MEMBER: &str = "agbom";
const DIGESTS: &str = "x_digests";

static SNAPSHOT: LazyLock<Option<Validator>> =
    LazyLock::new(|| compile(schema::of::<AgbomSnapshot>()).ok());
static CHANGED: LazyLock<Option<Validator>> =
    LazyLock::new(|| compile(schema::of::<AgbomChanged>()).ok());

pub(super) struct Inspect;

impl ProfileModule for Inspect {
    fn profile(&self) -> Profile {
        Profile::Inspect
    }

    fn policy_member(&self) -> Option<&'static str> {
        Some(MEMBER)
    }

    fn greet(&self, _: &ClientHello, terms: &mut ServerHello) -> Result<(), RpcError> {
        use AgbomFormat::{Canonical, CycloneDx, Spdx, Swid};
        terms.agbom_serializations_supported = Some(vec![Canonical, CycloneDx, Spdx, Swid]);
        Ok(())
    }

    fn validate(&self, method: &Method, payload: &Value) -> Result<(), RpcError> {
        match method {
            Method::AgbomSnapshot => read_payload(SNAPSHOT.as_ref(), payload, || {
                AgbomSnapshot::deserialize(payload).map(drop)
            }),
            Method::AgbomChanged => read_payload(CHANGED.as_ref(), payload, || {
                AgbomChanged::deserialize(payload).map(drop)
            }),
            _ => Ok(()),
        }
    }

    fn revises(&self, method: &Method) -> bool {
        matches!(method, Method::AgbomSnapshot | Method::AgbomChanged)
    }

    fn revise(&self, revision: &Revision<'_>) -> Result<Value, Box<Finding>> {
        let mut sieve = Sieve { keys: revision.keys, digests: digests_in(revision.current) };
        let inventory = match revision.payload.get("agbom") {
            Some(document) if *revision.method == Method::AgbomSnapshot => {
                whole(&Inventory::from_json(document).map_err(invalid)?, revision, &mut sieve)?
            }
            _ => dynamic::after_change(revision, &mut sieve)?,
        };
        let new = revision.first.map(|first| new_since(first, &inventory, &sieve.digests));
        let new = new.transpose().map_err(invalid)?.unwrap_or_default();
        let mut document = json!(inventory);
        if let Some(members) = document.as_object_mut() {
            members.extend((!new.is_empty()).then(|| ("x_new".to_owned(), json!(new))));
            let digests = Some(sieve.digests).filter(|digests| !digests.is_empty());
            members.extend(digests.map(|digests| (DIGESTS.to_owned(), json!(digests))));
        }
        Ok(document)
    }

    fn consults(&self, method: &Method) -> bool {
        matches!(method, Method::Hook(HookKind::SkillRegister))
    }

    fn consult(&self, payload: &Value, document: &Value) -> Option<Finding> {
        skills::compare(payload, document)
    }

    fn misses_document(&self, method: &Method) -> Option<Finding> {
        let is_exempt =
            matches!(method, Method::Hook(HookKind::SessionStart | HookKind::SessionEnd));
        (!is_exempt).then(no_snapshot)
    }
}

fn digests_in(document: Option<&Value>) -> Digests {
    document.and_then(|it| Digests::deserialize(it.get(DIGESTS)?).ok()).unwrap_or_default()
}

/// The ids of the components that `first` lacks or has otherwise, if only in a secret.
fn new_since(
    first: &Value,
    next: &Inventory,
    digests: &Digests,
) -> Result<BTreeSet<String>, Error> {
    let (first, earlier) = (Inventory::from_json(first)?, digests_in(Some(first)));
    let unseen = next.components().filter(|it| digests.get(&it.id) != earlier.get(&it.id));
    Ok(next.new_since(&first).chain(unseen).map(|component| component.id.clone()).collect())
}

fn whole(
    received: &Inventory,
    revision: &Revision<'_>,
    sieve: &mut Sieve<'_>,
) -> Result<Inventory, Box<Finding>> {
    if received.agent().agent_id != revision.agent_id {
        let reason = "The inventory's `agent.agent_id` is not this session's agent.";
        return Err(Finding::deny("agbom_agent_mismatch", reason).into());
    }
    sieve.inventory(received).map_err(invalid)
}

fn no_snapshot() -> Finding {
    Finding::deny("agbom_missing", "This session has no inventory yet. Send `agbom/snapshot`.")
}

fn invalid(fault: Error) -> Box<Finding> {
    let reason = format!("The inventory is refused: {:.500}.", fault.to_string());
    Finding::deny("agbom_invalid", reason).into()
}
