//! Long computations that no other session should ever wait for.

use std::num::NonZero;
use std::sync::LazyLock;
use std::thread::{self, available_parallelism};
use std::time::Instant;

use tokio::sync::{Semaphore, oneshot};

static THREADS: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(available_parallelism().map_or(1, NonZero::get)));

/// Runs `work` on a thread that gives way to all others. `None` if no thread could run it.
pub(crate) async fn run<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let (permit, (done, outcome)) = (THREADS.acquire().await.ok()?, oneshot::channel());
    // The permit goes with the work, which carries on even if the client hangs up.
    let started = thread::Builder::new().name("acs-background".to_owned()).spawn(move || {
        give_way();
        done.send(work()).ok();
        drop(permit);
    });
    started.ok()?;
    outcome.await.ok()
}

/// Runs `work` on another thread, and stops waiting for it at the deadline. A step waits for this,
/// so it keeps its priority, and does not queue behind work that has been given up.
pub(crate) async fn until<T: Send + 'static>(
    deadline: Instant,
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    let task = tokio::task::spawn_blocking(move || (Instant::now() < deadline).then(work));
    tokio::time::timeout_at(deadline.into(), task).await.ok()?.ok()?
}

/// Elsewhere than on Linux, a priority belongs to the whole process.
fn give_way() {
    #[cfg(target_os = "linux")]
    rustix::process::setpriority_process(Some(rustix::thread::gettid()), 19).ok();
}
