//! The inspect profiles. A session's inventory is their document.

mod kept;
mod secrets;

use std::collections::BTreeMap;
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
use super::{ProfileModule, Revision};
use crate::validation::{compile, read_payload};

const MEMBER: &str = "agbom";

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
        let member =
            if *revision.method == Method::AgbomSnapshot { "agbom" } else { "full_snapshot" };
        let inventory = match revision.payload.get(member) {
            Some(document) => whole(document, revision.agent_id)?,
            None => after_diff(revision)?,
        };
        let mut document = json!(inventory);
        let new = revision.current.map(|current| new_in(&document, current)).unwrap_or_default();
        if let Some(members) = document.as_object_mut().filter(|_| !new.is_empty()) {
            members.insert("x_new".to_owned(), new.into());
        }
        Ok(document)
    }

    fn misses_document(&self, method: &Method) -> Option<Finding> {
        let is_exempt =
            matches!(method, Method::Hook(HookKind::SessionStart | HookKind::SessionEnd));
        (!is_exempt).then(no_snapshot)
    }
}

/// It only lets `agbom/changed` through, to [`Inspect`].
#[cfg(feature = "inspect-dynamic")]
pub(super) struct Dynamic;

#[cfg(feature = "inspect-dynamic")]
impl ProfileModule for Dynamic {
    fn profile(&self) -> Profile {
        Profile::InspectDynamic
    }

    fn greet(&self, _: &ClientHello, terms: &mut ServerHello) -> Result<(), RpcError> {
        // Alone, it would have no inventory to change.
        if !terms.profiles_accepted.contains(&Profile::Inspect) {
            terms.profiles_accepted.retain(|profile| *profile != Profile::InspectDynamic);
            terms.methods_evaluated.retain(|name| name != Method::AgbomChanged.as_str());
        }
        Ok(())
    }
}

/// The ids of the components that `earlier` lacks, or has otherwise.
fn new_in(document: &Value, earlier: &Value) -> Vec<String> {
    fn by_id(document: &Value) -> BTreeMap<&str, &Value> {
        let components = document.get("components").and_then(Value::as_array).into_iter().flatten();
        components.filter_map(|it| Some((it.get("id")?.as_str()?, it))).collect()
    }
    let earlier = by_id(earlier);
    let new = by_id(document).into_iter().filter(|(id, it)| earlier.get(id) != Some(it));
    new.map(|(id, _)| id.to_owned()).collect()
}

fn whole(document: &Value, agent_id: &str) -> Result<Inventory, Box<Finding>> {
    // As received first, because that is what its hash covers.
    let received = Inventory::from_json(document).map_err(invalid)?;
    if received.agent().agent_id != agent_id {
        let reason = "The inventory's `agent.agent_id` is not this session's agent.";
        return Err(Finding::deny("agbom_agent_mismatch", reason).into());
    }
    Inventory::from_json(&secrets::without(json!(received))).map_err(invalid)
}

#[cfg(feature = "inspect-dynamic")]
fn after_diff(revision: &Revision<'_>) -> Result<Inventory, Box<Finding>> {
    let current = Inventory::from_json(revision.current.ok_or_else(no_snapshot)?);
    // What the diff quotes must lose its secrets as the inventory did, to be recognised.
    current.and_then(|it| it.after(&secrets::without(revision.payload.clone()))).map_err(invalid)
}

#[cfg(not(feature = "inspect-dynamic"))]
fn after_diff(_: &Revision<'_>) -> Result<Inventory, Box<Finding>> {
    Err(Finding::deny("agbom_invalid", "This Guardian takes only whole inventories.").into())
}

fn no_snapshot() -> Finding {
    Finding::deny("agbom_missing", "This session has no inventory yet. Send `agbom/snapshot`.")
}

fn invalid(fault: Error) -> Box<Finding> {
    let reason = format!("The inventory is refused: {:.500}.", fault.to_string());
    Finding::deny("agbom_invalid", reason).into()
}
