//! A server that is the proxy's child, for a client on the proxy's own standard input and output.

mod group;
pub(super) mod lines;

use std::io::{self, BufReader};
use std::path::Path;
use std::pin::pin;
use std::process::{ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use acs_core::wire::{EndReason, Hash};
use parking_lot::Mutex;
use rustix::process::Signal;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use self::group::Group;
use super::message::Message;
use super::relay::{Lane, Outcome, Relay, Side};
use super::tools::Origin;
use super::{Proxy, run, stop_signal};

/// How long a server has to finish once the client's input has ended.
pub(super) const GRACE: Duration = Duration::from_secs(5);
/// How long it has after a signal.
const SHORT_GRACE: Duration = Duration::from_secs(1);
const MAX_QUEUED_REFUSALS: usize = 1024;

/// The server's input, until that is closed.
type Inlet = Arc<Mutex<Option<ChildStdin>>>;

impl Proxy {
    /// Runs `server`, and relays between it and this process's standard input and output. The server
    /// and all that it starts end with the proxy. Gives its status if it ended first.
    pub fn over_stdio(self, mut server: Command) -> io::Result<Option<ExitStatus>> {
        let limit = self.max_message_bytes;
        let relay = Relay::new(&Arc::new(self), origin(&server));
        let status = run(supervise(&mut server, &relay, limit))?;
        let has_failed = status.is_some_and(|status| !status.success());
        relay.end(if has_failed { EndReason::Error } else { EndReason::Completed });
        Ok(status)
    }
}

async fn supervise(
    server: &mut Command,
    relay: &Arc<Relay>,
    limit: usize,
) -> io::Result<Option<ExitStatus>> {
    let mut stopped = pin!(stop_signal()?);
    let group = Group::new()?;
    let mut child =
        group.spawn(server.stdin(Stdio::piped()).stdout(Stdio::piped())).map_err(|cause| {
            io::Error::other(format!("cannot run {}: {cause}", server.get_program().display()))
        })?;
    let output = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
    let inlet = Arc::new(Mutex::new(child.stdin.take()));
    let (upward, downward) =
        ((Arc::clone(relay), Arc::clone(&inlet)), (Arc::clone(relay), Arc::clone(&inlet)));
    let asked = Task::start(move || from_client(&upward.0, &upward.1, limit))?;
    let answered = Task::start(move || from_server(&downward.0, downward.1, output, limit).ok())?;
    let exited = Task::start(move || child.wait().ok())?;

    let grace = tokio::select! {
        biased;
        () = &mut stopped => Some(SHORT_GRACE),
        _ = asked.end() => Some(GRACE),
        () = async { lines::hang_up().await; sleep(GRACE).await } => Some(SHORT_GRACE),
        _ = exited.end() => None,
        _ = answered.end() => None,
    };
    // A write that the server does not read holds the lock, and only the signal below helps then.
    drop(inlet.try_lock().map(|mut input| input.take()));
    let patience = timeout(grace.unwrap_or(SHORT_GRACE), exited.end());
    tokio::select! {
        _ = patience => {}
        () = stopped, if grace == Some(GRACE) => {}
    }
    group.signal(Signal::TERM);
    timeout(SHORT_GRACE, async { (exited.end().await, answered.end().await) }).await.ok();
    drop(group);
    // What the server wrote last may still be with the Guardian.
    timeout(GRACE, answered.end()).await.ok();
    let status = timeout(SHORT_GRACE, exited.end()).await.ok().flatten().flatten();
    Ok(status.filter(|_| grace.is_none()))
}

fn from_client(relay: &Relay, inlet: &Inlet, limit: usize) {
    for incoming in relay.attribute(Side::Client, lines::read(io::stdin().lock(), limit)) {
        let back = match relay.pass(Side::Client, Lane::Shared, incoming) {
            Outcome::Onward(message) => {
                // Once the server has answered, this would wait until that has been judged.
                let notice = relay.notice();
                to_server(inlet, message);
                notice
            }
            Outcome::Back(message) => Some(message),
            Outcome::Dropped(_) => None,
        };
        if back.is_some_and(|message| lines::write(io::stdout().lock(), message).is_err()) {
            return;
        }
    }
}

fn from_server(relay: &Relay, inlet: Inlet, output: ChildStdout, limit: usize) -> io::Result<()> {
    // A server may read no more until its output is taken, so this thread must never wait to write.
    let (refusals, queued) = mpsc::sync_channel(MAX_QUEUED_REFUSALS);
    thread::Builder::new()
        .spawn(move || queued.into_iter().for_each(|it| to_server(&inlet, it)))?;
    for incoming in relay.attribute(Side::Server, lines::read(BufReader::new(output), limit)) {
        match relay.pass(Side::Server, Lane::Shared, incoming) {
            Outcome::Onward(message) => lines::write(io::stdout().lock(), message)?,
            Outcome::Back(refusal) => drop(refusals.try_send(refusal)),
            Outcome::Dropped(_) => {}
        }
    }
    Ok(())
}

/// A server that cannot be written to has ended, which is seen where it is waited for.
fn to_server(inlet: &Inlet, message: Message) {
    inlet.lock().as_mut().map(|input| lines::write(input, message));
}

fn origin(server: &Command) -> Origin {
    let words = [server.get_program()].into_iter().chain(server.get_args());
    let line = words.map(|word| word.as_encoded_bytes()).collect::<Vec<_>>().join(&0);
    let program = Path::new(server.get_program()).file_name().unwrap_or_default().to_string_lossy();
    let name = program.replace(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c), "_");
    Origin { identity: Hash::of(&line), endpoint: format!("stdio:{name}"), name }
}

/// A thread whose end can be awaited, any number of times.
struct Task<T>(watch::Receiver<Option<T>>);

impl<T: Copy + Send + Sync + 'static> Task<T> {
    fn start(work: impl FnOnce() -> T + Send + 'static) -> io::Result<Self> {
        let (done, outcome) = watch::channel(None);
        thread::Builder::new().spawn(move || done.send(Some(work())).ok())?;
        Ok(Self(outcome))
    }

    async fn end(&self) -> Option<T> {
        *self.0.clone().wait_for(Option::is_some).await.ok()?
    }
}
