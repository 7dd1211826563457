//! Interval arithmetic, which shows that a computed number cannot reach some classes.

use bigdecimal::{Signed, Zero};

use super::partition::listed_values;
use super::{Partition, Region, Set};
use crate::functions::Operator;
use crate::graph::{Graph, Id, Op};
use crate::table::HitPolicy;
use crate::value::{Kind, Number, Value, number};

/// An input beyond a limit is taken to differ from it by at least ten to this power.
const RESOLUTION: i64 = -30;

const MOST_DEPTH: usize = 8;

/// The least and the greatest number, where there is one.
type Bounds = (Option<Number>, Option<Number>);

/// Whether a term cannot be in `region`, given what the region says of its operands.
pub(super) fn is_out_of_reach(graph: &Graph, partition: &Partition, region: &Region, term: usize) -> bool {
    let (own, estimator) = (&partition.terms[term], Estimator { graph, partition, region });
    let (low, high) = estimator.computed(own.node, MOST_DEPTH);
    let class = |bound: Option<Number>| own.classes.class_of(&Value::Number(bound?));
    let numbers = own.classes.of_kind(Kind::Number);
    let reached = Set::of(class(low).unwrap_or(0)..class(high).map_or(u32::MAX, |class| class + 1));
    numbers.includes(&region.0[term]) && !reached.meets(&region.0[term])
}

struct Estimator<'e> {
    graph: &'e Graph,
    partition: &'e Partition,
    region: &'e Region,
}

impl Estimator<'_> {
    fn bounds(&self, id: Id, depth: usize) -> Bounds {
        let computed = depth.checked_sub(1).map_or((None, None), |depth| self.computed(id, depth));
        let Some(term) = self.partition.term_of(id) else { return computed };
        let classes = &self.partition.terms[term].classes;
        let numbers = self.region.0[term].and(&classes.of_kind(Kind::Number));
        if numbers.is_empty() {
            return computed;
        }
        let inner = |end: Option<(&Value, bool)>, inwards: i64| {
            let (limit, is_included) = end?;
            Some(limit.number()? + number::ten_to(RESOLUTION) * if is_included { 0 } else { inwards })
        };
        let [low, high] = classes.ends(numbers.hull());
        let (low, high) = (inner(low, 1), inner(high, -1));
        (low.max(computed.0), high.into_iter().chain(computed.1).min())
    }

    fn computed(&self, id: Id, depth: usize) -> Bounds {
        let operand = |at: usize| self.bounds(self.graph[id].operands[at], depth);
        let both = |one: &Option<Number>, other: &Option<Number>, operator: Operator| {
            operator.apply(&Value::Number(one.clone()?), &Value::Number(other.clone()?))?.number().cloned()
        };
        let is_positive = |bounds: &Bounds| bounds.0.as_ref().is_some_and(|low| !low.is_negative());
        match self.graph[id].op {
            Op::Compute(operator) => match (operator, operand(0), operand(1)) {
                (Operator::Add, left, right) => (both(&left.0, &right.0, operator), both(&left.1, &right.1, operator)),
                (Operator::Subtract, left, right) => {
                    (both(&left.0, &right.1, operator), both(&left.1, &right.0, operator))
                }
                (Operator::Multiply, left, right) if is_positive(&left) && is_positive(&right) => {
                    (both(&left.0, &right.0, operator), both(&left.1, &right.1, operator))
                }
                (Operator::Divide, left, right) if is_positive(&left) && is_positive(&right) => {
                    (both(&left.0, &right.1, operator).or(Some(Number::zero())), both(&left.1, &right.0, operator))
                }
                (Operator::Multiply | Operator::Divide, own, (Some(factor), same))
                | (Operator::Multiply, (Some(factor), same), own)
                    if Some(&factor) == same.as_ref() && !factor.is_zero() =>
                {
                    let [low, high] = [own.0, own.1].map(|bound| both(&bound, &same, operator));
                    if factor.is_negative() { (high, low) } else { (low, high) }
                }
                _ => (None, None),
            },
            Op::Order => {
                let (left, right) = (operand(0), operand(1));
                let sign = |one, other| both(one, other, Operator::Subtract).map(|difference| difference.signum());
                (sign(&left.0, &right.1), sign(&left.1, &right.0))
            }
            Op::Call(function) if function.name() == "abs" => (Some(Number::zero()), None),
            Op::Table(table) if self.graph.tables[table].policy == HitPolicy::Sum => {
                self.of_sum(table).unwrap_or_default()
            }
            _ => {
                let values = listed_values(self.graph, id, 2).unwrap_or_default();
                let numbers = || values.iter().filter_map(Value::number);
                (numbers().min().cloned(), numbers().max().cloned())
            }
        }
    }

    fn of_sum(&self, table: usize) -> Option<Bounds> {
        let table = &self.graph.tables[table];
        let (mut low, mut high) = (Number::zero(), Number::zero());
        for output in table.rules.iter().filter_map(|rule| rule.outputs[0]).chain(table.outputs[0].default) {
            let addend = self.graph.value(output)?.number()?;
            *(if addend.is_negative() { &mut low } else { &mut high }) += addend;
        }
        Some((number::rounded(low), number::rounded(high)))
    }
}
