//! Telling a person how far a long run has come.

use std::io::{self, IsTerminal as _, Write as _};
use std::time::{Duration, Instant};

/// Says nothing during a short run. On a terminal it keeps to one line, which it clears at the end.
pub(super) struct Progress {
    verb: &'static str,
    last: Instant,
    needs_clearing: bool,
}

impl Progress {
    pub(super) fn of(verb: &'static str) -> Self {
        Self { verb, last: Instant::now(), needs_clearing: false }
    }

    pub(super) fn reached(&mut self, records: u64) {
        let is_terminal = io::stderr().is_terminal();
        if self.last.elapsed() >= Duration::from_millis(if is_terminal { 500 } else { 2000 }) {
            (self.last, self.needs_clearing) = (Instant::now(), is_terminal);
            write!(
                io::stderr(),
                "{records} records {}…{}",
                self.verb,
                if is_terminal { '\r' } else { '\n' }
            )
            .ok();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.needs_clearing {
            write!(io::stderr(), "\u{1b}[K").ok();
        }
    }
}
