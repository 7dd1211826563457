//! Packs the obligations into as few tests as it can.

use std::cmp::Reverse;

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::analysis::{Answer, Cube, Region};
use crate::model::{Model, Test};
use crate::obligations::{Goal, Obligation, Owed, Target};
use crate::table::HitPolicy;
use crate::value::Value;

/// How many attempts to add an obligation to a test may be made in all, once there is a first suite.
const ATTEMPTS: usize = 60_000;

/// The most times that the obligations are packed.
const MOST_ROUNDS: usize = 300;

/// How many obligations in a row may fail to fit a test, for reasons that their cubes do not show, before it is closed.
const MOST_MISFITS: usize = 200;

/// Among more obligations than this, no largest set of incompatible ones is looked for.
const MOST_FOR_CLIQUES: usize = 10_000;

/// A suite, and what it is worth.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Generated {
    /// The tests, in the order of the first rule that each is for.
    pub tests: Vec<Test>,
    /// How many obligations they meet.
    pub covered: usize,
    /// No suite with fewer tests meets them all.
    pub lower_bound: usize,
    /// The rules that no valid inputs fire.
    pub impossible: Vec<Obligation>,
    /// What the suite does not meet, though it may be possible.
    pub undecided: Vec<Obligation>,
}

/// A test in the making.
struct Bin<'p> {
    targets: Vec<usize>,
    region: Region,
    avoided: Vec<&'p Cube>,
    /// The rule of each table that must be its only hit.
    sole_hits: Vec<(usize, usize)>,
    inputs: Value,
}

impl Model {
    /// The fewest tests that it finds for `goal`, with the outputs that the model gives. The result is always the same.
    pub fn generate(&self, goal: Goal) -> Generated {
        self.with_owed(goal, |mut owed| {
            let (inputs, lower_bound) = Packer { owed: &owed, attempts: 0 }.pack();
            let mut evaluator = self.evaluator();
            let mut is_met = vec![false; owed.targets.len()];
            let mut tests = Vec::new();
            let mut take = |inputs: Value, is_met: &mut [bool]| {
                let test = self.evaluate_with(&mut evaluator, inputs);
                let met = owed.met_by(&test, &mut evaluator).into_iter();
                if met.filter(|&target| !std::mem::replace(&mut is_met[target], true)).count() > 0 {
                    tests.push(test);
                }
            };
            inputs.into_iter().for_each(|inputs| take(inputs, &mut is_met));
            for (at, target) in owed.targets.iter().enumerate() {
                if !is_met[at] {
                    take(target.witness.clone(), &mut is_met);
                }
            }
            let covered = is_met.iter().filter(|&&is_met| is_met).count() + owed.settle(&tests);
            let unmet =
                owed.targets.iter().zip(is_met).filter(|own| !own.1).map(|own| owed.obligation(own.0)).collect_vec();
            let (lower_bound, undecided) = (lower_bound.min(tests.len()), [owed.undecided, unmet].concat());
            Generated { tests, covered, lower_bound, impossible: owed.impossible, undecided }
        })
    }
}

struct Packer<'p, 'm> {
    owed: &'p Owed<'m>,
    attempts: usize,
}

