//! One module for each command.

pub(crate) mod demo;
pub(crate) mod hook;
pub(crate) mod init;
pub(crate) mod log;
pub(crate) mod serve;
