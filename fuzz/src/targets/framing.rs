//! Any bytes on a Guardian's standard input, and as an MCP server's event stream. What is made of
//! them does not depend on how they are split, and a framed message gets exactly one answer.

use std::io::{self, BufRead as _};

use acs_core::framing::{Header, frame};
use acs_guardian::transport::{Shutdown, stream};
use acs_hosts::mcp::fuzzing::events;
use serde_json::Value;
use tokio::io::AsyncWriteExt as _;

use super::envelope::GENUINE;
use crate::Target;
use crate::stage::Stage;

pub(super) const TARGET: Target =
    Target { name: "framing", check, seeds, vocabulary: "crates/acs-core/src/framing.rs" };

const AT_ONCE: usize = 1 << 20;
/// Low enough for the fuzzer to pass it.
const EVENT_BYTES: usize = 64;

fn check(input: &[u8]) {
    let piece = 1 + input.len() % 13;
    assert_eq!(serve(input, piece), serve(input, AT_ONCE));
    let (answers, failure) = serve(&frame(input), AT_ONCE);
    assert_eq!((answers.len(), failure), (1, None));
    assert_eq!(events(input.chunks(piece), EVENT_BYTES), events([input], EVENT_BYTES));
}

/// Each answer's id and error code, since the rest may tell the time, and why the stream broke.
fn serve(input: &[u8], piece: usize) -> (Vec<[Value; 2]>, Option<io::ErrorKind>) {
    let (stage, mut output) = (Stage::shared(), Vec::new());
    let (mut sender, receiver) = tokio::io::duplex(piece);
    let send = async move { sender.write_all(input).await };
    let serve = stream::serve(stage.guardian.clone(), receiver, &mut output, Shutdown::default());
    let (_, outcome) = stage.runtime.block_on(async { tokio::join!(send, serve) });

    let (mut rest, mut header, mut answers) = (output.as_slice(), Header::default(), Vec::new());
    while !rest.is_empty() {
        let mut line = Vec::new();
        rest.read_until(b'\n', &mut line).unwrap();
        if let Some(length) = header.push_line(&line).unwrap() {
            let answer: Value = serde_json::from_slice(&rest[..length]).unwrap();
            answers.push([answer["id"].clone(), answer["error"]["code"].clone()]);
            (rest, header) = (&rest[length..], Header::default());
        }
    }
    (answers, outcome.err().map(|error| error.kind()))
}

fn seeds() -> Vec<Vec<u8>> {
    let request = frame(GENUINE[0].to_string().as_bytes());
    let written = [
        "\ncontent-length:2\nContent-Type: text/json\n\n{}\r\n",
        "Content-Length: 99999999\r\n\r\n{}",
        "\u{feff}id: 1\r\ndata: {}\r\n\r\n: alive\n\nevent: message\rdata: a\rdata:b\rretry: 5\r\r",
    ];
    let framed = [[request, frame(b"[1]")].concat(), frame(b"")];
    written.map(Vec::from).into_iter().chain(framed).collect()
}
