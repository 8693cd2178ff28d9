//! `acs approvals`, `acs halt` and `acs resume`.

pub(crate) mod approvals;
mod desk;
pub(crate) mod halts;
mod local;
mod remote;
mod view;
mod watch;
