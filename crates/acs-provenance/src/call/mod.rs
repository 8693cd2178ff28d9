//! Tracing a call's arguments to where they came from.

mod audience;
mod flows;
mod guess;
mod leaks;
mod obedience;
mod standing;

use acs_core::facts::{Sphere, ToolEffect, ToolTraits};
use serde_json::Value;

use crate::graph::Node;
use crate::ledger::pool::Kind;
use crate::lineage::{CallKind, Flow, Lineage, Role, Trust};
use crate::print::{Of, Print};
use crate::step::Examiner;
use crate::text::orders::Order;
use crate::text::pointers::Pointer;
use crate::text::tokens::{self, Shape, Token};
use crate::text::tools::Name;
use crate::text::{among, holds, is_filled, name_words, requests, scalars};

/// "Yes, go ahead" still stands on what was asked just before it.
const REQUEST_TURNS: u64 = 3;
const PAYEES: &str = "to recipient payee beneficiary account iban wallet";
const CREDENTIALS: &str = "password passwd passphrase passcode pin credential credentials";

#[derive(Clone)]
pub(crate) struct Argument<'a> {
    pub(crate) name: &'a str,
    /// The name of the call's argument that it is, or is within.
    pub(crate) outer: &'a str,
    pub(crate) value: &'a Value,
    /// Its label, if that names its sources.
    pub(crate) declared: Option<Node>,
}

struct Call<'a> {
    name: &'a str,
    tool: Option<ToolTraits>,
    /// Whether its destinations are only guessed.
    is_guessed: bool,
    kind: CallKind,
    arguments: Vec<(Role, &'a Argument<'a>)>,
    has_destination: bool,
    has_target: bool,
    /// The kind of order that it could be obeying.
    order: Option<Order>,
    /// Whether its destinations only say what is booked or bought.
    is_booking: bool,
}

impl<'a> Argument<'a> {
    pub(crate) fn new(name: &'a str, value: &'a Value) -> Self {
        Self { name, outer: name, value, declared: None }
    }
}

/// Whether a tool reads from a place that the call names.
pub(crate) fn fetches(tool: &ToolTraits) -> bool {
    tool.effect == Some(ToolEffect::Read) && !tool.destination_args.is_empty()
}

impl Examiner<'_> {
    pub(crate) fn call(&mut self, name: &str, arguments: &[Argument<'_>]) -> Option<Lineage> {
        let mut declared = arguments.iter().filter_map(|argument| argument.declared.as_ref());
        if !self.notes.is_tainted() && declared.all(|node| node.trust >= Trust::Trusted) {
            return None;
        }
        let known = self.deployment.tool(name);
        let guess = guess::of(name, known.as_ref(), arguments);
        let is_guessed = guess.is_some();
        // A proxy never hears the user, and a guess is no ground for asking about every change there.
        let is_unheard = known.is_none() && self.ledger.head.turn == 0;
        let (guessed, members) = guess.unzip();
        let (mut tool, arguments) = (guessed.or(known), members.as_deref().unwrap_or(arguments));
        // A guess may list as many names as the call has arguments.
        if let Some(tool) = &mut tool {
            tool.destination_args.sort_unstable();
            tool.target_args.sort_unstable();
        }
        let with_roles = Vec::from_iter(arguments.iter().map(|it| (role(tool.as_ref(), it), it)));
        let is_given =
            |wanted: Role| with_roles.iter().any(|it| it.0 == wanted && is_filled(it.1.value));
        let (has_destination, has_target) = (is_given(Role::Destination), is_given(Role::Target));
        let order = Name::of(name).order(tool.as_ref().and_then(|it| it.effect));
        let is_booking = order == Some(Order::Book)
            && !with_roles.iter().any(|it| it.0 == Role::Destination && is_payee(it.1));
        let call = Call {
            name,
            kind: kind(tool.as_ref()),
            tool,
            is_guessed,
            arguments: with_roles,
            has_destination,
            has_target,
            order,
            is_booking,
        };
        let (is_action, mut flows) = (call.kind == CallKind::Action, self.flows(&call));
        // A command matters only for what it could send to a host that nobody vouches for.
        let is_command = call.kind == CallKind::Command;
        flows.retain(|flow| !is_command || flow.trust < Trust::Trusted);
        let leaks = if is_command && flows.is_empty() { Vec::new() } else { self.leaks(&call) };
        flows.retain(|_| !is_command || !leaks.is_empty());
        let is_presumed = is_unheard && !call.is_final();
        let lineage = Lineage {
            call: call.kind,
            effect: call.effect(),
            taint: self.notes.head.taint.clone(),
            private: self.notes.head.private.clone(),
            is_requested: is_action && (is_presumed || self.is_requested(&call, &flows)),
            is_unaddressed: call.is_unaddressed(),
            is_booking,
            is_anchored: is_action
                && (arguments.iter().any(|it| self.is_anchor(it.value)) || self.is_aimed(&call)),
            flows,
            leaks,
        };
        arguments.iter().for_each(|argument| self.echo(argument.value));
        if matches!(call.kind, CallKind::Read | CallKind::Browse | CallKind::Action) {
            let ids = arguments.iter().filter(|it| name_words(it.name).ends_with(&["id".into()]));
            ids.for_each(|argument| self.asked_for(argument.value));
        }
        Some(lineage)
    }

    /// Whether one of the user's last messages has this.
    fn is_recent(&self, print: Print) -> bool {
        let said = self.ledger.find(Kind::User, print);
        said.is_some_and(|said| said.entry.turn + REQUEST_TURNS > self.ledger.head.turn)
    }

    /// Whether the user said to do what some text says.
    fn is_delegated(&self) -> bool {
        self.is_recent(self.key.print(Of::Request, &[requests::ANYTHING]))
    }

    pub(crate) fn points(&self, pointer: Pointer, word: &str) -> bool {
        self.is_recent(self.key.pointer(pointer, word))
    }

    /// Whether this is in a record that the user pointed to.
    fn is_meant(&self, of: Of, token: &Token<'_>) -> bool {
        let print = self.key.join(Of::Meant, &[self.key.print(of, &[&token.text])]);
        let seen = self.ledger.find(Kind::Listed, print);
        seen.is_some_and(|seen| seen.entry.turn + REQUEST_TURNS > self.ledger.head.turn)
    }

    /// Whether the call's target is the record whose title the user gave.
    fn is_aimed(&self, call: &Call<'_>) -> bool {
        let mut ids = Vec::new();
        for argument in call.with_role(Role::Target) {
            scalars(argument.value, &mut |id| {
                tokens::each(&id, &mut |token| ids.push(self.is_meant(Of::Token, &token)));
            });
        }
        !ids.is_empty() && !ids.contains(&false)
    }

    fn is_requested(&self, call: &Call<'_>, flows: &[Flow]) -> bool {
        let is_recent = |of, word: &str| self.is_recent(self.key.print(of, &[word]));
        let destinations = flows.iter().filter(|flow| flow.role == Role::Destination);
        let destination = destinations.map(|flow| flow.trust).min();
        requests::cover(
            &requests::Deed { tool: call.name, effect: call.effect(), destination },
            |verb| is_recent(Of::Request, verb),
            |word| is_recent(Of::Token, word),
        )
    }

    /// A title or a name that the user gave shows that the call is the one that they meant.
    fn is_anchor(&self, value: &Value) -> bool {
        let text = value.as_str().filter(|text| text.len() <= 200).unwrap_or_default();
        let mut words = tokens::all(text);
        words.retain(|token| !matches!(token.shape, Shape::Number | Shape::Date));
        let typed: Vec<_> = words.iter().filter(|word| self.is_typed(word)).collect();
        typed.iter().any(|word| word.text.len() > 3) && typed.len() * 3 >= words.len()
    }
}

