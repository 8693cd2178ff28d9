//! Running `acs serve`, OPA and other servers on loopback.

use std::fs::{self, File};
use std::io::Write as _;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use acs_client::HmacKey;
use acs_client::environment::{Encoding, key_from_file};
use acs_client::transport::BlockingHttp;
use anyhow::{Context as _, Result, ensure};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::places;

/// A child process that listens, and ends when this is dropped.
pub struct Server {
    child: Child,
    ended_by: Signal,
    pub address: SocketAddr,
}

/// A Guardian with a home of its own.
pub struct Acs {
    pub server: Server,
    binary: PathBuf,
    home: TempDir,
}

impl Server {
    pub fn opa(opa: &Path, policy: &Path) -> Result<Self> {
        let mut command = Command::new(opa);
        command
            .args(["run", "--server", "--skip-version-check", "--log-level", "error"])
            .arg(policy);
        Self::start(command, "--addr")
    }

    pub fn start(mut command: Command, address_flag: &str) -> Result<Self> {
        let address = free_address()?;
        command.arg(address_flag).arg(address.to_string());
        Self::at(command, address, Signal::KILL)
    }

    /// Runs a command that has been told its address already.
    pub fn at(mut command: Command, address: SocketAddr, ended_by: Signal) -> Result<Self> {
        command.stderr(Stdio::null());
        Self::spawn(command, address, ended_by)
    }

    fn spawn(mut command: Command, address: SocketAddr, ended_by: Signal) -> Result<Self> {
        let child = command.spawn()?;
        let mut server = Self { child, ended_by, address };
        while TcpStream::connect(address).is_err() {
            ensure!(server.child.try_wait()?.is_none(), "this did not start: {command:?}");
            sleep(Duration::from_millis(10));
        }
        Ok(server)
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// The most memory that it has had resident, in MiB.
    pub fn peak_memory(&self) -> Result<f64> {
        peak_memory(self.id())
    }

    /// Sends it the signal, and waits until it has ended. False if it had ended already.
    pub fn end(&mut self, signal: Signal) -> bool {
        // Once it has been waited for, its id may be another process's.
        let is_running = matches!(self.child.try_wait(), Ok(None));
        if is_running {
            kill_process(Pid::from_child(&self.child), signal).ok();
            self.child.wait().ok();
        }
        is_running
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.end(self.ended_by);
    }
}

impl Acs {
    /// With `only_policy`, that file stands in for the built-in pack.
    pub fn start(binary: &Path, only_policy: Option<&Path>) -> Result<Self> {
        Self::start_with(binary, only_policy, "", &[])
    }

    /// The same, with the text of an `acs.toml`, and variables.
    pub fn start_with(
        binary: &Path,
        only_policy: Option<&Path>,
        settings: &str,
        variables: &[(&str, &str)],
    ) -> Result<Self> {
        let home = places::scratch()?;
        let mut serve = command(binary, home.path());
        serve.arg("serve").envs(variables.iter().copied());
        fs::write(home.path().join("acs.toml"), settings)?;
        if let Some(policy) = only_policy {
            let folder = home.path().join("only");
            fs::create_dir(&folder)?;
            fs::copy(policy, folder.join("policy.rego"))?;
            serve.arg("--no-pack").arg("--policy").arg(folder);
        }
        Ok(Self { server: Server::start(serve, "--listen")?, binary: binary.to_owned(), home })
    }

    /// Another Guardian with the same keys and policy, in a home of its own, on the store at `url`.
    pub fn replica(&self, url: &str) -> Result<Self> {
        let home = places::scratch()?;
        for folder in ["keys", "policy"] {
            fs::create_dir(home.path().join(folder))?;
            for entry in fs::read_dir(self.home().join(folder))? {
                let entry = entry?;
                fs::copy(entry.path(), home.path().join(folder).join(entry.file_name()))?;
            }
        }
        fs::write(home.path().join("acs.toml"), format!("[serve]\nstore = '{url}'"))?;
        let address = free_address()?;
        let serve = logged_serve(&self.binary, home.path(), address)?;
        let server = Server::spawn(serve, address, Signal::KILL)?;
        Ok(Self { server, binary: self.binary.clone(), home })
    }

