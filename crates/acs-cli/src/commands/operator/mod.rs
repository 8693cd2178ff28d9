//! `acs approvals`, `acs halt`, `acs resume` and `acs untaint`.

pub(crate) mod approvals;
mod desk;
pub(crate) mod halts;
mod local;
mod remote;
pub(crate) mod taint;
mod view;
mod watch;
