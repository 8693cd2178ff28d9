//! One call, one question: what a hook has asked about an MCP call, the proxy does not ask again.
//!
//! The two have different sessions, so the Guardian cannot tell that they see the same call. The
//! hook leaves a note in its private folder, and the proxy takes it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use acs_core::json::canonical;
use acs_core::wire::{Answer, Disposition, Hash, Object, WrappedMcp};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Call, files};

/// Enough for a person at the host's prompt.
pub(crate) const LIFE: Duration = Duration::from_secs(600);
/// Claude Code's name for the tool that reads a resource.
const CLAUDE_CODES_READER: &str = "ReadMcpResourceTool";

/// The notes, within the hooks' state folder. Each is filed under a tool and its arguments.
pub(crate) struct Handover(PathBuf);

#[derive(Serialize, Deserialize)]
pub(crate) struct Note {
    /// The host's name for the server.
    pub(crate) server: String,
    /// The host's id for the call.
    pub(crate) id: Option<String>,
    /// If not, the host's user may yet say no.
    pub(crate) is_approved: bool,
    pub(crate) rules: Vec<String>,
}

impl Handover {
    pub(crate) fn within(state_folder: &Path) -> Self {
        Self(state_folder.join("handover"))
    }

    /// Notes the rules that an approver has answered for `call`, or that its host now asks about.
    /// If that fails, the proxy only asks again.
    pub(crate) fn leave(&self, call: &Call, answer: &Answer) -> Option<()> {
        let is_approved = match answer.verdict.disposition() {
            Disposition::Ask => false,
            _ => answer.verdict.cites("approved").then_some(true)?,
        };
        let mut arguments = call.arguments.clone().unwrap_or_default();
        let (server, tool) = match call.tool.as_str() {
            WrappedMcp::RESOURCE_READER | CLAUDE_CODES_READER => {
                (arguments.remove("server")?.as_str()?.to_owned(), WrappedMcp::RESOURCE_READER)
            }
            _ => call.mcp_parts().map(|(server, tool)| (server.to_owned(), tool))?,
        };
        fs::create_dir_all(&self.0).ok()?;
        files::prune(&self.0, LIFE).ok();
        let note = Note { server, id: call.id.clone(), is_approved, rules: rules_of(answer) };
        fs::write(self.path(tool, Some(&arguments)), json!(note).to_string()).ok()
    }

    pub(crate) fn path(&self, tool: &str, arguments: Option<&Object>) -> PathBuf {
        let call = json!([tool, arguments.filter(|arguments| !arguments.is_empty())]);
        self.0.join(format!("{:.32}", Hash::of(canonical(&call).as_ref())))
    }
}

/// The rules that a verdict cites, whether or not a grant has lifted them.
pub(crate) fn rules_of(answer: &Answer) -> Vec<String> {
    let codes = answer.verdict.reason_codes.iter();
    codes.map(|code| code.trim_start_matches("approved:").to_owned()).collect()
}
