//! Policies of many rules that each name another tool, beside OPA on the same file.

use std::fs;

use anyhow::{Result, ensure};

use super::timing::in_turns;
use super::traffic::{Session, ask_acs, ask_opa};
use super::{Bench, CONNECTIONS, ROUNDS};
use crate::places;

const EACH: usize = 80;
const MAX_TIMEOUT: u32 = 600_000;

impl Bench {
    pub(super) fn many_rules(&self) -> Result<()> {
        let folder = places::scratch()?;
        let file = folder.path().join("policy.rego");
        println!("A rule for each tool, median of {ROUNDS} rounds of {}", CONNECTIONS * EACH);
        let mut least = f64::MAX;
        for rules in [10, 100, 1000] {
            fs::write(&file, format!("package acs\n{}", String::from_iter((0..rules).map(rule))))?;
            let (opa, guardian) = (self.opa(&file)?, self.guardian(Some(&file))?);
            let sessions = Session::open_many(&guardian, CONNECTIONS)?;
            // Any of the tools, and one call in ten breaks its rule.
            let call = || {
                let (mut envelope, _) = self.traffic.next_call();
                let (tool, is_denied) = (fastrand::usize(..rules), fastrand::u8(..10) == 0);
                let payload = &mut envelope["params"]["payload"];
                payload["tool"]["name"] = format!("tool_{tool}").into();
                payload["arguments"]["timeout"]["value"] =
                    (MAX_TIMEOUT + u32::from(is_denied)).into();
                (envelope, is_denied.then(|| format!("timeout_{tool}")))
            };
            let [theirs, ours] = in_turns(
                EACH,
                [&|each| ask_opa(&opa, CONNECTIONS, each, call), &|each| {
                    ask_acs(&sessions, each, call)
                }],
            )?;
            let ratio = ours.per_second / theirs.per_second;
            println!("  {rules:>4} rules  OPA{theirs}\n{:14}acs{ours}   {ratio:.2}× OPA", "");
            least = least.min(ratio);
        }
        ensure!(least >= 1.0, "acs is slower than OPA on a file of rules");
        Ok(())
    }
}

/// In the form that OPA indexes.
fn rule(tool: usize) -> String {
    format!(
        r#"
deny contains "timeout_{tool}" if {{
	input.params.payload.tool.name == "tool_{tool}"
	input.params.payload.arguments.timeout.value > {MAX_TIMEOUT}
}}
"#
    )
}
