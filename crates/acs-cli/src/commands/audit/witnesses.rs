//! Places outside the Guardian's control that its checkpoints are sent to.

use std::fs::OpenOptions;
use std::io::Write as _;
use std::time::Duration;

use acs_client::transport::{BlockingHttp, BlockingTransport as _};
use acs_guardian::Builder;
use anyhow::{Context as _, Result};
use serde_json::json;

use crate::config::Audit;
use crate::home::Home;

const TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) fn add_witnesses(
    mut guardian: Builder,
    home: &Home,
    settings: &Audit,
) -> Result<Builder> {
    if let Some(path) = &settings.checkpoint_file {
        let path = home.join(path);
        // It is opened for each checkpoint, so that it can be rotated.
        let open = move || {
            OpenOptions::new()
                .append(true)
                .create(true)
                .open(&path)
                .with_context(|| format!("cannot open {}", path.display()))
        };
        open()?;
        guardian = guardian.witness(Box::new(move |checkpoint| {
            let append = |mut file: std::fs::File| {
                Ok(file
                    .write_all(format!("{}\n", json!(checkpoint)).as_bytes())
                    .and_then(|()| file.sync_data())?)
            };
            open().and_then(append).map_err(|cause| format!("{cause:#}"))
        }));
    }
    if let Some(url) = &settings.checkpoint_url {
        // A comma would begin another address.
        let collector = BlockingHttp::new(&url.replace(',', "%2C"))
            .ok()
            .context("`checkpoint_url` must be an http:// or https:// URL")?;
        guardian = guardian.witness(Box::new(move |checkpoint| {
            // The URL may hold a token, so it is not logged.
            match collector
                .exchange(json!(checkpoint).to_string().into(), TIMEOUT)
                .map(|reply| reply.status)
            {
                Ok(Some(200..300)) => Ok(()),
                Ok(status) => Err(format!(
                    "`checkpoint_url` answered with status {}",
                    status.unwrap_or_default()
                )),
                Err(_) => Err("`checkpoint_url` cannot be reached".to_owned()),
            }
        }));
    }
    Ok(guardian)
}
