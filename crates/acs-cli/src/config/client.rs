//! The `[client]` table: how hooks, the proxy and commands reach a Guardian.

use std::fs;
use std::path::PathBuf;

use acs_client::transport::{BlockingHttp, Tls};
use acs_core::wire::Posture;
use anyhow::{Context as _, Result, bail};
use serde::{Deserialize, Deserializer};
use zeroize::Zeroizing;

use crate::home::Home;

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Client {
    /// With commas between several.
    #[serde(deserialize_with = "one_or_several")]
    pub(crate) guardian_url: Option<String>,
    pub(crate) ca_file: Option<PathBuf>,
    pub(crate) cert_file: Option<PathBuf>,
    pub(crate) key_file: Option<PathBuf>,
    pub(crate) key_id: Option<String>,
    pub(crate) agent_id: Option<String>,
    pub(crate) on_decision_failure: Posture,
    pub(crate) on_startup_failure: Posture,
}

impl Client {
    /// The way to the Guardians at `urls`.
    pub(crate) fn http(&self, home: &Home, urls: &str) -> Result<BlockingHttp> {
        Ok(BlockingHttp::with_tls(urls, &self.tls(home)?)?.remembering_in(&home.join("data")))
    }

    fn tls(&self, home: &Home) -> Result<Tls> {
        let read = |path: &PathBuf| {
            let pem = fs::read(home.join(path)).map(Zeroizing::new);
            pem.with_context(|| format!("cannot read {}", path.display()))
        };
        let mut tls = Tls::default();
        if let Some(file) = &self.ca_file {
            tls = tls.trusting(&read(file)?).context("`client.ca_file` cannot be used")?;
        }
        match (&self.cert_file, &self.key_file) {
            (None, None) => Ok(tls),
            (Some(chain), Some(key)) => (tls.presenting(&read(chain)?, &read(key)?))
                .context("`client.cert_file` and `client.key_file` cannot be used"),
            _ => bail!("`client.cert_file` and `client.key_file` must be set together"),
        }
    }
}

fn one_or_several<'de, D: Deserializer<'de>>(value: D) -> Result<Option<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "`guardian_url` must be a URL or a list of URLs")]
    enum Urls {
        One(String),
        Several(Vec<String>),
    }

    Ok(Some(match Urls::deserialize(value)? {
        Urls::One(url) => url,
        Urls::Several(urls) => urls.join(","),
    }))
}
