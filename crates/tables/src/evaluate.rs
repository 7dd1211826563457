//! What a model gives for some inputs. Every test and witness is confirmed by this, not by the analysis.

use std::sync::Arc;

use itertools::Itertools;

use crate::analysis::Partition;
use crate::functions::{self, Operator};
use crate::graph::{Graph, Id, Loop, Op, Test};
use crate::table::{HitPolicy, Table};
use crate::value::Value;

/// The most turns of all loops in one evaluation. A loop that would go beyond gives null.
const MOST_TURNS: u64 = 10_000_000;

/// What became of one table in an evaluation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hit {
    /// The table's index in [`Model::tables`](crate::Model::tables).
    pub table: usize,
    /// The rules that gave its result, counted from 0; none in a gap.
    pub rules: Vec<usize>,
    /// Why the table has no result, if that is an error.
    pub fault: Option<Fault>,
}

/// Why the evaluation of a table is an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// An input has a value that its column does not allow.
    NotAllowed,
    /// These rules match, which the hit policy forbids.
    Conflict(Vec<usize>),
}

/// Evaluates each node at most once for the same inputs.
pub(crate) struct Evaluator<'m> {
    graph: &'m Graph,
    partition: &'m Partition,
    inputs: Value,
    /// Each node's value, and the time at which it was worked out. A table that gives one row has the list of its outputs,
    /// followed by the index of the first rule that fired.
    memo: Vec<(u64, Value)>,
    /// The times at which the inputs and the items of loops last changed.
    inputs_time: u64,
    items_time: u64,
    items: Vec<(Id, Value)>,
    turns: u64,
    pub hits: Vec<Hit>,
}