impl<'m> Packer<'_, 'm> {
    /// Culberson's iterated greedy: packing the contents of the tests again, test by test in any order, seldom takes
    /// more tests, and often fewer.
    fn pack(&mut self) -> (Vec<Value>, usize) {
        let targets = &self.owed.targets;
        if self.owed.model.tables().len() == 1
            && targets.iter().all(|own| own.limit.is_none() && self.sole_hit(own).is_some())
        {
            return (
                targets.iter().map(|target| target.witness.clone()).collect(),
                if self.has_repeats() { 1 } else { targets.len() },
            );
        }
        let narrowness = |&at: &usize| {
            let share = |(term, set): &(usize, _)| {
                f64::from(crate::analysis::Set::len(set))
                    / f64::from(self.owed.solver.partition.terms[*term].domain.len())
            };
            (targets[at].cube.0.iter().map(share).product::<f64>()).to_bits()
        };
        let order = (0..targets.len()).sorted_by_cached_key(narrowness).collect_vec();
        let lower_bound = self.lower_bound(&order);
        let mut best = self.first_fit(&order);
        let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
        let mut groups = best.iter().map(|bin| bin.targets.clone()).collect_vec();
        for round in 0..MOST_ROUNDS {
            if best.len() <= lower_bound || self.attempts > ATTEMPTS {
                break;
            }
            match round % 4 {
                0 => groups.reverse(),
                1 => groups.sort_by_key(Vec::len),
                _ => groups.shuffle(&mut random),
            }
            let bins = self.first_fit(&groups.concat());
            groups = bins.iter().map(|bin| bin.targets.clone()).collect();
            best = std::cmp::min_by_key(best, bins, Vec::len);
        }
        best.sort_by_key(|bin| bin.targets.iter().copied().min());
        self.round_out(&mut best);
        (best.into_iter().map(|bin| bin.inputs).collect(), lower_bound)
    }

    /// The table and rule, if no other rule of that table can fire with the target's.
    fn sole_hit(&self, target: &Target) -> Option<(usize, usize)> {
        let policy = self.owed.model.tables()[target.table].policy;
        (target.fires() && policy.is_single() && policy != HitPolicy::Any).then_some((target.table, target.rule))
    }

    /// Whether a test can evaluate a table more than once, and so fire rules that exclude each other.
    fn has_repeats(&self) -> bool {
        let model = self.owed.model;
        model.written_tables().count() < model.tables().len()
            || model.tables().iter().any(|table| model.graph[table.node].has_item)
    }

    /// The size of a set of obligations of which no two fit in one test.
    fn lower_bound(&self, order: &[usize]) -> usize {
        let targets = &self.owed.targets;
        if self.has_repeats() {
            return targets.len().min(1);
        }
        let sole_hits = targets.iter().filter_map(|target| self.sole_hit(target)).unique().counts_by(|hit| hit.0);
        let clash = |one: &Target, other: &Target| {
            let rivals = self
                .sole_hit(one)
                .zip(self.sole_hit(other))
                .is_some_and(|(own, theirs)| own.0 == theirs.0 && own.1 != theirs.1);
            rivals || !one.cube.meets(&other.cube)
        };
        let clique = |table: usize| {
            let mut clique: Vec<&Target> = Vec::new();
            for target in order.iter().map(|&at| &targets[at]).sorted_by_key(|target| Reverse(target.table == table)) {
                clique.extend(clique.iter().all(|member| clash(member, target)).then_some(target));
            }
            clique.len()
        };
        let starts = (0..self.owed.model.tables().len()).take(MOST_FOR_CLIQUES / targets.len().max(1));
        starts.map(clique).chain(sole_hits.into_values()).max().unwrap_or(targets.len().min(1))
    }

    /// Fills one test after the other with the earliest obligations that fit.
    fn first_fit(&mut self, order: &[usize]) -> Vec<Bin<'m>> {
        let mut places = vec![None; order.len()];
        order.iter().enumerate().for_each(|(place, &target)| places[target] = Some(place));
        let mut bins = Vec::new();
        for &first in order {
            if places[first].take().is_none() {
                continue;
            }
            let mut bin = self.bin(first);
            let candidates = self.candidates(&bin).into_iter().filter_map(|target| Some((places[target]?, target)));
            let mut since = self.attempts;
            for (_, target) in candidates.sorted_unstable() {
                if self.add(&mut bin, target) {
                    (places[target], since) = (None, self.attempts);
                } else if self.attempts - since > MOST_MISFITS {
                    break;
                }
            }
            bins.push(bin);
        }
        bins
    }

    fn candidates(&self, bin: &Bin) -> Vec<usize> {
        self.owed.sieve.candidates(|term| Some(bin.region.0[term].hull()))
    }

    fn avoided(&self, target: &Target) -> Vec<&'m Cube> {
        self.owed.solver.partition.frames[target.table].cubes(&target.avoided)
    }

    fn bin(&mut self, at: usize) -> Bin<'m> {
        self.attempts += 1;
        let target = &self.owed.targets[at];
        let region = self.owed.solver.partition.everything.within(&target.cube).expect("a target has a witness");
        let (avoided, sole_hits) = (self.avoided(target), self.sole_hit(target).into_iter().collect());
        Bin { targets: vec![at], region, avoided, sole_hits, inputs: target.witness.clone() }
    }

    fn add(&mut self, bin: &mut Bin<'m>, at: usize) -> bool {
        let target = &self.owed.targets[at];
        let sole_hit = self.sole_hit(target).filter(|hit| !bin.sole_hits.contains(hit));
        let has_rival = sole_hit.is_some_and(|(table, _)| bin.sole_hits.iter().any(|own| own.0 == table));
        let Some(region) = (!has_rival).then(|| bin.region.within(&target.cube)).flatten() else { return false };
        self.attempts += 1;
        let avoided = bin.avoided.iter().copied().chain(self.avoided(target));
        // Most misfits are hidden by one rule, which takes no search to see.
        if avoided.clone().any(|cube| region.lies_in(cube)) {
            return false;
        }
        let mut seen = FxHashSet::with_capacity_and_hasher(bin.avoided.len() + target.avoided.len(), FxBuildHasher);
        let avoided = avoided.filter(|&cube| region.meets(cube) && seen.insert(std::ptr::from_ref(cube))).collect_vec();
        let Answer::Found(inputs) = self.owed.solver.solve(&region, &avoided) else { return false };
        (bin.region, bin.avoided, bin.inputs) = (region, avoided, inputs);
        bin.targets.push(at);
        bin.sole_hits.extend(sole_hit);
        true
    }

    /// Steers each test out of the gaps and overlaps of the tables that it is not about, where that can be done.
    fn round_out(&mut self, bins: &mut [Bin<'m>]) {
        const TRIES: usize = 16;
        let (model, targets) = (self.owed.model, &self.owed.targets);
        let mut evaluator = model.evaluator();
        for bin in bins.iter_mut().filter(|_| model.tables().len() > 1) {
            for hit in model.evaluate_with(&mut evaluator, bin.inputs.clone()).hits {
                if hit.rules.is_empty() && model.tables()[hit.table].policy.is_single() {
                    let rules = self
                        .candidates(bin)
                        .into_iter()
                        .filter(|&at| targets[at].table == hit.table && targets[at].limit.is_none());
                    rules.take(TRIES).any(|target| self.add(bin, target));
                }
            }
        }
    }
}
