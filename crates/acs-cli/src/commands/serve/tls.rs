//! Putting renewed certificates in force.

use std::time::Duration;
use std::{fs, thread};

use acs_core::wire::Hash;
use acs_guardian::transport::tls::{Tls, TlsFiles};
use anyhow::{Context as _, Result};
use zeroize::Zeroizing;

use crate::home::Home;

const CHECK_INTERVAL: Duration = Duration::from_millis(500);

/// Loads `[serve.tls]`, and follows its files from then on.
pub(super) fn start(home: &Home, settings: &TlsFiles) -> Result<Tls> {
    let files = TlsFiles {
        cert_file: home.join(&settings.cert_file),
        key_file: home.join(&settings.key_file),
        client_ca_file: settings.client_ca_file.as_ref().map(|file| home.join(file)),
    };
    let loaded = contents(&files);
    let tls = Tls::load(&files).context("`[serve.tls]` cannot be used")?;
    let followed = tls.clone();
    thread::Builder::new()
        .name("acs-tls".to_owned())
        .spawn(move || follow(&followed, &files, loaded))?;
    Ok(tls)
}

fn follow(tls: &Tls, files: &TlsFiles, mut tried: Vec<Option<Hash>>) -> ! {
    let mut seen = tried.clone();
    loop {
        thread::sleep(CHECK_INTERVAL);
        // A renewal writes several files, so they must have come to rest.
        let earlier = std::mem::replace(&mut seen, contents(files));
        if seen != earlier || seen == tried {
            continue;
        }
        tried = earlier;
        match tls.reload(files) {
            Ok(()) => tracing::info!("the changed certificates are in force"),
            Err(cause) => tracing::error!(
                "the changed certificates are NOT in force, and the last good ones are: {cause}"
            ),
        }
    }
}

fn contents(files: &TlsFiles) -> Vec<Option<Hash>> {
    let all = [&files.cert_file, &files.key_file].into_iter().chain(&files.client_ca_file);
    all.map(|file| Some(Hash::of(&Zeroizing::new(fs::read(file).ok()?)))).collect()
}
