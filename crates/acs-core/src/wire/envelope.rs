//! The JSON-RPC envelopes around every message.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::{
    Algorithm, Answer, Id, MethodName, Object, RpcError, ServerHello, Timestamp, Version, messages,
    vocabularies,
};
use crate::facts::Workspace;

/// The member of `result` or `error.data` by which an answer that is signed with a public key names
/// its request: the hash of the bytes that the request's signature covers.
pub const REQUEST_DIGEST: &str = "x_acs_lab_request_sha256";

messages! {
    /// A request from an Observed Agent.
    #[serde(deny_unknown_fields)]
    #[schemars(rename = "Request")]
    pub struct Request<P = Object> {
        /// The JSON-RPC version.
        pub jsonrpc: JsonRpc,
        /// What is asked.
        pub method: MethodName,
        /// Pairs the response with this request on the transport.
        pub id: RpcId,
        /// Everything else.
        pub params: Params<P>,
    }

    /// The members that every request carries.
    #[schemars(rename = "Params")]
    pub struct Params<P = Object> {
        /// The specification version that the sender speaks.
        pub acs_version: Version,
        /// Names this step. A session takes each once.
        pub request_id: Id,
        /// When the request was made.
        pub timestamp: Timestamp,
        /// A random value. A session takes each once.
        #[schemars(length(min = 16, max = 64))]
        pub nonce: Option<String>,
        /// Reserved by the standard.
        pub tenant_id: Option<String>,
        /// Who is asking, and in which session.
        pub metadata: Metadata,
        /// The method's own message.
        pub payload: P,
        /// Covers the whole envelope.
        pub signature: Option<Signature>,
    }

    /// Who is asking, and in which session.
    pub struct Metadata {
        /// The agent's installation.
        pub agent_id: String,
        /// The agent's name, for people.
        pub agent_name: Option<String>,
        /// The session, chosen by the client before its handshake.
        pub session_id: Id,
        /// The turn that the step belongs to.
        pub turn_id: Option<String>,
        /// The turn around that one.
        pub parent_turn_id: Option<String>,
        /// What the client believes of the session.
        pub session_state: Option<SessionClaim>,
        /// The kind of deployment.
        pub environment: Option<Environment>,
        /// The framework or host.
        pub platform: Option<String>,
        /// Its version.
        pub platform_version: Option<String>,
        /// The person that the agent acts for, as the agent asserts it.
        pub user_context: Option<User>,
        /// Where the agent works.
        pub x_workspace: Option<Workspace>,
        /// The Guardian's public keys that the client trusts, by id. One of them must sign the answer.
        pub x_guardian_keys: Option<Vec<String>>,
        /// True if the client puts an ask to its own user, so that nothing need be left pending.
        pub x_asks_locally: Option<bool>,
        /// In a handshake, the session that this one continues.
        pub x_continues: Option<Id>,
    }

    /// What the client believes of the session.
    pub struct SessionClaim {
        /// The last chain head that it was given.
        pub chain_hash: Option<String>,
    }

    /// A person, as the agent asserts them.
    #[derive(Default)]
    pub struct User {
        /// Their account.
        pub user_id: Option<String>,
        /// Their roles.
        pub roles: Option<Vec<String>>,
        /// How they signed in.
        pub authentication_method: Option<String>,
    }

    /// A signature over the envelope that holds it.
    pub struct Signature {
        /// How it was made.
        pub algorithm: Algorithm,
        /// The signature, in padded base64.
        pub value: String,
        /// The label of the key.
        pub key_id: String,
    }

    /// A response from a Guardian.
    #[serde(untagged, deny_unknown_fields)]
    #[expect(clippy::large_enum_variant, reason = "a response is handled once, never kept in bulk")]
    pub enum Response {
        /// The request was taken.
        Success {
            /// The JSON-RPC version.
            jsonrpc: JsonRpc,
            /// The request's id.
            id: RpcId,
            /// What came of it.
            result: Outcome,
        },
        /// The request was refused.
        Failure {
            /// The JSON-RPC version.
            jsonrpc: JsonRpc,
            /// The request's id.
            id: ErrorId,
            /// Why.
            error: RpcError,
        },
    }

    /// The id on an error.
    #[serde(untagged)]
    #[schemars(extend("x_nullable" = true))]
    pub enum ErrorId {
        /// The request's id.
        Of(RpcId),
        /// Null: the request had none that could be read.
        Unreadable,
    }

    /// What came of a request that was taken.
    #[serde(untagged)]
    #[allow(clippy::large_enum_variant, reason = "nearly every outcome is the large one")]
    pub enum Outcome {
        /// A step or a ping was decided.
        Answer(Answer),
        /// A session was opened.
        Hello(ServerHello),
    }
}

/// A JSON-RPC id, echoed unchanged and independent of `request_id`.
#[derive(Clone, Debug, PartialEq, serde::Serialize, schemars::JsonSchema)]
#[serde(untagged)]
pub enum RpcId {
    /// A string.
    Text(String),
    /// A number.
    Number(serde_json::Number),
}

// Derived, this would word an error for each number before it tried it as one.
impl<'de> Deserialize<'de> for RpcId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) => Ok(Self::Text(text)),
            Value::Number(number) => Ok(Self::Number(number)),
            _ => Err(D::Error::custom("expected a string or a number")),
        }
    }
}

vocabularies! {
    /// The JSON-RPC version.
    pub enum JsonRpc {
        /// The only one.
        #[serde(rename = "2.0")]
        V2,
    }

    /// The kind of deployment that an agent runs in.
    pub enum Environment {
        /// A developer's.
        Development,
        /// A rehearsal of production.
        Staging,
        /// The real one.
        Production,
    }
}
