//! The one way into the store for text that an agent or a policy wrote.

mod answers;
mod excerpt;
mod secret_files;

use acs_core::json::JsonText;
use acs_core::record::StoredRequest;
use acs_core::signing::Verified;
use acs_core::wire::{Decision, Method, Modifications, Verdict};
use acs_facts::secrets::{self, Certainty, Removed};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) use self::secret_files::{
    embeds_secret_file, hides_part_of_command, touches_secret_file,
};
use crate::profiles;

/// A replacement no longer than this is a marker, and not content.
const KEPT_REPLACEMENT_BYTES: usize = 32;
/// Where in a verdict a rule can write anything. The rest is ids and fixed words.
#[rustfmt::skip]
const FREE_TEXT: [&str; 10] = [
    "/reasoning", "/policy_data", "/ask_details/question", "/ask_details/context",
    "/ask_details/options", "/ask_details/approver/id", "/defer_details/required_context",
    "/modifications/modified_content", "/modifications/parameter_overrides", "/cited_provenance_ids",
];

/// What may be kept of one step.
#[derive(Clone, Copy)]
pub(crate) struct Redactor {
    pub(crate) keep_full_content: bool,
    /// The step holds a secret file's content, or a printed secret, which no pattern would know.
    pub(crate) touches_secret_file: bool,
}

impl Redactor {
    /// What is stored of a request's `params`, and of the verdict on it.
    pub(crate) fn step(
        self,
        method: &Method,
        params: &Value,
        verified: &Verified,
        verdict: &Verdict,
    ) -> serde_json::Result<(StoredRequest, Verdict)> {
        let mut copy = self.touches_secret_file.then(|| secret_files::without_content(params));
        let withholds_content = copy.as_ref().is_some_and(|copy| copy != params);
        if answers::may_be_in(method, params) {
            answers::withhold(copy.get_or_insert_with(|| params.clone()));
        }
        let is_short = self.keep_full_content || verified.body().len() <= excerpt::STRING_BYTES;
        if !is_short || copy.is_some() || secrets::any(params, Certainty::Possible) {
            secrets::redact(copy.get_or_insert_with(|| params.clone()), Certainty::Possible);
        }
        let removed = || copy.as_ref().map(|copy| Removed::between(params, copy));
        let verdict = self.verdict(verdict, withholds_content, removed)?;
        // Secrets go first: a cut could leave the half of one that no pattern knows.
        let copy = copy.map(|copy| self.shorten(copy)).filter(|copy| copy != params);
        let outline = copy.as_ref().and_then(|copy| profiles::outline(method, params, copy));
        let outline = outline.map(|outline| JsonText::of(&as_labels(outline)));
        Ok((StoredRequest { outline, ..Self::request(copy, verified) }, verdict))
    }

    /// The request as it came, unless there is a `copy` that differs.
    fn request(mut copy: Option<Value>, verified: &Verified) -> StoredRequest {
        let params = match &mut copy {
            None => JsonText::of_body(verified),
            Some(copy) => {
                // With these two, the request's hash could confirm a guess at what was taken out.
                copy.as_object_mut()
                    .into_iter()
                    .for_each(|copy| copy.retain(|name, _| name != "signature" && name != "nonce"));
                JsonText::of(copy)
            }
        };
        StoredRequest { redacted: copy.is_some(), params, outline: None }
    }

    fn verdict<'a>(
        self,
        verdict: &Verdict,
        withholds_content: bool,
        removed: impl FnOnce() -> Option<Removed<'a>>,
    ) -> serde_json::Result<Verdict> {
        let mut verdict = verdict.clone();
        match &mut verdict.decision {
            Decision::Allow { reasoning: None } => return Ok(verdict),
            Decision::Modify { modifications, .. }
            | Decision::Ask { modifications: Some(modifications), .. } => {
                self.drop_content(modifications);
            }
            _ => {}
        }
        let mut value = serde_json::to_value(verdict)?;
        if withholds_content {
            secret_files::withhold_quotes(&mut value);
        }
        secrets::redact(&mut value, Certainty::Possible);
        if let Some(removed) = removed() {
            erase_quotes(&mut value, &removed);
        }
        if !self.keep_full_content {
            excerpt::shorten(&mut value);
        }
        serde_json::from_value(value)
    }

    /// A replacement is mostly the step's own content. That belongs in the stored request, which
    /// can be pruned, and not in the verdict, which is kept for good.
    fn drop_content(self, modifications: &mut Modifications) {
        let limit = if self.touches_secret_file { 0 } else { KEPT_REPLACEMENT_BYTES };
        let drop_text = |text: &mut String| {
            if text.len() > limit {
                *text = format!("[{} bytes]", text.len());
            }
        };
        match modifications {
            Modifications::Replace(content) => drop_text(content),
            Modifications::Edit { redactions, overrides } => {
                redactions
                    .iter_mut()
                    .filter_map(|redaction| redaction.replacement.as_mut())
                    .for_each(drop_text);
                overrides
                    .values_mut()
                    .filter(|_| self.touches_secret_file)
                    .for_each(|value| *value = secrets::withheld().into());
            }
        }
    }

    fn shorten(self, mut copy: Value) -> Value {
        if !self.keep_full_content {
            copy.as_object_mut()
                .into_iter()
                .flat_map(|params| params.values_mut())
                .for_each(excerpt::shorten);
        }
        copy
    }
}

/// A rule can quote a secret away from the label by which the request gave it up.
fn erase_quotes(verdict: &mut Value, removed: &Removed<'_>) {
    for text in FREE_TEXT {
        verdict.pointer_mut(text).into_iter().for_each(|text| removed.erase(text));
    }
    let redactions = verdict.pointer_mut("/modifications/redactions").and_then(Value::as_array_mut);
    for text in redactions.into_iter().flatten().filter_map(|edit| edit.get_mut("replacement")) {
        removed.erase(text);
    }
}

/// A name or label from the wire, fit to be stored.
pub(crate) fn label(text: &str) -> String {
    format!("{:.1024}", secrets::redact_text(text, Certainty::Possible))
}

/// `value` with each of its strings as a [`label`].
fn as_labels(value: Value) -> Value {
    match value {
        Value::String(text) => label(&text).into(),
        Value::Array(items) => items.into_iter().map(as_labels).collect(),
        Value::Object(members) => {
            members.into_iter().map(|(name, it)| (name, as_labels(it))).collect()
        }
        other => other,
    }
}

/// `value` as JSON text, without secrets.
pub(crate) fn document(value: &impl Serialize) -> serde_json::Result<String> {
    serde_json::to_string(&redacted_value(value)?)
}

/// `value` as it would be read back from the store.
pub(crate) fn without_secrets<T: DeserializeOwned>(
    value: &impl Serialize,
) -> serde_json::Result<T> {
    serde_json::from_value(redacted_value(value)?)
}

fn redacted_value(value: &impl Serialize) -> serde_json::Result<Value> {
    let mut value = serde_json::to_value(value)?;
    secrets::redact(&mut value, Certainty::Possible);
    Ok(value)
}
