//! One honest session through every hook, whose answers many checks read.

use acs_core::wire::Hash;
use serde_json::{Value, json};

use crate::exchange::{Exchange, Outcome, at, with};
use crate::payloads::{LOAD, MCP_CALL, REGISTER, label, load, mcp_call};
use crate::session::{CALL, END, Session, new_id};
use crate::suite::Suite;

pub(crate) fn make(suite: &Suite) -> Outcome<Vec<Exchange>> {
    let (mut session, turn) = (suite.open()?, new_id());
    session.visit("steps/agentTrigger", json!({"trigger_type": "user_message"}))?;
    session.turn = Some(turn.clone());
    session.visit("steps/turnStart", json!({"turn_id": turn, "triggered_by": "user_message"}))?;
    converse(&mut session)?;
    remember(&mut session)?;
    use_tools(&mut session)?;
    use_skills(&mut session)?;
    session.visit("steps/turnEnd", json!({"turn_id": turn, "outcome": "completed"}))?;
    session.turn = None;
    session.visit(END, json!({"reason": "completed"}))?;
    Ok(session.steps.clone())
}

fn converse(session: &mut Session<'_>) -> Outcome {
    let message = session.message("user_input");
    let sources: Vec<_> =
        at(&message, "/content/0/provenance/provenance_id").as_str().into_iter().collect();
    let sources = json!(sources);
    let asked = session.visit("steps/userMessage", message)?;
    let reply = session.message("agent_generated");
    let reply = with(reply, "/content/0/provenance/derived_from", sources.clone());
    session.visit("steps/agentResponse", reply)?;

    let plan = json!({"entries_to_compact": [asked], "triggered_by": "manual"});
    session.visit("steps/preCompact", plan)?;
    let head: Hash = serde_json::from_value(session.head()).unwrap_or(Hash([0; 32]));
    let provenance = with(label("agent_generated"), "/derived_from", sources);
    let summary = json!({
        "summary": {"value": "A greeting.", "provenance": provenance},
        "entries_compacted": [asked],
        "pre_compact_chain_hash": head,
        "post_compact_chain_hash": head,
    });
    session.visit("steps/postCompact", summary).map(drop)
}

fn remember(session: &mut Session<'_>) -> Outcome {
    for method in ["steps/knowledgeRetrieval", "steps/memoryContextRetrieval"] {
        let (query, found) = (session.data("user_input"), session.data("retrieved"));
        session.visit(method, json!({"query": query, "results": [found]}))?;
    }
    let content = session.data("user_input");
    session.visit("steps/memoryStore", json!({"content": content})).map(drop)
}

fn use_tools(session: &mut Session<'_>) -> Outcome {
    let call = session.visit(CALL, session.call("conformance_probe"))?;
    let result = json!({
        "tool": {"name": "conformance_probe"},
        "request_id_ref": call,
        "exit_status": "success",
        "outputs": [session.data("tool_output")],
    });
    session.visit("steps/toolCallResult", result)?;

    session.visit(MCP_CALL, mcp_call())?;
    let content = json!([{"type": "text", "text": "Hello."}]);
    session.visit(MCP_CALL, json!({"jsonrpc": "2.0", "id": 1, "result": {"content": content}}))?;

    let child = new_id();
    let spawn = json!({
        "subagent_session_id": child,
        "parent_session_id": session.id,
        "parent_step_id": call,
        "intent_derivation": "inherit_full",
    });
    session.visit("steps/subagentStart", spawn)?;
    let stop = json!({"subagent_session_id": child, "outcome": "completed"});
    session.visit("steps/subagentStop", stop)?;

    // A policy that knows these names lets the suite see every kind of decision.
    for tool in ["conformance_deny", "conformance_modify", "conformance_ask", "conformance_defer"] {
        session.visit(CALL, session.call(tool))?;
    }
    Ok(())
}

fn use_skills(session: &mut Session<'_>) -> Outcome {
    let skill = "conformance_skill";
    session.visit(REGISTER, session.registration(skill))?;
    session.visit(LOAD, load(skill))?;
    session.visit("steps/skillUnload", json!({"skill_id": skill, "reason": "explicit_unload"}))?;
    // Most Guardians deny this under any policy.
    session.visit(LOAD, load("conformance_unregistered")).map(drop)
}

impl Session<'_> {
    /// Sends the step if the Guardian evaluates it, and gives an id by which to cite it.
    fn visit(&mut self, method: &str, payload: Value) -> Outcome<Value> {
        if !self.evaluates(method) {
            return Ok(new_id().into());
        }
        Ok(self.step(method, payload)?.sent("/params/request_id").clone())
    }
}
