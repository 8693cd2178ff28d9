//! The edits that come with a modify.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FormError, Object, messages};

/// Edits to a payload. [`edits::apply`](crate::edits::apply) checks and makes them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Members", into = "Members")]
pub enum Modifications {
    /// The payload's content is replaced whole.
    Replace(String),
    /// Parts of it change. No two of them may overlap.
    Edit {
        /// Values to blank out.
        redactions: Vec<Redaction>,
        /// New values for a call's arguments, by name and without the `value` wrapper.
        overrides: Object,
    },
}

messages! {
    /// A value to blank out.
    pub struct Redaction {
        /// Its JSON Pointer.
        pub path: String,
        /// What takes its place. Absent means `[REDACTED]`.
        pub replacement: Option<String>,
    }

    /// Either `modified_content` alone, or one or both of the others.
    #[derive(Default)]
    #[schemars(inline, extend(
        "anyOf" = [
            {"required": ["modified_content"], "properties": {"redactions": false, "parameter_overrides": false}},
            {"required": ["redactions"], "properties": {"modified_content": false}},
            {"required": ["parameter_overrides"], "properties": {"modified_content": false}},
        ]
    ))]
    struct Members {
        /// Replaces the payload's content whole.
        modified_content: Option<String>,
        /// Values to blank out.
        redactions: Option<Vec<Redaction>>,
        /// New values for a call's arguments, by name.
        parameter_overrides: Option<Object>,
    }
}

impl TryFrom<Members> for Modifications {
    type Error = FormError;

    fn try_from(members: Members) -> Result<Self, FormError> {
        match (members.modified_content, members.redactions, members.parameter_overrides) {
            (Some(content), None, None) => Ok(Self::Replace(content)),
            (Some(_), ..) => Err(FormError("`modified_content` to stand alone")),
            (None, None, None) => {
                Err(FormError("`modified_content`, `redactions` or `parameter_overrides`"))
            }
            (None, redactions, overrides) => Ok(Self::Edit {
                redactions: redactions.unwrap_or_default(),
                overrides: overrides.unwrap_or_default(),
            }),
        }
    }
}

impl From<Modifications> for Members {
    fn from(modifications: Modifications) -> Self {
        match modifications {
            Modifications::Replace(content) => {
                Self { modified_content: Some(content), ..Self::default() }
            }
            Modifications::Edit { redactions, overrides } => Self {
                modified_content: None,
                parameter_overrides: (!overrides.is_empty() || redactions.is_empty())
                    .then_some(overrides),
                redactions: (!redactions.is_empty()).then_some(redactions),
            },
        }
    }
}
