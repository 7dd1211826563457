//! Where the arguments of events come from while a machine is explored.

use std::hash::Hash;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::code::{Code, Expr};
use crate::footprint::Footprints;
use crate::interpreter::{Configuration, Input};
use crate::machine::{Machine, payload};
use crate::value::{Field, Name, Type, Value};

/// The most payloads that are tried for one event in one configuration.
const MOST_SAMPLES: usize = 128;

/// The most values that are tried for one parameter.
const MOST_VALUES: usize = 32;

/// A source of concrete payloads.
pub trait Payloads {
    /// The payloads to try for an input with these parameters, the most telling first. The start comes `from` nowhere.
    fn offer(&mut self, from: Option<&Configuration>, input: &Input, parameters: &[Field]) -> Vec<Value>;

    /// Whether the payloads offered so far have led every way that any could have.
    fn is_exhaustive(&self) -> bool;
}

/// Tries the constants of the machine's code, the values of its variables, and their neighbours.
pub struct Samples<'m> {
    machine: &'m Machine,
    /// For each event, the constants that its own transitions name and then all others.
    constants: FxHashMap<Name, Vec<Value>>,
    do_payloads_decide: bool,
    is_exhaustive: bool,
    /// Whether each argument is also left out, and given values of other types than its own, as a chart's may be.
    pub(crate) tries_other_types: bool,
}

fn constants<'m>(code: impl Iterator<Item = &'m Code>) -> Vec<Value> {
    let mut found = Vec::new();
    for code in code {
        code.visit(&mut |expr| {
            let operands =
                if matches!(expr, Expr::Binary(..) | Expr::Convert(..)) { expr.operands() } else { Vec::new() };
            found.extend(
                operands
                    .into_iter()
                    .filter_map(|own| if let Expr::Constant(value) = own { Some(value.clone()) } else { None }),
            );
        });
    }
    found
}

impl<'m> Samples<'m> {
    /// Samples for this machine.
    pub fn new(machine: &'m Machine) -> Samples<'m> {
        let do_payloads_decide = Footprints::new(machine).do_payloads_decide();
        Samples {
            machine,
            constants: FxHashMap::default(),
            do_payloads_decide,
            is_exhaustive: true,
            tries_other_types: false,
        }
    }

    /// Whether samples are sure to lead every way that any payloads could, as those of truths and enumerations are.
    pub(crate) fn suffice(machine: &Machine) -> bool {
        let mut samples = Samples::new(machine);
        for parameters in machine.inputs.iter().map(|event| &event.parameters).chain([&machine.start_parameters]) {
            samples.rows(parameters.iter().map(|parameter| &parameter.kind), &[]);
        }
        samples.is_exhaustive
    }

    fn values(&mut self, kind: &Type, hints: &[Value]) -> Vec<Value> {
        let numbers = hints.iter().filter_map(|hint| match hint {
            Value::Int(number) => Some(*number as f64),
            Value::Real(number) => Some(number.0).filter(|number| number.is_finite()),
            _ => None,
        });
        let values = match kind {
            Type::Bool => return vec![Value::Bool(true), Value::Bool(false)],
            Type::Enum(members) => return members.iter().map(|member| Value::Int(member.1)).collect(),
            Type::Opaque(blame) => return vec![Value::Unknown(*blame)],
            Type::Record(fields) => {
                let names = || fields.iter().map(|field| field.name.clone());
                let rows = self.rows(fields.iter().map(|field| &field.kind), hints);
                return rows.into_iter().map(|row| Value::record(names().zip(row))).collect();
            }
            Type::List(item, length) => {
                let uniform = |item| Value::list(std::iter::repeat_n(item, *length));
                self.values(item, hints).into_iter().map(uniform).collect_vec()
            }
            Type::Int(width) => {
                let exact =
                    hints.iter().filter_map(|hint| if let Value::Int(number) = hint { Some(*number) } else { None });
                let near = exact.chain([1]).flat_map(|number| [number, number + 1, number - 1]).chain([-1]);
                near.filter(|number| (width.min()..=width.max()).contains(number)).map(Value::Int).collect()
            }
            Type::Float | Type::Double | Type::Dynamic => {
                let near =
                    numbers.chain([1.0]).flat_map(|number| [number, number + 0.5, number - 0.5]).chain([0.0, -1.0]);
                near.map(|number| Value::real(if *kind == Type::Float { f64::from(number as f32) } else { number }))
                    .collect()
            }
            Type::Text => {
                let texts = hints.iter().filter(|hint| matches!(hint, Value::Text(_))).cloned();
                texts.chain(["text", ""].map(Value::text)).collect()
            }
        };
        self.is_exhaustive &= !self.do_payloads_decide;
        distinct(values).take(MOST_VALUES).collect()
    }

    /// Combinations of values: all, or else those that vary one at a time and those that take the same rank in each.
    fn rows<'t>(&mut self, kinds: impl Iterator<Item = &'t Type>, hints: &[Value]) -> Vec<Vec<Value>> {
        let columns = kinds.map(|kind| self.values(kind, hints)).collect_vec();
        if !self.do_payloads_decide {
            // One payload will do. Its arguments differ, so that outputs show if two are swapped.
            return vec![
                columns.iter().enumerate().filter_map(|(at, own)| own.iter().cycle().nth(at).cloned()).collect(),
            ];
        }
        if columns
            .iter()
            .try_fold(1_usize, |count, column| count.checked_mul(column.len()))
            .is_some_and(|own| own <= MOST_SAMPLES)
        {
            return columns.into_iter().multi_cartesian_product().collect();
        }
        self.is_exhaustive &= !self.do_payloads_decide;
        let row = |rank: usize, varied: Option<usize>| {
            let rank = |at: usize| if varied.is_none_or(|varied| varied == at) { rank } else { 0 };
            columns
                .iter()
                .enumerate()
                .filter_map(|(at, own)| own.get(rank(at) % own.len().max(1)).cloned())
                .collect_vec()
        };
        let varied = || (0..columns.len()).map(Some).chain([None]);
        let rows = (0..MOST_VALUES).flat_map(|rank| varied().map(move |own| (rank, own)));
        distinct(rows.map(|(rank, own)| row(rank, own))).take(MOST_SAMPLES).collect()
    }
}

