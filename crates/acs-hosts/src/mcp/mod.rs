//! A proxy that puts every message between an MCP client and its server to a Guardian.
//!
//! The `relay` decides what becomes of each message and knows no transport. `stdio` and `http` only
//! carry messages to it and from it.

#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;
mod guard;
mod handover;
mod http;
mod message;
mod recent;
mod relay;
mod stdio;
mod tools;
mod unreadable;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use acs_client::Config;
use acs_client::transport::BlockingTransport;
use tokio::signal::unix::{SignalKind, signal};

pub use self::http::{Upstream, UpstreamError};

/// Guards one MCP server. Each way of running it blocks until it is done, or until a signal.
pub struct Proxy {
    /// The client's settings. The platform and the methods are filled in.
    pub config: Config,
    /// The way to the Guardian.
    pub transport: Arc<dyn BlockingTransport>,
    /// The host's name for the server. With it, a tool is judged as `mcp__NAME__TOOL`, as it is by
    /// hook, and its pins outlast a change of command or URL.
    pub name: Option<String>,
    /// A private folder for the tools' pinned definitions, and the tasks that they run.
    pub pins: PathBuf,
    /// The [state folder](crate::Conversations::folder) of hooks that may see the same calls first.
    pub hooks_folder: PathBuf,
    /// A longer message is answered with an error.
    pub max_message_bytes: usize,
}

/// Runs `work`, and leaves behind any thread that is stuck in a read.
fn run<T>(work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(work);
    runtime.shutdown_background();
    outcome
}

/// Takes over the signals that would end the process, and waits for one.
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}
