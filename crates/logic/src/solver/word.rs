//! Whole numbers as bits, for arithmetic with too many cases to list.

use itertools::Itertools;

use super::circuit::Circuit;
use super::sat::Lit;
use crate::Arithmetic;
use crate::range::Range;

/// A whole number in two's complement, lowest bit first, no wider than its bounds need.
#[derive(Clone)]
pub(crate) struct Word {
    pub bits: Vec<Lit>,
    pub range: Range,
    /// Whether there is a number at all; if not, the bits mean nothing.
    pub is_number: Lit,
}

impl Word {
    fn sign(&self) -> Lit {
        self.bits[self.bits.len() - 1]
    }

    pub fn widened(&self, width: usize) -> Vec<Lit> {
        self.bits.iter().copied().chain(std::iter::repeat(self.sign())).take(width).collect()
    }

    /// Twice the number.
    pub fn doubled(&self, circuit: &Circuit) -> Word {
        let bits = [&[circuit.constant(false)], &self.bits[..]].concat();
        Word { bits, range: Range::new(self.range.least * 2, self.range.most * 2), is_number: self.is_number }
    }

    /// The number in the solution that was just found.
    pub fn read(&self, circuit: &Circuit) -> i128 {
        self.widened(128).into_iter().rev().fold(0, |number, bit| number << 1 | i128::from(circuit.sat.is_true(bit)))
    }
}

fn inverted(bits: &[Lit]) -> Vec<Lit> {
    bits.iter().map(|&bit| !bit).collect()
}

impl Circuit {
    /// A number that is known to be in `range`, from at least as many bits as that needs.
    pub fn of_bits(&self, mut bits: Vec<Lit>, range: Range) -> Word {
        bits.truncate(range.width());
        if range.least >= 0 {
            bits[range.width() - 1] = self.constant(false);
        }
        Word { bits, range, is_number: self.constant(true) }
    }

    pub fn number(&self, number: i128) -> Word {
        let range = Range::only(number);
        self.of_bits((0..range.width()).map(|bit| self.constant(number >> bit & 1 == 1)).collect(), range)
    }

    /// 1 if the literal holds, else 0.
    pub fn flag(&self, literal: Lit) -> Word {
        self.of_bits(vec![literal; 2], Range::EITHER)
    }

    /// Any number in `range`.
    pub fn unknown(&mut self, range: Range) -> Word {
        let free = (i128::BITS - (range.least ^ range.most).leading_zeros()) as usize;
        let mut bits = self.number(range.least).widened(range.width());
        bits.iter_mut().take(free).for_each(|bit| *bit = self.sat.fresh());
        let word = Word { range: Range::ALL, ..self.of_bits(bits, range) };
        let [least, most] = [range.least, range.most].map(|bound| self.number(bound));
        for is_inside in [self.is_less(&least, &word, true), self.is_less(&word, &most, true)] {
            self.sat.add([is_inside]);
        }
        Word { range, ..word }
    }

    /// The number, known to be in `range`, of which `gate` makes each bit.
    pub fn bit_by_bit(
        &mut self,
        words: [&Word; 2],
        range: Range,
        gate: impl Fn(&mut Circuit, Lit, Lit) -> Lit,
    ) -> Word {
        let [left, right] = words.map(|word| word.widened(range.width()));
        let bits = left.into_iter().zip(right).map(|(left, right)| gate(self, left, right)).collect();
        self.of_bits(bits, range)
    }

    /// The word of exactly one of some cases, each a number or none.
    pub fn word(&mut self, cases: &[(Option<i128>, Lit)]) -> Word {
        let (least, most) = cases.iter().filter_map(|case| case.0).minmax().into_option().unwrap_or((0, 0));
        let mut flag = |test: &dyn Fn(Option<i128>) -> bool| {
            if let Ok(always) = cases.iter().map(|case| test(case.0)).all_equal_value() {
                return self.constant(always);
            }
            let flag = self.any(cases.iter().filter(|case| test(case.0)).map(|case| case.1));
            self.sat.add(cases.iter().filter(|case| !test(case.0)).map(|case| case.1).chain([flag]));
            cases.iter().filter(|case| !test(case.0)).for_each(|case| self.sat.add([!case.1, !flag]));
            flag
        };
        let range = Range::new(least, most);
        let bits = (0..range.width()).map(|bit| flag(&|number| number.unwrap_or(least) >> bit & 1 == 1));
        Word { bits: bits.collect(), range, is_number: flag(&|number| number.is_some()) }
    }

