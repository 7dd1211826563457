//! GoRules' JSON Decision Model: a graph of nodes, each of which turns a record into another.

use std::borrow::Cow;

use fewest_model::{Diagnostic, Source};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::within;
use crate::graph::{Declaration, Graph, INPUTS, Id, Loop, Op};
use crate::language::{Dialect, Parsed, Scope, unsupported, within_limits};
use crate::model::{Decision, Decisions, Model};
use crate::table::{HitPolicy, Output, Rule, Table};
use crate::value::{Kind, Name, Value};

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
    value: Id,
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
    let mut passed: FxHashMap<&str, Passed> = FxHashMap::default();
    let incoming = edges.iter().into_group_map_by(|edge| edge.target_id.as_str());
    let into = |node: &Node| incoming.get(node.id.as_str()).into_iter().flatten();
    let (mut waiting, mut warnings) = (nodes.iter().collect_vec(), Vec::new());
    while let Some(first) = waiting.first() {
        let is_ready = |node: &&Node| into(node).all(|edge| waiting.iter().all(|other| other.id != edge.source_id));
        let cycle = || Diagnostic::error(format!("in {}, the edges into `{}` form a cycle", source.name(), first.name));
        let node = waiting.remove(waiting.iter().position(is_ready).ok_or_else(cycle)?);
        let arrivals = into(node).filter_map(|edge| {
            let from = passed.get(edge.source_id.as_str())?;
            let branch = from.branches.iter().find(|branch| Some(&branch.0) == edge.source_handle.as_ref());
            Some((from.value, branch.map_or(&from.guard, |branch| &branch.1).clone()))
        });
        let arrivals = arrivals.collect_vec();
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
        let own = pass(&mut graph, source, node, input).and_then(|own| within_limits(&graph, own.value).map(|_| own));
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
    let value = joined(&mut graph, ends.map(|end| (end.value, end.guard.clone())).collect()).0;
    let others = graph.tables.iter().map(|table| table.node).filter(|&node| !graph[node].has_item).collect();
    let outputs = vec![Decision { name: "result".into(), value, is_inner: false }];
    Ok(Model::new(source.name(), graph, Decisions { outputs, others, is_response: true }, warnings))
}

fn parse<'j, T: Deserialize<'j>>(source: &Source, part: &'j str) -> Parsed<T> {
    serde_json::from_str(part).map_err(|error| {
        let line: usize = part.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let at = source.span_of(part).start + line;
        source.error(
            at..at,
            format!("this is not a decision model in JDM: {}", error.to_string().split(" at line ").take(1).join("")),
        )
    })
}

/// Merges what arrives on several edges, of which some may be switched off.
fn joined(graph: &mut Graph, arrivals: Vec<(Id, Vec<Id>)>) -> (Id, Vec<Id>) {
    let shared = arrivals
        .iter()
        .map(|own| own.1.clone())
        .reduce(|all, own| all.into_iter().filter(|id| own.contains(id)).collect());
    let (mut guard, mut ways, mut merged) = (shared.unwrap_or_default(), Vec::new(), None);
    for (mut value, mut own) in arrivals {
        own.retain(|condition| !guard.contains(condition));
        ways.push(graph.join(Op::And, &own));
        if !own.is_empty() {
            let operands = [ways[ways.len() - 1], value, graph.constant(Value::Null)];
            value = graph.add(Op::If, &operands);
        }
        merged = Some(merged.map_or(value, |below| graph.merge(below, value)));
    }
    if !ways.is_empty() && ways.iter().all(|&way| graph.value(way).is_none()) {
        guard.push(graph.join(Op::Or, &ways));
    }
    (merged.unwrap_or(INPUTS), guard)
}

fn pass(graph: &mut Graph, source: &Source, node: &Node, input: Id) -> Parsed<Passed> {
    if !["inputNode", "outputNode", "switchNode", "decisionTableNode", "expressionNode"].contains(&node.kind.as_str()) {
        return Err(unsupported(format_args!("a `{}`", node.kind)));
    }
    let content: Content = node.content.map_or(Ok(Content::default()), |content| parse(source, content.get()))?;
    let mut passed = Passed { value: input, guard: graph.guard.clone(), branches: Vec::new() };
    let scope = Scope::new(Dialect::Zen, Some(input));
    match node.kind.as_str() {
        "inputNode" => {
            let schema =
                content.schema.filter(|schema| !schema.trim().is_empty()).map(|schema| serde_json::from_str(&schema));
            let schema =
                schema.transpose().map_err(|error| Diagnostic::error(format!("the schema is not JSON: {error}")))?;
            declare(graph, INPUTS, &schema.unwrap_or_default())?;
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
            let mut value = if node.kind == "expressionNode" {
                expressions(graph, &content, scope)?
            } else {
                table(graph, source, node, &content, &scope)?
            };
            let passes_through = content.pass_through == Some(true);
            if let Some(item) = item {
                let body = if passes_through { graph.merge(item, value) } else { value };
                value = graph.add(Op::Loop(Loop::Map), &[item, body]);
            }
            value = stated(&content.output_path).map_or(value, |path| nested(graph, vec![(&path, value)]));
            passed.value = if passes_through { graph.merge(input, value) } else { value };
        }
    }
    Ok(passed)
}

