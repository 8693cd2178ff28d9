//! Telling the user that what they last set is not what is in force.

use std::fs;

use acs_core::wire::Hash;

use crate::conversation::Conversation;
use crate::{Hook, Occurrence};

/// The warning for this event: at each start and prompt, and otherwise only while it is news.
pub(crate) fn due(
    hook: &Hook,
    conversation: &mut Conversation,
    occurrence: &Occurrence,
) -> Option<String> {
    let warning = text(hook, conversation.is_policy_stale);
    let hash = warning.as_ref().map(|warning| Hash::of(warning.as_bytes()));
    let is_news = std::mem::replace(&mut conversation.warned, hash) != hash;
    warning.filter(|_| {
        is_news || occurrence.is_start() || matches!(occurrence, Occurrence::Prompt { .. })
    })
}

/// Broken settings come first, since they are often why the policy is stale.
fn text(hook: &Hook, is_policy_stale: bool) -> Option<String> {
    let (what, cause) = match &hook.settings_fault {
        Some(fault) => ("settings", fault.clone()),
        None if is_policy_stale => {
            let fault = hook.policy_fault.as_ref().and_then(|file| fs::read_to_string(file).ok());
            ("policy", fault.unwrap_or_else(|| "see the Guardian's log".to_owned()))
        }
        None => return None,
    };
    Some(format!(
        "acs is using its last good {what}: the latest change is NOT in force. Cause: {cause:.600}"
    ))
}
