//! What stands in for labels in a build without the provenance profile.

use acs_core::wire::{Id, Method};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Config;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Labels {}

impl Labels {
    pub(crate) fn attach(&mut self, _: &Config, _: &Method, _: &mut Value, _: &Id) -> Vec<String> {
        Vec::new()
    }
}
