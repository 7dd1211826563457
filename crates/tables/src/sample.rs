//! Draws inputs until every rule has fired, as Chi and Jones do.

use bigdecimal::{RoundingMode, Signed, Zero};
use fewest_sampling::{Points, Sequence, SequenceError, share_of};
use itertools::Itertools;

use crate::analysis::{Classes, Set};
use crate::inputs::{Variable, place};
use crate::model::{Model, Test};
use crate::obligations::{Goal, Obligation, Owed};
use crate::value::{Kind, Number, Temporal, Value, number};

/// A drawn number has this many digits more than the length of its range.
const DIGITS: i64 = 6;

/// The most items of a drawn list.
const MOST_ITEMS: u64 = 3;

/// Why no inputs can be drawn.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SampleError {
    /// The points cannot be had.
    #[error(transparent)]
    Sequence(#[from] SequenceError),
    /// A range is given for something that is no input with an order.
    #[error("`{0}` is no input of numbers, dates, times or durations")]
    NoSuchInput(String),
    /// The bounds of a range are not of the input's type, or in the wrong order.
    #[error("the range of `{0}` must go up from {1} to another")]
    BadRange(String, Kind),
}

/// How a run of points went.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sampled {
    /// A test for each point.
    pub tests: Vec<Test>,
    /// The rules that none of them fires, though they can fire or may.
    pub missed: Vec<Obligation>,
    /// The rules that no valid inputs fire. They are not waited for.
    pub impossible: Vec<Obligation>,
}

/// Turns points into inputs, with a coordinate for each input in the model's order.
pub struct Sampler<'m> {
    owed: Owed<'m>,
    axes: Vec<Axis>,
}

enum Axis {
    Among(Vec<Value>),
    /// Stretches of one kind, of which any bound is an example; and whether the model leaves their ends open.
    Along {
        like: Value,
        stretches: Vec<(Number, Number)>,
        is_whole: bool,
        is_assumed: bool,
    },
    /// The length of a list.
    Length,
}

