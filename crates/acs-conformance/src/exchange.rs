//! One request with its response, and what a check can demand of them.

use std::fmt;

use acs_core::text::{printable, shortened};
use acs_core::wire::ErrorCode;
use serde::Serialize;
use serde_json::Value;

/// The most characters of a message that a report shows.
const SHOWN_CHARS: usize = 4000;

/// The exchange behind a failure, cut short and with control characters escaped.
#[derive(Clone, Debug, Serialize)]
pub struct Evidence {
    /// What the suite sent.
    pub sent: String,
    /// What came back, if anything did.
    pub received: Option<String>,
}

/// Why a check did not pass.
#[derive(Clone, Debug)]
pub(crate) enum Stop {
    /// The Guardian broke the check's rule.
    Broken(String, Evidence),
    /// It sent no JSON back, which is a failure whatever the rule's level.
    Unanswered(String, Evidence),
    NotTested(String),
}

pub(crate) type Outcome<T = ()> = Result<T, Stop>;

#[derive(Clone)]
pub(crate) struct Exchange {
    pub(crate) request: Value,
    pub(crate) response: Value,
    pub(crate) evidence: Evidence,
}

impl Evidence {
    pub(crate) fn new(sent: &[u8], received: Option<&[u8]>) -> Self {
        let shown = |bytes: &[u8]| shown(&String::from_utf8_lossy(bytes));
        Self { sent: shown(sent), received: received.map(shown) }
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let received = self.received.as_deref().unwrap_or("nothing");
        write!(f, "    sent      {}\n    received  {received}", self.sent)
    }
}

impl Stop {
    /// The cause, fit to be shown, and the exchange behind it.
    pub(crate) fn into_parts(self) -> (String, Option<Evidence>) {
        match self {
            Self::Broken(why, evidence) | Self::Unanswered(why, evidence) => {
                (shown(&why), Some(evidence))
            }
            Self::NotTested(why) => (shown(&why), None),
        }
    }
}

impl Exchange {
    pub(crate) fn sent(&self, pointer: &str) -> &Value {
        at(&self.request, pointer)
    }

    pub(crate) fn got(&self, pointer: &str) -> &Value {
        at(&self.response, pointer)
    }

    pub(crate) fn method(&self) -> &str {
        self.sent("/method").as_str().unwrap_or_default()
    }

    pub(crate) fn decision(&self) -> Option<&str> {
        self.got("/result/decision").as_str()
    }

    pub(crate) fn is_error(&self, code: ErrorCode) -> bool {
        self.got("/error/code").as_i64() == Some(code as i64)
    }

    /// Whether the step was denied, or got an error.
    pub(crate) fn is_stopped(&self) -> bool {
        self.decision() == Some("deny") || self.got("/error").is_object()
    }

    /// Whether the Guardian says, in either of its two ways, that the chains disagree.
    pub(crate) fn is_chain_mismatch(&self) -> bool {
        self.is_error(ErrorCode::ChainMismatch)
            || lists(self.got("/result/reason_codes"), "chain_mismatch")
    }

    pub(crate) fn require(&self, holds: bool, otherwise: &str) -> Outcome {
        if holds { Ok(()) } else { Err(Stop::Broken(otherwise.to_owned(), self.evidence.clone())) }
    }

    /// `what` names the request, as it does in the methods below.
    pub(crate) fn decided(&self, what: &str) -> Outcome {
        self.require(self.decision().is_some(), &format!("{what} got no decision"))
    }

    pub(crate) fn refused(&self, code: ErrorCode, what: &str) -> Outcome {
        self.require(self.is_error(code), &format!("{what} did not get the error {}", code as i64))
    }

    pub(crate) fn stopped(&self, what: &str) -> Outcome {
        self.require(self.is_stopped(), &format!("{what} got neither a deny nor an error"))
    }

    /// Validates the part of the response at `pointer`.
    pub(crate) fn fits(&self, pointer: &str, schema: &Value) -> Outcome {
        let validator = jsonschema::options()
            .should_validate_formats(true)
            .build(schema)
            .map_err(|cause| Stop::NotTested(format!("the suite's schema is unusable: {cause}")))?;
        validator.validate(self.got(pointer)).map_err(|fault| {
            let why = format!("{pointer}{}: {}", fault.instance_path(), fault.masked());
            Stop::Broken(why, self.evidence.clone())
        })
    }
}

/// Goes on only if the rule can be put to the test.
pub(crate) fn given(holds: bool, otherwise: &str) -> Outcome {
    if holds { Ok(()) } else { Err(Stop::NotTested(otherwise.to_owned())) }
}

/// The value at `pointer`, or null.
pub(crate) fn at<'a>(value: &'a Value, pointer: &str) -> &'a Value {
    value.pointer(pointer).unwrap_or(&Value::Null)
}

/// `value` with the member at `pointer` set, or taken out if `member` is null.
pub(crate) fn with(mut value: Value, pointer: &str, member: impl Into<Value>) -> Value {
    if let Some((parent, name)) = pointer.rsplit_once('/')
        && let Some(Value::Object(members)) = value.pointer_mut(parent)
    {
        match member.into() {
            Value::Null => members.remove(name),
            member => members.insert(name.to_owned(), member),
        };
    }
    value
}

pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().map(Vec::as_slice).unwrap_or_default()
}

pub(crate) fn lists(list: &Value, word: &str) -> bool {
    items(list).iter().any(|item| item.as_str() == Some(word))
}

fn shown(text: &str) -> String {
    printable(&shortened(text, SHOWN_CHARS))
}
