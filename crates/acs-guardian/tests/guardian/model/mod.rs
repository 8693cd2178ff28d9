//! Random interleavings of all that can happen to sessions, held against a model of the rules.

mod rules;
mod world;

use std::cell::RefCell;
use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};

use self::rules::{Signer, Step};
use self::world::World;

/// A session is given by its age: 0 is the newest.
#[derive(Clone, Debug)]
enum Event {
    Open,
    Send(usize, Step, Signer),
    /// One of the latest requests is sent again, byte for byte.
    Replay(Index),
    /// Whether the session's latest ask is granted, or refused.
    Answer(usize, bool),
    /// Of a session, or of all.
    Halt(Option<usize>),
    Resume,
    Rotate,
    RevokeOldKeys,
    Wait(i64),
    Restart,
    /// The other Guardian on the store takes over, with whatever it remembers.
    Switch,
}

fn event() -> impl Strategy<Value = Event> {
    let step = prop_oneof![
        4 => Just(Step::Start),
        3 => Just(Step::Read),
        2 => Just(Step::Deploy),
        10 => Just(Step::Refund),
        1 => Just(Step::End),
    ];
    let signer = prop_oneof![10 => Just(Signer::Newest), 2 => Just(Signer::Previous), 1 => Just(Signer::Stranger)];
    let age = || 0..2_usize;
    prop_oneof![
        6 => Just(Event::Open),
        50 => (age(), step, signer).prop_map(|(age, step, signer)| Event::Send(age, step, signer)),
        10 => any::<Index>().prop_map(Event::Replay),
        14 => (age(), prop::bool::weighted(0.7)).prop_map(|(age, grants)| Event::Answer(age, grants)),
        4 => prop::option::of(age()).prop_map(Event::Halt),
        7 => Just(Event::Resume),
        2 => Just(Event::Rotate),
        2 => Just(Event::RevokeOldKeys),
        // These add up to each deadline exactly, and to a second either side of it.
        6 => prop::sample::select(vec![1_i64, 299, 300, 600]).prop_map(Event::Wait),
        2 => Just(Event::Restart),
        6 => Just(Event::Switch),
    ]
}

#[test]
fn any_interleaving_is_answered_and_recorded_as_the_model_says() {
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        cases: 16,
        max_shrink_iters: 300,
        ..ProptestConfig::default()
    };
    let (runtime, seen) = (tokio::runtime::Runtime::new().unwrap(), RefCell::new(BTreeSet::new()));
    let outcome = TestRunner::new(config).run(&prop::collection::vec(event(), 1..400), |events| {
        let answers = runtime.block_on(async {
            let mut world = World::new().await;
            for event in events {
                world.undergo(event).await;
            }
            world.finish().await
        });
        seen.borrow_mut().extend(answers);
        Ok(())
    });
    outcome.unwrap();
    assert_eq!(seen.into_inner(), BTreeSet::from(rules::ANSWERS), "some rule was never reached");
}
