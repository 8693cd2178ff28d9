//! Settings of the database under which an answered decision could be lost.

use anyhow::{Result, ensure};

use super::Site;
use crate::agent::brief;
use crate::postgres::Postgres;
use crate::server::eventually;

pub fn check(postgres: &Postgres, site: &Site) -> Result<()> {
    // A constraint is checked under the settings of whoever writes.
    let waits = "CHECK (current_setting('synchronous_commit') = 'on') NOT VALID";
    postgres.sql("acs", &format!("ALTER TABLE acs.writers ADD CONSTRAINT waits {waits}"))?;
    for level in ["off", "local", "remote_write"] {
        let url = format!("{}&options=-c%20synchronous_commit%3D{level}", site.url);
        site.agent(&site.origin.replica(&url)?)?;
    }

    // As on a connection that a pooler has not passed the Guardian's settings to.
    for setting in ["synchronous_commit = off", "TRANSACTION ISOLATION LEVEL REPEATABLE READ"] {
        let call = "SELECT commit_group(version, '', 1, '{}') FROM store_format";
        let said = postgres.sql("acs", &format!("SET {setting}; {call}"));
        let said = said.unwrap_or_else(|refusal| format!("{refusal:#}"));
        ensure!(said.contains("must be in session mode"), "with {setting}, it said: {said}");
    }

    let replica = site.replica()?;
    let (agent, address) = (site.agent(&replica)?, replica.server.address);
    for (fsync, expected) in [("off", "deny store_failure"), ("on", "allow")] {
        postgres.sql("acs", &format!("ALTER SYSTEM SET fsync = {fsync}"))?;
        postgres.sql("acs", "SELECT pg_reload_conf()")?;
        eventually(&format!("a step with fsync {fsync} gets {expected}"), || {
            Ok(brief(&agent.answer(address, &agent.call("read", fastrand::u32(..)))?) == expected)
        })?;
    }
    Ok(())
}
