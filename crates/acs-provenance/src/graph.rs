//! The lineage graph. A label's trust is settled when it is first seen, from its parents', so no
//! walk is ever needed and a parent may be forgotten.

use std::collections::BTreeSet;

use acs_core::wire::{Origin, Provenance};
use serde::{Deserialize, Serialize};

use crate::labels::is_of_whole_context;
use crate::ledger::pool::Kind;
use crate::lineage::{Source, Trust};
use crate::print::{Of, Print};
use crate::step::{Examiner, Fault};
use crate::summary;

/// The most labels that are kept of one step. The rest are unknown, and so untrusted.
const MAX_NODES: usize = 512;
const MAX_PATH: usize = 8;

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Node {
    source: Source,
    /// Its origin, source and parents, to notice an id that comes again with others.
    facts: Print,
    pub(crate) trust: Trust,
    depth: u64,
    /// Its least trusted parent.
    via: Option<Print>,
    /// Where that line begins.
    root: Option<Source>,
    /// Private data in its lineage.
    pub(crate) private: Option<Source>,
}

/// What the Guardian itself knows of labelled data. A label can lower this and never raise it.
pub(crate) struct Known {
    pub(crate) trust: Trust,
    /// Whether it came from just where its label says, so that `trust` is all there is to know.
    pub(crate) is_of_channel: bool,
    pub(crate) is_private: bool,
    /// More that it was made from.
    pub(crate) parents: Vec<Print>,
}

impl Known {
    pub(crate) fn at_most(trust: Trust) -> Self {
        Self { trust, is_of_channel: false, is_private: false, parents: Vec::new() }
    }
}

