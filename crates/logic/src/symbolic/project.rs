//! Says in few terms, and mostly in one way, which values some terms can have under a condition.
//!
//! Every rewriting here is exact. One that does not apply leaves the condition longer, never wrong.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::narrow::Question;
use super::node::Node;
use super::prover::Prover;
use super::scalar::{Scalar, Sort};
use super::terms::{Term, Terms};
use crate::Arithmetic;
use crate::range::Range;

/// A longer condition is only cut down to what matters, since most rewritings take time in the square of its length.
const MOST_CONJUNCTS: usize = 40;
const MOST_NODES: usize = 600;

/// Terms and a condition over new variables, which are numbered from 0 and hold their bounds in their sorts.
#[derive(Clone, Debug)]
pub struct Projection {
    /// The terms, which can have the same values together as before. Some may have become constants.
    pub held: Vec<Term>,
    /// What must hold of the new variables besides their sorts.
    pub condition: Term,
    /// Each new variable as a term over the old. Whatever values meet the new condition, some old values give them
    /// and meet the old condition.
    pub origins: Vec<Term>,
}

pub(super) struct Projector<'a> {
    pub terms: &'a mut Terms,
    pub held: Vec<Term>,
    pub conjuncts: Vec<Term>,
    origins: FxHashMap<u32, Term>,
    work: &'a mut u64,
}

impl Prover {
    /// Respells `held` under `condition`, which can hold, with as few other variables as it can.
    pub fn project(&mut self, terms: &mut Terms, held: &[Term], condition: Term) -> Projection {
        let variables = terms.variables(&[held, &[condition]].concat());
        let origins = variables.into_iter().map(|(index, sort)| (index, terms.variable(index, sort))).collect();
        let conjuncts = terms.conjuncts(&[condition]);
        let mut projector = Projector { terms, held: held.to_vec(), conjuncts, origins, work: &mut self.work };
        projector.keep_relevant();
        if projector.conjuncts.len() <= MOST_CONJUNCTS && projector.terms.beneath(&projector.all()).len() <= MOST_NODES
        {
            projector.simplify();
        }
        projector.renumber()
    }
}

