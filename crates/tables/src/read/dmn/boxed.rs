//! Boxed expressions, and the functions that knowledge models define.

use std::rc::Rc;

use fewest_model::Diagnostic;
use itertools::Itertools;

use super::{MOST_NESTING, Reader, name_of, text_of};
use crate::graph::{Graph, Id, Loop, Op};
use crate::language::{Argument, Binding, Expansion, Parsed, Scope, unsupported, within_limits};
use crate::read::{Element, child, children, within};
use crate::value::Value;

const EXPRESSIONS: [&str; 12] = [
    "literalExpression",
    "decisionTable",
    "context",
    "invocation",
    "list",
    "relation",
    "conditional",
    "filter",
    "for",
    "some",
    "every",
    "functionDefinition",
];

/// The most tables, counting one for each invocation.
const MOST_TABLES: usize = 10_000;

/// The most invocations, counting those within a knowledge model each time that it is invoked.
const MOST_INVOCATIONS: usize = 200_000;

fn expressions<'x>(holder: Element<'x>) -> impl Iterator<Item = Element<'x>> {
    holder.children().filter(|own| EXPRESSIONS.contains(&own.tag_name().name()))
}

impl<'x> Reader<'x> {
    /// The expression in `holder`. Tables in it are called `name`.
    pub(super) fn boxed(&'x self, graph: &mut Graph, holder: Element<'x>, name: &str, scope: &Scope<'x>) -> Parsed {
        let element =
            expressions(holder).next().ok_or_else(|| self.error(holder, format!("`{name}` has no expression here")))?;
        self.expression(graph, element, name, scope)
    }

    fn expression(&'x self, graph: &mut Graph, element: Element<'x>, name: &str, scope: &Scope<'x>) -> Parsed {
        if self.stack.borrow().len() > MOST_NESTING || graph.tables.len() > MOST_TABLES {
            let limits = format!("{MOST_NESTING} levels or {MOST_TABLES} tables");
            return Err(self.error(element, format!("the expressions expand to more than the limit of {limits}")));
        }
        self.stack.borrow_mut().push(element);
        let id = self.by_kind(graph, element, name, scope).and_then(|id| within_limits(graph, id));
        self.stack.borrow_mut().pop();
        id.map_err(|error| within(error, || self.error(element, format!("in `{name}`"))))
    }

