//! GoRules' JSON Decision Model: a graph of nodes, each of which turns a record into another.

mod records;
mod schema;

use std::borrow::Cow;

use fewest_model::{Diagnostic, Source};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use self::records::{Patch, joined, may_be_null, nested};
use super::within;
use crate::functions::Function;
use crate::graph::{Graph, Id, Loop, Op};
use crate::language::{Dialect, Parsed, Scope, unsupported, within_limits};
use crate::model::{Decision, Decisions, Model};
use crate::table::{HitPolicy, Output, Rule, Table};
use crate::value::Value;

/// The most parts of a dotted name.
const MOST_STEPS: usize = 40;

#[derive(Deserialize)]
struct Document<'j> {
    #[serde(borrow)]
    nodes: Vec<Node<'j>>,
    edges: Vec<Edge>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Edge {
    source_id: String,
    target_id: String,
    source_handle: Option<String>,
}

#[derive(Deserialize)]
struct Node<'j> {
    id: String,
    #[serde(default)]
    name: String,
    #[serde(rename = "type")]
    kind: String,
    #[serde(borrow)]
    content: Option<&'j RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Content<'j> {
    hit_policy: Option<String>,
    inputs: Vec<Entry>,
    outputs: Vec<Entry>,
    #[serde(borrow)]
    rules: Vec<FxHashMap<Cow<'j, str>, &'j RawValue>>,
    expressions: Vec<Entry>,
    statements: Vec<Entry>,
    schema: Option<String>,
    pass_through: Option<bool>,
    input_field: Option<String>,
    output_path: Option<String>,
    execution_mode: Option<String>,
}

/// A column, an expression or a branch.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    id: String,
    name: String,
    #[serde(alias = "key", alias = "condition")]
    field: Option<String>,
    value: String,
}

/// What a node passes on, the condition under which it runs, and for a switch that of each branch.
struct Passed {
    patch: Patch,
    guard: Vec<Id>,
    branches: Vec<(String, Vec<Id>)>,
}

impl Entry {
    fn field(&self) -> &str {
        self.field.as_deref().unwrap_or_default().trim()
    }
}

pub(super) fn read(source: &Source) -> Parsed<Model> {
    let Document { nodes, edges } = parse(source, source.text())?;
    let mut graph = Graph::new();
    graph.is_strict = true;
    let mut passed: FxHashMap<&str, Passed> = FxHashMap::default();
    let incoming = edges.iter().into_group_map_by(|edge| edge.target_id.as_str());
    let into = |node: &Node| incoming.get(node.id.as_str()).into_iter().flatten();
    super::check_count(source, nodes.len(), "nodes")?;
    let places: FxHashMap<&str, usize> = nodes.iter().map(|node| node.id.as_str()).zip(0..).collect();
    if let Some(twice) = nodes.iter().map(|node| &node.id).duplicates().next() {
        return Err(Diagnostic::error(format!("in {}, two nodes have the id `{twice}`", source.name())));
    }
    let needs = |node| into(node).filter_map(|edge| places.get(edge.source_id.as_str()).copied()).collect();
    let order = super::in_order(&nodes.iter().map(needs).collect_vec()).map_err(|at| {
        Diagnostic::error(format!("in {}, the edges into `{}` form a cycle", source.name(), nodes[at].name))
    })?;
    let mut warnings = Vec::new();
    for node in order.into_iter().map(|at| &nodes[at]) {
        let arrivals = into(node).filter_map(|edge| {
            let from = passed.get(edge.source_id.as_str())?;
            let branch = from.branches.iter().find(|branch| Some(&branch.0) == edge.source_handle.as_ref());
            Some((from.patch.clone(), branch.map_or(&from.guard, |branch| &branch.1).clone()))
        });
        // What arrives on an earlier edge wins.
        let arrivals = arrivals.rev().collect_vec();
        if arrivals.is_empty() && node.kind != "inputNode" {
            warnings.push(
                Diagnostic::error(format!("nothing leads to the node `{}`, so it never runs", node.name))
                    .into_warning(),
            );
            continue;
        }
        let (input, guard) = joined(&mut graph, arrivals);
        graph.guard = guard;
        let at = node.content.map_or(0..0, |content| source.span_of(content.get()));
        let own = pass(&mut graph, source, node, input, &mut warnings)
            .and_then(|own| within_limits(&graph, own.patch.value).map(|_| own));
        passed.insert(
            &node.id,
            own.map_err(|error| within(error, || source.error(at, format!("in the node `{}`", node.name))))?,
        );
    }
    if graph.tables.is_empty() {
        return Err(Diagnostic::error(format!("{} has no decision table that its input leads to", source.name())));
    }
    let has_output = nodes.iter().any(|node| node.kind == "outputNode" && passed.contains_key(node.id.as_str()));
    let is_end = |node: &&Node| {
        if has_output { node.kind == "outputNode" } else { edges.iter().all(|edge| edge.source_id != node.id) }
    };
    let ends = nodes.iter().filter(is_end).filter_map(|node| passed.get(node.id.as_str()));
    let value = joined(&mut graph, ends.map(|end| (end.patch.clone(), end.guard.clone())).collect()).0;
    let others = graph.tables.iter().map(|table| table.node).filter(|&node| !graph[node].has_item).collect();
    let outputs = vec![Decision { name: "result".into(), value, is_inner: false }];
    Ok(Model::new(source.name(), graph, Decisions { outputs, others, is_response: true }, warnings))
}

