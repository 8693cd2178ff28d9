//! Gives `not` the meaning that it has in OPA.
//!
//! OPA evaluates a call's arguments outside the `not`, so `not startswith(input.absent, "x")` does
//! not hold. In regorus it does, and a rule about tool calls would fire on every other hook. So
//! each such operand is required to be defined first, by a statement put in front on the same line.

use regorus::unstable::{BoolOp, Expr, Literal, LiteralStmt, Module, Rule, Span};

use super::syntax::{self, Node};

pub(super) fn rewrite(text: &str, module: &Module) -> String {
    let mut insertions = Vec::new();
    for rule in &module.policy {
        syntax::walk_rule(rule, &mut |node| {
            let Node::Statement(statement) = node else { return };
            let Some(precondition) = precondition(statement) else { return };
            let Span { start, end, .. } = statement.span;
            if is_unbraced_body(rule, statement) {
                insertions
                    .extend([(start, format!("{{ {precondition}; ")), (end, " }".to_owned())]);
            } else {
                insertions.push((start, format!("{precondition}; ")));
            }
        });
    }
    insertions.sort_by_key(|&(at, _)| at);
    let mut out = String::with_capacity(text.len());
    let mut copied = 0;
    for (at, insertion) in insertions {
        out.extend(text.get(copied..at as usize));
        out.push_str(&insertion);
        copied = at as usize;
    }
    out.extend(text.get(copied..));
    out
}

fn precondition(statement: &LiteralStmt) -> Option<String> {
    let Literal::NotExpr { expr, .. } = &statement.literal else { return None };
    let is_reference = |expr: &Expr| {
        matches!(expr, Expr::Var { .. } | Expr::RefDot { .. } | Expr::RefBrack { .. })
    };
    let mut operands = syntax::operands(expr);
    if matches!(**expr, Expr::BoolExpr { op: BoolOp::Eq, .. } | Expr::AssignExpr { .. }) {
        // An equality keeps its references inside the `not`, and gives up only their indices.
        let hoisted = |side| if is_reference(side) { syntax::operands(side) } else { vec![side] };
        operands = operands.into_iter().flat_map(hoisted).collect();
    }
    let texts: Vec<_> =
        operands.into_iter().filter(|operand| may_be_undefined(operand)).map(source_of).collect();
    let modifiers: String =
        statement.with_mods.iter().map(|modifier| format!(" {}", modifier.span.text())).collect();
    (!texts.is_empty()).then(|| format!("is_array([{}]){modifiers}", texts.join(", ")))
}

fn may_be_undefined(expr: &Expr) -> bool {
    match expr {
        Expr::Var { span, .. } => span.text() != "_",
        Expr::Array { .. } | Expr::Set { .. } | Expr::Object { .. } => {
            syntax::operands(expr).into_iter().any(may_be_undefined)
        }
        Expr::ArrayCompr { .. } | Expr::SetCompr { .. } | Expr::ObjectCompr { .. } => false,
        Expr::String { .. }
        | Expr::RawString { .. }
        | Expr::Number { .. }
        | Expr::Bool { .. }
        | Expr::Null { .. } => false,
        _ => true,
    }
}

/// An operand's text. Spans leave out a string's quotes and the parentheses around an operand of
/// an operator, so an operation is written out again from its parts.
fn source_of(expr: &Expr) -> String {
    match expr {
        Expr::String { .. } | Expr::RawString { .. } => {
            serde_json::json!(syntax::string(expr)).to_string()
        }
        Expr::ArithExpr { .. }
        | Expr::BinExpr { .. }
        | Expr::BoolExpr { .. }
        | Expr::Membership { .. }
        | Expr::UnaryExpr { .. } => {
            format!(
                "[{}]",
                syntax::operands(expr).into_iter().map(source_of).collect::<Vec<_>>().join(", ")
            )
        }
        _ => expr.span().text().to_owned(),
    }
}

fn is_unbraced_body(rule: &Rule, statement: &LiteralStmt) -> bool {
    matches!(rule, Rule::Spec { bodies, .. } if bodies.iter().any(|body| body.query.span.start == statement.span.start))
}
