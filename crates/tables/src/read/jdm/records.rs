//! How the records of nodes are built and laid over each other.

use itertools::Itertools;

use crate::graph::{Graph, INPUTS, Id, Op, Test};
use crate::value::{Name, Value};

/// What a node gives. A null that it states deletes what lies below, which an empty cell does not.
#[derive(Clone)]
pub(super) struct Patch {
    pub value: Id,
    /// Dotted paths, each with a node that is null just if a null is stated there. The empty path is the whole value.
    pub nulls: Vec<(String, Id)>,
}

impl Patch {
    pub fn of(value: Id) -> Patch {
        Patch { value, nulls: Vec::new() }
    }

    /// The same, moved to a dotted path.
    pub fn at(self, graph: &mut Graph, path: &str) -> Patch {
        let moved = |(own, witness): (String, Id)| (format!("{path}.{own}").trim_end_matches('.').to_owned(), witness);
        Patch { value: nested(graph, vec![(path, self.value)]), nulls: self.nulls.into_iter().map(moved).collect() }
    }

    pub fn over(&self, graph: &mut Graph, mut below: Id) -> Id {
        for (path, witness) in self.nulls.iter().filter(|own| !own.0.is_empty()) {
            below = graph.add(Op::Erase(path.split('.').map(Name::from).collect()), &[below, *witness]);
        }
        graph.merge(below, self.value)
    }
}

/// Whether an expression may give null as a value.
pub(super) fn may_be_null(graph: &Graph, id: Id) -> bool {
    match &graph[id].op {
        Op::Const(value) => *value == Value::Null,
        Op::List | Op::Record(_) | Op::Loop(_) => false,
        Op::If => graph[id].operands[1..].iter().any(|&own| graph[own].op == Op::If || may_be_null(graph, own)),
        _ => !graph.fails_as_null(id),
    }
}

/// Merges what arrives, each above those before it and under its conditions. Also gives those under which anything does.
pub(super) fn joined(graph: &mut Graph, mut arrivals: Vec<(Patch, Vec<Id>)>) -> (Id, Vec<Id>) {
    let shared = arrivals
        .iter()
        .rev()
        .map(|own| own.1.clone())
        .reduce(|all, own| all.into_iter().filter(|id| own.contains(id)).collect());
    let (mut guard, mut ways, mut merged) = (shared.unwrap_or_default(), Vec::new(), None);
    let always = graph.constant(true);
    arrivals.iter_mut().for_each(|own| own.1.retain(|condition| *condition != always && !guard.contains(condition)));
    if arrivals.len() > 1 && are_cases(graph, &arrivals.iter().map(|own| &own.1[..]).collect_vec()) {
        // As a choice, what passes through all branches alike is still seen to be the same input.
        let chosen = arrivals[1..].iter().fold(arrivals[0].0.value, |otherwise, (patch, own)| {
            let way = graph.join(Op::And, own);
            graph.add(Op::If, &[way, patch.value, otherwise])
        });
        return (chosen, guard);
    }
    for (mut patch, own) in arrivals {
        let way = graph.join(Op::And, &own);
        if !own.is_empty() {
            let (null, stands) = (graph.constant(Value::Null), graph.constant(true));
            patch.value = graph.add(Op::If, &[way, patch.value, null]);
            patch.nulls.iter_mut().for_each(|own| own.1 = graph.add(Op::If, &[way, own.1, stands]));
        }
        ways.push(way);
        merged = Some(merged.map_or(patch.value, |below| patch.over(graph, below)));
    }
    if !ways.is_empty() && ways.iter().all(|&way| graph.value(way).is_none()) {
        // A branch whose condition fails must not keep the others from counting.
        let is_taken = |&way: &Id| graph.add(Op::Compare(Test::Equal, true.into()), &[way]);
        let taken = ways.iter().rev().map(is_taken).collect_vec();
        guard.push(graph.join(Op::Or, &taken));
    }
    (merged.unwrap_or(INPUTS), guard)
}

/// Whether just one of these lists of conditions holds for any input, as with the branches of a switch that has a default.
fn are_cases(graph: &mut Graph, ways: &[&[Id]]) -> bool {
    let Some(condition) = ways.iter().filter_map(|way| way.first().copied()).min() else { return ways.len() == 1 };
    let sides = [condition, graph.otherwise(condition)];
    let sides = sides.map(|side| ways.iter().filter_map(|way| way.strip_prefix(&[side])).collect_vec());
    sides[0].len() + sides[1].len() == ways.len() && sides.iter().all(|side| are_cases(graph, side))
}

/// A record with a value at each dotted path.
pub(super) fn nested(graph: &mut Graph, fields: Vec<(&str, Id)>) -> Id {
    let heads = fields.iter().map(|field| field.0.split('.').next().unwrap_or_default()).unique().collect_vec();
    let member = |head: &str| {
        let inner = fields
            .iter()
            .filter_map(|field| Some((field.0.strip_prefix(head)?.strip_prefix('.')?, field.1)))
            .collect_vec();
        let whole = fields.iter().rfind(|field| field.0 == head).filter(|_| inner.is_empty());
        (Name::from(head), whole.map_or_else(|| nested(graph, inner), |field| field.1))
    };
    let members = heads.into_iter().map(member).collect();
    graph.record(members)
}
