//! What the user and the agent say to each other.

use crate::wire::{Data, messages, vocabularies};

messages! {
    /// The user says something.
    pub struct UserMessage {
        /// What.
        #[schemars(length(min = 1))]
        pub content: Vec<Content>,
    }

    /// The agent is about to say something.
    pub struct AgentResponse {
        /// What.
        #[schemars(length(min = 1))]
        pub content: Vec<Content>,
        /// How it got there.
        pub reasoning: Option<String>,
    }

    /// One part of a message.
    pub struct Content {
        /// Its medium.
        #[serde(rename = "type")]
        pub kind: ContentType,
        /// The part itself.
        #[serde(flatten)]
        pub data: Data,
    }
}

impl UserMessage {
    /// A message of plain text.
    pub fn text(text: impl Into<String>) -> Self {
        Self { content: vec![Content::text(text)] }
    }
}

impl AgentResponse {
    /// A response of plain text.
    pub fn text(text: impl Into<String>) -> Self {
        Self { content: vec![Content::text(text)], reasoning: None }
    }
}

impl Content {
    /// A part of plain text.
    pub fn text(text: impl Into<String>) -> Self {
        Self { kind: ContentType::Text, data: serde_json::Value::String(text.into()).into() }
    }
}

vocabularies! {
    /// The medium of a part of a message.
    pub enum ContentType {
        /// Words.
        Text,
        /// A picture.
        Image,
        /// Sound.
        Audio,
        /// An attachment.
        File,
    }
}
