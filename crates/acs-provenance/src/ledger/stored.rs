//! Short forms of what is written at every step, and read by nothing but a ledger.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::ops::Range;

use acs_core::wire::Origin;
use serde_with::serde_conv;

use super::pool::ByKind;
use crate::lineage::{Source, Taint};

/// A source's id, origin and name, and its step unless that is its id.
type Row<Text> = (Text, Origin, Option<Text>, Option<Text>);

serde_conv!(pub(super) ShortSource, Source, source_row, |row| Ok::<_, Infallible>(source(row)));

serde_conv!(pub(super) ShortTaint, Taint, taint_row, |(first, count_by_origin, is_regrounded)| {
    Ok::<_, Infallible>(Taint { first: source(first), count_by_origin, is_regrounded })
});

serde_conv!(pub(super) ShortSpans, ByKind<Range<u64>>, span_rows, |rows: ByKind<(u64, u64)>| {
    Ok::<_, Infallible>(rows.map(|&(start, end)| start..end))
});

fn source_row(Source { id, origin, name, step }: &Source) -> Row<&str> {
    (id, *origin, name.as_deref(), (step != id).then_some(step))
}

fn source((id, origin, name, step): Row<String>) -> Source {
    Source { step: step.unwrap_or_else(|| id.clone()), id, origin, name }
}

fn taint_row(taint: &Taint) -> (Row<&str>, &BTreeMap<String, u64>, bool) {
    (source_row(&taint.first), &taint.count_by_origin, taint.is_regrounded)
}

fn span_rows(spans: &ByKind<Range<u64>>) -> ByKind<(u64, u64)> {
    spans.map(|span| (span.start, span.end))
}

#[cfg(test)]
mod tests {
    use super::{Origin, Source, Taint};
    use crate::ledger::Head;
    use crate::ledger::pool::Kind;

    #[test]
    fn a_head_comes_back_whole_and_repeats_no_id() {
        let first = Source::new("step-1", Origin::ToolOutput, Some("inbox"), "step-1");
        let count_by_origin = [("tool_output".to_owned(), 2)].into();
        let mut head = Head {
            taint: Some(Taint { first, count_by_origin, is_regrounded: true }),
            private: Some(Source::new("label", Origin::Retrieved, None, "step-2")),
            ..Head::default()
        };
        head.spans[Kind::Foreign] = 3..5;
        assert_eq!(serde_json::to_string(&head).unwrap().matches("step-1").count(), 1);
        for head in [head, Head::default()] {
            let stored = serde_json::to_string(&head).unwrap();
            assert_eq!(serde_json::from_str::<Head>(&stored).unwrap(), head);
        }
    }
}