    /// The command that serves this home at this address again.
    pub fn successor(&self) -> Result<Command> {
        logged_serve(&self.binary, self.home(), self.server.address)
    }

    /// Kills it, if it is running, and starts its successor with these variables.
    pub fn restart(&mut self, variables: &[(&str, &Path)]) -> Result<()> {
        self.server.end(Signal::KILL);
        let mut serve = self.successor()?;
        serve.envs(variables.iter().copied());
        self.server = Server::spawn(serve, self.server.address, Signal::KILL)?;
        Ok(())
    }

    /// What a replica or a successor has logged.
    pub fn log(&self) -> Result<String> {
        Ok(fs::read_to_string(self.home().join("serve.log"))?)
    }

    /// With these files in the policy folder, beside the built-in pack.
    pub fn start_with_rules(binary: &Path, files: &[(&str, &str)]) -> Result<Self> {
        let home = places::scratch()?;
        let folder = home.path().join("policy");
        fs::create_dir(&folder)?;
        files.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
        let mut serve = command(binary, home.path());
        serve.arg("serve");
        Ok(Self { server: Server::start(serve, "--listen")?, binary: binary.to_owned(), home })
    }

    pub fn key(&self) -> Result<HmacKey> {
        Ok(key_from_file("local", &self.home.path().join("keys/local.secret"), Encoding::Text)?)
    }

    pub fn transport(&self) -> Result<BlockingHttp> {
        Ok(BlockingHttp::new(&format!("http://{}/acs", self.server.address))?)
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// Another `acs` command in the same home.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = command(&self.binary, self.home());
        command.args(arguments);
        command
    }

    /// Runs another `acs` command in the same home. It must succeed.
    pub fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut child = self
            .command(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        child.stdin.take().context("no standard input")?.write_all(input)?;
        let Output { status, stdout, stderr } = child.wait_with_output()?;
        ensure!(status.success(), "acs {arguments:?} failed: {}", String::from_utf8_lossy(&stderr));
        Ok(stdout)
    }
}

/// The most memory that a running process has had resident, in MiB.
pub fn peak_memory(process: u32) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status"))?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no VmHWM")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)
}

/// An address on loopback that nothing listens on.
pub fn free_address() -> Result<SocketAddr> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?)
}

/// Waits for something that another process will get round to.
pub fn eventually(what: &str, mut has_happened: impl FnMut() -> Result<bool>) -> Result<()> {
    let started = Instant::now();
    while !has_happened()? {
        ensure!(started.elapsed() < Duration::from_secs(60), "waited in vain until {what}");
        sleep(Duration::from_millis(20));
    }
    Ok(())
}

/// The bytes of an HTTP request.
pub fn http_post(address: SocketAddr, path: &str, body: &[u8]) -> Vec<u8> {
    let header = format!(
        "POST {path} HTTP/1.1\r\nHost: {address}\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    [header.as_bytes(), body].concat()
}

/// A page of a server, whose status must be a success.
pub fn http_get(address: SocketAddr, path: &str) -> Result<String> {
    let request = ureq::get(format!("http://{address}{path}")).config().proxy(None).build();
    Ok(request.call()?.into_body().read_to_string()?)
}

fn logged_serve(binary: &Path, home: &Path, address: SocketAddr) -> Result<Command> {
    let mut serve = command(binary, home);
    serve.args(["serve", "--listen", &address.to_string()]);
    serve.stderr(File::create(home.join("serve.log"))?);
    Ok(serve)
}

fn command(binary: &Path, home: &Path) -> Command {
    let mut command = Command::new(binary);
    // The recorded and made-up events are those of a user with this home.
    command.env_clear().env("ACS_HOME", home).env("HOME", "/home/dev");
    command
}
