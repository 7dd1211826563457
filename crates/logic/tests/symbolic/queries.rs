//! Random conditions in a tree of their own, with a plain evaluator that shares nothing with the crate's.

use fewest_logic::symbolic::{Bitwise, Conversion, Scalar, Sort, Term, Terms};
use fewest_logic::{Arithmetic, Comparison};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use Arithmetic::{Add, Divide, Multiply, Remainder, Subtract};
use Comparison::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};

#[derive(Clone, Debug)]
pub enum Tree {
    Constant(Scalar),
    Variable(usize),
    Not(Box<Tree>),
    Or(Box<[Tree; 2]>),
    And(Box<[Tree; 2]>),
    Choose(Box<[Tree; 3]>),
    Compare(Comparison, Box<[Tree; 2]>),
    Compute(Arithmetic, Box<[Tree; 2]>),
    Bitwise(Bitwise, Box<[Tree; 2]>),
    ShiftLeft(Box<[Tree; 2]>),
    ShiftRight(Box<[Tree; 2]>),
    Wrap(u32, bool, Box<Tree>),
    Convert(Conversion, Box<Tree>),
}

#[derive(Debug)]
pub struct Query {
    pub sorts: Vec<Sort>,
    pub conditions: Vec<Tree>,
}

pub struct Maker {
    pub random: Xoshiro256PlusPlus,
    sorts: Vec<Sort>,
    bits: u32,
    /// Operands so far, to be used again as the values of a program's variables are.
    made: Vec<Tree>,
}

fn whole(value: Scalar) -> i128 {
    match value {
        Scalar::Bool(truth) => truth.into(),
        Scalar::Int(number) => number,
        Scalar::Real(number) => (number as i64).into(),
    }
}

fn real(value: Scalar) -> f64 {
    if let Scalar::Real(number) = value { number } else { whole(value) as f64 }
}

impl Tree {
    pub fn holds(&self, values: &[Scalar]) -> bool {
        self.value(values) == Scalar::Bool(true)
    }

    fn value(&self, values: &[Scalar]) -> Scalar {
        let pair = |operands: &[Tree; 2]| operands.each_ref().map(|operand| operand.value(values));
        let has_real = |pair: [Scalar; 2]| pair.iter().any(|value| matches!(value, Scalar::Real(_)));
        match self {
            Tree::Constant(value) => *value,
            Tree::Variable(index) => values[*index],
            Tree::Not(operand) => Scalar::Bool(!operand.holds(values)),
            Tree::Or(operands) => Scalar::Bool(operands.iter().any(|operand| operand.holds(values))),
            Tree::And(operands) => Scalar::Bool(operands.iter().all(|operand| operand.holds(values))),
            Tree::Choose(operands) => operands[if operands[0].holds(values) { 1 } else { 2 }].value(values),
            Tree::Compare(test, operands) => {
                let pair @ [a, b] = pair(operands);
                let order = if has_real(pair) { real(a).partial_cmp(&real(b)) } else { Some(whole(a).cmp(&whole(b))) };
                Scalar::Bool(order.map_or(*test == NotEqual, |order| match test {
                    Equal => order.is_eq(),
                    NotEqual => order.is_ne(),
                    Less => order.is_lt(),
                    LessOrEqual => order.is_le(),
                    Greater => order.is_gt(),
                    GreaterOrEqual => order.is_ge(),
                }))
            }
            Tree::Compute(operation, operands) => match pair(operands) {
                pair if has_real(pair) => {
                    let [a, b] = pair.map(real);
                    Scalar::Real([a + b, a - b, a * b, a / b][*operation as usize])
                }
                pair => Scalar::Int(match (operation, pair.map(whole)) {
                    (Add, [a, b]) => a + b,
                    (Subtract, [a, b]) => a - b,
                    (Multiply, [a, b]) => a * b,
                    (_, [_, 0]) => 0,
                    (Divide, [a, b]) => a / b,
                    (Remainder, [a, b]) => a % b,
                }),
            },
            Tree::Bitwise(operation, operands) => {
                let [a, b] = pair(operands).map(whole);
                Scalar::Int([a & b, a | b, a ^ b][*operation as usize])
            }
            Tree::ShiftLeft(operands) | Tree::ShiftRight(operands) => {
                let [number, bits] = pair(operands).map(whole);
                Scalar::Int(if matches!(self, Tree::ShiftLeft(_)) { number << bits } else { number >> bits })
            }
            Tree::Wrap(bits, signed, operand) => {
                let low = whole(operand.value(values)).rem_euclid(1 << bits);
                Scalar::Int(if *signed && low >= 1 << (bits - 1) { low - (1 << bits) } else { low })
            }
            Tree::Convert(conversion, operand) => match (conversion, operand.value(values)) {
                (Conversion::Double, value) => Scalar::Real(real(value)),
                (Conversion::Single, value) => Scalar::Real((real(value) as f32).into()),
                (Conversion::Whole, value) => Scalar::Int(whole(value)),
            },
        }
    }

