//! A closed-loop HTTP load. Requests are made beforehand and answers checked afterwards, so that
//! the load's own core is never the limit.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use tokio::io::{AsyncBufReadExt as _, AsyncReadExt as _, AsyncWriteExt as _, BufReader};
use tokio::net::TcpStream;

use crate::server::http_post;

pub struct Timing {
    elapsed: Duration,
    /// Sorted.
    latencies: Vec<Duration>,
}

impl Timing {
    pub fn per_second(&self) -> f64 {
        self.latencies.len() as f64 / self.elapsed.as_secs_f64()
    }

    pub fn slowest(&self) -> Duration {
        self.latencies.last().copied().unwrap_or_default()
    }

    pub fn micros_at(&self, percent: usize) -> f64 {
        self.latencies[self.latencies.len() * percent / 100].as_secs_f64() * 1e6
    }
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Posts each list of bodies over a connection of its own. Gives the answers in the same order.
pub fn post(
    address: SocketAddr,
    path: &str,
    connections: Vec<Vec<Vec<u8>>>,
) -> Result<(Timing, Vec<Vec<u8>>)> {
    post_along(path, connections.into_iter().map(|bodies| (vec![address], bodies)).collect())
}

/// The same, with each list's bodies going to its own servers in turn.
pub fn post_along(
    path: &str,
    connections: Vec<(Vec<SocketAddr>, Vec<Vec<u8>>)>,
) -> Result<(Timing, Vec<Vec<u8>>)> {
    let with_header = |(body, to): (Vec<u8>, &SocketAddr)| http_post(*to, path, &body);
    let connections: Vec<(_, Vec<_>)> = connections
        .into_iter()
        .map(|(route, bodies)| {
            let requests = bodies.into_iter().zip(route.iter().cycle()).map(with_header).collect();
            (route, requests)
        })
        .collect();
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let started = Instant::now();
        let tasks: Vec<_> = connections
            .into_iter()
            .map(|(route, requests)| tokio::spawn(converse(route, requests)))
            .collect();
        let mut exchanges = Vec::new();
        for task in tasks {
            exchanges.extend(task.await??);
        }
        let elapsed = started.elapsed();
        let (mut latencies, answers): (Vec<_>, _) = exchanges.into_iter().unzip();
        latencies.sort();
        Ok((Timing { elapsed, latencies }, answers))
    })
}

async fn converse(
    route: Vec<SocketAddr>,
    requests: Vec<Vec<u8>>,
) -> Result<Vec<(Duration, Vec<u8>)>> {
    let mut streams = Vec::new();
    for address in &route {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        streams.push(BufReader::new(stream));
    }
    let mut exchanges = Vec::with_capacity(requests.len());
    for (number, request) in requests.iter().enumerate() {
        let stream = &mut streams[number % route.len()];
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
