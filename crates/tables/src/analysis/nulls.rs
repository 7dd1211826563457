//! How a null that some cell tests for spreads to the terms that are computed from it.

use super::{Partition, Set};
use crate::graph::{Graph, Id, Op, Test};
use crate::value::Value;

const MOST_DEPTH: usize = 8;

/// When a node is null because of such a null. Other causes, such as a division by zero, do not count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Nullness {
    Never,
    Maybe,
    Always,
}

/// The nullness of `node` while each term is in its one of `sets`.
pub(super) fn nullness(graph: &Graph, partition: &Partition, sets: &[Set], node: Id) -> Nullness {
    Spread { graph, partition, sets }.through(node, MOST_DEPTH)
}

struct Spread<'s> {
    graph: &'s Graph,
    partition: &'s Partition,
    sets: &'s [Set],
}

impl Spread<'_> {
    fn at(&self, id: Id, depth: usize) -> Nullness {
        match self.partition.term_of(id).filter(|&term| self.partition.terms[term].minds_null) {
            Some(term) if self.sets[term] == Set::one(0) => Nullness::Always,
            Some(term) if self.sets[term].has(0) => Nullness::Maybe,
            None if depth > 0 => self.through(id, depth - 1),
            _ => Nullness::Never,
        }
    }

    fn through(&self, id: Id, depth: usize) -> Nullness {
        let node = &self.graph[id];
        let count = |wanted| node.operands.iter().filter(|&&own| self.at(own, depth) == wanted).count();
        let is_spread = match node.op {
            Op::Compare(test, ref limit) => {
                test != Test::Equal || self.graph.passes_on_failure(node.operands[0], limit)
            }
            Op::And | Op::Or if self.graph.is_strict => {
                let mut unguarded = node.operands.iter().take_while(|&&own| !self.tests_for_null(own));
                unguarded.any(|&own| self.at(own, depth) != Nullness::Never)
            }
            Op::And | Op::Or => !node.operands.iter().any(|&own| self.tests_for_null(own)),
            // A list that stands for its item is null whenever it has none, or several.
            Op::Call(function) if function.name() == "(only)" => return Nullness::Maybe,
            Op::Order | Op::Not | Op::Compute(_) | Op::Call(_) | Op::Field(_) => true,
            _ => false,
        };
        let never = if is_spread { count(Nullness::Never) } else { node.operands.len() };
        if never == node.operands.len() {
            return Nullness::Never;
        }
        let always = count(Nullness::Always);
        let is_sure = match node.op {
            // Null equals null.
            Op::Order if always == 2 => return Nullness::Never,
            Op::Order => always == 1 && never == 1,
            Op::And | Op::Or if self.graph.is_strict => self.at(node.operands[0], depth) == Nullness::Always,
            Op::And | Op::Or => always == node.operands.len(),
            Op::Compute(_) | Op::Call(_) => false,
            _ => always > 0,
        };
        if is_sure { Nullness::Always } else { Nullness::Maybe }
    }

    fn tests_for_null(&self, id: Id) -> bool {
        match &self.graph[id].op {
            Op::Not => self.tests_for_null(self.graph[id].operands[0]),
            op => *op == Op::Compare(Test::Equal, Value::Null),
        }
    }
}
