//! One question to the prover, and interval reasoning on it: ranges flow up from operands and down from results.

use std::cell::Cell;

use itertools::Itertools;

use super::node::{Node, scaled, wrapped_alike};
use super::real;
use super::scalar::{Assignment, Scalar, Sort};
use super::terms::{Kind, Term, Terms};
use crate::Arithmetic;
use crate::range::Range;

/// Cycles such as `x < y < x` shave one unit a round; bisection and bits deal with those.
const MOST_ROUNDS: usize = 6;

/// Conditions with their nodes, renumbered from 0.
pub(super) struct Question {
    pub nodes: Vec<Node>,
    pub is_real: Vec<bool>,
    pub conditions: Vec<u32>,
    /// For each variable its node, number and sort, by ascending number.
    pub variables: Vec<(usize, u32, Sort)>,
    /// For each node the range that it has before anything is inferred.
    pub ranges: Vec<Range>,
    /// The work that it has taken, in visits of a node.
    pub work: Cell<u64>,
}

impl Question {
    pub fn new(terms: &Terms, conditions: &[Term]) -> Question {
        let order = terms.beneath(conditions);
        let position = |at| order.partition_point(|&earlier| earlier < at) as u32;
        let nodes = order.iter().map(|&at| terms.node(at).map_operands(position)).collect_vec();
        let variables = nodes.iter().enumerate().filter_map(|(at, node)| match *node {
            Node::Variable(index, sort) => Some((at, index, sort)),
            _ => None,
        });
        let conditions = conditions.iter().map(|condition| position(condition.0)).collect_vec();
        let mut ranges = order.iter().map(|&at| terms.facts(at).range).collect_vec();
        conditions.iter().for_each(|&at| ranges[at as usize] = Range::only(1));
        Question {
            is_real: order.iter().map(|&at| terms.facts(at).kind == Kind::Real).collect(),
            variables: variables.sorted_by_key(|variable| variable.1).collect(),
            nodes,
            conditions,
            work: Cell::new(4 * ranges.len() as u64),
            ranges,
        }
    }

    /// The nodes of the variables on which the dividend of some whole quotient or remainder depends.
    pub fn dividends(&self) -> Vec<usize> {
        let mut is_divided = vec![false; self.nodes.len()];
        for (at, node) in self.nodes.iter().enumerate().rev() {
            match node.dividend().filter(|_| !self.is_real[at]) {
                Some(dividend) => is_divided[dividend as usize] = true,
                None if is_divided[at] => node.for_operands(|operand| is_divided[operand as usize] = true),
                None => {}
            }
        }
        self.variables.iter().map(|own| own.0).filter(|&at| is_divided[at] && !self.is_real[at]).collect()
    }

    /// The assignment that puts the variable of each node at `place`, if the evaluator finds that it is a solution.
    pub fn confirm(&self, place: impl Fn(usize, Sort) -> i128) -> Option<Assignment> {
        let mut values: Vec<Scalar> = Vec::with_capacity(self.nodes.len());
        for (at, node) in self.nodes.iter().enumerate() {
            values.push(node.value(|operand| values[operand as usize], |_, sort| sort.at(place(at, sort))));
        }
        self.conditions.iter().all(|&at| values[at as usize].is_true()).then(|| {
            let mut assignment = Assignment::default();
            self.variables.iter().for_each(|&(at, index, _)| assignment.set(index, values[at]));
            assignment
        })
    }

    /// Takes out of `ranges` places that are in no solution. None if there is no solution in them.
    pub fn narrow(&self, ranges: &mut [Range]) -> Option<()> {
        let mut narrowing = Narrowing { ranges, is_real: &self.is_real, has_changed: false };
        for _ in 0..MOST_ROUNDS {
            self.work.update(|work| work + 2 * self.nodes.len() as u64);
            for (at, node) in (0..).zip(&self.nodes) {
                let range = node.range(|operand| narrowing.range(operand), |operand| self.is_real[operand as usize]);
                narrowing.limit(at, range.unwrap_or(Range::ALL))?;
            }
            narrowing.has_changed = false;
            for (at, node) in self.nodes.iter().enumerate().rev() {
                narrowing.pass_down(node, narrowing.ranges[at])?;
            }
            if !narrowing.has_changed {
                break;
            }
        }
        Some(())
    }
}

struct Narrowing<'a> {
    ranges: &'a mut [Range],
    is_real: &'a [bool],
    has_changed: bool,
}

