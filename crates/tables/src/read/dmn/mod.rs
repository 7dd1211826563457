//! DMN 1.1 to 1.5: the graph of decisions.

mod boxed;
mod table;
mod types;

use std::cell::{Cell, RefCell};

use fewest_model::{Diagnostic, Source};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Element, child, children};
use crate::graph::{Graph, INPUTS, Id};
use crate::language::{Binding, Dialect, Parsed, Scope, unsupported};
use crate::model::{Decision, Decisions, Model};

/// How deep types, boxed expressions and invocations may nest.
const MOST_NESTING: usize = 24;

struct Reader<'x> {
    source: &'x Source,
    root: Element<'x>,
    /// The children of the root.
    by_id: FxHashMap<&'x str, Element<'x>>,
    /// Camunda's models take any name as an input, and need no input data.
    is_open: bool,
    is_camunda: bool,
    /// The inputs within which a type recurs, and that type. They are declared only as far as they are used.
    recurring: RefCell<Vec<(Id, Element<'x>)>>,
    /// The expressions that are being read, from the outermost.
    stack: RefCell<Vec<Element<'x>>>,
    /// The number of each table element that has been read, and the nodes that must be evaluated in any case.
    origins: RefCell<FxHashMap<roxmltree::NodeId, usize>>,
    entries: RefCell<Vec<usize>>,
    invocations: Cell<usize>,
    warnings: RefCell<Vec<Diagnostic>>,
}

pub(super) fn read(source: &Source) -> Parsed<Model> {
    let document = source.parse_xml()?;
    let root = document.root_element();
    let has_typed_inputs = children(root, "inputData").any(|input| child(input, "variable").is_some());
    let mut spaces = root.namespaces().map(|own| own.uri()).chain(root.attribute("namespace"));
    let is_camunda = spaces.any(|uri| uri.contains("camunda.org"));
    let is_open = !has_typed_inputs || is_camunda;
    let (recurring, stack, origins, entries, invocations, warnings) = Default::default();
    let by_id = root.children().rev().filter_map(|own| Some((own.attribute("id")?, own))).collect();
    let reader =
        Reader { source, root, by_id, is_open, is_camunda, recurring, stack, origins, entries, invocations, warnings };
    if root.tag_name().name() != "definitions" {
        return Err(reader.error(root, "a DMN model starts with <definitions>"));
    }
    if let Some(import) = child(root, "import") {
        return Err(reader.error(import, unsupported("importing another model").message));
    }
    let mut graph = Graph::new();
    let outputs = reader.decisions(&mut graph)?;
    reader.declare_recurring(&mut graph)?;
    if graph.tables.is_empty() {
        return Err(Diagnostic::error(format!("{} has no decision table", source.name())));
    }
    let decisions = Decisions { outputs, others: reader.entries.take(), is_response: false };
    Ok(Model::new(source.name(), graph, decisions, reader.warnings.take()))
}

fn name_of<'x>(element: Element<'x>) -> &'x str {
    element.attribute("name").or(element.attribute("id")).unwrap_or_default().trim()
}

/// The text of an expression or of unary tests.
fn text_of(element: Element) -> String {
    let holder = child(element, "text").unwrap_or(element);
    holder.children().filter(|own| own.is_text()).filter_map(|own| own.text()).join("").trim().to_owned()
}

fn type_of<'x>(element: Element<'x>) -> Option<&'x str> {
    element
        .attribute("typeRef")
        .or_else(|| child(element, "typeRef")?.text())
        .or_else(|| child(element, "variable")?.attribute("typeRef"))
}

impl<'x> Reader<'x> {
    fn error(&self, element: Element, message: impl Into<String>) -> Diagnostic {
        self.source.error(child(element, "text").unwrap_or(element).range(), message)
    }

