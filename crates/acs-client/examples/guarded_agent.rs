//! An agent loop that asks before each tool call and before it reads each result.
//!
//! ```sh
//! cargo run -p acs-client --features tokio --example guarded_agent
//! ```
//!
//! Its Guardian is in the same process, so that it runs anywhere. For one that `acs serve` runs,
//! pass `Http::new(url)?` as the transport instead.

use std::error::Error;

use acs_client::transport::InProcess;
use acs_client::wire::{EndReason, ExitStatus, Object, SessionStart, ToolCallRequest};
use acs_client::{Client, Config, HmacKey, Refusal};
use acs_guardian::store::Database;
use acs_guardian::{Guardian, Keyring};
use acs_policy::Policy;
use serde_json::{Value, json};

const RULES: &str = r#"
package acs

deny contains {"rule": "no_payroll", "reason": "The payroll table is off limits."} if {
	input.params.payload.arguments.table.value == "payroll"
}

modify contains {"rule": "row_cap", "parameter_overrides": {"limit": 2}} if {
	input.params.payload.arguments.limit.value > 2
}
"#;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let key = HmacKey::new("example", uuid::Uuid::new_v4().to_string().as_bytes())?;
    let mut keys = Keyring::default();
    keys.add("example", key.clone())?;
    let policy = Policy::with_pack()?.with_rego("example.rego", RULES)?;
    let guardian =
        Guardian::builder(keys, policy, Database::open(&folder.path().join("acs.db"))?).build()?;

    let transport = InProcess(|message| guardian.handle(message));
    let client =
        Client::start(Config::new("example-agent", key), transport, SessionStart::default())
            .await?;

    for table in ["orders", "payroll"] {
        let call = ToolCallRequest::new("query", [("table", json!(table)), ("limit", json!(100))]);
        let output = async {
            let permit = client.guard(call).await?;
            let rows = query(&permit.arguments());
            let result = client.guard(permit.result(ExitStatus::Success, rows)).await?;
            Ok::<_, Refusal>(result.into_action().outputs)
        };
        match output.await {
            Ok(outputs) => println!("{table}: the model reads {}", json!(outputs)),
            Err(refusal) => println!("{table}: the model is told \"{refusal}\""),
        }
    }

    client.end(EndReason::Completed).await?;
    guardian.close().await;
    Ok(())
}

fn query(arguments: &Object) -> Value {
    let limit = arguments.get("limit").and_then(Value::as_u64).unwrap_or_default();
    (1..=limit).map(|row| format!("row {row}")).collect()
}
