//! The home: `acs.toml`, `keys/`, `policy/` and `data/`, all for their owner alone.

use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt as _, PermissionsExt as _};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::{env, io, path};

use acs_client::audit;
use acs_core::wire::Hash;
use acs_hosts::files;
pub(crate) use acs_hosts::files::replace as replace_file;
use anyhow::{Context as _, Result};
use zeroize::Zeroizing;

const OWNER_ONLY: u32 = 0o700;

#[derive(Clone)]
pub(crate) struct Home(PathBuf);

impl Home {
    /// Where the home is, whether or not it exists.
    pub(crate) fn locate(flag: Option<PathBuf>) -> Result<Self> {
        let root = Self::given(flag).or_else(|| Some(env::home_dir()?.join(".acs")));
        Ok(Self(path::absolute(root.context("there is no home folder; set ACS_HOME")?)?))
    }

    /// The home that the flag or the environment gives.
    pub(crate) fn given(flag: Option<PathBuf>) -> Option<PathBuf> {
        flag.or_else(|| env::var_os("ACS_HOME").filter(|path| !path.is_empty()).map(PathBuf::from))
    }

    /// The home, with whatever was missing created.
    pub(crate) fn open(flag: Option<PathBuf>) -> Result<Self> {
        let home = Self::locate(flag)?;
        home.create()?;
        Ok(home)
    }

    /// Creates what is missing, and lists the files among that. Several processes may race here.
    pub(crate) fn create(&self) -> Result<Vec<PathBuf>> {
        self.create_missing()
            .with_context(|| format!("cannot set up the home {}", self.0.display()))
    }

    fn create_missing(&self) -> io::Result<Vec<PathBuf>> {
        let folders = [self.join("keys"), self.policy(), self.conversations()];
        if !folders.iter().all(|folder| folder.is_dir()) {
            // A folder with other things in it is not ours to close off.
            if fs::read_dir(&self.0).is_ok_and(|mut entries| entries.next().is_none()) {
                fs::set_permissions(&self.0, Permissions::from_mode(OWNER_ONLY))?;
            }
            folders.iter().try_for_each(|folder| {
                DirBuilder::new().recursive(true).mode(OWNER_ONLY).create(folder)
            })?;
        }
        let settings = create_file(self.settings(), || Ok(include_str!("acs.toml").to_owned()))?;
        Ok(settings.into_iter().chain(create_file(self.secret(), new_secret)?).collect())
    }

    /// A path from the settings, which starts at the home unless it is absolute.
    pub(crate) fn join(&self, path: impl AsRef<Path>) -> PathBuf {
        self.0.join(path)
    }

    pub(crate) fn root(&self) -> &Path {
        &self.0
    }

    pub(crate) fn settings(&self) -> PathBuf {
        self.join("acs.toml")
    }

    pub(crate) fn secret(&self) -> PathBuf {
        self.join("keys/local.secret")
    }

    pub(crate) fn policy(&self) -> PathBuf {
        self.join("policy")
    }

    pub(crate) fn store(&self) -> PathBuf {
        self.join("data/acs.db")
    }

    pub(crate) fn socket(&self) -> PathBuf {
        self.join("data/acs.sock")
    }

    /// Whether a Guardian is listening on its socket.
    pub(crate) fn is_served(&self) -> bool {
        UnixStream::connect(self.socket()).is_ok()
    }

    pub(crate) fn conversations(&self) -> PathBuf {
        self.join("data/conversations")
    }

    pub(crate) fn last_good_settings(&self) -> PathBuf {
        self.join("data/last-good.toml")
    }

    /// The same for the Guardian, which needs other settings to work than a client does.
    pub(crate) fn last_good_guardian_settings(&self) -> PathBuf {
        self.join("data/last-good-guardian.toml")
    }

    pub(crate) fn last_good_policy(&self) -> PathBuf {
        self.join("data/last-good-policy")
    }

    /// Why the Guardian could not put a changed policy in force.
    pub(crate) fn policy_fault(&self) -> PathBuf {
        self.join("data/policy-fault.txt")
    }

    /// The definitions of MCP tools that the proxy has pinned.
    pub(crate) fn pins(&self) -> PathBuf {
        self.join("data/pins")
    }

    pub(crate) fn key_index(&self) -> PathBuf {
        self.join("keys/index.json")
    }

    pub(crate) fn approvers(&self) -> PathBuf {
        self.join("keys/approvers.json")
    }

    /// Held by the Guardian that has the socket, which writes there where its store is.
    pub(crate) fn socket_lock(&self) -> PathBuf {
        self.join("data/acs.lock")
    }

    pub(crate) fn start_lock(&self) -> PathBuf {
        self.join("data/start.lock")
    }

    pub(crate) fn lease(&self) -> PathBuf {
        self.join("data/guardian.json")
    }

    /// What a private Guardian logs.
    pub(crate) fn guardian_log(&self) -> PathBuf {
        self.join("data/guardian.log")
    }

    /// What `acs install` found in a host's file.
    pub(crate) fn receipt(&self, file: &Path) -> PathBuf {
        let name = Hash::of(file.as_os_str().as_encoded_bytes());
        self.join(format!("data/installed-{name:.16}.json"))
    }

    /// The port that this home's Guardian last listened on.
    pub(crate) fn port(&self) -> PathBuf {
        self.join("data/port")
    }

    /// Where hooks keep their own record.
    pub(crate) fn client_log(&self) -> audit::Folder {
        audit::Folder(self.join("data"))
    }
}

/// Makes the file appear whole, durably, and only if there is none.
pub(crate) fn create_file(
    path: PathBuf,
    content: impl FnOnce() -> io::Result<String>,
) -> io::Result<Option<PathBuf>> {
    let is_new = !path.exists() && files::create(&path, Zeroizing::new(content()?).as_bytes())?;
    Ok(is_new.then_some(path))
}

pub(crate) fn new_secret() -> io::Result<String> {
    let mut secret = Zeroizing::new([0; 32]);
    getrandom::fill(secret.as_mut_slice()).map_err(|cause| io::Error::other(cause.to_string()))?;
    Ok(hex::encode(secret.as_slice()))
}
