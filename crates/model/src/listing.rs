//! Changes which of a range's numbers a model lists.

use std::collections::BTreeMap;

use fewest_logic::{Comparison, Expr, Level, Value};
use itertools::Itertools;

use crate::range::{by_size, size};
use crate::read::MOST_VALUES;
use crate::{Choice, Diagnostic, Parameter, Range, Space};

/// Which numbers of each range to list. The default, and values that are negative, weighted or seeded, always stay.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Listing {
    /// The bounds, the whole numbers next to them, the middle, and both sides of each limit in a constraint.
    pub boundaries: bool,
    /// The numbers at each multiple of this share of the range, and the upper bound.
    pub step: Option<f64>,
    /// Leave ranges of whole numbers, and those with a step of their own, as they are.
    pub keeps_discrete: bool,
}

impl Parameter {
    /// Whether the parameter is a range of real numbers without a step.
    pub fn is_continuous(&self) -> bool {
        self.dense_range().is_some_and(|range| matches!(range.least, Value::Real(_)))
    }

    /// The range's number at this share of its length, or the listed number that is nearest to it.
    pub fn number_at(&self, share: f64) -> Option<Value> {
        let range = self.range.as_ref()?;
        let number = range.round_number_at(share);
        if range.is_dense {
            return Some(number);
        }
        let distance = |choice: &&Choice| (size(&choice.value) - size(&number)).abs();
        let listed = self.choices.iter().filter(|choice| choice.is_valid_number());
        listed.min_by(|one, other| distance(one).total_cmp(&distance(other))).map(|choice| choice.value.clone())
    }
}

impl Space {
    /// Lists other numbers for each range. A range that gets a step has no numbers in between any more.
    pub fn relist(&mut self, listing: Listing) -> Result<(), Diagnostic> {
        if !listing.boundaries && listing.step.is_none() {
            return Ok(());
        }
        let steps = listing.step.map_or(0.0, |step| (1.0 / step).ceil());
        if !(0.0..MOST_VALUES as f64).contains(&steps) {
            return Err(Diagnostic::error(format!("the step gives more than the limit of {MOST_VALUES} values")));
        }
        let mut shares = (0..steps as u32).map(|count| f64::from(count) * listing.step.unwrap_or(0.0)).collect_vec();
        shares.extend(if listing.boundaries { &[0.0, 0.5, 1.0][..] } else { &[1.0] });
        let mut limits = if listing.boundaries { self.limits() } else { BTreeMap::new() };
        for at in 0..self.parameters.len() {
            let parameter = &self.parameters[at];
            if parameter.range.is_none() || listing.keeps_discrete && !parameter.is_continuous() {
                continue;
            }
            let mut numbers = shares.iter().filter_map(|&share| parameter.number_at(share)).collect_vec();
            numbers.extend(limits.remove(&at).unwrap_or_default());
            numbers.extend(next_to_bounds(parameter).into_iter().filter(|_| listing.boundaries));
            self.list(at, numbers, false)?;
            self.parameters[at].range.iter_mut().for_each(|range| range.is_dense &= listing.step.is_none());
        }
        Ok(())
    }

    /// Lists `numbers` too, which belong to the dense range of `parameter`.
    pub fn list_also(&mut self, parameter: usize, numbers: Vec<Value>) -> Result<(), Diagnostic> {
        self.list(parameter, numbers, true)
    }

    /// Lets each dense range list both sides of its limits, without which a constraint might leave it no value.
    pub(crate) fn list_limits(&mut self) -> Result<(), Diagnostic> {
        if self.parameters.iter().all(|parameter| parameter.dense_range().is_none()) {
            return Ok(());
        }
        let mut limits = self.limits();
        limits.retain(|&at, _| self.parameters[at].dense_range().is_some());
        limits.into_iter().try_for_each(|(at, numbers)| self.list_also(at, numbers))
    }

    fn list(&mut self, at: usize, mut numbers: Vec<Value>, keeps_all: bool) -> Result<(), Diagnostic> {
        let parameter = &mut self.parameters[at];
        numbers.sort_by(by_size);
        numbers.dedup();
        let mut is_new = vec![true; numbers.len()];
        let mut choices: Vec<(Choice, Option<usize>)> = Vec::new();
        for (level, choice) in parameter.choices.iter().enumerate() {
            let place = choice.value.real().and_then(|_| numbers.binary_search_by(|n| by_size(n, &choice.value)).ok());
            place.iter().for_each(|&place| is_new[place] = false);
            let is_plain = choice.is_valid_number() && choice.weight == 1 && choice.spellings.len() == 1;
            let is_seeded = || self.seeds.iter().any(|seed| seed[at] == Some(level as Level));
            if keeps_all || place.is_some() || !is_plain || level == usize::from(parameter.default) || is_seeded() {
                choices.push((choice.clone(), Some(level)));
            }
        }
        let added = numbers.into_iter().zip(is_new).filter(|(_, is_new)| *is_new);
        choices.extend(added.map(|(number, _)| (Choice::of_number(number), None)));
        if choices.len() > MOST_VALUES {
            let name = &parameter.name;
            return Err(Diagnostic::error(format!("`{name}` would have more than the limit of {MOST_VALUES} values")));
        }
        choices.sort_by(|(one, _), (other, _)| match (one.is_valid_number(), other.is_valid_number()) {
            (true, true) => by_size(&one.value, &other.value),
            (one, other) => other.cmp(&one),
        });

        let mut moved = vec![None; parameter.choices.len()];
        for ((_, old), new) in choices.iter().zip(0..) {
            old.iter().for_each(|&old| moved[old] = Some(new));
        }
        parameter.default = moved[usize::from(parameter.default)].unwrap_or(0);
        parameter.choices = choices.into_iter().map(|(choice, _)| choice).collect();
        self.seeds.iter_mut().for_each(|seed| seed[at] = seed[at].and_then(|level| moved[usize::from(level)]));
        self.constraints.iter_mut().for_each(|constraint| renumber(&mut constraint.condition, at, &moved));
        Ok(())
    }

