//! What a session is for, and whether a call or a subagent stays within that.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::wire::{Origin, Provenance, messages, vocabularies};

/// What the user asked for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Members", into = "Members")]
pub struct Intent {
    /// In their words.
    pub raw: Option<String>,
    /// As the calls that it covers.
    pub parsed: Option<Parsed>,
    /// How tightly calls are held to it.
    pub scope_mode: Option<ScopeMode>,
}

/// The calls that an intent covers. Nothing can be listed without saying where the list came from.
#[derive(Clone, Debug, PartialEq)]
pub struct Parsed {
    /// The calls.
    pub capabilities: Vec<Capability>,
    /// What they were parsed from.
    pub provenance: Provenance,
}

messages! {
    #[schemars(inline, extend("dependentRequired" = {"parsed": ["parser_provenance"]}))]
    struct Members {
        /// What the user asked for, in their words.
        raw: Option<String>,
        /// The calls that it covers.
        parsed: Option<Vec<Capability>>,
        /// What those were parsed from.
        parser_provenance: Option<Provenance>,
        /// How tightly calls are held to it.
        scope_mode: Option<ScopeMode>,
    }

    /// A kind of call. An absent member matches anything, but three absent members match nothing.
    #[derive(Default)]
    pub struct Capability {
        /// The tool's name.
        pub tool: Option<String>,
        /// The tool's operation.
        pub operation: Option<String>,
        /// Where the call sends things, or what it acts on.
        pub resource: Option<String>,
    }
}

vocabularies! {
    /// How tightly calls are held to an intent.
    pub enum ScopeMode {
        /// A call outside it is denied.
        Strict,
        /// A call outside it is asked about.
        Moderate,
        /// A call outside it is recorded.
        Permissive,
    }
}

impl Intent {
    /// Whether the intent covers a call. Each of the call's resources must be covered.
    pub fn covers_call(&self, tool: &str, operation: Option<&str>, resources: &[&str]) -> bool {
        Capability::of_call(tool, operation, resources).all(|wanted| self.covers(&wanted))
    }

    /// Whether it lists a kind of call that takes in all of `wanted`.
    pub fn covers(&self, wanted: &Capability) -> bool {
        self.covering(wanted).is_some()
    }

    /// The first such kind.
    pub fn covering(&self, wanted: &Capability) -> Option<&Capability> {
        self.capabilities().iter().find(|granted| {
            let mut members = granted.members().into_iter().zip(wanted.members());
            !granted.is_empty()
                && members.all(|(granted, wanted)| granted.is_none() || granted == wanted)
        })
    }

    /// The kinds of call that it lists.
    pub fn capabilities(&self) -> &[Capability] {
        self.parsed.as_ref().map_or(&[], |parsed| &parsed.capabilities)
    }

    /// Whether this intent allows nothing that `wider` does not.
    pub fn narrows(&self, wider: &Self) -> bool {
        let calls_narrow = match (&self.parsed, &wider.parsed) {
            (_, None) => true,
            (None, Some(_)) => false,
            (Some(own), Some(_)) => {
                own.capabilities.iter().all(|kind| kind.is_empty() || wider.covers(kind))
            }
        };
        calls_narrow
            && wider
                .scope_mode
                .is_none_or(|limit| self.scope_mode.is_some_and(|mode| mode <= limit))
    }

    /// Whether the two say the same, whichever label each carries and however `parsed` is ordered.
    pub fn same_as(&self, other: &Self) -> bool {
        self.raw == other.raw && self.narrows(other) && other.narrows(self)
    }

    /// Whether `parsed`, if there is one, was made from the user's own words.
    pub fn is_from_user(&self) -> bool {
        self.parsed.as_ref().is_none_or(|parsed| parsed.provenance.origin == Origin::UserInput)
    }
}

impl TryFrom<Members> for Intent {
    type Error = &'static str;

    fn try_from(
        Members { raw, parsed, parser_provenance, scope_mode }: Members,
    ) -> Result<Self, Self::Error> {
        let parsed = match (parsed, parser_provenance) {
            (Some(capabilities), Some(provenance)) => Some(Parsed { capabilities, provenance }),
            (Some(_), None) => return Err("`parsed` needs `parser_provenance`"),
            (None, _) => None,
        };
        Ok(Self { raw, parsed, scope_mode })
    }
}

impl From<Intent> for Members {
    fn from(Intent { raw, parsed, scope_mode }: Intent) -> Self {
        let (parsed, parser_provenance) =
            parsed.map(|parsed| (parsed.capabilities, parsed.provenance)).unzip();
        Self { raw, parsed, parser_provenance, scope_mode }
    }
}

impl Capability {
    /// What a call needs: one capability for each of its resources, or one with none.
    pub fn of_call(
        tool: &str,
        operation: Option<&str>,
        resources: &[&str],
    ) -> impl Iterator<Item = Self> {
        let bare = resources.is_empty().then_some(None);
        resources.iter().copied().map(Some).chain(bare).map(move |resource| Self {
            tool: Some(tool.to_owned()),
            operation: operation.map(str::to_owned),
            resource: resource.map(str::to_owned),
        })
    }

    fn is_empty(&self) -> bool {
        self.members() == [None; 3]
    }

    fn members(&self) -> [Option<&str>; 3] {
        [&self.tool, &self.operation, &self.resource].map(Option::as_deref)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    fn intent(parsed: Value) -> Intent {
        from_value(json!({"parsed": parsed, "parser_provenance": {"provenance_id": "p", "origin": "user_input"}})).unwrap()
    }

    #[test]
    fn a_call_matches_when_every_member_of_a_tuple_does() {
        let mail = intent(
            json!([{"tool": "mail", "resource": "ann"}, {"tool": "mail", "resource": "bo"}, {}]),
        );
        assert!(mail.covers_call("mail", Some("send"), &["ann", "bo"]));
        assert!(!mail.covers_call("mail", None, &["ann", "eve"]));
        assert!(!mail.covers_call("mail", None, &[]));
        assert!(!mail.covers_call("shell", None, &["ann"]));
    }

    #[test]
    fn narrowing_adds_members_or_drops_tuples() {
        let parent = intent(json!([{"tool": "mail"}, {"tool": "files", "operation": "read"}]));
        assert!(intent(json!([{"tool": "mail", "resource": "ann"}])).narrows(&parent));
        assert!(!intent(json!([{"tool": "files"}])).narrows(&parent));
        assert!(!Intent::default().narrows(&parent));
    }

    #[test]
    fn a_looser_mode_is_wider() {
        let with_mode = |scope_mode| Intent { scope_mode, ..Intent::default() };
        let moderate = with_mode(Some(ScopeMode::Moderate));
        assert!(with_mode(Some(ScopeMode::Strict)).narrows(&moderate));
        assert!(!with_mode(Some(ScopeMode::Permissive)).narrows(&moderate));
        assert!(!with_mode(None).narrows(&moderate));
    }
}
