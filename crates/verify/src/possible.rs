//! Which combinations some valid row can hold, found with few solver calls.

use std::collections::HashMap;

use fewest_logic::{Level, Solver};
use fewest_model::Space;
use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::rows::{Numbering, Rows};
use crate::rules::{Cell, Rules};

/// Witnesses, and likewise exclusions, are forgotten when they take this many bits.
const MOST_BITS: usize = 1 << 31;

/// With more witnesses than this, asking the solver is quicker than looking through them.
const MOST_WITNESSES: usize = 1 << 15;

/// Answers for the valid rows that have the `given` cells. Values go by their numbers.
pub(crate) struct Possible<'a> {
    rules: &'a Rules<'a>,
    numbering: &'a Numbering,
    solver: Solver,
    /// For each constrained parameter, its index in `components`.
    component_of: Vec<Option<usize>>,
    /// The values of parameters that constraints link. Each component is chosen independently of the others.
    components: Vec<FixedBitSet>,
    given: Vec<Cell>,
    /// The values that can occur at all.
    pub live: FixedBitSet,
    /// The valid rows that the solver has found.
    witnesses: Rows,
    /// For single values, others that are known to be impossible beside them.
    exclusions: HashMap<usize, FixedBitSet>,
    random: Xoshiro256PlusPlus,
}

impl<'a> Possible<'a> {
    /// Nothing is possible until [`Possible::assume`] is called.
    pub fn new(rules: &'a Rules, numbering: &'a Numbering, solver: Solver) -> Self {
        let members = linked_parameters(rules.space);
        let mut component_of = vec![None; rules.space.parameters.len()];
        for (component, parameters) in members.iter().enumerate() {
            parameters.iter().for_each(|&parameter| component_of[parameter] = Some(component));
        }
        let values = |parameters: &Vec<usize>| numbering.set(parameters.iter().flat_map(|&at| numbering.values_of(at)));
        Possible {
            rules,
            numbering,
            solver,
            component_of,
            components: members.iter().map(values).collect(),
            given: Vec::new(),
            live: numbering.set([]),
            witnesses: Rows::new(numbering),
            exclusions: HashMap::new(),
            random: Xoshiro256PlusPlus::seed_from_u64(0),
        }
    }

    /// Turns to the rows that have the `given` cells.
    pub fn assume(&mut self, given: Vec<Cell>) {
        self.given = given;
        self.witnesses = Rows::new(self.numbering);
        self.exclusions.clear();
        let mut live = self.numbering.set(0..self.numbering.len());
        let doubtful = live.clone();
        self.settle(&[], doubtful, &mut live);
        self.live = live;
    }

    /// Keeps those of the live `candidates` that a valid row can hold beside all the live `values`.
    ///
    /// The values must lie in distinct parameters, and `given` must name a class.
    pub fn keep_beside(&mut self, values: &[usize], candidates: &mut FixedBitSet) {
        let linked = values.iter().filter_map(|&value| Some((self.component_of[self.numbering.cell(value).0]?, value)));
        let linked = linked.sorted().collect_vec();
        if values.len() > 1 {
            for &(_, value) in &linked {
                let excluded = self.excluded_by(value);
                if values.iter().any(|&other| excluded[other]) {
                    return candidates.clear();
                }
                candidates.difference_with(excluded);
            }
        }
        for group in linked.chunk_by(|one, other| one.0 == other.0) {
            if candidates.is_clear() {
                return;
            }
            let part = group.iter().map(|member| member.1).collect_vec();
            let mut doubtful = candidates.clone();
            doubtful.intersect_with(&self.components[group[0].0]);
            self.settle(&part, doubtful, candidates);
        }
    }

    fn excluded_by(&mut self, value: usize) -> &FixedBitSet {
        if !self.exclusions.contains_key(&value) {
            if self.exclusions.len() * self.numbering.len() > MOST_BITS {
                self.exclusions.clear();
            }
            let excluded = self.ruled_out(&[value]);
            self.exclusions.insert(value, excluded);
        }
        &self.exclusions[&value]
    }