fn parse<'j, T: Deserialize<'j>>(source: &Source, part: &'j str) -> Parsed<T> {
    source.parse_json(part).map_err(|error| error.within("this is not a decision model in JDM"))
}

fn pass(graph: &mut Graph, source: &Source, node: &Node, input: Id, warnings: &mut Vec<Diagnostic>) -> Parsed<Passed> {
    if !["inputNode", "outputNode", "switchNode", "decisionTableNode", "expressionNode"].contains(&node.kind.as_str()) {
        return Err(unsupported(format_args!("a `{}`", node.kind)));
    }
    let content: Content = node.content.map_or(Ok(Content::default()), |content| parse(source, content.get()))?;
    let paths = content.outputs.iter().chain(&content.expressions).map(Entry::field);
    if paths.chain(content.output_path.as_deref()).any(|path| path.matches('.').count() >= MOST_STEPS) {
        return Err(Diagnostic::error(format!("a field's name has more than the limit of {MOST_STEPS} parts")));
    }
    let mut passed = Passed { patch: Patch::of(input), guard: graph.guard.clone(), branches: Vec::new() };
    let scope = Scope::new(Dialect::Zen, Some(input));
    match node.kind.as_str() {
        "inputNode" => {
            if let Some(schema) = content.schema.filter(|schema| !schema.trim().is_empty()) {
                warnings.extend(schema::declare(graph, &schema)?);
            }
        }
        "switchNode" => {
            let mut earlier = passed.guard.clone();
            for statement in &content.statements {
                let condition =
                    scope.expression(graph, Some(statement.field()).filter(|own| !own.is_empty()).unwrap_or("true"))?;
                passed.branches.push((statement.id.clone(), [&earlier[..], &[condition]].concat()));
                earlier.extend((content.hit_policy.as_deref() != Some("collect")).then(|| graph.otherwise(condition)));
            }
        }
        "outputNode" => {}
        _ => {
            let stated = |field: &Option<String>| field.clone().filter(|own| !own.trim().is_empty());
            let given = stated(&content.input_field).map_or(Ok(input), |field| scope.expression(graph, &field))?;
            let item = (content.execution_mode.as_deref() == Some("loop")).then(|| graph.item(given));
            let scope = Scope::new(Dialect::Zen, item.or(Some(given)));
            let mut patch = if node.kind == "expressionNode" {
                expressions(graph, &content, scope)?
            } else {
                table(graph, source, node, &content, &scope)?
            };
            let passes_through = content.pass_through == Some(true);
            if let Some(item) = item {
                let body = if passes_through { patch.over(graph, item) } else { patch.value };
                patch = Patch::of(graph.add(Op::Loop(Loop::Map), &[item, body]));
            }
            if let Some(path) = stated(&content.output_path) {
                patch = patch.at(graph, &path);
            }
            passed.patch = if passes_through { Patch::of(patch.over(graph, input)) } else { patch };
        }
    }
    Ok(passed)
}

fn expressions(graph: &mut Graph, content: &Content, mut scope: Scope) -> Parsed<Patch> {
    let mut fields = Vec::new();
    for entry in content.expressions.iter().filter(|own| !own.field().is_empty() && !own.value.trim().is_empty()) {
        scope.bind("$", nested(graph, fields.clone()));
        let value = scope.expression(graph, &entry.value);
        fields.push((entry.field(), value.map_err(|error| error.within(format_args!("in `{}`", entry.field())))?));
    }
    let nulls = fields.iter().filter(|field| may_be_null(graph, field.1)).map(|field| (field.0.to_owned(), field.1));
    Ok(Patch { nulls: nulls.collect(), value: nested(graph, fields) })
}

