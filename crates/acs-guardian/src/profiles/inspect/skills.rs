//! Holding what a skill says that it needs against what its tools can do.

use std::collections::BTreeSet;

use acs_core::wire::SkillComposition;
use acs_inspect::Inventory;
use acs_policy::Finding;
use serde::Deserialize as _;
use serde_json::Value;

/// A note if the two differ. Capabilities have no registry, so a difference may be one of spelling,
/// and only a policy can tell whether to deny.
pub(super) fn compare(registration: &Value, inventory: &Value) -> Option<Finding> {
    let parts = SkillComposition::deserialize(registration.get("composition")?).ok()?;
    let ids = BTreeSet::from_iter(parts.tools.iter().chain(&parts.mcp_servers).flatten());
    if ids.is_empty() {
        return None;
    }
    let inventory = Inventory::from_json(inventory).ok()?;
    let named = || ids.iter().filter_map(|id| inventory.get(id));
    let servers = named().filter_map(|part| part.mcp_server_fields.as_ref());
    let served = servers.flat_map(|server| &server.tools).filter_map(|id| inventory.get(id));
    let tools = named().chain(served).filter_map(|part| part.tool_fields.as_ref());
    let exposed = BTreeSet::from_iter(tools.map(|tool| tool.capability.as_str()));

    let declared = registration.get("declared_capabilities")?.as_array()?;
    let declared = BTreeSet::from_iter(declared.iter().filter_map(Value::as_str));
    (declared != exposed).then(|| {
        let reason = "The skill's declared capabilities are not those of its tools.";
        Finding::note("skill_capabilities_mismatch", reason)
    })
}
