//! `acs console`.

use std::io::{self, Write as _};
use std::net::Ipv4Addr;
use std::process::ExitCode;
use std::time::Duration;
use std::{fs, thread};

use acs_client::environment;
use acs_guardian::approvers::Credential;
use acs_guardian::console;
use anyhow::{Context as _, Result};
use tokio::net::TcpListener;

use super::desk::{self, Needs};
use super::local::{self, Local};
use super::remote;
use crate::commands::serve;
use crate::config::{Config, STORE_HELP};
use crate::home::{self, Home};
use crate::keys::Overrides;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The Guardian's URL [default: $ACS_GUARDIAN_URL, the settings, or else this home's Guardian]
    #[arg(long, conflicts_with_all = ["store", "port"])]
    url: Option<String>,
    #[arg(long, value_name = "URL", help = STORE_HELP)]
    store: Option<String>,
    /// The port on 127.0.0.1 to serve this home's console on [default: any that is free]
    #[arg(long)]
    port: Option<u16>,
    /// Only print the link, and start no browser
    #[arg(long)]
    no_open: bool,
}

pub(crate) fn run(home: &Home, args: &Args) -> Result<ExitCode> {
    let config = desk::config(home)?;
    let usual = environment::guardian_url().or_else(|| config.client.guardian_url.clone());
    let is_meant =
        |url: &String| args.store.is_none() && args.port.is_none() && !local::is_at(home, url);
    match args.url.clone().or(usual.filter(is_meant)) {
        Some(url) => {
            let link = format!("{}{}", remote::base(&url)?, console::PATH);
            writeln!(io::stdout(), "{link}")?;
            browse(args, link)?;
        }
        None => serve_home(home, config, args)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn serve_home(home: &Home, config: Config, args: &Args) -> Result<()> {
    let local = Local::open(home, &config, args.store.as_deref(), None, Needs::Home)?;
    let (watched, guardian) = (home.clone(), local.guardian.clone());
    thread::Builder::new()
        .name("acs-keys".to_owned())
        .spawn(move || serve::keys::follow(&watched, &config, &Overrides::default(), &guardian))?;
    local.run(async {
        let shutdown = serve::signals::watch(local.guardian.clone(), Duration::ZERO)?;
        let port = args.port.unwrap_or(0);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
        let listener = listener.with_context(|| format!("cannot listen on port {port}"))?;
        let (address, (key, credential)) = (listener.local_addr()?, Credential::new_token()?);
        // A browser sends no fragment, so the key is in no request's URL.
        let link = format!("http://{address}{}#key={}", console::PATH, *key);
        // Every user can read a browser's arguments, and only the owner this file.
        let door = std::path::absolute(home.join(format!("data/console-{}.html", address.port())))?;
        let page = format!(r#"<!doctype html><meta http-equiv="refresh" content="0; url={link}">"#);
        home::replace_file(&door, page.as_bytes())?;
        writeln!(io::stdout(), "{link}")?;
        writeln!(
            io::stderr(),
            "Whoever has this link can look and halt, until Ctrl-C. To answer or resume, sign in there as an approver."
        )?;
        browse(args, &door)?;
        console::serve_to_owner(local.guardian.clone(), listener, credential, shutdown).await;
        fs::remove_file(door).ok();
        Ok(())
    })
}

fn browse(args: &Args, place: impl AsRef<std::ffi::OsStr>) -> io::Result<()> {
    match args.no_open {
        true => Ok(()),
        false => open::that_detached(place).or_else(|_| {
            writeln!(io::stderr(), "No browser could be started, so open the link yourself.")
        }),
    }
}
