//! The nodes that are yet to be expanded, in the order of their turns.
//!
//! A search for a witness takes those first that show something new: a value that their variable has not had in these
//! active states. Such nodes grow in number with the sum of the variables' ranges, where all nodes grow with their product.
//! Among them it prefers those that the diagram has near what is sought.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::code::OpaqueId;
use crate::interpreter::Configuration;
use crate::machine::TransitionId;
use crate::value::Value;

/// One turn in so many goes to a node that shows nothing new, as a counter makes new ones without end.
const TURNS: usize = 4;

/// A transition nearer to what is sought is worth so many values that came before.
const VALUES_PER_TRANSITION: usize = 3;

/// The values that a variable has had.
type Values = FxHashSet<Value>;

/// A node that is yet to be expanded.
pub(super) struct Open {
    pub node: u32,
    pub configuration: Configuration,
    pub last: Option<TransitionId>,
    pub guess: Option<OpaqueId>,
}

/// Breadth first, unless it has `distances`.
#[derive(Default)]
pub(super) struct Frontier<'a> {
    /// For each state of the machine, how many transitions lie between it and what is sought.
    distances: Option<&'a [usize]>,
    /// By that distance and how many values came before the new one, and then by age.
    news: BTreeMap<(usize, u32), Open>,
    others: VecDeque<Open>,
    /// By the active states, and then for each variable.
    seen: FxHashMap<SmallVec<[u32; 4]>, Vec<Values>>,
    turn: usize,
}

impl<'a> Frontier<'a> {
    pub fn new(root: Open, distances: Option<&'a [usize]>) -> Frontier<'a> {
        Frontier { distances, others: [root].into(), ..Frontier::default() }
    }

    /// `key` is the part of the node's configuration that tells it from others.
    pub fn push(&mut self, open: Open, key: &Configuration) {
        let distance = self.distances.and_then(|all| key.active().map(|state| all[state]).min());
        match distance.and_then(|distance| Some(VALUES_PER_TRANSITION * distance + self.note(key)?)) {
            Some(rank) => _ = self.news.insert((rank, open.node), open),
            None => self.others.push_back(open),
        }
    }

    pub fn pop(&mut self) -> Option<Open> {
        self.turn += 1;
        let is_others = self.news.is_empty() || self.turn.is_multiple_of(TURNS) && !self.others.is_empty();
        if is_others { self.others.pop_front() } else { self.news.pop_first().map(|own| own.1) }
    }

    /// If any variable has a new value, the fewest that such a one had before.
    fn note(&mut self, key: &Configuration) -> Option<usize> {
        let seen = self.seen.entry(key.active.clone()).or_insert_with(|| vec![Values::default(); key.variables.len()]);
        let note = |(seen, value): (&mut Values, &Value)| seen.insert(value.clone()).then(|| seen.len() - 1);
        seen.iter_mut().zip(&*key.variables).filter_map(note).min()
    }
}