fn expressions(graph: &mut Graph, content: &Content, mut scope: Scope) -> Parsed {
    let mut fields = Vec::new();
    for entry in content.expressions.iter().filter(|own| !own.field().is_empty() && !own.value.trim().is_empty()) {
        scope.bind("$", nested(graph, fields.clone()));
        let value = scope.expression(graph, &entry.value);
        fields.push((
            entry.field(),
            value.map_err(|error| Diagnostic {
                message: format!("in `{}`: {}", entry.field(), error.message),
                ..error
            })?,
        ));
    }
    Ok(nested(graph, fields))
}

fn table(graph: &mut Graph, source: &Source, node: &Node, content: &Content, scope: &Scope) -> Parsed {
    let policy = match content.hit_policy.as_deref().unwrap_or("first") {
        "first" => HitPolicy::First,
        "collect" => HitPolicy::RuleOrder,
        other => return Err(unsupported(format_args!("the hit policy `{other}`"))),
    };
    let mut table = Table { is_lenient: true, ..Table::new(&node.name, policy, graph.tables.len()) };
    table.outputs =
        content.outputs.iter().map(|column| Output { name: column.field().into(), ..Output::default() }).collect();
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
        let outputs = content.outputs.iter().map(|column| read(column, None)).try_collect()?;
        table.rules.push(Rule { conditions, outputs, ..Rule::default() });
    }
    graph.table(table);
    let whole = graph.tables[graph.tables.len() - 1].node;
    let item = (policy != HitPolicy::First).then(|| graph.item(whole));
    let value = |(at, column): (usize, &Entry)| match item {
        None => graph.output(whole, at),
        Some(item) if content.outputs.len() == 1 => item,
        Some(item) => graph.field(item, column.field()),
    };
    let values = content.outputs.iter().enumerate().map(value).collect_vec();
    let (record, nothing) = (
        nested(graph, content.outputs.iter().map(Entry::field).zip(values).collect()),
        graph.constant(Value::record([])),
    );
    // Merging drops the outputs that a rule leaves empty.
    let record = graph.merge(nothing, record);
    Ok(item.map_or(record, |item| graph.add(Op::Loop(Loop::Map), &[item, record])))
}

/// A record with a value at each dotted path.
fn nested(graph: &mut Graph, fields: Vec<(&str, Id)>) -> Id {
    let heads = fields.iter().map(|field| field.0.split('.').next().unwrap_or_default()).unique().collect_vec();
    let member = |head: &str| {
        let inner = fields
            .iter()
            .filter_map(|field| Some((field.0.strip_prefix(head)?.strip_prefix('.')?, field.1)))
            .collect_vec();
        let whole = fields.iter().rfind(|field| field.0 == head).filter(|_| inner.is_empty());
        (Name::from(head), whole.map_or_else(|| nested(graph, inner), |field| field.1))
    };
    let members = heads.into_iter().map(member).collect();
    graph.record(members)
}

/// Takes the types, lists of values and bounds from a JSON Schema.
fn declare(graph: &mut Graph, place: Id, schema: &Json) -> Parsed<()> {
    if let Some(keyword) = ["$ref", "oneOf", "anyOf", "allOf"].into_iter().find(|keyword| schema.get(keyword).is_some())
    {
        return Err(unsupported(format_args!("`{keyword}` in the schema")));
    }
    for (name, inner) in schema["properties"].as_object().into_iter().flatten() {
        let field = graph.field(place, name);
        declare(graph, field, inner)?;
    }
    let format = schema["format"].as_str().and_then(Kind::named).filter(|own| own.0.is_temporal());
    let Some((kind, is_whole)) = format.or_else(|| Kind::named(schema["type"].as_str()?)) else { return Ok(()) };
    let signs =
        [("minimum", ">="), ("maximum", "<="), ("exclusiveMinimum", ">"), ("exclusiveMaximum", "<"), ("enum", "in")];
    let stated = signs
        .into_iter()
        .filter_map(|(keyword, sign)| Some(format!("{sign} {}", schema.get(keyword).filter(|own| !own.is_boolean())?)));
    let allowed = Scope::new(Dialect::Feel, None).tests(graph, place, &stated.collect_vec().join(" and "))?;
    graph.declarations.push(Declaration { place, kind: Some(kind), is_whole, allowed });
    if kind == Kind::List {
        let item = graph.item(place);
        declare(graph, item, &schema["items"])?;
    }
    Ok(())
}
