//! The tests that a rule opens with.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::sync::Arc;

use regex::Regex;
use regorus::unstable::{AssignOp, BoolOp, Expr, Literal, LiteralStmt, Rule};
use serde_json::Value;

use super::paths::Values;
use super::scope::Scope;
use super::views::View;
use crate::rego::builtins::Patterns;
use crate::rego::syntax;

/// A statement that tests one path within `input`.
pub(super) struct Guard {
    path: usize,
    views: Vec<View>,
    test: Test,
    negated: bool,
}

enum Test {
    /// `path == constant`.
    Equals(Value),
    /// `path != constant`.
    Differs(Value),
    /// `path` alone.
    Holds,
    /// `path > constant` and its like, with the orderings that pass.
    Compares(i64, &'static [Ordering]),
    /// `path in {constants}`, `{constants}[path]`. Sorted [`by_length`].
    OneOf(Vec<String>),
    /// `regex.match`, `glob.match`.
    Matches(Arc<Regex>),
    /// `startswith`, `endswith`, `contains`.
    Text(fn(&str, &str) -> bool, String),
    /// `some x in path`, after which guards may test `x`.
    Each,
    /// `path[i]` and any other `some … in path`: they need a member.
    HasMembers,
    /// `x := path`, after which guards may test `x`.
    Names,
    /// Any other assignment, which needs a value too.
    Exists,
}

/// The guards that `rule` opens with, up to its first statement of another kind.
pub(super) fn opening<'a>(
    rule: &'a Rule,
    scope: &mut Scope<'a>,
    patterns: &Patterns,
) -> Vec<Guard> {
    match rule {
        Rule::Spec { bodies, .. } => match bodies.as_slice() {
            [body] => body
                .query
                .stmts
                .iter()
                .map_while(|statement| Guard::of(statement, scope, patterns))
                .collect(),
            _ => Vec::new(),
        },
        Rule::Default { .. } => Vec::new(),
    }
}

/// A path, and the text without which the guards rule their rule out. Of several it is the last,
/// since a rule goes from the general to the particular.
pub(super) fn required_text(guards: &[Guard]) -> Option<(usize, &str)> {
    let opening = guards.iter().map_while(|guard| match &guard.test {
        Test::Equals(Value::String(text)) if guard.views.is_empty() && !guard.negated => {
            Some((guard.path, text.as_str()))
        }
        _ => None,
    });
    opening.last()
}

/// Whether a guard fails before any that only the interpreter could judge. Those that follow
/// a `some` must do so for every member.
pub(super) fn rules_out(mut guards: &[Guard], values: &Values<'_>, member: usize) -> bool {
    while let Some((guard, rest)) = guards.split_first() {
        let value = match values.get(guard.path, member).map(|value| guard.view(value)) {
            Some(None) => return false,
            value => value.flatten(),
        };
        let value = value.as_deref();
        if let (Test::Each, Some(Value::Array(members))) = (&guard.test, value) {
            return (0..members.len()).all(|member| rules_out(rest, values, member));
        }
        match guard.passes(value) {
            Some(true) => guards = rest,
            outcome => return outcome.is_some(),
        }
    }
    false
}

impl Guard {
    fn of<'a>(
        statement: &'a LiteralStmt,
        scope: &mut Scope<'a>,
        patterns: &Patterns,
    ) -> Option<Self> {
        if !statement.with_mods.is_empty() {
            return None;
        }
        let (expr, negated) = match &statement.literal {
            Literal::SomeIn { key, value, collection, .. } => {
                let (path, views) = scope.subject(collection)?;
                let is_bound = key.is_none() && scope.bind_member(value, path);
                let test = if is_bound { Test::Each } else { Test::HasMembers };
                return Some(Self { path, views, test, negated: false });
            }
            Literal::Expr { expr, .. } => (expr, false),
            Literal::NotExpr { expr, .. } => (expr, true),
            Literal::SomeVars { .. } | Literal::Every { .. } => return None,
        };
        if let (Expr::AssignExpr { op: AssignOp::ColEq, lhs, rhs, .. }, false) = (&**expr, negated)
        {
            let (path, views) = scope.subject(rhs)?;
            let test = if scope.bind(lhs, rhs) { Test::Names } else { Test::Exists };
            return Some(Self { path, views, test, negated });
        }
        let (subject, test) = Test::of(expr, scope, patterns)?;
        if negated && matches!(test, Test::HasMembers) {
            return None;
        }
        let (path, views) = scope.subject(subject)?;
        Some(Self { path, views, test, negated })
    }

    /// What is tested of `value`, unless only the interpreter can tell.
    fn view<'a>(&self, value: &'a Value) -> Option<Cow<'a, Value>> {
        (self.views.iter())
            .try_fold(Cow::Borrowed(value), |it, view| view.apply(&it).map(Cow::Owned))
    }

    /// `None` where the statement might fail with an error, which must not be hidden.
    fn passes(&self, value: Option<&Value>) -> Option<bool> {
        let Some(value) = value else {
            if self.negated && !self.views.is_empty() {
                return None;
            }
            // Only these keep their operands inside a `not`.
            return Some(
                self.negated
                    && matches!(
                        self.test,
                        Test::Equals(_) | Test::Compares(_, [Ordering::Equal]) | Test::Holds
                    ),
            );
        };
        let holds = match &self.test {
            Test::Equals(constant) => value == constant,
            Test::Differs(constant) => value != constant,
            Test::Holds => *value != false,
            Test::Compares(constant, passing) => passing.contains(&value.as_i64()?.cmp(constant)),
            Test::OneOf(constants) => {
                let text = value.as_str()?;
                constants.binary_search_by(|constant| by_length(constant, text)).is_ok()
            }
            Test::Matches(regex) => regex.is_match(value.as_str()?),
            Test::Text(test, constant) => test(value.as_str()?, constant),
            Test::HasMembers => return value.as_array()?.is_empty().then_some(false),
            Test::Names => true,
            Test::Each | Test::Exists => return None,
        };
        Some(holds != self.negated)
    }
}

