//! The profiles' documents, which a step reads only if it or the policy needs one.

use std::sync::Arc;
use std::time::Instant;

use acs_core::wire::{Hash, Object, Profile};
use acs_policy::Finding;
use serde_json::Value;

use super::evaluation::POLICY_TIMEOUT;
use super::{Signed, background};
use crate::guardian::Parts;
use crate::policy::Fitted;
use crate::profiles::Revision;
use crate::rules::Examination;
use crate::session::{MemoKey, Revisions, Session};
use crate::store::{Memo, Store, StoreError};

/// Drafts the step's revisions, and gives the members of `input.session` that are documents.
pub(super) async fn examine(
    parts: &Arc<Parts>,
    fitted: &Fitted,
    step: &Signed,
    session: &Session,
    exam: &mut Examination<'_>,
    deadline: Instant,
) -> Result<Object, StoreError> {
    let mut known = Object::new();
    for module in parts.profiles.among(&session.terms.hello.profiles_accepted) {
        let (profile, Some(member)) = (module.profile(), module.policy_member()) else { continue };
        let is_read = fitted.policy.reads().includes(&["session", member]);
        let is_revised = module.revises(&step.method);
        let is_consulted = module.consults(&step.method);
        if !is_read && !is_revised && !is_consulted {
            continue;
        }
        let (store, held) = (parts.store.as_ref(), session.state.documents.get(&profile));
        let mut document = read(store, held.map(|held| held.current)).await?;
        if is_revised {
            let first = match held.filter(|held| held.first != held.current) {
                Some(held) => read(store, Some(held.first)).await?,
                None => document.clone(),
            };
            match revise(parts, profile, step, [first, document.clone()], deadline).await {
                Ok((revised, text)) => {
                    let current = Hash::of(text.as_bytes());
                    let (session, request_id) =
                        (session.terms.id.uuid(), step.params.request_id.uuid());
                    let mut memos =
                        vec![MemoKey::Revision { member, session, request_id }.set(&current)?];
                    let key = MemoKey::Content(current).hash();
                    if store.memo(key).await?.is_none() {
                        memos.push(Memo { key, value: Some(text) });
                    }
                    // A denied revision is kept too, for a replay to judge.
                    exam.if_stopped.memos.extend(memos.iter().cloned());
                    exam.if_allowed.memos.extend(memos);
                    let first = held.map_or(current, |held| held.first);
                    exam.if_allowed.state().documents.insert(profile, Revisions { first, current });
                    document = Some(revised);
                }
                Err(objection) => exam.findings.push(*objection),
            }
        } else if document.is_none() && fitted.required_profiles.contains(&profile) {
            exam.findings.extend(module.misses_document(&step.method));
        }
        if is_consulted && let Some(document) = &document {
            exam.findings.extend(module.consult(step.payload(), document));
        }
        known.extend(document.filter(|_| is_read).map(|document| (member.to_owned(), document)));
    }
    Ok(known)
}

/// The revision that has this hash.
pub(crate) async fn read(
    store: &dyn Store,
    hash: Option<Hash>,
) -> Result<Option<Value>, StoreError> {
    let Some(hash) = hash else { return Ok(None) };
    MemoKey::Content(hash).read(store).await
}

/// The next revision, and its text. Even a small step can revise a large document, so this always
/// runs where no other session waits for it.
async fn revise(
    parts: &Arc<Parts>,
    profile: Profile,
    step: &Signed,
    [first, current]: [Option<Value>; 2],
    deadline: Instant,
) -> Result<(Value, String), Box<Finding>> {
    let (limit, share) = (parts.settings.limits.message_bytes, &step.share);
    let (parts, step) = (Arc::clone(parts), Arc::clone(&step.step));
    let work = move || {
        let module = parts.profiles.all().find(|module| module.profile() == profile)?;
        let revised = module.revise(&Revision {
            agent_id: &step.params.metadata.agent_id,
            method: &step.method,
            payload: step.payload(),
            first: first.as_ref(),
            current: current.as_ref(),
            keys: &parts.keys.get(),
        });
        Some(revised.map(|revised| (revised.to_string(), revised)))
    };
    let late = || Finding::deny(POLICY_TIMEOUT, "The step is too large to be examined in time.");
    let (text, revised) =
        background::until(share, deadline, work).await.flatten().ok_or_else(late)??;
    if text.len() > limit {
        let reason = format!("What {profile} keeps of a session cannot exceed {limit} bytes.");
        return Err(Finding::deny("document_too_large", reason).into());
    }
    Ok((revised, text))
}
