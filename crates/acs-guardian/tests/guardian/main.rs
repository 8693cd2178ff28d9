//! Conversations with a Guardian through its public API.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "test helpers")]

mod activity;
mod failures;
mod handshake;
mod harness;
mod hostile;
mod inventories;
mod lineage;
mod model;
mod profiles;
mod records;
mod refusals;
mod sessions;
mod signing;
mod stateful;
mod tickets;
mod traces;
mod verdicts;
