//! Attaching labels, on the agent's side.

use acs_core::wire::{Method, Origin, Provenance};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Item, is_of_whole_context, items, source_name};

/// A label for something that the model made from just these labels' data.
///
/// Its id is empty, for a [`Labeller`] to fill in.
pub fn derived_from(ids: impl IntoIterator<Item = impl Into<String>>) -> Provenance {
    Provenance {
        provenance_id: String::new(),
        origin: Origin::AgentGenerated,
        source_id: None,
        derived_from: Some(ids.into_iter().map(Into::into).collect()),
    }
}

/// Labels one session's payloads by their channels.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Labeller {
    /// Labels whose lineages together cover everything so far. It stays short, because each label
    /// for the whole context takes the place of those that it derives from.
    context: Vec<String>,
}

impl Labeller {
    /// Labels whatever in the payload of the step `step` has no label, and gives all their ids.
    ///
    /// What the model wrote derives from its whole context, and is marked with
    /// [`Provenance::WHOLE_CONTEXT`].
    pub fn label(&mut self, method: &Method, payload: &mut Value, step: &str) -> Vec<String> {
        let mut made = Vec::new();
        for (number, item) in items(method, payload).iter().enumerate() {
            let mut label = item.label().unwrap_or_else(|| self.by_channel(item, payload));
            if label.provenance_id.is_empty() {
                label.provenance_id = format!("{step}#{number}");
            }
            if is_of_whole_context(&label) {
                label.derived_from = Some(std::mem::take(&mut self.context));
            }
            self.context.push(label.provenance_id.clone());
            made.push((item.pointer(), label));
        }
        let attach = |(pointer, label): (String, Provenance)| {
            let data = payload.pointer_mut(&pointer)?.as_object_mut()?;
            data.insert("provenance".to_owned(), json!(label));
            Some(label.provenance_id)
        };
        made.into_iter().filter_map(attach).collect()
    }

    fn by_channel(&self, item: &Item<'_>, payload: &Value) -> Provenance {
        let source = match item.origin {
            Origin::AgentGenerated => Some(Provenance::WHOLE_CONTEXT),
            _ => source_name(payload),
        };
        Provenance {
            provenance_id: String::new(),
            origin: item.origin,
            source_id: source.map(str::to_owned),
            derived_from: None,
        }
    }
}
