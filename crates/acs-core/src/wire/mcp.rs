//! MCP messages, wrapped whole as a step's payload.

use serde_json::Value;

use super::{FormError, Method, Object, Payload, PayloadError};

const PREFIX: &str = "protocols/MCP/";
const PINNED_PREFIX: &str = "wrapped:mcp-";

/// The method of a wrapped MCP message: `protocols/MCP/tools/call`, or
/// `wrapped:mcp-2025-06-18/tools/call` to pin a revision.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct McpMethod(String);

impl McpMethod {
    /// Wraps the MCP method `inner`, such as `tools/call`.
    pub fn new(inner: &str) -> Self {
        Self(format!("{PREFIX}{inner}"))
    }

    pub(super) fn from_wire(name: &str) -> Option<Self> {
        Some(Self(name.to_owned())).filter(|method| !method.inner().is_empty())
    }

    /// The name on the wire.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The method in MCP's own terms.
    pub fn inner(&self) -> &str {
        self.0.strip_prefix(PREFIX).or_else(|| Some(self.pinned()?.1)).unwrap_or_default()
    }

    /// The revision of MCP that the name pins, if any.
    pub fn revision(&self) -> Option<&str> {
        Some(self.pinned()?.0)
    }

    fn pinned(&self) -> Option<(&str, &str)> {
        self.0.strip_prefix(PINNED_PREFIX)?.split_once('/')
    }
}

/// A well-formed MCP message. A response travels under its request's method.
#[derive(Clone, Debug, PartialEq)]
pub struct WrappedMcp {
    method: McpMethod,
    kind: McpKind,
    message: Value,
}

/// The role of an MCP message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum McpKind {
    /// It asks, and has an id.
    Request,
    /// It tells, and has none.
    Notification,
    /// It carries a result or an error.
    Response,
}

impl WrappedMcp {
    /// The tool by which hosts read a resource. Its argument is `uri`.
    pub const RESOURCE_READER: &str = "read_mcp_resource";

    /// Checks that `message` is JSON-RPC and belongs under `method`.
    pub fn new(method: McpMethod, message: Value) -> Result<Self, PayloadError> {
        let kind = classify(&method, &message)?;
        Ok(Self { method, kind, message })
    }

    /// The method that it travels under.
    pub fn mcp_method(&self) -> &McpMethod {
        &self.method
    }

    /// Its role.
    pub fn kind(&self) -> McpKind {
        self.kind
    }

    /// The message, intact.
    pub fn message(&self) -> &Value {
        &self.message
    }

    /// The tool's name and its arguments, if this message calls a tool.
    pub fn tool_call(&self) -> Option<(&str, Option<&Object>)> {
        let params = self.message.get("params").filter(|_| self.method.inner() == "tools/call")?;
        Some((params.get("name")?.as_str()?, params.get("arguments").and_then(Value::as_object)))
    }
}

impl Payload for WrappedMcp {
    fn method(&self) -> Method {
        Method::Mcp(self.method.clone())
    }

    fn to_json(&self) -> Value {
        self.message.clone()
    }

    fn with_json(&self, json: Value) -> Result<Self, PayloadError> {
        Self::new(self.method.clone(), json)
    }
}

fn classify(method: &McpMethod, message: &Value) -> Result<McpKind, FormError> {
    let require = |holds: bool, expected| holds.then_some(()).ok_or(FormError(expected));
    let member = |name| message.get(name);
    require(member("jsonrpc").is_some_and(|version| version == "2.0"), "/jsonrpc to be \"2.0\"")?;
    let has_id = member("id").is_some_and(|id| id.is_string() || id.is_number());
    match (member("method"), member("result"), member("error")) {
        (Some(inner), None, None) => {
            require(inner == method.inner(), "/method to be the method that it is wrapped under")?;
            require(member("params").is_none_or(Value::is_object), "/params to be an object")?;
            require(has_id || member("id").is_none(), "/id to be a string or a number")?;
            Ok(if has_id { McpKind::Request } else { McpKind::Notification })
        }
        (None, Some(result), None) => {
            require(has_id, "/id to be a string or a number")?;
            require(result.is_object(), "/result to be an object")?;
            Ok(McpKind::Response)
        }
        (None, None, Some(error)) => {
            require(error.get("code").is_some_and(Value::is_i64), "/error/code to be an integer")?;
            require(
                error.get("message").is_some_and(Value::is_string),
                "/error/message to be a string",
            )?;
            Ok(McpKind::Response)
        }
        _ => Err(FormError("exactly one of /method, /result and /error")),
    }
}
