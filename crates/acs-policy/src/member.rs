//! Reading a member of a verdict set.

use acs_core::wire::{
    Approver, ApproverType, AskDetails, DeferDetails, DeferReason, DeferTimeout, Object,
    PolicyReference, Resolution,
};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::finding::ask_user;
use crate::{Effect, Finding};

/// The sets that a policy fills, the strictest first.
pub(crate) const SETS: [&str; 5] = ["deny", "defer", "ask", "review", "modify"];

const DEFAULT_DEFER_MS: u64 = 60_000;

/// The finding that `member` of `set` stands for, or what is wrong with it.
pub(crate) fn finding(
    set: &str,
    member: Value,
    policy: &PolicyReference,
) -> Result<Finding, String> {
    let mut members = Members(match member {
        Value::String(_) => Object::from_iter([("rule".to_owned(), member)]),
        Value::Object(members) => members,
        _ => return Err("it must be a rule id or an object".to_owned()),
    });
    let rule: String =
        members.take("rule")?.filter(|rule: &String| !rule.is_empty()).ok_or("it has no `rule`")?;
    let reason = members
        .take("reason")?
        .unwrap_or_else(|| format!("The policy's `{set}` rule `{rule}` applies."));
    let mut finding =
        members.finding(set, &rule, reason).map_err(|why| format!("rule `{rule}`: {why}"))?;
    finding.reference = Some(PolicyReference { rule_id: Some(rule), ..policy.clone() });
    Ok(finding)
}

struct Members(Object);

impl Members {
    fn finding(mut self, set: &str, rule: &str, reason: String) -> Result<Finding, String> {
        let effect = match set {
            "modify" => self.modify()?,
            "ask" | "review" => self.ask(&reason)?,
            "defer" => self.defer()?,
            _ => Effect::Deny,
        };
        let only_records = set == "ask" && self.take("record_only")?.unwrap_or(false);
        let mut finding =
            Finding::new(if only_records { Effect::Note } else { effect }, rule, reason);
        finding.is_for_review = set == "review";
        finding.codes.extend(self.take::<Vec<String>>("reason_codes")?.unwrap_or_default());
        finding.action = self.take("action")?;
        finding.policy_data = self.take("policy_data")?.unwrap_or_default();
        finding.cited_provenance_ids = self.take("cited_provenance_ids")?.unwrap_or_default();
        // A misspelt `approver` would otherwise let anybody approve.
        match self.0.keys().next() {
            Some(unknown) => Err(format!("`{unknown}` means nothing in `{set}`")),
            None => Ok(finding),
        }
    }

    fn modify(&mut self) -> Result<Effect, String> {
        let names = ["modified_content", "redactions", "parameter_overrides"];
        let edits =
            names.into_iter().filter_map(|name| self.0.remove_entry(name)).collect::<Object>();
        serde_json::from_value(edits.into()).map(Effect::Modify).map_err(|error| error.to_string())
    }

    fn ask(&mut self, reason: &str) -> Result<Effect, String> {
        let person = |id: String| Approver::new(ApproverType::Human, id);
        let approver = match self.0.get("approver") {
            Some(Value::String(_)) => self.take("approver")?.map(person),
            _ => self.take("approver")?,
        };
        let default = ask_user(reason);
        Ok(Effect::Ask(Box::new(AskDetails {
            approver: approver.unwrap_or(default.approver),
            question: self.take("question")?.unwrap_or(default.question),
            context: self.take("context")?,
            options: self.take("options")?,
            timeout_seconds: self.take("timeout_seconds")?.unwrap_or(default.timeout_seconds),
            timeout_disposition: default.timeout_disposition,
            intent_extension: self.take("intent_extension")?,
        })))
    }

    fn defer(&mut self) -> Result<Effect, String> {
        Ok(Effect::Defer(DeferDetails {
            reason: self.take("defer_reason")?.unwrap_or(DeferReason::InsufficientContext),
            resolution_method: self
                .take("resolution_method")?
                .unwrap_or(Resolution::AdditionalContext),
            resolution_timeout_ms: self.take("resolution_timeout_ms")?.unwrap_or(DEFAULT_DEFER_MS),
            timeout_decision: Some(self.take("timeout_decision")?.unwrap_or(DeferTimeout::Deny)),
            required_context: self.take("required_context")?,
        }))
    }

    fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>, String> {
        self.0
            .remove(name)
            .map(serde_json::from_value)
            .transpose()
            .map_err(|error| format!("`{name}`: {error}"))
    }
}
