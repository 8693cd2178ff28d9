//! How steps were decided over time, and which rules fired.
//!
//! No step counts itself. A task counts committed records now and then, and keeps the tallies in one
//! memo with the number of the last record in them. Its commit depends on the memo that it read, so
//! each record is counted once however many Guardians do this. A request adds what is newer.

mod tallies;

use std::collections::BTreeMap;
use std::sync::Weak;
use std::time::Duration;

use acs_core::wire::{Disposition, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::tallies::Tallies;
use super::{Operator, OperatorError};
use crate::guardian::Parts;
use crate::session::{MemoKey, Memos};
use crate::store::{Commit, Committed, StoreError};

const COUNT_EVERY: Duration = Duration::from_secs(2);
/// Fewer new records than this are left to the requests, so that a quiet store is not written to.
const WORTH_KEEPING: i64 = 2000;
/// The most records that are counted for one request, and between two commits.
const AT_ONCE: u32 = 20_000;
/// The task counts this many and then pauses, so that steps which share its core hardly wait.
const PIECE: u32 = 250;
const PAUSE: Duration = Duration::from_millis(1);

/// A period that ends now.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Span {
    /// 60 columns of a minute.
    Hour,
    /// 48 of half an hour.
    Day,
    /// 56 of three hours.
    Week,
    /// 60 of twelve hours.
    Month,
}

/// How agents' steps were decided in a span.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Activity {
    /// When the first column begins. The present is in the last.
    pub since: Timestamp,
    /// How long each is.
    pub column_seconds: i64,
    /// The number of each decision, column by column.
    #[schemars(with = "Vec<BTreeMap<String, u64>>")]
    pub columns: Vec<BTreeMap<Disposition, u64>>,
    /// The six rules that fired most, the first first.
    pub rules: Vec<RuleCount>,
    /// About how many of the newest records are not in these figures yet.
    pub uncounted: i64,
}

/// How often a rule fired.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RuleCount {
    /// Its id, or the reason code of a verdict that rests on no rule.
    pub rule: String,
    /// By the decision that the step got.
    #[schemars(with = "BTreeMap<String, u64>")]
    pub counts: BTreeMap<Disposition, u64>,
}

impl Operator {
    /// How steps were decided in `span`.
    pub async fn activity(&self, span: Span) -> Result<Activity, OperatorError> {
        let (now, store) = ((self.parts.clock)(), self.parts.store.as_ref());
        let mut tallies: Tallies =
            Memos::new(store).get(&MemoKey::Tallies).await?.unwrap_or_default();
        self.read(move |store| {
            let newest = store.newest()?;
            tallies.count(store, AT_ONCE)?;
            tallies.trim(now);
            Ok(tallies.activity(span, now, newest))
        })
        .await
    }
}

/// Runs until the Guardian is closed or dropped.
pub(crate) async fn keep_counting(parts: Weak<Parts>) {
    let mut counted = 0;
    loop {
        tokio::time::sleep(COUNT_EVERY).await;
        let Some(parts) = Parts::in_service(&parts) else { return };
        // It loses nothing, and whoever looks is told how much is uncounted.
        if let Err(cause) = catch_up(&parts, &mut counted).await {
            tracing::debug!("cannot count the records: {cause}");
        }
    }
}

async fn catch_up(parts: &Parts, counted: &mut i64) -> Result<(), StoreError> {
    let store = parts.store.as_ref();
    let newest = parts.readers.run(store, |store| store.newest()).await??;
    while newest - *counted >= WORTH_KEEPING {
        let mut memos = Memos::new(store);
        let mut tallies: Tallies = memos.get(&MemoKey::Tallies).await?.unwrap_or_default();
        if newest - tallies.last >= WORTH_KEEPING {
            let last = tallies.last;
            for _ in 0..AT_ONCE / PIECE {
                let count = move |store: &_| tallies.count(store, PIECE).map(|()| tallies);
                tallies = parts.readers.run(store, count).await??;
                if tallies.last >= newest {
                    break;
                }
                tokio::time::sleep(PAUSE).await;
            }
            tallies.trim((parts.clock)());
            let memos_written = vec![MemoKey::Tallies.set_as_it_is(&tallies)?];
            let commit = Commit { memos_read: memos.read, memos_written, ..Commit::default() };
            if tallies.last == last || store.commit(commit).await? != Committed::Durably {
                break;
            }
        }
        *counted = tallies.last;
    }
    Ok(())
}
