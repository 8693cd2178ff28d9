//! What stands in for tracing in a build without the trace profile.

use crate::Config;
use crate::audit::Incident;

#[derive(Clone, Default)]
pub(crate) struct Destination {}

impl Destination {
    pub(crate) fn emit(&self, _: &Config, _: &Incident) {}
}
