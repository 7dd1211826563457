//! Finds the clauses that a changed cell broke, without looking at most of those that mention it.
//!
//! Clauses that came from expanding a formula share most of their terms. So each cell's clauses are stored as a tree of
//! their other terms, the most common first, and one satisfied term skips every clause below it.

use std::cmp::Reverse;

use fewest_logic::Level;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Rules, Term};

/// Deeper levels would repeat a long clause once for each of its terms.
const MOST_DEPTH: usize = 12;
const NO_CLAUSE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct Node {
    term: Term,
    /// The first node after those below this one.
    skip: u32,
    /// The clause whose path ends here.
    clause: u32,
}

/// The clauses that one cell does not satisfy: a tree, in preorder.
#[derive(Clone, Debug, Default)]
pub struct Threats(Vec<Node>);

/// The threats of each literal. Reorders the terms of each clause.
pub fn index(rules: &mut Rules) -> Vec<Threats> {
    let mut uses: FxHashMap<Term, u32> = FxHashMap::default();
    rules.terms.iter().for_each(|&term| *uses.entry(term).or_default() += 1);
    for (&start, &end) in rules.clause_starts.iter().tuple_windows() {
        rules.terms[start..end].sort_by_cached_key(|term| (Reverse(uses[term]), *term));
    }
    let mut clauses_of = vec![Vec::new(); rules.shape.literals()];
    for clause in (0..rules.clause_starts.len() as u32 - 1).sorted_by_key(|&clause| rules.clause(clause)) {
        for &term in rules.clause(clause) {
            let literals = rules.shape.literals_of(term.column as usize).zip(0..);
            literals
                .filter(|&(_, level)| !rules.accepts(term, level))
                .for_each(|(literal, _)| clauses_of[literal].push(clause));
        }
    }
    clauses_of
        .iter()
        .enumerate()
        .map(|(literal, clauses)| Threats::new(rules, rules.shape.cell(literal).column(), clauses))
        .collect()
}

impl Threats {
    /// `clauses` come in the order of their terms, so that those with the same start are neighbours.
    fn new(rules: &Rules, column: usize, clauses: &[u32]) -> Threats {
        let (mut nodes, mut path): (Vec<Node>, Vec<usize>) = (Vec::new(), Vec::new());
        let mut terms = Vec::new();
        for &clause in clauses {
            terms.clear();
            terms.extend(rules.clause(clause).iter().filter(|term| term.column as usize != column).take(MOST_DEPTH));
            terms.extend(terms.is_empty().then_some(Term::FALSE));
            // The last node is always new, as it names the clause.
            let shared = path
                .iter()
                .zip(&terms[..terms.len() - 1])
                .take_while(|&(&node, &term)| nodes[node].term == term)
                .count();
            let end = nodes.len() as u32;
            path.drain(shared..).for_each(|node| nodes[node].skip = end);
            for (depth, &term) in terms.iter().enumerate().skip(shared) {
                path.push(nodes.len());
                nodes.push(Node { term, skip: 0, clause: if depth + 1 == terms.len() { clause } else { NO_CLAUSE } });
            }
        }
        let end = nodes.len() as u32;
        path.into_iter().for_each(|node| nodes[node].skip = end);
        Threats(nodes)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The next clause, from the node `next` on, that `row` breaks. The row may change between calls.
    #[inline]
    pub fn next_broken(&self, rules: &Rules, row: &[Level], next: &mut usize, work: &mut u64) -> Option<u32> {
        while let Some(node) = self.0.get(*next) {
            *work += 2;
            if rules.satisfies(row, node.term) {
                *next = node.skip as usize;
                continue;
            }
            *next += 1;
            if node.clause != NO_CLAUSE && !rules.clause(node.clause).iter().any(|&term| rules.satisfies(row, term)) {
                return Some(node.clause);
            }
        }
        None
    }
}
