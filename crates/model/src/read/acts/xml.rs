//! ACTS XML, as its graphical program saves a system.

use itertools::Itertools;

use roxmltree::Node;

use super::{Declaration, Type, Written, add_seed, columns};
use crate::read::Model;
use crate::read::draft::{Draft, Step};
use crate::read::infix::{Dialect, Passage};
use crate::{Diagnostics, Source};

pub(super) fn read(source: &Source) -> Result<Model, Diagnostics> {
    let document = source.parse_xml()?;
    let system = document.root_element();
    if !is_named(system, "System") {
        return Err(source.error(system.range(), "expected the element `System` of an ACTS model").into());
    }
    let mut draft = Draft::new(source);
    draft.each(listed(system, "Parameters"), parameter)?;
    draft.end_parameters()?;
    draft.each(listed(system, "Relations"), relation)?;
    draft.each(listed(system, "Constraints"), |draft, constraint| {
        let Written { text, span } = attribute(draft, constraint, "text")?;
        Passage { source, written: span, text, dialect: Dialect::Foreign }.add_statement(draft)
    })?;
    tests(&mut draft, system)?;
    draft.finish()
}

fn parameter(draft: &mut Draft, node: Node) -> Step {
    let kind = match attribute(draft, node, "type").ok() {
        None => Type::Unstated,
        Some(Written { text: "0" | "3", .. }) => Type::Number,
        Some(Written { text: "1", .. }) => Type::Enum,
        Some(Written { text: "2", .. }) => Type::Boolean,
        Some(other) => return Err(draft.source.error(other.span, "expected 0 (number), 1 (enum) or 2 (boolean)")),
    };
    let values = |list| listed(node, list).map(content);
    let invalid = values("invalidValues").map(|value| value.text).collect();
    let base = values("basechoices").next().map(|value| value.text);
    let name = attribute(draft, node, "name")?;
    Declaration { name, kind, valid: values("values").collect(), invalid, base }.add_to(draft)
}

fn relation(draft: &mut Draft, node: Node) -> Step {
    let written = attribute(draft, node, "Strength")?;
    let strength = written.text.parse().ok().filter(|&strength| strength > 0);
    let strength =
        strength.ok_or_else(|| draft.source.error(written.span.clone(), "expected a strength of 1 or more"))?;
    if attribute(draft, node, "Default").is_ok_and(|default| default.text.eq_ignore_ascii_case("true")) {
        draft.space.strength = Some(strength);
        return Ok(());
    }
    let member = |member| attribute(draft, member, "name").and_then(|name| draft.require(name.text, name.span));
    let members = children(node, "Parameter").map(member).try_collect()?;
    draft.group(members, Some(strength), written.span).map(drop)
}

fn tests(draft: &mut Draft, system: Node) -> Result<(), Diagnostics> {
    let cases = children(system, "Testset").flat_map(|set| children(set, "Testcase")).collect_vec();
    let header = system.descendants().find(|&node| is_named(node, "Header")).filter(|_| !cases.is_empty());
    let columns = match header {
        Some(header) => columns(draft, &children(header, "Value").map(content).collect_vec()),
        None => (0..draft.space.parameters.len()).map(Some).collect(),
    };
    // The header and the tests may each start with a column for the test's number.
    let columns = columns.into_iter().skip_while(Option::is_none).collect_vec();
    draft.each(cases, |draft, case| {
        let cells = children(case, "Value").map(content).collect_vec();
        add_seed(draft, &columns, &cells[usize::from(cells.len() == columns.len() + 1)..], case.range())
    })
}

fn is_named(node: Node, name: &str) -> bool {
    node.tag_name().name().eq_ignore_ascii_case(name)
}

fn children<'a, 'i>(node: Node<'a, 'i>, name: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(move |&child| is_named(child, name))
}

/// The elements inside the children called `list`.
fn listed<'a, 'i>(node: Node<'a, 'i>, list: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    children(node, list).flat_map(|list| list.children().filter(Node::is_element))
}

fn content<'a>(node: Node<'a, '_>) -> Written<'a> {
    let text =
        node.children().find(|child| child.is_text() && child.text().is_some_and(|text| !text.trim().is_empty()));
    Written { text: text.and_then(|text| text.text()).unwrap_or_default().trim(), span: text.unwrap_or(node).range() }
}

fn attribute<'a>(draft: &Draft, node: Node<'a, '_>, name: &str) -> Step<Written<'a>> {
    let found = node.attributes().find(|attribute| attribute.name().eq_ignore_ascii_case(name));
    let found =
        found.ok_or_else(|| draft.source.error(node.range(), format!("this element needs the attribute `{name}`")))?;
    Ok(Written { text: found.value().trim(), span: found.range_value() })
}
