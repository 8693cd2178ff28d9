//! The operator API's description, made from its types.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::http::{After, Before, Period, ROOT};
use super::{
    Activity, Clearance, Halt, Lines, Me, Order, Page, Particulars, Remarks, Search,
    SessionSummary, Sessions, Ticket, Verification,
};
use crate::approvals::{Approval, Dossier};

struct Description {
    types: SchemaGenerator,
    paths: Map<String, Value>,
}

/// The OpenAPI 3.1 description of the operator API.
pub fn openapi() -> Value {
    let types = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into())
        .into_generator();
    let mut api = Description { types, paths: Map::new() };
    let in_path = |name: &str, schema: Value, description: &str| json!({"parameters": [{"name": name, "in": "path", "required": true, "schema": schema, "description": description}]});
    let approval = in_path(
        "id",
        json!({"type": "string", "minLength": 4}),
        "An approval's id, or the start of it.",
    );
    let session = in_path("id", json!({"type": "string", "format": "uuid"}), "A session's id.");
    let number = in_path("number", json!({"type": "integer"}), "A record's number.");
    let (search, period) = (api.query::<Search>(), api.query::<Period>());
    let (before, after) = (api.query::<Before>(), api.query::<After>());
    let (remarks, order) = (api.body::<Remarks>(false), api.body::<Order>(true));
    let clearance = api.body::<Clearance>(true);

    api.add::<Me>("get /me", "me", "Say whose credential this is.", &[]);
    api.add::<Ticket>(
        "post /sign-in",
        "signIn",
        "Trade a token or a passphrase for a ticket of eight hours.",
        &[],
    );
    api.add::<()>("post /sign-out", "signOut", "Void the ticket that is presented.", &[]);
    api.add::<Lines>(
        "get /records",
        "records",
        "Search the records, the newest first.",
        &[&search],
    );
    api.add::<Particulars>(
        "get /records/{number}",
        "record",
        "Show a record, with its lineage.",
        &[&number],
    );
    api.add::<Activity>(
        "get /activity",
        "activity",
        "Count verdicts over time, and the rules that fired.",
        &[&period],
    );
    api.add::<Sessions>("get /sessions", "sessions", "List the sessions.", &[&before]);
    api.add::<SessionSummary>("get /sessions/{id}", "session", "Show a session.", &[&session]);
    api.add::<Option<Map<String, Value>>>(
        "get /sessions/{id}/agbom",
        "agbom",
        "Give a session's inventory, or null.",
        &[&session],
    );
    api.add::<Verification>(
        "get /sessions/{id}/verification",
        "verify",
        "Verify a session's records.",
        &[&session],
    );
    api.add::<Page>("get /approvals", "pending", "List the pending approvals.", &[&after]);
    api.add::<Dossier>(
        "get /approvals/{id}",
        "show",
        "Show an approval, with its action and its session's story.",
        &[&approval],
    );
    api.add::<Approval>(
        "post /approvals/{id}/approve",
        "approve",
        "Grant the action, once.",
        &[&approval, &remarks],
    );
    api.add::<Approval>(
        "post /approvals/{id}/deny",
        "deny",
        "Refuse the action.",
        &[&approval, &remarks],
    );
    api.add::<Vec<Halt>>("get /halts", "halts", "List the halts in force.", &[]);
    api.add::<Vec<Halt>>("post /halt", "halt", "Deny every later step of a target.", &[&order]);
    api.add::<Vec<Halt>>("post /resume", "resume", "Lift the halt of a target.", &[&order]);
    api.add::<Clearance>(
        "post /untaint",
        "untaint",
        "Clear a conversation's taint.",
        &[&clearance],
    );
    api.add::<Map<String, Value>>("get /openapi.json", "openapi", "Give this description.", &[]);

    let error = json!({"type": "object", "required": ["error"], "properties": {"error": {"type": "string"}}});
    json!({
        "openapi": "3.1.0",
        "info": {"title": "acs operator API", "version": "1"},
        "servers": [{"url": ROOT}],
        "security": [{"token": []}, {"passphrase": []}],
        "paths": api.paths,
        "components": {
            "schemas": api.types.take_definitions(true),
            "responses": {"Error": {
                "description": "400 invalid, 401 no valid credential, 403 not for this account, 404 unknown, 409 already settled, 503 try again.",
                "content": content(error),
            }},
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer"},
                "passphrase": {"type": "http", "scheme": "basic"},
            },
        },
    })
}

impl Description {
    /// Each of `takes` has further members of the operation.
    fn add<Gives: JsonSchema>(&mut self, route: &str, id: &str, summary: &str, takes: &[&Value]) {
        let gives = content(self.types.subschema_for::<Gives>().into());
        let own = json!({
            "operationId": id,
            "summary": summary,
            "responses": {
                "200": {"description": "Done.", "content": gives},
                "default": {"$ref": "#/components/responses/Error"},
            },
        });
        let members = takes.iter().copied().chain([&own]).filter_map(Value::as_object);
        let operation: Map<_, _> = members.flat_map(Map::clone).collect();
        let (method, path) = route.split_once(' ').unwrap_or_default();
        self.paths.insert(path.to_owned(), json!({method: operation}));
    }

    fn query<Takes: JsonSchema>(&mut self) -> Value {
        let schema = Takes::json_schema(&mut self.types);
        let mut members = Vec::from_iter(
            schema.get("properties").and_then(Value::as_object).into_iter().flatten(),
        );
        members.sort_by_key(|(name, _)| *name);
        let parameters = members.into_iter().map(|(name, schema)| {
            json!({"name": name, "in": "query", "description": schema.get("description"), "schema": schema})
        });
        json!({"parameters": Vec::from_iter(parameters)})
    }

    fn body<Takes: JsonSchema>(&mut self, is_required: bool) -> Value {
        let content = content(self.types.subschema_for::<Takes>().into());
        json!({"requestBody": {"required": is_required, "content": content}})
    }
}

fn content(schema: Value) -> Value {
    json!({"application/json": {"schema": schema}})
}
