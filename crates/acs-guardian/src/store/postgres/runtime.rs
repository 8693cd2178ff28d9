//! The thread that drives every connection, so that a store works from any runtime or none.

use std::sync::OnceLock;
use std::time::Duration;

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::task::coop::unconstrained;
use tokio::time::timeout;

use crate::store::StoreError;

#[derive(Clone)]
pub(super) struct Driver(pub(super) Handle);

impl Driver {
    pub(super) fn get() -> Result<Self, StoreError> {
        static RUNTIME: OnceLock<Result<Runtime, StoreError>> = OnceLock::new();
        let runtime = RUNTIME.get_or_init(|| {
            let mut builder = Builder::new_multi_thread();
            Ok(builder.worker_threads(1).thread_name("acs-store").enable_all().build()?)
        });
        runtime.as_ref().map(|runtime| Self(runtime.handle().clone())).map_err(Clone::clone)
    }

    /// Does `work` on the driver's thread, and to its end even if the caller stops waiting.
    pub(super) async fn run<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, StoreError>> + Send + 'static,
    ) -> Result<T, StoreError> {
        self.0.spawn(work).await.map_err(|cause| StoreError(cause.to_string()))?
    }

    /// A connection can hang without ever failing, so nothing is waited for in any other way.
    pub(super) async fn within<T>(
        &self,
        patience: Duration,
        work: impl Future<Output = T>,
    ) -> Result<T, StoreError> {
        let limited = {
            let _timers = self.0.enter();
            timeout(patience, work)
        };
        let silence = |_| format!("the database did not answer in {} s", patience.as_secs());
        limited.await.map_err(silence).map_err(StoreError)
    }
}

/// Tokio's own way of blocking panics on a thread that is in a runtime, as an embedder's may be.
pub(super) fn block_on<T>(work: impl Future<Output = T>) -> T {
    futures_executor::block_on(unconstrained(work))
}
