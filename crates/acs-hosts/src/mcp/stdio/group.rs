//! The server's process group, which ends when the proxy does.

use std::io;
use std::os::unix::process::CommandExt as _;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};

/// Nothing in the proxy runs after a SIGKILL, but its end of this shell's input closes.
const WATCHDOG: &str = "trap '' TERM; read -r _; kill -s KILL 0";

/// The watchdog leads the group, so the group's id is nobody else's until this is dropped.
pub(super) struct Group(Child);

impl Group {
    pub(super) fn new() -> io::Result<Self> {
        let mut watchdog = Command::new("/bin/sh");
        watchdog.args(["-c", WATCHDOG]).env_clear().process_group(0);
        watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Self)
    }

    pub(super) fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.process_group(Pid::from_child(&self.0).as_raw_pid()).spawn()
    }

    pub(super) fn signal(&self, signal: Signal) {
        kill_process_group(Pid::from_child(&self.0), signal).ok();
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        self.0.wait().ok();
    }
}
