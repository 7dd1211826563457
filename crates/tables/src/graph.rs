//! All expressions of a model, as one graph in which equal expressions are one node.
//!
//! Names, knowledge models and contexts are resolved while reading. Two cells that test the same thing thus test the
//! same node, however they came to it, and that is what lets the analysis relate them.

use fewest_logic::Comparison;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::functions::{Function, Operator};
use crate::language::Dialect;
use crate::table::Table;
use crate::value::{Kind, Name, Value};

/// A node. Its operands have smaller numbers.
pub(crate) type Id = usize;

/// The record of all inputs.
pub(crate) const INPUTS: Id = 0;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Const(Value),
    Inputs,
    /// The current item of the operand in the loop with this number; outside that loop, its first item.
    Item(usize),
    Field(Name),
    List,
    Record(Vec<Name>),
    /// The second operand laid over the first.
    Merge,
    /// The first operand, but with null at this path if the second is null.
    Erase(Vec<Name>),
    /// Tests the operand against a constant.
    Compare(Test, Value),
    /// -1, 0 or 1 as the first operand is less than, equal to or greater than the second; else null.
    Order,
    Not,
    And,
    Or,
    If,
    Compute(Operator),
    Call(Function),
    /// The operands are an item and a body.
    Loop(Loop),
    Table(usize),
    /// One output of the operand, a table with a single hit.
    Output(usize),
    /// The index of the first rule that fires in the operand, a table that gives one row.
    FirstRule,
}

/// A comparison. `!=` is `Not` of `Equal`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Test {
    Equal,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Loop {
    Map,
    Filter,
    Some,
    Every,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub op: Op,
    pub operands: SmallVec<[Id; 2]>,
    /// Whether its value may change from one turn of a loop to the next.
    pub has_item: bool,
    pub depth: u32,
}

/// What a model says of an input, or of a part of one.
#[derive(Clone, Debug)]
pub(crate) struct Declaration {
    pub place: Id,
    pub kind: Option<Kind>,
    pub is_whole: bool,
    /// The condition that its values satisfy.
    pub allowed: Option<Id>,
}

/// One step of the way from the record of all inputs to one of them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Step {
    Field(Name),
    /// The item of a list with this index.
    Item(usize),
}

#[derive(Debug)]
pub(crate) struct Graph {
    pub nodes: Vec<Node>,
    /// A table comes after those that it depends on.
    pub tables: Vec<Table>,
    pub declarations: Vec<Declaration>,
    /// What messages call a node.
    pub labels: FxHashMap<Id, String>,
    /// The names of fields that types and tables declare, which may hold spaces and operators.
    pub field_names: FxHashSet<String>,
    /// While reading: the conditions under which the expression at hand is evaluated.
    pub guard: Vec<Id>,
    /// As in ZEN: conditions are worked out from the left, one that fails makes the whole fail, and text has no order.
    pub is_strict: bool,
    known: FxHashMap<(Op, SmallVec<[Id; 2]>), Id>,
    loops: usize,
}

impl std::ops::Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id]
    }
}

impl Graph {
    pub fn new() -> Graph {
        Graph {
            nodes: vec![Node { op: Op::Inputs, operands: SmallVec::new(), has_item: false, depth: 0 }],
            tables: Vec::new(),
            declarations: Vec::new(),
            labels: FxHashMap::default(),
            field_names: FxHashSet::default(),
            guard: Vec::new(),
            is_strict: false,
            known: FxHashMap::default(),
            loops: 0,
        }
    }

    /// The node for an operation, which is worked out at once if its operands are constants.
    pub fn add(&mut self, op: Op, operands: &[Id]) -> Id {
        let is_pure = !matches!(op, Op::Const(_) | Op::Item(_) | Op::Loop(_) | Op::Table(_) | Op::Output(_));
        if is_pure && operands.iter().all(|&operand| self.value(operand).is_some()) {
            let values: Vec<Value> = operands.iter().filter_map(|&operand| self.value(operand).cloned()).collect();
            return self.constant(self.apply(&op, &values));
        }
        let key = (op, SmallVec::from_slice(operands));
        if let Some(&id) = self.known.get(&key) {
            return id;
        }
        let mut has_item = matches!(key.0, Op::Item(_)) || operands.iter().any(|&operand| self[operand].has_item);
        if let Op::Loop(_) = key.0 {
            has_item = false;
            self.walk(operands.to_vec(), |id| has_item |= id != operands[0] && matches!(self[id].op, Op::Item(_)));
        }
        let depth = operands.iter().map(|&operand| self[operand].depth + 1).max().unwrap_or(0);
        self.nodes.push(Node { op: key.0.clone(), operands: key.1.clone(), has_item, depth });
        self.known.insert(key, self.nodes.len() - 1);
        self.nodes.len() - 1
    }

