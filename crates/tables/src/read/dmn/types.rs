//! Item definitions.

use super::{MOST_NESTING, Reader, name_of, text_of, type_of};
use crate::graph::{Declaration, Graph, Id};
use crate::language::{Dialect, Parsed, Scope, unsupported};
use crate::read::{Element, child, children, within};
use crate::value::Kind;

impl<'x> Reader<'x> {
    /// The definition of a type, whose name may have a prefix.
    fn definition(&self, name: &str) -> Option<Element<'x>> {
        let named = |name: &str| children(self.root, "itemDefinition").find(|&own| name_of(own) == name);
        named(name.trim()).or_else(|| named(name.rsplit([':', '}']).next()?).filter(|_| !name.starts_with("feel:")))
    }

    /// Says that the input at `place` is of this type.
    pub(super) fn declare(&self, graph: &mut Graph, place: Id, type_name: Option<&str>, depth: usize) -> Parsed<()> {
        if let Some(definition) =
            type_name.and_then(|name| self.definition(name)).filter(|&own| type_of(own) != type_name || depth == 0)
        {
            return self.declare_as(graph, place, definition, depth + 1);
        }
        let builtin = type_name.and_then(|name| Kind::named(name.rsplit([':', '}']).next()?));
        let (kind, is_whole) = (builtin.map(|own| own.0), builtin.is_some_and(|own| own.1));
        graph.declarations.push(Declaration { place, kind, is_whole, allowed: None });
        Ok(())
    }

    fn declare_as(&self, graph: &mut Graph, mut place: Id, definition: Element<'x>, depth: usize) -> Parsed<()> {
        if depth > MOST_NESTING || graph.declarations.len() > 100_000 {
            return Err(self.error(definition, unsupported("an input whose type contains itself").message));
        }
        if definition.attribute("isCollection") == Some("true") {
            graph.declarations.push(Declaration { place, kind: Some(Kind::List), is_whole: false, allowed: None });
            place = graph.item(place);
        }
        for component in children(definition, "itemComponent") {
            let field = graph.field(place, name_of(component));
            self.declare_as(graph, field, component, depth + 1)?;
        }
        if child(definition, "itemComponent").is_none() {
            self.declare(graph, place, type_of(definition), depth)?;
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
