//! Days and times in one spelling, whether a person or a program wrote them.

use std::borrow::Cow;

use super::{lowercase, split};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// Each day in `text` as `4/30`, and each time as `17:0`. No token is spelled so.
pub(crate) fn all(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    if !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return found;
    }
    let (mut earlier, mut previous) = (Cow::Borrowed(""), Cow::Borrowed(""));
    for (gap, word) in split(text).filter(|(_, word)| *word != "of") {
        let word = lowercase(word);
        let follows_year = gap == "-" && earlier.len() == 4 && earlier.parse::<u16>().is_ok();
        let day = match month(&word) {
            Some(month) => Some(month).zip(number(&previous)),
            None if follows_year => number(&previous).zip(number(&word)),
            None => month(&previous).zip(number(&word)),
        };
        found.extend(day.map(|(month, day)| format!("{month}/{day}")));
        let is_late = word.ends_with("pm");
        let time = match gap {
            // In `30T17:00`, the hour follows the day.
            ":" => previous.rsplit('t').next().and_then(number).zip(number(&word)),
            _ => number(&word).filter(|_| is_late || word.ends_with("am")).zip(Some(0)),
        };
        found.extend(time.map(|(hour, minute)| {
            format!("{}:{minute}", if is_late { hour % 12 + 12 } else { hour })
        }));
        earlier = std::mem::replace(&mut previous, word);
    }
    found
}

fn month(word: &str) -> Option<usize> {
    MONTHS.iter().position(|month| word.len() > 2 && month.starts_with(word)).map(|at| at + 1)
}

/// The one or two digits with which a word such as `3rd` begins.
fn number(word: &str) -> Option<usize> {
    let digits = word.split(|c: char| !c.is_ascii_digit()).next()?;
    digits.parse().ok().filter(|_| digits.len() <= 2)
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_moment_has_one_spelling() {
        for (text, expected) in [
            ("2027-04-03T17:30", &["4/3", "17:30"][..]),
            ("the 3rd of April at 5:30pm", &["4/3", "17:30"]),
            ("Apr 3, 2027, 9am", &["4/3", "9:0"]),
            ("you may take 4 or 5-6", &[]),
        ] {
            assert_eq!(super::all(text), expected, "{text}");
        }
    }
}
