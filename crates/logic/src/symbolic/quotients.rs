//! Takes a condition apart by the values of quotients and remainders, which no projection can take out otherwise.

use super::narrow::Question;
use super::node::Node;
use super::prover::{Answer, Prover};
use super::scalar::Scalar;
use super::terms::{Kind, Term, Terms};
use crate::Comparison;
use crate::range::Range;

/// The most values of one quotient, and the most cases in all.
const MOST_VALUES: u128 = 16;
const MOST_CASES: usize = 64;

impl Prover {
    /// Conditions that can each hold, and of which just one does whenever `condition` does. In each, those quotients
    /// and remainders in `held` that have few values have a single one, so that [`Prover::project`] makes them constants.
    pub fn by_quotients(&mut self, terms: &mut Terms, held: &[Term], condition: Term) -> Vec<Term> {
        let mut cases = vec![condition];
        for quotient in terms.outer_quotients(held) {
            let mut finer = Vec::new();
            let split = |&case: &Term| {
                finer.extend(self.by_values(terms, quotient, case)?);
                (finer.len() <= MOST_CASES).then_some(())
            };
            if cases.iter().try_for_each(split).is_some() {
                cases = finer;
            }
        }
        cases
    }

    /// The condition with each value that the number can have under it, if those are few and all decided.
    fn by_values(&mut self, terms: &mut Terms, number: Term, condition: Term) -> Option<Vec<Term>> {
        let (question, at) = Question::watching(terms, &terms.conjuncts(&[condition]), number);
        let mut ranges = question.ranges.clone();
        let outcome = question.narrow(&mut ranges);
        self.work += question.work.get();
        let Range { least, most } =
            outcome.map(|()| ranges[at]).filter(|own| own.most.abs_diff(own.least) < MOST_VALUES)?;
        let mut cases = Vec::new();
        for value in least..=most {
            let value = terms.constant(Scalar::Int(value));
            let has_value = terms.compare(Comparison::Equal, number, value);
            let case = terms.and(condition, has_value);
            match self.solve(terms, &[case]) {
                Answer::Possible(_) => cases.push(case),
                Answer::Impossible => {}
                Answer::Undecided => return None,
            }
        }
        Some(cases)
    }
}

impl Terms {
    /// Whether [`Prover::by_quotients`] has anything to look at in these terms.
    pub fn has_quotients(&self, terms: &[Term]) -> bool {
        terms.iter().any(|&term| self.as_variable(term).is_none()) && !self.outer_quotients(terms).is_empty()
    }

    /// Whether a node is the quotient or remainder of whole numbers.
    pub(super) fn is_quotient(&self, node: &Node) -> bool {
        node.dividend().is_some_and(|at| self.facts(at).kind == Kind::Int)
    }

    /// Those that are within neither another nor a comparison.
    fn outer_quotients(&self, terms: &[Term]) -> Vec<Term> {
        let is_open = |node: &Node| !self.is_quotient(node) && !matches!(node, Node::Less(..) | Node::Equal(..));
        self.beneath_if(terms, is_open).into_iter().filter(|&at| self.is_quotient(self.node(at))).map(Term).collect()
    }
}
