//! In a build without the `review` feature, no step can reach a model.

use std::time::Instant;

use super::{Brief, Opinion, Settings};
use crate::BuildError;

pub(super) enum Model {}

impl Model {
    pub(super) fn new(_: &Settings) -> Result<Self, BuildError> {
        Err(BuildError::Review("this build lacks the `review` feature".to_owned()))
    }

    pub(super) async fn ask(&self, _: &Brief, _: Instant) -> Result<Opinion, String> {
        match *self {}
    }
}
