//! Making the spans of sessions and turns last until their ends.

use std::collections::BTreeMap;
use std::time::{Duration, Instant, SystemTime};

use acs_core::wire::HookKind;
use opentelemetry::trace::{SpanId, TraceId};
use opentelemetry_sdk::trace::SpanData;

use super::{span, tree};
use crate::{Event, History, Mapping};

/// Each takes about 2 KB. Any more are given out at once.
const MAX_OPEN: usize = 16_384;
/// Many hosts report no end, so a span that has had no step for this long is given out.
const IDLE: Duration = Duration::from_secs(30 * 60);

/// Turns events into spans, holding back that of a session or a turn until it ends.
///
/// A span that is given out before its end is known lasts until its latest step.
#[derive(Default)]
pub struct Spans {
    open: BTreeMap<Key, Open>,
    history: Option<(Mapping, Box<dyn History>)>,
}

type Key = ([u8; 16], [u8; 8]);

struct Open {
    span: SpanData,
    active_at: Instant,
}

impl Spans {
    /// With a history, an end whose start is not held, as after a restart, still gives the whole span.
    pub fn with_history(mapping: Mapping, history: impl History + 'static) -> Self {
        Self { open: BTreeMap::new(), history: Some((mapping, Box::new(history))) }
    }

    /// The spans that are complete after these events.
    pub fn after<'a>(&mut self, events: impl IntoIterator<Item = &'a Event<'a>>) -> Vec<SpanData> {
        let (mut complete, now) = (Vec::new(), Instant::now());
        for event in events {
            let span = span(event);
            let (trace, end) = (span.span_context.trace_id(), span.end_time);
            for ancestor in [span.parent_span_id, tree::root(event)] {
                if let Some(open) = self.open.get_mut(&key(trace, ancestor)) {
                    (open.span.end_time, open.active_at) = (open.span.end_time.max(end), now);
                }
            }
            if tree::opens(event) && self.open.len() < MAX_OPEN {
                let key = key(trace, span.span_context.span_id());
                let same_id = self.open.insert(key, Open { span, active_at: now });
                complete.extend(same_id.map(|open| open.span));
                continue;
            }
            complete.push(span);
            if let Some((ended, opener)) = tree::ends(event) {
                let held = self.open.remove(&key(trace, ended)).map(|open| open.span);
                complete.extend(held.or_else(|| self.recall(event, ended, opener, end)));
                if opener == HookKind::SessionStart {
                    let turns = (trace.to_bytes(), [0; 8])..=(trace.to_bytes(), [u8::MAX; 8]);
                    complete.extend(self.open.extract_if(turns, |_, _| true).map(|it| it.1.span));
                }
            }
        }
        complete
    }

    /// Gives out the open spans that have had no step for half an hour.
    pub fn idle(&mut self) -> Vec<SpanData> {
        let is_idle = |_: &Key, open: &mut Open| open.active_at.elapsed() >= IDLE;
        self.open.extract_if(.., is_idle).map(|(_, open)| open.span).collect()
    }

    /// Gives out all the open spans.
    pub fn rest(&mut self) -> Vec<SpanData> {
        std::mem::take(&mut self.open).into_values().map(|open| open.span).collect()
    }

    fn recall(
        &self,
        event: &Event<'_>,
        id: SpanId,
        opener: HookKind,
        end: SystemTime,
    ) -> Option<SpanData> {
        let (mapping, history) = self.history.as_ref()?;
        let mut found = None;
        history.steps(event.session_id, opener, &mut |record| {
            let start = span(&mapping.record(record));
            if start.span_context.span_id() == id {
                found = Some(SpanData { end_time: start.end_time.max(end), ..start });
            }
        });
        found
    }
}

fn key(trace: TraceId, span: SpanId) -> Key {
    (trace.to_bytes(), span.to_bytes())
}
