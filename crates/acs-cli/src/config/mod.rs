//! `acs.toml`.

mod client;
mod file;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use acs_client::environment::Encoding;
use acs_guardian::store::Location;
use acs_guardian::transport::tls::TlsFiles;
use anyhow::Result;
use serde::Deserialize;
use serde::de::IgnoredAny;

use self::client::Client;
use self::file::{parse, read};
use crate::home::Home;

/// The help of every `--store` that [`Config::store`] resolves.
pub(crate) const STORE_HELP: &str = "The store: a file's path, or postgres://USER@HOST/DATABASE \
    [default: the one that this home's Guardian uses]";

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    pub(crate) serve: Serve,
    /// Left to [`policy_settings`], so that a mistake in it does not stop the hooks of a Guardian
    /// that still has its last good policy.
    policy: IgnoredAny,
    pub(crate) guardian: acs_guardian::Settings,
    pub(crate) audit: Audit,
    pub(crate) trace: Trace,
    pub(crate) client: Client,
    pub(crate) keys: BTreeMap<String, Key>,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Serve {
    pub(crate) listen: Option<String>,
    pub(crate) policy: Option<PathBuf>,
    pub(crate) store: Option<String>,
    pub(crate) pack: Option<bool>,
    pub(crate) tls: Option<TlsFiles>,
    pub(crate) probes_listen: Option<String>,
    pub(crate) drain_seconds: u32,
    pub(crate) log_format: LogFormat,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LogFormat {
    #[default]
    Text,
    Json,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Audit {
    pub(crate) checkpoint_file: Option<PathBuf>,
    pub(crate) checkpoint_url: Option<String>,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Trace {
    pub(crate) content: bool,
    pub(crate) files: Option<bool>,
    pub(crate) folder: Option<PathBuf>,
    pub(crate) file_bytes: Option<u64>,
    pub(crate) full_files: Option<u16>,
    pub(crate) ocsf_url: Option<String>,
    pub(crate) ocsf_headers_file: Option<PathBuf>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Key {
    pub(crate) secret_file: PathBuf,
    #[serde(default)]
    pub(crate) encoding: Encoding,
    pub(crate) principal: Option<String>,
}

impl Config {
    pub(crate) fn load(home: &Home) -> Result<Self> {
        read(&home.settings(), parse)
    }

    /// The settings in a file, and the text that they were read from.
    pub(crate) fn with_text(path: &Path) -> Result<(Self, String)> {
        read(path, |text| Ok((parse(text)?, text.to_owned())))
    }

    /// The store that a command is about. A Guardian may have been given its own by a flag, and a
    /// halt in any other would stop nothing, and a backup of any other would be stale.
    pub(crate) fn store(&self, home: &Home, flag: Option<&str>) -> Result<Location> {
        let configured = self.store_to_serve(home, flag);
        let noted = fs::read_to_string(home.socket_lock()).unwrap_or_default();
        // The note lacks the password that the settings may have.
        let is_the_same = configured.as_ref().is_ok_and(|store| store.to_string() == noted);
        if flag.is_some() || noted.is_empty() || is_the_same {
            return configured;
        }
        let used: Location = noted.parse()?;
        // Other replicas go on with a database while this home's is down.
        let is_shared = used.file().is_none() && self.serve.store.is_none();
        if is_shared || home.is_served() { Ok(used) } else { configured }
    }

    /// The store of a Guardian that starts now: from `--store`, the settings, or the home.
    pub(crate) fn store_to_serve(&self, home: &Home, flag: Option<&str>) -> Result<Location> {
        Ok(match (flag, &self.serve.store) {
            // SQLite would take a bare `:memory:` or `file:…` for something other than a file.
            (Some(url), _) => url.parse::<Location>()?.starting_at(&env::current_dir()?),
            (None, Some(url)) => url.parse::<Location>()?.starting_at(home.root()),
            (None, None) => Location::Sqlite(home.store()),
        })
    }
}

/// The `[policy]` table of a file of settings.
pub(crate) fn policy_settings(path: &Path) -> Result<acs_policy::Settings> {
    read(path, parse_policy)
}

fn parse_policy(text: &str) -> Result<acs_policy::Settings, String> {
    #[derive(Deserialize)]
    struct File {
        #[serde(default)]
        policy: acs_policy::Settings,
    }

    // A misspelt `[policy]` would otherwise pass for an absent one.
    parse::<Config>(text)?;
    parse(text).map(|File { policy }| policy)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEMPLATE: &str = include_str!("../acs.toml");

    #[test]
    fn the_template_changes_nothing() {
        assert_eq!(parse(TEMPLATE), Ok(Config::default()));
        assert_eq!(parse_policy(TEMPLATE), Ok(acs_policy::Settings::default()));
    }

    #[test]
    fn the_templates_values_are_real_settings_and_the_guardians_defaults() {
        let is_value = |line: &&str| line.contains(" = ") || line.starts_with('[');
        let uncommented: Vec<_> = TEMPLATE
            .lines()
            .map(|line| line.strip_prefix("# ").filter(is_value).unwrap_or(line))
            .collect();
        let config: Config = parse(&uncommented.join("\n")).unwrap();
        let examples_removed = acs_guardian::Settings {
            method_timeouts_ms: BTreeMap::new(),
            allowed_agents: None,
            response_signing: None,
            review: None,
            approvals: acs_guardian::approvals::Settings {
                webhook_url: None,
                ..config.guardian.approvals
            },
            ..config.guardian
        };
        assert_eq!(examples_removed, acs_guardian::Settings::default());
        assert!(config.keys.contains_key("2027-01"));

        let mut policy = parse_policy(&uncommented.join("\n")).unwrap();
        acs_policy::Policy::with_pack().unwrap().with_settings(policy.clone()).unwrap();
        (policy.rules, policy.exceptions, policy.components) = Default::default();
        assert_eq!(policy, acs_policy::Settings::default());
    }

    #[test]
    fn an_unknown_setting_names_its_line_and_the_nearest_known_one() {
        let fault = parse::<Config>("\u{feff}[guardian]\r\ntimout_ms = 1\r\n").unwrap_err();
        assert_eq!(fault, "2: there is no setting `timout_ms` here; the nearest is `timeout_ms`");
    }
}
