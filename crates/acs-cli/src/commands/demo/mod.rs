//! `acs demo`. Its agent only asks: no tool is ever run.

mod agent;

use std::io::{self, Write as _};
use std::process::ExitCode;

use acs_core::chain;
use acs_core::record::{Record, RecordKind};
use acs_core::wire::{ApproverType, ExtensionScope, Hash, Id};
use acs_guardian::Guardian;
use acs_guardian::approvers::{Account, Credential, Proof};
use acs_guardian::operator::Remarks;
use acs_guardian::store::{Query, Sqlite, SqliteReader};
use acs_guardian::transport::{Shutdown, http};
use acs_policy::Policy;
use anyhow::{Result, ensure};
use serde_json::json;

use self::agent::Scene;
use crate::commands::audit;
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
    let scenes = play(&home)?;

    let mut records = Vec::new();
    SqliteReader::open(&home.store())?.records(&Query::default(), |record| -> Result<()> {
        records.push(record);
        Ok(())
    })?;
    let verified = verify(&scenes, &records)
        .and_then(|head| Ok((head, audit::summary(&home)?)))
        .map_err(|fault| fault.to_string());

    let mut out = io::stdout();
    if args.json {
        writeln!(
            out,
            "{}",
            json!({"steps": scenes, "verified": verified.is_ok(), "fault": verified.as_ref().err()})
        )?;
    } else {
        writeln!(
            out,
            "A scripted agent asks a Guardian before each step. Nothing is really run.\n"
        )?;
        scenes.iter().try_for_each(|scene| writeln!(out, "{scene}"))?;
        match &verified {
            Ok((head, signed)) => {
                writeln!(
                    out,
                    "\nRecord verified: all {} decisions are on disk, and their chain ends in {head:.16}…",
                    records.len()
                )?;
                signed.iter().try_for_each(|sentence| writeln!(out, "{sentence}"))?;
            }
            Err(fault) => writeln!(out, "\nThe record does not verify: {fault}")?,
        }
    }
    Ok(if verified.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Runs the agent against a Guardian on a loopback port, and stops the Guardian.
fn play(home: &Home) -> Result<Vec<Scene>> {
    let keyring = keys::keyring(home, &Config::default(), &Overrides::default())?;
    let policy = Policy::with_pack()?.with_rego("demo.rego", include_str!("policy.rego"))?;
    let (token, credential) = Credential::new_token()?;
    let reviewer = Account {
        name: "reviewer".to_owned(),
        kind: ApproverType::Human,
        groups: Vec::new(),
        endpoint: None,
        credential,
    };
    let guardian = Guardian::builder(keyring, policy, Sqlite::open(&home.store())?)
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
    let scenes = agent::act(&url, KeyStore::read(home)?.local_secret()?, &approve);
    shutdown.signal();
    runtime.block_on(serving)??;
    runtime.block_on(guardian.close());
    scenes
}

/// Recomputes the chain from disk, and holds it against the signed answers that the agent got.
fn verify(scenes: &[Scene], records: &[Record]) -> Result<Hash> {
    let head = chain::verify(records.iter().filter_map(|record| record.entry.as_ref()))?;
    let records: Vec<_> = records.iter().filter(|record| record.kind == RecordKind::Step).collect();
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
