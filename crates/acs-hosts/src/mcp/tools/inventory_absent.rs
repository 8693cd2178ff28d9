//! A build without the inspect profile sends no inventory.

use acs_core::wire::Component;

use crate::hook::Client;
use crate::mcp::guard::Objection;

pub(in crate::mcp) fn tell(_: &mut Client, _: &[Component]) -> Result<(), Objection> {
    Ok(())
}
