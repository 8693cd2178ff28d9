//! Shell variables. One that the script has not set may hold anything.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::world::unknown;
use crate::paths::{self, Places};
use crate::symbolic::{HOME, SEPARATOR};

// These bound the cost of copying and comparing worlds. Whatever exceeds them is unknown.
const MAX_VARIABLES: usize = 128;
const MAX_NAME_BYTES: usize = 128;
const MAX_COMPARED_BYTES: usize = 512;

/// The name under which `$1`, `$2` and so on are kept, as one list.
pub(super) const ARGUMENTS: &str = "@";
pub(super) const DEFAULT_IFS: &str = " \t\n";

#[derive(Clone, Default)]
pub(in crate::shell) struct Variables(Rc<BTreeMap<Rc<str>, Variable>>);

#[derive(Clone)]
struct Variable {
    value: Rc<str>,
    exported: bool,
    local: bool,
}

impl Variables {
    /// What the workspace says of the environment.
    pub(in crate::shell) fn inherited(places: &Places) -> Self {
        let mut variables = Self::default();
        variables.export("HOME", &places.home);
        if !places.home.contains(HOME) {
            variables.export("USER", paths::file_name(&places.home));
        }
        if let Some(temp_dir) = &places.temp_dir {
            variables.export("TMPDIR", temp_dir);
        }
        variables
    }

    pub(in crate::shell) fn get(&self, name: &str) -> Option<&Rc<str>> {
        self.0.get(name).map(|variable| &variable.value)
    }

    pub(in crate::shell) fn set(&mut self, name: &str, value: &str) {
        self.update(name, |variable| variable.value = value.into());
    }

    pub(in crate::shell) fn export(&mut self, name: &str, value: &str) {
        self.update(name, |variable| {
            variable.value = value.into();
            variable.exported = true;
        });
    }

    pub(in crate::shell) fn set_arguments<'a>(&mut self, values: impl Iterator<Item = &'a str>) {
        self.set(ARGUMENTS, &list(values));
    }

    pub(super) fn mark_exported(&mut self, name: &str) {
        self.update(name, |variable| variable.exported = true);
    }

    pub(super) fn mark_local(&mut self, name: &str) {
        self.update(name, |variable| variable.local = true);
    }

    pub(in crate::shell) fn forget(&mut self, name: &str) {
        if self.0.contains_key(name) {
            Rc::make_mut(&mut self.0).remove(name);
        }
    }

    /// Leaves what a child process would inherit.
    pub(in crate::shell) fn keep_exported(&mut self) {
        Rc::make_mut(&mut self.0).retain(|_, variable| variable.exported);
    }

    pub(super) fn enter_function(&mut self) {
        Rc::make_mut(&mut self.0).values_mut().for_each(|variable| variable.local = false);
    }

    /// Gives the caller back what the function's locals hid.
    pub(super) fn leave_function(&mut self, caller: &Self) {
        Rc::make_mut(&mut self.0).retain(|name, variable| match caller.0.get(name) {
            Some(outer) if variable.local => {
                variable.clone_from(outer);
                true
            }
            Some(outer) => {
                variable.local = outer.local;
                true
            }
            None => !variable.local,
        });
    }

    /// Keeps only the values that `other` agrees with.
    pub(super) fn merge(&mut self, other: &Self) {
        if self == other {
            return;
        }
        for (name, ours) in Rc::make_mut(&mut self.0) {
            match other.0.get(name) {
                Some(theirs) if is_same(&ours.value, &theirs.value) => {
                    ours.exported &= theirs.exported
                }
                _ => ours.value = unknown(),
            }
        }
    }

    fn update(&mut self, name: &str, change: impl FnOnce(&mut Variable)) {
        let variables = Rc::make_mut(&mut self.0);
        if let Some(variable) = variables.get_mut(name) {
            change(variable);
        } else if variables.len() < MAX_VARIABLES && name.len() <= MAX_NAME_BYTES {
            let mut variable = Variable { value: unknown(), exported: false, local: false };
            change(&mut variable);
            variables.insert(name.into(), variable);
        }
    }
}

/// By identity, which is cheap. Taking equal worlds for different ones only repeats some work.
impl PartialEq for Variables {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

fn is_same(a: &Rc<str>, b: &Rc<str>) -> bool {
    Rc::ptr_eq(a, b) || a.len() <= MAX_COMPARED_BYTES && a == b
}

/// The value of an array with these elements.
pub(super) fn list<'a>(elements: impl Iterator<Item = &'a str>) -> String {
    elements.collect::<Vec<_>>().join(&SEPARATOR.to_string())
}
