//! Asks the prover as little as it can.
//!
//! The values of a run satisfy all its forks, so to take the other side of one, only the forks that share variables
//! with it need solving. Many paths differ in other forks alone, and ask the same question.

use std::collections::HashMap;

use fewest_logic::symbolic::{Answer, Fingerprints, Prover, Term, Terms};

/// What a question costs, in steps of a run: once, and for each of its conditions.
const QUESTION_WORK: u64 = 50;
const CONDITION_WORK: u64 = 4;

/// Answers by the sum of their conditions' fingerprints.
pub(crate) type Answers = HashMap<u128, Answer, foldhash::fast::FixedState>;

pub(crate) struct Solving<'a> {
    prover: Prover,
    fingerprints: Fingerprints,
    /// What earlier rounds found. Sharing within a round would make results depend on the threads' timing.
    earlier: &'a Answers,
    pub found: Answers,
    /// The forks whose other side was neither reached nor ruled out.
    pub undecided: u64,
    pub work: u64,
}

impl<'a> Solving<'a> {
    pub fn new(earlier: &'a Answers) -> Solving<'a> {
        let (prover, fingerprints, found, undecided, work) = Default::default();
        Solving { prover, fingerprints, earlier, found, undecided, work }
    }

    /// Solves the last condition, given that the others can hold. Only variables with the returned bits need change.
    pub fn solve(&mut self, terms: &Terms, mut conditions: Vec<Term>) -> (&Answer, u64) {
        self.work += QUESTION_WORK + CONDITION_WORK * conditions.len() as u64;
        let (mut bits, mut before) = (conditions.last().map_or(0, |&last| terms.variable_bits(last)), 0);
        while std::mem::replace(&mut before, bits) != bits {
            let all = conditions.iter().map(|&own| terms.variable_bits(own));
            bits = all.fold(bits, |bits, own| if bits & own == 0 { bits } else { bits | own });
        }
        conditions.retain(|&own| terms.variable_bits(own) & bits != 0);
        let key = conditions.iter().fold(0, |sum, &own| self.fingerprints.of(terms, own).wrapping_add(sum));
        let solve = || self.prover.solve(terms, &conditions);
        let answer = self.earlier.get(&key).unwrap_or_else(|| self.found.entry(key).or_insert_with(solve));
        self.undecided += u64::from(*answer == Answer::Undecided);
        (answer, bits)
    }
}
