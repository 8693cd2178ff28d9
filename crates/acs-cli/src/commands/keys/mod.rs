//! `acs keys`. Nothing here prints a private key or a secret, but for a new approver's token.

mod approver;

use std::fs;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use acs_core::wire::Algorithm;
use anyhow::{Context as _, Result, ensure};
use serde_json::json;
use zeroize::Zeroizing;

use crate::home::Home;
use crate::keys::{self, Entry, KeyStore, Role, public};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
    /// Print JSON Lines
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the home's keys and approvers
    List,
    /// Make a private key, or a shared secret
    Generate {
        /// ML-DSA-44, ML-DSA-65, ML-DSA-87, SLH-DSA-128s, SLH-DSA-128f, ECDSA-P256, RSA-PSS-SHA256,
        /// ML-DSA-65+ECDSA-P256, ML-DSA-65+RSA-PSS-SHA256 or HMAC-SHA256
        #[arg(long, default_value = "ML-DSA-65", value_parser = algorithm)]
        algorithm: Algorithm,
        /// Whose sessions a shared secret opens [default: a new principal]
        #[arg(long)]
        principal: Option<String>,
    },
    /// Take in a private key that was made elsewhere, from a PKCS#8 PEM file
    Import { file: PathBuf },
    /// Print the public part of a private key, as PEM
    Export {
        /// The key [default: the one that signs the audit log]
        id: Option<String>,
    },
    /// Trust a peer's public key, from a PEM file or a saved `GET /keys`
    Trust {
        file: PathBuf,
        /// What the peer is
        #[arg(long = "as")]
        role: Role,
        /// The id that the peer signs under [default: derived from the key, as acs does]
        #[arg(long)]
        id: Option<String>,
        /// Whose sessions an agent's key opens. Give a rotated key its predecessor's [default: the id]
        #[arg(long)]
        principal: Option<String>,
    },
    /// Make a key's successor. The old one stays in use until it is revoked, so no session drops
    Rotate {
        /// A private key or a shared secret [default: the key that signs the audit log]
        id: Option<String>,
    },
    /// Add an approver, and print their token. It is shown only this once
    Approver(approver::Args),
    /// Stop trusting a key or an approver, for good. This home's Guardian follows within a second or two, and replicas do not
    Revoke { id: String },
}

pub(crate) fn run(home: &Home, Args { action, json }: Args) -> Result<ExitCode> {
    let store = KeyStore::with_signing_key(home)?;
    let approvers =
        matches!(action, Action::List).then(|| keys::approvers::read(home)).transpose()?;
    let entries = match action {
        Action::Approver(args) => return approver::add(home, &store, args, json),
        Action::Revoke { id } if approver::exists(home, &id)? => {
            let code = approver::revoke(home, &id, json)?;
            warn_of_replicas(home)?;
            return Ok(code);
        }
        Action::List => store.entries().to_vec(),
        Action::Generate { algorithm, principal } => {
            vec![KeyStore::change(home, |store| store.generate(algorithm, principal))?]
        }
        Action::Import { file } => {
            vec![KeyStore::change(home, |store| store.add_own(&read(&file)?))?]
        }
        Action::Export { id } => {
            let entry = held(&store, id.as_deref())?;
            ensure!(entry.role == Role::Own, "a shared secret has no public part");
            if entry.revoked.is_some() {
                writeln!(
                    io::stderr(),
                    "This key is revoked. It is good only for checking what it signed before."
                )?;
            }
            let pem = public::to_pem(store.public(entry)?.as_ref())?;
            let text = if json {
                format!(
                    "{}\n",
                    json!({"id": entry.id, "fingerprint": entry.fingerprint, "pem": pem})
                )
            } else {
                pem
            };
            io::stdout().write_all(text.as_bytes())?;
            return Ok(ExitCode::SUCCESS);
        }
        Action::Trust { file, role, id, principal } => {
            ensure!(
                principal.is_none() || role == Role::Agent,
                "only an agent's key has a principal"
            );
            let keys = public::public_keys(&read(&file)?, id.as_deref())
                .with_context(|| file.display().to_string())?;
            ensure!(!keys.is_empty(), "{} lists no such key that is in use", file.display());
            KeyStore::change(home, |store| {
                keys.iter()
                    .map(|key| store.add_trusted(key.as_ref(), role, principal.clone()))
                    .collect()
            })?
        }
        Action::Rotate { id } => {
            let old = held(&store, id.as_deref())?;
            let principal = (old.role == Role::Secret).then(|| old.principal().to_owned());
            vec![KeyStore::change(home, |store| store.generate(old.algorithm, principal))?]
        }
        Action::Revoke { id } => {
            let revoked = KeyStore::change(home, |store| Ok(store.revoke(&id)))?;
            ensure!(
                !revoked.is_empty(),
                "there is no key or approver `{id}`; one under [keys] in acs.toml is revoked by removing it there"
            );
            warn_of_replicas(home)?;
            revoked
        }
    };
    let store = KeyStore::read(home)?;
    entries
        .iter()
        .try_for_each(|entry| writeln!(io::stdout(), "{}", describe(&store, entry, json)))?;
    approvers
        .iter()
        .flatten()
        .try_for_each(|account| writeln!(io::stdout(), "{}", approver::describe(account, json)))?;
    Ok(ExitCode::SUCCESS)
}

/// A home cannot tell whether others have copies of its keys.
fn warn_of_replicas(home: &Home) -> io::Result<()> {
    writeln!(
        io::stderr(),
        "This holds for this home only. If there are replicas, revoke it at each or copy {} to \
        each. Until then they accept it; `acs halt --all` stops steps at all of them.",
        home.join("keys").display()
    )
}

/// A key that this home can sign with.
fn held<'a>(store: &'a KeyStore, id: Option<&str>) -> Result<&'a Entry> {
    match id {
        Some(id) => store
            .entries()
            .iter()
            .find(|entry| entry.id == id && matches!(entry.role, Role::Own | Role::Secret)),
        None => store.log_signer(),
    }
    .context("this home holds no such private key or secret; see `acs keys list`")
}

fn describe(store: &KeyStore, entry: &Entry, as_json: bool) -> String {
    let file = store.path(entry).display().to_string();
    if as_json {
        let mut line = json!(entry);
        line.as_object_mut().map(|members| members.insert("file".to_owned(), file.into()));
        return line.to_string();
    }
    let purpose = match entry.role {
        Role::Own if store.log_signer().is_some_and(|signer| signer.id == entry.id) => {
            "own key, which signs the log".to_owned()
        }
        Role::Own => "own key".to_owned(),
        Role::Secret => format!("secret of `{}`", entry.principal()),
        Role::Agent => format!("agent key of `{}`", entry.principal()),
        Role::Guardian => "Guardian key".to_owned(),
    };
    let (state, since) =
        entry.revoked.as_ref().map_or(("added", &entry.added), |since| ("REVOKED", since));
    format!(
        "{}  {}  {purpose}, {state} {:.0}\n    {}",
        entry.id,
        entry.algorithm,
        since.instant(),
        entry.fingerprint.as_ref().unwrap_or(&file)
    )
}

fn read(path: &Path) -> Result<Zeroizing<String>> {
    fs::read_to_string(path)
        .map(Zeroizing::new)
        .with_context(|| format!("cannot read {} as text", path.display()))
}

fn algorithm(name: &str) -> serde_json::Result<Algorithm> {
    // Only these two names have a lower-case letter.
    serde_json::from_value(
        name.to_uppercase().replace("128S", "128s").replace("128F", "128f").into(),
    )
}
