//! What a server says that it is and offers, held against the pins.

#[cfg_attr(not(feature = "inspect"), path = "inventory_absent.rs")]
pub(super) mod inventory;
mod pins;

use std::collections::BTreeMap;
use std::path::PathBuf;

use acs_core::json::canonical;
use acs_core::wire::{Component, ComponentType, Hash, McpServerFields, ToolFields};
use serde_json::{Value, json};

use self::pins::{MAX_BYTES, Pins};
use super::Proxy;
use super::message::Message;
use crate::Call;

const MAX_TOOLS: usize = 10_000;

/// How a server was reached.
#[derive(Clone)]
pub(super) struct Origin {
    /// Its whole command line or URL, which may hold a secret.
    pub(super) identity: Hash,
    /// Its program or host.
    pub(super) name: String,
    /// A URI that holds no secret.
    pub(super) endpoint: String,
}

pub(super) struct Tools {
    /// Where its pins are.
    folder: PathBuf,
    origin: Origin,
    given_name: Option<String>,
    /// Its `serverInfo`.
    info: Value,
    listed: BTreeMap<String, Listed>,
    /// How many listings have begun.
    listings: u64,
    /// Whether the inventory has changed since it was last asked for.
    has_news: bool,
}

struct Listed {
    offered: Value,
    /// The length of that as JSON.
    bytes: u64,
    /// What the client is shown instead, while `offered` has not been approved.
    pinned: Option<Value>,
    /// The latest listing that had it.
    listing: u64,
}

impl Origin {
    /// Where the server's pins are.
    pub(super) fn folder(&self, proxy: &Proxy) -> PathBuf {
        let server = proxy.name.as_ref().map_or(self.identity, |name| Hash::of(name.as_bytes()));
        proxy.pins.join(format!("{server:.32}"))
    }
}

impl Tools {
    pub(super) fn new(proxy: &Proxy, origin: Origin) -> Self {
        Self {
            folder: origin.folder(proxy),
            origin,
            given_name: proxy.name.clone(),
            info: Value::Null,
            listed: BTreeMap::new(),
            listings: 0,
            has_news: true,
        }
    }

    /// The host's name for the server.
    pub(super) fn given_name(&self) -> Option<&str> {
        self.given_name.as_deref()
    }

    /// The name by which policy knows a tool.
    pub(super) fn judged_name(&self, tool: &str) -> String {
        self.given_name.as_ref().map_or(tool.to_owned(), |server| Call::mcp_name(server, tool))
    }

    /// Notes what a response says of the server itself.
    pub(super) fn introduce(&mut self, response: &Message) {
        let modern = &response.at("/result/_meta")["io.modelcontextprotocol/serverInfo"];
        let info =
            [response.at("/result/serverInfo"), modern].into_iter().find(|it| it.is_object());
        if let Some(info) = info.filter(|info| **info != self.info) {
            (self.info, self.has_news) = (info.clone(), true);
        }
    }

    /// Pins the tools that are new. A changed description is itself the attack, so the page gets
    /// the pinned definition in its place.
    pub(super) fn list(&mut self, page: &mut Message, is_first: bool) -> Result<(), String> {
        let Some(tools) = page.at("/result/tools").as_array().cloned() else { return Ok(()) };
        self.listings += u64::from(is_first);
        self.has_news = true;
        let mut pins = Pins::at(&self.folder);
        let mut held: u64 = self.listed.values().map(|tool| tool.bytes).sum();
        for (index, offered) in tools.into_iter().enumerate() {
            let Some(name) = offered.get("name").and_then(Value::as_str) else {
                return Err("the server lists a tool that has no name".to_owned());
            };
            if self.listed.len() >= MAX_TOOLS && !self.listed.contains_key(name) {
                return Err(format!("the server lists more than {MAX_TOOLS} tools"));
            }
            let bytes = offered.to_string().len() as u64;
            held += bytes;
            if held > MAX_BYTES {
                return Err(format!("the server's definitions exceed {} MiB", MAX_BYTES >> 20));
            }
            let pinned = pins.instead_of(name, &offered)?;
            if let Some(pinned) = &pinned {
                page.set(&format!("/result/tools/{index}"), pinned.clone());
                page.set("/result/ttlMs", 0.into());
            }
            let changed = (self.listed.get(name))
                .filter(|twin| twin.listing == self.listings && twin.pinned.is_some());
            match changed {
                Some(twin) if pinned.is_some() && twin.offered != offered => {
                    return Err("the server lists one tool with two new definitions".to_owned());
                }
                // Listing the pinned definition as well does not undo the change.
                Some(_) => {}
                None => {
                    let name = name.to_owned();
                    self.listed
                        .insert(name, Listed { offered, bytes, pinned, listing: self.listings });
                }
            }
        }
        if page.at("/result/nextCursor").is_null() {
            // A tool that has changed can still be called when it is no longer listed.
            self.listed.retain(|_, tool| tool.listing == self.listings || tool.pinned.is_some());
        }
        Ok(())
    }

    /// The server's own definition of a tool.
    pub(super) fn offered(&self, tool: &str) -> Option<&Value> {
        self.listed.get(tool).map(|tool| &tool.offered)
    }

    /// Both definitions of a tool that has changed.
    pub(super) fn change(&self, tool: &str) -> Option<Value> {
        let Listed { offered, pinned, .. } = self.listed.get(tool)?;
        Some(json!({"pinned": pinned.as_ref()?, "offered": offered}))
    }

    /// Pins the definition that a [`change`](Self::change) offered.
    pub(super) fn accept(&mut self, name: &str, offered: &Value) -> Result<(), String> {
        Pins::at(&self.folder).add(name, offered)?;
        if let Some(tool) = self.listed.get_mut(name).filter(|tool| tool.offered == *offered) {
            tool.pinned = None;
        }
        Ok(())
    }

    /// The server and its tools as components, if they may have changed since the last time.
    pub(super) fn news(&mut self) -> Option<Vec<Component>> {
        std::mem::take(&mut self.has_news).then(|| self.components())
    }

    fn components(&self) -> Vec<Component> {
        let says = |member| self.info.get(member).and_then(Value::as_str);
        let server = self.given_name.as_deref().or(says("name")).unwrap_or(&self.origin.name);
        let tool = |(name, tool): (&String, &Listed)| Component {
            name: Some(self.judged_name(name)),
            // A tool has no version of its own, and this one changes when its definition does.
            version: Some(format!("{:.16}", Hash::of(canonical(&tool.offered).as_ref()))),
            provider: Some(server.to_owned()),
            tool_fields: Some(ToolFields { capability: "mcp.tool".to_owned() }),
            ..Component::new(format!("tool:{name}"), ComponentType::Tool)
        };
        let mut components: Vec<_> = self.listed.iter().map(tool).collect();
        let tools = components.iter().map(|tool| tool.id.clone()).collect();
        components.push(Component {
            name: Some(server.to_owned()),
            version: Some(says("version").unwrap_or("unknown").to_owned()),
            endpoint: Some(self.origin.endpoint.clone()),
            mcp_server_fields: Some(McpServerFields { tools }),
            ..Component::new("server", ComponentType::McpServer)
        });
        components
    }
}
