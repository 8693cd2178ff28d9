//! The server's process.

use std::sync::mpsc::RecvTimeoutError;

use rustix::process::{Pid, Signal, kill_process};

use super::*;

#[test]
fn all_that_a_server_starts_ends_with_the_proxy() {
    let home = Home::new();
    // Both processes hold standard error open, and neither heeds the end of input or SIGTERM.
    let stubborn = "trap '' TERM; /bin/sleep 600 & echo started >&2; exec /bin/sleep 600";
    for signal in [None, Some(Signal::TERM), Some(Signal::KILL)] {
        let mut command = home.command(&["mcp", "--", "/bin/sh", "-c", stubborn]);
        command.stderr(Stdio::piped());
        let (mut proxy, mut client) = Running::with_client(command);
        let log = Peer::new(proxy.0.stderr.take().unwrap(), std::io::sink());
        assert_eq!(log.line(), "started");
        match signal {
            Some(signal) => kill_process(Pid::from_child(&proxy.0), signal).unwrap(),
            None => client.output = None,
        }
        assert_eq!(log.input.recv_timeout(PATIENCE), Err(RecvTimeoutError::Disconnected));
    }
}

#[test]
fn the_proxy_ends_with_its_client_although_the_server_takes_nothing() {
    let home = Home::new();
    let deaf = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/mcp", deaf.local_addr().unwrap());
    // It is longer than a pipe holds.
    let long = notification("notifications/message", json!({"data": "x ".repeat(100_000)}));
    let clients = [["--", "/bin/sleep", "600"], ["--upstream", &url, "--name=a"]].map(|server| {
        let (proxy, mut client) =
            Running::with_client(home.command(&[&["mcp"], &server[..]].concat()));
        client.say(&long);
        client.output = None;
        (proxy, client)
    });
    for (_proxy, client) in clients {
        assert_eq!(client.input.recv_timeout(PATIENCE), Err(RecvTimeoutError::Disconnected));
    }
}

#[test]
fn the_proxy_ends_as_its_server_does_and_relays_its_last_words() {
    let home = Home::new();
    let last = notification("notifications/message", json!({"data": "bye"}));
    let mut command = home.command(&["mcp", "--", "/bin/sh", "-c"]);
    command
        .arg(format!("echo '{last}'; exit ${{ACS_APPROVER_TOKEN:-7}}"))
        .env("ACS_APPROVER_TOKEN", "9");
    let (mut proxy, client) = Running::with_client(command);
    assert_eq!(client.hear(), last);
    assert_eq!(proxy.0.wait().unwrap().code(), Some(7));
}

#[test]
fn mistakes_on_the_command_line_are_named() {
    let home = Home::new();
    for (arguments, cause) in [
        (&["mcp"][..], "<COMMAND>"),
        (&["mcp", "--", "/no/such/server"], "cannot run /no/such/server"),
        (&["mcp", "--upstream", "localhost:1"], "http://"),
        (&["mcp", "--upstream", "http://127.0.0.1:0", "--header", "token"], "Name: value"),
    ] {
        let output = home.run(arguments, "");
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
    }
}
