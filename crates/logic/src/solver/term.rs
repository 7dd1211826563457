//! The operands of comparisons and arithmetic: a list of cases while that is short, and bits after.

use std::cmp::Ordering;

use itertools::Itertools;

use super::circuit::Circuit;
use super::sat::Lit;
use super::word::Word;
use crate::{Arithmetic, Comparison, Value};

/// The most pairs of whole numbers whose results are listed.
const MOST_WHOLE_PAIRS: usize = 64;

/// The most pairs whose results are listed when fractions rule bits out, or in a sum, whose bounds bits would hide.
const MOST_REAL_PAIRS: usize = 1 << 12;

/// Values, each with the literal that selects it. Exactly one literal holds.
type Cases = Vec<(Value, Lit)>;

pub(super) enum Term {
    Cases(Cases),
    /// A whole number or `Null`.
    Word(Word),
}

impl Term {
    fn has_fractions(&self) -> bool {
        matches!(self, Term::Cases(cases) if cases.iter().any(|case| matches!(case.0, Value::Real(_))))
    }
}

/// Values of the same kind, and only those, can be equal.
fn kind(value: &Value) -> u8 {
    match value {
        Value::Null => 0,
        Value::Bool(_) => 1,
        Value::Int(_) | Value::Real(_) => 2,
        Value::Text(_) => 3,
    }
}

fn by_kind_and_size(left: &Value, right: &Value) -> Ordering {
    left.order(right).unwrap_or_else(|| kind(left).cmp(&kind(right)))
}

/// A number that compares with twice any `i64` as `value` does with that `i64`.
fn doubled(value: &Value) -> Option<i128> {
    match *value {
        Value::Int(number) => Some(2 * i128::from(number)),
        Value::Real(number) => Some(2 * number.floor().clamp(-1e19, 1e19) as i128 + i128::from(number.fract() != 0.0)),
        _ => None,
    }
}

impl Circuit {
    /// The result of an operation, unless it involves fractions and has too many cases.
    pub(super) fn apply(&mut self, operation: Arithmetic, left: &Term, right: &Term) -> Option<Term> {
        let has_fractions = left.has_fractions() || right.has_fractions();
        if let (Term::Cases(left), Term::Cases(right)) = (left, right) {
            let is_sum = matches!(operation, Arithmetic::Add | Arithmetic::Subtract);
            let most = if has_fractions || is_sum { MOST_REAL_PAIRS } else { MOST_WHOLE_PAIRS };
            if left.len().saturating_mul(right.len()) <= most.max(left.len()).max(right.len()) {
                let results = self.apply_to_cases(operation, left, right);
                if is_sum {
                    self.link_bounds(operation, left, right, &results);
                }
                return Some(Term::Cases(results));
            }
        }
        if has_fractions {
            return None;
        }
        let whole = |value: &Value| if let Value::Int(number) = *value { Some(number.into()) } else { None };
        let [left, right] = [left, right].map(|term| match term {
            Term::Cases(cases) => self.word(&cases.iter().map(|case| (whole(&case.0), case.1)).collect_vec()),
            Term::Word(word) => word.clone(),
        });
        Some(Term::Word(self.compute(operation, &left, &right)))
    }

    fn apply_to_cases(&mut self, operation: Arithmetic, left: &Cases, right: &Cases) -> Cases {
        let pairs = left.iter().cartesian_product(right);
        let mut results =
            pairs.map(|(left, right)| (operation.apply(&left.0, &right.0), left.1, right.1)).collect_vec();
        let is_real = |value: &Value| matches!(value, Value::Real(_));
        results.sort_by(|a, b| by_kind_and_size(&a.0, &b.0).then(is_real(&a.0).cmp(&is_real(&b.0))));
        let groups = results.chunk_by(|a, b| a.0 == b.0).collect_vec();
        let selectors = self.one_of(groups.len());
        for (group, &selector) in groups.iter().zip(&selectors) {
            group.iter().for_each(|&(_, left, right)| self.sat.add([!left, !right, selector]));
        }
        groups.iter().map(|group| group[0].0.clone()).zip(selectors).collect()
    }

    /// Lets bounds on a sum and on its operands follow from each other, which makes a tight budget easy.
    fn link_bounds(&mut self, operation: Arithmetic, left: &Cases, right: &Cases, results: &Cases) {
        // Rounding keeps order, unless it befalls some results only.
        let is_small = |case: &(Value, Lit)| case.0.real().is_some_and(|number| number.abs() < 1e15);
        if !left.iter().chain(right).all(is_small) {
            return;
        }
        let [left, right, results] = [left, right, results].map(|cases| self.ladder(cases));
        for (left, right) in left.iter().cartesian_product(&right) {
            let sum = operation.apply(left.0, right.0);
            let result = &results[results.partition_point(|rung| Comparison::Less.holds(rung.0, &sum))];
            let (raising, lowering) =
                if operation == Arithmetic::Add { (right.1, right.2) } else { (right.2, right.1) };
            self.sat.add([!left.1, !raising, result.1]);
            self.sat.add([!left.2, !lowering, result.2]);
        }
    }

