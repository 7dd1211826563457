//! Lengthens a test by a small symbolic search from where it stands.
//!
//! A search from the start gets only a few steps deep where payloads multiply the states. Many small searches, each to
//! some near thing that is left, get through a machine of any depth, and in few tests.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};

use itertools::Itertools;

use crate::goal::Obligation;
use crate::interpreter::Interpreter;
use crate::machine::{Machine, StateId};
use crate::suite::Test;
use crate::survey::FIRST_ROUND;
use crate::tree::{Bounds, Scope, Tree};

/// No test is lengthened beyond so many steps.
const LONGEST: usize = 2000;

/// After so many searches in a row have found nothing, no more are made.
const PATIENCE: usize = 8;

/// Setting up a search takes about as long as a symbolic state for each so many transitions.
const TRANSITIONS_PER_STATE: usize = 16;

pub(crate) struct Onward<'m> {
    /// Each search borrows it, as it takes long to make.
    interpreter: Option<Interpreter<'m>>,
    scope: Scope,
    /// For each state, those from which a transition leads to it or into it.
    sources: Vec<Vec<StateId>>,
    /// The symbolic states that all searches together may still take.
    allowance: usize,
    failures: usize,
}

impl<'m> Onward<'m> {
    pub fn new(machine: &'m Machine, allowance: usize) -> Onward<'m> {
        let interpreter = Interpreter::new(machine);
        let scope = Scope::new(interpreter.deciding_variables(true), Bounds { states: FIRST_ROUND, steps: usize::MAX });
        let scope = Scope { withheld: machine.own_events.iter().cloned().collect(), is_modest: true, ..scope };
        let mut sources = vec![Vec::new(); machine.states.len()];
        for own in &machine.transitions {
            let around = own.targets.iter().flat_map(|&target| machine.lineage(target));
            around.for_each(|state| sources[state].push(own.source));
        }
        Onward { interpreter: Some(interpreter), scope, sources, allowance, failures: 0 }
    }

    pub fn has_given_up(&self) -> bool {
        self.allowance == 0 || self.failures >= PATIENCE
    }

    /// Adds steps for as long as they meet any of `sought`, and strikes what they meet.
    pub fn lengthen(&mut self, test: &mut Test<'m>, sought: &mut BTreeSet<Obligation>) {
        while !sought.is_empty() && test.steps() < LONGEST && !self.has_given_up() {
            // Breadth first is slower, but cannot be misled.
            if ![true, false].into_iter().any(|is_guided| self.add_nearest(test, sought, is_guided)) {
                self.failures += 1;
                return;
            }
            self.failures = 0;
        }
    }

    fn add_nearest(&mut self, test: &mut Test<'m>, sought: &mut BTreeSet<Obligation>, is_guided: bool) -> bool {
        let (Some((_, end)), Some(interpreter)) = (test.moves.last(), self.interpreter.take()) else { return false };
        let mut last = test.moves.iter().rev().find_map(|own| own.1.transitions.last().copied());
        self.scope.minds_pairs = sought.last().is_some_and(|own| matches!(own, Obligation::Pair(..)));
        self.scope.resumes = Some((end.configuration.clone(), last));
        self.scope.sought = Some(sought.clone());
        self.scope.distances = is_guided.then(|| self.distances(test.machine, sought));
        self.scope.bounds.states = FIRST_ROUND.min(self.allowance);

        let mut tree = Tree::grow(interpreter, &self.scope);
        let cost = tree.size() + test.machine.transitions.len() / TRANSITIONS_PER_STATE;
        self.allowance = self.allowance.saturating_sub(cost);
        let sure = tree.reached.iter().filter(|own| sought.contains(own.0) && tree.label(*own.1).doubt().is_none());
        let nearest = sure.map(|own| *own.1).next();
        let inputs = nearest.and_then(|step| tree.inputs(step)).into_iter().flatten().skip(1);

        let (length, count) = (test.moves.len(), sought.len());
        let _ = { inputs }.try_for_each(|input| test.push(tree.interpreter(), input));
        for (_, step) in &test.moves[length..] {
            test.machine.covered_by(last, &step.transitions, &step.entered).for_each(|own| _ = sought.remove(&own));
            last = step.transitions.last().copied().or(last);
        }
        self.interpreter = Some(tree.into_interpreter());
        // A variable that the tree does not tell apart can have ended the steps early.
        if sought.len() == count {
            test.moves.truncate(length);
        }
        sought.len() < count
    }

    /// For each state, the fewest transitions of the diagram that lead to where something is sought.
    fn distances(&self, machine: &Machine, sought: &BTreeSet<Obligation>) -> Vec<usize> {
        let place = |own: &Obligation| match *own {
            Obligation::State(state) => state,
            Obligation::Transition(first) | Obligation::Pair(first, _) => machine.transitions[first].source,
        };
        let mut distances = vec![machine.states.len(); machine.states.len()];
        let mut open: VecDeque<_> = sought.iter().map(|own| (place(own), 0)).collect();
        while let Some((state, distance)) = open.pop_front() {
            if distance < distances[state] {
                distances[state] = distance;
                open.extend(self.sources[state].iter().map(|&source| (source, distance + 1)));
            }
        }
        distances
    }

    /// Takes each test that still adds to `wanted`, and lengthens it.
    fn lengthen_each(mut self, tests: &[&Test<'m>], wanted: &BTreeSet<Obligation>) -> Vec<Test<'m>> {
        let (mut left, mut longer) = (wanted.clone(), Vec::new());
        for &test in tests {
            if test.covered().iter().filter(|&own| left.remove(own)).count() > 0 || longer.is_empty() {
                let mut test = test.clone();
                self.lengthen(&mut test, &mut left);
                longer.push(test);
            }
        }
        longer
    }
}

/// Tests that meet as much of `wanted`: fewer if lengthening some makes others needless, and otherwise the same.
///
/// The longest test may have passed by things that there is no way back to, so the bare start is lengthened too.
pub(crate) fn join<'m>(tests: Vec<Test<'m>>, wanted: &BTreeSet<Obligation>, allowance: usize) -> Vec<Test<'m>> {
    let longest = tests.iter().sorted_by_key(|test| Reverse(test.steps())).collect_vec();
    let Some(first) = longest.first() else { return tests };
    let (machine, start) = (first.machine, Test { machine: first.machine, moves: first.moves[..1].to_vec() });
    let mut best = Onward::new(machine, allowance).lengthen_each(&longest, wanted);
    if best.len() > 1 {
        let afresh = Onward::new(machine, allowance).lengthen_each(&[&[&start], &longest[..]].concat(), wanted);
        best = std::cmp::min_by_key(best, afresh, Vec::len);
    }
    best.sort_by_key(|test| Reverse(test.steps()));
    if best.len() < tests.len() { best } else { tests }
}