impl Test {
    /// The operand that `expr` tests, and how.
    fn of<'a>(expr: &'a Expr, scope: &Scope<'a>, patterns: &Patterns) -> Option<(&'a Expr, Self)> {
        match expr {
            Expr::BoolExpr { op, lhs, rhs, .. } => {
                if let Expr::Number { span, .. } = scope.constant(rhs) {
                    return Some((lhs, Self::Compares(span.text().parse().ok()?, passing(op))));
                }
                let test = match op {
                    BoolOp::Eq => Self::Equals,
                    BoolOp::Ne => Self::Differs,
                    _ => return None,
                };
                let equals = |subject: &'a Expr, constant: &'a Expr| {
                    let constant = match scope.constant(constant) {
                        Expr::Bool { value, .. } => Value::Bool(*value.as_bool().ok()?),
                        other => syntax::string(other)?.into(),
                    };
                    Some((subject, test(constant)))
                };
                equals(lhs, rhs).or_else(|| equals(rhs, lhs))
            }
            Expr::Membership { key: None, value, collection, .. } => {
                Some((value, Self::one_of(syntax::strings(scope.constant(collection))?)))
            }
            Expr::RefBrack { refr, index, .. } if matches!(**index, Expr::Number { .. }) => {
                Some((refr, Self::HasMembers))
            }
            Expr::RefBrack { refr, index, .. } if syntax::string(index).is_none() => {
                Some((index, Self::one_of(keys(scope.constant(refr))?)))
            }
            Expr::Var { .. } | Expr::RefDot { .. } | Expr::RefBrack { .. } => {
                Some((expr, Self::Holds))
            }
            Expr::Call { fcn, params, .. } => {
                let name = scope.builtin(fcn)?;
                let text = |test, subject: &'a Expr, constant: &'a Expr| {
                    Some((
                        subject,
                        Self::Text(test, syntax::string(scope.constant(constant))?.to_owned()),
                    ))
                };
                match (name.as_str(), params.as_slice()) {
                    ("regex.match" | "glob.match", [.., subject]) => {
                        Some((subject, Self::Matches(patterns.of_call(&name, params)?.ok()?)))
                    }
                    ("startswith", [subject, part]) => {
                        text(|text, part| text.starts_with(part), subject, part)
                    }
                    ("endswith", [subject, part]) => {
                        text(|text, part| text.ends_with(part), subject, part)
                    }
                    ("contains", [subject, part]) => {
                        text(|text, part| text.contains(part), subject, part)
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn one_of(mut constants: Vec<&str>) -> Self {
        constants.sort_by(|a, b| by_length(a, b));
        Self::OneOf(constants.into_iter().map(str::to_owned).collect())
    }
}

/// An order in which most comparisons read no text, so that a search is quicker than a hash.
fn by_length(a: &str, b: &str) -> Ordering {
    a.len().cmp(&b.len()).then_with(|| a.cmp(b))
}

/// The keys of a set or an object that holds only strings, so that looking one up holds.
fn keys(collection: &Expr) -> Option<Vec<&str>> {
    match collection {
        Expr::Set { .. } => syntax::strings(collection),
        Expr::Object { fields, .. } => fields
            .iter()
            .map(|(_, key, value)| syntax::string(value).and(syntax::string(key)))
            .collect(),
        _ => None,
    }
}

fn passing(op: &BoolOp) -> &'static [Ordering] {
    use Ordering::{Equal, Greater, Less};
    match op {
        BoolOp::Lt => &[Less],
        BoolOp::Le => &[Less, Equal],
        BoolOp::Eq => &[Equal],
        BoolOp::Ge => &[Greater, Equal],
        BoolOp::Gt => &[Greater],
        BoolOp::Ne => &[Less, Greater],
    }
}
