//! `Content-Length` framing, which carries messages over stdio and local sockets.

/// The most bytes that a frame's header may take.
pub const MAX_HEADER_BYTES: usize = 8192;

/// Why a stream cannot be split into messages. Nothing after it can be trusted.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected a `Content-Length: N` header, then a blank line, before each message")]
pub struct BadHeader;

/// `body` with its header in front.
pub fn frame(body: &[u8]) -> Vec<u8> {
    [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
}

/// Reads one frame's header, a line at a time.
#[derive(Debug, Default)]
pub struct Header {
    length: Option<usize>,
    bytes_read: usize,
}

impl Header {
    /// Takes one line with its ending. Gives the body's length once the header is complete.
    pub fn push_line(&mut self, line: &[u8]) -> Result<Option<usize>, BadHeader> {
        self.bytes_read += line.len();
        if self.bytes_read > MAX_HEADER_BYTES || !line.ends_with(b"\n") {
            return Err(BadHeader);
        }
        let line = str::from_utf8(line).map_err(|_| BadHeader)?.trim();
        if line.is_empty() {
            // Before the length, a blank line is only what a sender put after its last body.
            return Ok(self.length);
        }
        let (name, value) = line.split_once(':').ok_or(BadHeader)?;
        if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
            return Err(BadHeader);
        }
        if name.eq_ignore_ascii_case("content-length") {
            let length = value.trim().parse().map_err(|_| BadHeader)?;
            if self.length.replace(length).is_some() {
                return Err(BadHeader);
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(header: &str) -> Result<Option<usize>, BadHeader> {
        let mut reader = Header::default();
        header.split_inclusive('\n').try_fold(None, |_, line| reader.push_line(line.as_bytes()))
    }

    #[test]
    fn headers_are_read_as_senders_write_them() {
        assert_eq!(read("Content-Length: 12\r\n\r\n"), Ok(Some(12)));
        assert_eq!(read("\ncontent-length:7\nContent-Type: text/json\n\n"), Ok(Some(7)));
    }

    #[test]
    fn unframed_or_ambiguous_input_is_refused() {
        assert_eq!(read("{\"jsonrpc\":\"2.0\"}\n"), Err(BadHeader));
        assert_eq!(read("Content-Length: -1\r\n\r\n"), Err(BadHeader));
        assert_eq!(read("Content-Length: 1\r\nContent-Length: 2\r\n\r\n"), Err(BadHeader));
        assert_eq!(read(&"X: y\r\n".repeat(2000)), Err(BadHeader));
    }
}
