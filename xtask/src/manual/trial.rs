//! Runs one page's blocks.
//!
//! Each page has namespaces of its own. So it can use the ports that it names, it reaches no other
//! machine, and whatever it started ends with it.

use std::ffi::OsString;
use std::path::{PathBuf, absolute};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context as _, Result, ensure};

use super::page::{Block, Kind, as_help};
use crate::{places, programs};

const FUNCTIONS: &str = concat!(include_str!("shell.sh"), include_str!("scenes.sh"));

pub struct Trials {
    /// The `PATH` that a page sees.
    path: OsString,
}

impl Trials {
    pub fn new() -> Result<Self> {
        let mut folders = Vec::new();
        for program in [
            places::acs(false)?,
            programs::duckdb()?,
            programs::jq()?,
            programs::opa()?,
            programs::openssl()?,
        ] {
            folders.push(absolute(program)?.with_file_name(""));
        }
        folders.push(programs::postgres()?);
        folders.extend(["/usr/bin", "/bin", "/usr/sbin", "/sbin"].map(PathBuf::from));
        Ok(Self { path: env::join_paths(folders)? })
    }

    pub fn run(&self, page: &str, blocks: &[Block]) -> Result<()> {
        let trial = tempfile::tempdir()?;
        let folder = trial.path();
        let mut script = vec![FUNCTIONS.to_owned()];
        for Block { line, kind, text } in blocks {
            let (function, text, path) = match kind {
                Kind::Scene | Kind::Commands => ("run", text.clone(), ""),
                Kind::NotRun(_) => ("run", as_help(text), ""),
                Kind::Server => ("start", text.clone(), ""),
                Kind::Query => ("query", text.clone(), ""),
                Kind::Output => ("compare", text.clone(), ""),
                Kind::File(path) => ("load", text.clone(), path.as_str()),
                Kind::Rust | Kind::Illustration => continue,
            };
            fs::write(folder.join(line.to_string()), text)?;
            script.push(format!("echo '{page}:{line}' >&2; {function} \"$TRIAL/{line}\" {path}"));
        }
        fs::write(folder.join("page.sh"), script.join("\n"))?;

        let output = Command::new("timeout")
            .args(["--foreground", "--verbose", "--signal=KILL", "120", "unshare"])
            .args(["--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"])
            .arg("bash")
            .arg(folder.join("page.sh"))
            .env_clear()
            .env("PATH", &self.path)
            .env("HOME", folder.join("home"))
            .envs([("TRIAL", folder), ("TMPDIR", folder)])
            .stdin(Stdio::null())
            .output()
            .context("install coreutils' timeout")?;
        ensure!(
            output.status.success(),
            "{page} fails, at the last line that is named here:\n{}The latest output was:\n{}",
            String::from_utf8_lossy(&output.stderr),
            fs::read_to_string(folder.join("output")).unwrap_or_default()
        );
        Ok(())
    }
}
