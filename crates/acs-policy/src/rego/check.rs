//! Refuses, at load, a policy that would not do what its author meant.

use std::collections::HashSet;

use acs_core::wire::Object;
use regorus::unstable::{BUILTINS, Expr, Module, Ref, Rule, RuleHead, Span};

use super::builtins::{self, Patterns};
use super::needs::{Needs, RuleNeeds};
use super::syntax::{self, Node, absolute};
use super::{PACKAGE, ids, numbers};
use crate::{LoadError, Reads, member};

/// Built-ins that reach outside the input.
const FORBIDDEN: &[&str] = &["http.send", "net.lookup_ip_addr", "opa.runtime", "test.sleep"];

/// Checks every module, and gives the parts of `input` that they read.
pub(super) fn check(
    modules: &[Ref<Module>],
    data: &Object,
    patterns: &Patterns,
) -> Result<Needs, LoadError> {
    let full_name = |module: &Module, rule: &Rule| {
        format!(
            "data.{}.{}",
            syntax::dotted(&module.package.refr),
            syntax::dotted(syntax::name_of(rule))
        )
    };
    let rules =
        || modules.iter().flat_map(|module| module.policy.iter().map(move |rule| (module, rule)));
    let defined: HashSet<String> = rules().map(|(module, rule)| full_name(module, rule)).collect();

    let rule_paths: HashSet<_> = rules().map(|(module, rule)| path_of(module, rule)).collect();
    let is_in_data = |path: &[String]| path.first().is_none_or(|first| data.contains_key(first));

    let mut needs = Needs::default();
    let imported_data = read_shared_imports(modules, &mut needs.shared);
    for (module, rule) in rules() {
        let (mut reads, mut uses) = (Reads::default(), HashSet::new());
        let mut expressions = Vec::new();
        syntax::walk_rule(rule, &mut |node| {
            if let Node::Expression(expr) = node {
                expressions.push(expr);
            }
        });
        for expr in expressions {
            numbers::check_arithmetic(expr).map_err(|why| at(expr.span(), &why))?;
            if matches!(expr, Expr::RawString { .. })
                && syntax::string(expr).is_some_and(|text| text.contains('\r'))
            {
                let why = "this string would take in the file's CRLF line ends: save it with LF";
                return Err(at(expr.span(), why));
            }
            if let Expr::Call { fcn, params, span, .. } = expr {
                let function = absolute(module, fcn);
                if defined.contains(&function.join(".")) {
                    uses.insert(function.into_iter().skip(1).collect());
                } else {
                    check_builtin(&syntax::dotted(fcn), params, patterns)
                        .map_err(|why| at(span, &why))?;
                }
            }
            match absolute(module, expr).split_first() {
                Some((root, path)) if root == "input" => {
                    reads.add(path, || syntax::location(expr.span()))
                }
                Some((_, path)) => {
                    if is_spelled_from_data(module, expr)
                        && !is_in_data(path)
                        && !rule_paths.iter().any(|rule| overlaps(rule, path))
                    {
                        let why = format!(
                            "`data.{}` is neither a rule nor in a data.json",
                            path.join(".")
                        );
                        return Err(at(expr.span(), &why));
                    }
                    uses.insert(path.to_vec());
                }
                None => {}
            }
        }
        let id = ids::of(rule).map(str::to_owned);
        needs.rules.push(RuleNeeds { id, path: path_of(module, rule), reads, uses });
    }
    let used = needs.rules.iter().flat_map(|rule| &rule.uses).collect();
    for (module, rule) in rules() {
        check_head(module, rule, &used).map_err(|why| at(rule.span(), &why))?;
    }
    needs.rules.iter_mut().for_each(|rule| rule.uses.extend(imported_data.iter().cloned()));
    Ok(needs)
}

/// regorus lets a file use the imports of its package's other files, so each of those counts whole.
/// Gives those that are paths under `data`.
fn read_shared_imports(modules: &[Ref<Module>], reads: &mut Reads) -> Vec<Vec<String>> {
    let mut under_data = Vec::new();
    let package = |module: &Module| syntax::dotted(&module.package.refr);
    for module in modules {
        if modules.iter().filter(|other| package(other) == package(module)).count() > 1 {
            for (_, path) in syntax::imports(module) {
                match path.split_first() {
                    Some((root, path)) if root == "input" => {
                        reads.add(path, || syntax::location(&module.package.span))
                    }
                    Some((root, path)) if root == "data" => under_data.push(path.to_vec()),
                    _ => {}
                }
            }
        }
    }
    under_data
}

fn is_spelled_from_data(module: &Module, expr: &Expr) -> bool {
    let root = syntax::path(expr).and_then(|path| path.names.into_iter().next());
    root.is_some_and(|root| {
        root == "data" || syntax::imports(module).any(|(alias, _)| alias == root)
    })
}

/// Where under `data` a rule's value is.
fn path_of(module: &Module, rule: &Rule) -> Vec<String> {
    let package = syntax::path(&module.package.refr).into_iter().flat_map(|path| path.names);
    package.chain([syntax::root_of(rule)]).collect()
}

/// Whether one path lies within the other.
pub(super) fn overlaps(one: &[String], other: &[String]) -> bool {
    one.iter().zip(other).all(|(one, other)| one == other)
}

fn check_builtin(name: &str, arguments: &[Ref<Expr>], patterns: &Patterns) -> Result<(), String> {
    if FORBIDDEN.contains(&name) {
        return Err(format!("`{name}` is not allowed: a policy decides from its input alone"));
    }
    if name == "net.cidr_expand" {
        return Err(format!("`{name}` could fill all memory: use `net.cidr_contains`"));
    }
    let (arity, may_add_output) = match (builtins::arity(name), BUILTINS.get(name)) {
        (Some(arity), _) => (arity, false),
        (None, Some(&(_, arity))) => (arity, true),
        (None, None) if name == "print" => return Ok(()),
        (None, None) => return Err(format!("there is no function `{name}`")),
    };
    let arity = usize::from(arity);
    if arguments.len() != arity && !(may_add_output && arguments.len() == arity + 1) {
        return Err(format!("`{name}` takes {arity} arguments"));
    }
    patterns.of_call(name, arguments).transpose().map(drop).map_err(|error| error.to_string())
}

fn check_head(module: &Module, rule: &Rule, used: &HashSet<&Vec<String>>) -> Result<(), String> {
    let name = syntax::root_of(rule);
    let is_verdict = member::SETS.contains(&name.as_str());
    if !is_verdict && name != "allow" {
        return Ok(());
    }
    let package = syntax::dotted(&module.package.refr);
    let is_used = || used.iter().any(|read| overlaps(read, &path_of(module, rule)));
    let is_set = matches!(rule, Rule::Spec { head: RuleHead::Set { refr, key: Some(_), .. }, .. } if matches!(**refr, Expr::Var { .. }));
    match (package == PACKAGE, is_verdict) {
        (true, true) if is_set => Ok(()),
        (true, true) => {
            Err(format!("`{name}` must be a set: write `{name} contains \"rule_id\" if …`"))
        }
        _ if is_used() => Ok(()),
        (true, false) => {
            Err("`allow` has no effect, because a step is allowed unless a rule objects: \
                              add `deny contains \"not_allowed\" if not allow`"
                .to_owned())
        }
        (false, _) => Err(format!(
            "`{name}` in package `{package}` would never be evaluated: verdicts belong in `package {PACKAGE}`"
        )),
    }
}

fn at(span: &Span, why: &str) -> LoadError {
    LoadError::Invalid(format!("{}: {why}", syntax::location(span)))
}
