//! The output of a command whose exit status says what it found.
//!
//! A closed pipe ends any other command as a success, since its reader has seen enough. Here that
//! would turn a failure into a success.

use std::io::{self, ErrorKind, StdoutLock, Write};

/// Standard output, which goes on taking text once its reader has gone.
pub(super) fn output() -> impl Write {
    Output(io::stdout().lock())
}

struct Output(StdoutLock<'static>);

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        or_if_closed(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        or_if_closed(self.0.flush(), ())
    }
}

fn or_if_closed<T>(outcome: io::Result<T>, instead: T) -> io::Result<T> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(instead),
        outcome => outcome,
    }
}