/// Each item once. This runs for every event of every configuration, so the hash matters.
pub(crate) fn distinct<T: Clone + Eq + Hash>(items: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
    let items = items.into_iter();
    let mut seen = FxHashSet::with_capacity_and_hasher(items.size_hint().0.min(MOST_SAMPLES), FxBuildHasher);
    items.filter(move |item| seen.insert(item.clone()))
}

fn as_script_has_it(value: Value) -> Value {
    if let Value::Real(number) = value { crate::interpreter::script::number(number.0) } else { value }
}

/// JSON has no way to send an undefined field but to leave it out.
fn without_undefined(payload: Value) -> Value {
    let defined = payload.fields().iter().filter(|field| field.1 != Value::Undefined);
    if defined.clone().count() < payload.fields().len() { Value::record(defined.cloned()) } else { payload }
}

impl Payloads for Samples<'_> {
    fn offer(&mut self, from: Option<&Configuration>, input: &Input, parameters: &[Field]) -> Vec<Value> {
        let (machine, event) = (self.machine, &input.message.event);
        let hints = self.constants.entry(event.clone()).or_insert_with(|| {
            let own = machine.transitions.iter().filter(|own| own.triggers.iter().any(|own| own.matches(event)));
            let code = own.flat_map(|own| own.guards()).chain(machine.guards()).chain(machine.code());
            constants(code).into_iter().unique().collect()
        });
        let (first, rest) = hints.split_at(hints.len().min(MOST_VALUES / 6));
        let held = from.into_iter().flat_map(|from| from.variables.iter());
        let hints = first.iter().chain(held).chain(rest).cloned().collect_vec();
        let mut rows = self.rows(parameters.iter().map(|parameter| &parameter.kind), &hints);
        if self.tries_other_types {
            let others = [Type::Bool, Type::Text, Type::Double].map(|kind| self.values(&kind, &hints)).concat();
            let others = [Value::Undefined, Value::Null].into_iter().chain(others.into_iter().map(as_script_has_it));
            let usual = rows.iter().take(if parameters.len() > 1 { 4 } else { 1 });
            let changed = itertools::iproduct!(others, 0..parameters.len(), usual)
                .map(|(other, at, row)| [&row[..at], &[other], &row[at + 1..]].concat());
            rows.extend(changed.take(2 * MOST_SAMPLES).collect_vec());
        }
        rows.into_iter().map(|row| without_undefined(payload(parameters, row))).collect()
    }

    fn is_exhaustive(&self) -> bool {
        self.is_exhaustive
    }
}
