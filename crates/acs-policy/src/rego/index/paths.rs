//! The paths that guards test, each looked up once, when the first of them wants it.

use std::cell::OnceCell;

use acs_core::json;
use serde_json::Value;

use crate::Input;

#[derive(Default)]
pub(super) struct Paths(Vec<Path>);

#[derive(Clone, Default, PartialEq)]
pub(super) struct Path {
    /// The number of the array whose members `names` start from. Otherwise they start from `input`.
    pub(super) within: Option<usize>,
    pub(super) names: Vec<String>,
}

/// What one input has at each path.
pub(super) struct Values<'a> {
    input: Input<'a>,
    paths: &'a [Path],
    found: Vec<OnceCell<Found<'a>>>,
}

enum Found<'a> {
    One(Option<&'a Value>),
    ByMember(Vec<Option<&'a Value>>),
}

impl Paths {
    pub(super) fn number(&mut self, path: Path) -> usize {
        self.0.iter().position(|known| *known == path).unwrap_or_else(|| {
            self.0.push(path);
            self.0.len() - 1
        })
    }

    pub(super) fn look_up<'a>(&'a self, input: &Input<'a>) -> Values<'a> {
        let found = self.0.iter().map(|_| OnceCell::new()).collect();
        Values { input: *input, paths: &self.0, found }
    }
}

impl<'a> Values<'a> {
    /// The value at `path`, in that `member` of its array if it is within one.
    pub(super) fn get(&self, path: usize, member: usize) -> Option<&'a Value> {
        let (found, path) = (self.found.get(path)?, self.paths.get(path)?);
        match found.get_or_init(|| self.find(path)) {
            Found::One(value) => *value,
            Found::ByMember(values) => *values.get(member)?,
        }
    }

    fn find(&self, Path { within, names }: &Path) -> Found<'a> {
        let Some(array) = *within else { return Found::One(self.input.get(names)) };
        let below =
            |member: &'a Value| names.iter().try_fold(member, |it, name| json::member(it, name));
        let members = self.get(array, 0).and_then(Value::as_array);
        Found::ByMember(members.into_iter().flatten().map(below).collect())
    }
}
