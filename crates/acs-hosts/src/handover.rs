//! One call, one question: what a hook has asked about an MCP call, the proxy does not ask again.
//!
//! The two have different sessions, so the Guardian cannot tell that they see the same call. The
//! hook leaves a note in its private folder, and the proxy takes it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use acs_core::json::canonical;
use acs_core::wire::{Answer, Disposition, Hash, Object};
use serde_json::json;

use crate::Call;

/// Enough for a person at the host's prompt.
const LIFE: Duration = Duration::from_secs(600);

/// The notes, within the hooks' state folder.
pub(crate) struct Handover(PathBuf);

impl Handover {
    pub(crate) fn within(state_folder: &Path) -> Self {
        Self(state_folder.join("handover"))
    }

    /// Notes the rules that an approver has answered for `call`, or that its host now asks about.
    /// If that fails, the proxy only asks again.
    pub(crate) fn leave(&self, call: &Call, answer: &Answer) -> Option<()> {
        let (_, tool) = call.mcp_parts()?;
        let id = match answer.verdict.disposition() {
            // The user may yet say no, so the note must fit no other call than this one.
            Disposition::Ask => Some(call.id.as_deref()?),
            _ if answer.verdict.cites("approved") => None,
            _ => return None,
        };
        fs::create_dir_all(&self.0).ok()?;
        for note in fs::read_dir(&self.0).ok()?.flatten().filter(|note| !is_fresh(&note.path())) {
            fs::remove_file(note.path()).ok();
        }
        let codes = answer.verdict.reason_codes.iter();
        let rules: Vec<_> = codes.map(|code| code.trim_start_matches("approved:")).collect();
        fs::write(self.path(tool, call.arguments.as_ref(), id), json!(rules).to_string()).ok()
    }

    /// The rules of the call's note, which this uses up. `id` is the host's for the call.
    #[cfg(feature = "mcp")]
    pub(crate) fn take(
        &self,
        tool: &str,
        arguments: Option<&Object>,
        id: Option<&str>,
    ) -> Option<Vec<String>> {
        let take = |path: PathBuf| {
            let note = is_fresh(&path).then(|| fs::read(&path))?.ok()?;
            fs::remove_file(path).ok()?;
            serde_json::from_slice(&note).ok()
        };
        id.map(Some).into_iter().chain([None]).find_map(|id| take(self.path(tool, arguments, id)))
    }

    fn path(&self, tool: &str, arguments: Option<&Object>, id: Option<&str>) -> PathBuf {
        let call = json!([tool, arguments.filter(|arguments| !arguments.is_empty()), id]);
        self.0.join(format!("{:.32}", Hash::of(canonical(&call).as_ref())))
    }
}

fn is_fresh(note: &Path) -> bool {
    let written = fs::metadata(note).and_then(|note| note.modified());
    written.is_ok_and(|written| written.elapsed().is_ok_and(|age| age < LIFE))
}
