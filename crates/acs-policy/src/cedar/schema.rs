//! What a Cedar rule can speak of.

use std::fmt;
use std::sync::LazyLock;

use acs_core::facts::{Action, ToolFacts, Workspace};
use acs_core::intent::Intent;
use acs_core::schema;
use acs_core::wire::{HookKind, Method};

use super::arguments;
use super::shape::{Record, Shape};

pub(super) static SCHEMA: LazyLock<Schema> = LazyLock::new(Schema::new);

/// The action for a wrapped MCP request that calls a tool, whatever revision it pins.
const MCP_CALL: &str = "protocols/MCP/tools/call";
/// The action for any other wrapped MCP message.
const MCP_OTHER: &str = "protocols/MCP/*";

pub(super) struct Schema {
    pub(super) steps: Vec<Step>,
    pub(super) tool: Record,
    pub(super) operation: Record,
    facts: Record,
    session: Record,
}

/// A kind of step, which Cedar calls an action.
pub(super) struct Step {
    pub(super) action: String,
    pub(super) is_call: bool,
    payload: Record,
}

/// The action that stands for a step.
pub(super) fn action_of(method: &Method, is_call: bool) -> &str {
    match method {
        Method::Mcp(_) if is_call => MCP_CALL,
        Method::Mcp(_) => MCP_OTHER,
        other => other.as_str(),
    }
}

impl Schema {
    fn new() -> Self {
        use Shape::{Bool, Long, Text};
        let texts = || Shape::set_of(Text);
        let hooks = HookKind::ALL.iter().map(|&kind| Step {
            action: Method::Hook(kind).to_string(),
            is_call: kind == HookKind::ToolCallRequest,
            payload: Record::of(&schema::of_hook(kind)),
        });
        let others =
            [MCP_CALL, MCP_OTHER, Method::AgbomSnapshot.as_str(), Method::AgbomChanged.as_str()]
                .map(|action| Step {
                    action: action.to_owned(),
                    is_call: action == MCP_CALL,
                    payload: Record::default(),
                });
        let secret = Record::new([("path", Text), ("kinds", texts())]);
        Self {
            steps: hooks.chain(others).collect(),
            tool: Record::of(&schema::of::<ToolFacts>()),
            operation: Record::of(&schema::of::<Action>()),
            facts: Record::new([
                ("unparsed", texts()),
                ("secrets", Shape::set_of(Shape::Record(secret))),
                ("planted", texts()),
                ("redaction_marker", Bool),
            ]),
            session: Record::new([
                ("id", Text),
                ("principal", Text),
                ("agent_id", Text),
                ("parent?", Text),
                ("profiles", texts()),
                ("step_count", Long),
                ("deferrals", Long),
                ("repeats", Long),
                ("turn?", Shape::Record(Record::new([("id", Text), ("step_count", Long)]))),
                ("intent?", Shape::Record(Record::of(&schema::of::<Intent>()))),
                ("policy_mode?", Text),
                ("call_in_intent?", Bool),
                (
                    "review?",
                    Shape::Record(Record::new([
                        ("decision", Text),
                        ("model", Text),
                        ("reasoning", Text),
                    ])),
                ),
                ("active_skills", texts()),
                ("workspace", Shape::Record(Record::of(&schema::of::<Workspace>()))),
                ("findings", texts()),
            ]),
        }
    }

    /// The members of a step's context that are JSON.
    pub(super) fn context(&self, step: &Step) -> Record {
        Record::new([
            ("method", Shape::Text),
            ("text", Shape::Text),
            ("payload", Shape::Record(step.payload.clone())),
            ("facts", Shape::Record(self.facts.clone())),
            ("session", Shape::Record(self.session.clone())),
        ])
    }
}

impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { steps, tool, operation, facts, session } = self;
        writeln!(f, "// The agent, by its agent_id.\nentity Agent;\n")?;
        writeln!(f, "// The tool that a call names.\nentity Tool {tool};\n")?;
        writeln!(f, "// One thing that a call would do.\nentity Operation {operation};\n")?;
        writeln!(f, "// Any step that is not a call.\nentity Step;\n")?;
        writeln!(f, "// A call's arguments, by name or JSON Pointer.\n{}\n", arguments::SCHEMA)?;
        writeln!(f, "type Facts = {facts};\n\ntype Session = {session};")?;
        for Step { action, is_call, payload } in steps {
            let (resources, arguments) = match is_call {
                true => ("Tool, Operation", "\n    arguments: Arguments,"),
                false => ("Step", ""),
            };
            let payload = payload.to_string().replace('\n', "\n    ");
            writeln!(
                f,
                r#"
action "{action}" appliesTo {{
  principal: Agent,
  resource: [{resources}],
  context: {{
    method: String,
    text: String,{arguments}
    payload: {payload},
    facts: Facts,
    session: Session,
  }},
}};"#
            )?;
        }
        Ok(())
    }
}
