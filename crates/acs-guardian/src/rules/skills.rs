//! Skills: only the very artifact that was approved may load, and only where it was said to.

use acs_core::wire::{LoadStep, LoadTrigger, SkillLoad, SkillRegister, SkillUnload};
use serde::{Deserialize, Serialize};

use super::{Checked, Examination};
use crate::session::MemoKey;

const MAX_ACTIVE: usize = 1024;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Registration {
    Approved { composed_skills: Vec<String> },
    Denied,
}

pub(super) fn register(exam: &mut Examination<'_>, skill: &SkillRegister) -> Checked {
    let key = MemoKey::Skill {
        principal: &exam.session.terms.principal,
        skill_id: &skill.skill_id,
        digest: &skill.definition.digest,
    };
    let composed_skills = skill
        .composition
        .as_ref()
        .and_then(|parts| parts.composed_skills.clone())
        .unwrap_or_default();
    exam.if_allowed.memos.push(key.set(&Registration::Approved { composed_skills })?);
    exam.if_policy_denies = Some(key.set(&Registration::Denied)?);
    Ok(())
}

pub(super) async fn load(exam: &mut Examination<'_>, load: &SkillLoad) -> Checked {
    let active = &exam.state().skills;
    let key = MemoKey::Skill {
        principal: &exam.session.terms.principal,
        skill_id: &load.skill_id,
        digest: &load.digest,
    };
    match exam.memos.get(&key).await? {
        None => exam.deny(
            "skill_not_approved",
            "No skill with this id and digest has been registered and approved.",
        ),
        Some(Registration::Denied) => {
            exam.deny("skill_denied", "The registration of this skill was denied.")
        }
        Some(Registration::Approved { .. }) if active.len() >= MAX_ACTIVE => {
            exam.deny("too_many_skills", "Too many skills are loaded.")
        }
        Some(Registration::Approved { composed_skills }) => {
            exam.if_allowed.state().skills.insert(load.skill_id.clone(), composed_skills);
        }
    }
    let path = &load.load_path;
    if path.last().is_none_or(|last| last.skill_id != load.skill_id)
        || (load.load_trigger == LoadTrigger::SkillComposition && path.len() < 2)
    {
        exam.deny(
            "skill_load_path_invalid",
            "`load_path` must run from the first loader to this skill.",
        );
    }
    let may_load = |[loader, loaded]: &[LoadStep; 2]| {
        active.get(&loader.skill_id).is_some_and(|composed| composed.contains(&loaded.skill_id))
    };
    if !path.array_windows().all(may_load) {
        exam.deny("skill_composition_violation", "A skill on `load_path` is not loaded, or did not declare the next in `composed_skills`.");
    }
    Ok(())
}

pub(super) fn unload(exam: &mut Examination<'_>, unload: &SkillUnload) {
    if !exam.state().skills.contains_key(&unload.skill_id) {
        exam.note("skill_not_loaded", "That skill is not loaded.");
    }
    exam.either_way(|state| drop(state.skills.remove(&unload.skill_id)));
}
