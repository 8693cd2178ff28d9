//! Clients that send slowly, fall silent or vanish, beside sessions that work.

use std::io::{ErrorKind, Read as _, Write as _};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::LULL;
use crate::agent::{Agent, brief};
use crate::crowd::Crowd;
use crate::server::http_post;

const SETTINGS: &str =
    "[guardian.limits]\nconnections = 128\nread_timeout_ms = 1000\nidle_timeout_ms = 1000";
/// More than the port takes.
const LOITERERS: usize = 300;
const VANISHERS: u32 = 200;
/// Well past those timeouts.
const PATIENCE: Duration = Duration::from_secs(20);

pub fn check(acs: &Path) -> Result<String> {
    let guardian = super::guardian(acs, SETTINGS)?;
    let (crowd, address) = (Crowd::at(&guardian)?, guardian.server.address);
    let agent = Agent::greet(guardian.key()?, address)?;
    crowd.work_during(|| {
        let request = http_post(address, "/acs", &agent.sign(&agent.call("read", 0)));
        loiter(address, &request)?;
        dribble(address, &request)?;
        vanish(address, &agent, &crowd)?;
        crowd.await_decisions(LULL)
    })?;
    let seen = crowd.seen();
    ensure!(
        seen.silences.is_empty() && seen.failures.is_empty(),
        "another session got no decision"
    );
    seen.audit(&guardian)?;
    Ok(format!(
        "{LOITERERS} silent connections and a slow one were cut off, and {VANISHERS} clients vanished; every other step was decided, and {} are on a record that verifies",
        seen.heads.len()
    ))
}

/// Each stops before its header, within it, within its body, or after the whole request.
fn loiter(address: SocketAddr, request: &[u8]) -> Result<()> {
    let ends = [0, 20, request.len() - 20].into_iter().cycle().take(LOITERERS - 1);
    let streams = ends.chain([request.len()]).map(|end| {
        // In a flood, a client that has only just connected would be the oldest and give way.
        sleep(Duration::from_millis(2));
        send(address, &request[..end])
    });
    for mut stream in streams.collect::<Result<Vec<_>>>()? {
        let outcome = stream.read_to_end(&mut Vec::new()).map_err(|error| error.kind());
        ensure!(
            matches!(outcome, Ok(_) | Err(ErrorKind::ConnectionReset)),
            "a connection stays open"
        );
    }
    Ok(())
}

/// A byte now and then must not buy more time.
fn dribble(address: SocketAddr, request: &[u8]) -> Result<()> {
    let (start, rest) = request.split_at(request.len() - 200);
    let mut stream = send(address, start)?;
    let is_cut_off = rest.iter().any(|&byte| {
        sleep(PATIENCE / 200);
        stream.write_all(&[byte]).is_err()
    });
    ensure!(is_cut_off, "a body may take for ever");
    Ok(())
}

/// Each request is then sent again. One that was cut short must have left no trace.
fn vanish(address: SocketAddr, agent: &Agent, crowd: &Crowd) -> Result<()> {
    for number in 1..=VANISHERS {
        let (request, is_whole) = (agent.call("read", number), number.is_multiple_of(2));
        let bytes = http_post(address, "/acs", &agent.sign(&request));
        let stream = send(address, &bytes[..bytes.len() - usize::from(!is_whole)])?;
        sleep(Duration::from_micros(number.into()) * 5);
        drop(stream);
        let answer = agent.answer(address, &request)?;
        ensure!(is_whole || brief(&answer) == "allow", "half a request counted: {answer}");
        crowd.seen().note(&request, Some(answer))?;
    }
    Ok(())
}

fn send(address: SocketAddr, bytes: &[u8]) -> Result<TcpStream> {
    let mut stream = TcpStream::connect(address)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.write_all(bytes)?;
    Ok(stream)
}
