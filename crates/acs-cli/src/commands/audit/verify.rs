//! `acs audit verify`. It creates and changes nothing, so an auditor needs no home.

use std::fs::{self, File};
use std::io::{self, BufReader, Write as _};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use acs_audit::{Error, Expectations, Log, Report, verify_export};
use acs_core::signing::Verifier;
use acs_core::text::printable;
use acs_guardian::profiles::audit::StoredLog;
use anyhow::{Context as _, Result, ensure};
use serde_json::json;

use super::kept::{read_checkpoints, read_kept};
use super::progress::Progress;
use crate::commands::findings;
use crate::config::Config;
use crate::home::Home;
use crate::keys::{KeyStore, Role, public};

#[derive(clap::Args, Default)]
pub(super) struct Args {
    /// An export or a proof, or - for standard input [default: the store]
    file: Option<PathBuf>,
    /// The Guardian's public key, as PEM or a saved `GET /keys` [default: the home's]
    #[arg(long, value_name = "FILE")]
    key: Vec<PathBuf>,
    /// Use the home's shared secret, for what a build without public keys signed
    #[arg(long, conflicts_with = "key")]
    shared_secret: bool,
    /// Checkpoints, or an export, kept from before. The log must have grown from each
    #[arg(long, value_name = "FILE")]
    checkpoint: Vec<PathBuf>,
    /// Chain heads that a client kept, such as data/heads.jsonl in a hook's home
    #[arg(long, value_name = "FILE")]
    heads: Vec<PathBuf>,
}

pub(super) fn run(
    home: &Home,
    store: Option<&str>,
    args: &Args,
    as_json: bool,
) -> Result<ExitCode> {
    let mut out = findings::output();
    match verify(home, store, args)? {
        Ok(report) if as_json => {
            writeln!(
                out,
                "{}",
                json!({"verified": true, "proved": report.proved(), "not_proved": report.not_proved(), "report": report})
            )?;
        }
        Ok(report) => {
            for (heading, sentences) in
                [("Verified.", report.proved()), ("Not proved:", report.not_proved())]
            {
                if !sentences.is_empty() {
                    writeln!(out, "{heading}")?;
                }
                sentences
                    .iter()
                    .try_for_each(|sentence| writeln!(out, "  - {}", printable(sentence)))?;
            }
        }
        Err(ref error @ Error::Broken { record, ref reason }) => {
            match as_json {
                true => writeln!(
                    out,
                    "{}",
                    json!({"verified": false, "first_bad_record": record, "reason": reason})
                )?,
                false => writeln!(out, "NOT VERIFIED: {}", printable(&error.to_string()))?,
            }
            return Ok(ExitCode::FAILURE);
        }
        Err(other) => return Err(other.into()),
    }
    Ok(ExitCode::SUCCESS)
}

/// What verifying a home's own store proves, in one sentence.
pub(crate) fn summary(home: &Home) -> Result<Option<String>> {
    Ok(verify(home, None, &Args::default())??.proved().into_iter().next())
}

fn verify(home: &Home, store: Option<&str>, args: &Args) -> Result<Result<Report, Error>> {
    let mut expected = Expectations {
        keys: keys(home, args)?,
        earlier: read_checkpoints(&args.checkpoint)?,
        ..Expectations::default()
    };
    for path in &args.heads {
        expected.heads.extend(read_kept(path, "chain_hash")?);
    }
    if expected.keys.is_empty() {
        ensure!(
            args.file.is_some(),
            "{} holds no key to verify the store with; give one with --key",
            home.root().display()
        );
        expected.key_from_export = Some(|key, bytes| {
            public::from_bytes(&key.key_id, key.algorithm, bytes).map_err(|cause| cause.to_string())
        });
    }
    let mut progress = Progress::of("verified");
    let progress = &mut |records| progress.reached(records);
    Ok(match args.file.as_deref() {
        Some(path) if path == Path::new("-") => {
            verify_export(io::stdin().lock(), &expected, progress)
        }
        Some(path) => {
            let file =
                File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
            verify_export(BufReader::with_capacity(1 << 16, file), &expected, progress)
        }
        None => {
            let config =
                if home.settings().exists() { Config::load(home)? } else { Config::default() };
            Log::new(StoredLog::open_read_only(&config.store(home, store)?)?)
                .verify(&expected, progress)
        }
    })
}

/// Where there are public keys the secret is not among them, or any agent could forge an export.
fn keys(home: &Home, args: &Args) -> Result<Vec<Arc<dyn Verifier>>> {
    let mut keys = Vec::new();
    for path in &args.key {
        let given = fs::read_to_string(path)
            .map_err(Into::into)
            .and_then(|text| public::public_keys(&text, None));
        let given = given.with_context(|| format!("cannot use the key in {}", path.display()))?;
        ensure!(!given.is_empty(), "{} lists no key that is in use", path.display());
        keys.extend(given);
    }
    // An auditor who brings keys needs no home, so its failure counts only further down.
    let store = KeyStore::read(home);
    for entry in store
        .iter()
        .flat_map(KeyStore::entries)
        .filter(|entry| entry.revoked.is_some() && keys.iter().any(|key| key.id() == entry.id))
    {
        writeln!(
            io::stderr(),
            "This home has revoked the key `{}`, so others may hold it.",
            entry.id
        )
        .ok();
    }
    if !keys.is_empty() || !(home.secret().exists() || args.shared_secret) {
        return Ok(keys);
    }
    let store = store?;
    if args.shared_secret
        || !public::IS_BUILT
        || store.entries().iter().all(|entry| entry.role == Role::Secret)
    {
        return Ok(vec![Arc::new(store.local_secret()?)]);
    }
    let signers = store
        .live(Role::Own)
        .filter(|entry| entry.can_sign_log())
        .chain(store.live(Role::Guardian));
    let keys: Vec<_> = signers.map(|entry| store.public(entry)).collect::<Result<_>>()?;
    ensure!(
        !keys.is_empty(),
        "every key of this home's is revoked; run `acs audit checkpoint`, or give one with --key"
    );
    Ok(keys)
}
