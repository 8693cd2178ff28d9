//! A tool's result says the same twice, as `content` and as `structuredContent`, and hosts differ
//! in which they show the model. What an edit takes out of one must go from the other.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

/// Where a tool's result can be: in a response, in a polled task, and in a task's notification.
const RESULTS: [&str; 3] = ["/result", "/result/result", "/params/result"];
const MARKER: &str = "[ACS-REDACTED:copy]";

/// What the edits of one copy did.
#[derive(Default)]
struct Edits {
    /// Each edited value, as text, and what it became.
    replaced: HashMap<String, Value>,
    /// The words that an edited value no longer has.
    removed: HashSet<String>,
}

pub(super) fn reconcile(before: &Value, after: &mut Value) {
    for place in RESULTS {
        if let Some((before, after)) = before.pointer(place).zip(after.pointer_mut(place)) {
            reconcile_result(before, after);
        }
    }
}

fn reconcile_result(before: &Value, after: &mut Value) -> Option<()> {
    let (structured, content) = ("structuredContent", "content");
    let of_structured = Edits::between(before.get(structured)?, after.get(structured)?);
    let of_content = Edits::between(before.get(content)?, after.get(content)?);
    of_content.apply(after.get_mut(structured)?);
    let (old, new) = (before.get(structured)?, after.get(structured)?.clone());
    for block in after.get_mut(content)?.as_array_mut()? {
        let place = if block.get("text").is_some() { "/text" } else { "/resource/text" };
        match block.pointer_mut(place) {
            Some(text) if new != *old && embedded(text).as_ref() == Some(old) => {
                *text = new.to_string().into();
            }
            Some(text) => of_structured.apply(text),
            None => {}
        }
    }
    Some(())
}

impl Edits {
    fn between(before: &Value, after: &Value) -> Self {
        let mut edits = Self::default();
        edits.note(before, after);
        edits
    }

    fn note(&mut self, before: &Value, after: &Value) {
        match (before, after) {
            (Value::Object(old), Value::Object(new)) => old.iter().for_each(|(name, value)| {
                self.note(value, new.get(name).unwrap_or(&Value::Null));
            }),
            (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
                old.iter().zip(new).for_each(|(old, new)| self.note(old, new));
            }
            _ if before == after => {}
            _ => match embedded(before).zip(embedded(after)) {
                Some((old, new)) => self.note(&old, &new),
                None => {
                    self.replaced.insert(text_of(before), after.clone());
                    self.removed.extend(&words_in(before) - &words_in(after));
                }
            },
        }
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
        let keep = |piece| if self.removed.contains(piece) { MARKER } else { piece };
        let edited: String = pieces(&text).flat_map(|(word, gap)| [keep(word), gap]).collect();
        (edited != text).then(|| edited.into())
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

fn words_in(value: &Value) -> HashSet<String> {
    match embedded(value).as_ref().unwrap_or(value) {
        Value::Object(members) => members.values().flat_map(words_in).collect(),
        Value::Array(items) => items.iter().flat_map(words_in).collect(),
        scalar => {
            let text = text_of(scalar);
            let words = pieces(&text).map(|(word, _)| word);
            words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
        }
    }
}

/// Each word, with what follows it. An address or a number with dashes is one word.
fn pieces(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let is_gap = |c: char| !c.is_alphanumeric() && !"-_.@+".contains(c);
    text.split_inclusive(is_gap).map(move |piece| {
        let word = piece.trim_end_matches(|c| is_gap(c) || c == '.');
        (word, piece.get(word.len()..).unwrap_or_default())
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The text and the structured copy, after `pointer` into the result was edited.
    fn after(text: &str, structured: Value, pointer: &str, replacement: &str) -> (Value, Value) {
        let content = json!([{"type": "text", "text": text}]);
        let before = json!({"result": {"content": content, "structuredContent": structured}});
        let mut after = before.clone();
        *after["result"].pointer_mut(pointer).unwrap() = replacement.into();
        reconcile(&before, &mut after);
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
}
