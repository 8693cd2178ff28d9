//! How long a ticket lasts, and how many an account has.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use acs_core::wire::ApproverType;
use acs_guardian::approvers::{Account, Credential, Proof, Role};
use jiff::Timestamp;

use crate::harness::{Site, builder};

#[tokio::test]
async fn a_ticket_lapses_after_eight_hours_or_thirty_two_newer_ones() {
    let (site, seconds) = (Site::new(), Arc::new(AtomicI64::new(0)));
    let (token, credential) = Credential::new_token().unwrap();
    let (name, kind, role) = ("vic".to_owned(), ApproverType::Human, Role::Viewer);
    let account = Account { name, kind, role, groups: Vec::new(), endpoint: None, credential };
    let clock = Arc::clone(&seconds);
    let guardian = builder("", site.store())
        .approvers(move || vec![account.clone()])
        .clock(move || Timestamp::from_second(clock.load(Ordering::Relaxed)).unwrap())
        .build()
        .unwrap();
    let (operator, mut tickets) =
        (guardian.sign_in(Proof::Token(token)).await.unwrap(), Vec::new());
    for _ in 0..33 {
        tickets.push(operator.ticket().await.unwrap().ticket);
    }
    let holds = async |index: usize| {
        guardian.sign_in(Proof::Token(tickets[index].clone().into())).await.is_ok()
    };

    seconds.store(8 * 3600 - 1, Ordering::Relaxed);
    assert_eq!((holds(0).await, holds(1).await, holds(32).await), (false, true, true));
    seconds.store(8 * 3600, Ordering::Relaxed);
    assert!(!holds(32).await);
}
