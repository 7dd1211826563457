//! Tests of machines: inputs, and what the model says must follow each.

mod compare;
mod json;
mod read;
mod write;

use std::collections::BTreeSet;

use itertools::Itertools;

pub use self::compare::{Mismatch, Observation};
pub use self::json::{arguments, expectation, request};
pub use self::read::{Recorded, Stored, play_suite, read_suite};
pub use self::write::{ids, spelled, write};
use crate::goal::{Goal, Obligation};
use crate::interpreter::{Guesses, Input, Interpreter, Step};
use crate::machine::{Machine, Semantics};
use crate::onward;
use crate::survey::Survey;

/// A run of one machine in which nothing rests on a guess or ends in a fault.
#[derive(Clone, Debug)]
pub struct Test<'m> {
    /// The machine.
    pub machine: &'m Machine,
    /// The start, and then each step.
    pub moves: Vec<(Input, Step)>,
}

/// Why an input cannot be the next of a test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The model does not allow it, or ends in a fault.
    Invalid(String),
    /// What follows it depends on opaque code.
    Guess(String),
}

impl<'m> Test<'m> {
    /// A test that has yet to start.
    pub fn new(machine: &'m Machine) -> Test<'m> {
        Test { machine, moves: Vec::new() }
    }

    /// The test with these inputs, the start first, as far as they are allowed.
    pub fn of(interpreter: &Interpreter<'m>, inputs: impl IntoIterator<Item = Input>) -> Test<'m> {
        let mut test = Test::new(interpreter.machine);
        let _ = inputs.into_iter().try_for_each(|input| test.push(interpreter, input));
        test
    }

    /// How many steps follow the start.
    pub fn steps(&self) -> usize {
        self.moves.len().saturating_sub(1)
    }

    /// What the input would lead to as the next of this test.
    pub fn preview(&self, interpreter: &Interpreter, input: &Input) -> Result<Step, Refusal> {
        let (machine, event, mut guesses) = (self.machine, &input.message.event, Guesses::default());
        let step = match self.moves.last().map(|last| &last.1.configuration) {
            None => interpreter.start(input.message.payload.clone(), &mut guesses),
            Some(from) => {
                let is_known = from.runs_timer_for(event)
                    || machine.semantics != Semantics::UmlRt
                    || machine.inputs.iter().any(|own| own.name == *event);
                if !is_known {
                    return Err(Refusal::Invalid(format!(
                        "`{event}` is neither an input nor the event of a running timer"
                    )));
                }
                if let Some(timer) = interpreter.overdue(from, input) {
                    let (first, left) = (&timer.message.event, timer.left.unwrap_or(0));
                    return Err(Refusal::Invalid(format!("`{first}` is due after {left} ms, before `{event}` comes")));
                }
                let step = interpreter.step(from, input, &mut guesses);
                if machine.semantics == Semantics::Walk && step.transitions.is_empty() && step.fault.is_none() {
                    let place = from.leaves(machine).map(|state| &machine.states[state].name).join(", ");
                    return Err(Refusal::Invalid(format!("no edge `{event}` is enabled in {place}")));
                }
                step
            }
        };
        if let Some(snippet) = step.guess {
            let opaque = machine.opaque.get(snippet).map(|own| format!(" at {}", own.site));
            return Err(Refusal::Guess(format!("what follows depends on opaque code{}", opaque.unwrap_or_default())));
        }
        match &step.fault {
            Some(fault) => Err(Refusal::Invalid(format!("{} ({})", fault.describe(machine), fault.site))),
            None => Ok(step),
        }
    }

    /// Adds a step, or the start.
    pub fn push(&mut self, interpreter: &Interpreter, mut input: Input) -> Result<(), Refusal> {
        // A delay that was symbolic is known by now.
        if let Some((_, last)) = self.moves.last() {
            input.after = interpreter.wait_for(&last.configuration, &input);
        }
        self.preview(interpreter, &input).map(|step| self.moves.push((input, step)))
    }

    /// All that it covers, for any goal.
    pub fn covered(&self) -> BTreeSet<Obligation> {
        let (mut covered, mut last) = (BTreeSet::new(), None);
        for (_, step) in &self.moves {
            covered.extend(self.machine.covered_by(last, &step.transitions, &step.entered));
            last = step.transitions.last().copied().or(last);
        }
        covered
    }
}

/// The tests of one machine.
#[derive(Clone, Debug)]
pub struct Generated<'m> {
    /// The tests, the longest first.
    pub tests: Vec<Test<'m>>,
    /// Whether it is proved that no fewer tests will do, and that as many cannot be shorter.
    pub is_shortest: bool,
}

impl<'m> Survey<'m> {
    /// The shortest tests that meet the goal. Their expectations come from running them, not from the graph.
    pub fn generate(&self) -> Generated<'m> {
        self.generate_beside(&[])
    }

