//! The paths that guards test, each looked up once for all of them.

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
pub(super) struct Values<'a>(Vec<Found<'a>>);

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

    pub(super) fn look_up<'a>(&self, input: &Input<'a>) -> Values<'a> {
        let mut values = Values(Vec::with_capacity(self.0.len()));
        for Path { within, names } in &self.0 {
            let below = |member| names.iter().try_fold(member, Value::get);
            values.0.push(match *within {
                None => Found::One(input.get(names)),
                Some(array) => {
                    let members = values.get(array, 0).and_then(Value::as_array);
                    Found::ByMember(members.into_iter().flatten().map(below).collect())
                }
            });
        }
        values
    }
}

impl<'a> Values<'a> {
    /// The value at `path`, in that `member` of its array if it is within one.
    pub(super) fn get(&self, path: usize, member: usize) -> Option<&'a Value> {
        match self.0.get(path)? {
            Found::One(value) => *value,
            Found::ByMember(values) => *values.get(member)?,
        }
    }
}
