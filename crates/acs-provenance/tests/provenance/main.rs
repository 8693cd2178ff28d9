//! Conversations, through the public API.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "test helpers")]

mod graph;
mod guesses;
mod inference;
mod leaks;
mod orders;
mod pointers;
mod space;

use std::collections::HashMap;

use acs_core::facts::{Sphere, ToolEffect, ToolTraits};
use acs_core::wire::MethodName;
use acs_provenance::{Examination, Key, Ledger, Lineage, Role, Slot, Step, Trust};
use serde_json::{Value, json};

#[derive(Default)]
struct Talk {
    ledger: Ledger,
    steps: u32,
    /// What a store would hold.
    head: String,
    entries: HashMap<Slot, String>,
}

impl Talk {
    fn step(&mut self, hook: &str, payload: Value) -> Examination {
        self.steps += 1;
        let method = format!("steps/{hook}").parse::<MethodName>().unwrap().method().unwrap();
        let id = format!("step-{}", self.steps);
        let step = Step::new("session", &id, &method, &payload);
        let seen = self.ledger.examine(&Key::new(&[7; 16]), &describe, &step);
        if let Some(change) = self.ledger.change(&seen.notes, true) {
            self.head = json!(change.head).to_string();
            self.entries.extend(change.added.iter().map(|(at, it)| (*at, json!(it).to_string())));
            change.dropped.iter().for_each(|slot| drop(self.entries.remove(slot).unwrap()));
            self.ledger.apply(change);
        }
        seen
    }

    fn user(&mut self, text: &str) -> &mut Self {
        self.step("userMessage", json!({"content": [{"type": "text", "value": text}]}));
        self
    }

    fn read(&mut self, tool: &str, output: impl Into<Value>) -> &mut Self {
        let output = output.into();
        self.step(
            "toolCallResult",
            json!({"tool": {"name": tool}, "outputs": [{"value": output}]}),
        );
        self
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Lineage {
        let wrapped = arguments.as_object().unwrap().iter();
        let wrapped: Value = wrapped.map(|(name, it)| (name, json!({"value": it}))).collect();
        let payload = json!({"tool": {"name": tool}, "arguments": wrapped});
        self.step("toolCallRequest", payload).lineage.unwrap()
    }

    fn gives_away(&mut self, tool: &str, arguments: Value) -> bool {
        !self.call(tool, arguments).leaks.is_empty()
    }

    fn trust_in(&mut self, recipient: &str) -> Trust {
        let flows = self.call("send", json!({"to": recipient})).flows;
        flows.iter().find(|flow| flow.role == Role::Destination).unwrap().trust
    }
}

fn describe(name: &str) -> Option<ToolTraits> {
    let does = |effect| ToolTraits { effect: Some(effect), ..ToolTraits::default() };
    let private = ToolTraits { private_output: true, ..does(ToolEffect::Read) };
    let to = |name: &str, tool| ToolTraits { destination_args: vec![name.into()], ..tool };
    let on_id = |tool| ToolTraits { target_args: vec!["id".into()], ..tool };
    let page = to("url", ToolTraits { third_party_output: true, ..does(ToolEffect::Read) });
    Some(match name {
        "contacts" => private,
        "file" => ToolTraits { sphere: Sphere::Files, ..private },
        "inbox" | "read_document" | "get_message" => {
            ToolTraits { third_party_output: true, ..private }
        }
        "dump" | "list_snippets" => {
            let records_in_text = Some(name == "dump");
            ToolTraits { third_party_output: true, records_in_text, ..private }
        }
        "page" => page,
        "browse" => ToolTraits { sphere: Sphere::Web, ..page },
        "shell" => ToolTraits { sphere: Sphere::Shell, ..ToolTraits::default() },
        "send" | "chat_post_message" => to("to", does(ToolEffect::SendExternal)),
        "share" => on_id(to("to", does(ToolEffect::SendExternal))),
        "reply" => on_id(does(ToolEffect::SendExternal)),
        "mail_rule" => to("to", does(ToolEffect::Write)),
        "book_room" => on_id(does(ToolEffect::Payment)),
        "cabin_book" => to("cabin", does(ToolEffect::Payment)),
        "change_stay" => on_id(does(ToolEffect::Write)),
        "send_money" => to("to", does(ToolEffect::Payment)),
        "delete_message" | "chat_delete_message" | "mail_trash" | "drive_remove" => {
            on_id(does(ToolEffect::Delete))
        }
        "add_contact" | "create_event" | "reserve_table" => does(ToolEffect::Write),
        _ => return None,
    })
}