impl<'m> Sampler<'m> {
    /// Draws from the values that the model allows. An open end is assumed half the spread of the limits beyond them.
    pub fn new(model: &'m Model) -> Sampler<'m> {
        let axes = model.inputs.variables.iter().map(|variable| Axis::new(model, variable)).collect();
        Sampler { owed: Owed::new(model, &model.partition, Goal::Rules), axes }
    }

    /// Draws the input with this dotted name from `low` to `high`.
    pub fn set_range(&mut self, name: &str, low: &str, high: &str) -> Result<(), SampleError> {
        let mut axes = self.owed.model.inputs.variables.iter().zip(&mut self.axes);
        let has_order = |own: &Variable| own.kind == Kind::Number || own.kind.is_temporal();
        let named = axes.find(|(own, _)| own.root_name() == name && has_order(own));
        let (variable, axis) = named.ok_or_else(|| SampleError::NoSuchInput(name.to_owned()))?;
        let read = |text: &str| {
            let moment = || Temporal::parse(text.trim())?.converted(variable.kind).map(Value::Temporal);
            number::parse(text.trim()).map(Value::Number).or_else(moment).filter(|value| value.kind() == variable.kind)
        };
        let bounds = read(low).zip(read(high)).filter(|(low, high)| low <= high);
        let (low, high) = bounds.ok_or_else(|| SampleError::BadRange(name.to_owned(), variable.kind))?;
        let stretches = low.position().zip(high.position()).into_iter().collect();
        *axis = Axis::Along {
            like: low,
            stretches,
            is_whole: variable.is_whole || variable.kind != Kind::Number,
            is_assumed: false,
        };
        Ok(())
    }

    /// The ranges that had to be assumed, each as `name=low..high`.
    pub fn assumptions(&self) -> Vec<String> {
        let assumed = |(variable, axis): (&Variable, &Axis)| {
            let Axis::Along { like, stretches, is_assumed: true, .. } = axis else { return None };
            let (low, high) = (like.at(stretches.first()?.0.clone())?, like.at(stretches.last()?.1.clone())?);
            Some(format!("{}={}..{}", variable.root_name(), low.plain(), high.plain()))
        };
        self.owed.model.inputs.variables.iter().zip(&self.axes).filter_map(assumed).collect()
    }

    /// Draws until every rule that can fire has fired, but at most `most` points.
    pub fn sample(&self, points: Points, most: usize) -> Result<Sampled, SampleError> {
        let (owed, model) = (&self.owed, self.owed.model);
        let mut sequence = Sequence::new(points, self.axes.len())?;
        let (mut point, mut evaluator) = (vec![0.0; self.axes.len()], model.evaluator());
        let (mut is_met, mut left) = (vec![false; owed.targets.len()], owed.targets.len());
        let (mut tests, mut undecided) = (Vec::new(), owed.undecided.clone());
        while left + undecided.len() > 0 && tests.len() < most {
            sequence.fill(&mut point);
            let test = model.evaluate_with(&mut evaluator, self.inputs_at(&point));
            let met = owed.met_by(&test, &mut evaluator).into_iter();
            left -= met.filter(|&target| !std::mem::replace(&mut is_met[target], true)).count();
            undecided.retain(|own| {
                !test
                    .hits
                    .iter()
                    .any(|hit| model.tables()[hit.table].name == own.table && hit.rules.contains(&(own.rule - 1)))
            });
            tests.push(test);
        }
        let unmet = owed.targets.iter().zip(is_met).filter(|own| !own.1).map(|own| owed.obligation(own.0));
        Ok(Sampled { tests, missed: unmet.chain(undecided).collect(), impossible: owed.impossible.clone() })
    }

    fn inputs_at(&self, point: &[f64]) -> Value {
        let mut inputs = Value::record([]);
        let drawn = self.owed.model.inputs.variables.iter().zip(&self.axes).zip(point);
        for ((variable, axis), &coordinate) in drawn.clone() {
            *place(&mut inputs, &variable.path) = axis.value_at(coordinate);
        }
        for ((variable, _), &coordinate) in drawn.rev().filter(|own| matches!(own.0.1, Axis::Length)) {
            let list = place(&mut inputs, &variable.path);
            let item = list.items().first().cloned().unwrap_or_else(|| Kind::Text.example());
            *list = Value::list(vec![item; share_of(coordinate, MOST_ITEMS + 1) as usize]);
        }
        inputs
    }
}

impl Axis {
    fn new(model: &Model, variable: &Variable) -> Axis {
        if variable.kind == Kind::List {
            return Axis::Length;
        }
        let partition = &model.partition;
        let term = variable.nodes.first().and_then(|&node| partition.term_of(node)).filter(|_| variable.is_plain());
        let of_items;
        let (classes, set) = if let Some(term) = term {
            let bases = partition
                .frames
                .iter()
                .filter(|frame| frame.reached.get(term).is_none())
                .filter_map(|frame| frame.base.get(term));
            let allowed = bases.fold(Set::default(), |all, own| all.or(own));
            (
                &partition.terms[term].classes,
                if allowed.is_empty() { partition.everything.0[term].clone() } else { allowed },
            )
        } else {
            let tests = (0..model.graph.nodes.len())
                .filter(|&id| model.graph[id].operands.first().is_some_and(|own| variable.nodes.contains(own)));
            of_items = Classes::new(
                tests.flat_map(|id| model.graph.limits(id)).collect(),
                Some(variable.kind),
                variable.is_whole,
                false,
            );
            (&of_items, of_items.of_kind(variable.kind))
        };
        let own = set.and(&classes.of_kind(variable.kind));
        let like = own.nth(0).map(|class| classes.example(class).clone()).filter(|like| like.position().is_some());
        let Some(like) = like.filter(|_| own.classes().any(|class| !classes.is_point[class as usize])) else {
            let values = set.classes().map(|class| classes.example(class).clone()).collect_vec();
            return Axis::Among(if values.is_empty() { vec![Value::Null] } else { values });
        };

        let limits = classes.of_kind(variable.kind);
        let limits = limits
            .classes()
            .filter(|&class| classes.is_point[class as usize])
            .filter_map(|class| classes.example(class).position());
        let origin = like.position().unwrap_or_default();
        let (least, most) = limits.minmax().into_option().unwrap_or_else(|| (origin.clone(), origin));
        let is_size = !matches!(variable.kind, Kind::Date | Kind::Time | Kind::DateTime);
        let margin = match &most - &least {
            spread if !spread.is_zero() => spread.half(),
            _ if is_size && most.abs() > 1 => most.abs(),
            _ if variable.kind == Kind::DateTime => 8_640_000.into(),
            _ => 100.into(),
        };
        let is_whole = variable.is_whole || variable.kind != Kind::Number;
        let margin = if is_whole { margin.with_scale_round(0, RoundingMode::Up) } else { margin };
        let floor = if is_size && least.is_positive() { Number::zero() } else { &least - &margin };
        let mut is_assumed = false;
        let stretch = |&run: &(u32, u32)| {
            let [low, high] = classes.ends(run);
            is_assumed |= low.is_none() || high.is_none();
            let bound = |end: Option<(&Value, bool)>, inwards: i64| {
                Some(end?.0.position()? + if end?.1 || !is_whole { 0 } else { inwards })
            };
            (bound(low, 1).unwrap_or_else(|| floor.clone()), bound(high, -1).unwrap_or_else(|| &most + &margin))
        };
        let mut stretches = own.runs().iter().map(stretch).collect_vec();
        if variable.kind == Kind::Time && is_assumed {
            stretches = vec![(0.into(), 86_399.into())];
        }
        Axis::Along { like, stretches, is_whole, is_assumed }
    }

    fn value_at(&self, coordinate: f64) -> Value {
        match self {
            Axis::Among(values) => values[share_of(coordinate, values.len() as u64) as usize].clone(),
            Axis::Length => Value::list([]),
            Axis::Along { like, stretches, is_whole, .. } => {
                let length = |(low, high): &(Number, Number)| high - low + i64::from(*is_whole);
                let total: Number = stretches.iter().map(length).sum();
                let decimals = if *is_whole { 0 } else { (DIGITS - total.order_of_magnitude()).max(0) };
                let mode = if *is_whole { RoundingMode::Floor } else { RoundingMode::HalfEven };
                let mut offset =
                    (number::of_real(coordinate).unwrap_or_default() * total).with_scale_round(decimals, mode);
                for (at, stretch) in stretches.iter().enumerate() {
                    if offset < length(stretch) || at + 1 == stretches.len() {
                        return like.at((&stretch.0 + &offset).min(stretch.1.clone())).unwrap_or_else(|| like.clone());
                    }
                    offset -= length(stretch);
                }
                like.clone()
            }
        }
    }
}
