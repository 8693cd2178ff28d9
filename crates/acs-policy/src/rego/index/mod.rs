//! Rules out the rules that cannot fire, so that the interpreter need not run them.
//!
//! Most rules open by testing a fixed part of the input against a constant, or each member of an
//! array there. The index runs those opening tests, and drops a rule only when they certainly fail
//! without an error. It never makes a rule fire: whatever is left, the interpreter evaluates in full.

mod guard;
mod paths;
mod scope;
mod shortlist;
mod views;

use std::sync::OnceLock;

use regorus::unstable::{Module, Ref, Rule};

use self::guard::Guard;
use self::paths::Paths;
use self::scope::Scope;
use self::shortlist::Shortlist;
use super::builtins::Patterns;
use super::needs::Needs;
use super::{PACKAGE, ids, syntax};
use crate::{Input, Reads, member};

pub(super) struct Index {
    paths: Paths,
    sets: Vec<(&'static str, Vec<Indexed>, Shortlist)>,
}

pub(super) struct Indexed {
    id: Option<String>,
    pub(super) module: Ref<Module>,
    pub(super) rule: Ref<Rule>,
    guards: Vec<Guard>,
    /// Its place among all the files' rules.
    position: usize,
    reads: OnceLock<Reads>,
}

impl Indexed {
    /// Worked out when first wanted, since most rules never run.
    pub(super) fn reads(&self, needs: &Needs) -> &Reads {
        self.reads.get_or_init(|| needs.of_rule(self.position))
    }
}

/// Something for the interpreter to evaluate.
pub(super) struct Candidate<'a> {
    pub(super) set: &'static str,
    /// One rule of the set, or else all of it.
    pub(super) rule: Option<&'a Indexed>,
}

impl Index {
    /// Takes guards from the modules as they were written, and rules from their twins that run.
    pub(super) fn build(
        as_written: &[Ref<Module>],
        to_run: &[Ref<Module>],
        patterns: &Patterns,
    ) -> Self {
        let in_package = |module: &Ref<Module>| syntax::dotted(&module.package.refr) == PACKAGE;
        let mut scope = Scope::of(as_written.iter().filter(|module| in_package(module)));
        let mut sets: Vec<_> =
            member::SETS.iter().map(|&set| (set, Vec::new(), Shortlist::default())).collect();
        let rules = as_written.iter().zip(to_run).flat_map(|(written, module)| {
            written.policy.iter().zip(&module.policy).map(move |rules| (written, module, rules))
        });
        for (position, (written, module, (source, rule))) in rules.enumerate() {
            let name = syntax::root_of(source);
            if let Some((_, rules, shortlist)) =
                sets.iter_mut().find(|(set, ..)| *set == name && in_package(written))
            {
                scope.enter(source);
                let guards = guard::opening(source, &mut scope, patterns);
                shortlist.add(rules.len(), &guards);
                rules.push(Indexed {
                    id: ids::of(source).map(str::to_owned),
                    module: module.clone(),
                    rule: rule.clone(),
                    guards,
                    position,
                    reads: OnceLock::new(),
                });
            }
        }
        Self { paths: scope.into_paths(), sets }
    }

    pub(super) fn candidates(
        &self,
        input: &Input<'_>,
        is_off: &dyn Fn(&str) -> bool,
    ) -> Vec<Candidate<'_>> {
        let values = self.paths.look_up(input);
        let mut candidates = Vec::new();
        for (set, rules, shortlist) in &self.sets {
            let listed = shortlist.of(&values).into_iter().filter_map(|place| rules.get(place));
            let mut left: Vec<_> =
                listed.filter(|rule| !guard::rules_out(&rule.guards, &values, 0)).collect();
            let passed = left.len();
            left.retain(|rule| !rule.id.as_deref().is_some_and(is_off));
            // Rules that run apart each work out their helpers anew, so most of a set is cheaper whole.
            if left.len() == passed && passed * 2 > rules.len() {
                candidates.push(Candidate { set, rule: None });
            } else {
                candidates.extend(left.into_iter().map(|left| Candidate { set, rule: Some(left) }));
            }
        }
        candidates
    }
}