    /// The value of an operation on values, in the model's logic.
    pub fn apply(&self, op: &Op, operands: &[Value]) -> Value {
        if !(self.is_strict && matches!(op, Op::And | Op::Or)) {
            return crate::evaluate::apply(op, operands);
        }
        let neutral = Some(*op == Op::And);
        let outcome = operands.iter().map(Value::truth).find(|&truth| truth != neutral).unwrap_or(neutral);
        outcome.map_or(Value::Null, Value::Bool)
    }

    /// Whether null from this node is an error of ZEN's, and not a value.
    pub fn fails_as_null(&self, id: Id) -> bool {
        self.is_strict
            && matches!(self[id].op, Op::Compute(_) | Op::Call(_) | Op::Compare(..) | Op::Not | Op::And | Op::Or)
    }

    /// Whether comparing `subject` with `limit` fails if `subject` does. A test for truth asks whether it has succeeded.
    pub fn passes_on_failure(&self, subject: Id, limit: &Value) -> bool {
        self.fails_as_null(subject) && !matches!(limit, Value::Bool(true) | Value::Null)
    }

    pub fn constant(&mut self, value: impl Into<Value>) -> Id {
        self.add(Op::Const(value.into()), &[])
    }

    pub fn value(&self, id: Id) -> Option<&Value> {
        if let Op::Const(value) = &self[id].op { Some(value) } else { None }
    }

    /// The variable of a new loop over `list`.
    pub fn item(&mut self, list: Id) -> Id {
        self.loops += 1;
        self.add(Op::Item(self.loops), &[list])
    }

    pub fn not(&mut self, condition: Id) -> Id {
        self.add(Op::Not, &[condition])
    }

    /// The condition that `condition` is false or null.
    pub fn otherwise(&mut self, condition: Id) -> Id {
        let holds = self.add(Op::Compare(Test::Equal, true.into()), &[condition]);
        self.not(holds)
    }

    /// `And` or `Or` of conditions.
    pub fn join(&mut self, op: Op, conditions: &[Id]) -> Id {
        if let [only] = conditions { *only } else { self.add(op, conditions) }
    }

    pub fn record(&mut self, fields: Vec<(Name, Id)>) -> Id {
        let (names, values): (Vec<Name>, Vec<Id>) = fields.into_iter().unzip();
        self.field_names.extend(names.iter().map(|name| name.to_string()));
        self.add(Op::Record(names), &values)
    }

    /// Every comparison is brought into the form of a node against a constant.
    pub fn compare(&mut self, comparison: Comparison, left: Id, right: Id) -> Id {
        let (test, mirrored) = match comparison {
            Comparison::NotEqual => {
                let equal = self.compare(Comparison::Equal, left, right);
                return self.not(equal);
            }
            Comparison::Equal => (Test::Equal, Test::Equal),
            Comparison::Less => (Test::Less, Test::Greater),
            Comparison::LessOrEqual => (Test::LessOrEqual, Test::GreaterOrEqual),
            Comparison::Greater => (Test::Greater, Test::Less),
            Comparison::GreaterOrEqual => (Test::GreaterOrEqual, Test::LessOrEqual),
        };
        let (left, right) = (self.compared(left, right), self.compared(right, left));
        // Equal records may differ in the order of their fields, so they are no constants to cut classes at.
        let is_plain = |value: &&Value| match value {
            Value::List(items) => test == Test::Equal && items.iter().all(|item| item.kind() < Kind::List),
            _ => value.kind() < Kind::List,
        };
        let plain = |id: Id| self.value(id).filter(is_plain).cloned();
        match (plain(left), plain(right)) {
            (_, Some(Value::Text(_) | Value::Bool(_))) | (Some(Value::Text(_) | Value::Bool(_)), _)
                if self.is_strict && test != Test::Equal =>
            {
                self.constant(Value::Null)
            }
            (_, Some(limit)) => self.add(Op::Compare(test, limit), &[left]),
            (Some(limit), _) => self.add(Op::Compare(mirrored, limit), &[right]),
            _ => {
                let order = self.add(Op::Order, &[left.min(right), left.max(right)]);
                self.add(Op::Compare(if left <= right { test } else { mirrored }, 0.into()), &[order])
            }
        }
    }

    /// Looks through records, merges and tables, so that a field is the node that was put there.
    pub fn field(&mut self, of: Id, name: &str) -> Id {
        self.look_up(of, name, &mut FxHashMap::default())
    }

