//! One connection, set up in the way that the store relies on.

use tokio::task::AbortHandle;
use tokio_postgres::Client;

use crate::store::StoreError;

/// These outrank whatever the server or the role has. Of the levels of `synchronous_commit`, only
/// `on` and `remote_apply` wait for a standby's disk. The keepalives and the last timeout free what
/// a Guardian held when its machine went away. A server that waits for a lock does not notice that
/// its client has left, so it must give up first.
const SETTINGS: &str = "
    SET search_path = acs;
    SET default_transaction_isolation = 'read committed';
    SELECT set_config('synchronous_commit',
        CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false);
    SET lock_timeout = '10s';
    SET jit = off;
    SET tcp_keepalives_idle = 3;
    SET tcp_keepalives_interval = 1;
    SET tcp_keepalives_count = 3;
    SET idle_in_transaction_session_timeout = '30s';";

/// A plan that was made while the tables were empty is kept, and must go by the indexes even so.
const PROMPT_SETTINGS: &str = "
    SET statement_timeout = '4s';
    SET plan_cache_mode = force_generic_plan;
    SET enable_seqscan = off;
    SET enable_bitmapscan = off;
    SET enable_hashjoin = off;
    SET enable_mergejoin = off;";

/// What a connection is used for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pace {
    /// A few short statements, again and again, that steps wait for.
    Prompt,
    /// Anything else.
    Leisurely,
}

/// To drop it hangs up, even on a server that does not answer.
pub(super) struct Link {
    pub(super) client: Client,
    task: AbortHandle,
}

impl Link {
    pub(super) async fn new(
        client: Client,
        task: AbortHandle,
        pace: Pace,
    ) -> Result<Self, StoreError> {
        let link = Self { client, task };
        let more = if pace == Pace::Prompt { PROMPT_SETTINGS } else { "" };
        link.client.batch_execute(&[SETTINGS, more].concat()).await?;
        Ok(link)
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.task.abort();
    }
}
