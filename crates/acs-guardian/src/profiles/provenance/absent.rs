//! What stands in for lineage in a build without the provenance profile.

use acs_core::record::Record;
use acs_core::wire::{Object, ProvenanceSummary};
use acs_policy::Policy;
use serde_json::Value;
use uuid::Uuid;

use crate::guardian::Parts;
use crate::pipeline::Body;
use crate::rules::Examination;
use crate::session::Memos;
use crate::store::{Memo, Store, StoreError};

pub(crate) const POLICY_MEMBERS: &[&str] = &[];

#[derive(Default)]
pub(crate) struct Ledgers {}

#[derive(Default)]
pub(crate) struct Retelling {}

pub(crate) async fn follow(
    _: &Parts,
    _: &Policy,
    _: &Body,
    _: &mut Examination<'_>,
    _: &mut Object,
) -> Result<Option<ProvenanceSummary>, StoreError> {
    Ok(None)
}

pub(crate) async fn untainted(_: Uuid, _: &mut Memos<'_>) -> Result<Option<Memo>, StoreError> {
    Ok(None)
}

impl Retelling {
    pub(crate) async fn next(
        &mut self,
        _: &dyn Store,
        _: &Record,
    ) -> Result<Vec<(&'static str, Value)>, StoreError> {
        Ok(Vec::new())
    }
}