    /// Branches that meet again lead to the same nodes, so what has been `found` there is kept.
    fn look_up(&mut self, of: Id, name: &str, found: &mut FxHashMap<Id, Id>) -> Id {
        if let Some(&known) = found.get(&of) {
            return known;
        }
        let Node { op, operands, .. } = self[of].clone();
        let has =
            |graph: &Graph, record: Id| graph.field_names_of(record).map(|own| own.iter().any(|own| &**own == name));
        let is_joint = matches!(op, Op::Merge | Op::If);
        let field = match op {
            Op::Record(names) => match names.iter().position(|own| &**own == name) {
                Some(at) => operands[at],
                None => self.constant(Value::Null),
            },
            Op::Merge if has(self, operands[1]) == Some(false) => self.look_up(operands[0], name, found),
            Op::Merge => {
                let was_read = self.is_read(operands[0], name, false);
                let hides_nothing = !self.is_read(operands[1], name, true) && self.gives(operands[0], Some(name));
                let (below, above) = (self.look_up(operands[0], name, found), self.look_up(operands[1], name, found));
                // Inputs that pass through above a node do not hide what it gives, unless they are known to have the name.
                let is_below = hides_nothing && !self.gives(below, None);
                // A name that a node gives a value is not also an input, unless something has read it as one.
                let is_new = !was_read && has(self, above).is_none() && has(self, operands[1]).is_some();
                if is_below {
                    below
                } else if is_new {
                    above
                } else {
                    self.merge(below, above)
                }
            }
            Op::Erase(path) => {
                let inner = self.look_up(operands[0], name, found);
                match path.split_first() {
                    Some((first, _)) if &**first != name => inner,
                    _ => self.add(Op::Erase(path.into_iter().skip(1).collect()), &[inner, operands[1]]),
                }
            }
            Op::If => {
                let [then, otherwise] = [1, 2].map(|at| self.look_up(operands[at], name, found));
                if then == otherwise { then } else { self.add(Op::If, &[operands[0], then, otherwise]) }
            }
            Op::Table(table) if self.tables[table].gives_record() => {
                match self.tables[table].outputs.iter().position(|output| &*output.name == name) {
                    Some(column) => self.output(of, column),
                    None => self.constant(Value::Null),
                }
            }
            _ => self.add(Op::Field(name.into()), &[of]),
        };
        found.extend(is_joint.then_some((of, field)));
        field
    }

    pub fn merge(&mut self, below: Id, above: Id) -> Id {
        match (self.value(below), self.value(above)) {
            _ if below == above => below,
            (_, Some(Value::Null)) => below,
            (Some(Value::Null), _) if self.field_names_of(above).is_none() => above,
            _ => self.add(Op::Merge, &[below, above]),
        }
    }

    /// The records that a node lays over each other, and with `has_branches` those that it chooses from. The lowest is first.
    fn layers(&self, of: Id, has_branches: bool) -> impl Iterator<Item = Id> {
        let (mut pending, mut seen) = (SmallVec::<[Id; 8]>::from_slice(&[of]), FxHashSet::default());
        std::iter::from_fn(move || {
            loop {
                let id = pending.pop()?;
                let inner = match (&self[id].op, &self[id].operands[..]) {
                    (Op::Merge, both) => both,
                    (Op::If, [_, both @ ..]) if has_branches => both,
                    (Op::Erase(_), operands) => &operands[..1],
                    _ => return Some(id),
                };
                if seen.insert(id) {
                    pending.extend(inner.iter().rev().copied());
                }
            }
        })
    }

    fn field_names_of(&self, record: Id) -> Option<Vec<Name>> {
        self.layers(record, false).try_fold(Vec::new(), |mut all, layer| {
            match &self[layer].op {
                Op::Record(names) => all.extend_from_slice(names),
                Op::Const(Value::Record(fields)) => all.extend(fields.iter().map(|field| field.0.clone())),
                _ => return None,
            }
            Some(all)
        })
    }

    /// Whether the model itself builds a record here that has this field, or any.
    fn gives(&self, of: Id, name: Option<&str>) -> bool {
        let mut records = self.layers(of, true).filter_map(|layer| self.field_names_of(layer));
        records.any(|names| name.is_none_or(|name| names.iter().any(|own| &**own == name)))
    }

    /// Whether the field is anything but an input that no expression, or with `heeds_types` no type either, has named.
    fn is_read(&self, of: Id, name: &str, heeds_types: bool) -> bool {
        self.layers(of, true).any(|layer| {
            if self.path(layer).is_none() {
                return self.field_names_of(layer).is_none_or(|names| names.iter().any(|own| &**own == name));
            }
            let place = self.known.get(&(Op::Field(name.into()), SmallVec::from_slice(&[layer])));
            let is_declared = |place: &Id| heeds_types && self.declarations.iter().any(|own| own.place == *place);
            place.is_some_and(|place| self.labels.contains_key(place) || is_declared(place))
        })
    }

