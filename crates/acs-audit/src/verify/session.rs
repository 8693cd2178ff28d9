//! Verifying one session of a live log, without reading the others.

use uuid::Uuid;

use super::records::Outline;
use super::{Expectations, Pass, Report};
use crate::log::State;
use crate::merkle::cover;
use crate::storage::Storage;
use crate::{Error, Filter, Keys, Log};

impl<S: Storage> Log<S> {
    /// Recomputes a session's hashes and its chain, and holds them against the stored checkpoint,
    /// for which the hashes of other records are taken as stored. It changes nothing.
    ///
    /// The storage had `stored` records of the session before this call. Each must be in the log,
    /// or still on its way there.
    pub fn verify_session(&self, session: Uuid, stored: u64, keys: &Keys) -> Result<Report, Error> {
        // These are read first, so that one that is sequenced meanwhile is not missed.
        let mut on_their_way = 0;
        self.storage.unsequenced(u32::MAX, &mut |new| {
            let outline = Outline::read(new.record.as_bytes());
            on_their_way += u64::from(outline.is_some_and(|it| it.session_id == session));
        })?;
        let state = self.storage.state()?;
        let state = state.ok_or_else(|| Error::broken("the store has no checkpoint"))?;
        let checkpoint = State::read(&state)?.checkpoint;

        let expected = Expectations { keys: keys.trusted(), ..Expectations::default() };
        let (filter, progress) =
            (Filter { session: Some(session), ..Filter::default() }, &mut |_| ());
        let mut pass = Pass::new(&expected, &expected.keys, &filter, progress)?;
        let skip_to = |pass: &mut Pass<'_>, index| {
            cover(pass.tree.next()..index)
                .try_for_each(|subtree| pass.tree.push(subtree.level, self.root_of(subtree)?))
        };
        self.storage.entries(&filter, checkpoint.checkpoint.size, &mut |entry| {
            // Which records are the session's is the storage's word, which nobody has signed.
            if Outline::read(entry.record.as_bytes()).is_some_and(|it| it.session_id != session) {
                return Err(Error::at(entry.leaf.index, "it belongs to another session"));
            }
            skip_to(&mut pass, entry.leaf.index)?;
            pass.record(&entry)
        })?;
        skip_to(&mut pass, checkpoint.checkpoint.size)?;

        let mut report = pass.finish(&checkpoint)?;
        report.not_yet_logged = stored.saturating_sub(report.records);
        match report.not_yet_logged <= on_their_way {
            true => Ok(report),
            false => Err(Error::broken("the session has a record that the log has lost")),
        }
    }
}
