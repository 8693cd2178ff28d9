//! The Guardian that an operator's command is for: this home's, or one at a URL.

use std::env;
use std::io::{self, Write as _};

use acs_client::environment;
use acs_client::transport::urls;
use acs_core::wire::Id;
use acs_guardian::approvals::{Approval, Dossier};
use acs_guardian::approvers::Proof;
use acs_guardian::operator::{Clearance, Halt, OperatorError, Order, Page, Remarks};
use anyhow::{Context as _, Result};

use super::local::{self, Local};
use super::remote::Remote;
use crate::config::{Config, STORE_HELP};
use crate::home::Home;
use crate::keys::approvers;
use crate::last_good;

const HOW_TO_SIGN_IN: &str = "set ACS_APPROVER_TOKEN, or give `--as NAME` and a passphrase. \
    `acs keys approver NAME` on the Guardian's machine adds an approver";

#[derive(clap::Args)]
pub(super) struct Access {
    /// The Guardian's URL, or several with commas [default: $ACS_GUARDIAN_URL, the settings, or else this home's Guardian]
    #[arg(long, global = true, conflicts_with = "store")]
    url: Option<String>,
    #[arg(long, global = true, value_name = "URL", help = STORE_HELP)]
    store: Option<String>,
    /// Act as this approver, by passphrase [default: the one whose token is in $ACS_APPROVER_TOKEN]
    #[arg(long = "as", global = true, value_name = "NAME")]
    approver: Option<String>,
    /// Print JSON
    #[arg(long, global = true)]
    pub(super) json: bool,
}

/// What a command needs of whoever runs it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Needs {
    /// On the Guardian's own machine, nothing.
    Home,
    Credential,
}

#[expect(clippy::large_enum_variant, reason = "a command has one")]
pub(super) enum Desk {
    Local(Local),
    Remote(Remote),
}

pub(super) type Outcome<T> = Result<T, OperatorError>;

/// A slip in the settings must not keep anybody from halting.
pub(super) fn config(home: &Home) -> Result<Config> {
    let (config, fault) = last_good::keep_or_use(home, &home.last_good_settings(), Ok)?;
    if let Some(fault) = fault {
        writeln!(io::stderr(), "acs: using the last good settings: {fault:#}")?;
    }
    Ok(config)
}

impl Desk {
    pub(super) fn open(home: &Home, access: &Access, needs: Needs) -> Result<Self> {
        let config = config(home)?;
        let token = env::var("ACS_APPROVER_TOKEN").ok().filter(|token| !token.is_empty());
        let proof = match &access.approver {
            Some(name) => {
                Some(Proof::Passphrase(name.clone(), approvers::passphrase("Passphrase: ")?))
            }
            None => token.map(|token| Proof::Token(token.into())),
        };
        // The hooks of the Guardian's own machine may well reach it by URL.
        let is_meant = |url: &String| {
            access.store.is_none()
                && (proof.is_some() || !urls(url).any(|url| local::is_at(home, url)))
        };
        let usual = environment::guardian_url().or_else(|| config.client.guardian_url.clone());
        let missing = || format!("this takes an approver: {HOW_TO_SIGN_IN}");
        let elsewhere = || format!("the Guardian at that URL is not this home's, so {}", missing());
        match access.url.clone().or(usual.filter(is_meant)) {
            Some(url) => {
                Remote::new(home, &config, &url, proof.with_context(elsewhere)?).map(Self::Remote)
            }
            None if needs == Needs::Credential && proof.is_none() => {
                Err(anyhow::anyhow!(missing()))
            }
            None => {
                Local::open(home, &config, access.store.as_deref(), proof, needs).map(Self::Local)
            }
        }
    }

    pub(super) fn can_answer(&self) -> bool {
        !matches!(self, Self::Local(local) if !local.is_signed_in)
    }

    pub(super) fn session(&self, start: &str) -> Result<Id> {
        match self {
            Self::Local(local) => local.session(start),
            Self::Remote(_) => {
                start.parse().context("over the network, give the session's whole id")
            }
        }
    }

    /// Hands `each` the pending approvals that follow `after`, and gives the `after` of later ones.
    pub(super) fn each_pending(
        &self,
        mut after: i64,
        mut each: impl FnMut(Approval) -> Result<()>,
    ) -> Result<i64> {
        loop {
            let page: Page = match self {
                Self::Local(local) => local.run(local.operator.pending(after)),
                Self::Remote(remote) => remote.get(&format!("approvals?after={after}")),
            }?;
            page.approvals.into_iter().try_for_each(&mut each)?;
            after = page.next;
            if !page.more {
                return Ok(after);
            }
        }
    }

    pub(super) fn show(&self, id: &str) -> Outcome<Dossier> {
        match self {
            Self::Local(local) => local.run(local.operator.show(id)),
            Self::Remote(remote) => remote.get(&format!("approvals/{id}")),
        }
    }

    pub(super) fn approve(&self, id: &str, remarks: &Remarks) -> Outcome<Approval> {
        match self {
            Self::Local(local) => local.run(local.operator.approve(id, remarks)),
            Self::Remote(remote) => remote.post(&format!("approvals/{id}/approve"), remarks),
        }
    }

    pub(super) fn deny(&self, id: &str, remarks: &Remarks) -> Outcome<Approval> {
        match self {
            Self::Local(local) => local.run(local.operator.deny(id, remarks)),
            Self::Remote(remote) => remote.post(&format!("approvals/{id}/deny"), remarks),
        }
    }

    pub(super) fn halts(&self) -> Outcome<Vec<Halt>> {
        match self {
            Self::Local(local) => local.run(local.operator.halts()),
            Self::Remote(remote) => remote.get("halts"),
        }
    }

    pub(super) fn halt(&self, order: &Order) -> Outcome<Vec<Halt>> {
        match self {
            Self::Local(local) => local.run(local.operator.halt(order)),
            Self::Remote(remote) => remote.post("halt", order),
        }
    }

    pub(super) fn untaint(&self, clearance: &Clearance) -> Outcome<Clearance> {
        match self {
            Self::Local(local) => local.run(local.operator.untaint(clearance)),
            Self::Remote(remote) => remote.post("untaint", clearance),
        }
    }

    pub(super) fn resume(&self, order: &Order) -> Outcome<Vec<Halt>> {
        match self {
            Self::Local(local) => local.run(local.operator.resume(order)),
            Self::Remote(remote) => remote.post("resume", order),
        }
    }
}