    fn by_kind(&'x self, graph: &mut Graph, element: Element<'x>, name: &str, scope: &Scope<'x>) -> Parsed {
        let part = |graph: &mut Graph, tag: &str, scope: &Scope<'x>| {
            self.boxed(graph, child(element, tag).unwrap_or(element), name, scope)
        };
        let all = |graph: &mut Graph, holder| {
            expressions(holder).map(|own| self.expression(graph, own, name, scope)).collect::<Parsed<Vec<Id>>>()
        };
        match element.tag_name().name() {
            "literalExpression" => self.feel(element).and_then(|text| scope.expression(graph, &text)),
            "decisionTable" => self.table(graph, element, name, scope),
            "context" => self.context(graph, element, name, scope.clone()),
            "invocation" => self.invocation(graph, element, name, scope),
            "list" => all(graph, element).map(|items| graph.add(Op::List, &items)),
            "relation" => {
                let names = || children(element, "column").map(|column| name_of(column).into());
                let row = |row| all(graph, row).map(|cells| graph.record(names().zip(cells).collect()));
                let rows: Vec<Id> = children(element, "row").map(row).try_collect()?;
                Ok(graph.add(Op::List, &rows))
            }
            "conditional" => {
                let condition = part(graph, "if", scope)?;
                let mut operands = vec![condition];
                for (tag, guard) in [("then", condition), ("else", graph.otherwise(condition))] {
                    graph.guard.push(guard);
                    operands.push(part(graph, tag, scope)?);
                    graph.guard.pop();
                }
                Ok(graph.add(Op::If, &operands))
            }
            "functionDefinition" => Err(unsupported("a function as a value")),
            tag => {
                let (kind, body) = match tag {
                    "filter" => (Loop::Filter, "match"),
                    "for" => (Loop::Map, "return"),
                    "some" => (Loop::Some, "satisfies"),
                    _ => (Loop::Every, "satisfies"),
                };
                let (list, mut scope) = (part(graph, "in", scope)?, scope.clone());
                let item = graph.item(list);
                scope.bind(element.attribute("iteratorVariable").unwrap_or("item"), item);
                scope.open = if kind == Loop::Filter { Some(item) } else { scope.open };
                part(graph, body, &scope).map(|body| graph.add(Op::Loop(kind), &[item, body]))
            }
        }
    }

    /// The text of an element, which must be in FEEL.
    pub(super) fn feel(&self, element: Element) -> Parsed<String> {
        match element.attribute("expressionLanguage").or(self.root.attribute("expressionLanguage")) {
            Some(language) if !language.to_lowercase().contains("feel") => {
                Err(unsupported(format_args!("the language `{language}`")))
            }
            _ => Ok(text_of(element)),
        }
    }

    fn context(&'x self, graph: &mut Graph, context: Element<'x>, name: &str, mut scope: Scope<'x>) -> Parsed {
        let mut fields = Vec::new();
        for entry in children(context, "contextEntry") {
            let Some(key) = child(entry, "variable").map(name_of) else {
                return self.boxed(graph, entry, name, &scope);
            };
            if let Some(logic) = child(entry, "functionDefinition") {
                scope.names.push((key.to_owned(), Binding::Function(self.function(logic, key, &scope))));
                continue;
            }
            let value = self.boxed(graph, entry, &format!("{name}.{key}"), &scope)?;
            // An engine works out every entry, whether or not the result needs it.
            self.entries.borrow_mut().extend((graph.guard.is_empty() && !graph[value].has_item).then_some(value));
            scope.bind(key, value);
            fields.push((key.into(), value));
        }
        Ok(graph.record(fields))
    }

    fn invocation(&'x self, graph: &mut Graph, invocation: Element<'x>, name: &str, scope: &Scope<'x>) -> Parsed {
        let callee = expressions(invocation).next().map(text_of).unwrap_or_default();
        let Some(Binding::Function(expand)) = scope.get(&callee) else {
            return Err(unsupported(format_args!(
                "invoking `{callee}`, which is no knowledge model that comes before,"
            )));
        };
        let bindings = children(invocation, "binding").filter(|&binding| expressions(binding).next().is_some());
        let argument = |binding| {
            Ok((
                child(binding, "parameter").map(|own| name_of(own).to_owned()),
                self.boxed(graph, binding, name, scope)?,
            ))
        };
        let arguments = bindings.map(argument).collect::<Parsed<_>>()?;
        expand(graph, arguments)
    }

    /// Each call reads the function's body anew, with its parameters bound to the arguments.
    pub(super) fn function(&'x self, logic: Element<'x>, name: &'x str, scope: &Scope<'x>) -> Expansion<'x> {
        let outer = scope.clone();
        Rc::new(move |graph: &mut Graph, arguments: Vec<Argument>| {
            if let Some(kind) = logic.attribute("kind").filter(|kind| !["FEEL", "F"].contains(kind)) {
                return Err(unsupported(format_args!("the {kind} function `{name}`")));
            }
            if self.invocations.replace(self.invocations.get() + 1) >= MOST_INVOCATIONS {
                return Err(Diagnostic::error(format!(
                    "this takes more than the limit of {MOST_INVOCATIONS} invocations"
                )));
            }
            let parameters = children(logic, "formalParameter").map(name_of).collect_vec();
            let mut scope = outer.clone();
            parameters.iter().for_each(|parameter| scope.bind(parameter, graph.constant(Value::Null)));
            for (at, (given, value)) in arguments.iter().enumerate() {
                let parameter = given.as_deref().or(parameters.get(at).copied()).filter(|own| parameters.contains(own));
                let surplus =
                    || Diagnostic::error(format!("the parameters of `{name}` are `{}`", parameters.join("`, `")));
                scope.bind(parameter.ok_or_else(surplus)?, *value);
            }
            self.boxed(graph, logic, name, &scope)
        })
    }
}
