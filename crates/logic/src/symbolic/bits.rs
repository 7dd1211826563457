//! A question as a circuit for the SAT solver. It is exact for whole numbers and for comparisons of reals.
//!
//! The result of arithmetic on reals is only bounded, so a solution may fail the evaluator's check.

use itertools::Itertools;

use super::narrow::Question;
use super::node::{Bitwise, Node};
use super::prover::Answer;
use super::real;
use crate::Arithmetic;
use crate::range::Range;
use crate::solver::{Circuit, Lit, Word};

/// Building a gate takes about as long as so many visits of a node.
const WORK_PER_GATE: u64 = 25;

/// What the circuit says of products, quotients and remainders of whole numbers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Products {
    /// Only their bounds, which is quick and enough for many proofs.
    Bounded,
    Exact,
}

/// Solves within `ranges`, which hold all solutions, and gives up after `most_conflicts`.
pub(super) fn solve(question: &Question, ranges: &[Range], most_conflicts: u64, products: Products) -> Answer {
    let mut encoder = Encoder { circuit: Circuit::new(), words: Vec::new(), question, ranges, products };
    for at in 0..question.nodes.len() {
        let word = encoder.word(at);
        encoder.words.push(word);
    }
    let Encoder { mut circuit, words, .. } = encoder;
    question.conditions.iter().for_each(|&at| circuit.sat.add([words[at as usize].bits[0]]));
    // High bits that are clear make small numbers.
    let bits = question.variables.iter().flat_map(|variable| words[variable.0].bits.iter().enumerate());
    let preferred = bits.sorted_by_key(|bit| std::cmp::Reverse(bit.0)).map(|bit| !*bit.1).collect_vec();
    let is_solved = circuit.sat.solve_within(&[], &preferred, &mut { most_conflicts });
    question.work.update(|work| work + WORK_PER_GATE * circuit.sat.variables() + 2 * circuit.sat.propagations());
    match is_solved {
        Some(true) => question.confirm(|at, _| words[at].read(&circuit)).map_or(Answer::Undecided, Answer::Possible),
        Some(false) => Answer::Impossible,
        None => Answer::Undecided,
    }
}

/// Two numbers that add up to a factor, with as few set bits as may be: each costs an adder. 255 is 256 and -1.
fn sparsely(factor: i128) -> [i128; 2] {
    let (half, more) = (factor.abs() >> 1, factor.abs() + (factor.abs() >> 1));
    let [added, taken] = [more, half].map(|bits| bits & (half ^ more));
    let is_better = added.count_ones() + taken.count_ones() < factor.abs().count_ones();
    if is_better { [added * factor.signum(), -taken * factor.signum()] } else { [factor, 0] }
}

struct Encoder<'a> {
    circuit: Circuit,
    /// For each node so far its place. A truth is in the lowest bit.
    words: Vec<Word>,
    question: &'a Question,
    ranges: &'a [Range],
    products: Products,
}