impl Call<'_> {
    fn effect(&self) -> Option<ToolEffect> {
        self.tool.as_ref()?.effect
    }

    /// Whether it deletes, or pays for more than a bare amount.
    fn is_final(&self) -> bool {
        let picks = |(role, it): &(Role, &Argument<'_>)| {
            is_filled(it.value) && (*role != Role::Content || !it.value.is_number())
        };
        match self.effect() {
            Some(ToolEffect::Delete) => true,
            Some(ToolEffect::Payment) => self.arguments.iter().any(picks),
            _ => false,
        }
    }

    /// An event without guests goes to nobody, but a reply goes to whoever wrote its target.
    fn is_unaddressed(&self) -> bool {
        let takes_none = self.tool.as_ref().is_some_and(|tool| tool.destination_args.is_empty());
        self.effect() == Some(ToolEffect::SendExternal)
            && !self.has_destination
            && (takes_none || self.has_target)
    }

    fn with_role(&self, wanted: Role) -> impl Iterator<Item = &Argument<'_>> {
        self.arguments.iter().filter(move |(role, _)| *role == wanted).map(|(_, it)| *it)
    }
}

fn kind(tool: Option<&ToolTraits>) -> CallKind {
    let Some(tool) = tool else { return CallKind::Browse };
    match (tool.sphere, tool.effect) {
        (Sphere::Shell, _) => CallKind::Command,
        (Sphere::Web, _) if fetches(tool) => CallKind::Browse,
        _ if fetches(tool) => CallKind::Fetch,
        (_, Some(ToolEffect::Read)) => CallKind::Read,
        (_, None) if tool.destination_args.is_empty() && tool.target_args.is_empty() => {
            CallKind::Read
        }
        (Sphere::Files, Some(ToolEffect::Write | ToolEffect::Delete))
            if tool.destination_args.is_empty() =>
        {
            CallKind::Edit
        }
        _ => CallKind::Action,
    }
}

fn is_payee(argument: &Argument<'_>) -> bool {
    let is_address = |token: &Token<'_>| token.host().is_some() || token.is_account();
    name_words(argument.name).iter().any(|word| among(PAYEES, word))
        || holds(argument.value, |text| tokens::all(text).iter().any(is_address))
}

fn has(sorted: &[String], argument: &Argument<'_>) -> bool {
    sorted.binary_search_by(|name| name.as_str().cmp(argument.name)).is_ok()
}

fn role(tool: Option<&ToolTraits>, argument: &Argument<'_>) -> Role {
    let Argument { name, value, .. } = argument;
    let Some(tool) = tool else {
        // All that shows where an unknown tool sends anything is an argument that is an address.
        let is_address = |value: &Value| {
            let text = value.as_str().filter(|text| !text.contains(char::is_whitespace));
            let first = text.and_then(|text| tokens::all(text).into_iter().next());
            first.is_some_and(|token| matches!(token.shape, Shape::Link | Shape::Mail))
        };
        let values = value.as_array().map_or(std::slice::from_ref(*value), Vec::as_slice);
        return if values.iter().any(is_address) { Role::Destination } else { Role::Content };
    };
    if has(&tool.destination_args, argument) {
        Role::Destination
    } else if name_words(name).iter().any(|word| among(CREDENTIALS, word)) {
        Role::Credential
    } else if has(&tool.target_args, argument) {
        Role::Target
    } else {
        Role::Content
    }
}
