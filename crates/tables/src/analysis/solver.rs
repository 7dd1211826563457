//! Answers whether any inputs lie in a region and outside some cubes.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow::{Break, Continue};

use itertools::Itertools;
use rand::{RngExt, SeedableRng};

use super::partition::listed_values;
use super::realise::{Random, Realiser};
use super::{Cube, Flow, Partition, Region, Set, uncovered};
use crate::graph::Id;
use crate::model::Model;
use crate::value::Value;

/// The looks at cubes that all rules of a model may take together, and that each may take in any case.
const WORK_IN_ALL: u64 = 400_000_000;
const LEAST_WORK: u64 = 50_000;
const MOST_WORK: u64 = 20_000_000;

/// How many searches for inputs may fail before a question is given up.
const FAILURES_PER_QUESTION: u64 = 12;

/// Among more cubes than this, a few random points are tried before the region is divided.
const MANY_CUBES: usize = 12;
const PROBES: usize = 24;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Answer {
    Found(Value),
    Impossible,
    Undecided,
}

pub(crate) struct Solver<'m> {
    model: &'m Model,
    pub partition: &'m Partition,
    realiser: RefCell<Realiser<'m>>,
    /// The terms that are outputs of tables: the table, the column and the term, with later tables first.
    outputs: Vec<(usize, usize, usize)>,
    allowance: u64,
    work: Cell<u64>,
    /// Whether something that was passed over in the present question may have held an answer.
    has_doubt: Cell<bool>,
}

impl<'m> Solver<'m> {
    pub fn new(model: &'m Model, partition: &'m Partition) -> Solver<'m> {
        let source = |(term, node): (usize, Id)| model.graph.source(node).map(|(table, column)| (table, column, term));
        let outputs = partition.terms.iter().map(|term| term.node).enumerate().filter_map(source).sorted().rev();
        let rules: usize = model.tables().iter().map(|table| table.rules.len()).sum();
        Solver {
            model,
            partition,
            realiser: RefCell::new(Realiser::new(model, partition)),
            outputs: outputs.collect(),
            allowance: (WORK_IN_ALL / (rules as u64 + 1)).clamp(LEAST_WORK, MOST_WORK),
            work: Cell::new(0),
            has_doubt: Cell::new(false),
        }
    }

    /// The valid inputs that reach a table and that it allows.
    pub fn base(&self, table: usize) -> Option<Region> {
        self.partition.everything.within(&self.partition.frames[table].base)
    }

    pub fn solve(&self, region: &Region, avoided: &[&Cube]) -> Answer {
        self.work.set(self.allowance);
        self.has_doubt.set(false);
        match self.search(region, avoided, usize::MAX) {
            Break(Some(inputs)) => Answer::Found(inputs),
            Continue(()) if !self.has_doubt.get() => Answer::Impossible,
            _ => Answer::Undecided,
        }
    }

    /// Only tables before `settled` have yet to be given a rule.
    fn search(&self, region: &Region, avoided: &[&Cube], settled: usize) -> Flow<Value> {
        if let Some(hole) = (avoided.len() > MANY_CUBES).then(|| probe(region, avoided)).flatten() {
            self.trace(&hole, settled)?;
        }
        uncovered(region, avoided, &self.work, &mut |part| self.trace(part, settled))
    }

    /// Finds a way for the last table whose outputs the region restricts to give them, and so on back to the inputs.
    fn trace(&self, region: &Region, settled: usize) -> Flow<Value> {
        let is_restricted = |&&(table, _, term): &&(usize, usize, usize)| {
            table < settled && region.0[term] != self.partition.terms[term].classes.all()
        };
        let Some(&(index, ..)) = self.outputs.iter().find(is_restricted) else { return self.realise(region) };
        let wanted = self.outputs.iter().filter(is_restricted).filter(|own| own.0 == index).collect_vec();
        let (table, frame) = (&self.model.tables()[index], &self.partition.frames[index]);
        let giving = |region: &Region, output: &dyn Fn(usize) -> Option<Id>| {
            let mut region = region.clone();
            for &&(_, column, term) in &wanted {
                region.0[term] = self.given(term, &region.0[term], output(column))?;
            }
            Some(region)
        };
        if let Some(base) = region.within(&frame.base) {
            let shapes = frame.meeting(&base).collect_vec();
            self.work.set(self.work.get().saturating_sub(shapes.len() as u64));
            for &rule in shapes.iter().flat_map(|shape| &shape.rules) {
                let own = giving(&base, &|column| table.rules[rule].outputs[column]);
                if let Some(own) = own.and_then(|own| own.within(frame.cube(rule))) {
                    self.has_doubt.set(self.has_doubt.get() || !frame.is_exact);
                    self.search(&own, &frame.cubes(&frame.blockers(rule, &own)), index)?;
                }
            }
            if let Some(own) = giving(&base, &|column| table.outputs[column].default) {
                self.search(&own, &shapes.iter().map(|shape| &shape.cube).collect_vec(), index)?;
            }
        }
        giving(region, &|_| None).map_or(Continue(()), |own| self.search(&own, &[&frame.reached], index))
    }

    /// What is still asked of a term that must be in `set` and is the value of `output`: nothing, if that is a constant.
    fn given(&self, term: usize, set: &Set, output: Option<Id>) -> Option<Set> {
        let term = &self.partition.terms[term];
        let fits = |value: &Value| term.classes.class_of(value).is_some_and(|class| set.has(class));
        let Some(output) = output else { return fits(&Value::Null).then(|| term.classes.all()) };
        match listed_values(&self.model.graph, output, 2) {
            Some(values) if !(values.iter().any(fits) || term.minds_null && values.len() > 1) => None,
            _ if self.model.graph.value(output).is_some() => Some(term.classes.all()),
            _ if term.minds_null => Some(set.clone()),
            _ => Some(set.without(&Set::one(0))).filter(|set| !set.is_empty()),
        }
    }

    fn realise(&self, region: &Region) -> Flow<Value> {
        match self.realiser.borrow_mut().realise(region) {
            Answer::Found(inputs) => return Break(Some(inputs)),
            Answer::Impossible => self.work.set(self.work.get().saturating_sub(self.allowance / 1000)),
            Answer::Undecided => {
                self.has_doubt.set(true);
                self.work.set(self.work.get().saturating_sub(self.allowance / FAILURES_PER_QUESTION));
            }
        }
        Continue(())
    }
}

/// A box outside all cubes around a random point, which is soon found unless they cover nearly everything.
fn probe(region: &Region, cubes: &[&Cube]) -> Option<Region> {
    let mut random = Random::seed_from_u64(0);
    let mut points = std::iter::repeat_with(|| {
        // Holes are likeliest at the edges, which fewer cubes reach.
        let index = |set: &Set, random: &mut Random| match random.random_range(0..3u32) {
            0 => 0,
            1 => set.len().saturating_sub(1),
            _ => random.random_range(0..set.len().max(1)),
        };
        region.0.iter().map(|set| set.nth(index(set, &mut random)).unwrap_or(0)).collect_vec()
    })
    .take(PROBES);
    let outside = |point: &[u32], cube: &Cube| cube.0.iter().position(|(term, set)| !set.has(point[*term]));
    let point = points.find(|point| cubes.iter().all(|cube| outside(point, cube).is_some()))?;
    let mut hole = region.clone();
    for cube in cubes {
        if hole.meets(cube) {
            let (term, set) = &cube.0[outside(&point, cube)?];
            hole.0[*term] = hole.0[*term].without(set);
        }
    }
    Some(hole)
}
