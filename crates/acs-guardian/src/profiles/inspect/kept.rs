//! Reading inventories back from a store.

use acs_core::record::Record;
use acs_core::wire::{Agbom, Disposition};
use acs_inspect::Inventory;
use uuid::Uuid;

use super::MEMBER;
use crate::session::MemoKey;
use crate::store::{Query, Reader, StoreError};

/// An inventory that a session had.
#[derive(Debug)]
#[non_exhaustive]
pub struct Kept {
    /// The step that brought it.
    pub record: Record,
    /// The inventory, without its secrets.
    pub inventory: Inventory,
}

/// Hands `each` every inventory that was allowed, in one session or in all, the oldest first.
pub fn inventories<E: From<StoreError>>(
    store: &Reader,
    session: Option<Uuid>,
    mut each: impl FnMut(Kept) -> Result<(), E>,
) -> Result<(), E> {
    let query = Query { session, disposition: Some(Disposition::Allow), ..Query::default() };
    store.records_under(&query, "agbom/", |record| {
        let (session, request_id) = (record.session_id.uuid(), record.request_id.uuid());
        let key = MemoKey::Revision { member: MEMBER, session, request_id };
        let Some(hash) = store.memo(key.hash())? else { return Ok(()) };
        let content = MemoKey::Content(serde_json::from_str(&hash).map_err(StoreError::from)?);
        let Some(text) = store.memo(content.hash())? else { return Ok(()) };
        let Agbom { agent, components, .. } =
            serde_json::from_str(&text).map_err(StoreError::from)?;
        let inventory = Inventory::new(agent, components)
            .map_err(|cause| StoreError(format!("a stored inventory is unusable: {cause}")))?;
        each(Kept { record, inventory })
    })
}
