//! Reads decision tables from any of their formats.

mod dmn;
mod jdm;
mod sheet;

use std::collections::BTreeSet;
use std::path::Path;

use fewest_model::{Diagnostic, Diagnostics, Grid, Source, read_bytes};
use itertools::Itertools;

use crate::model::Model;

/// A kind of file that holds decision tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// DMN 1.1 to 1.5.
    Dmn,
    /// GoRules' JSON Decision Model.
    Jdm,
    /// CSV, TSV or xlsx.
    Sheet,
}

impl Format {
    /// The format of a file, if its name or content shows that it holds decision tables and not parameters.
    pub fn of(name: &str, bytes: &[u8]) -> Option<Format> {
        let ending = fewest_model::ending(name);
        let ends_in = |endings: &[&str]| endings.contains(&ending.as_str());
        let start = Source::start_of(bytes, 8 << 10);
        if ends_in(&["dmn"]) || start.starts_with('<') && start.contains("/spec/DMN/") {
            Some(Format::Dmn)
        } else if ends_in(&["json", "jdm"])
            || start.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"'))
        {
            Some(Format::Jdm)
        } else if ends_in(&["csv", "tsv", "xlsx", "xlsm"]) || start.starts_with("PK") {
            Grid::decode_all(name, bytes).is_ok_and(|grids| sheet::is_table(&grids)).then_some(Format::Sheet)
        } else {
            None
        }
    }
}

impl Model {
    /// Reads a file. Without a `format`, its name or content decides, and what shows no other is taken for a sheet.
    pub fn read(path: &Path, format: Option<Format>) -> Result<Model, Diagnostics> {
        Model::decode(&path.display().to_string(), &read_bytes(path)?, format)
    }

    /// As [`Model::read`], from the bytes of a file called `name`.
    pub fn decode(name: &str, bytes: &[u8], format: Option<Format>) -> Result<Model, Diagnostics> {
        match format.or_else(|| Format::of(name, bytes)) {
            Some(Format::Dmn) => Ok(dmn::read(&Source::decode(name, bytes)?)?),
            Some(Format::Jdm) => Ok(jdm::read(&Source::decode(name, bytes)?)?),
            _ => sheet::read(name, &Grid::decode_all(name, bytes)?),
        }
    }

    /// The model in the sheets of a file called `name`, if they hold decision tables and not parameters.
    pub fn of_grids(name: &str, grids: &[Grid]) -> Option<Result<Model, Diagnostics>> {
        sheet::is_table(grids).then(|| sheet::read(name, grids))
    }
}

/// Gives an error the place of `located`, and puts that one's message before its own, unless it has a place.
fn within(error: Diagnostic, located: impl FnOnce() -> Diagnostic) -> Diagnostic {
    if error.place.is_some() {
        return error;
    }
    let located = located();
    Diagnostic { place: located.place, ..error.within(located.message) }
}

/// The positions of a model's parts, each after those that it `needs` and otherwise in order; or one that never comes.
fn in_order(needs: &[Vec<usize>]) -> Result<Vec<usize>, usize> {
    let (mut waits, mut needed_by) = (needs.iter().map(Vec::len).collect_vec(), vec![Vec::new(); needs.len()]);
    for (part, own) in needs.iter().enumerate() {
        own.iter().for_each(|&needed| needed_by[needed].push(part));
    }
    let (mut ready, mut order) = (waits.iter().positions(|&own| own == 0).collect::<BTreeSet<_>>(), Vec::new());
    while let Some(part) = ready.pop_first() {
        order.push(part);
        for &next in &needed_by[part] {
            waits[next] -= 1;
            ready.extend((waits[next] == 0).then_some(next));
        }
    }
    waits.iter().position(|&own| own > 0).map_or(Ok(order), Err)
}

/// Refuses a model of too many parts, such as decisions. Each may see the results of all the others.
fn check_count(source: &Source, count: usize, parts: &str) -> Result<(), Diagnostic> {
    const MOST_PARTS: usize = 5000;
    let excess = || Diagnostic::error(format!("{} has more than the limit of {MOST_PARTS} {parts}", source.name()));
    (count <= MOST_PARTS).then_some(()).ok_or_else(excess)
}

/// The child elements with this name, in any namespace.
pub(crate) fn children<'x>(node: Element<'x>, name: &str) -> impl Iterator<Item = Element<'x>> {
    node.children().filter(move |child| child.is_element() && child.tag_name().name() == name)
}

pub(crate) fn child<'x>(node: Element<'x>, name: &str) -> Option<Element<'x>> {
    children(node, name).next()
}

pub(crate) type Element<'x> = roxmltree::Node<'x, 'x>;
