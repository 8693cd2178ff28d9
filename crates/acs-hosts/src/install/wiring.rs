//! What a host's table says of installing its hooks.

use serde_json::Value;

use crate::places::Place;
use crate::{Host, Powers};

/// How a host is told of its hooks.
pub(crate) struct Wiring {
    pub(crate) user: Place,
    pub(crate) project: Place,
    pub(crate) managed: Option<Place>,
    pub(crate) layout: Layout,
    /// Files besides those three that can switch hooks off.
    pub(crate) other_settings: &'static [Place],
    pub(crate) off_switches: &'static [Switch],
    /// The event by which a conversation in a folder would ask to run a command.
    pub(crate) probe: fn(&str, &str, &str) -> Value,
}

pub(crate) enum Layout {
    /// A list for each event under `hooks`, whose entry is made from the event and the command.
    Hooks { entry: fn(&str, Powers, &str) -> Value, versioned: bool },
    /// A file of ours, with this text.
    Plugin(&'static str),
}

/// A setting that switches hooks off.
pub(crate) struct Switch {
    pub(crate) pointer: &'static str,
    /// The value that does.
    pub(crate) off: bool,
    /// Whether managed hooks run even so, wherever it is set.
    pub(crate) spares_managed: bool,
}

impl Host {
    /// The event by which this host would ask to run `command`.
    pub fn probe(&self, conversation: &str, cwd: &str, command: &str) -> Value {
        (self.wiring.probe)(conversation, cwd, command)
    }
}