    fn decisions(&'x self, graph: &mut Graph) -> Parsed<Vec<Decision>> {
        let mut scope = Scope::new(Dialect::Feel, self.is_open.then_some(INPUTS));
        let components = self.root.descendants().filter(|own| own.tag_name().name() == "itemComponent");
        graph.field_names.extend(components.map(|component| name_of(component).to_owned()));
        for input in children(self.root, "inputData").filter(|&input| child(input, "variable").is_some()) {
            let place = graph.field(INPUTS, name_of(input));
            graph.labels.insert(place, name_of(input).to_owned());
            self.declare(graph, place, type_of(input), &[])?;
            scope.bind(name_of(input), place);
        }
        let (mut outputs, mut functions) = (Vec::new(), Vec::new());
        let order = self.in_order()?;
        let inner: FxHashSet<_> = order.iter().flat_map(|&own| self.required(own)).map(|own| own.id()).collect();
        let mut results: Vec<(Element, Vec<(String, Binding)>)> = Vec::new();
        let mut needs: FxHashMap<_, FxHashSet<_>> = FxHashMap::default();
        for &element in &order {
            let direct = self.required(element).into_iter().map(|own| own.id()).collect_vec();
            let indirect = direct.iter().filter_map(|own| needs.get(own)).flatten();
            let needed: FxHashSet<_> = indirect.chain(&direct).copied().collect();
            let of_results = |is_needed: bool| {
                let chosen = results.iter().filter(|own| needed.contains(&own.0.id()) == is_needed);
                chosen.flat_map(|own| own.1.iter().cloned()).collect_vec()
            };
            // Where a name cannot be an input, a decision that is not required is all that it can mean.
            let unrequired = if self.is_open { Vec::new() } else { of_results(false) };
            let visible =
                Scope { names: [unrequired, scope.names.clone(), of_results(true)].concat(), ..scope.clone() };
            needs.insert(element.id(), needed);
            let (name, is_inner) = (name_of(element), inner.contains(&element.id()));
            let logic = child(element, "encapsulatedLogic").or(child(element, "functionDefinition"));
            if let Some(logic) = logic {
                scope.names.push((name.to_owned(), Binding::Function(self.function(logic, name, &visible))));
                functions.push((name, logic));
            } else if element.tag_name().name() == "decision" {
                let value = self.boxed(graph, element, name, &visible)?;
                let value = self.converted(graph, value, type_of(element));
                let mut given = Scope::new(Dialect::Feel, None);
                self.bind_as_camunda(graph, &mut given, element, value);
                graph.labels.entry(value).or_insert_with(|| name.to_owned());
                given.bind(name, value);
                results.push((element, given.names));
                outputs.push(Decision { name: name.into(), value, is_inner });
            }
        }
        // A table that nothing invokes is tested by itself, with its parameters as inputs.
        for (name, logic) in functions.into_iter().rev() {
            let is_unread = |own: Element| {
                own.tag_name().name() == "decisionTable" && !self.origins.borrow().contains_key(&own.id())
            };
            if logic.descendants().any(is_unread) {
                let mut arguments = Vec::new();
                for parameter in children(logic, "formalParameter") {
                    arguments.push((None, graph.field(INPUTS, name_of(parameter))));
                    self.declare(graph, arguments[arguments.len() - 1].1, type_of(parameter), &[])?;
                }
                let value = self.function(logic, name, &scope)(graph, arguments)?;
                outputs.push(Decision { name: name.into(), value, is_inner: false });
            }
        }
        Ok(outputs)
    }

    /// Camunda knows a decision's result by the decision's id and by the names of its output columns.
    fn bind_as_camunda(&self, graph: &mut Graph, scope: &mut Scope, decision: Element<'x>, value: usize) {
        let columns =
            child(decision, "decisionTable").into_iter().flat_map(|table| children(table, "output")).collect_vec();
        let variable = child(decision, "variable").and_then(|own| own.attribute("name"));
        for name in decision.attribute("id").into_iter().chain(variable).filter(|_| self.is_open) {
            scope.bind(name, value);
        }
        for name in columns.iter().filter_map(|column| column.attribute("name")).filter(|_| self.is_open) {
            scope.bind(name, if columns.len() == 1 { value } else { graph.field(value, name) });
        }
    }

    fn required(&self, element: Element<'x>) -> Vec<Element<'x>> {
        let links = element
            .children()
            .filter(|own| ["informationRequirement", "knowledgeRequirement"].contains(&own.tag_name().name()));
        let ids = links.flat_map(|own| own.children()).filter_map(|link| link.attribute("href")?.rsplit('#').next());
        ids.filter_map(|id| self.by_id.get(id).copied()).collect()
    }

    /// The decisions and knowledge models, each after those that it requires.
    fn in_order(&self) -> Parsed<Vec<Element<'x>>> {
        let elements =
            children(self.root, "businessKnowledgeModel").chain(children(self.root, "decision")).collect_vec();
        super::check_count(self.source, elements.len(), "decisions and knowledge models")?;
        let places: FxHashMap<_, usize> = elements.iter().map(|element| element.id()).zip(0..).collect();
        let needs = |&element| self.required(element).iter().filter_map(|own| places.get(&own.id()).copied()).collect();
        let order = super::in_order(&elements.iter().map(needs).collect_vec()).map_err(|at| {
            let cycle = unsupported(format_args!("the cycle of requirements of `{}`", name_of(elements[at])));
            self.error(elements[at], cycle.message)
        })?;
        Ok(order.into_iter().map(|at| elements[at]).collect())
    }
}