    /// The result of an operation on numbers, whose bounds must fit. With a zero divisor its bits mean nothing.
    pub fn exact(&mut self, operation: Arithmetic, left: &Word, right: &Word) -> Word {
        let range = left.range.compute(operation, right.range).expect("the caller keeps operands small enough");
        let width = range.width();
        let bits = match operation {
            Arithmetic::Add => self.add(&left.widened(width), &right.widened(width), self.constant(false)),
            Arithmetic::Subtract => self.subtract(&left.widened(width), &right.widened(width)),
            Arithmetic::Multiply => self.multiply(&left.widened(width), &right.widened(width)),
            Arithmetic::Divide | Arithmetic::Remainder => {
                let (mut size, is_negative) = self.divide(operation, left, right);
                size.resize(width, self.constant(false));
                self.negate_if(&size, is_negative)
            }
        };
        self.of_bits(bits, range)
    }

    /// The result of an operation, which is no number if it does not fit an `i64`.
    pub fn compute(&mut self, operation: Arithmetic, left: &Word, right: &Word) -> Word {
        let mut needs = vec![left.is_number, right.is_number];
        if matches!(operation, Arithmetic::Divide | Arithmetic::Remainder) {
            needs.push(self.any(right.bits.iter().copied()));
        }
        let Word { mut bits, range, .. } = self.exact(operation, left, right);
        for excess in bits.split_off(range.width().min(64)) {
            needs.push(!self.differ(excess, bits[63]));
        }
        let fitted = |bound: i128| bound.clamp(i64::MIN.into(), i64::MAX.into());
        Word { bits, range: Range::new(fitted(range.least), fitted(range.most)), is_number: self.all(needs) }
    }

    /// Whether both are numbers and the left is less, or else equal if `or_equal`.
    pub fn is_less(&mut self, left: &Word, right: &Word, or_equal: bool) -> Lit {
        let width = left.bits.len().max(right.bits.len());
        let mut less = self.constant(or_equal);
        if left.range.common(right.range).is_empty() {
            less = self.constant(left.range.most < right.range.least);
        } else {
            for (place, (left, right)) in left.widened(width).into_iter().zip(right.widened(width)).enumerate() {
                let differ = self.differ(left, right);
                less = self.choose(differ, if place == width - 1 { left } else { right }, less);
            }
        }
        self.all([left.is_number, right.is_number, less])
    }

    /// Whether both are the same number.
    pub fn is_equal(&mut self, left: &Word, right: &Word) -> Lit {
        let width = left.bits.len().max(right.bits.len());
        let pairs = left.widened(width).into_iter().zip(right.widened(width));
        let same = pairs.map(|(left, right)| !self.differ(left, right)).collect_vec();
        self.all(same.into_iter().chain([left.is_number, right.is_number]))
    }

    fn add(&mut self, left: &[Lit], right: &[Lit], mut carry: Lit) -> Vec<Lit> {
        let add_bits = |(&left, &right): (&Lit, &Lit)| {
            let differ = self.differ(left, right);
            let sum = self.differ(differ, carry);
            let carried = self.choose(differ, carry, left);
            // Implied, but it lets the carry follow from any two inputs.
            self.sat.add([!right, !carry, carried]);
            self.sat.add([right, carry, !carried]);
            carry = carried;
            sum
        };
        left.iter().zip(right).map(add_bits).collect()
    }

    fn subtract(&mut self, left: &[Lit], right: &[Lit]) -> Vec<Lit> {
        self.add(left, &inverted(right), self.constant(true))
    }

    fn negate_if(&mut self, bits: &[Lit], test: Lit) -> Vec<Lit> {
        let flipped = bits.iter().map(|&bit| self.differ(bit, test)).collect_vec();
        self.add(&flipped, &vec![self.constant(false); bits.len()], test)
    }

    fn multiply(&mut self, left: &[Lit], right: &[Lit]) -> Vec<Lit> {
        let mut product = vec![self.constant(false); left.len()];
        for (shift, &factor) in right.iter().enumerate() {
            let partial = left[..left.len() - shift].iter().map(|&bit| self.all([bit, factor])).collect_vec();
            let sum = self.add(&product[shift..], &partial, self.constant(false));
            product[shift..].copy_from_slice(&sum);
        }
        product
    }

    /// Long division: the unsigned size of the quotient or remainder, and whether it is to be negated.
    fn divide(&mut self, operation: Arithmetic, left: &Word, right: &Word) -> (Vec<Lit>, Lit) {
        let mut quotient = self.negate_if(&left.bits, left.sign());
        let divisor = self.negate_if(&right.widened(right.bits.len() + 1), right.sign());
        let mut rest = vec![self.constant(false); divisor.len()];
        for digit in quotient.iter_mut().rev() {
            rest.rotate_right(1);
            rest[0] = *digit;
            let reduced = self.subtract(&rest, &divisor);
            *digit = !reduced[reduced.len() - 1];
            rest = reduced.iter().zip(&rest).map(|(&reduced, &kept)| self.choose(*digit, reduced, kept)).collect();
        }
        match operation {
            Arithmetic::Divide => (quotient, self.differ(left.sign(), right.sign())),
            _ => (rest, left.sign()),
        }
    }
}
