//! What the names in a rule stand for.

use std::collections::{HashMap, HashSet};

use regorus::unstable::{Expr, Module, Ref, Rule};

use super::paths::{Path, Paths};
use super::views::View;
use crate::rego::syntax;

/// Aliases of aliases are followed this far, which also ends a cycle.
const MAX_ALIAS_DEPTH: usize = 8;

#[derive(Default)]
pub(super) struct Scope<'a> {
    /// Every rule of the package. One that is only `name := value` has that value.
    rules: HashMap<String, Option<&'a Expr>>,
    /// Names that any file of the package imports.
    imported: HashSet<String>,
    /// Names that the current rule declares.
    locals: HashSet<String>,
    /// Those of them that stand for a part of `input`.
    bound: HashMap<String, Operand>,
    /// Whether one of those runs over an array.
    has_member: bool,
    paths: Paths,
}

/// A path within `input`, and the views that are taken of it, the innermost first.
#[derive(Clone, Default)]
struct Operand {
    path: Path,
    views: Vec<View>,
}

impl<'a> Scope<'a> {
    pub(super) fn of(package: impl Iterator<Item = &'a Ref<Module>>) -> Self {
        let mut scope = Self::default();
        for module in package {
            scope.imported.extend(syntax::imports(module).map(|(alias, _)| alias));
            for rule in &module.policy {
                scope
                    .rules
                    .entry(syntax::root_of(rule))
                    .and_modify(|value| *value = None)
                    .or_insert(syntax::plain_value(rule));
            }
        }
        scope
    }

    pub(super) fn enter(&mut self, rule: &Rule) {
        self.locals = syntax::locals(rule);
        self.bound.clear();
        self.has_member = false;
    }

    /// Notes that `pattern` runs over the members of `array`, if it is a rule's first such variable.
    pub(super) fn bind_member(&mut self, pattern: &Expr, array: usize) -> bool {
        let (Expr::Var { span, .. }, false) = (pattern, self.has_member) else { return false };
        let path = Path { within: Some(array), names: Vec::new() };
        self.bound.insert(span.text().to_owned(), Operand { path, views: Vec::new() });
        self.has_member = true;
        true
    }

    /// Notes that `pattern` stands for `value`, if that is a variable and a part of `input`.
    pub(super) fn bind(&mut self, pattern: &Expr, value: &'a Expr) -> bool {
        let (Expr::Var { span, .. }, Some(operand)) = (pattern, self.operand(value, 0)) else {
            return false;
        };
        self.bound.insert(span.text().to_owned(), operand);
        true
    }

    /// The number of the path within `input` that `expr` certainly stands for, and its views.
    pub(super) fn subject(&mut self, expr: &'a Expr) -> Option<(usize, Vec<View>)> {
        let Operand { path, views } = self.operand(expr, 0)?;
        (path != Path::default()).then(|| (self.paths.number(path), views))
    }

    /// `depth` counts the aliases that led here. Only at 0 is `expr` within the current rule.
    fn operand(&self, expr: &'a Expr, depth: usize) -> Option<Operand> {
        if let Some((text, view)) = View::of(expr, self) {
            let mut operand = self.operand(text, depth)?;
            operand.views.push(view);
            return Some(operand);
        }
        let names = syntax::path(expr).filter(|path| path.is_whole)?.names;
        let (root, rest) = names.split_first()?;
        let mut operand = match root.as_str() {
            _ if depth == 0 && self.locals.contains(root) => self.bound.get(root)?.clone(),
            "input" => Operand::default(),
            _ if depth < MAX_ALIAS_DEPTH => self.operand(self.value_of(root)?, depth + 1)?,
            _ => return None,
        };
        operand.path.names.extend_from_slice(rest);
        (rest.is_empty() || operand.views.is_empty()).then_some(operand)
    }

    /// `expr`, or the value of the rule that it names.
    pub(super) fn constant(&self, expr: &'a Expr) -> &'a Expr {
        match expr {
            Expr::Var { span, .. } if !self.locals.contains(span.text()) => {
                self.value_of(span.text()).unwrap_or(expr)
            }
            _ => expr,
        }
    }

    /// The name of the built-in that `function` stands for, unless the policy has taken that name.
    pub(super) fn builtin(&self, function: &Expr) -> Option<String> {
        let names = syntax::path(function)?.names;
        let root = names.first()?;
        (!self.rules.contains_key(root) && !self.imported.contains(root)).then(|| names.join("."))
    }

    pub(super) fn into_paths(self) -> Paths {
        self.paths
    }

    fn value_of(&self, name: &str) -> Option<&'a Expr> {
        self.rules.get(name).copied().flatten().filter(|_| !self.imported.contains(name))
    }
}