    /// None if a number might outgrow what terms hold.
    fn term(&self, terms: &mut Terms, sorts: &[Sort]) -> Option<Term> {
        let operands: &[Tree] = match self {
            Tree::Constant(_) | Tree::Variable(_) => &[],
            Tree::Not(one) | Tree::Wrap(.., one) | Tree::Convert(_, one) => std::slice::from_ref(one),
            Tree::Choose(three) => &three[..],
            Tree::Or(two) | Tree::And(two) | Tree::ShiftLeft(two) | Tree::ShiftRight(two) => &two[..],
            Tree::Compare(_, two) | Tree::Compute(_, two) | Tree::Bitwise(_, two) => &two[..],
        };
        let at = operands.iter().map(|operand| operand.term(terms, sorts)).collect::<Option<Vec<_>>>()?;
        Some(match *self {
            Tree::Constant(value) => terms.constant(value),
            Tree::Variable(index) => terms.variable(index as u32, sorts[index]),
            Tree::Not(_) => terms.not(at[0]),
            Tree::Or(_) => terms.or(at[0], at[1]),
            Tree::And(_) => terms.and(at[0], at[1]),
            Tree::Choose(_) => terms.choose(at[0], at[1], at[2]),
            Tree::Compare(test, _) => terms.compare(test, at[0], at[1]),
            Tree::Compute(operation, _) => terms.compute(operation, at[0], at[1])?,
            Tree::Bitwise(operation, _) => terms.bitwise(operation, at[0], at[1]),
            Tree::ShiftLeft(_) => terms.shift_left(at[0], at[1])?,
            Tree::ShiftRight(_) => terms.shift_right(at[0], at[1]),
            Tree::Wrap(bits, signed, _) => terms.wrap(at[0], bits, signed),
            Tree::Convert(conversion, _) => terms.convert(conversion, at[0]),
        })
    }
}

impl Query {
    pub fn terms(&self, terms: &mut Terms) -> Option<Vec<Term>> {
        self.conditions.iter().map(|condition| condition.term(terms, &self.sorts)).collect()
    }

    pub fn holds(&self, values: &[Scalar]) -> bool {
        self.conditions.iter().all(|condition| condition.holds(values))
    }
}

impl Maker {
    pub fn new(seed: u64) -> Maker {
        Maker { random: Xoshiro256PlusPlus::seed_from_u64(seed), sorts: Vec::new(), bits: 0, made: Vec::new() }
    }

    /// One to six conditions on up to `most_variables` numbers of `bits` bits or reals, and a truth.
    pub fn query(&mut self, bits: u32, most_variables: usize, has_reals: bool) -> Query {
        (self.bits, self.sorts, self.made) = (bits, vec![Sort::Bool], Vec::new());
        for index in 0..self.random.random_range(1..=most_variables) {
            let (half, near) = (1_i128 << (bits - 1), 1_i128 << bits.min(8) >> 1);
            let start = self.random.random_range(-near..near);
            let sort = match self.random.random_range(0..4) {
                _ if has_reals && index % 2 == 0 => Sort::Real,
                0 => Sort::Int { min: 0, max: 2 * half - 1 },
                1 => Sort::Int { min: start, max: start + self.random.random_range(0..near) },
                _ => Sort::Int { min: -half, max: half - 1 },
            };
            self.sorts.push(sort);
        }
        let conditions = (0..self.random.random_range(1..=6)).map(|_| self.condition(2)).collect();
        Query { sorts: self.sorts.clone(), conditions }
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options.choose(&mut self.random).unwrap().clone()
    }

