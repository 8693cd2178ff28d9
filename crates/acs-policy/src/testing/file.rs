//! Reading a `*_test.toml`.

use std::collections::BTreeSet;

use acs_core::facts::Workspace;
use acs_core::wire::{
    Disposition, Method, MethodName, Object, Payload as _, ToolCallRequest, WrappedMcp,
};
use serde::Deserialize;
use serde_json::{Value, json};
use toml::Spanned;

use super::Case;
use crate::folder::location;
use crate::{Components, LoadError};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    case: Vec<Spanned<Group>>,
}

/// Steps that should all get the same verdict.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Group {
    verdict: Disposition,
    rules: Option<BTreeSet<String>>,
    #[serde(default)]
    commands: Vec<Spanned<String>>,
    #[serde(default)]
    calls: Vec<Spanned<Call>>,
    #[serde(default)]
    steps: Vec<Spanned<Step>>,
    #[serde(default)]
    session: Object,
    #[serde(default)]
    workspace: Object,
    /// In place of the settings' own.
    components: Option<Components>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    tool: String,
    #[serde(default)]
    arguments: Object,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    method: String,
    #[serde(default)]
    payload: Object,
}

pub(super) fn read(file: &str, text: &str) -> Result<Vec<Case>, LoadError> {
    let text = text.trim_start_matches('\u{feff}');
    let invalid =
        |at, why: &str| LoadError::Invalid(format!("{}: {why}", location(file, text, at)));
    let File { case: groups } = toml::from_str(text)
        .map_err(|error| invalid(error.span().unwrap_or_default().start, error.message()))?;
    let mut cases = Vec::new();
    for group in groups {
        let (start, group) = (group.span().start, group.into_inner());
        let workspace = workspace(&group.workspace).map_err(|why| invalid(start, &why))?;
        let session = session(&group.session, &workspace);
        let before = cases.len();
        let mut add = |at, name, (method, payload)| {
            cases.push(Case {
                location: location(file, text, at),
                name,
                method,
                payload,
                session: session.clone(),
                workspace: workspace.clone(),
                components: group.components.clone(),
                verdict: group.verdict,
                rules: group.rules.clone(),
            });
        };
        for command in &group.commands {
            let arguments = Object::from_iter([("command".to_owned(), json!(command.get_ref()))]);
            add(command.span().start, command.get_ref().clone(), call("Bash", &arguments));
        }
        for spanned in &group.calls {
            let Call { tool, arguments } = spanned.get_ref();
            add(
                spanned.span().start,
                format!("{tool} {}", json!(arguments)),
                call(tool, arguments),
            );
        }
        for spanned in &group.steps {
            let (at, step) = (spanned.span().start, spanned.get_ref());
            add(at, step.method.clone(), step.checked().map_err(|why| invalid(at, &why))?);
        }
        if cases.len() == before {
            return Err(invalid(start, "the case has no `commands`, `calls` or `steps`"));
        }
    }
    Ok(cases)
}

fn call(tool: &str, arguments: &Object) -> (Method, Value) {
    let arguments = arguments.iter().map(|(name, value)| (name.as_str(), value.clone()));
    let call = ToolCallRequest::new(tool, arguments);
    (call.method(), call.to_json())
}

impl Step {
    /// A step that the Guardian would refuse never reaches a policy, so it would prove nothing.
    fn checked(&self) -> Result<(Method, Value), String> {
        let method = self.method.parse().ok().and_then(|name: MethodName| name.method());
        let method = method.ok_or_else(|| format!("there is no method `{}`", self.method))?;
        let payload = json!(self.payload);
        let fault = match &method {
            Method::Hook(kind) => kind.read(&payload).err(),
            Method::Mcp(inner) => WrappedMcp::new(inner.clone(), payload.clone()).err(),
            _ => None,
        };
        match fault {
            Some(why) => Err(format!("this is no payload of `{method}`: {why}")),
            None => Ok((method, payload)),
        }
    }
}

fn workspace(given: &Object) -> Result<Workspace, String> {
    // Clients may send members that this version lacks, but in a test that is a misspelling.
    let schema = acs_core::schema::of::<Workspace>();
    let is_known = |name: &&String| schema.pointer(&format!("/properties/{name}")).is_some();
    if let Some(unknown) = given.keys().find(|name| !is_known(name)) {
        return Err(format!("a workspace has no `{unknown}`"));
    }
    let project = "/home/dev/project";
    let usual = json!({"home": "/home/dev", "project_root": project, "cwd": project});
    serde_json::from_value(overlaid(usual, given)).map_err(|error| format!("`workspace`: {error}"))
}

/// A session that has just begun, with the members that a Guardian always gives.
fn session(given: &Object, workspace: &Workspace) -> Value {
    let usual = json!({
        "id": "00000000-0000-4000-8000-000000000000",
        "principal": "dev",
        "agent_id": "agent",
        "profiles": ["acs-core"],
        "step_count": 0,
        "deferrals": 0,
        "repeats": 0,
        "intent_extensions": [],
        "active_skills": [],
        "findings": [],
        "workspace": workspace,
    });
    overlaid(usual, given)
}

fn overlaid(mut usual: Value, given: &Object) -> Value {
    if let Value::Object(members) = &mut usual {
        members.extend(given.clone());
    }
    usual
}
