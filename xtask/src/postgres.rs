//! A PostgreSQL of Debian's, in a temporary folder and on loopback, with a password and TLS.

use std::fs::{self, Permissions};
use std::net::SocketAddr;
use std::os::unix::fs::{PermissionsExt as _, chown};
use std::os::unix::process::CommandExt as _;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustix::process::{Signal, geteuid};
use tempfile::TempDir;

use crate::programs;
use crate::server::{Server, eventually, free_address};

pub const PASSWORD: &str = "only-for-this-trial";
/// PostgreSQL does not run as root.
const NOBODY: u32 = 65_534;

pub struct Postgres {
    server: Option<Server>,
    pub address: SocketAddr,
    programs: PathBuf,
    folder: TempDir,
}

impl Postgres {
    pub fn start() -> Result<Self> {
        // `/tmp` may be memory, where fsync costs nothing, and nobody may not get into `target/`.
        let folder = tempfile::tempdir_in("/var/tmp")?;
        let address = free_address()?;
        let mut postgres = Self { server: None, address, programs: programs::postgres()?, folder };
        hand_over(postgres.folder.path(), 0o700)?;

        let (authority, key) = (authority()?, KeyPair::generate()?);
        let own = CertificateParams::new(["localhost".to_owned()])?.signed_by(&key, &authority)?;
        for (name, text) in [
            ("password", PASSWORD.to_owned()),
            ("root.crt", authority.pem()),
            ("stranger.crt", self::authority()?.pem()),
            ("server.crt", own.pem()),
            ("server.key", key.serialize_pem()),
        ] {
            fs::write(postgres.file(name), text)?;
            hand_over(&postgres.file(name), 0o600)?;
        }
        programs::output_of(
            postgres.command("initdb").args(
                "-D data -U acs --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync"
                    .split(' '),
            ),
        )?;
        postgres.restart()?;
        Ok(postgres)
    }

    /// Ends it as a crash would: at once, and with no checkpoint.
    pub fn kill(&mut self) {
        self.server = None;
    }

    pub fn restart(&mut self) -> Result<()> {
        let mut serve = self.command("postgres");
        serve.args(["-D", "data", "-h", "127.0.0.1", "-k", "", "-l", "-p"]);
        serve.arg(self.address.port().to_string());
        for setting in [
            "ssl_cert_file=../server.crt",
            "ssl_key_file=../server.key",
            "max_connections=200",
            // The store must overrule these.
            "synchronous_commit=off",
            "default_transaction_isolation=serializable",
        ] {
            serve.args(["-c", setting]);
        }
        self.server = Some(Server::at(serve, self.address, Signal::QUIT)?);
        eventually("PostgreSQL takes queries", || Ok(self.sql("postgres", "SELECT").is_ok()))
    }

    /// `root.crt` has signed its certificate for `localhost`, and `stranger.crt` has not.
    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Makes a database, and gives its URL.
    pub fn create(&self, name: &str) -> Result<String> {
        self.sql("postgres", &format!("CREATE DATABASE {name}"))?;
        let (port, root) = (self.address.port(), self.file("root.crt"));
        Ok(format!(
            "postgres://acs:{PASSWORD}@localhost:{port}/{name}?hostaddr=127.0.0.1&sslrootcert={}",
            root.display()
        ))
    }

    pub fn sql(&self, database: &str, sql: &str) -> Result<String> {
        let mut psql = self.command("psql");
        psql.arg(format!("postgres://acs@{}/{database}", self.address)).args(["-XAtc", sql]);
        let rows = programs::output_of(psql.env("PGPASSWORD", PASSWORD))?;
        Ok(str::from_utf8(&rows)?.trim().to_owned())
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.programs.join(program));
        command.env_clear().current_dir(self.folder.path()).stdin(Stdio::null());
        if geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }
}

fn authority() -> Result<CertifiedIssuer<'static, KeyPair>> {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, "A trial's authority");
    Ok(CertifiedIssuer::self_signed(params, KeyPair::generate()?)?)
}

fn hand_over(path: &Path, mode: u32) -> Result<()> {
    let owner = geteuid().is_root().then_some(NOBODY);
    fs::set_permissions(path, Permissions::from_mode(mode))?;
    Ok(chown(path, owner, owner)?)
}
