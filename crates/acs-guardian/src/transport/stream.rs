//! A byte stream with `Content-Length` framing, such as stdio.

use std::io;

use acs_core::framing::{Header, MAX_HEADER_BYTES, frame};
use acs_core::wire::Transport;
use tokio::io::{
    AsyncBufRead, AsyncBufReadExt as _, AsyncRead, AsyncReadExt as _, AsyncWrite,
    AsyncWriteExt as _, BufReader,
};

use super::Shutdown;
use crate::{Guardian, pipeline};

enum Frame {
    Message(Vec<u8>),
    /// A message past the limit, of this length, which has not been read.
    TooLarge(u64),
    End,
}

/// Answers each message on `input`, in order, until it ends. A broken header is answered and
/// then ends the stream with an error, since the next message cannot be found.
pub async fn serve(
    guardian: Guardian,
    input: impl AsyncRead + Unpin,
    mut output: impl AsyncWrite + Unpin,
    shutdown: Shutdown,
) -> io::Result<()> {
    guardian.start_upkeep();
    let mut input = BufReader::new(input);
    let mut send = async |answer: Vec<u8>| {
        output.write_all(&frame(&answer)).await?;
        output.flush().await
    };
    loop {
        let next = tokio::select! {
            biased;
            () = shutdown.signalled() => return Ok(()),
            next = read(&mut input, guardian.0.settings.limits.message_bytes) => next,
        };
        match next {
            Ok(Frame::Message(message)) => {
                send(guardian.handle_over(message, &[Transport::Stdio]).await).await?
            }
            Ok(Frame::TooLarge(length)) => {
                send(pipeline::too_large(&guardian.0)).await?;
                let (mut unread, mut nowhere) = ((&mut input).take(length), tokio::io::sink());
                tokio::select! {
                    () = shutdown.signalled() => return Ok(()),
                    skipped = tokio::io::copy_buf(&mut unread, &mut nowhere) => skipped?,
                };
            }
            Ok(Frame::End) => return Ok(()),
            Err(error) => {
                send(pipeline::refusal(&guardian.0, "bad_frame", error.to_string())).await?;
                return Err(error);
            }
        }
    }
}

async fn read(input: &mut (impl AsyncBufRead + Unpin), limit: usize) -> io::Result<Frame> {
    let mut header = Header::default();
    let length = loop {
        let mut line = Vec::new();
        if (&mut *input).take(MAX_HEADER_BYTES as u64).read_until(b'\n', &mut line).await? == 0 {
            return Ok(Frame::End);
        }
        if let Some(length) = header
            .push_line(&line)
            .map_err(|bad| io::Error::new(io::ErrorKind::InvalidData, bad))?
        {
            break length;
        }
    };
    if length > limit {
        return Ok(Frame::TooLarge(length as u64));
    }
    let mut message = vec![0; length];
    input.read_exact(&mut message).await.map_err(|cause| {
        io::Error::new(
            cause.kind(),
            format!("the message is shorter than its Content-Length: {cause}"),
        )
    })?;
    Ok(Frame::Message(message))
}
