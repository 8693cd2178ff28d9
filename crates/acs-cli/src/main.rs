//! The `acs` command: arguments in, library call, output.

mod commands;
mod config;
mod help;
mod home;
mod keys;
mod last_good;
mod local;
mod reach;

use std::io::{ErrorKind, Write as _};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory as _, Parser, Subcommand};

use crate::commands::{
    agbom, audit, completions, conformance, demo, doctor, explain, hook, init, install, log, mcp,
    operator, policy, serve, store, trace,
};
use crate::help::examples;
use crate::home::Home;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A Guardian for AI agents: it decides each action before it happens, and keeps the record.
#[derive(Parser)]
#[command(name = "acs", version = help::VERSION.as_str(), after_help = examples::ACS)]
struct Cli {
    /// The folder for settings, keys, policy and records [default: $ACS_HOME, or else ~/.acs]
    #[arg(long, global = true, value_name = "DIR")]
    home: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a scripted agent against a Guardian in a temporary home, and verify its record
    Demo(demo::Args),
    /// Create the home, with a key and commented settings. Nothing is overwritten
    Init(init::Args),
    /// Guard a coding agent, by adding the hook to its settings
    #[command(after_help = examples::INSTALL)]
    Install(install::Install),
    /// Take the hook out of a coding agent's settings
    #[command(after_help = examples::UNINSTALL)]
    Uninstall(install::Target),
    /// Prove that a denial gets through each installed hook, and find what is in the way
    #[command(after_help = examples::DOCTOR)]
    Doctor(doctor::Args),
    /// Run the Guardian
    #[command(after_help = examples::SERVE)]
    Serve(serve::Args),
    /// Answer one hook event of a coding agent, read from standard input
    Hook(hook::Args),
    /// Guard an MCP server: run it after `--`, or reach it with `--upstream`
    #[command(after_help = examples::MCP)]
    Mcp(mcp::Args),
    /// See the actions that wait for an approver, and answer them
    #[command(after_help = examples::APPROVALS)]
    Approvals(operator::approvals::Args),
    /// Watch decisions, read sessions and answer approvals in a browser
    #[command(after_help = examples::CONSOLE)]
    Console(operator::console::Args),
    /// Deny every further step of a session, an agent or everything, until `acs resume`
    #[command(after_help = examples::HALT)]
    Halt(operator::halts::Halt),
    /// Lift a halt
    #[command(after_help = examples::RESUME)]
    Resume(operator::halts::Resume),
    /// Say that the text by others which a conversation has read so far is harmless
    Untaint(operator::taint::Args),
    /// Show what was decided
    #[command(after_help = examples::LOG)]
    Log(log::Args),
    /// Show why a command or a recorded step gets its verdict, and how to make an exception
    #[command(after_help = examples::EXPLAIN)]
    Explain(explain::Args),
    /// Try out rules
    #[command(after_help = examples::POLICY)]
    Policy(policy::Args),
    /// Export, prove and verify the record
    #[command(after_help = examples::AUDIT)]
    Audit(audit::Args),
    /// Export, compare and search what agents are made of
    #[command(after_help = examples::AGBOM)]
    Agbom(agbom::Args),
    /// Export the record as OCSF events or OpenTelemetry spans
    #[command(after_help = examples::TRACE)]
    Trace(trace::Args),
    /// Copy the store to a backup file, or to PostgreSQL
    #[command(after_help = examples::STORE)]
    Store(store::Args),
    /// Generate, trust, rotate and revoke keys, and add approvers
    #[command(after_help = examples::KEYS)]
    Keys(commands::keys::Args),
    /// Test any Guardian against the standard: reach it at a URL, or run it after `--`
    #[command(after_help = examples::CONFORMANCE)]
    Conformance(conformance::Args),
    /// Print a script that completes commands and options in your shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions(completions::Args),
}

fn main() -> ExitCode {
    let Cli { home, command } = Cli::parse();
    let outcome = match command {
        Command::Agbom(args) => agbom::run(home, args),
        Command::Audit(args) => audit::run(home, args),
        Command::Completions(args) => completions::run(Cli::command(), &args),
        Command::Conformance(args) => conformance::run(home, args),
        Command::Trace(args) => trace::run(home, args),
        Command::Keys(args) => Home::open(home).and_then(|home| commands::keys::run(&home, args)),
        Command::Approvals(args) => {
            Home::open(home).and_then(|home| operator::approvals::run(&home, args))
        }
        Command::Console(args) => {
            Home::open(home).and_then(|home| operator::console::run(&home, &args))
        }
        Command::Halt(args) => Home::open(home).and_then(|home| operator::halts::halt(&home, args)),
        Command::Untaint(args) => {
            Home::open(home).and_then(|home| operator::taint::run(&home, args))
        }
        Command::Resume(args) => {
            Home::open(home).and_then(|home| operator::halts::resume(&home, args))
        }
        Command::Demo(args) => demo::run(&args),
        Command::Hook(args) => hook::run(home, args),
        Command::Install(args) => install::install(home, args),
        Command::Uninstall(args) => install::uninstall(home, &args),
        Command::Doctor(args) => doctor::run(home, &args),
        Command::Mcp(args) => Home::open(home).and_then(|home| mcp::run(&home, args)),
        Command::Init(args) => Home::locate(home).and_then(|home| init::run(&home, &args)),
        Command::Serve(args) => Home::open(home).and_then(|home| serve::run(&home, args)),
        Command::Explain(args) => Home::open(home).and_then(|home| explain::run(&home, args)),
        Command::Policy(args) => Home::open(home).and_then(|home| policy::run(&home, args)),
        Command::Store(args) => Home::open(home).and_then(|home| store::run(&home, args)),
        Command::Log(args) => Home::open(home).and_then(|home| log::run(&home, &args)),
    };
    outcome.unwrap_or_else(|error| {
        // Whoever reads the output, such as `head`, has seen enough.
        if error
            .downcast_ref::<std::io::Error>()
            .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
        {
            return ExitCode::SUCCESS;
        }
        writeln!(std::io::stderr(), "acs: {error:#}").ok();
        ExitCode::from(2)
    })
}