    /// A value of the sort, often a small one or one at an end.
    pub fn value(&mut self, sort: Sort) -> Scalar {
        match sort {
            Sort::Bool => Scalar::Bool(self.random.random()),
            Sort::Int { min, max } => {
                let (any, small) = (self.random.random_range(min..=max), self.random.random_range(-9..=9));
                Scalar::Int(self.pick(&[min, max, any, any, small, small, small, small * 11]).clamp(min, max))
            }
            Sort::Real => {
                let tenths = f64::from(self.random.random_range(-1000..1000));
                Scalar::Real(self.pick(&[tenths / 10.0, tenths / 10.0, tenths, tenths / 1000.0, 0.0, 1.0]))
            }
        }
    }

    fn condition(&mut self, depth: u32) -> Tree {
        let two = |maker: &mut Maker| Box::new([maker.condition(depth - 1), maker.condition(depth - 1)]);
        match if depth == 0 { 9 } else { self.random.random_range(0..16) } {
            0 => Tree::Variable(0),
            1 => Tree::Not(self.condition(depth - 1).into()),
            2 | 3 => Tree::Or(two(self)),
            4 => Tree::And(two(self)),
            5 => Tree::Compare(self.pick(&[Equal, NotEqual]), two(self)),
            _ => {
                let test = self.pick(&[Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual]);
                let is_real = self.sorts.contains(&Sort::Real) && self.random.random();
                let left = if is_real { self.real(depth) } else { self.number(depth) };
                let depth = self.random.random_range(0..=depth);
                Tree::Compare(test, Box::new([left, if is_real { self.real(depth) } else { self.number(depth) }]))
            }
        }
    }

    fn leaf(&mut self, is_real: bool) -> Tree {
        let index = self.random.random_range(1..self.sorts.len());
        if (self.sorts[index] == Sort::Real) == is_real && self.random.random_ratio(2, 3) {
            return Tree::Variable(index);
        }
        let half = 1 << (self.bits - 1);
        Tree::Constant(self.value(if is_real { Sort::Real } else { Sort::Int { min: -half, max: half - 1 } }))
    }

    fn real(&mut self, depth: u32) -> Tree {
        match if depth == 0 { 0 } else { self.random.random_range(0..10) } {
            0..4 => self.leaf(true),
            4 => Tree::Convert(Conversion::Double, self.number(depth - 1).into()),
            5 => Tree::Convert(Conversion::Single, self.real(depth - 1).into()),
            _ => Tree::Compute(
                self.pick(&[Add, Subtract, Multiply, Divide]),
                Box::new([self.real(depth - 1), self.real(0)]),
            ),
        }
    }

    fn number(&mut self, depth: u32) -> Tree {
        if depth == 0 {
            return self.leaf(false);
        }
        let two = |maker: &mut Maker| Box::new([maker.number(depth - 1), maker.number(depth - 1)]);
        let tree = match self.random.random_range(0..20) {
            0..3 if !self.made.is_empty() => return self.made.choose(&mut self.random).unwrap().clone(),
            0..6 => return self.leaf(false),
            6..11 => Tree::Compute(self.pick(&[Add, Subtract]), two(self)),
            11..13 => Tree::Compute(Multiply, two(self)),
            13..15 => Tree::Compute(self.pick(&[Divide, Remainder]), two(self)),
            15 => Tree::Bitwise(self.pick(&[Bitwise::And, Bitwise::Or, Bitwise::Xor]), two(self)),
            16 => {
                let operands = Box::new([self.number(depth - 1), Tree::Wrap(3, false, self.leaf(false).into())]);
                if self.random.random() { Tree::ShiftLeft(operands) } else { Tree::ShiftRight(operands) }
            }
            17 => Tree::Choose(Box::new([self.condition(depth - 1), self.number(depth - 1), self.number(depth - 1)])),
            18 if self.sorts.contains(&Sort::Real) => Tree::Convert(Conversion::Whole, self.real(depth - 1).into()),
            _ => Tree::Convert(Conversion::Whole, self.condition(depth - 1).into()),
        };
        let is_wrapped = self.random.random_ratio(1, 3);
        self.made.push(if is_wrapped { Tree::Wrap(self.bits, self.random.random(), tree.into()) } else { tree });
        self.made[self.made.len() - 1].clone()
    }
}