impl Projector<'_> {
    fn simplify(&mut self) {
        self.skip_idle();
        self.tighten();
        self.count_in_strides();
        self.name_sums();
        self.eliminate_hidden();
        self.tighten();
        self.drop_implied();
    }

    fn all(&self) -> Vec<Term> {
        [&self.held[..], &self.conjuncts].concat()
    }

    fn take(&mut self, all: Vec<Term>) {
        let (held, conjuncts) = all.split_at(self.held.len());
        (self.held, self.conjuncts) = (held.to_vec(), self.terms.conjuncts(conjuncts));
        *self.work += 20 * all.len() as u64;
    }

    /// Puts terms in the place of some variables and adds a condition, unless a number might outgrow its bounds.
    pub fn replace(&mut self, by: &[(u32, Term)], needs: Option<Term>) -> Option<()> {
        let mut all = self.terms.substitute_some(&self.all(), by)?;
        all.extend(needs);
        self.take(all);
        Some(())
    }

    /// Whether ranges alone show that the conditions cannot all hold.
    pub fn is_refuted(&mut self, conditions: &[Term]) -> bool {
        let conditions = self.terms.conjuncts(conditions);
        self.narrowed(&conditions).is_none()
    }

    /// Bounds on each variable of the conditions, if they may hold.
    fn narrowed(&mut self, conditions: &[Term]) -> Option<Vec<(u32, Sort, Range)>> {
        let question = Question::new(self.terms, conditions);
        let mut ranges = question.ranges.clone();
        let outcome = question.narrow(&mut ranges);
        *self.work += question.work.get();
        outcome.map(|()| question.variables.iter().map(|&(at, index, sort)| (index, sort, ranges[at])).collect())
    }

    /// Leaves out what is said of variables that nothing holds, not even by way of others, and lists the rest.
    fn keep_relevant(&mut self) -> IndexSet<(u32, Sort), FxBuildHasher> {
        let mut known: IndexSet<_, _> = self.held.iter().flat_map(|&term| self.terms.variables(&[term])).collect();
        let mut apart = self.conjuncts.drain(..).map(|own| (own, self.terms.variables(&[own]))).collect_vec();
        while let Some(at) = apart.iter().position(|own| own.1.iter().any(|variable| known.contains(variable))) {
            let (conjunct, variables) = apart.swap_remove(at);
            known.extend(variables);
            self.conjuncts.push(conjunct);
        }
        known
    }

    /// Takes out the choices that the condition settles, and the wrapping of numbers that it keeps within their type.
    fn skip_idle(&mut self) {
        let (mut all, mut idle) = (self.all(), Vec::new());
        for at in self.terms.beneath(&all) {
            let cases = match *self.terms.node(at) {
                Node::Wrap(operand, bits, signed) => {
                    let Range { least, most } = Range::of_type(bits, signed);
                    vec![(self.terms.within(Term(operand), least, most), operand)]
                }
                Node::Choose(test, then, otherwise) => {
                    vec![(Term(test), then), (self.terms.not(Term(test)), otherwise)]
                }
                _ => continue,
            };
            for (applies, operand) in cases {
                let fails = self.terms.not(applies);
                if self.is_refuted(&[&self.conjuncts[..], &[fails]].concat()) {
                    idle.push((at, operand));
                    all.push(applies);
                    break;
                }
            }
        }
        if let Some(all) = (!idle.is_empty()).then(|| self.terms.rebuild(&all, Terms::variable, &idle)).flatten() {
            self.take(all);
        }
    }

    /// Moves bounds into the sorts of variables, where they settle later comparisons as those are built.
    fn tighten(&mut self) {
        let tighter =
            self.narrowed(&self.conjuncts.clone()).into_iter().flatten().filter_map(|(index, sort, range)| {
                let term = match (sort, range.single()) {
                    _ if range == sort.range() => return None,
                    (_, Some(place)) => self.terms.constant(sort.at(place)),
                    (Sort::Int { .. }, _) => {
                        self.terms.variable(index, Sort::Int { min: range.least, max: range.most })
                    }
                    _ => return None,
                };
                Some((index, term))
            });
        let tighter = tighter.collect_vec();
        if !tighter.is_empty() {
            self.replace(&tighter, None);
        }
    }

    /// Spells a number of which `x % 20 == 5` holds as `20 * x + 5`, so that sums of such numbers stay linear.
    fn count_in_strides(&mut self) {
        for conjunct in self.conjuncts.clone() {
            if self.conjuncts.contains(&conjunct) {
                self.count_in_stride(conjunct);
            }
        }
    }

    fn count_in_stride(&mut self, conjunct: Term) -> Option<()> {
        let terms = &mut *self.terms;
        let Node::Equal(left, rest) = *terms.node(conjunct.0) else { return None };
        let Node::Compute(Arithmetic::Remainder, number, stride) = *terms.node(left) else { return None };
        let Node::Variable(index, Sort::Int { min: min @ 0.., max }) = *terms.node(number) else { return None };
        let [size, offset] = [terms.value(Term(stride))?, terms.value(Term(rest))?].map(Scalar::place);
        (0..size).contains(&offset).then_some(())?;
        let counts = Some(Range::new(min - offset, max - offset).before_scaling(size)).filter(|own| !own.is_empty())?;
        let count = terms.variable(index, Sort::Int { min: counts.least, max: counts.most });
        let spelled = terms.sum(&[(size, count), (1, Term(rest))])?;
        let origin = terms.compute(Arithmetic::Divide, self.origins[&index], Term(stride))?;
        self.replace(&[(index, spelled)], None)?;
        self.origins.insert(index, origin).map(drop)
    }

    /// Makes each held sum a variable in the place of one of its parts, so that the other parts can be eliminated.
    fn name_sums(&mut self) {
        let sums = (0..self.held.len()).filter(|&at| self.held_sum(at).is_some()).collect_vec();
        let others = (0..self.held.len()).filter(|at| !sums.contains(at));
        let mut taken = others.fold(0, |all, at| all | self.bits(self.held[at]));
        for at in sums {
            self.name_sum(at, taken);
            taken |= self.bits(self.held[at]);
        }
    }

    /// The sum that a held term is, even if it is held as a real.
    fn held_sum(&mut self, at: usize) -> Option<Node> {
        let whole = self.terms.as_whole(self.held[at])?;
        Some(self.terms.node(whole.0)).filter(|node| matches!(node, Node::Sum(..))).cloned()
    }

    fn name_sum(&mut self, at: usize, taken: u64) -> Option<()> {
        let Some(Node::Sum(parts, constant)) = self.held_sum(at) else { return None };
        let stride = parts.iter().fold(0, |divisor, part| num_integer::gcd(part.0, divisor));
        let mut multiples = parts.iter().map(|&(factor, part)| (factor / stride, Term(part))).collect_vec();
        multiples.iter().try_for_each(|own| self.terms.as_variable(own.1).map(drop))?;
        let &(sign, part) = multiples.iter().find(|own| own.0.abs() == 1 && self.bits(own.1) & taken == 0)?;
        let terms = &mut *self.terms;
        let Node::Variable(index, Sort::Int { min, max }) = *terms.node(part.0) else { return None };
        multiples.push((1, terms.constant(Scalar::Int(constant.div_euclid(stride)))));
        let sum = terms.sum(&multiples).filter(|&sum| sum != part)?;
        let named = terms.variable(index, terms.sort(sum));
        let others = terms.sum(&[(1, sum), (-sign, part)])?;
        let spelled = terms.sum(&[(sign, named), (-sign, others)])?;
        let needs = terms.within(spelled, min, max);
        let origin = terms.substitute(&[sum], |_, index, _| self.origins[&index])?[0];
        self.replace(&[(index, spelled)], Some(needs))?;
        self.origins.insert(index, origin).map(drop)
    }

    fn drop_implied(&mut self) {
        for at in (0..self.conjuncts.len()).rev().filter(|at| *at < MOST_CONJUNCTS) {
            let mut opposite = self.conjuncts.clone();
            opposite[at] = self.terms.not(opposite[at]);
            if self.is_refuted(&opposite) {
                self.conjuncts.remove(at);
            }
        }
    }

    fn renumber(mut self) -> Projection {
        let variables = self.keep_relevant();
        let moved = variables.iter().zip(0..).filter(|(own, at)| own.0 != *at);
        let moved = moved.map(|(&(index, sort), at)| (index, self.terms.variable(at, sort))).collect_vec();
        if !moved.is_empty() {
            self.replace(&moved, None).expect("other numbers for variables change no bounds");
        }
        self.conjuncts.sort_unstable();
        let origins = variables.iter().map(|own| self.origins[&own.0]).collect();
        Projection { condition: self.terms.all(self.conjuncts), held: self.held, origins }
    }

    pub fn bits(&self, term: Term) -> u64 {
        self.terms.variable_bits(term)
    }
}