    /// Removes from `kept` the `doubtful` values that cannot stand beside `values`, or all if `values` cannot stand.
    fn settle(&mut self, values: &[usize], mut doubtful: FixedBitSet, kept: &mut FixedBitSet) {
        if self.witnesses.holding(values).is_clear() && !self.find_witness(values, &doubtful) {
            return kept.clear();
        }
        self.witnesses.strike(values, &mut doubtful);
        while !doubtful.is_clear() {
            // Each failure teaches the solver something, so it pays to propagate again after it.
            let mut impossible = self.ruled_out(values);
            impossible.intersect_with(&doubtful);
            doubtful.difference_with(&impossible);
            kept.difference_with(&impossible);
            while let Some(value) = doubtful.minimum() {
                let extended = [values, &[value]].concat();
                doubtful.remove(value);
                // Propagation is not symmetric, and often sees from the other end what it missed from this one.
                if values.iter().any(|&other| self.excluded_by(value)[other]) {
                    kept.remove(value);
                    continue;
                }
                if !self.find_witness(&extended, &doubtful) {
                    kept.remove(value);
                    break;
                }
                self.witnesses.strike(&extended, &mut doubtful);
            }
        }
    }

    fn fixed(&self, values: &[usize]) -> Vec<Cell> {
        self.given.iter().copied().chain(values.iter().map(|&value| self.numbering.cell(value))).collect()
    }

    fn ruled_out(&mut self, values: &[usize]) -> FixedBitSet {
        let Some(cells) = self.solver.ruled_out(&self.fixed(values)) else {
            return self.numbering.set(0..self.numbering.len());
        };
        let of_parameters = cells.into_iter().filter(|cell| cell.0 < self.component_of.len());
        self.numbering.set(of_parameters.map(|cell| self.numbering.number(cell)))
    }

    /// Records a valid row with `values`, if there is one. It takes many `wanted` values and is random otherwise,
    /// so that it answers other questions too.
    fn find_witness(&mut self, values: &[usize], wanted: &FixedBitSet) -> bool {
        let sizes = self.rules.domains.iter().map(|domain| domain.len() as Level);
        let mut row = sizes.map(|size| self.random.random_range(0..size)).collect_vec();
        let mut preferred =
            wanted.ones().map(|value| self.numbering.cell(value)).dedup_by(|a, b| a.0 == b.0).collect_vec();
        preferred.iter().for_each(|&(parameter, level)| row[parameter] = level);
        let fixed = self.fixed(values);
        if !self.rules.mend(&mut row, &fixed, &mut self.random) {
            preferred.extend(row.iter().copied().enumerate());
            if !self.solver.complete_preferring(&fixed, &preferred, &mut row) {
                return false;
            }
        }
        if self.witnesses.len() >= MOST_WITNESSES.min(MOST_BITS / self.numbering.len().max(1)) {
            self.witnesses = Rows::new(self.numbering);
        }
        let cells = row.into_iter().enumerate().take(self.component_of.len());
        self.witnesses.push(self.numbering.set(cells.map(|cell| self.numbering.number(cell))));
        true
    }
}

/// The sets of two or more parameters that constraints link, directly or through others.
fn linked_parameters(space: &Space) -> Vec<Vec<usize>> {
    let mut neighbours = vec![Vec::new(); space.parameters.len()];
    for conjunct in space.constraints.iter().flat_map(|constraint| constraint.condition.conjuncts()) {
        for (one, other) in conjunct.variables().into_iter().tuple_windows() {
            neighbours[one].push(other);
            neighbours[other].push(one);
        }
    }
    let mut components = Vec::new();
    for start in 0..neighbours.len() {
        let (mut members, mut pending) = (Vec::new(), vec![start]);
        while let Some(parameter) = pending.pop() {
            if !neighbours[parameter].is_empty() {
                members.push(parameter);
                pending.append(&mut neighbours[parameter]);
            }
        }
        components.extend((!members.is_empty()).then_some(members));
    }
    components
}
