//! The same steps over each transport, on few connections and on many.

use std::process::Stdio;

use anyhow::Result;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::load::{Piped, Route};
use super::timing::in_turns;
use super::traffic::Session;
use super::{Bench, CONNECTIONS, ROUNDS};

impl Bench {
    pub(super) fn transports(&self) -> Result<()> {
        // The usual soft limit is too close to a thousand files.
        let maximum = getrlimit(Resource::Nofile).maximum;
        setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum })?;
        let guardian = self.guardian(None)?;
        let mut serve = guardian.command(&["serve", "--stdio", "--store"]);
        serve.arg(guardian.home().join("stdio.db")).stderr(Stdio::null());
        let stdio = Route::Stdio(self.on_server_core(|| Piped::start(&mut serve))?);
        let http = Route::http(guardian.server.address, "/acs");
        let socket = Route::Socket(guardian.home().join("data/acs.sock"));
        let key = guardian.key()?;

        println!("Each transport, with the built-in pack, median of {ROUNDS} rounds");
        for (connections, each) in [(1, 600), (CONNECTIONS, 100), (1000, 5)] {
            let open = |route: &Route| Session::open(route, &key, connections, None);
            let send = |sessions: &[Session], each| self.traffic.to_acs(sessions, each, false);
            let (by_http, by_socket) = (open(&http)?, open(&socket)?);
            let over_http = |each: usize| send(&by_http, each);
            let over_socket = |each: usize| send(&by_socket, each);
            let figures = if connections == 1 {
                let by_stdio = open(&stdio)?;
                in_turns(each, [&over_http, &over_socket, &|each| send(&by_stdio, each)])?.to_vec()
            } else {
                in_turns(each, [&over_http, &over_socket])?.to_vec()
            };
            for (name, figures) in ["HTTP", "the socket", "stdio"].iter().zip(figures) {
                println!("  {connections:>4} connection(s)  {name:<12}{figures}");
            }
        }
        Ok(())
    }
}
