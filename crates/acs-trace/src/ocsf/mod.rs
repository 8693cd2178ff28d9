//! Events in the Open Cybersecurity Schema Framework, version 1.9.0.

mod activity;
mod base;
#[cfg(feature = "ocsf-http")]
mod collector;
#[cfg(feature = "ocsf-files")]
mod files;
mod finding;
mod unmapped;

use std::io::{self, Write};

pub(crate) use base::Class;
#[cfg(feature = "ocsf-http")]
pub use collector::Collector;
#[cfg(feature = "ocsf-files")]
pub use files::{Files, Rotation};

use crate::{Error, Event, Format, Sink};

/// Writes JSON Lines to a stream.
#[derive(Debug)]
pub struct Writer<W>(pub W);

impl<W: Write + Send> Sink for Writer<W> {
    fn name(&self) -> &'static str {
        "ocsf"
    }

    fn format(&self) -> Format {
        Format::Ocsf
    }

    fn send(&mut self, events: &[Event<'_>]) -> Result<(), Error> {
        Ok(self.0.write_all(&json_lines(events)?).and_then(|()| self.0.flush())?)
    }
}

/// The events as JSON Lines: a line for each step, then a finding unless it was simply allowed
/// or was an operator's.
pub fn json_lines(events: &[Event<'_>]) -> io::Result<Vec<u8>> {
    let mut lines = Vec::with_capacity(events.len() * 1280);
    for event in events {
        let finding = finding::of(event);
        serde_json::to_writer(&mut lines, &activity::of(event, finding.is_none()))?;
        lines.push(b'\n');
        if let Some(finding) = finding {
            serde_json::to_writer(&mut lines, &finding)?;
            lines.push(b'\n');
        }
    }
    Ok(lines)
}
