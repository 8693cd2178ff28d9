//! What the demo's agent says that it is made of.

use acs_client::Config;
use acs_core::wire::ToolFields;
use acs_inspect::{Inventory, Part};
use anyhow::Result;

pub(super) fn declare(config: Config, tools: &[&str]) -> Result<Config> {
    let tool = |&name: &&str| {
        let fields = ToolFields { capability: "process.execute".to_owned() };
        Part::new(name, fields).name(name).version("1").provider("Shop").into()
    };
    let inventory = Inventory::new(config.agent_id.as_str().into(), tools.iter().map(tool))?;
    Ok(config.with_inventory(inventory))
}
