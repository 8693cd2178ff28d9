//! `acs keys approver`.

use std::io::{self, IsTerminal as _, Write as _};
use std::process::ExitCode;

use acs_core::wire::{Approver, ApproverType};
use acs_guardian::approvers::{Account, Credential, Role};
use acs_guardian::outbound;
use anyhow::{Result, ensure};
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::home::Home;
use crate::keys::{KeyStore, approvers};

#[derive(clap::Args)]
pub(super) struct Args {
    /// What rules and records call them
    #[arg(value_parser = name)]
    name: String,
    /// human, service or agent. Only a human answers the asks that name no approver
    #[arg(long = "type", value_name = "TYPE", default_value = "human", value_parser = word::<ApproverType>)]
    kind: ApproverType,
    /// approver, or viewer for somebody who may only look, as in the console
    #[arg(long, default_value = "approver", value_parser = word::<Role>)]
    role: Role,
    /// Another name by which a rule can ask for them
    #[arg(long = "group", value_name = "NAME", value_parser = name)]
    groups: Vec<String>,
    /// Where to send a service or an agent the asks that name it
    #[arg(long, value_name = "URL", conflicts_with = "passphrase")]
    endpoint: Option<String>,
    /// Ask for a passphrase, instead of making a token
    #[arg(long)]
    passphrase: bool,
}

pub(super) fn add(home: &Home, keys: &KeyStore, args: Args, as_json: bool) -> Result<ExitCode> {
    let Args { name, kind, role, groups, endpoint, passphrase } = args;
    ensure!(
        role == Role::Approver || (groups.is_empty() && endpoint.is_none()),
        "no ask is put to a viewer, so they have no group and no endpoint"
    );
    if let Some(url) = &endpoint {
        ensure!(
            kind != ApproverType::Human,
            "a person has no endpoint; add `--type service` or `--type agent`"
        );
        ensure!(
            outbound::is_private(url),
            "the token comes back from the endpoint, so it must be https://, or http:// on this machine"
        );
    }
    ensure!(keys.entries().iter().all(|key| key.id != name), "`{name}` is the id of a key");
    let (token, credential) = match passphrase {
        true => (None, new_passphrase()?),
        false => Credential::new_token().map(|(token, credential)| (Some(token), credential))?,
    };
    let account = Account { name, kind, role, groups, endpoint, credential };
    let Account { name, .. } = &account;
    approvers::change(home, |all| {
        ensure!(
            all.iter().all(|other| other.name != *name),
            "there is an approver `{name}` already; to replace them, run `acs keys revoke {name}` first"
        );
        all.push(account.clone());
        Ok(())
    })?;
    match (&token, as_json) {
        (_, true) => {
            writeln!(io::stdout(), "{}", json!({"name": name, "token": token.as_deref()}))?
        }
        (Some(token), false) => writeln!(io::stdout(), "{}", **token)?,
        (None, false) => {}
    }
    match token {
        _ if role == Role::Viewer => {
            writeln!(io::stderr(), "`{name}` signs in to the console with this, and may only look.")
        }
        Some(_) => writeln!(
            io::stderr(),
            "`{name}` answers with this token in ACS_APPROVER_TOKEN. Keep it out of any agent's environment."
        ),
        None => writeln!(io::stderr(), "`{name}` answers with `--as {name}` and this passphrase."),
    }?;
    Ok(ExitCode::SUCCESS)
}

fn new_passphrase() -> Result<Credential> {
    let passphrase = approvers::passphrase("New passphrase: ")?;
    let credential = Credential::of_passphrase(&passphrase)?;
    ensure!(
        !io::stdin().is_terminal() || approvers::passphrase("Again: ")? == passphrase,
        "the two differ"
    );
    Ok(credential)
}

pub(super) fn exists(home: &Home, name: &str) -> Result<bool> {
    Ok(approvers::read(home)?.iter().any(|account| account.name == name))
}

pub(super) fn revoke(home: &Home, name: &str, as_json: bool) -> Result<ExitCode> {
    approvers::change(home, |all| {
        all.retain(|account| account.name != name);
        Ok(())
    })?;
    match as_json {
        true => {
            writeln!(io::stdout(), "{}", json!({"id": name, "role": "approver", "revoked": true}))
        }
        false => writeln!(
            io::stdout(),
            "`{name}` is no longer an approver, and their unspent grants are void."
        ),
    }?;
    Ok(ExitCode::SUCCESS)
}

pub(super) fn describe(
    Account { name, kind, role, groups, credential, .. }: &Account,
    as_json: bool,
) -> String {
    let proof =
        if matches!(credential, Credential::Passphrase(_)) { "passphrase" } else { "token" };
    let role = if *role == Role::Viewer { "viewer" } else { "approver" };
    if as_json {
        return json!({"id": name, "role": role, "type": kind, "groups": groups, "proof": proof})
            .to_string();
    }
    let groups: String = groups.iter().map(|group| format!(", in `{group}`")).collect();
    format!("{name}  {proof}  {kind} {role}{groups}")
}

fn name(text: &str) -> Result<String> {
    let is_plain = text.chars().all(|it| it.is_alphanumeric() || "._-@+".contains(it));
    ensure!(
        is_plain && (1..=128).contains(&text.len()),
        "a name has 1 to 128 letters, digits or . _ - @ +"
    );
    ensure!(text != Approver::USER, "`user` stands for any person");
    Ok(text.to_owned())
}

fn word<T: DeserializeOwned>(word: &str) -> serde_json::Result<T> {
    serde_json::from_value(word.into())
}
