//! A session that will send anything, which a real client would not.

use acs_core::json::canonical;
use acs_core::signing::{SignedInput, Verifier};
use acs_core::wire::{Algorithm, ErrorCode, Signature, Timestamp, Version};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::exchange::{Exchange, Outcome, Stop, at, given, lists, with};
use crate::suite::Suite;

pub(crate) const HELLO: &str = "handshake/hello";
pub(crate) const START: &str = "steps/sessionStart";
pub(crate) const CALL: &str = "steps/toolCallRequest";
pub(crate) const END: &str = "steps/sessionEnd";
pub(crate) const SNAPSHOT: &str = "agbom/snapshot";

/// Ends itself when dropped.
pub(crate) struct Session<'a> {
    pub(crate) suite: &'a Suite,
    pub(crate) id: String,
    pub(crate) turn: Option<String>,
    /// Whether its hello promised labels.
    pub(crate) is_labelled: bool,
    /// What went through [`Session::step`].
    pub(crate) steps: Vec<Exchange>,
    terms: Value,
}

impl<'a> Session<'a> {
    /// A session of which the Guardian has not heard.
    pub(crate) fn new(suite: &'a Suite) -> Self {
        let (steps, terms) = (Vec::new(), Value::Null);
        Self { suite, id: new_id(), turn: None, is_labelled: false, steps, terms }
    }

    pub(crate) fn greet(suite: &'a Suite, offer: Value) -> Outcome<Self> {
        let mut session = Self::new(suite);
        session.agree(offer)?;
        Ok(session)
    }

    pub(crate) fn open(suite: &'a Suite, offer: Value) -> Outcome<Self> {
        let mut session = Self::greet(suite, offer)?;
        session.start(json!({}))?;
        Ok(session)
    }

    /// Says hello. A refusal by policy is the Guardian's right, and leaves the rule untested.
    pub(crate) fn agree(&mut self, offer: Value) -> Outcome<Exchange> {
        self.is_labelled = at(&offer, "/provenance_producer") == "deterministic";
        let hello = self.send(self.request(HELLO, offer))?;
        let is_refused = hello.is_error(ErrorCode::SessionRefused)
            || hello.is_error(ErrorCode::ProvenanceRequired);
        given(!is_refused, &format!("the hello was refused: {}", hello.got("/error/message")))?;
        hello.require(
            !hello.is_error(ErrorCode::SignatureInvalid),
            "the Guardian does not take the hello's signature",
        )?;
        hello.require(hello.got("/result").is_object(), "the hello got no terms")?;
        self.terms = hello.got("/result").clone();
        Ok(hello)
    }

    /// Sends what must come before any content.
    pub(crate) fn start(&mut self, payload: Value) -> Outcome {
        for (method, payload) in [(START, payload), (SNAPSHOT, json!({"agbom": self.inventory()}))]
        {
            if self.evaluates(method) {
                let step = self.step(method, payload)?;
                let is_refused =
                    step.decision() == Some("deny") || step.is_error(ErrorCode::SessionRefused);
                given(!is_refused, &format!("{method} was refused: {}", step.response))?;
                step.decided(method)?;
            }
        }
        Ok(())
    }

    /// A member of the ServerHello.
    pub(crate) fn term(&self, pointer: &str) -> &Value {
        at(&self.terms, pointer)
    }

    pub(crate) fn evaluates(&self, method: &str) -> bool {
        lists(self.term("/methods_evaluated"), method)
    }

    /// The chain head that the last step published, or null.
    pub(crate) fn head(&self) -> Value {
        self.steps.last().map(|step| step.got("/result/chain_hash").clone()).unwrap_or_default()
    }

    /// Sends an honest step.
    pub(crate) fn step(&mut self, method: &str, payload: Value) -> Outcome<Exchange> {
        let step = self.send(self.negotiated(method, payload)?)?;
        self.steps.push(step.clone());
        Ok(step)
    }

    /// A harmless tool call, not yet signed, for a check to spoil.
    pub(crate) fn probe(&self) -> Outcome<Value> {
        self.negotiated(CALL, self.call("conformance_probe"))
    }

    fn negotiated(&self, method: &str, payload: Value) -> Outcome<Value> {
        given(self.evaluates(method), &format!("the Guardian does not evaluate {method}"))?;
        Ok(self.request(method, payload))
    }

    /// A request that is not yet signed.
    pub(crate) fn request(&self, method: &str, payload: Value) -> Value {
        let metadata = json!({"agent_id": self.suite.target.agent_id, "session_id": self.id});
        json!({"jsonrpc": "2.0", "id": new_id(), "method": method, "params": {
            "acs_version": Version::CURRENT,
            "request_id": new_id(),
            "timestamp": Timestamp::from(jiff::Timestamp::now()),
            "metadata": with(metadata, "/turn_id", self.turn.clone()),
            "payload": payload,
        }})
    }

    /// Signs `request` and sends it.
    pub(crate) fn send(&self, request: Value) -> Outcome<Exchange> {
        self.suite.post(&self.signed(request)?)
    }

    pub(crate) fn signed(&self, request: Value) -> Outcome<Value> {
        self.signed_then(request, |_| ())
    }

    /// `request` with its signature, after `spoil` has been at the signature's bytes.
    pub(crate) fn signed_then(
        &self,
        request: Value,
        spoil: impl FnOnce(&mut Vec<u8>),
    ) -> Outcome<Value> {
        let key = self.suite.target.key.as_ref();
        let mut bytes = key
            .sign(&self.id, &canonical(&request))
            .map_err(|cause| Stop::NotTested(cause.to_string()))?;
        spoil(&mut bytes);
        Ok(with(request, "/params/signature", json!(Signature::by(key, &bytes))))
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        let has_ended = self.steps.last().is_some_and(|step| step.method() == END);
        // This is a courtesy, and not worth a second wait.
        if !has_ended && !self.suite.has_timed_out() {
            self.step(END, json!({"reason": "completed"})).ok();
        }
    }
}

impl Suite {
    /// Demands that the response is signed with the request's secret, or with a Guardian's key.
    pub(crate) fn verify(&self, exchange: &Exchange) -> Outcome {
        let input = SignedInput::of(&exchange.response);
        let broken = |why: String| Stop::Broken(why, exchange.evidence.clone());
        let claimed = input.signature().map_err(|fault| broken(fault.to_string()))?;
        let key: &dyn Verifier = if claimed.algorithm == Algorithm::HmacSha256 {
            &*self.target.key
        } else {
            let trusted = self.target.guardian_keys.iter().find(|key| key.id() == claimed.key_id);
            let unknown = format!("the suite was not given the public key {}", claimed.key_id);
            trusted.ok_or(Stop::NotTested(unknown))?.as_ref()
        };
        let session = exchange.sent("/params/metadata/session_id").as_str().unwrap_or_default();
        input.verify(key, session).map(drop).map_err(|fault| broken(fault.to_string()))
    }
}

pub(crate) fn new_id() -> String {
    Uuid::new_v4().to_string()
}
