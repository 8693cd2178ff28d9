//! Where in a text the first cue may start.
//!
//! Most strings of a request are names and ids with no cue at all. This table is small enough to
//! stay in the processor's cache, which the automaton is not.

/// A byte counts by its last five bits, which are the same in either case.
const CLASSES: usize = 32;

/// By the classes of a cue's first two bytes, a bit for each class that its third may have.
pub(super) struct Openings([u32; CLASSES * CLASSES]);

impl Openings {
    pub(super) fn of<'a>(cues: impl IntoIterator<Item = &'a str>) -> Self {
        let mut table = [0; CLASSES * CLASSES];
        for cue in cues {
            let (pair, thirds) = match *cue.as_bytes() {
                [first, second, third, ..] => (row(first, second), bit(third)),
                [first, second] => (row(first, second), u32::MAX),
                _ => return Self([u32::MAX; CLASSES * CLASSES]),
            };
            if let Some(known) = table.get_mut(pair) {
                *known |= thirds;
            }
        }
        Self(table)
    }

    /// No cue starts before this offset.
    pub(super) fn first_in(&self, text: &[u8]) -> usize {
        let may_open = |&[first, second, third]: &[u8; 3]| {
            self.0.get(row(first, second)).is_some_and(|thirds| thirds & bit(third) != 0)
        };
        text.array_windows().position(may_open).unwrap_or(text.len().saturating_sub(2))
    }
}

fn row(first: u8, second: u8) -> usize {
    class(first) * CLASSES + class(second)
}

fn bit(third: u8) -> u32 {
    1 << class(third)
}

fn class(byte: u8) -> usize {
    usize::from(byte) % CLASSES
}

#[cfg(test)]
mod tests {
    use super::Openings;

    #[test]
    fn skips_up_to_the_first_cue_and_no_further() {
        let openings = Openings::of(["token", "-p"]);
        assert_eq!(openings.first_in(b"a TOKEN -p"), 2);
        assert_eq!(openings.first_in(b"a -pq token"), 2);
        assert_eq!(openings.first_in(b"at the end -p"), 11);
        assert_eq!(Openings::of(["token", "="]).first_in(b"name=1"), 0);
    }
}
