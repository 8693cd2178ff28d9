//! The server and its tools as an AgBOM.

use acs_client::profiles::inspect::Inventory;
use acs_core::wire::Component;

use crate::hook::Client;
use crate::mcp::guard::Objection;

pub(in crate::mcp) fn tell(client: &mut Client, components: &[Component]) -> Result<(), Objection> {
    let agent = client.config_mut().agent_id.as_str().into();
    let inventory = Inventory::new(agent, components.iter().cloned())
        .map_err(|cause| format!("the server's tools make no inventory: {cause}"))?;
    Ok(client.set_inventory(inventory)?)
}
