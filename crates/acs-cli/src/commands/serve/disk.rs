//! Warning early of a disk that is full, or unfit for the store.

use std::path::PathBuf;
use std::time::Duration;

const LOW_DISK_BYTES: u64 = 1 << 30;
const DISK_CHECK_INTERVAL: Duration = Duration::from_secs(60);

/// No record is ever deleted to make room, and a full disk denies every step.
pub(super) async fn watch(store: PathBuf) {
    #[cfg(target_os = "linux")]
    if is_on_network(&store) {
        tracing::warn!(
            "{} is on a network file system, where a second machine that opens it can corrupt it; \
            put the store on a local disk or on PostgreSQL",
            store.display()
        );
    }
    loop {
        match rustix::fs::statvfs(&store).map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize)) {
            Ok(free) if free < LOW_DISK_BYTES => tracing::warn!(
                "only {} MiB are free for the store; at zero, every step is denied",
                free >> 20
            ),
            Ok(_) => {}
            Err(cause) => {
                tracing::warn!("cannot see how much room {} has: {cause}", store.display())
            }
        }
        tokio::time::sleep(DISK_CHECK_INTERVAL).await;
    }
}

/// SQLite's write-ahead log needs memory that all of a file's users share.
#[cfg(target_os = "linux")]
fn is_on_network(store: &std::path::Path) -> bool {
    // NFS, SMB in three forms, AFS, Ceph and 9P.
    const KINDS: [i128; 7] =
        [0x6969, 0x517B, 0xFF53_4D42, 0xFE53_4D42, 0x5346_414F, 0x00C3_6400, 0x0102_1997];
    rustix::fs::statfs(store).is_ok_and(|disk| KINDS.contains(&i128::from(disk.f_type)))
}
