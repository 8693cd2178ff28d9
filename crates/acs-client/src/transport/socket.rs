//! A Guardian's Unix socket, for a caller that may block.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use acs_core::framing::frame;
use acs_core::wire;
use parking_lot::Mutex;

use super::stream::{broken, connect, read_frame};
use super::{BlockingTransport, Reply, TransportError};

/// `Content-Length` frames, written and read on the caller's own thread.
///
/// Exchanges that overlap have a connection each. One that fails or runs out of time is closed, so
/// a late answer is never taken for the next one.
#[derive(Debug)]
pub struct BlockingSocket {
    path: PathBuf,
    idle: Mutex<Vec<UnixStream>>,
}

/// A connection whose reads and writes share one time limit.
struct Timed {
    socket: UnixStream,
    began: Instant,
    limit: Duration,
}

impl BlockingSocket {
    /// Connects on first use, and again after a break.
    pub fn new(path: PathBuf) -> Self {
        Self { path, idle: Mutex::default() }
    }

    /// Connecting to a socket whose queue is full blocks, and takes no time limit.
    fn connect_within(&self, limit: Duration) -> io::Result<UnixStream> {
        let (path, (deliver, delivered)) = (self.path.clone(), mpsc::channel());
        thread::Builder::new().spawn(move || deliver.send(connect(&path)).ok())?;
        delivered.recv_timeout(limit).map_err(|_| ErrorKind::TimedOut)?
    }
}

impl BlockingTransport for BlockingSocket {
    fn kind(&self) -> wire::Transport {
        wire::Transport::Stdio
    }

    fn exchange(&self, message: Vec<u8>, limit: Duration) -> Result<Reply, TransportError> {
        let (began, framed) = (Instant::now(), frame(&message));
        let send = |socket| {
            let mut connection = Timed { socket, began, limit };
            connection.write_all(&framed).map(|()| connection)
        };
        let idle = self.idle.lock().pop();
        // A Guardian that has restarted since the last exchange cannot have seen this message.
        let mut connection = match idle.map(send) {
            Some(Ok(connection)) => connection,
            _ => {
                let left = limit.saturating_sub(began.elapsed());
                self.connect_within(left).and_then(send).map_err(broken)?
            }
        };
        let reply = read_frame(&mut BufReader::new(&mut connection))?;
        self.idle.lock().push(connection.socket);
        Ok(reply.into())
    }
}

impl Timed {
    fn time_left(&self) -> io::Result<Duration> {
        let left = self.limit.saturating_sub(self.began.elapsed());
        if left.is_zero() { Err(ErrorKind::TimedOut.into()) } else { Ok(left) }
    }
}

impl Read for Timed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.socket.set_read_timeout(Some(self.time_left()?))?;
        self.socket.read(buffer)
    }
}

impl Write for Timed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.socket.set_write_timeout(Some(self.time_left()?))?;
        self.socket.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.socket.flush()
    }
}
