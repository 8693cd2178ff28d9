//! MCP servers behave the same through `acs mcp` as without it, under the official SDK's client and
//! the official conformance suite.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result, ensure};
use rustix::process::Signal;
use serde_json::Value;

use crate::server::{Acs, Server, free_address};
use crate::{places, programs};

const PACKAGES: [&str; 7] = [
    "@modelcontextprotocol/client@2.6.0",
    "@modelcontextprotocol/conformance@0.1.16",
    "@modelcontextprotocol/server@2.6.0",
    "@modelcontextprotocol/server-everything@2026.8.31",
    "@modelcontextprotocol/server-filesystem@2026.8.31",
    "@types/node@26.6.13",
    "typescript@7.1.2",
];
const SOURCES: [(&str, &str); 3] = [
    ("client.mts", include_str!("client.mts")),
    ("loopback.mts", include_str!("loopback.mts")),
    ("server.mts", include_str!("server.mts")),
];
/// Undescribed, our own server's output would count as others' text, and the booking be asked about.
const OWN_TOOLS: &str = "[tools]\nweather.effect = 'read'\nbook.effect = 'payment'";
/// The one scenario in which the proxy does better than the reference server.
const REBINDING: &str = "dns-rebinding-protection";

/// A conformance check's id, its status, and why it failed.
type Outcome = (Value, Value, Value);

struct Peers {
    node: String,
    folder: PathBuf,
    acs: Acs,
    /// `acs mcp`, with the Guardian's home.
    proxy: Vec<String>,
}

pub fn check() -> Result<String> {
    let peers = Peers::install()?;
    let script = |name| peers.path(&format!("node_modules/.bin/mcp-server-{name}"));
    let (everything, travel) = (script("everything"), peers.path("server.mjs"));
    let loopback = format!("--import={}", peers.path("loopback.mjs"));
    let on_http = peers.serve(&[&loopback, &everything, "streamableHttp"])?;
    let mut steps = 0;
    for revision in ["2025-06-18", "2025-11-25"] {
        steps += peers.compare("everything", revision, &[&everything], Some(&on_http))?;
        steps += peers.compare("filesystem", revision, &[&script("filesystem"), "."], None)?;
    }
    steps += peers.compare("travel", "2026-07-28", &[&travel], Some(&peers.serve(&[&travel])?))?;

    let mut direct = peers.conformance(&on_http)?;
    let mut proxied = peers.conformance(&peers.listener(&on_http)?)?;
    direct.remove(REBINDING);
    let rebinding = proxied.remove(REBINDING).context("the suite has no rebinding scenario")?;
    ensure!(rebinding.iter().all(|(_, status, _)| status == "SUCCESS"), "{rebinding:?}");
    for (scenario, checks) in &direct {
        ensure!(
            proxied.get(scenario) == Some(checks),
            "{checks:?} became {:?}",
            proxied.get(scenario)
        );
    }
    let checks: Vec<_> = direct.values().flatten().collect();
    let passed = checks.iter().filter(|(_, status, _)| status == "SUCCESS").count();
    ensure!(passed > 0, "the reference server passes no check");
    Ok(format!(
        "{steps} steps of the SDK's client are the same through the proxy, and so are {} \
         conformance checks, of which the reference server passes {passed}",
        checks.len()
    ))
}

impl Peers {
    fn install() -> Result<Self> {
        let node = std::path::absolute(programs::node()?)?;
        let folder = programs::typescript(&PACKAGES, &SOURCES, "esnext")?;
        let binary = std::path::absolute(places::acs(false)?)?;
        let acs = Acs::start_with_rules(&binary, &[("tools.toml", OWN_TOOLS)])?;
        let text = |path: &Path| path.display().to_string();
        let proxy = vec![text(&binary), "--home".into(), text(acs.home()), "mcp".into()];
        Ok(Self { node: text(&node), folder, acs, proxy })
    }

    fn path(&self, name: &str) -> String {
        self.folder.join(name).display().to_string()
    }

    fn node(&self) -> Command {
        let mut node = Command::new(&self.node);
        node.env_clear();
        node
    }

    fn serve(&self, arguments: &[&str]) -> Result<Server> {
        let address = free_address()?;
        let mut node = self.node();
        node.args(arguments).env("PORT", address.port().to_string()).stdout(Stdio::null());
        Server::at(node, address, Signal::KILL)
    }

    fn listener(&self, upstream: &Server) -> Result<Server> {
        Server::start(self.acs.command(&["mcp", "--upstream", &url(upstream)]), "--listen")
    }

    /// Runs the client on a server by every way that the proxy has, and counts the steps compared.
    fn compare(
        &self,
        name: &str,
        revision: &str,
        script: &[&str],
        http: Option<&Server>,
    ) -> Result<usize> {
        let files = tempfile::tempdir()?;
        let transcript = |target: &[&str]| {
            let mut client = self.node();
            client
                .args([&self.path("client.mjs"), name, revision])
                .args(target)
                .current_dir(&files);
            places::json_lines(&programs::output_of(&mut client)?)
        };
        let proxy: Vec<_> = self.proxy.iter().map(String::as_str).collect();
        let command = [&[self.node.as_str()], script].concat();
        let mut pairs =
            vec![(transcript(&command)?, transcript(&[&proxy, &["--"][..], &command].concat())?)];
        if let Some(server) = http {
            let (listener, direct) = (self.listener(server)?, transcript(&[&url(server)])?);
            pairs.push((direct.clone(), transcript(&[&url(&listener)])?));
            pairs
                .push((direct, transcript(&[&proxy, &["--upstream", &url(server)][..]].concat())?));
        }
        for (direct, proxied) in &pairs {
            ensure!(direct.first() == Some(&revision.into()), "{name} did not speak {revision}");
            ensure!(direct.len() == proxied.len(), "{name} in {revision}: a step is missing");
            for (direct, proxied) in direct.iter().zip(proxied) {
                ensure!(direct == proxied, "{name} in {revision}: {direct} became {proxied}");
            }
        }
        Ok(pairs.iter().map(|(direct, _)| direct.len()).sum())
    }

    /// Each scenario's checks.
    fn conformance(&self, server: &Server) -> Result<BTreeMap<String, Vec<Outcome>>> {
        let results = tempfile::tempdir()?;
        let mut suite = self.node();
        suite.args([&self.path("node_modules/.bin/conformance"), "server", "--url", &url(server)]);
        // It fails either way, since the reference server lacks most of the tools that it calls.
        suite.args(["--suite", "all", "--output-dir"]).arg(results.path()).output()?;
        let mut scenarios = BTreeMap::new();
        for file in places::files(results.path(), "checks.json")? {
            let folder =
                file.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
            // The folder is `server-SCENARIO-TIME`.
            let scenario =
                folder.trim_start_matches("server-").rsplitn(7, '-').last().unwrap_or_default();
            let checks: Vec<Value> = serde_json::from_value(places::read_json(&file)?)?;
            let checks = checks.into_iter().filter(|check| check["status"] != "INFO");
            let outcome =
                |mut it: Value| (it["id"].take(), it["status"].take(), it["errorMessage"].take());
            scenarios.insert(scenario.to_owned(), checks.map(outcome).collect());
        }
        Ok(scenarios)
    }
}

fn url(server: &Server) -> String {
    format!("http://{}/mcp", server.address)
}