impl<'m> Evaluator<'m> {
    pub fn new(graph: &'m Graph, partition: &'m Partition) -> Evaluator<'m> {
        let (memo, items, hits) = (vec![(0, Value::Null); graph.nodes.len()], Vec::new(), Vec::new());
        Evaluator { graph, partition, inputs: Value::Null, memo, inputs_time: 1, items_time: 1, items, turns: 0, hits }
    }

    pub fn start(&mut self, inputs: &Value) {
        self.inputs = inputs.clone();
        self.items_time += 1;
        (self.inputs_time, self.turns) = (self.items_time, 0);
        self.hits.clear();
    }

    pub fn value(&mut self, id: Id) -> Value {
        let value = self.remembered(id);
        match self.graph[id].op {
            Op::Table(table) if self.graph.tables[table].gives_row() && value != Value::Null => {
                shaped(&self.graph.tables[table], value.items().to_vec())
            }
            _ => value,
        }
    }

    pub fn holds(&mut self, condition: Id) -> bool {
        self.value(condition) == Value::Bool(true)
    }

    fn remembered(&mut self, id: Id) -> Value {
        let node = &self.graph[id];
        if let Op::Const(value) = &node.op {
            return value.clone();
        }
        let since = if node.has_item { self.items_time } else { self.inputs_time };
        if self.memo[id].0 < since {
            let value = self.work_out(id);
            self.memo[id] = (self.items_time, value);
        }
        self.memo[id].1.clone()
    }

    fn work_out(&mut self, id: Id) -> Value {
        let node = &self.graph[id];
        match (&node.op, &node.operands[..]) {
            (Op::Inputs, _) => self.inputs.clone(),
            (Op::Item(_), &[list]) => match self.items.iter().rfind(|item| item.0 == id) {
                Some((_, item)) => item.clone(),
                None => self.value(list).items().first().cloned().unwrap_or_default(),
            },
            (Op::If, &[condition, then, otherwise]) => {
                let branch = if self.holds(condition) { then } else { otherwise };
                self.value(branch)
            }
            (Op::Loop(kind), &[item, body]) => self.run_loop(*kind, item, body).unwrap_or_default(),
            (Op::Table(table), _) => self.decide(*table),
            (Op::Output(column), &[table]) => self.remembered(table).items().get(*column).cloned().unwrap_or_default(),
            (Op::FirstRule, &[table]) => self.remembered(table).items().last().cloned().unwrap_or_default(),
            (op @ Op::Compare(_, limit), &[subject]) => match self.value(subject) {
                Value::Null if self.graph.passes_on_failure(subject, limit) => Value::Null,
                value => apply(op, &[value]),
            },
            (op, &[only]) => apply(op, &[self.value(only)]),
            (op, operands) => self.graph.apply(op, &operands.iter().map(|&operand| self.value(operand)).collect_vec()),
        }
    }

    fn run_loop(&mut self, kind: Loop, item: Id, body: Id) -> Option<Value> {
        let list = match self.value(self.graph[item].operands[0]) {
            Value::Null => return None,
            Value::List(items) => items,
            single => Arc::new(vec![single]),
        };
        self.turns = Some(self.turns + list.len() as u64).filter(|&turns| turns <= MOST_TURNS)?;
        let mut results = Vec::with_capacity(list.len());
        for value in list.iter() {
            self.items.push((item, value.clone()));
            self.items_time += 1;
            results.push(self.value(body));
            self.items.pop();
        }
        self.items_time += 1;
        let holds = |result: &Value| *result == Value::Bool(true);
        Some(match kind {
            Loop::Map => Some(Value::list(results)).filter(functions::is_small)?,
            Loop::Filter => Value::list(list.iter().zip(&results).filter(|own| holds(own.1)).map(|own| own.0.clone())),
            Loop::Some => results.iter().any(holds).into(),
            Loop::Every => results.iter().all(holds).into(),
        })
    }

    fn decide(&mut self, index: usize) -> Value {
        let table = &self.graph.tables[index];
        if !table.guard.iter().all(|&condition| self.holds(condition)) {
            return Value::Null;
        }
        if !table.allowed.iter().all(|&condition| self.holds(condition)) {
            self.hits.push(Hit { table: index, rules: Vec::new(), fault: Some(Fault::NotAllowed) });
            return Value::Null;
        }
        let mut matches = self.matches(index);
        if matches!(table.policy, HitPolicy::Priority | HitPolicy::OutputOrder) {
            matches.sort_by_cached_key(|(_, row)| table.priority(self.graph, row.iter()));
        }
        if table.policy == HitPolicy::Priority {
            matches.truncate(1);
        }
        let (rules, mut rows): (Vec<usize>, Vec<Vec<Value>>) = matches.into_iter().unzip();
        let is_conflict = match table.policy {
            HitPolicy::Unique => rules.len() > 1,
            HitPolicy::Any => !rows.iter().all_equal(),
            _ => false,
        };
        if is_conflict {
            self.hits.push(Hit { table: index, rules: Vec::new(), fault: Some(Fault::Conflict(rules)) });
            return Value::Null;
        }
        if table.gives_row() && !rules.is_empty() {
            let mut row =
                if table.policy.is_single() { rows.swap_remove(0) } else { self.gathered(table, &rules, &rows) };
            row.push((rules[0] as i64).into());
            self.hits.push(Hit { table: index, rules, fault: None });
            return Value::list(row);
        }
        self.hits.push(Hit { table: index, rules, fault: None });
        if rows.is_empty() && table.has_default() {
            let row = self.row(table.outputs.iter().map(|output| output.default));
            return if table.gives_row() {
                Value::list(row.into_iter().chain([Value::Null]))
            } else {
                shaped(table, row)
            };
        }
        if table.gives_row() {
            return Value::Null;
        }
        let results = rows.into_iter().map(|row| shaped(table, row)).collect_vec();
        match table.policy {
            HitPolicy::Sum => functions::sum(&results).filter(|_| !results.is_empty()).unwrap_or_default(),
            HitPolicy::Min => functions::extreme(&results, std::cmp::Ordering::Less).unwrap_or_default(),
            HitPolicy::Max => functions::extreme(&results, std::cmp::Ordering::Greater).unwrap_or_default(),
            HitPolicy::Count if table.counts_distinct => (results.iter().unique().count() as i64).into(),
            HitPolicy::Count => (results.len() as i64).into(),
            _ => Value::list(results),
        }
    }

    /// The first of `rows`, but with the cells of all in the outputs that gather them.
    fn gathered(&mut self, table: &Table, rules: &[usize], rows: &[Vec<Value>]) -> Vec<Value> {
        let value = |column: usize| {
            let cells = rules.iter().zip(rows).map(|(&rule, row)| (table.rules[rule].outputs[column], &row[column]));
            let given = cells.filter(|&(cell, value)| cell.is_some() && !self.has_failed(cell, value));
            if table.outputs[column].gathers {
                Value::list(given.map(|own| own.1.clone()))
            } else {
                rows[0][column].clone()
            }
        };
        (0..table.outputs.len()).map(value).collect()
    }

    fn has_failed(&mut self, cell: Option<Id>, value: &Value) -> bool {
        let Some(cell) = cell.filter(|&cell| *value == Value::Null && self.graph.fails_as_null(cell)) else {
            return false;
        };
        // In ZEN a division by zero and an index past the end give null, and are no failures.
        let node = &self.graph[cell];
        match (&node.op, &node.operands.iter().map(|&operand| self.value(operand)).collect_vec()[..]) {
            (Op::Compute(Operator::Divide | Operator::Remainder), [Value::Number(_), Value::Number(_)]) => false,
            (Op::Call(function), [Value::List(_), index]) if function.name() == "[]" => index.whole() < Some(0),
            _ => true,
        }
    }

    /// The rules that match, with their outputs.
    fn matches(&mut self, index: usize) -> Vec<(usize, Vec<Value>)> {
        let (table, partition) = (&self.graph.tables[index], self.partition);
        let mut matches = Vec::new();
        let candidates = partition.shortlist(index, |term| self.value(term));
        let (fallbacks, others): (Vec<_>, Vec<_>) = candidates.into_iter().partition(|&at| table.rules[at].is_fallback);
        for at in others.into_iter().chain(fallbacks) {
            let rule = &table.rules[at];
            if !matches.is_empty() && (rule.is_fallback || table.policy == HitPolicy::First) {
                break;
            }
            if (matches.is_empty() || !rule.yields) && rule.conditions.iter().all(|&condition| self.holds(condition)) {
                let row = self.row(rule.outputs.iter().copied());
                // A later rule gives just the cells that are gathered, each for itself.
                let is_later = !matches.is_empty() && table.gives_row();
                if is_later || !rule.outputs.iter().zip(&row).any(|(&cell, value)| self.has_failed(cell, value)) {
                    matches.push((at, row));
                }
            }
        }
        matches
    }

    fn row(&mut self, outputs: impl Iterator<Item = Option<Id>>) -> Vec<Value> {
        outputs.map(|output| output.map_or(Value::Null, |output| self.value(output))).collect()
    }
}

