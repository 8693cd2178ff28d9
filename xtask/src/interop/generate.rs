//! Messages made up from the official schemas, and damage to them.

use anyhow::Result;
use fastrand::Rng;
use serde_json::{Value, json};

use super::official::Official;

pub struct Generator<'a> {
    official: &'a Official,
    random: Rng,
}

impl<'a> Generator<'a> {
    pub fn new(official: &'a Official) -> Self {
        Self { official, random: Rng::with_seed(1) }
    }

    /// A message with the schema's shape. It ignores conditions between members, so not all are valid.
    pub fn message(&mut self, path: &str) -> Result<Value> {
        self.value("", &json!({"$ref": path}))
    }

    /// Removes, replaces or adds one thing somewhere in `value`.
    pub fn damage(&mut self, value: &mut Value) {
        let deeper = self.random.u8(..5) > 0;
        match value {
            Value::Object(members) if deeper && !members.is_empty() => {
                let name =
                    self.random.choice(Vec::from_iter(members.keys().cloned())).unwrap_or_default();
                match self.random.u8(..10) {
                    0 | 1 => drop(members.remove(&name)),
                    2 => drop(members.insert("extra".to_owned(), self.anything())),
                    _ => self.damage(&mut members[&name]),
                }
            }
            Value::Array(items) if deeper && !items.is_empty() => match self.random.u8(..6) {
                0 => items.push(items[0].clone()),
                _ => self.damage(&mut items[0]),
            },
            Value::String(text) if self.random.u8(..4) == 0 => *text = text.to_uppercase(),
            _ => *value = self.anything(),
        }
    }

    fn anything(&mut self) -> Value {
        let choices = [
            json!(null),
            json!(true),
            json!(0),
            json!(-1),
            json!(2),
            json!(0.5),
            json!(""),
            json!("a word"),
            json!("x".repeat(300)),
            json!([]),
            json!(["a"]),
            json!([1]),
            json!({}),
            json!({"a": 1}),
        ];
        self.random.choice(choices).unwrap_or_default()
    }

    fn value(&mut self, file: &str, schema: &Value) -> Result<Value> {
        if let Some(reference) = schema["$ref"].as_str() {
            let (file, schema) = self.official.resolve(file, reference)?;
            return self.value(&file, schema);
        }
        let mut one_of = |choices: &Value| self.random.choice(choices.as_array()?).cloned();
        if let Some(fixed) = schema.get("const").cloned().or_else(|| one_of(&schema["enum"])) {
            return Ok(fixed);
        }
        let (kind, alternative) = (
            one_of(&schema["type"]).unwrap_or_else(|| schema["type"].clone()),
            one_of(&schema["oneOf"]),
        );
        Ok(match kind.as_str() {
            Some("object") => self.object(file, schema)?,
            Some("array") => {
                let length = schema["minItems"].as_u64().unwrap_or(0) + self.random.u64(..2);
                (0..length).map(|_| self.value(file, &schema["items"])).collect::<Result<_>>()?
            }
            Some("string") => self.string(schema).into(),
            Some("integer") => {
                (schema["minimum"].as_u64().unwrap_or(0) + self.random.u64(..3)).into()
            }
            Some("number") => json!(0.5),
            Some("boolean") => self.random.bool().into(),
            Some(_) => Value::Null,
            None => alternative
                .map(|schema| self.value(file, &schema))
                .transpose()?
                .unwrap_or_else(|| self.anything()),
        })
    }

    fn object(&mut self, file: &str, schema: &Value) -> Result<Value> {
        let mut members = serde_json::Map::new();
        for (name, member) in schema["properties"].as_object().into_iter().flatten() {
            if schema["required"].as_array().is_some_and(|required| required.contains(&json!(name)))
                || self.random.bool()
            {
                members.insert(name.clone(), self.value(file, member)?);
            }
        }
        if schema["additionalProperties"].is_object() {
            let name = self
                .value(file, &json!({"type": "string", "enum": schema["propertyNames"]["enum"]}))?;
            members.insert(
                name.as_str().unwrap_or_default().to_owned(),
                self.value(file, &schema["additionalProperties"])?,
            );
        }
        Ok(members.into())
    }

    fn string(&mut self, schema: &Value) -> String {
        let pattern = schema["pattern"].as_str().unwrap_or_default();
        match schema["format"].as_str() {
            Some("uuid") => uuid::Uuid::from_u128(self.random.u128(..)).to_string(),
            Some("date-time") => "2027-01-02T03:04:05.678+01:00".to_owned(),
            Some(_) => "https://example.com/a".to_owned(),
            None if pattern.contains("{64}") => "ab".repeat(32),
            None if pattern.contains("steps/") => "steps/userMessage".to_owned(),
            None if !pattern.is_empty() => "0.1.0".to_owned(),
            None => format!("text-{:016}", self.random.u8(..4)),
        }
    }
}
