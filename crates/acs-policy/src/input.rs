//! What policy sees of a step.

use serde_json::Value;

use crate::LoadError;

/// The document that rules know as `input`: the request's members, `facts` and `session`.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    /// The request envelope, as sent.
    pub request: &'a Value,
    /// What the step does, from [`Policy::facts`](crate::Policy::facts).
    pub facts: &'a Value,
    /// What the Guardian knows of the session.
    pub session: &'a Value,
}

impl<'a> Input<'a> {
    /// The value at `input.<path>`.
    pub(crate) fn get(&self, path: &[String]) -> Option<&'a Value> {
        let (first, rest) = path.split_first()?;
        let root = match first.as_str() {
            "facts" => self.facts,
            "session" => self.session,
            name => member_of(self.request, name)?,
        };
        rest.iter().try_fold(root, |value, name| member_of(value, name))
    }

    /// The tool that the step calls, or whose result it brings.
    pub(crate) fn tool(&self) -> Option<&'a str> {
        let payload = self.request.get("params")?.get("payload")?;
        let holder = match self.request.get("method")?.as_str()? {
            "steps/toolCallRequest" | "steps/toolCallResult" => "tool",
            wrapped if wrapped.ends_with("/tools/call") => "params",
            _ => return None,
        };
        payload.get(holder)?.get("name")?.as_str()
    }

    /// The command that the call runs, unless it gives several that differ.
    pub fn command(&self) -> Option<&'a str> {
        let payload = self.request.get("params")?.get("payload")?;
        let places = [
            "/raw_command",
            "/arguments/command/value",
            "/arguments/cmd/value",
            "/params/arguments/command",
            "/params/arguments/cmd",
        ];
        let mut given = places.into_iter().filter_map(|place| payload.pointer(place));
        let first = given.next()?;
        first.as_str().filter(|_| given.all(|other| other == first))
    }
}

/// `value[name]`. Among a few members, comparing the names is quicker than hashing one.
pub(crate) fn member_of<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
    const FEW: usize = 16;

    match value.as_object()? {
        members if members.len() > FEW => members.get(name),
        members => members.iter().find(|(key, _)| key.as_str() == name).map(|(_, value)| value),
    }
}

/// The parts of `input` that a policy may look at, so that nothing else is worked out.
#[derive(Clone, Debug, Default)]
pub struct Reads {
    /// Each is the first three steps of a path, or fewer where the policy takes all that is below,
    /// with a place in the policy that reads it.
    paths: Vec<(Vec<String>, String)>,
    tree: Tree,
}

/// The same paths, joined where they start alike. Every step asks about them many times.
#[derive(Clone, Debug, Default)]
struct Tree {
    /// Whether a path ends here.
    is_end: bool,
    branches: Vec<(String, Tree)>,
}

impl Tree {
    /// Returns whether the path is new.
    fn insert(&mut self, path: &[String]) -> bool {
        let Some((first, rest)) = path.split_first() else {
            return !std::mem::replace(&mut self.is_end, true);
        };
        if self.branch(first).is_none() {
            self.branches.push((first.clone(), Self::default()));
        }
        self.branches.iter_mut().any(|(name, branch)| name == first && branch.insert(rest))
    }

    fn branch(&self, wanted: &str) -> Option<&Self> {
        self.branches.iter().find(|(name, _)| name == wanted).map(|(_, branch)| branch)
    }
}

impl Reads {
    /// Notes that the policy, at `location`, reads `input.<path>` and anything below.
    pub fn add(&mut self, path: &[String], location: impl FnOnce() -> String) {
        let path: Vec<_> = path.iter().take(3).cloned().collect();
        if self.tree.insert(&path) {
            self.paths.push((path, location()));
        }
    }

    pub(crate) fn extend(&mut self, other: &Self) {
        other.paths.iter().for_each(|(path, location)| self.add(path, || location.clone()));
    }

    /// Whether the policy may look at `input.<path>`, or at anything below it.
    pub fn includes(&self, path: &[&str]) -> bool {
        self.takes_all_of(path) || self.names(path)
    }

    /// Whether the policy may look at anything whatever below `input.<path>`.
    pub(crate) fn takes_all_of(&self, path: &[&str]) -> bool {
        let mut tree = &self.tree;
        for name in path {
            let Some(branch) = tree.branch(name).filter(|_| !tree.is_end) else { break };
            tree = branch;
        }
        tree.is_end
    }

    /// Whether the policy spells out `input.<path>`.
    pub fn names(&self, path: &[&str]) -> bool {
        !self.paths.is_empty()
            && path.iter().try_fold(&self.tree, |tree, name| tree.branch(name)).is_some()
    }

    /// Refuses a policy that reads a member of `input.<parent>` other than `known`. Its rule
    /// could never fire, and would seem to protect what it does not.
    pub fn check(&self, parent: &[&str], known: &[&str]) -> Result<(), LoadError> {
        for (path, location) in &self.paths {
            let Some((start, [member, ..])) = path.split_at_checked(parent.len()) else { continue };
            if start != parent || known.contains(&member.as_str()) || member.starts_with("x_") {
                continue;
            }
            let parent = [&["input"], parent].concat().join(".");
            let nearest = known.iter().find(|name| strsim::damerau_levenshtein(name, member) <= 2);
            let advice = match nearest {
                Some(name) => format!("did you mean `{parent}.{name}`?"),
                None => format!("in this build `{parent}` has: {}", known.join(", ")),
            };
            return Err(LoadError::Invalid(format!(
                "{location}: `{parent}.{member}` does not exist; {advice}"
            )));
        }
        Ok(())
    }
}
