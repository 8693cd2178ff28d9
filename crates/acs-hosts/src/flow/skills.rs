//! Skills: registered on first use, and then loaded.

use acs_client::Refusal;
use acs_core::wire::{
    Id, LoadStep, LoadTrigger, SkillDefinition, SkillDescriptor, SkillLoad, SkillRegister,
};

use super::{Agent, Outcome, proceed};
use crate::Reply;
use crate::parts::Part;
use crate::skills::{Skill, sha256};

impl Agent<'_> {
    /// `call` is the step by which the model asked for it. Without one, the user did.
    pub(super) fn load_skill(&mut self, name: &str, call: Option<&Id>) -> Outcome {
        let skills = match Skill::find(self.flow.host, &self.flow.places, name) {
            Ok(skills) => skills,
            Err(cause) => {
                let cause = format!("acs cannot read the skill `{name}`: {cause}");
                return Ok(Reply::undecided(self.flow.event, &cause));
            }
        };
        for skill in &skills {
            self.register(name, skill)?;
            self.uses([Part::Skill {
                name: name.to_owned(),
                description: skill.declares("description").unwrap_or_default().to_owned(),
                location: skill.location.clone(),
                digest: skill.digest.clone(),
            }])?;
            let load = SkillLoad {
                skill_id: name.to_owned(),
                digest: sha256(&skill.digest),
                registration_ref: None,
                load_trigger: call.map_or(LoadTrigger::User, |_| LoadTrigger::AgentDecision),
                load_path: vec![LoadStep { skill_id: name.to_owned(), step_id: None }],
                parent_step_id: call.map(ToString::to_string),
                digest_verified: None,
                declared_capabilities: None,
            };
            self.guard(load).map(drop)?;
        }
        proceed()
    }

    fn register(&mut self, name: &str, skill: &Skill) -> Result<(), Refusal> {
        let key = (name.to_owned(), skill.digest.clone());
        if self.thread.skills.contains(&key) {
            return Ok(());
        }
        let tools = skill.declares("allowed-tools").unwrap_or_default().trim_matches(['[', ']']);
        let tools = tools.split(',').map(str::trim).filter(|tool| !tool.is_empty());
        let registration = SkillRegister {
            skill_id: name.to_owned(),
            skill: Some(SkillDescriptor {
                name: Some(name.to_owned()),
                version: None,
                provider: None,
            }),
            definition: SkillDefinition {
                location: Some(skill.location.clone()),
                digest: sha256(&skill.digest),
                body: Some(skill.body.clone()),
            },
            declared_capabilities: tools.map(str::to_owned).collect(),
            composition: None,
            registration_provenance: None,
        };
        self.guard(registration).map(drop)?;
        self.thread.skills.insert(key);
        Ok(())
    }
}
