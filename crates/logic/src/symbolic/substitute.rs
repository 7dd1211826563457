//! Terms with other terms in the place of their variables.

use super::node::Node;
use super::scalar::{Scalar, Sort};
use super::terms::{Term, Terms};
use crate::Comparison;

impl Terms {
    /// The number of a term that is a variable.
    pub fn as_variable(&self, term: Term) -> Option<u32> {
        if let Node::Variable(index, _) = *self.node(term.0) { Some(index) } else { None }
    }

    /// The terms with each variable replaced by a term of its kind. None if a number might then outgrow an `i128`.
    pub fn substitute(
        &mut self,
        terms: &[Term],
        replace: impl FnMut(&mut Terms, u32, Sort) -> Term,
    ) -> Option<Vec<Term>> {
        self.rebuild(terms, replace, &[])
    }

    /// As `substitute`, for the variables that are listed with their replacements.
    pub(super) fn substitute_some(&mut self, terms: &[Term], by: &[(u32, Term)]) -> Option<Vec<Term>> {
        self.substitute(terms, |terms, index, sort| {
            by.iter().find(|own| own.0 == index).map_or_else(|| terms.variable(index, sort), |own| own.1)
        })
    }

    /// As `substitute`, and with one of its operands in the place of each node that is `idle`.
    pub(super) fn rebuild(
        &mut self,
        terms: &[Term],
        mut replace: impl FnMut(&mut Terms, u32, Sort) -> Term,
        idle: &[(u32, u32)],
    ) -> Option<Vec<Term>> {
        let order = self.beneath(terms);
        let position = |at| order.partition_point(|&earlier| earlier < at);
        let mut built: Vec<Term> = Vec::with_capacity(order.len());
        for &at in &order {
            if let Some(&(_, operand)) = idle.iter().find(|own| own.0 == at) {
                built.push(built[position(operand)]);
                continue;
            }
            built.push(match self.node(at).map_operands(|operand| built[position(operand)].0) {
                Node::Constant(_) => Term(at),
                Node::Variable(index, sort) => replace(self, index, sort),
                same if same == *self.node(at) => Term(at),
                Node::Not(operand) => self.not(Term(operand)),
                Node::And(left, right) => self.and(Term(left), Term(right)),
                Node::Choose(test, then, otherwise) => self.choose(Term(test), Term(then), Term(otherwise)),
                Node::Less(left, right) => self.compare(Comparison::Less, Term(left), Term(right)),
                Node::Equal(left, right) => self.compare(Comparison::Equal, Term(left), Term(right)),
                Node::Sum(parts, constant) => {
                    let mut multiples: Vec<_> = parts.iter().map(|&(factor, part)| (factor, Term(part))).collect();
                    multiples.push((1, self.constant(Scalar::Int(constant))));
                    self.sum(&multiples)?
                }
                Node::Compute(operation, left, right) => {
                    let (left, right) = (Term(left), Term(right));
                    self.add_as_whole(operation, left, right).or_else(|| self.compute(operation, left, right))?
                }
                Node::Bitwise(operation, left, right) => self.bitwise(operation, Term(left), Term(right)),
                Node::ShiftRight(operand, bits) => {
                    let bits = self.constant(Scalar::Int(bits.into()));
                    self.shift_right(Term(operand), bits)
                }
                Node::Wrap(operand, bits, signed) => self.wrap(Term(operand), bits, signed),
                Node::Convert(conversion, operand) => self.convert(conversion, Term(operand)),
            });
        }
        Some(terms.iter().map(|term| built[position(term.0)]).collect())
    }
}
