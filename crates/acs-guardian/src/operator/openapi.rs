//! The operator API's description, made from its types.

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::http::ROOT;
use super::{Clearance, Halt, Order, Page, Remarks};
use crate::approvals::{Approval, Dossier};

/// The OpenAPI 3.1 description of the operator API.
pub fn openapi() -> Value {
    let mut types = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into())
        .into_generator();
    let content = |schema: Value| json!({"application/json": {"schema": schema}});
    let operation = |id: &str, summary: &str, gives: Value| {
        json!({
            "operationId": id,
            "summary": summary,
            "responses": {
                "200": {"description": "Done.", "content": content(gives)},
                "default": {"$ref": "#/components/responses/Error"},
            },
        })
    };
    let taking = |mut operation: Value, takes: &Value, is_required: bool| {
        let body = json!({"required": is_required, "content": content(takes.clone())});
        operation.as_object_mut().map(|members| members.insert("requestBody".to_owned(), body));
        operation
    };
    let [page, dossier, approval, halts, remarks, order, clearance] = [
        types.subschema_for::<Page>(),
        types.subschema_for::<Dossier>(),
        types.subschema_for::<Approval>(),
        types.subschema_for::<Vec<Halt>>(),
        types.subschema_for::<Remarks>(),
        types.subschema_for::<Order>(),
        types.subschema_for::<Clearance>(),
    ]
    .map(Value::from);
    let id = json!([{
        "name": "id", "in": "path", "required": true, "schema": {"type": "string", "minLength": 4},
        "description": "An approval's id, or the start of it.",
    }]);
    let after = json!([{
        "name": "after", "in": "query", "schema": {"type": "integer", "default": 0},
        "description": "The `next` of the page before.",
    }]);
    let error = json!({"type": "object", "required": ["error"], "properties": {"error": {"type": "string"}}});

    json!({
        "openapi": "3.1.0",
        "info": {"title": "acs operator API", "version": "1"},
        "servers": [{"url": ROOT}],
        "security": [{"token": []}, {"passphrase": []}],
        "paths": {
            "/approvals": {"parameters": after, "get": operation("pending", "List the pending approvals.", page)},
            "/approvals/{id}": {
                "parameters": id,
                "get": operation("show", "Show an approval, with its action and its session's story.", dossier),
            },
            "/approvals/{id}/approve": {
                "parameters": id,
                "post": taking(operation("approve", "Grant the action, once.", approval.clone()), &remarks, false),
            },
            "/approvals/{id}/deny": {
                "parameters": id,
                "post": taking(operation("deny", "Refuse the action.", approval), &remarks, false),
            },
            "/halts": {"get": operation("halts", "List the halts in force.", halts.clone())},
            "/halt": {"post": taking(operation("halt", "Deny every later step of a target.", halts.clone()), &order, true)},
            "/resume": {"post": taking(operation("resume", "Lift the halt of a target.", halts), &order, true)},
            "/untaint": {"post": taking(operation("untaint", "Clear a conversation's taint.", clearance.clone()), &clearance, true)},
            "/openapi.json": {"get": operation("openapi", "Give this description.", json!({"type": "object"}))},
        },
        "components": {
            "schemas": types.take_definitions(true),
            "responses": {"Error": {
                "description": "400 invalid, 401 no valid credential, 403 not this approver's, 404 unknown, 409 already settled, 503 try again.",
                "content": content(error),
            }},
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer"},
                "passphrase": {"type": "http", "scheme": "basic"},
            },
        },
    })
}
