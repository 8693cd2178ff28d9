//! A real Prometheus scrapes a Guardian, and evaluates the alerts that we ship.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use acs_client::blocking::Client;
use acs_client::wire::{SessionStart, ToolCallRequest};
use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};

use crate::server::{Acs, Server, eventually};
use crate::{places, programs};

/// A rule's id has every character that a label must escape.
const RULES: &str = r#"package acs
deny contains "a \"quoted\" \\ id\né" if input.params.payload.tool.name == "odd"
deny contains "broken" if 1 / input.params.payload.arguments.n.value == 5
"#;

pub fn check() -> Result<String> {
    let folder = tempfile::tempdir()?;
    let rules = folder.path().join("rules.rego");
    fs::write(&rules, RULES)?;
    let guardian = Acs::start(&places::acs(false)?, Some(&rules))?;
    let prometheus = scraping(&guardian, folder.path())?;
    // Prometheus listens before it is ready.
    let has_scraped = || Ok(query(&prometheus, "up == 1").is_ok_and(|found| found.len() == 1));
    eventually("Prometheus has scraped", has_scraped)?;

    let config = acs_client::Config::new("scraped", guardian.key()?);
    let transport = guardian.transport()?;
    let agent = Client::start(config, transport, SessionStart::default())?;
    for (tool, n) in [("plain", 1), ("odd", 1), ("odd", 2), ("plain", 0)] {
        drop(agent.guard(ToolCallRequest::new(tool, [("n", json!(n))])));
    }
    for holds in [
        r#"acs_decisions_total{method="steps/toolCallRequest",verdict="allow"} == 1"#,
        r#"acs_decisions_total{method="steps/toolCallRequest",verdict="deny"} == 3"#,
        r#"acs_rules_fired_total{rule="a \"quoted\" \\ id\né"} == 2"#,
        r#"sum(acs_decision_duration_seconds_bucket{le="+Inf"}) == sum(acs_decisions_total)"#,
        "histogram_quantile(0.5, acs_decision_duration_seconds_bucket) > 0",
        r#"ALERTS{alertname="GuardianPolicyFailing",alertstate="firing"}"#,
    ] {
        eventually(holds, || Ok(query(&prometheus, holds)?.len() == 1))?;
    }

    let series = query(&prometheus, r#"{__name__=~"acs_.+"}"#)?;
    let names =
        BTreeSet::from_iter(series.iter().filter_map(|it| it["metric"]["__name__"].as_str()));
    let loaded = api(&prometheus, "rules", "")?;
    let alerts = loaded["groups"][0]["rules"].as_array().context("no alert was loaded")?;
    for alert in alerts {
        ensure!(alert["health"] == "ok", "an alert does not evaluate: {alert}");
        let expression = alert["query"].as_str().context("an alert has no query")?;
        let words = expression.split(|it: char| !it.is_alphanumeric() && it != '_');
        for name in words.filter(|word| word.starts_with("acs_")) {
            ensure!(names.contains(name), "an alert reads {name}, which is not exported");
        }
    }
    Ok(format!("{} series were scraped, and {} alerts evaluated", series.len(), alerts.len()))
}

fn scraping(guardian: &Acs, folder: &std::path::Path) -> Result<Server> {
    let settings = json!({
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [places::root().join("deploy/alerts.yml")],
        "scrape_configs": [{"job_name": "acs", "static_configs": [{"targets": [guardian.server.address]}]}],
    });
    fs::write(folder.join("prometheus.yml"), settings.to_string())?;
    let mut command = Command::new(std::path::absolute(programs::prometheus()?)?);
    command.current_dir(folder).env_clear();
    Server::start(command, "--web.listen-address")
}

fn query(prometheus: &Server, expression: &str) -> Result<Vec<Value>> {
    Ok(serde_json::from_value(api(prometheus, "query", expression)?["result"].take())?)
}

fn api(prometheus: &Server, route: &str, query: &str) -> Result<Value> {
    let request = ureq::get(format!("http://{}/api/v1/{route}", prometheus.address));
    let body = request.query("query", query).config().proxy(None).build().call()?.into_body();
    Ok(serde_json::from_reader::<_, Value>(body.into_reader())?["data"].take())
}
