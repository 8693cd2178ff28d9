//! A tool's result says the same twice, as `content` and as `structuredContent`, and hosts differ
//! in which they show the model. What an edit takes out of one must go from the other.

use std::collections::{HashMap, HashSet};

use aho_corasick::BuildError;
use serde_json::Value;

use super::removed::{self, Removed};

/// Where a tool's result can be: in a response, in a polled task, and in a task's notification.
const RESULTS: [&str; 3] = ["/result", "/result/result", "/params/result"];
const STRUCTURED: &str = "structuredContent";
const CONTENT: &str = "content";

/// What the edits of one copy did.
struct Edits {
    /// Each edited value, as text, and what it became.
    replaced: HashMap<String, Value>,
    removed: Removed,
}

pub(super) fn reconcile(before: &Value, after: &mut Value) -> Result<(), BuildError> {
    for place in RESULTS {
        let before = before.pointer(place).filter(|result| result.get(STRUCTURED).is_some());
        if let Some((before, after)) = before.zip(after.pointer_mut(place)) {
            let of_structured = Edits::between(&before[STRUCTURED], &after[STRUCTURED])?;
            let of_content = Edits::between(&before[CONTENT], &after[CONTENT])?;
            after.get_mut(STRUCTURED).into_iter().for_each(|copy| of_content.apply(copy));
            edit_content(&before[STRUCTURED], after, &of_structured);
        }
    }
    Ok(())
}

/// `old` is the structured copy as it was.
fn edit_content(old: &Value, result: &mut Value, edits: &Edits) -> Option<()> {
    let new = result.get(STRUCTURED)?.clone();
    for block in result.get_mut(CONTENT)?.as_array_mut()? {
        let place = if block.get("text").is_some() { "/text" } else { "/resource/text" };
        match block.pointer_mut(place) {
            Some(text) if new != *old && embedded(text).as_ref() == Some(old) => {
                *text = new.to_string().into();
            }
            Some(text) => edits.apply(text),
            None => {}
        }
    }
    Some(())
}

impl Edits {
    fn between(before: &Value, after: &Value) -> Result<Self, BuildError> {
        let (mut replaced, mut pieces) = (HashMap::new(), HashSet::new());
        for (old, new) in changes(before, after) {
            pieces.extend(removed::between(&texts_in(&old), &texts_in(&new))?);
            replaced.insert(text_of(&old), new);
        }
        Ok(Self { replaced, removed: Removed::new(&pieces)? })
    }

    fn apply(&self, value: &mut Value) {
        match value {
            _ if self.replaced.is_empty() => {}
            Value::Object(members) => members.values_mut().for_each(|value| self.apply(value)),
            Value::Array(items) => items.iter_mut().for_each(|value| self.apply(value)),
            Value::Null | Value::Bool(_) => {}
            _ => self.edited(value).into_iter().for_each(|edited| *value = edited),
        }
    }

    fn edited(&self, scalar: &Value) -> Option<Value> {
        let text = text_of(scalar);
        if let Some(replacement) = self.replaced.get(&text) {
            return Some(replacement.clone());
        }
        if let Some(old) = embedded(scalar) {
            let mut new = old.clone();
            self.apply(&mut new);
            return (new != old).then(|| new.to_string().into());
        }
        Some(self.removed.erase(&text)).filter(|edited| *edited != text).map(Value::from)
    }
}

/// Each of the innermost values that differ, as it was and as it is.
fn changes(before: &Value, after: &Value) -> Vec<(Value, Value)> {
    match (before, after) {
        (Value::Object(old), Value::Object(_)) => {
            old.iter().flat_map(|(name, value)| changes(value, &after[name])).collect()
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).flat_map(|(old, new)| changes(old, new)).collect()
        }
        _ if before == after => Vec::new(),
        _ => match embedded(before).zip(embedded(after)) {
            Some((old, new)) => changes(&old, &new),
            None => vec![(before.clone(), after.clone())],
        },
    }
}

/// The JSON that a text spells out. Its escapes would hide words.
fn embedded(value: &Value) -> Option<Value> {
    serde_json::from_str(value.as_str().filter(|text| text.trim_start().starts_with(['{', '[']))?)
        .ok()
}

fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn texts_in(value: &Value) -> Vec<String> {
    match embedded(value).as_ref().unwrap_or(value) {
        Value::Object(members) => members.values().flat_map(texts_in).collect(),
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        scalar => vec![text_of(scalar)],
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::removed::MARKER;
    use super::*;

    /// The text and the structured copy, after `pointer` into the result was edited.
    fn after(text: &str, structured: Value, pointer: &str, replacement: &str) -> (Value, Value) {
        let content = json!([{"type": "text", "text": text}]);
        let before = json!({"result": {"content": content, "structuredContent": structured}});
        let mut after = before.clone();
        *after["result"].pointer_mut(pointer).unwrap() = replacement.into();
        reconcile(&before, &mut after).unwrap();
        (after["result"]["content"][0]["text"].take(), after["result"]["structuredContent"].take())
    }

    #[test]
    fn an_edit_of_the_structured_copy_reaches_the_text() {
        let ann = || json!({"card": "12-34", "age": 34});
        let text = |text| after(text, ann(), "/structuredContent/card", "x").0;
        assert_eq!(text("Card 12-34. Age 34."), format!("Card {MARKER}. Age 34."));
        assert_eq!(
            embedded(&text(r#"{"card": "12-34", "age": 34}"#)),
            Some(json!({"card": "x", "age": 34}))
        );
        assert_eq!(text(r#"["is\n12\u002d34"]"#), format!(r#"["is\n{MARKER}"]"#));
    }

    #[test]
    fn an_edit_of_the_text_reaches_the_structured_copy() {
        let structured = |text, data, edited| after(text, data, "/content/0/text", edited).1;
        assert_eq!(structured("a b", json!({"file": "a b"}), "a x"), json!({"file": "a x"}));
        assert_eq!(
            structured("Ann has pin 4711.", json!({"who": "Ann", "pin": 4711}), "Ann has pin x."),
            json!({"who": "Ann", "pin": MARKER})
        );
        assert_eq!(
            structured(
                r#"{"a": "1", "b": "2"}"#,
                json!({"a": "1", "b": "2"}),
                r#"{"a": "x", "b": "2"}"#
            ),
            json!({"a": "x", "b": "2"})
        );
        assert_eq!(structured(r#"{"a": "é"}"#, json!({"a": "é"}), "gone"), json!({"a": MARKER}));
    }

    #[test]
    fn an_edit_is_followed_into_a_word_and_out_of_one() {
        let text =
            |text, value: &str| after(text, json!({"a": value}), "/structuredContent/a", "-").0;
        assert_eq!(text("card_5500-1234.pdf", "5500-1234"), format!("card_{MARKER}.pdf"));
        assert_eq!(text("cvv123, not 91234", "123"), format!("cvv{MARKER}, not 91234"));
        assert_eq!(text("Ann's Annual", "Ann"), format!("{MARKER}'s Annual"));
        assert_eq!(text("姓名张三先生", "张三"), format!("姓名{MARKER}先生"));

        let data = || json!(["4711", "no0815"]);
        let structured = |text, edited| after(text, data(), "/content/0/text", edited).1;
        assert_eq!(structured("pin4711", "pinXXXX"), json!([MARKER, "no0815"]));
        assert_eq!(
            structured("pin4711or0815too", "pin[gone]or[gone]too"),
            json!([MARKER, format!("no{MARKER}")])
        );
    }
}