    /// For each range, the numbers on both sides of the places where a test in a constraint changes its answer.
    fn limits(&self) -> BTreeMap<usize, Vec<Value>> {
        let mut limits: BTreeMap<usize, Vec<Value>> = BTreeMap::new();
        let mut pending = self.constraints.iter().map(|constraint| &constraint.condition).collect_vec();
        while let Some(expr) = pending.pop() {
            match expr {
                Expr::Among(at, levels) if self.parameters[*at].range.is_some() => {
                    let choices = self.parameters[*at].choices.iter().zip(0..);
                    let numbers = choices.filter(|(choice, _)| choice.is_valid_number());
                    let answers = numbers.map(|(choice, level)| (&choice.value, levels.binary_search(&level).is_ok()));
                    let changes = answers.tuple_windows().filter(|(one, next)| one.1 != next.1);
                    limits.entry(*at).or_default().extend(changes.flat_map(|(one, next)| [one.0, next.0]).cloned());
                }
                Expr::Compare(test, left, right) => {
                    if let (Expr::Var(at), Expr::Const(limit)) = (&**left, &**right)
                        && let Some(range) = self.parameters[*at].dense_range()
                    {
                        limits.entry(*at).or_default().extend(sides(range, *test, limit));
                    }
                }
                Expr::Not(operand) => pending.push(operand),
                Expr::And(operands) | Expr::Or(operands) => pending.extend(operands),
                Expr::Iff(left, right) => pending.extend([&**left, right]),
                _ => {}
            }
        }
        limits
    }
}

fn next_to_bounds(parameter: &Parameter) -> Vec<Value> {
    let listed = || parameter.choices.iter().filter(|choice| choice.is_valid_number());
    match parameter.dense_range() {
        None => [listed().nth(1), listed().nth_back(1)].into_iter().flatten().map(|own| own.value.clone()).collect(),
        Some(range @ &Range { least: Value::Int(least), most: Value::Int(most), .. }) => {
            let inner = [least.saturating_add(1), most.saturating_sub(1)];
            inner.into_iter().filter_map(|number| range.admit(&Value::Int(number))).collect()
        }
        Some(_) => Vec::new(),
    }
}

/// A real limit's neighbour is one decimal place finer than the limit, and at most a hundredth of the range away.
fn sides(range: &Range, test: Comparison, limit: &Value) -> Vec<Value> {
    let Some(real) = limit.real() else { return Vec::new() };
    let neighbour = |direction: i64| match (&range.least, limit) {
        (Value::Int(_), Value::Int(whole)) => Value::Int(whole.saturating_add(direction)),
        (Value::Int(_), _) => Value::Int(if direction < 0 { real.ceil() - 1.0 } else { real.floor() + 1.0 } as i64),
        _ => {
            let own = real.to_string().split_once('.').map_or(0, |(_, fraction)| fraction.len());
            let fine = (2.0 - libm::log10(size(&range.most) - size(&range.least)).floor()).clamp(0.0, 300.0);
            let decimals = (own + 1).max(fine as usize);
            let moved = real + direction as f64 * libm::pow(10.0, -(decimals as f64));
            Value::Real(format!("{moved:.decimals$}").parse().unwrap_or(moved))
        }
    };
    let directions: &[i64] = match test {
        _ if range.admit(limit).is_none() => &[-1, 1],
        Comparison::Less | Comparison::GreaterOrEqual => &[-1],
        Comparison::Greater | Comparison::LessOrEqual => &[1],
        Comparison::Equal | Comparison::NotEqual => &[],
    };
    let numbers = directions.iter().map(|&direction| neighbour(direction)).chain([limit.clone()]);
    numbers.filter_map(|number| range.admit(&number)).collect()
}

fn renumber(expr: &mut Expr, parameter: usize, moved: &[Option<Level>]) {
    expr.change_levels(&|own, levels| {
        if own == parameter {
            *levels = levels.iter().filter_map(|&level| moved[usize::from(level)]).sorted().collect();
        }
    });
}
