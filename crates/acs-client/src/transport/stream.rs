//! A Guardian at the other end of a byte stream: a child's stdio, or a Unix socket.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use acs_core::framing::{Header, MAX_HEADER_BYTES, frame};
use acs_core::wire;

use super::{BlockingTransport, MAX_REPLY_BYTES, Reply, TransportError, too_long};

/// `Content-Length` frames, one exchange at a time.
///
/// A thread keeps requests and replies in step, so an answer that comes too late is discarded
/// instead of being taken for the next one. The stream is opened on first use, and again after it
/// breaks.
#[derive(Clone, Debug)]
pub struct Stream {
    jobs: Sender<Job>,
}

struct Job {
    message: Vec<u8>,
    deadline: Option<Instant>,
    deliver: Box<dyn FnOnce(Result<Reply, TransportError>) + Send>,
}

/// The writer is dropped first, which tells a child to finish.
struct Connection {
    writer: Box<dyn Write>,
    reader: Box<dyn BufRead>,
    _child: Option<Reaped>,
}

struct Reaped(Option<Child>);

impl Stream {
    /// Runs a Guardian, such as `acs serve --stdio`, as a child. It ends when its input does.
    pub fn command(mut command: Command) -> io::Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        Self::start(move || {
            let mut child = command.spawn().map_err(|cause| {
                io::Error::other(format!("{}: {cause}", command.get_program().display()))
            })?;
            let (writer, reader) =
                child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
            Ok(Connection {
                writer: Box::new(writer),
                reader: Box::new(BufReader::new(reader)),
                _child: Some(Reaped(Some(child))),
            })
        })
    }

    /// Speaks over whatever `open` gives: the Guardian's input, and its output.
    pub fn opened_by<W: Write + 'static, R: Read + 'static>(
        mut open: impl FnMut() -> io::Result<(W, R)> + Send + 'static,
    ) -> io::Result<Self> {
        Self::start(move || {
            let (writer, reader) = open()?;
            Ok(Connection {
                writer: Box::new(writer),
                reader: Box::new(BufReader::new(reader)),
                _child: None,
            })
        })
    }

    /// Connects to a Guardian's Unix socket.
    #[cfg(unix)]
    pub fn socket(path: std::path::PathBuf) -> io::Result<Self> {
        Self::opened_by(move || connect(&path).and_then(|it| Ok((it.try_clone()?, it))))
    }

    fn start(
        mut open: impl FnMut() -> io::Result<Connection> + Send + 'static,
    ) -> io::Result<Self> {
        let (jobs, queue) = mpsc::channel::<Job>();
        thread::Builder::new().name("acs-stream".to_owned()).spawn(move || {
            let mut idle = None;
            for Job { message, deadline, deliver } in queue {
                if deadline.is_some_and(|deadline| deadline < Instant::now()) {
                    deliver(Err(TransportError::Timeout));
                    continue;
                }
                deliver(exchange(&mut idle, &mut open, &frame(&message)).map(Reply::from));
            }
        })?;
        Ok(Self { jobs })
    }

    /// Queues an exchange. `deliver` is dropped uncalled if the thread has gone.
    pub(super) fn submit(
        &self,
        message: Vec<u8>,
        timeout: Duration,
        deliver: impl FnOnce(Result<Reply, TransportError>) + Send + 'static,
    ) {
        self.jobs
            .send(Job {
                message,
                deadline: Instant::now().checked_add(timeout),
                deliver: Box::new(deliver),
            })
            .ok();
    }
}

impl BlockingTransport for Stream {
    fn kind(&self) -> wire::Transport {
        wire::Transport::Stdio
    }

    fn exchange(&self, message: Vec<u8>, timeout: Duration) -> Result<Reply, TransportError> {
        let (deliver, delivered) = mpsc::channel();
        self.submit(message, timeout, move |reply| drop(deliver.send(reply)));
        delivered.recv_timeout(timeout).unwrap_or(Err(TransportError::Timeout))
    }
}

fn exchange(
    idle: &mut Option<Connection>,
    open: &mut impl FnMut() -> io::Result<Connection>,
    framed: &[u8],
) -> Result<Vec<u8>, TransportError> {
    let send =
        |mut connection: Connection| connection.writer.write_all(framed).map(|()| connection);
    // A Guardian that has restarted since the last exchange cannot have seen this message.
    let mut connection = match idle.take().map(send) {
        Some(Ok(connection)) => connection,
        _ => open().and_then(send).map_err(broken)?,
    };
    let reply = read_frame(&mut connection.reader)?;
    *idle = Some(connection);
    Ok(reply)
}

#[cfg(unix)]
pub(super) fn connect(path: &std::path::Path) -> io::Result<std::os::unix::net::UnixStream> {
    std::os::unix::net::UnixStream::connect(path)
        .map_err(|cause| io::Error::other(format!("{}: {cause}", path.display())))
}

pub(super) fn read_frame(reader: &mut impl BufRead) -> Result<Vec<u8>, TransportError> {
    let mut header = Header::default();
    let length = loop {
        let mut line = Vec::new();
        if reader
            .by_ref()
            .take(MAX_HEADER_BYTES as u64)
            .read_until(b'\n', &mut line)
            .map_err(broken)?
            == 0
        {
            return Err(broken(io::ErrorKind::UnexpectedEof.into()));
        }
        if let Some(length) =
            header.push_line(&line).map_err(|bad| TransportError::Garbled(bad.to_string()))?
        {
            break length;
        }
    };
    if length > MAX_REPLY_BYTES {
        return Err(too_long());
    }
    let mut body = vec![0; length];
    reader.read_exact(&mut body).map_err(broken)?;
    Ok(body)
}

pub(super) fn broken(cause: io::Error) -> TransportError {
    match cause.kind() {
        io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => TransportError::Timeout,
        _ => TransportError::Unreachable(cause.to_string()),
    }
}

impl Drop for Reaped {
    fn drop(&mut self) {
        // The child may take a while to finish, and no exchange should wait for that.
        if let Some(mut child) = self.0.take() {
            thread::Builder::new().spawn(move || child.wait()).ok();
        }
    }
}
