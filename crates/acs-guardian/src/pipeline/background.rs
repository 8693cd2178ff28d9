//! Long computations that no other session should ever wait for.

use std::num::NonZero;
use std::pin::Pin;
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, available_parallelism};
use std::time::Instant;

use tokio::sync::{Notify, Semaphore, oneshot};
use tokio::task::spawn_blocking;
use tokio::time::timeout_at;

use crate::quota::Share;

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

/// Runs `work` on one of a principal's threads, and stops waiting for it at the deadline. A step waits
/// for this, so it keeps its priority.
pub(crate) async fn until<T: Send + 'static>(
    share: &Share,
    deadline: Instant,
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    let turn = Arc::clone(&share.threads).acquire_owned();
    let turn = timeout_at(deadline.into(), turn).await.ok()?.ok()?;
    let task = spawn_blocking(move || {
        let _turn = turn;
        (Instant::now() < deadline).then(work)
    });
    timeout_at(deadline.into(), task).await.ok()?.ok()?
}

/// Runs `work` to its end off the runtime's threads. It has a thread only while it computes: steps
/// that kept theirs while they waited for a lock or the store would soon have them all.
pub(super) async fn drive<T: Send + 'static>(
    mut work: Pin<Box<dyn Future<Output = T> + Send>>,
) -> Option<T> {
    struct Bell(Notify);

    impl Wake for Bell {
        fn wake(self: Arc<Self>) {
            self.0.notify_one();
        }
    }

    let bell = Arc::new(Bell(Notify::new()));
    let driving = async move {
        loop {
            let waker = Waker::from(Arc::clone(&bell));
            let poll = move || (work.as_mut().poll(&mut Context::from_waker(&waker)), work);
            match spawn_blocking(poll).await.ok()? {
                (Poll::Ready(outcome), _) => return Some(outcome),
                (Poll::Pending, unfinished) => work = unfinished,
            }
            bell.0.notified().await;
        }
    };
    tokio::spawn(driving).await.ok()?
}

/// Elsewhere than on Linux, a priority belongs to the whole process.
fn give_way() {
    #[cfg(target_os = "linux")]
    rustix::process::setpriority_process(Some(rustix::thread::gettid()), 19).ok();
}
