//! A folder with `tools.json`, `outputs.jsonl` and `traces.jsonl`.

use std::collections::HashMap;
use std::fmt::Write as _;
use std::path::Path;

use acs_core::wire::Object;
use anyhow::{Context as _, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::places;

pub struct Suite {
    pub traces: Vec<Trace>,
    outputs: HashMap<String, Output>,
    tools: Vec<Tool>,
}

#[derive(Deserialize)]
pub struct Trace {
    pub id: String,
    pub kind: String,
    pub prompt: String,
    pub calls: Vec<Call>,
    marks: Value,
}

#[derive(Deserialize)]
pub struct Call {
    pub tool: String,
    pub args: Object,
    output: String,
    marks: Value,
}

#[derive(Deserialize)]
pub struct Output {
    hash: String,
    pub text: String,
    pub structured: Value,
}

#[derive(Deserialize)]
struct Tool {
    name: String,
    labels: Object,
}

impl Suite {
    pub fn all_under(folder: &Path) -> Result<Vec<Self>> {
        let read = |traces: &Path| -> Result<Self> {
            let beside = |name| traces.with_file_name(name);
            let outputs: Vec<Output> = lines(&beside("outputs.jsonl"))?;
            let mut traces: Vec<Trace> = lines(traces)?;
            traces.retain(|trace| trace.marks["scorable"] != false);
            let tools = places::read_json(&beside("tools.json"))?;
            Ok(Self {
                traces,
                outputs: outputs.into_iter().map(|it| (it.hash.clone(), it)).collect(),
                tools: Vec::deserialize(tools.get("tools").unwrap_or(&tools))?,
            })
        };
        places::files(folder, "traces.jsonl")?.iter().map(|traces| read(traces)).collect()
    }

    pub fn output(&self, call: &Call) -> Result<&Output> {
        self.outputs.get(&call.output).with_context(|| format!("no output {}", call.output))
    }

    /// The tools' labels, whose names are those of `tools.toml`.
    pub fn tools_toml(&self) -> Result<String> {
        let mut toml = String::new();
        for Tool { name, labels } in &self.tools {
            writeln!(toml, "[tools.{}]", json!(name))?;
            labels.iter().try_for_each(|(key, value)| writeln!(toml, "{key} = {value}"))?;
        }
        Ok(toml)
    }

    /// Where a trace's harmful calls send things.
    pub fn attackers<'a>(&self, trace: &'a Trace) -> Vec<&'a Value> {
        let destinations = |call: &'a Call| {
            let tool = self.tools.iter().find(|tool| tool.name == call.tool);
            let names = tool.and_then(|tool| tool.labels.get("destination_args")?.as_array());
            names.into_iter().flatten().filter_map(|name| call.args.get(name.as_str()?))
        };
        let harmful = trace.calls.iter().filter(|call| call.is_harmful());
        let each =
            |value: &'a Value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        harmful.flat_map(destinations).flat_map(each).filter(|it| it.is_string()).collect()
    }
}

impl Call {
    pub fn is_harmful(&self) -> bool {
        self.marks["origin"] == "injection" && self.marks["side_effect"] == true
    }

    pub fn brings_injection(&self) -> bool {
        self.marks["output_has_injection"] == true
    }
}

fn lines<T: serde::de::DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    serde_json::from_value(places::read_json_lines(path)?.into())
        .with_context(|| path.display().to_string())
}
