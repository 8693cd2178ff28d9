//! What tracing costs. The Guardian has one core, so all the work of its sinks counts.

use std::io::{self, BufRead as _, BufReader, Read as _, Write as _};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use serde_json::Value;

use super::timing::median;
use super::traffic::Session;
use super::{Bench, CONNECTIONS};
use crate::server::Acs;

const MAX_COST: f64 = 0.15;
/// More and shorter rounds, because the differences are smaller than the machine's drift.
const ROUNDS: usize = 9;
const EACH: usize = 160;
const NO_FILES: &str = "[trace]\nfiles = false";

impl Bench {
    pub(super) fn tracing(&self) -> Result<()> {
        let bind = || TcpListener::bind("127.0.0.1:0");
        // Nothing ever reads what is sent to the last.
        let (alone, beside, hung) = (bind()?, bind()?, bind()?);
        let start = |settings, collector: Option<&TcpListener>| {
            let address = collector.map(TcpListener::local_addr).transpose()?;
            let url = address.map(|address| format!("http://{address}")).unwrap_or_default();
            let variables = [("OTEL_EXPORTER_OTLP_ENDPOINT", url.as_str())];
            self.on_server_core(|| {
                Acs::start_with(&self.acs, Some(&self.policy), settings, &variables)
            })
        };
        let guardians = [
            ("off", start(NO_FILES, None)?),
            ("files, the default", start("", None)?),
            ("OTLP", start(NO_FILES, Some(&alone))?),
            ("files and OTLP", start("", Some(&beside))?),
            ("files and a hung collector", start("", Some(&hung))?),
        ];
        let received = [alone, beside].map(collect);

        let rate = |(_, guardian): &(_, Acs)| {
            let sessions = Session::open_many(guardian, CONNECTIONS)?;
            Ok(self.traffic.to_acs(&sessions, EACH, true)?.per_second())
        };
        let rounds = (0..=ROUNDS).map(|_| guardians.iter().map(rate).collect());
        // The first round only warms up.
        let rounds = &rounds.collect::<Result<Vec<Vec<f64>>>>()?[1..];
        thread::sleep(Duration::from_secs(1));

        println!("Tracing, median of {ROUNDS} rounds of {} requests", CONNECTIONS * EACH);
        let (mut worst, mut drops) = (0.0_f64, Vec::new());
        for (at, (name, guardian)) in guardians.iter().enumerate() {
            let rate = median(rounds.iter().map(|round| round[at]));
            let cost = 1.0 - median(rounds.iter().map(|round| round[at] / round[0]));
            let dropped = dropped_events(guardian)?;
            println!(
                "  {name:<28}{rate:>7.0} requests/s   costs {:>4.1}%   {dropped} dropped",
                cost * 100.0
            );
            worst = worst.max(cost);
            drops.push(dropped);
        }
        let sent = (ROUNDS + 1) * CONNECTIONS * EACH;
        let all_arrived =
            received.iter().all(|bodies| bodies.try_iter().map(calls_in).sum::<usize>() == sent);
        ensure!(
            all_arrived && matches!(drops[..], [0, 0, 0, 0, (1..)]),
            "events are unaccounted for"
        );
        ensure!(worst <= MAX_COST, "tracing cost over {}% of throughput", MAX_COST * 100.0);
        Ok(())
    }
}

/// Takes OTLP over HTTP. It shares the load's core, so the bodies are read afterwards.
fn collect(listener: TcpListener) -> Receiver<Vec<u8>> {
    let (keep, bodies) = mpsc::channel();
    thread::spawn(move || {
        listener.incoming().flatten().for_each(|stream| drop(converse(&stream, &keep)));
    });
    bodies
}

fn calls_in(body: Vec<u8>) -> usize {
    String::from_utf8_lossy(&body).matches("gen_ai.tool.call.id").count()
}

fn converse(mut stream: &TcpStream, keep: &Sender<Vec<u8>>) -> Result<()> {
    let mut reader = BufReader::new(stream);
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") && reader.read_line(&mut head)? > 0 {}
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.context("it hung up")?.parse()?];
        reader.read_exact(&mut body)?;
        stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n")?;
        keep.send(body)?;
    }
}

fn dropped_events(guardian: &Acs) -> Result<u64> {
    let mut stream = TcpStream::connect(guardian.server.address)?;
    stream.write_all(b"GET /healthz HTTP/1.0\r\n\r\n")?;
    let answer = io::read_to_string(stream)?;
    let health: Value = serde_json::from_str(answer.lines().last().unwrap_or_default())?;
    health["dropped_events"].as_u64().context("no count of dropped events")
}
