//! A Guardian inside another program, with every profile, timed for `cargo xtask bench embedded`.
//!
//! Its argument is a folder that holds a shared secret in `secret`, and takes the store. Each line
//! of input is a JSON array of sessions, each an array of signed requests. The sessions run at
//! once, and one line answers with the whole time, and each request's time and answer.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::available_parallelism;
use std::time::{Duration, Instant};
use std::{env, fs, io};

use acs_core::signing::HmacKey;
use acs_core::wire::Algorithm;
use acs_crypto::PrivateKey;
use acs_guardian::store::Database;
use acs_guardian::{Guardian, Keyring};
use acs_policy::Policy;
use anyhow::{Context as _, Result, ensure};
use serde_json::value::RawValue;
use tokio::runtime;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<()> {
    let guardian = guardian(&PathBuf::from(env::args_os().nth(1).context("name a folder")?))?;
    // As `acs serve` chooses.
    let mut builder = match available_parallelism()?.get() {
        1 => runtime::Builder::new_current_thread(),
        _ => runtime::Builder::new_multi_thread(),
    };
    let runtime = builder.enable_all().build()?;
    for line in io::stdin().lines() {
        let sessions: Vec<Vec<Box<RawValue>>> = serde_json::from_str(&line?)?;
        let started = Instant::now();
        let start = |requests| runtime.spawn(converse(guardian.clone(), requests));
        let mut exchanges: Vec<(Duration, String)> = Vec::new();
        for task in Vec::from_iter(sessions.into_iter().map(start)) {
            exchanges.extend(runtime.block_on(task)??);
        }
        println!("{}", serde_json::to_string(&(started.elapsed(), exchanges))?);
    }
    runtime.block_on(guardian.close());
    Ok(())
}

fn guardian(folder: &Path) -> Result<Guardian> {
    let mut keys = Keyring::default();
    keys.add("bench", HmacKey::new("local", &fs::read(folder.join("secret"))?)?)?;
    keys.sign_log_with(Arc::new(PrivateKey::generate(Algorithm::MlDsa65)?));
    let store = Database::open(&folder.join("acs.db"))?;
    let guardian = Guardian::builder(keys, Policy::with_pack()?, store).build()?;
    ensure!(guardian.profiles().len() == 7, "it has only {:?}", guardian.profiles());
    Ok(guardian)
}

async fn converse(
    guardian: Guardian,
    requests: Vec<Box<RawValue>>,
) -> Result<Vec<(Duration, String)>> {
    let mut exchanges = Vec::with_capacity(requests.len());
    for request in requests {
        let (request, sent) = (request.get().as_bytes().to_vec(), Instant::now());
        let answer = guardian.handle(request).await;
        exchanges.push((sent.elapsed(), String::from_utf8(answer)?));
    }
    Ok(exchanges)
}
