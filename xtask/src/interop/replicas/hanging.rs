//! Connections that go silent without closing, so that a Guardian cannot know what became of a commit.

use std::io::{Read as _, Write as _};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::Site;
use crate::agent::brief;
use crate::places;
use crate::postgres::Postgres;
use crate::server::eventually;

/// Attempts at catching a step's own commit, since a Guardian has others to make.
const ATTEMPTS: usize = 3;

pub fn check(postgres: &Postgres, site: &Site) -> Result<()> {
    let (listener, era) = (TcpListener::bind("127.0.0.1:0")?, Arc::new(AtomicU32::new(0)));
    let [direct, relayed] =
        [postgres.address, listener.local_addr()?].map(|it| format!(":{}/", it.port()));
    let (database, relays_era) = (postgres.address, Arc::clone(&era));
    thread::spawn(move || relay(&listener, database, &relays_era));
    let replica = site.origin.replica(&site.url.replace(&direct, &relayed))?;
    let address = replica.server.address;

    for _ in 0..ATTEMPTS {
        let agent = site.agent(&replica)?;
        era.fetch_add(1, Ordering::SeqCst);
        let denial = agent.expect(address, "read", "deny store_failure")?;
        eventually("the Guardian gets over its connections", || {
            Ok(brief(&agent.answer(address, &agent.call("read", 0))?) == "allow")
        })?;
        let log = replica.run(&["log", "--json", "--session", &agent.session], b"")?;
        let is_its = |record: &Value| record["request_id"] == denial["request_id"];
        let records = places::json_lines(&log)?.into_iter().filter(is_its);
        let told = Vec::from_iter(records.map(|record| brief(&record["verdict"])));
        if !told.is_empty() {
            ensure!(told == ["allow", "deny store_failure"], "its records say {told:?}");
            return Ok(());
        }
    }
    anyhow::bail!("no commit was left in doubt")
}

/// A connection from an earlier era still carries requests, and loses every answer.
fn relay(listener: &TcpListener, database: SocketAddr, era: &Arc<AtomicU32>) -> Result<()> {
    for guardian in listener.incoming() {
        let (guardian, server) = (guardian?, TcpStream::connect(database)?);
        let (era, own) = (Arc::clone(era), era.load(Ordering::SeqCst));
        carry(guardian.try_clone()?, server.try_clone()?, || true);
        carry(server, guardian, move || era.load(Ordering::SeqCst) == own);
    }
    Ok(())
}

fn carry(mut from: TcpStream, mut to: TcpStream, passes: impl Fn() -> bool + Send + 'static) {
    thread::spawn(move || {
        let mut buffer = [0; 1 << 14];
        to.set_nodelay(true).ok();
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            if passes() && to.write_all(&buffer[..length]).is_err() {
                break;
            }
        }
        to.shutdown(std::net::Shutdown::Both).ok();
    });
}
