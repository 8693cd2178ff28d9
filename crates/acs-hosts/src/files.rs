//! Reading a file that a stranger may have planted, writing one in a single step, and clearing out
//! old ones.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read as _, Write as _};
use std::path::Path;
use std::time::Duration;

use tempfile::NamedTempFile;

pub(crate) const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// Makes the file's new content appear whole and durably, for its owner alone.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    replace_with(path, content, |_| Ok(()))
}

/// The same, where `prepare` gives the new file its owner and mode before it appears.
pub fn replace_with(
    path: &Path,
    content: &[u8],
    prepare: impl FnOnce(&File) -> io::Result<()>,
) -> io::Result<()> {
    draft(path, content, prepare)?.persist(path)?;
    File::open(folder_of(path))?.sync_all()
}

/// The same as [`replace`], but only if there is no such file. Says whether there was none.
pub fn create(path: &Path, content: &[u8]) -> io::Result<bool> {
    match draft(path, content, |_| Ok(()))?.persist_noclobber(path) {
        Ok(_) => File::open(folder_of(path))?.sync_all().map(|()| true),
        Err(lost) if lost.error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(failed) => Err(failed.error),
    }
}

fn draft(
    path: &Path,
    content: &[u8],
    prepare: impl FnOnce(&File) -> io::Result<()>,
) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(folder_of(path))?;
    file.write_all(content)?;
    prepare(file.as_file())?;
    file.as_file().sync_all()?;
    Ok(file)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Deletes the files that have not been written for `life`. It looks once in that time, or once a
/// day, so a caller pays for the folder's size only then.
pub(crate) fn prune(folder: &Path, life: Duration) -> io::Result<()> {
    let mark = folder.join("pruned");
    if age(&mark).is_some_and(|age| age < life.min(DAY)) {
        return Ok(());
    }
    File::create(mark)?;
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_file() && age(&path).is_some_and(|age| age > life) {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

/// How long ago the file was written.
pub(crate) fn age(path: &Path) -> Option<Duration> {
    fs::metadata(path).ok()?.modified().ok()?.elapsed().ok()
}

/// A repository can link any name to a device or a pipe, which would never end.
pub(crate) fn read(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a plain file"));
    }
    let mut bytes = Vec::new();
    match File::open(path)?.take(max_bytes + 1).read_to_end(&mut bytes)? as u64 > max_bytes {
        true => Err(io::Error::new(
            ErrorKind::FileTooLarge,
            format!("it is larger than {max_bytes} bytes"),
        )),
        false => Ok(bytes),
    }
}

pub(crate) fn read_text(path: &Path, max_bytes: u64) -> io::Result<String> {
    String::from_utf8(read(path, max_bytes)?).map_err(|_| io::Error::other("it is not UTF-8"))
}
