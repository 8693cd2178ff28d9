//! The bounds that keep hostile input from costing more than linear time or a small stack.

/// Levels of commands, quotes, expansions, wrappers and calls within each other.
pub(super) const MAX_DEPTH: usize = 48;
/// Words, operators and expansions, over all the scripts in one call.
const BASE_TOKENS: usize = 200_000;
/// Commands followed, counting each round of a loop and each way of reaching them.
const BASE_STEPS: usize = 50_000;
/// A long call has one more of each for every two bytes, up to this size.
const MAX_COUNTED_BYTES: usize = 2 << 20;
/// Bytes of expanded text: this many, and `BYTES_PER_INPUT_BYTE` for each byte of the call.
const BASE_BYTES: usize = 4 << 20;
const BYTES_PER_INPUT_BYTE: usize = 8;

pub(super) type Result<T> = std::result::Result<T, Unreadable>;

/// Why a piece of a command could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Unreadable {
    #[error("{0} is never closed")]
    Unclosed(&'static str),
    #[error("the command is not valid shell syntax")]
    Syntax,
    #[error("a shell is given a script that is known only once the command runs")]
    UnknownScript,
    #[error(
        "a program that is known only once the command runs is given the options of a recursive delete"
    )]
    UnknownProgram,
    #[error("a delete is given options that are known only once the command runs")]
    UnknownOptions,
    #[error("typed input edits or recalls a line, or does not end with Enter")]
    Keys,
    #[error("a line is run from the shell's history, or left for a later key to run")]
    History,
    #[error("the command is nested too deeply to follow")]
    TooDeep,
    #[error("the command is too long, or expands to too much, to follow")]
    TooLarge,
}

/// The work that one call may still cause.
#[derive(Debug)]
pub(super) struct Budget {
    tokens: usize,
    steps: usize,
    bytes: usize,
}

impl Budget {
    pub(super) fn for_input(bytes: usize) -> Self {
        let more = bytes.min(MAX_COUNTED_BYTES) / 2;
        Self {
            tokens: BASE_TOKENS + more,
            steps: BASE_STEPS + more,
            bytes: bytes.saturating_mul(BYTES_PER_INPUT_BYTE).saturating_add(BASE_BYTES),
        }
    }

    pub(super) fn token(&mut self) -> Result<()> {
        spend(&mut self.tokens, 1)
    }

    pub(super) fn step(&mut self) -> Result<()> {
        spend(&mut self.steps, 1)
    }

    /// Pays for one piece of text. Even an empty one costs, or their number would be free.
    pub(super) fn text(&mut self, text: &str) -> Result<()> {
        const OVERHEAD: usize = 8;
        spend(&mut self.bytes, text.len() + OVERHEAD)
    }
}

fn spend(left: &mut usize, amount: usize) -> Result<()> {
    *left = left.checked_sub(amount).ok_or(Unreadable::TooLarge)?;
    Ok(())
}
