//! The store of terms, in which each distinct term stands once.

use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicU64, Ordering};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::node::{Conversion, Node};
use super::scalar::{Assignment, Scalar, Sort};
use crate::range::Range;

const USUAL_NODES: usize = 32;

/// A term of one [`Terms`]. Terms that were built alike are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(pub(super) u32);

/// Builds terms, simplifies them on the way, and holds them.
///
/// Operands need not be of one kind: a truth counts as 0 or 1, a number holds unless it is 0, and a whole number
/// beside a real becomes a real.
#[derive(Debug)]
pub struct Terms {
    nodes: IndexSet<Node, FxBuildHasher>,
    facts: Vec<Facts>,
    /// Tells this store from all others, so that a prover never takes remembered answers to the wrong one.
    pub(super) identity: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Bool,
    Int,
    Real,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Facts {
    pub range: Range,
    pub kind: Kind,
    /// A bit for each variable that the term mentions, shared by those that are 64 apart.
    pub variables: u64,
}

impl Default for Terms {
    fn default() -> Terms {
        static STORES: AtomicU64 = AtomicU64::new(1);
        Terms { nodes: IndexSet::default(), facts: Vec::new(), identity: STORES.fetch_add(1, Ordering::Relaxed) }
    }
}

impl Terms {
    /// How many terms there are, as a measure of memory.
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// The value of a term that is a constant.
    pub fn value(&self, term: Term) -> Option<Scalar> {
        if let Node::Constant(value) = *self.node(term.0) { Some(value) } else { None }
    }

    /// The kind of a term, with bounds that hold whatever its variables are.
    pub fn sort(&self, term: Term) -> Sort {
        let Facts { range, kind, .. } = self.facts(term.0);
        match kind {
            Kind::Bool => Sort::Bool,
            Kind::Int => Sort::Int { min: range.least, max: range.most },
            Kind::Real => Sort::Real,
        }
    }

    /// The value of a term when its variables have these values.
    pub fn evaluate(&self, term: Term, assignment: &Assignment) -> Scalar {
        let order = self.beneath(&[term]);
        let mut values = Vec::with_capacity(order.len());
        for &at in &order {
            let operand = |operand| values[order.partition_point(|&earlier| earlier < operand)];
            values.push(self.node(at).value(operand, |index, sort| assignment.get(index, sort)));
        }
        values[order.len() - 1]
    }

    /// The variables that the terms mention, each once.
    pub fn variables(&self, terms: &[Term]) -> Vec<(u32, Sort)> {
        let variable = |at| if let Node::Variable(index, sort) = *self.node(at) { Some((index, sort)) } else { None };
        self.beneath(terms).into_iter().filter_map(variable).collect()
    }

    /// The test and the two cases of each choice in the terms that is not within another.
    pub fn outer_choices(&self, terms: &[Term]) -> Vec<[Term; 3]> {
        let choice = |at| if let Node::Choose(a, b, c) = *self.node(at) { Some([a, b, c].map(Term)) } else { None };
        self.beneath_if(terms, |node| !matches!(node, Node::Choose(..))).into_iter().filter_map(choice).collect()
    }

    pub(super) fn node(&self, at: u32) -> &Node {
        &self.nodes[at as usize]
    }

    pub(super) fn facts(&self, at: u32) -> Facts {
        self.facts[at as usize]
    }

    /// The nodes that the terms are made of, operands first. Nothing recurses, so terms may be of any depth.
    pub(super) fn beneath(&self, terms: &[Term]) -> Vec<u32> {
        self.beneath_if(terms, |_| true)
    }

    /// As `beneath`, looking only into the nodes that are `open`.
    fn beneath_if(&self, terms: &[Term], is_open: impl Fn(&Node) -> bool) -> Vec<u32> {
        let (mut pending, mut order) = (BinaryHeap::with_capacity(USUAL_NODES), Vec::with_capacity(USUAL_NODES));
        pending.extend(terms.iter().map(|term| term.0));
        while let Some(at) = pending.pop() {
            if order.last() != Some(&at) {
                order.push(at);
                if is_open(self.node(at)) {
                    self.node(at).for_operands(|operand| pending.push(operand));
                }
            }
        }
        order.reverse();
        order
    }

    /// The term of a node, or the constant that it must be. None if its bounds do not fit.
    pub(super) fn try_add(&mut self, node: Node) -> Option<Term> {
        if let Some(at) = self.nodes.get_index_of(&node) {
            return Some(Term(at as u32));
        }
        let range = node.range(|at| self.facts(at).range, |at| self.facts(at).kind == Kind::Real)?;
        let kind = self.kind_of(&node);
        let mut variables = if let Node::Variable(index, _) = node { 1 << (index % 64) } else { 0 };
        node.for_operands(|at| variables |= self.facts(at).variables);
        if !matches!(node, Node::Constant(_)) {
            if variables == 0 {
                let operand = |at| self.value(Term(at)).expect("a term without variables is a constant");
                return Some(self.constant(node.value(operand, |_, _| unreachable!("it has no variables"))));
            }
            match (kind, range.single()) {
                (Kind::Bool, Some(place)) => return Some(self.constant(Scalar::Bool(place == 1))),
                (Kind::Int, Some(place)) => return Some(self.constant(Scalar::Int(place))),
                _ => {}
            }
        }
        self.facts.push(Facts { range, kind, variables });
        Some(Term(self.nodes.insert_full(node).0 as u32))
    }

    pub(super) fn add(&mut self, node: Node) -> Term {
        self.try_add(node).expect("only arithmetic can outgrow its operands")
    }

    fn kind_of(&self, node: &Node) -> Kind {
        let of_sort = |sort| match sort {
            Sort::Bool => Kind::Bool,
            Sort::Int { .. } => Kind::Int,
            Sort::Real => Kind::Real,
        };
        match *node {
            Node::Constant(value) => of_sort(value.sort()),
            Node::Variable(_, sort) => of_sort(sort),
            Node::Not(_) | Node::And(..) | Node::Less(..) | Node::Equal(..) => Kind::Bool,
            Node::Choose(_, like, _) | Node::Compute(_, like, _) => self.facts(like).kind,
            Node::Convert(Conversion::Double | Conversion::Single, _) => Kind::Real,
            Node::Sum(..) | Node::Bitwise(..) | Node::ShiftRight(..) | Node::Wrap(..) | Node::Convert(..) => Kind::Int,
        }
    }
}
