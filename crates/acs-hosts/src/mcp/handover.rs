//! The proxy's side of a handover: taking the note that a hook has left.

use std::fs;

use acs_core::wire::Object;

use crate::files;
use crate::handover::{Handover, LIFE, Note};

impl Handover {
    /// The rules of the call's note, which this uses up. `server` and `id` are the host's.
    pub(super) fn take(
        &self,
        server: Option<&str>,
        tool: &str,
        arguments: Option<&Object>,
        id: Option<&str>,
    ) -> Option<Vec<String>> {
        let path = self.path(tool, arguments);
        let note = (files::age(&path)? < LIFE).then(|| fs::read(&path))?.ok()?;
        let note: Note = serde_json::from_slice(&note).ok()?;
        // A call goes to one server, so its id can stand in for that one's name.
        let fits = match (server, id) {
            (_, Some(_)) => note.id.as_deref() == id && server.is_none_or(|it| it == note.server),
            (Some(server), None) => note.is_approved && server == note.server,
            (None, None) => false,
        };
        fits.then(|| fs::remove_file(path))?.ok().map(|()| note.rules)
    }
}