    /// The shortest tests that meet what the `kept` ones leave of the goal.
    pub fn generate_beside(&self, kept: &[Test]) -> Generated<'m> {
        if let Some(tests) = self.cover_guards(kept) {
            return Generated { tests, is_shortest: false };
        }
        let (wanted, machine) = (&self.wanted() - &kept.iter().flat_map(Test::covered).collect(), self.machine());
        if wanted.is_empty() && !kept.is_empty() {
            return Generated { tests: Vec::new(), is_shortest: false };
        }
        let found = self.walks(&wanted, &|_| true);
        let mut tests = found.walks.iter().map(|walk| Test::of(&self.interpreter, walk.clone())).collect_vec();
        let was_cut = tests.iter().zip(&found.walks).any(|(test, walk)| test.moves.len() < walk.len());
        // A variable that the graph does not tell apart can still end a walk early, by overflowing.
        let mut covered: BTreeSet<_> = tests.iter().flat_map(Test::covered).collect();
        let is_whole = wanted.is_subset(&covered);
        if !is_whole && was_cut {
            let faulting = self.interpreter.footprints.faulting_variables(|_| true);
            let wider = Survey::keeping(machine, self.options, &faulting).walks(&wanted, &|_| true);
            tests = wider.walks.into_iter().map(|walk| Test::of(&self.interpreter, walk)).collect_vec();
            covered = tests.iter().flat_map(Test::covered).collect();
        }
        let labels = self.graph.labels().filter(|_| !is_whole);
        let in_graph: BTreeSet<_> =
            labels.flat_map(|own| machine.covered_by(None, &own.transitions, &own.entered)).collect();
        for &missing in wanted.iter().filter(|&own| !is_whole && (in_graph.contains(own) || Goal::Pairs.owes(*own))) {
            let walks = (!covered.contains(&missing)).then(|| self.walks(&[missing].into(), &|_| true).walks);
            for test in walks.into_iter().flatten().map(|walk| Test::of(&self.interpreter, walk)) {
                covered.extend(test.covered());
                tests.push(test);
            }
        }
        // What lies beyond the graph has a test of its own, and a longer one may cover several such.
        let beyond = wanted.iter().filter_map(|missing| Some((missing, self.solved.witnesses.get(missing)?)));
        for (missing, inputs) in beyond.sorted_by_key(|own| std::cmp::Reverse(own.1.len())) {
            if !covered.contains(missing) {
                tests.push(Test::of(&self.interpreter, inputs.clone()));
                covered.extend(tests[tests.len() - 1].covered());
            }
        }
        // A machine that owes nothing still has a start to check.
        if tests.is_empty() && machine.start_parameters.is_empty() {
            tests.push(Test::of(&self.interpreter, [Input::default()]));
        }
        tests.retain(|test| !test.moves.is_empty());
        let is_shortest = found.is_shortest && is_whole && kept.is_empty();
        // A walk that ends at the graph's frontier can go on in the machine, and so can one that missed something.
        if tests.len() > 1 && (self.graph.has_frontier() || !is_whole) && !is_shortest {
            tests = onward::join(tests, &wanted, self.options.most_configurations);
        }
        Generated { tests, is_shortest }
    }
}