impl Narrowing<'_> {
    fn range(&self, at: u32) -> Range {
        self.ranges[at as usize]
    }

    fn limit(&mut self, at: u32, bounds: Range) -> Option<()> {
        let narrowed = self.range(at).common(bounds);
        self.has_changed |= narrowed != self.range(at);
        self.ranges[at as usize] = narrowed;
        (!narrowed.is_empty()).then_some(())
    }

    fn order(&mut self, lower: u32, upper: u32, gap: i128) -> Option<()> {
        self.limit(lower, Range::new(i128::MIN, self.range(upper).most.checked_sub(gap)?))?;
        self.limit(upper, Range::new(self.range(lower).least.checked_add(gap)?, i128::MAX))
    }

    fn keep_apart(&mut self, at: u32, other: u32) -> Option<()> {
        match self.range(other).single() {
            Some(place) if place == self.range(at).least => self.order(other, at, 1),
            Some(place) if place == self.range(at).most => self.order(at, other, 1),
            _ => Some(()),
        }
    }

    /// Limits the operands of a node to those that can give `result`.
    fn pass_down(&mut self, node: &Node, result: Range) -> Option<()> {
        match (node, result.single()) {
            (&Node::Not(operand), Some(truth)) => self.limit(operand, Range::only(1 - truth))?,
            (&Node::And(left, right), Some(truth)) => {
                for (one, other) in [(left, right), (right, left)] {
                    if truth == 1 || self.range(other).least == 1 {
                        self.limit(one, result)?;
                    }
                }
            }
            (&Node::Choose(test, then, otherwise), _) => {
                let is_possible = |case| !self.range(case).common(result).is_empty();
                self.limit(test, Range::new((!is_possible(otherwise)).into(), is_possible(then).into()))?;
                if let Some(truth) = self.range(test).single() {
                    self.limit(if truth == 1 { then } else { otherwise }, result)?;
                }
            }
            (&(Node::Less(left, right) | Node::Equal(left, right)), Some(truth)) => {
                self.compare(matches!(node, Node::Less(..)), left, right, truth == 1)?;
            }
            (Node::Sum(parts, constant), _) => self.share_out(parts, *constant, result)?,
            (&Node::Compute(Arithmetic::Multiply, left, right), _) if !self.is_real[left as usize] && left != right => {
                for (one, other) in [(left, right), (right, left)] {
                    if !self.range(other).contains(0) {
                        self.limit(one, result.compute(Arithmetic::Divide, self.range(other)).unwrap_or(Range::ALL))?;
                    }
                }
            }
            (&Node::Compute(Arithmetic::Divide, left, right), _)
                if !self.is_real[left as usize] && !self.range(right).contains(0) =>
            {
                let rest = self.range(left).compute(Arithmetic::Remainder, self.range(right));
                let product = result.compute(Arithmetic::Multiply, self.range(right));
                let dividend = product.zip(rest).and_then(|(product, rest)| product.compute(Arithmetic::Add, rest));
                self.limit(left, dividend.unwrap_or(Range::ALL))?;
                self.shave(node, right, result)?;
            }
            (&Node::ShiftRight(operand, bits), _) => {
                self.limit(operand, Range::new(result.least << bits, !(!result.most << bits)))?;
            }
            (&Node::Wrap(operand, bits, signed), _) => {
                if let Some(moved) = wrapped_alike(self.range(operand), bits, signed) {
                    let (kept, shift) = (moved.common(result), self.range(operand).least.wrapping_sub(moved.least));
                    (!kept.is_empty()).then_some(())?;
                    self.limit(operand, Range::new(kept.least.wrapping_add(shift), kept.most.wrapping_add(shift)))?;
                }
            }
            (&Node::Convert(_, operand), _) => self.shave(node, operand, result)?,
            (&(Node::Compute(_, left, right) | Node::Bitwise(_, left, right)), _) => {
                self.shave(node, left, result)?;
                self.shave(node, right, result)?;
            }
            _ => {}
        }
        Some(())
    }

    /// Cuts from each end of an operand what cannot give `result`. Bisection finds it, so no inverse is needed.
    fn shave(&mut self, node: &Node, operand: u32, result: Range) -> Option<()> {
        for is_low_end in [true, false] {
            let Range { least, most } = self.range(operand);
            let end = |count: u128| match is_low_end {
                true => Range::new(least, least.wrapping_add_unsigned(count)),
                false => Range::new(most.wrapping_sub_unsigned(count), most),
            };
            let is_useless = |count| {
                let range = node.range(
                    |at| if at == operand { end(count) } else { self.range(at) },
                    |at| self.is_real[at as usize],
                );
                range.is_some_and(|range| range.common(result).is_empty())
            };
            if !is_useless(0) {
                continue;
            }
            let (mut useless, mut useful) = (0, most.abs_diff(least));
            (!is_useless(useful)).then_some(())?;
            while useful - useless > 1 {
                let middle = useless.midpoint(useful);
                *(if is_useless(middle) { &mut useless } else { &mut useful }) = middle;
            }
            let kept =
                if is_low_end { Range::new(end(useful).most, most) } else { Range::new(least, end(useful).least) };
            self.limit(operand, kept)?;
        }
        Some(())
    }

    fn compare(&mut self, is_less: bool, left: u32, right: u32, holds: bool) -> Option<()> {
        if self.is_real[left as usize] {
            if holds {
                self.limit(left, real::ORDERED)?;
                self.limit(right, real::ORDERED)?;
            } else if self.range(left).joined(self.range(right)).contains(real::NAN) {
                return Some(());
            }
        }
        match (is_less, holds) {
            (true, true) => self.order(left, right, 1),
            (true, false) => self.order(right, left, 0),
            (false, true) => self.order(left, right, 0).and_then(|()| self.order(right, left, 0)),
            (false, false) => self.keep_apart(left, right).and_then(|()| self.keep_apart(right, left)),
        }
    }

    /// Limits each part of a sum to what the others leave of `result`.
    fn share_out(&mut self, parts: &[(i128, u32)], constant: i128, result: Range) -> Option<()> {
        let share = |narrowing: &Self, (factor, part)| scaled(narrowing.range(part), factor).expect("a sum fits");
        let (mut least, mut most) = (constant, constant);
        for share in parts.iter().map(|&part| share(self, part)) {
            (least, most) = (least + share.least, most + share.most);
        }
        if result.least <= least && most <= result.most {
            return Some(());
        }
        for &(factor, part) in parts {
            let own = share(self, (factor, part));
            let left =
                Range::new(result.least.saturating_sub(most - own.most), result.most.saturating_sub(least - own.least));
            self.limit(part, left.before_scaling(factor))?;
        }
        Some(())
    }
}
