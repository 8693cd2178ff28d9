//! Which servers a store takes, and which it refuses.

use std::net::TcpListener;

use anyhow::{Result, ensure};

use super::Site;
use crate::postgres::{PASSWORD, Postgres};

pub fn check(postgres: &Postgres, site: &Site) -> Result<()> {
    let [root, stranger] =
        ["root.crt", "stranger.crt"].map(|it| postgres.file(it).display().to_string());
    postgres.sql("postgres", "CREATE DATABASE latin ENCODING LATIN1 TEMPLATE template0")?;
    let port = postgres.address.port();
    let url = |name: &str, options: &str| {
        format!("postgres://acs:{PASSWORD}@{name}:{port}/acs?hostaddr=127.0.0.1&{options}")
    };
    // Each is reached on loopback, whatever name it is expected to have.
    let (own, other) = (|it: &str| url("localhost", it), |it: &str| url("other.invalid", it));
    // It takes connections, and never says a word.
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let (silent, second) = (listener.local_addr()?, postgres.address);
    let cases = [
        (format!("postgres://acs:{PASSWORD}@{silent},{second}/acs?connect_timeout=1"), None),
        (format!("postgres://acs:{PASSWORD}@/acs?hostaddr=127.0.0.1&port={port}"), None),
        (own(""), None),
        (own("sslmode=disable"), None),
        (own(&format!("sslrootcert={root}&channel_binding=require")), None),
        (own(&format!("sslrootcert={stranger}")), Some("invalid peer certificate")),
        (own(&format!("sslmode=require&sslrootcert={stranger}")), Some("invalid peer certificate")),
        (own("sslmode=verify-full"), Some("invalid peer certificate")),
        (own("sslmode=verify-ca"), Some("needs sslrootcert")),
        (own("sslmode=verify"), Some("sslmode must be")),
        (own("password=wrong"), Some("password authentication failed")),
        (own("dbname=latin"), Some("must be UTF8")),
        (other(""), Some("invalid peer certificate")),
        (other("sslmode=require"), None),
        (other(&format!("sslmode=verify-ca&sslrootcert={root}")), None),
        (other(&format!("sslmode=verify-full&sslrootcert={root}")), Some("not valid for name")),
    ];
    for (url, refusal) in cases {
        let output = site.origin.command(&["serve", "--stdio", "--store", &url]).output()?;
        let said = String::from_utf8_lossy(&output.stderr);
        let is_right = output.status.success() == refusal.is_none()
            && said.contains(refusal.unwrap_or_default());
        ensure!(is_right && !said.contains(PASSWORD), "with {url}, acs said: {said}");
    }

    // As a standby does, this takes no writes.
    let standby = own("options=-c%20default_transaction_read_only%3Don");
    let read = |url: &str| site.origin.run(&["log", "--store", url], b"");
    let refusal = read(&standby).err().map(|it| it.to_string()).unwrap_or_default();
    ensure!(refusal.contains("does not allow writes"), "a standby was read unasked: {refusal}");
    read(&format!("{standby}&target_session_attrs=any"))?;

    let replica = site.replica()?;
    site.agent(&replica)?;
    let sql = "SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = 'acs'";
    ensure!(postgres.sql("acs", sql)? == "t", "a connection is not encrypted");
    let claim = std::fs::read_to_string(replica.home().join("data/acs.lock"))?;
    ensure!(![claim, replica.log()?].concat().contains(PASSWORD), "the password was written down");
    Ok(())
}
