//! What a request asks for.

use std::fmt;
use std::str::FromStr;

use super::{Disposition, FormError, HookKind, McpMethod};

/// A method name in one of the standard's namespaces, whether or not this version defines it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MethodName(String);

/// A method that the standard defines, or that this implementation adds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// `handshake/hello`.
    Hello,
    /// `system/ping`.
    Ping,
    /// `system/x_await`, by which a client waits for an approval.
    Await,
    /// One of the nineteen `steps/` hooks.
    Hook(HookKind),
    /// A wrapped MCP message.
    Mcp(McpMethod),
    /// `agbom/snapshot`, of the inspect profile.
    AgbomSnapshot,
    /// `agbom/changed`, of the dynamic inspect profile.
    AgbomChanged,
}

impl Method {
    /// The name on the wire.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Hello => "handshake/hello",
            Self::Ping => "system/ping",
            Self::Await => "system/x_await",
            Self::Hook(kind) => kind.method_name(),
            Self::Mcp(method) => method.as_str(),
            Self::AgbomSnapshot => "agbom/snapshot",
            Self::AgbomChanged => "agbom/changed",
        }
    }

    /// The dispositions that may answer this method besides allow, the mildest first.
    pub fn objections(&self) -> &'static [Disposition] {
        use Disposition::{Ask, Defer, Deny, Modify};
        match self {
            Self::Hello | Self::Ping | Self::Await => &[],
            Self::Hook(kind) => kind.objections(),
            Self::Mcp(_) => &[Modify, Ask, Defer, Deny],
            Self::AgbomSnapshot | Self::AgbomChanged => &[Deny],
        }
    }

    /// Whether `disposition` may answer this method.
    pub fn admits(&self, disposition: Disposition) -> bool {
        disposition == Disposition::Allow || self.objections().contains(&disposition)
    }
}

impl MethodName {
    /// The name on the wire.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The method of this name, if there is one.
    pub fn method(&self) -> Option<Method> {
        let hooks = HookKind::ALL.iter().copied().map(Method::Hook);
        let others = [
            Method::Hello,
            Method::Ping,
            Method::Await,
            Method::AgbomSnapshot,
            Method::AgbomChanged,
        ];
        hooks
            .chain(others)
            .find(|method| method.as_str() == self.0)
            .or_else(|| McpMethod::from_wire(&self.0).map(Method::Mcp))
    }
}

impl From<&Method> for MethodName {
    fn from(method: &Method) -> Self {
        Self(method.as_str().to_owned())
    }
}

impl FromStr for MethodName {
    type Err = FormError;

    fn from_str(text: &str) -> Result<Self, FormError> {
        ["steps/", "protocols/", "agbom/", "trace/", "system/", "handshake/", "wrapped:"]
            .iter()
            .any(|namespace| text.strip_prefix(namespace).is_some_and(|rest| !rest.is_empty()))
            .then(|| Self(text.to_owned()))
            .ok_or(FormError("a method in one of the standard's namespaces"))
    }
}

impl fmt::Display for MethodName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
