//! JSON Schemas, generated from the wire types.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Value, json};

use crate::wire::HookKind;

/// The schema of a wire type.
pub fn of<T: JsonSchema>() -> Value {
    generator().into_root_schema_for::<T>().to_value()
}

/// The schema of a hook's payload.
pub fn of_hook(kind: HookKind) -> Value {
    kind.schema(generator()).to_value()
}

fn generator() -> SchemaGenerator {
    SchemaSettings::draft2020_12()
        .with_transform(RecursiveTransform(as_the_standard_has_it))
        .into_generator()
}

fn as_the_standard_has_it(schema: &mut Schema) {
    // An optional member is absent, never null, except where a type says otherwise.
    if schema.remove("x_nullable").is_none() {
        forbid_null(schema);
    }
    // Rust's integer widths are not the standard's business.
    if schema
        .get("format")
        .and_then(Value::as_str)
        .is_some_and(|format| format.contains("int") || format == "double")
    {
        schema.remove("format");
    }
    // A plain `enum` validates faster than a choice of constants, and its errors list the words.
    let words = schema.get("oneOf").and_then(Value::as_array).and_then(|choices| {
        choices.iter().map(|choice| choice.get("const").cloned()).collect::<Option<Vec<_>>>()
    });
    if let Some(words) = words {
        schema.remove("oneOf");
        schema.insert("enum".to_owned(), words.into());
    }
}

fn forbid_null(schema: &mut Schema) {
    if let Some(types) = schema.get_mut("type")
        && let Some([only, null]) = types.as_array().map(Vec::as_slice)
        && null == "null"
    {
        *types = only.clone();
    }
    if let Some([Value::Object(only), null]) =
        schema.get("anyOf").and_then(Value::as_array).map(Vec::as_slice)
        && *null == json!({"type": "null"})
    {
        let only = only.clone();
        schema.remove("anyOf");
        schema.ensure_object().extend(only);
    }
}