/// A row as a result: its only value, or a record.
fn shaped(table: &Table, mut row: Vec<Value>) -> Value {
    match table.outputs.len() {
        1 => row.swap_remove(0),
        _ => Value::record(table.outputs.iter().map(|output| output.name.clone()).zip(row)),
    }
}

/// The value of an operation that needs nothing but the values of its operands.
pub(crate) fn apply(op: &Op, operands: &[Value]) -> Value {
    let logic = |decisive: bool| match operands.contains(&Value::Bool(decisive)) {
        true => Some(decisive.into()),
        false => operands.iter().all(|operand| operand.truth().is_some()).then(|| (!decisive).into()),
    };
    let value = match (op, operands) {
        (Op::Field(_), [Value::List(items)]) => {
            Some(Value::list(items.iter().map(|item| apply(op, std::slice::from_ref(item)))))
        }
        (Op::Field(name), [of]) => of.get(name).cloned().or_else(|| of.temporal()?.property(name)),
        (Op::List, _) => Some(Value::list(operands.iter().cloned())).filter(functions::is_small),
        (Op::Record(names), _) => {
            Some(Value::record(names.iter().cloned().zip(operands.iter().cloned()))).filter(functions::is_small)
        }
        (Op::Merge, [below, above]) => {
            let mut merged = below.clone();
            merged.merge(above);
            Some(merged)
        }
        (Op::Erase(path), [record, witness]) => {
            let mut erased = record.clone();
            if *witness == Value::Null && path.iter().try_fold(record, |own, name| own.get(name)).is_some() {
                *path.iter().fold(&mut erased, |own, name| own.entry(name)) = Value::Null;
            }
            Some(erased)
        }
        (Op::Compare(Test::Equal, limit), [value]) => Some((value == limit).into()),
        (Op::Compare(test, limit), [value]) => value.order(limit).map(|order| {
            Value::Bool(match test {
                Test::Less => order.is_lt(),
                Test::LessOrEqual => order.is_le(),
                Test::Greater => order.is_gt(),
                _ => order.is_ge(),
            })
        }),
        (Op::Order, [left, right]) if left.equals(right) => Some(0.into()),
        (Op::Order, [left, right]) => left.order(right).map(|order| (order as i64).into()),
        (Op::Not, [condition]) => condition.truth().map(|truth| (!truth).into()),
        (Op::And, _) => logic(false),
        (Op::Or, _) => logic(true),
        (Op::If, [condition, then, otherwise]) => {
            Some(if condition.truth() == Some(true) { then } else { otherwise }.clone())
        }
        (Op::Compute(operator), [left, right]) => operator.apply(left, right),
        (Op::Call(function), _) => function.apply(operands),
        _ => None,
    };
    value.unwrap_or_default()
}
