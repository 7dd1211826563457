//! Which evaluations form independence pairs.
//!
//! Tests hold *halves*, and a condition is covered once both halves of any one of its pairs are held. Under unique
//! cause a half is an evaluation. Under masking it is a condition's value and the outcome, while nothing masks it.

use serde::{Deserialize, Serialize};

use crate::evaluation::{Bits, each, first};
use crate::{Decision, Evaluation, IndexSet, Suite};

/// More pairs for one condition only slow the search for a small suite.
const MOST_PAIRS: usize = 4096;

/// What makes two evaluations show that a condition acts by itself. Either way, it and the outcome both differ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Criterion {
    /// No other condition differs, apart from those that short-circuiting skipped in one of the two.
    #[default]
    UniqueCause,
    /// Other conditions may differ, as long as none of them masks this one.
    Masking,
}

impl std::fmt::Display for Criterion {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(if *self == Criterion::Masking { "masking" } else { "unique-cause" })
    }
}

/// A covered condition, and each way to cover it: the half in which it is true, and that in which it is false.
pub(crate) struct Obligation {
    pub decision: usize,
    pub condition: usize,
    pub pairs: Vec<[usize; 2]>,
}

/// All pairs that a suite holds.
#[derive(Default)]
pub(crate) struct Pairs {
    pub obligations: Vec<Obligation>,
    /// For each half, the tests that hold it, ascending.
    pub holders: Vec<Vec<usize>>,
    /// For each half, the evaluation by which its first holder holds it.
    pub witnesses: Vec<Evaluation>,
}

/// The distinct evaluations of one decision, and the tests that caused each.
#[derive(Default)]
struct Seen {
    evaluations: IndexSet<Evaluation>,
    tests: Vec<Vec<usize>>,
}

impl Pairs {
    pub fn of(suite: &Suite) -> Pairs {
        let mut seen: Vec<Seen> = suite.decisions.iter().map(|_| Seen::default()).collect();
        for (test, own) in suite.tests.iter().enumerate() {
            for &(decision, evaluation) in &own.evaluations {
                let Seen { evaluations, tests } = &mut seen[decision];
                let (at, is_new) = evaluations.insert_full(evaluation);
                tests.extend(is_new.then(Vec::new));
                tests[at].push(test);
            }
        }
        let mut all = Pairs::default();
        for (at, (decision, seen)) in suite.decisions.iter().zip(seen).enumerate() {
            let found = match suite.criterion {
                Criterion::UniqueCause => all.by_unique_cause(decision, seen),
                Criterion::Masking => all.by_masking(decision, &seen),
            };
            let covered = found.into_iter().enumerate().filter(|(_, pairs)| !pairs.is_empty());
            all.obligations.extend(covered.map(|(condition, pairs)| Obligation { decision: at, condition, pairs }));
        }
        all
    }

    fn add_half(&mut self, witness: Evaluation, mut holders: Vec<usize>) -> usize {
        holders.sort_unstable();
        holders.dedup();
        self.witnesses.push(witness);
        self.holders.push(holders);
        self.holders.len() - 1
    }

    fn by_unique_cause(&mut self, decision: &Decision, Seen { evaluations, tests }: Seen) -> Vec<Vec<[usize; 2]>> {
        let (start, count) = (self.holders.len(), decision.conditions.len());
        evaluations.iter().zip(tests).for_each(|(&evaluation, tests)| _ = self.add_half(evaluation, tests));
        let outcomes: Vec<_> = evaluations.iter().map(|&own| decision.formula.outcome(own)).collect();
        let are_whole = evaluations.iter().all(|own| own.known == first(count));
        let mut found = vec![Vec::new(); count];
        for (one, own) in evaluations.iter().enumerate() {
            let mut note = |condition: usize, other: usize| {
                let differ = outcomes[one].zip(outcomes[other]).is_some_and(|(a, b)| a != b);
                if differ && found[condition].len() < MOST_PAIRS {
                    found[condition].push([start + one, start + other]);
                }
            };
            if are_whole {
                // A partner is then known exactly, which spares comparing all with all.
                for condition in each(own.truths) {
                    let partner = Evaluation::whole(own.truths ^ 1 << condition, count);
                    evaluations.get_index_of(&partner).into_iter().for_each(|other| note(condition, other));
                }
                continue;
            }
            for (other, theirs) in evaluations.iter().enumerate() {
                let differing: Bits = (own.truths ^ theirs.truths) & own.known & theirs.known;
                if differing.is_power_of_two() && differing & own.truths != 0 {
                    note(differing.trailing_zeros() as usize, other);
                }
            }
        }
        found
    }

    fn by_masking(&mut self, decision: &Decision, seen: &Seen) -> Vec<Vec<[usize; 2]>> {
        // By condition, its value and the outcome. Evaluations come in the order of their first tests.
        let mut classes = vec![[[None, None], [None, None]]; decision.conditions.len()];
        for (&evaluation, tests) in seen.evaluations.iter().zip(&seen.tests) {
            let Some(outcome) = decision.formula.outcome(evaluation) else { continue };
            for condition in each(decision.formula.unmasked(evaluation, outcome)) {
                let value = evaluation.get(condition) == Some(true);
                let class = &mut classes[condition][usize::from(value)][usize::from(outcome)];
                class.get_or_insert((evaluation, Vec::new())).1.extend(tests);
            }
        }
        let mut pairs_of = |[[false_no, false_yes], [true_no, true_yes]]: [[Option<_>; 2]; 2]| {
            let whole = [true_yes.zip(false_no), true_no.zip(false_yes)].into_iter().flatten();
            whole.map(|(one, other)| [one, other].map(|(witness, holders)| self.add_half(witness, holders))).collect()
        };
        classes.into_iter().map(&mut pairs_of).collect()
    }
}
