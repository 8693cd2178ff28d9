//! The action that an approval is for: what the approver sees, and what makes another one the same.

use acs_core::record::StoredRequest;
use acs_core::wire::{Hash, Method, Modifications, Object};
use acs_facts::Catalogue;
use acs_policy::call_in;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Keyring;
use crate::pipeline::Step;

/// What a step would do, at its full length.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Action {
    /// The step's method.
    pub method: String,
    /// Its payload.
    pub payload: Value,
    /// The folder that it would run in.
    pub cwd: Option<String>,
    /// Whether secrets were taken out of it.
    pub redacted: bool,
    /// What policy changes in it before it runs.
    pub edits: Option<Modifications>,
}

impl Action {
    /// From a copy of the step's request that is redacted, and not shortened.
    pub(crate) fn of(step: &Step, copy: &StoredRequest) -> serde_json::Result<Self> {
        let mut params =
            acs_core::json::parse(copy.params.get().as_bytes(), acs_core::record::MAX_RECORD_DEPTH)
                .map_err(serde::de::Error::custom)?;
        let payload = params.get_mut("payload").map(Value::take).unwrap_or_default();
        Ok(Self {
            method: step.method.to_string(),
            redacted: payload != *step.payload(),
            payload,
            cwd: cwd_in(&params).map(str::to_owned),
            edits: None,
        })
    }
}

/// Equal for two steps exactly if they are the same action in the same session. It is keyed, since
/// the store must not confirm a guess at a secret in the arguments.
pub(crate) fn fingerprint(keys: &Keyring, catalogue: &Catalogue, step: &Step) -> Hash {
    let mut action = step.payload().as_object().cloned().unwrap_or_default();
    if let Method::Mcp(_) = step.method {
        // These pair a message with its response and its progress, and are new each time.
        action.remove("id");
        action
            .get_mut("params")
            .and_then(Value::as_object_mut)
            .map(|params| params.remove("_meta"));
        let notes = action.entry("x_proxy").or_insert_with(|| json!({}));
        notes.as_object_mut().map(|notes| notes.remove("settled"));
    } else if let Some(call) = call_in(&step.method, step.payload()) {
        let values = (call.arguments.iter())
            .filter(|(name, _)| !catalogue.only_describes(call.tool, name))
            .map(|&(name, value)| (name.to_owned(), value.clone()));
        action.insert("arguments".to_owned(), values.collect::<Object>().into());
        action.remove("intent");
    }
    let session = step.params.metadata.session_id.uuid();
    let cwd = step.envelope.get("params").and_then(cwd_in);
    keys.keyed_hash(&json!(["action", session, step.method.as_str(), cwd, action]))
}

fn cwd_in(params: &Value) -> Option<&str> {
    let places = ["/metadata/x_workspace/cwd", "/metadata/cwd"];
    places.into_iter().find_map(|place| params.pointer(place)?.as_str())
}
