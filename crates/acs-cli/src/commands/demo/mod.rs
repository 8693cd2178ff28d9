//! `acs demo`. Its agent only asks: no tool is ever run.

mod agent;
#[cfg_attr(not(feature = "inspect"), path = "inventory_absent.rs")]
mod inventory;
mod profiles;

use std::io::Write as _;
use std::process::ExitCode;

use acs_core::chain;
use acs_core::record::{Record, RecordKind};
use acs_core::wire::{ApproverType, ExtensionScope, Hash, Id, Method, ServerHello};
use acs_guardian::Guardian;
use acs_guardian::approvers::{Account, Credential, Proof, Role};
use acs_guardian::operator::Remarks;
use acs_guardian::store::{Database, Query, Reader};
use acs_guardian::transport::{Shutdown, http};
use acs_policy::Policy;
use anyhow::{Result, ensure};
use serde_json::{Value, json};

use self::agent::Scene;
use crate::commands::findings;
use crate::config::Config;
use crate::home::Home;
use crate::keys::{self, KeyStore, Overrides};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let folder = tempfile::tempdir()?;
    let home = Home::open(Some(folder.path().to_owned()))?;
    let (scenes, terms) = play(&home)?;

    let mut records = Vec::new();
    Reader::open(&home.store())?.records(&Query::default(), |record| -> Result<()> {
        records.push(record);
        Ok(())
    })?;
    let verified = verify(&scenes, &records)
        .and_then(|head| Ok((head, profiles::at_work(&home, &terms, &records)?)))
        .map_err(|fault| fault.to_string());

    let mut out = findings::output();
    if args.json {
        let shown = verified.iter().flat_map(|(_, profiles)| profiles);
        let profiles =
            Value::from_iter(shown.map(|(profile, did)| (profile.to_string(), did.as_str())));
        writeln!(
            out,
            "{}",
            json!({"steps": scenes, "profiles": profiles, "verified": verified.is_ok(), "fault": verified.as_ref().err()})
        )?;
    } else {
        writeln!(
            out,
            "A scripted agent asks a Guardian before each step. Nothing is really run.\n"
        )?;
        scenes.iter().try_for_each(|scene| writeln!(out, "{scene}"))?;
        match &verified {
            Ok((head, profiles)) => {
                writeln!(out, "\nRecord verified: its chain ends in {head:.16}…\n")?;
                profiles.iter().try_for_each(|(profile, did)| {
                    writeln!(out, "  {:<21}{did}", profile.to_string())
                })?;
            }
            Err(fault) => writeln!(out, "\nThe record does not verify: {fault}")?,
        }
    }
    Ok(if verified.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Runs the agent against a Guardian on a loopback port, and stops the Guardian.
fn play(home: &Home) -> Result<(Vec<Scene>, ServerHello)> {
    let keyring = keys::keyring(home, &Config::default(), &Overrides::default())?;
    let policy = Policy::with_pack()?
        .with_rego("demo.rego", include_str!("policy.rego"))?
        .with_tools(include_str!("tools.toml"))?;
    let (token, credential) = Credential::new_token()?;
    let reviewer = Account {
        role: Role::Approver,
        name: "reviewer".to_owned(),
        kind: ApproverType::Human,
        groups: Vec::new(),
        endpoint: None,
        credential,
    };
    let guardian = Guardian::builder(keyring, policy, Database::open(&home.store())?)
        .approvers(move || vec![reviewer.clone()])
        .build()?;

    let runtime = tokio::runtime::Runtime::new()?;
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))?;
    let url = format!("http://{}/acs", listener.local_addr()?);
    let shutdown = Shutdown::default();
    let serving = runtime.spawn(http::serve(guardian.clone(), listener, shutdown.clone()));

    let approver = runtime.block_on(guardian.sign_in(Proof::Token(token)))?;
    let approve = |id: &Id, scope| {
        let remarks = Remarks { scope: Some(scope), comment: None };
        let extension = runtime.block_on(approver.approve(id.as_str(), &remarks))?.intent_extension;
        Ok(match extension.filter(|extension| extension.scope == ExtensionScope::Session) {
            Some(extension) => format!(
                "A person approves it, and adds {} to the session's intent.",
                json!(extension.capabilities)
            ),
            None => "A person approves it, for one use.".to_owned(),
        })
    };
    let mut client = acs_client::Config::new("demo-agent", KeyStore::read(home)?.local_secret()?);
    if let Some(document) = guardian.public_keys() {
        client.guardian_keys = keys::public::public_keys(&document.to_string(), None)?;
    }
    let scenes = agent::act(&url, client, &approve);
    shutdown.signal();
    runtime.block_on(serving)?;
    runtime.block_on(guardian.close());
    scenes
}

/// Recomputes the chain from disk, and holds it against the signed answers that the agent got.
fn verify(scenes: &[Scene], records: &[Record]) -> Result<Hash> {
    let head = chain::verify(records.iter().filter_map(|record| record.entry.as_ref()))?;
    // The client sends its inventory by itself.
    let is_scene = |record: &&Record| {
        record.kind == RecordKind::Step && record.method != Method::AgbomSnapshot.as_str()
    };
    let records: Vec<_> = records.iter().filter(is_scene).collect();
    ensure!(
        records.len() == scenes.len(),
        "{} steps were answered and {} recorded",
        scenes.len(),
        records.len()
    );
    for (number, (scene, record)) in scenes.iter().zip(records).enumerate() {
        let (entry, request) = (record.entry.as_ref(), record.request.as_ref());
        ensure!(
            entry.map(|entry| entry.entry_hash) == scene.chain_hash,
            "entry {number} is not the one that was signed"
        );
        ensure!(
            record.verdict.disposition() == scene.decision,
            "record {number} holds another decision"
        );
        if let Some(request) = request.filter(|request| !request.redacted) {
            let hash = Hash::of(request.params.get().as_bytes());
            ensure!(
                entry.and_then(|entry| entry.content.request_hash) == Some(hash),
                "record {number} holds another request"
            );
        }
    }
    head.ok_or_else(|| anyhow::anyhow!("the chain is empty"))
}
