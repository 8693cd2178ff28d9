//! `acs mcp`.

use std::ffi::OsString;
use std::net::TcpListener;
use std::process::{Command, ExitCode};
use std::{env, io};

use acs_core::facts::Workspace;
use acs_hosts::mcp::{Proxy, Upstream};
use acs_hosts::workspace;
use anyhow::{Context as _, Result};

use crate::home::Home;
use crate::reach::{self, Address, Link};

/// With these a server could sign steps, or approve its own calls.
const KEPT_FROM_THE_SERVER: [&str; 4] =
    ["ACS_HMAC_SECRET", "ACS_HMAC_SECRET_FILE", "ACS_APPROVER_TOKEN", "ACS_MCP_HEADER"];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The command that runs a stdio server
    #[arg(last = true, required_unless_present = "upstream")]
    command: Vec<OsString>,
    /// The URL of a Streamable HTTP server
    #[arg(long, value_name = "URL", conflicts_with = "command")]
    upstream: Option<String>,
    /// Serve the upstream over HTTP at this address, instead of on standard input and output
    #[arg(long, value_name = "ADDR", requires = "upstream", conflicts_with_all = ["command", "header"])]
    listen: Option<String>,
    /// A header for the upstream, as `Name: value`
    #[arg(long, env = "ACS_MCP_HEADER", hide_env_values = true)]
    header: Vec<String>,
    /// The host's name for the server. Its tools are then judged as mcp__NAME__TOOL, as by hook
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// The longest message that is relayed
    #[arg(long, value_name = "N", default_value_t = acs_core::DEFAULT_MAX_MESSAGE_BYTES)]
    max_message_bytes: usize,
    #[command(flatten)]
    guardian: Address,
}

pub(crate) fn run(home: &Home, args: Args) -> Result<ExitCode> {
    let log = tracing_subscriber::fmt().with_writer(io::stderr).with_target(false);
    log.log_internal_errors(false).init();
    let Link { mut config, transport, settings_fault, .. } =
        reach::connect(home, &args.guardian, "mcp")?;
    if let Some(fault) = settings_fault {
        tracing::warn!("the last good settings are in use: {fault}");
    }
    let cwd = env::current_dir().ok();
    config.workspace = Some(Workspace {
        guard_home: workspace::real_path(home.root()),
        ..workspace::discover(cwd.as_deref().and_then(|cwd| cwd.to_str()))?
    });
    let proxy = Proxy {
        config,
        transport,
        name: args.name,
        hooks_folder: home.conversations(),
        pins: home.pins(),
        max_message_bytes: args.max_message_bytes,
    };
    let Some(url) = args.upstream else { return over_stdio(proxy, &args.command) };
    let upstream =
        args.header.iter().try_fold(Upstream::new(&url)?, |it, line| it.with_header(line))?;
    match args.listen {
        Some(address) => {
            let socket = TcpListener::bind(&address)
                .with_context(|| format!("cannot listen on {address}"))?;
            proxy.listen(upstream, socket)?;
        }
        None => proxy.bridge(upstream)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn over_stdio(proxy: Proxy, command: &[OsString]) -> Result<ExitCode> {
    let (program, arguments) = command.split_first().context("there is no command after `--`")?;
    let mut server = Command::new(program);
    KEPT_FROM_THE_SERVER
        .iter()
        .fold(server.args(arguments), |server, name| server.env_remove(name));
    let code = proxy.over_stdio(server)?.map_or(Some(0), |status| status.code());
    Ok(code.and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from))
}
