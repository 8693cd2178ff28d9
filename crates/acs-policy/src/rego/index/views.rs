//! The built-ins that rules put between a text and its test, as in `contains(lower(command), …)`.

use regorus::unstable::Expr;
use serde_json::Value;

use super::scope::Scope;
use crate::rego::syntax;

#[derive(Clone)]
pub(super) enum View {
    /// `lower(text)`.
    Lower,
    /// `upper(text)`.
    Upper,
    /// `split(text, separator)[position]`.
    Piece(String, usize),
}

impl View {
    /// The text that `expr` is a view of, and which view.
    pub(super) fn of<'a>(expr: &'a Expr, scope: &Scope<'a>) -> Option<(&'a Expr, Self)> {
        let (call, index) = match expr {
            Expr::RefBrack { refr, index, .. } => (&**refr, Some(&**index)),
            _ => (expr, None),
        };
        let Expr::Call { fcn, params, .. } = call else { return None };
        match (scope.builtin(fcn)?.as_str(), params.as_slice(), index) {
            ("lower", [text], None) => Some((text, Self::Lower)),
            ("upper", [text], None) => Some((text, Self::Upper)),
            ("split", [text, separator], Some(Expr::Number { span, .. })) => {
                let separator = syntax::string(separator).filter(|it| !it.is_empty())?;
                Some((text, Self::Piece(separator.to_owned(), span.text().parse().ok()?)))
            }
            _ => None,
        }
    }

    /// `None` leaves all but the plain case to the interpreter.
    pub(super) fn apply(&self, value: &Value) -> Option<Value> {
        let text = value.as_str()?;
        match self {
            Self::Lower => text.is_ascii().then(|| text.to_ascii_lowercase().into()),
            Self::Upper => text.is_ascii().then(|| text.to_ascii_uppercase().into()),
            Self::Piece(separator, position) => {
                text.split(separator.as_str()).nth(*position).map(Value::from)
            }
        }
    }
}
