//! MCP's stdio framing: one message a line.

use std::io::{self, BufRead, Read, Write};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::mcp::message::{Incoming, Message, too_long};
use crate::mcp::unreadable::Unreadable;

/// The id of a message is looked for in this many times the limit.
const SKIMMED: u64 = 16;
const HANG_UP_INTERVAL: Duration = Duration::from_secs(1);

/// The messages on a stream, until it ends or breaks.
pub(in crate::mcp) fn read(
    mut input: impl BufRead,
    limit: usize,
) -> impl Iterator<Item = Incoming> {
    std::iter::from_fn(move || {
        loop {
            let mut line = Vec::new();
            let mut bounded = input.by_ref().take((limit as u64).saturating_add(1));
            match bounded.read_until(b'\n', &mut line).ok().filter(|&length| length > 0)? {
                length if length > limit && !line.ends_with(b"\n") => {
                    let mut rest = RestOfLine { input: &mut input, has_ended: false };
                    let skimmed = rest.by_ref().take((limit as u64).saturating_mul(SKIMMED));
                    let whole = io::BufReader::new(line.as_slice().chain(skimmed));
                    let unreadable = Unreadable::skim(too_long(limit), whole);
                    io::copy(&mut rest, &mut io::sink()).ok()?;
                    return Some(Err(unreadable));
                }
                _ if line.trim_ascii().is_empty() => {}
                _ => return Some(Message::parse(&line)),
            }
        }
    })
}

pub(in crate::mcp) fn write(mut output: impl Write, message: Message) -> io::Result<()> {
    output.write_all((message.into_text() + "\n").as_bytes())?;
    output.flush()
}

/// Waits until the client has closed this process's input. The thread that reads it cannot tell,
/// while it waits for a server that takes nothing more.
pub(in crate::mcp) async fn hang_up() {
    let input = io::stdin();
    loop {
        tokio::time::sleep(HANG_UP_INTERVAL).await;
        let mut watched = [PollFd::new(&input, PollFlags::HUP)];
        let polled = poll(&mut watched, Some(&Timespec::default()));
        if polled.is_ok() && watched.iter().any(|it| it.revents().contains(PollFlags::HUP)) {
            return;
        }
    }
}

struct RestOfLine<R> {
    input: R,
    has_ended: bool,
}

impl<R: BufRead> Read for RestOfLine<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.has_ended {
            return Ok(0);
        }
        let available = self.input.fill_buf()?;
        let mut line = available.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        let is_last = line.ends_with(b"\n");
        let length = line.read(buffer)?;
        self.has_ended = is_last && line.is_empty();
        self.input.consume(length);
        Ok(length)
    }
}
