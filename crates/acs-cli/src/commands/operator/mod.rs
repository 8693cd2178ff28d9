//! `acs approvals`, `acs console`, `acs halt`, `acs resume` and `acs untaint`.

pub(crate) mod approvals;
#[cfg_attr(not(feature = "console"), path = "console_absent.rs")]
pub(crate) mod console;
mod desk;
pub(crate) mod halts;
mod local;
mod remote;
pub(crate) mod taint;
mod view;
mod watch;