impl Examiner<'_> {
    /// Adds a label to the graph.
    pub(crate) fn node(&mut self, label: &Provenance, known: Known) -> Node {
        let Provenance { provenance_id: id, origin, source_id, .. } = label;
        let source = Source::new(id, *origin, source_id.as_deref(), self.step.id);
        let parents = self.parents(label);
        let facts = [origin.to_string(), source_id.clone().unwrap_or_default()];
        let facts = [self.key.print(Of::Facts, &facts.each_ref().map(String::as_str))];
        let facts = self.key.join(Of::Facts, &[&facts[..], &parents].concat());
        let private = known.is_private.then(|| source.clone());
        let trust = self.by_origin(label, &known).min(known.trust);
        let mut node = Node { source, facts, trust, depth: 0, via: None, root: None, private };

        let print = self.label_print(id);
        match self.find_node(print).cloned() {
            // Data that is passed on keeps its label.
            Some(earlier) if earlier.facts == facts && known.parents.is_empty() => {
                node = Node { trust: earlier.trust.min(known.trust), ..earlier };
            }
            earlier => {
                let parents = parents.into_iter().chain(known.parents);
                parents.for_each(|parent| self.inherit(&mut node, parent, label));
                if let Some(earlier) = earlier {
                    self.faults.extend((earlier.facts != facts).then_some(Fault::IdReused));
                    node.trust = node.trust.min(earlier.trust);
                    node.private = node.private.or(earlier.private);
                }
            }
        }
        summary::count(&mut self.notes.summary, self.step.id, *origin, node.depth);
        self.keep(print, &node);
        node
    }

    /// The standard's defaults, except for tools that the deployment trusts.
    fn by_origin(&self, label: &Provenance, known: &Known) -> Trust {
        let is_derived = label.derived_from.as_ref().is_some_and(|parents| !parents.is_empty());
        let tool = || self.deployment.tool(label.source_id.as_deref()?);
        match label.origin {
            Origin::UserInput => Trust::User,
            Origin::System => Trust::Trusted,
            Origin::AgentGenerated if is_of_whole_context(label) => self.context_trust(),
            Origin::AgentGenerated if is_derived => Trust::User,
            _ if known.is_of_channel => known.trust,
            Origin::ToolOutput if tool().is_some_and(|tool| crate::step::vouches(&tool)) => {
                Trust::Trusted
            }
            _ => Trust::Untrusted,
        }
    }

    pub(crate) fn context_trust(&self) -> Trust {
        if self.notes.is_tainted() { Trust::Untrusted } else { Trust::Trusted }
    }

    /// A parent that is unknown is untrusted. In a cycle, the first label has one.
    fn inherit(&self, node: &mut Node, print: Print, label: &Provenance) {
        let Some(parent) = self.find_node(print) else {
            // The Guardian has seen the whole context for itself.
            if !is_of_whole_context(label) {
                node.trust = Trust::Untrusted;
            }
            return;
        };
        node.depth = node.depth.max(parent.depth + 1);
        node.private = node.private.take().or_else(|| parent.private.clone());
        let weakest = node.via.and_then(|via| self.find_node(via));
        if weakest.is_none_or(|weakest| parent.trust < weakest.trust) {
            node.via = Some(print);
            node.root = Some(parent.root.as_ref().unwrap_or(&parent.source).clone());
        }
        node.trust = node.trust.min(parent.trust);
    }

    fn keep(&mut self, print: Print, node: &Node) {
        let sheet = &mut self.notes.sheets[Kind::Labels];
        if let Some(at) = sheet.entry.prints.iter().position(|&kept| kept == print) {
            sheet.entry.nodes.get_mut(at).into_iter().for_each(|kept| kept.clone_from(node));
        } else if sheet.entry.nodes.len() < MAX_NODES {
            sheet.add(print);
            sheet.entry.nodes.push(node.clone());
        } else {
            sheet.is_overfull = true;
        }
    }

    /// Lets a later compaction find this step's labels.
    pub(crate) fn index_labels(&mut self) {
        let print = self.key.print(Of::Step, &[self.step.session, self.step.id]);
        let sheet = &mut self.notes.sheets[Kind::Labels];
        if !sheet.entry.nodes.is_empty() {
            sheet.add(print);
        }
    }

    /// What a summary of these steps is really made from, whatever its label says.
    pub(crate) fn compacted(&mut self, steps: &[&str], label: &Provenance) -> Known {
        let mut known = Known::at_most(Trust::User);
        for step in BTreeSet::from_iter(steps) {
            match self
                .ledger
                .find(Kind::Labels, self.key.print(Of::Step, &[self.step.session, step]))
            {
                Some(seen) => {
                    known.parents.extend(seen.entry.prints.iter().take(seen.entry.nodes.len()))
                }
                // It may be one whose data has no labels, such as a wrapped MCP message.
                None => known.trust = self.context_trust(),
            }
        }
        let declared = std::collections::HashSet::<_>::from_iter(self.parents(label));
        let omits_some = known.parents.iter().any(|parent| !declared.contains(parent));
        if omits_some && !is_of_whole_context(label) {
            self.faults.insert(Fault::CompactionLineage);
        }
        known
    }

    /// The line from a node's least trusted source to the node.
    pub(crate) fn path(&self, node: &Node) -> Vec<Source> {
        let line = std::iter::successors(Some(node), |node| self.find_node(node.via?));
        let mut path: Vec<_> = line.take(MAX_PATH).map(|node| node.source.clone()).collect();
        path.extend(node.root.clone().filter(|root| !path.contains(root)));
        path.reverse();
        path
    }

    fn parents(&self, label: &Provenance) -> Vec<Print> {
        let ids = BTreeSet::from_iter(label.derived_from.iter().flatten());
        ids.into_iter().map(|id| self.label_print(id)).collect()
    }

    /// Ids are unique only within a session, and a ledger may span several.
    fn label_print(&self, id: &str) -> Print {
        self.key.print(Of::Label, &[self.step.session, id])
    }

    fn find_node(&self, print: Print) -> Option<&Node> {
        let own = &self.notes.sheets[Kind::Labels];
        if own.has(print) {
            return own.entry.nodes.get(own.entry.prints.iter().position(|&kept| kept == print)?);
        }
        let seen = self.ledger.find(Kind::Labels, print)?;
        seen.entry.nodes.get(seen.position)
    }
}