    /// Adds a table under the present guard, and gives the node of its whole result.
    pub fn table(&mut self, mut table: Table) -> Id {
        table.guard.clone_from(&self.guard);
        self.field_names.extend(table.outputs.iter().map(|output| output.name.to_string()));
        let has_item = table.parts().any(|part| self[part].has_item);
        let depth = table.parts().map(|part| self[part].depth + 2).max().unwrap_or(0);
        let is_scalar = table.policy.is_single() && table.outputs.len() == 1;
        table.node = self.nodes.len();
        self.labels.insert(table.node, table.name.clone());
        self.nodes.push(Node { op: Op::Table(self.tables.len()), operands: SmallVec::new(), has_item, depth });
        self.tables.push(table);
        if is_scalar { self.output(self.nodes.len() - 1, 0) } else { self.nodes.len() - 1 }
    }

    pub fn output(&mut self, table: Id, column: usize) -> Id {
        self.add(Op::Output(column), &[table])
    }

    /// The table and column that a node is the output of.
    pub fn source(&self, id: Id) -> Option<(usize, usize)> {
        let Op::Output(column) = self[id].op else { return None };
        if let Op::Table(table) = self[self[id].operands[0]].op { Some((table, column)) } else { None }
    }

    /// The way to a node that is an input or a part of one.
    pub fn path(&self, id: Id) -> Option<Vec<Step>> {
        let step = match &self[id].op {
            Op::Inputs => return Some(Vec::new()),
            Op::Field(name) => Step::Field(name.clone()),
            Op::Item(_) => Step::Item(0),
            _ => return None,
        };
        let mut list = self[id].operands[0];
        // The items that pass a filter are items of what it filters.
        while step == Step::Item(0) && self[list].op == Op::Loop(Loop::Filter) {
            list = self[self[list].operands[0]].operands[0];
        }
        let mut path = self.path(list)?;
        path.push(step);
        Some(path)
    }

    /// Whether a node is known to be a list.
    pub fn is_list(&self, id: Id) -> bool {
        match &self[id].op {
            Op::List | Op::Loop(Loop::Map | Loop::Filter) | Op::Const(Value::List(_)) => true,
            Op::Call(function) => function.result() == Some(Kind::List),
            Op::Table(table) => self.tables[*table].policy.gives_list() && !self.tables[*table].gives_row(),
            _ => self.declarations.iter().any(|own| own.place == id && own.kind == Some(Kind::List)),
        }
    }

    /// What stands for a node beside `other`. Where a list was to be an item but is none, no class would hold its value.
    fn compared(&mut self, id: Id, other: Id) -> Id {
        match self.as_list(id) {
            list if list == id || self.is_list(other) => list,
            list => self.add(Op::Call(Function::known(Dialect::Feel, "(only)")), &[list]),
        }
    }

    /// The list that a decision's type has made an item of, for where a list is wanted after all; else the node itself.
    pub fn as_list(&self, id: Id) -> Id {
        if matches!(self[id].op, Op::Call(function) if function.name() == "(item)") { self[id].operands[0] } else { id }
    }

    /// The constants that a condition compares with, in the order in which they are written.
    pub fn limits(&self, condition: Id) -> Vec<Value> {
        match &self[condition].op {
            Op::Compare(_, limit) => vec![limit.clone()],
            Op::And | Op::Or | Op::Not => self[condition].operands.iter().flat_map(|&own| self.limits(own)).collect(),
            _ => Vec::new(),
        }
    }

    /// The tests that a cell lists, in the order in which they are written.
    pub fn alternatives(&self, cell: Id) -> Vec<Id> {
        if self[cell].op == Op::Or { self[cell].operands.to_vec() } else { vec![cell] }
    }

    /// What comes of a test that compares an item with constants, if the item is `value`.
    pub fn outcome(&self, test: Id, value: &Value) -> Value {
        let Node { op, operands, .. } = &self[test];
        match op {
            Op::Item(_) => value.clone(),
            Op::Compare(..) | Op::And | Op::Or | Op::Not => {
                self.apply(op, &operands.iter().map(|&own| self.outcome(own, value)).collect::<SmallVec<[Value; 2]>>())
            }
            _ => Value::Null,
        }
    }

    /// Calls `visit` with each node that the value of any of `roots` depends on, once.
    pub fn walk(&self, roots: impl IntoIterator<Item = Id>, mut visit: impl FnMut(Id)) {
        let mut pending: Vec<Id> = roots.into_iter().collect();
        let mut seen = FxHashSet::default();
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                visit(id);
                pending.extend(&self[id].operands);
                if let Op::Table(table) = self[id].op {
                    pending.extend(self.tables[table].parts());
                }
            }
        }
    }
}
