//! The liveness probe.

use super::messages;

messages! {
    /// Asks whether the Guardian is there. It needs no session or signature.
    #[derive(Default)]
    pub struct Ping {
        /// Comes back in the reply.
        #[schemars(length(max = 256))]
        pub echo: Option<String>,
    }
}
