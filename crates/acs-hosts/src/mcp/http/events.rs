//! Server-sent events. Each is written anew, so that a client finds no data that was not judged.

use std::collections::VecDeque;

#[derive(Debug, Default, PartialEq)]
pub(in crate::mcp) struct Event {
    pub(super) id: Option<String>,
    pub(super) retry_ms: Option<u64>,
    /// Empty in an event that only gives an id, or keeps the connection alive.
    pub(super) data: Vec<u8>,
    pub(super) is_too_long: bool,
}

pub(in crate::mcp) struct Parser {
    limit: usize,
    line: Vec<u8>,
    event: Event,
    /// The event is of a type that carries no message.
    is_foreign: bool,
    is_after_return: bool,
    ready: VecDeque<Event>,
}

impl Parser {
    pub(in crate::mcp) fn new(limit: usize) -> Self {
        Self {
            limit,
            line: Vec::new(),
            event: Event::default(),
            is_foreign: false,
            is_after_return: false,
            ready: VecDeque::new(),
        }
    }

    pub(in crate::mcp) fn push(&mut self, chunk: &[u8]) {
        for piece in chunk.split_inclusive(|byte| matches!(byte, b'\r' | b'\n')) {
            let was_after_return =
                std::mem::replace(&mut self.is_after_return, piece.ends_with(b"\r"));
            let (text, ends_line) = match piece {
                b"\n" if was_after_return => continue,
                [text @ .., b'\r' | b'\n'] => (text, true),
                text => (text, false),
            };
            let length = self.event.data.len() + self.line.len() + text.len();
            self.event.is_too_long |= length > self.limit.saturating_add("data: ".len());
            // Past the limit, it only matters whether a line is empty.
            let room =
                if self.event.is_too_long { usize::from(self.line.is_empty()) } else { text.len() };
            self.line.extend(text.iter().take(room));
            if ends_line {
                let line = std::mem::take(&mut self.line);
                self.read(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line));
            }
        }
    }

    pub(in crate::mcp) fn next(&mut self) -> Option<Event> {
        self.ready.pop_front()
    }

    fn read(&mut self, line: &[u8]) {
        let mut parts = line.splitn(2, |&byte| byte == b':');
        let (field, value) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let value = value.strip_prefix(b" ").unwrap_or(value);
        let text = || String::from_utf8_lossy(value);
        match field {
            _ if line.is_empty() => {
                let mut event = std::mem::take(&mut self.event);
                if std::mem::take(&mut self.is_foreign) || event.data.trim_ascii().is_empty() {
                    event.data.clear();
                }
                self.ready.push_back(event);
            }
            _ if self.event.is_too_long => {}
            b"" => self.ready.push_back(Event::default()),
            b"data" => self.event.data.extend([value, b"\n"].concat()),
            b"event" => self.is_foreign = !matches!(value, b"" | b"message"),
            b"id" => self.event.id = Some(text().into_owned()),
            b"retry" => self.event.retry_ms = text().parse().ok(),
            _ => {}
        }
    }
}

/// An event with the id and the retry time of `event`, and a message in one line.
pub(super) fn write(event: &Event, message: Option<String>) -> String {
    let id = event.id.as_ref().map(|id| format!("id: {id}\n"));
    let retry = event.retry_ms.map(|time| format!("retry: {time}\n"));
    let data = match message {
        Some(message) => format!("event: message\ndata: {message}\n"),
        // Some clients take note of an id only if there is a data field.
        None if id.is_some() => "data: \n".to_owned(),
        None => ":\n".to_owned(),
    };
    id.into_iter().chain(retry).chain([data, "\n".to_owned()]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_the_same_wherever_the_chunks_end() {
        let long = "x".repeat(40);
        let stream = format!(
            "\u{feff}id: 1\r\ndata:\r\n\r\ndata: a\rdata:b\rretry: 5\r\r\
             event: endpoint\ndata: /x\n\ndata: {long}\ndata: y\n\n: alive\ndata: c\n\ndata: torn"
        );
        let data = |text: &str| Event { data: text.into(), ..Event::default() };
        let expected = [
            Event { id: Some("1".into()), ..data("") },
            Event { retry_ms: Some(5), ..data("a\nb\n") },
            data(""),
            Event { is_too_long: true, ..data("") },
            data(""),
            data("c\n"),
        ];
        for size in 1..=stream.len() {
            let mut parser = Parser::new(20);
            stream.as_bytes().chunks(size).for_each(|chunk| parser.push(chunk));
            assert_eq!(parser.ready, expected, "in chunks of {size}");
        }
    }
}
