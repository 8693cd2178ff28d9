//! Readers with connections and threads of their own, so that no step waits for a long read.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::{Reader, Store, StoreError};

/// Further reads queue, so that those who look cannot take the machine from those who decide.
const AT_ONCE: usize = 2;

pub(crate) struct Readers {
    idle: Arc<Mutex<Vec<Reader>>>,
    turns: Arc<Semaphore>,
}

impl Readers {
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        store: &dyn Store,
        work: impl FnOnce(&Reader) -> T + Send + 'static,
    ) -> Result<T, StoreError> {
        let failed = |cause: &dyn ToString| StoreError(cause.to_string());
        let location =
            store.location().ok_or_else(|| failed(&"this store cannot be browsed"))?.clone();
        let turn = Arc::clone(&self.turns).acquire_owned().await.map_err(|cause| failed(&cause))?;
        let idle = Arc::clone(&self.idle);
        let reading = tokio::task::spawn_blocking(move || {
            let kept = idle.lock().pop();
            let reader = kept.map_or_else(|| Reader::open(location), Ok)?;
            let outcome = work(&reader);
            idle.lock().push(reader);
            drop(turn);
            Ok(outcome)
        });
        reading.await.map_err(|cause| failed(&cause))?
    }

    /// A SQLite file is tidied up only when its last connection closes.
    pub(crate) fn close(&self) {
        self.turns.close();
        self.idle.lock().clear();
    }
}

impl Default for Readers {
    fn default() -> Self {
        Self { idle: Arc::default(), turns: Arc::new(Semaphore::new(AT_ONCE)) }
    }
}
