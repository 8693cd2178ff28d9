//! A Guardian on standard input and output, which does not outlive the suite.

use std::io;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use acs_client::transport::{BlockingTransport, Reply, Stream, TransportError};
use acs_core::wire::Transport;
use parking_lot::Mutex;

/// How long a Guardian has to finish once its input is closed.
const GRACE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(10);

/// A Guardian that the suite runs as a child, and runs again if its stream breaks.
///
/// Dropping this closes the child's input, and kills it if it is still running two seconds later.
pub struct Program {
    /// Dropped first, which closes the input.
    stream: Stream,
    _children: Children,
}

struct Children(Arc<Mutex<Vec<Child>>>);

impl Program {
    /// Runs `command` when the first message is sent.
    pub fn new(mut command: Command) -> io::Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let children = Children(Arc::default());
        let started = Arc::clone(&children.0);
        let stream = Stream::opened_by(move || {
            let mut child = command.spawn().map_err(|cause| {
                io::Error::other(format!("{}: {cause}", command.get_program().display()))
            })?;
            let pipes = child.stdin.take().zip(child.stdout.take());
            started.lock().push(child);
            pipes.ok_or_else(|| io::Error::from(io::ErrorKind::BrokenPipe))
        })?;
        Ok(Self { stream, _children: children })
    }
}

impl BlockingTransport for Program {
    fn kind(&self) -> Transport {
        Transport::Stdio
    }

    fn exchange(&self, message: Vec<u8>, timeout: Duration) -> Result<Reply, TransportError> {
        self.stream.exchange(message, timeout)
    }
}

impl Drop for Children {
    fn drop(&mut self) {
        let deadline = Instant::now() + GRACE;
        for child in self.0.lock().iter_mut() {
            while matches!(child.try_wait(), Ok(None)) && Instant::now() < deadline {
                sleep(POLL);
            }
            child.kill().and_then(|()| child.wait()).ok();
        }
    }
}
