//! Skills: packaged instructions and code that an agent can take on.

use crate::wire::{Provenance, messages, vocabularies};

messages! {
    /// A skill is about to become available.
    pub struct SkillRegister {
        /// Its id.
        pub skill_id: String,
        /// Its description.
        pub skill: Option<SkillDescriptor>,
        /// The artifact.
        pub definition: SkillDefinition,
        /// What it says that it needs.
        pub declared_capabilities: Vec<String>,
        /// What it is built from.
        pub composition: Option<SkillComposition>,
        /// Where it came from.
        pub registration_provenance: Option<Provenance>,
    }

    /// A skill's description.
    pub struct SkillDescriptor {
        /// Its name, for people.
        pub name: Option<String>,
        /// Its version.
        pub version: Option<String>,
        /// Its publisher.
        pub provider: Option<String>,
    }

    /// A skill's artifact.
    pub struct SkillDefinition {
        /// Where it is.
        #[serde(rename = "ref")]
        #[schemars(url)]
        pub location: Option<String>,
        /// The digest of all of it.
        pub digest: Digest,
        /// Its readable part.
        pub body: Option<String>,
    }

    /// The digest of an artifact.
    pub struct Digest {
        /// The hash function.
        pub algorithm: DigestAlgorithm,
        /// Its output.
        pub value: String,
    }

    /// The components that a skill is built from, by id.
    #[derive(Default)]
    pub struct SkillComposition {
        /// Tools.
        pub tools: Option<Vec<String>>,
        /// MCP servers.
        pub mcp_servers: Option<Vec<String>>,
        /// Other agents.
        pub a2a_peers: Option<Vec<String>>,
        /// Models.
        pub models: Option<Vec<String>>,
        /// The only skills that it may load.
        pub composed_skills: Option<Vec<String>>,
    }

    /// A skill is about to be loaded.
    pub struct SkillLoad {
        /// Its id.
        pub skill_id: String,
        /// The digest of what would be loaded.
        pub digest: Digest,
        /// The step that registered it.
        pub registration_ref: Option<String>,
        /// What called for it.
        pub load_trigger: LoadTrigger,
        /// The skills that led here, ending with this one.
        #[schemars(length(min = 1))]
        pub load_path: Vec<LoadStep>,
        /// The step that called for it.
        pub parent_step_id: Option<String>,
        /// The client's claim to have checked the digest. It is not believed.
        pub digest_verified: Option<bool>,
        /// What it says that it needs.
        pub declared_capabilities: Option<Vec<String>>,
    }

    /// One skill on the way to a load.
    pub struct LoadStep {
        /// Its id.
        pub skill_id: String,
        /// The step that loaded it.
        pub step_id: Option<String>,
    }

    /// A skill has been unloaded.
    pub struct SkillUnload {
        /// Its id.
        pub skill_id: String,
        /// Why.
        pub reason: UnloadReason,
        /// The skill that takes its place.
        pub replaced_by: Option<String>,
    }
}

vocabularies! {
    /// A hash function for artifacts.
    pub enum DigestAlgorithm {
        /// SHA-256.
        #[serde(rename = "sha-256")]
        Sha256,
        /// SHA-512.
        #[serde(rename = "sha-512")]
        Sha512,
    }

    /// What called for a skill.
    pub enum LoadTrigger {
        /// A person.
        User,
        /// The model.
        AgentDecision,
        /// Another skill.
        SkillComposition,
        /// The framework.
        System,
    }

    /// Why a skill was unloaded.
    pub enum UnloadReason {
        /// The session is over.
        SessionEnd,
        /// Someone asked.
        ExplicitUnload,
        /// Another takes its place.
        Replaced,
        /// It failed.
        Error,
    }
}