fn table(graph: &mut Graph, source: &Source, node: &Node, content: &Content, scope: &Scope) -> Parsed<Patch> {
    let is_first = content.hit_policy.as_deref().is_none_or(|own| own == "first");
    let output = |column: &Entry| {
        let name = column.field().trim_end_matches("[]");
        Output { name: name.into(), gathers: is_first && name != column.field(), ..Output::default() }
    };
    let columns = content.outputs.iter().map(output).collect_vec();
    let gathers = columns.iter().any(|column| column.gathers);
    let policy = match content.hit_policy.as_deref().unwrap_or("first") {
        "first" if !gathers => HitPolicy::First,
        "first" | "collect" => HitPolicy::RuleOrder,
        other => return Err(unsupported(format_args!("the hit policy `{other}`"))),
    };
    let mut table = Table { is_lenient: true, ..Table::new(&node.name, policy, graph.tables.len()) };
    table.outputs = columns;
    let subject =
        |column: &Entry| (!column.field().is_empty()).then(|| scope.expression(graph, column.field())).transpose();
    let subjects: Vec<Option<Id>> = content.inputs.iter().map(subject).try_collect()?;
    let mut known: FxHashMap<(Option<Id>, &str), Option<Id>> = FxHashMap::default();
    let text_of =
        |cell: &str| serde_json::from_str(cell).map_or_else(|_| cell.to_owned(), Option::<String>::unwrap_or_default);
    let heading = |column: &Entry| if column.field().is_empty() { &column.name } else { column.field() }.to_owned();
    table.written.inputs = content.inputs.iter().map(heading).collect();
    table.written.outputs = content.outputs.iter().map(heading).collect();
    for (cells, number) in content.rules.iter().zip(1..) {
        let written =
            |column: &Entry| cells.get(column.id.as_str()).map(|cell| text_of(cell.get())).unwrap_or_default();
        table.written.rules.push(content.inputs.iter().chain(&content.outputs).map(written).collect());
        let mut read = |column: &Entry, subject: Option<Id>| {
            let Some(cell) = cells.get(column.id.as_str()).map(|cell| cell.get()) else { return Ok(None) };
            if let Some(&id) = known.get(&(subject, cell)) {
                return Ok(id);
            }
            let text = text_of(cell);
            let id = match subject {
                _ if text.trim().is_empty() => Ok(None),
                Some(subject) => scope.tests(graph, subject, &text),
                None => scope.expression(graph, &text).map(Some),
            };
            let place = || {
                source
                    .error(source.span_of(cell), format!("in `{}`, rule {number}, column `{}`", node.name, column.name))
            };
            id.map(|id| *known.entry((subject, cell)).or_insert(id)).map_err(|error| within(error, place))
        };
        let conditions = content
            .inputs
            .iter()
            .zip(&subjects)
            .map(|(column, &subject)| read(column, subject))
            .flatten_ok()
            .try_collect()?;
        let outputs: Vec<_> = content.outputs.iter().map(|column| read(column, None)).try_collect()?;
        let yields = gathers && outputs.iter().zip(&table.outputs).all(|own| own.0.is_none() || !own.1.gathers);
        table.rules.push(Rule { conditions, outputs, yields, ..Rule::default() });
    }
    graph.table(table);
    Ok(result(graph, graph.tables.len() - 1))
}

/// What a table passes on: a record, or a list of records.
fn result(graph: &mut Graph, index: usize) -> Patch {
    let table = &graph.tables[index];
    let (whole, is_single, gives_row) = (table.node, table.policy.is_single(), table.gives_row());
    let columns = table.outputs.clone();
    let row = if gives_row { whole } else { graph.item(whole) };
    let value = |at: usize| match columns.len() {
        _ if is_single => graph.output(whole, at),
        1 => row,
        _ => graph.field(row, &columns[at].name),
    };
    let values = (0..columns.len()).map(value).collect_vec();
    let fields = columns.iter().map(|column| &*column.name).zip(values.iter().copied()).collect();
    let (record, nothing) = (nested(graph, fields), graph.constant(Value::record([])));
    // Merging drops the outputs that a rule leaves empty.
    let record = graph.merge(nothing, record);
    if !gives_row {
        return Patch::of(graph.add(Op::Loop(Loop::Map), &[row, record]));
    }
    let rule = graph.add(Op::FirstRule, &[whole]);
    let mut patch = Patch { value: record, nulls: vec![(String::new(), rule)] };
    for (at, column) in columns.iter().enumerate().filter(|own| !own.1.gathers) {
        let is_nullable = |own: &Rule| Value::from(own.outputs[at].is_some_and(|cell| may_be_null(graph, cell)));
        let nullable = Value::list(graph.tables[index].rules.iter().map(is_nullable));
        if nullable.items().contains(&true.into()) {
            let operands = [graph.constant(nullable), rule];
            let is_stated = graph.add(Op::Call(Function::known(Dialect::Zen, "[]")), &operands);
            let operands = [is_stated, values[at], graph.constant(true)];
            patch.nulls.push((column.name.to_string(), graph.add(Op::If, &operands)));
        }
    }
    patch
}
