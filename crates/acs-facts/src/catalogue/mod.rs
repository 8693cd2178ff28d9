//! What each tool does: the built-in catalogue, and a deployment's `tools.toml` on top of it.

mod tool;

use std::collections::HashMap;
use std::sync::LazyLock;

use acs_core::facts::{ToolFacts, ToolTraits, Workspace};
use acs_core::text::line_at;
use serde::Deserialize;

use self::tool::Tool;
use crate::shell::{Program, Programs};
use crate::targets::Targets;
use crate::{Analysis, Call, Settings, secrets, shell};

#[expect(clippy::expect_used, reason = "the file is embedded, and every test parses it")]
static BUILT_IN: LazyLock<HashMap<String, Tool>> = LazyLock::new(|| {
    parse(include_str!("tools.toml")).expect("the built-in catalogue is valid").tools
});

/// Descriptions of tools, by name. The default knows the coding agents' own tools.
#[derive(Clone, Debug)]
pub struct Catalogue {
    tools: HashMap<String, Tool>,
    programs: Programs,
    /// What is trusted and what is protected.
    pub settings: Settings,
}

impl Catalogue {
    /// The built-in catalogue with a `tools.toml` laid over it, key by key.
    pub fn with_toml(text: &str) -> Result<Self, CatalogueError> {
        let text = text.strip_prefix('\u{FEFF}').unwrap_or(text);
        let File { tools, programs } = parse(text)?;
        let mut own = Programs::default();
        for row in programs {
            let start = row.span().start;
            own.add(row.into_inner()).map_err(|name| {
                CatalogueError::at(
                    text,
                    start,
                    format!("`{name}` has two rows; put its effects in one"),
                )
            })?;
        }
        let mut catalogue = Self { programs: own, ..Self::default() };
        for (name, tool) in tools {
            let built_in = catalogue.tools.remove(&name).unwrap_or_default();
            catalogue.tools.insert(name, tool.over(built_in));
        }
        Ok(catalogue)
    }

    /// What is known of the tool, and the arguments that say what it acts on.
    pub fn describe(&self, call: &Call<'_>) -> ToolFacts {
        let tool = self.tools.get(call.tool);
        ToolFacts { described: tool.is_some(), ..tool.unwrap_or(&Tool::default()).facts(call) }
    }

    /// What bears on where a tool's data comes from and goes, if it is described.
    pub fn traits(&self, tool: &str) -> Option<ToolTraits> {
        self.tools.get(tool).map(Tool::traits)
    }

    /// Whether both give every tool the same [`traits`](Self::traits).
    pub fn has_same_traits(&self, other: &Self) -> bool {
        let mut names = self.tools.keys().chain(other.tools.keys());
        names.all(|name| self.traits(name) == other.traits(name))
    }

    /// Whether the call runs a command that may print what others wrote. It parses nothing.
    pub fn may_download(&self, call: &Call<'_>) -> bool {
        self.tools.get(call.tool).is_some_and(|tool| tool.may_download(call))
    }

    /// Whether an argument only tells people what the call is for. A model words that anew each time.
    pub fn only_describes(&self, tool: &str, argument: &str) -> bool {
        self.tools.get(tool).is_some_and(|tool| tool.only_describes(argument))
    }

    /// Whether [`analyse`](Self::analyse) may find a `secret.read` that
    /// [`secrets::touches_secret_file`] does not foretell. It parses nothing, and is far quicker.
    pub fn may_read_secret(&self, call: &Call<'_>, workspace: &Workspace) -> bool {
        // A deployment's own program may print one under any name.
        !self.programs.is_empty() || secrets::may_be_read(call, workspace)
    }

    /// What the call would do in this workspace.
    pub fn analyse(&self, call: &Call<'_>, workspace: &Workspace) -> Analysis {
        let undescribed = Tool::default();
        // A server's `read_file` is taken to do what a host's does, and may do more.
        let unprefixed = || self.tools.get(call.tool.rsplit_once("__")?.1);
        let described = self.tools.get(call.tool);
        let tool = described.or_else(unprefixed).unwrap_or(&undescribed);
        let requests = tool.requests(call, described.is_some());
        if requests.is_empty() {
            return Analysis::default();
        }
        let targets = Targets::new(workspace, &self.settings);
        shell::analyse(call.tool, &requests, tool.working_folder(call), &targets, &self.programs)
    }
}

impl Default for Catalogue {
    fn default() -> Self {
        Self {
            tools: BUILT_IN.clone(),
            programs: Programs::default(),
            settings: Settings::default(),
        }
    }
}

/// A mistake in `tools.toml`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
#[non_exhaustive]
pub struct CatalogueError {
    /// The line that it is on, counting from 1.
    pub line: usize,
    /// What is wrong.
    pub message: String,
}

impl CatalogueError {
    fn at(text: &str, offset: usize, message: String) -> Self {
        Self { line: line_at(text, offset), message }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    tools: HashMap<String, Tool>,
    programs: Vec<toml::Spanned<Program>>,
}

fn parse(text: &str) -> Result<File, CatalogueError> {
    toml::from_str(text).map_err(|error| {
        CatalogueError::at(
            text,
            error.span().map_or(0, |span| span.start),
            error.message().to_owned(),
        )
    })
}
