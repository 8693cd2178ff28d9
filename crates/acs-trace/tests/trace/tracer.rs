use std::sync::{Arc, mpsc};
use std::time::Duration;

use acs_trace::{Error, Event, Format, Mapping, Sink, Tracer};

use crate::call;

struct Calls<F>(F);

impl<F: FnMut() -> Result<(), Error> + Send> Sink for Calls<F> {
    fn name(&self) -> &'static str {
        "test"
    }

    fn format(&self) -> Format {
        Format::Ocsf
    }

    fn send(&mut self, _: &[Event<'_>]) -> Result<(), Error> {
        self.0()
    }
}

fn sink(send: impl FnMut() -> Result<(), Error> + Send + 'static) -> Box<dyn Sink> {
    Box::new(Calls(send))
}

#[test]
fn a_hung_sink_drops_and_every_record_is_accounted_for() {
    let (release, hang) = mpsc::channel::<()>();
    let hung = sink(move || {
        hang.recv().ok();
        Ok(())
    });
    let tracer = Tracer::start(Mapping::default(), [hung]).unwrap();
    let record = Arc::new(call(1));
    (0..50_000).for_each(|_| tracer.record(Arc::clone(&record)));

    let stuck = &tracer.close(Duration::ZERO)[0];
    assert!(stuck.dropped > 0);
    assert_eq!((stuck.delivered, stuck.pending + stuck.dropped), (0, 50_000));

    drop(release);
    let done = &tracer.close(Duration::MAX)[0];
    assert_eq!((done.delivered, done.pending, done.dropped), (stuck.pending, 0, stuck.dropped));
}

#[test]
fn a_failing_sink_says_why_and_costs_the_others_nothing() {
    let sinks = [sink(|| Err(Error::Collector("it is down".to_owned()))), sink(|| Ok(()))];
    let tracer = Tracer::start(Mapping::default(), sinks).unwrap();
    (0..3).for_each(|number| tracer.record(Arc::new(call(number))));
    let statuses = tracer.close(Duration::MAX);
    assert_eq!((statuses[0].dropped, statuses[1].delivered), (3, 3));
    assert!(statuses[0].error.as_ref().unwrap().contains("it is down"));
}

#[test]
fn a_lone_record_is_sent_without_a_close_and_one_after_it_is_dropped() {
    let (sent, wait) = mpsc::channel();
    let telling = sink(move || {
        sent.send(()).ok();
        Ok(())
    });
    let tracer = Tracer::start(Mapping::default(), [telling]).unwrap();
    tracer.record(Arc::new(call(1)));
    wait.recv().unwrap();
    tracer.close(Duration::MAX);
    tracer.record(Arc::new(call(2)));
    assert_eq!((tracer.status()[0].delivered, tracer.status()[0].dropped), (1, 1));
}
