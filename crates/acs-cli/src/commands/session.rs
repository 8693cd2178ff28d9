//! A recorded session, as people name it.

use acs_guardian::store::Reader;
use anyhow::{Result, bail};
use uuid::Uuid;

/// The one session whose id begins with `start`.
pub(super) fn find_session(store: &Reader, start: &str) -> Result<Uuid> {
    match store.sessions_starting(&start.replace('-', ""))?.as_slice() {
        &[session] if !start.is_empty() => Ok(session),
        several @ [_, _, ..] => bail!("the ids of {} sessions begin with `{start}`", several.len()),
        _ => bail!("no session's id begins with `{start}`"),
    }
}
