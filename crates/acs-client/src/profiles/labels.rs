//! The provenance profile: labelling each step's data by the channel that it came on.

use acs_core::wire::{Id, Method, Profile, ToolCallRequest};
use acs_provenance::{Labeller, derived_from};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Config;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Labels(Labeller);

impl Labels {
    /// Labels what the caller has not, and gives the ids of all of the payload's labels.
    pub(crate) fn attach(
        &mut self,
        config: &Config,
        method: &Method,
        payload: &mut Value,
        step: &Id,
    ) -> Vec<String> {
        match config.offers(Profile::Provenance) {
            true => self.0.label(method, payload, step.as_str()),
            false => Vec::new(),
        }
    }
}

/// Says what an argument was made from. Without that, it derives from the model's whole context.
///
/// ```no_run
/// # use acs_client::{Client, transport::Http, wire::*};
/// # async fn example(client: Client<Http>, prompt: &str, to: serde_json::Value) -> Result<(), Box<dyn std::error::Error>> {
/// use acs_client::profiles::Deriving;
///
/// let asked = client.guard(UserMessage::text(prompt)).await?;
/// let call = ToolCallRequest::new("send_mail", [("to", to)]).deriving("to", asked.labels());
/// # Ok(()) }
/// ```
pub trait Deriving {
    /// Declares that `argument` was made from just the data with these
    /// [`labels`](crate::Permit::labels). The Guardian believes it, so only code may say so, and
    /// never the model.
    #[must_use]
    fn deriving(self, argument: &str, labels: &[String]) -> Self;
}

impl Deriving for ToolCallRequest {
    fn deriving(mut self, argument: &str, labels: &[String]) -> Self {
        if let Some(data) = self.arguments.get_mut(argument).filter(|_| !labels.is_empty()) {
            let earlier = data.provenance.take().and_then(|label| label.derived_from);
            data.provenance = Some(derived_from(earlier.iter().flatten().chain(labels)));
        }
        self
    }
}