impl Encoder<'_> {
    fn word(&mut self, at: usize) -> Word {
        let Encoder { circuit, words, question, ranges, .. } = self;
        let word = |operand: u32| &words[operand as usize];
        let bounds = question.nodes[at].range(|at| word(at).range, |at| question.is_real[at as usize]);
        let range = bounds.expect("it fits for wider operands");
        match question.nodes[at] {
            Node::Constant(value) => circuit.number(value.place()),
            Node::Variable(..) | Node::Convert(..) => circuit.unknown(ranges[at]),
            Node::Compute(operation, left, right) => self.compute(at, operation, left, right),
            Node::Not(operand) => circuit.flag(!word(operand).bits[0]),
            Node::And(left, right) => {
                let both = circuit.all([word(left).bits[0], word(right).bits[0]]);
                circuit.flag(both)
            }
            Node::Less(left, right) => self.compare(true, left, right),
            Node::Equal(left, right) => self.compare(false, left, right),
            Node::Choose(test, then, otherwise) => {
                let test = word(test).bits[0];
                circuit.bit_by_bit([word(then), word(otherwise)], range, |circuit, a, b| circuit.choose(test, a, b))
            }
            Node::Sum(ref parts, constant) => {
                let [added, taken] = self.sides(parts, constant);
                self.circuit.exact(Arithmetic::Subtract, &added, &taken)
            }
            Node::Bitwise(operation, left, right) => {
                circuit.bit_by_bit([word(left), word(right)], range, |circuit, left, right| match operation {
                    Bitwise::And => circuit.all([left, right]),
                    Bitwise::Or => circuit.any([left, right]),
                    Bitwise::Xor => circuit.differ(left, right),
                })
            }
            Node::ShiftRight(operand, bits) => {
                circuit.of_bits(word(operand).widened(bits as usize + range.width()).split_off(bits as usize), range)
            }
            Node::Wrap(operand, ..) => circuit.of_bits(word(operand).widened(range.width()), range),
        }
    }

    fn compute(&mut self, at: usize, operation: Arithmetic, left: u32, right: u32) -> Word {
        let (result, is_real) = (self.circuit.unknown(self.ranges[at]), self.question.is_real[at]);
        self.relate(operation, left, right, &result);
        if !is_real && self.products == Products::Exact {
            let (circuit, [left, right]) = (&mut self.circuit, [left, right].map(|at| &self.words[at as usize]));
            let mut exact = circuit.exact(operation, left, right);
            if matches!(operation, Arithmetic::Divide | Arithmetic::Remainder) {
                let has_divisor = circuit.any(right.bits.iter().copied());
                exact = circuit.bit_by_bit([&exact; 2], exact.range, |circuit, bit, _| circuit.all([bit, has_divisor]));
            }
            let is_same = circuit.is_equal(&result, &exact);
            circuit.sat.add([is_same]);
        }
        result
    }

    /// Says on which side of its operands a result lies. Rounding cannot change that, and bits show it only slowly.
    fn relate(&mut self, operation: Arithmetic, left: u32, right: u32, result: &Word) {
        let is_real = self.question.is_real[left as usize];
        let (circuit, [left, right]) = (&mut self.circuit, [left, right].map(|at| &self.words[at as usize]));
        let [zero, one, nan] =
            [0, if is_real { real::place(1.0) } else { 1 }, real::NAN].map(|place| circuit.number(place));
        let is_nan = if is_real { circuit.is_equal(result, &nan) } else { circuit.constant(false) };
        // Each rule has pairs of which the first is at most the second: the last pair follows from the others.
        let mut rules: Vec<Vec<[&Word; 2]>> = Vec::new();
        let commutes = matches!(operation, Arithmetic::Add | Arithmetic::Multiply);
        for [x, y] in [[left, right], [right, left]].into_iter().take(1 + usize::from(commutes)) {
            let (grows, shrinks) = ([x, result], [result, x]);
            match operation {
                Arithmetic::Add => rules.extend([vec![[&zero, y], grows], vec![[y, &zero], shrinks]]),
                Arithmetic::Subtract => rules.extend([
                    vec![[y, &zero], grows],
                    vec![[&zero, y], shrinks],
                    vec![[x, y], [result, &zero]],
                    vec![[y, x], [&zero, result]],
                ]),
                Arithmetic::Multiply => rules.extend([
                    vec![[&zero, x], [&one, y], grows],
                    vec![[&zero, x], [y, &one], shrinks],
                    vec![[x, &zero], [&one, y], shrinks],
                    vec![[x, &zero], [y, &one], grows],
                ]),
                Arithmetic::Divide if is_real => {
                    rules.extend([vec![[&zero, x], [&one, y], shrinks], vec![[x, &zero], [&one, y], grows]]);
                }
                Arithmetic::Divide => rules.extend([vec![[&zero, x], shrinks], vec![[x, &zero], grows]]),
                Arithmetic::Remainder => rules.extend([
                    vec![[&zero, x], shrinks],
                    vec![[x, &zero], grows],
                    vec![[&zero, x], [&zero, result]],
                    vec![[x, &zero], [result, &zero]],
                ]),
            }
            if operation == Arithmetic::Multiply || operation == Arithmetic::Divide && !is_real {
                rules.extend([
                    vec![[&zero, x], [&zero, y], [&zero, result]],
                    vec![[x, &zero], [y, &zero], [&zero, result]],
                    vec![[&zero, x], [y, &zero], [result, &zero]],
                    vec![[x, &zero], [&zero, y], [result, &zero]],
                ]);
            }
        }
        if operation == Arithmetic::Remainder && right.range.size().is_some() {
            // A remainder lies strictly between the divisor and its opposite.
            let opposite = circuit.exact(Arithmetic::Subtract, &zero, right);
            for [low, high] in [[right, &opposite], [&opposite, right]] {
                let applies = circuit.is_less(&zero, high, false);
                for holds in [circuit.is_less(low, result, false), circuit.is_less(result, high, false)] {
                    circuit.sat.add([!applies, holds]);
                }
            }
        }
        for rule in rules {
            let last = rule.len() - 1;
            let clause = rule
                .iter()
                .enumerate()
                .map(|(at, [low, high])| circuit.is_less(low, high, true).apply_sign(at == last));
            let clause = clause.chain([is_nan]).collect_vec();
            circuit.sat.add(clause);
        }
    }

    /// What a sum adds and what it takes away.
    fn sides(&mut self, parts: &[(i128, u32)], constant: i128) -> [Word; 2] {
        let width =
            |&(factor, part): &(i128, u32)| Range::only(factor).width() + self.words[part as usize].range.width();
        let has_room = parts.iter().all(|part| width(part) < 100) && Range::only(constant).width() < 100;
        let split = |&(factor, part): &(i128, u32)| {
            (if has_room { sparsely(factor) } else { [factor, 0] }).map(|factor| (factor, part))
        };
        let parts = parts.iter().flat_map(split).collect_vec();
        [1, -1].map(|sign| {
            let mut side = self.circuit.number((constant * sign).max(0));
            for &(factor, part) in parts.iter().filter(|part| part.0.signum() == sign) {
                let factor = self.circuit.number(factor.abs());
                let multiple = self.circuit.exact(Arithmetic::Multiply, &self.words[part as usize], &factor);
                side = self.circuit.exact(Arithmetic::Add, &side, &multiple);
            }
            side
        })
    }

    fn compare(&mut self, is_less: bool, left: u32, right: u32) -> Word {
        let mut operands = [left, right].map(|at| self.words[at as usize].clone());
        let mut needs: Vec<Lit> = Vec::new();
        if let (Node::Sum(parts, 0), Some(bound @ (0 | 1))) =
            (&self.question.nodes[left as usize], operands[1].range.single())
        {
            // Comparing the sides themselves propagates far better than looking at their difference.
            let [added, taken] = self.sides(parts, if is_less { 0 } else { -bound });
            if is_less && bound == 1 {
                let holds = self.circuit.is_less(&added, &taken, true);
                return self.circuit.flag(holds);
            }
            operands = [added, taken];
        } else if self.question.is_real[left as usize] {
            let nan = self.circuit.number(real::NAN);
            needs.push(self.circuit.is_less(&operands[1], &nan, false));
        }
        let [left, right] = &operands;
        needs.push(if is_less { self.circuit.is_less(left, right, false) } else { self.circuit.is_equal(left, right) });
        let holds = self.circuit.all(needs);
        self.circuit.flag(holds)
    }
}
