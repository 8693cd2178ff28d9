//! What a policy reads of its input.

use crate::LoadError;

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
