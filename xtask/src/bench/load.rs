//! A closed-loop load. Requests are made beforehand and answers checked afterwards, so that the
//! load's own core is never the limit.

use std::fs::File;
use std::io::{self, BufRead as _, Write as _};
use std::net::SocketAddr;
use std::os::fd::{AsFd as _, OwnedFd};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use acs_core::framing::frame;
use anyhow::{Context as _, Result, ensure};
use tokio::io::{
    AsyncBufReadExt as _, AsyncRead, AsyncReadExt as _, AsyncWrite, AsyncWriteExt as _, BufReader,
};
use tokio::net::unix::pipe;
use tokio::net::{TcpStream, UnixStream};

use super::timing::Timing;
use crate::server::http_post;

/// The messages of one connection.
pub type Bodies = Vec<Vec<u8>>;
/// Each message's time and answer.
type Exchanges = Vec<(Duration, Vec<u8>)>;

/// A way to a server.
#[derive(Clone)]
pub enum Route {
    /// Each connection begins at the next server, and takes `spread` of them in turn.
    Http {
        servers: Vec<SocketAddr>,
        spread: usize,
        path: &'static str,
    },
    Socket(PathBuf),
    /// `acs serve --stdio`, which is one connection.
    Stdio(Arc<Piped>),
    /// The `embedded` example, which is handed the whole load and times it itself.
    InProcess(Arc<Piped>),
}

/// A child process that ends with its input.
pub struct Piped(Child);

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// Posts each list of bodies over a connection of its own. Gives the answers in the same order.
pub fn post(
    address: SocketAddr,
    path: &'static str,
    connections: Vec<Bodies>,
) -> Result<(Timing, Bodies)> {
    Route::http(address, path).send(connections)
}

impl Route {
    pub fn http(address: SocketAddr, path: &'static str) -> Self {
        Self::Http { servers: vec![address], spread: 1, path }
    }

    /// Sends each list of bodies over a connection of its own. Gives the answers in the same order.
    pub fn send(&self, connections: Vec<Bodies>) -> Result<(Timing, Bodies)> {
        let (elapsed, exchanges) = match self {
            Self::InProcess(program) => program.hand_over(&connections)?,
            _ => {
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
                runtime.block_on(self.drive(connections))?
            }
        };
        let (latencies, answers) = exchanges.into_iter().unzip();
        Ok((Timing::new(elapsed, latencies), answers))
    }

    async fn drive(&self, connections: Vec<Bodies>) -> Result<(Duration, Exchanges)> {
        let mut conversations = Vec::new();
        for (number, bodies) in connections.into_iter().enumerate() {
            let (streams, requests) = self.connect(number, &bodies).await?;
            conversations.push(converse(streams, requests));
        }
        let (started, mut exchanges) = (Instant::now(), Vec::new());
        for task in Vec::from_iter(conversations.into_iter().map(tokio::spawn)) {
            exchanges.extend(task.await??);
        }
        Ok((started.elapsed(), exchanges))
    }

    /// The streams that this connection takes in turn, and its bodies with their headers.
    async fn connect(
        &self,
        number: usize,
        bodies: &[Vec<u8>],
    ) -> Result<(Vec<Box<dyn Stream>>, Bodies)> {
        let mut streams: Vec<Box<dyn Stream>> = Vec::new();
        match self {
            Self::Http { servers, spread, path } => {
                let own = servers.iter().cycle().skip(number).take(*spread);
                for address in own.clone() {
                    let stream = TcpStream::connect(*address).await?;
                    stream.set_nodelay(true)?;
                    streams.push(Box::new(stream));
                }
                let requests = bodies.iter().zip(own.cycle());
                return Ok((streams, requests.map(|(it, to)| http_post(*to, path, it)).collect()));
            }
            Self::Socket(path) => streams.push(Box::new(UnixStream::connect(path).await?)),
            Self::Stdio(program) | Self::InProcess(program) => {
                let (input, output) = program.pipes()?;
                let input = pipe::Sender::from_owned_fd(input)?;
                let output = pipe::Receiver::from_owned_fd(output)?;
                streams.push(Box::new(tokio::io::join(output, input)));
            }
        }
        Ok((streams, bodies.iter().map(|body| frame(body)).collect()))
    }
}

impl Piped {
    pub fn start(command: &mut Command) -> Result<Arc<Self>> {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        Ok(Arc::new(Self(child.with_context(|| format!("cannot start {command:?}"))?)))
    }

    /// Writes a line, and reads one.
    pub fn ask(&self, line: &[u8]) -> Result<Vec<u8>> {
        let ((input, output), mut answer) = (self.pipes()?, Vec::new());
        File::from(input).write_all(&[line, b"\n".as_slice()].concat())?;
        let length = io::BufReader::new(File::from(output)).read_until(b'\n', &mut answer)?;
        ensure!(length > 0, "the program ended");
        Ok(answer)
    }

    fn hand_over(&self, connections: &[Bodies]) -> Result<(Duration, Exchanges)> {
        let array = |members: &[Vec<u8>]| [vec![b'['], members.join(&b','), vec![b']']].concat();
        let sessions = Vec::from_iter(connections.iter().map(|bodies| array(bodies)));
        let (elapsed, exchanges): (Duration, Vec<(Duration, String)>) =
            serde_json::from_slice(&self.ask(&array(&sessions))?)?;
        Ok((elapsed, exchanges.into_iter().map(|(time, it)| (time, it.into_bytes())).collect()))
    }

    /// Its input and its output.
    fn pipes(&self) -> Result<(OwnedFd, OwnedFd)> {
        let pipes = self.0.stdin.as_ref().zip(self.0.stdout.as_ref());
        let (input, output) = pipes.context("no pipes")?;
        Ok((input.as_fd().try_clone_to_owned()?, output.as_fd().try_clone_to_owned()?))
    }
}

impl Drop for Piped {
    fn drop(&mut self) {
        // Waiting closes its input first.
        self.0.wait().ok();
    }
}

/// HTTP and the streams both give an answer's length in a header.
async fn converse(streams: Vec<Box<dyn Stream>>, requests: Bodies) -> Result<Exchanges> {
    let mut streams = Vec::from_iter(streams.into_iter().map(BufReader::new));
    let mut exchanges = Vec::with_capacity(requests.len());
    for (request, turn) in requests.iter().zip((0..streams.len()).cycle()) {
        let stream = &mut streams[turn];
        let sent = Instant::now();
        stream.write_all(request).await?;
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            ensure!(stream.read_line(&mut header).await? > 0, "the server hung up");
        }
        header.make_ascii_lowercase();
        let length = header
            .lines()
            .find_map(|line| line.strip_prefix("content-length: "))
            .context("no Content-Length")?;
        let mut answer = vec![0; length.parse()?];
        stream.read_exact(&mut answer).await?;
        exchanges.push((sent.elapsed(), answer));
    }
    Ok(exchanges)
}