    /// The distinct numbers among `cases`, ascending, each with whether the term is at least and at most that.
    fn ladder<'a>(&mut self, cases: &'a Cases) -> Vec<(&'a Value, Lit, Lit)> {
        let sorted = cases.iter().sorted_by(|a, b| by_kind_and_size(&a.0, &b.0)).collect_vec();
        let (mut rungs, mut at_most) = (Vec::new(), self.constant(false));
        for equals in sorted.chunk_by(|a, b| Comparison::Equal.holds(&a.0, &b.0)) {
            let at_least = !at_most;
            at_most = equals.iter().fold(at_most, |below, case| self.any([below, case.1]));
            rungs.push((&equals[0].0, at_least, at_most));
        }
        self.sat.add([at_most]);
        rungs
    }

    pub(super) fn compare(&mut self, test: Comparison, left: &Term, right: &Term) -> Lit {
        match (test, left, right) {
            (Comparison::NotEqual, ..) => !self.compare(Comparison::Equal, left, right),
            (Comparison::Greater, ..) => self.compare(Comparison::Less, right, left),
            (Comparison::GreaterOrEqual, ..) => self.compare(Comparison::LessOrEqual, right, left),
            (_, Term::Cases(left), Term::Cases(right)) => self.compare_cases(test, left, right),
            _ => {
                let [(left, left_is_null), (right, right_is_null)] = [left, right].map(|term| self.comparable(term));
                if test != Comparison::Equal {
                    return self.is_less(&left, &right, test == Comparison::LessOrEqual);
                }
                let ways = [self.is_equal(&left, &right), self.all([left_is_null, right_is_null])];
                self.any(ways)
            }
        }
    }

    /// A term as a word that leaves room for fractions between whole numbers, and whether the term is `Null`.
    fn comparable(&mut self, term: &Term) -> (Word, Lit) {
        match term {
            Term::Word(word) => (word.doubled(self), !word.is_number),
            Term::Cases(cases) => (
                self.word(&cases.iter().map(|case| (doubled(&case.0), case.1)).collect_vec()),
                self.any(cases.iter().filter(|case| case.0 == Value::Null).map(|case| case.1)),
            ),
        }
    }

    /// For each of some sorted cases, and past the last: whether that one or a later one holds.
    fn tails(&mut self, cases: &[&(Value, Lit)]) -> Vec<Lit> {
        let mut from = vec![self.constant(false); cases.len() + 1];
        for (index, case) in cases.iter().enumerate().rev() {
            self.sat.add([!case.1, !from[index + 1]]);
            from[index] = self.any([case.1, from[index + 1]]);
        }
        self.sat.add([from[0]]);
        from
    }

    /// `Equal`, `Less` or `LessOrEqual` in linear size: the right values that pass form a run of their sorted list.
    fn compare_cases(&mut self, test: Comparison, left: &Cases, right: &Cases) -> Lit {
        let [left, right] =
            [left, right].map(|cases| cases.iter().sorted_by(|a, b| by_kind_and_size(&a.0, &b.0)).collect_vec());
        let tails = (test != Comparison::Equal).then(|| [self.tails(&left), self.tails(&right)]);
        let (output, mut are_runs_tails) = (self.sat.fresh(), true);
        for (index, (value, selector)) in left.into_iter().enumerate() {
            let start = right.partition_point(|case| match test {
                Comparison::Less => by_kind_and_size(&case.0, value).is_le(),
                _ => by_kind_and_size(&case.0, value).is_lt(),
            });
            let end = start + right[start..].partition_point(|case| test.holds(value, &case.0));
            are_runs_tails &= end == right.len();
            let passes = match &tails {
                None => self.any(right[start..end].iter().map(|case| case.1)),
                Some([left_from, right_from]) => {
                    // A bound on one side bounds the other, so a chain such as a < b < c needs no search.
                    self.sat.add([!output, !left_from[index], right_from[start]]);
                    if are_runs_tails {
                        self.sat.add([output, left_from[index + 1], !right_from[start]]);
                    }
                    self.all([right_from[start], !right_from[end]])
                }
            };
            self.sat.add([!*selector, !passes, output]);
            self.sat.add([!*selector, passes, !output]);
        }
        output
    }
}
