//! Every message of the protocol, as a type.
//!
//! Reading a message ignores members that these types do not know, as the standard asks. Members
//! that this implementation adds begin with `x_`.

mod agbom;
mod algorithm;
mod approval;
mod decision;
mod envelope;
mod error;
mod escalation;
mod handshake;
mod hooks;
mod mcp;
mod method;
mod modifications;
mod ping;
mod provenance;
mod scalars;

pub use agbom::*;
pub use algorithm::*;
pub use approval::*;
pub use decision::*;
pub use envelope::*;
pub use error::*;
pub use escalation::*;
pub use handshake::*;
pub use hooks::*;
pub use mcp::*;
pub use method::*;
pub use modifications::*;
pub use ping::*;
pub use provenance::*;
pub use scalars::*;

/// A JSON object whose members the standard leaves open.
pub type Object = serde_json::Map<String, serde_json::Value>;

/// Declares messages. Each is comparable, has a schema, and leaves absent members off the wire.
macro_rules! messages {
    ($($item:item)*) => {$(
        #[serde_with::skip_serializing_none]
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        $item
    )*};
}

/// Declares closed vocabularies, whose words are `snake_case` on the wire unless renamed.
macro_rules! vocabularies {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, std::hash::Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "snake_case")]
        $item
    )*};
}

pub(crate) use {messages, vocabularies};

/// Shows a word of a vocabulary as the wire spells it.
macro_rules! display_as_on_the_wire {
    ($($name:ty),*) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, f)
            }
        }
    )*};
}

display_as_on_the_wire!(
    Algorithm,
    ApprovalStatus,
    ApproverType,
    ComponentType,
    Disposition,
    Evaluator,
    ExtensionScope,
    FailureClass,
    Origin,
    Profile,
    Transport
);
