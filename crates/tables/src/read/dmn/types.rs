//! Item definitions.

use itertools::Itertools;

use super::{MOST_NESTING, Reader, name_of, text_of, type_of};
use crate::functions::Function;
use crate::graph::{Declaration, Graph, Id, Op};
use crate::language::{Dialect, Parsed, Scope};
use crate::read::{Element, child, children, within};
use crate::value::Kind;

/// The most parts that the inputs may have.
const MOST_PARTS: usize = 100_000;

impl<'x> Reader<'x> {
    /// The definition of a type, whose name may have a prefix.
    fn definition(&self, name: &str) -> Option<Element<'x>> {
        let named = |name: &str| children(self.root, "itemDefinition").find(|&own| name_of(own) == name);
        named(name.trim()).or_else(|| named(name.rsplit([':', '}']).next()?).filter(|_| !name.starts_with("feel:")))
    }

    /// A decision's result as its type has it: a list of one stands for its item, and an item for a list of one.
    pub(super) fn converted(&self, graph: &mut Graph, value: Id, type_name: Option<&str>) -> Id {
        let Some(type_name) = type_name.filter(|_| !self.is_camunda) else { return value };
        let definitions = std::iter::successors(self.definition(type_name), |&own| self.definition(type_of(own)?));
        let definitions: Vec<_> = definitions.take(MOST_NESTING).collect();
        let builtin = definitions.last().map_or(Some(type_name), |&last| type_of(last));
        let is_plain = builtin.and_then(|name| Kind::named(name.rsplit([':', '}']).next()?));
        let is_plain = is_plain.is_some_and(|own| own.0 < Kind::List);
        let is_item = |cell: Id| graph.value(cell).is_some_and(|own| own.kind() != Kind::List);
        let has_items = |(table, column): (usize, usize)| {
            graph.tables[table].rules.iter().filter_map(|rule| rule.outputs[column]).any(is_item)
        };
        let conversion = match definitions.iter().any(|own| own.attribute("isCollection") == Some("true")) {
            true if is_item(value) || graph.source(value).is_some_and(has_items) => "(list)",
            false if is_plain && graph.is_list(value) => "(item)",
            _ => return value,
        };
        graph.add(Op::Call(Function::known(Dialect::Feel, conversion)), &[value])
    }

    /// Says that the input at `place` is of this type. `outer` has the definitions that have led to it.
    pub(super) fn declare(
        &self,
        graph: &mut Graph,
        place: Id,
        type_name: Option<&str>,
        outer: &[Element<'x>],
    ) -> Parsed<()> {
        // A definition may have the name of the built-in type that it narrows.
        let is_builtin = |&own: &Element| type_of(own) == type_name && outer.contains(&own);
        match type_name.and_then(|name| self.definition(name)).filter(|own| !is_builtin(own)) {
            Some(definition) if outer.contains(&definition) => {
                self.recurring.borrow_mut().push((place, definition));
                return Ok(());
            }
            Some(definition) => return self.declare_as(graph, place, definition, outer),
            None => {}
        }
        let builtin = type_name.and_then(|name| Kind::named(name.rsplit([':', '}']).next()?));
        let (kind, is_whole) = (builtin.map(|own| own.0), builtin.is_some_and(|own| own.1));
        graph.declarations.push(Declaration { place, kind, is_whole, allowed: None });
        Ok(())
    }

    /// Declares the parts of a type that contains itself, as deep as expressions reach into it.
    pub(super) fn declare_recurring(&self, graph: &mut Graph) -> Parsed<()> {
        let used = graph.labels.keys().filter_map(|&id| graph.path(id)).collect_vec();
        let mut declared = Vec::new();
        loop {
            let Some((place, definition)) = self.recurring.borrow_mut().pop() else { return Ok(()) };
            let is_used = graph.path(place).is_some_and(|path| used.iter().any(|own| own.starts_with(&path)));
            if is_used && !declared.contains(&(place, definition)) {
                declared.push((place, definition));
                self.declare_as(graph, place, definition, &[])?;
            }
        }
    }

    fn declare_as(
        &self,
        graph: &mut Graph,
        mut place: Id,
        definition: Element<'x>,
        outer: &[Element<'x>],
    ) -> Parsed<()> {
        if outer.len() > MOST_NESTING || graph.declarations.len() + self.recurring.borrow().len() > MOST_PARTS {
            let limits = format!("{MOST_NESTING} levels or {MOST_PARTS} parts");
            return Err(self.error(definition, format!("the types of the inputs exceed the limit of {limits}")));
        }
        let outer = &[outer, &[definition]].concat();
        if definition.attribute("isCollection") == Some("true") {
            graph.declarations.push(Declaration { place, kind: Some(Kind::List), is_whole: false, allowed: None });
            place = graph.item(place);
        }
        for component in children(definition, "itemComponent") {
            let field = graph.field(place, name_of(component));
            self.declare_as(graph, field, component, outer)?;
        }
        if child(definition, "itemComponent").is_none() {
            self.declare(graph, place, type_of(definition), outer)?;
        }
        for tests in constraints(definition) {
            let allowed = Scope::new(Dialect::Feel, None).tests(graph, place, &text_of(tests));
            let allowed = allowed.map_err(|error| {
                within(error, || self.error(tests, format!("in the type `{}`", name_of(definition))))
            })?;
            graph.declarations.push(Declaration { place, kind: None, is_whole: false, allowed });
        }
        Ok(())
    }

    /// The allowed values of a type, or of one of its components.
    pub(super) fn allowed_values(&self, type_name: &str, component: Option<&str>) -> Option<Element<'x>> {
        let chain = |first| std::iter::successors(first, |&own| self.definition(type_of(own)?)).take(MOST_NESTING);
        let mut start = self.definition(type_name);
        if component.is_some() {
            start = chain(start)
                .flat_map(|own| children(own, "itemComponent"))
                .find(|&own| Some(name_of(own)) == component);
        }
        chain(start).flat_map(constraints).next()
    }
}

fn constraints<'x>(definition: Element<'x>) -> impl Iterator<Item = Element<'x>> {
    children(definition, "allowedValues").chain(children(definition, "typeConstraint"))
}
