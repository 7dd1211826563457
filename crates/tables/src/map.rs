//! All inputs of a small table, cut into the cells that its rules tell apart.

use itertools::Itertools;

use crate::analysis::{Answer, Cube, Set, Solver};
use crate::evaluate::Fault;
use crate::model::Model;
use crate::value::Value;

/// A map with more cells is no help to a reader.
const MOST_CELLS: usize = 600;

/// Where each rule of a table matches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Map {
    /// What the table tests, each with a text for each of its stretches.
    pub axes: Vec<(String, Vec<String>)>,
    /// One for each choice of stretches, with the last axis changing fastest; `None` if no inputs were found for it.
    pub cells: Vec<Option<MapCell>>,
}

/// Inputs that match the same rules.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MapCell {
    /// Those rules, counted from 1.
    pub rules: Vec<usize>,
    /// Whether the hit policy forbids that there are none, or so many.
    pub is_fault: bool,
    /// A record of such inputs.
    pub witness: Value,
}

impl Model {
    /// The map of the table with this index, unless it would be too large or the table is invoked in several places.
    pub fn map(&self, index: usize) -> Option<Map> {
        let (table, frame) = (&self.tables()[index], &self.partition.frames[index]);
        self.tables().iter().filter(|other| other.origin == table.origin).exactly_one().ok()?;
        let solver = Solver::new(self, &self.partition);
        let base = solver.base(index).filter(|_| frame.shapes.len() <= MOST_CELLS)?;
        let terms = frame.shapes.iter().flat_map(|shape| &shape.cube.0).map(|side| side.0).sorted().dedup();
        let stretches = |term: usize| {
            let matching = |&class: &u32| {
                frame.shapes.iter().map(|own| own.cube.get(term).is_none_or(|set| set.has(class))).collect_vec()
            };
            let runs = base.0[term].classes().chunk_by(matching);
            runs.into_iter().map(|(_, run)| (term, Set::from_runs(run.map(|class| (class, class + 1))))).collect_vec()
        };
        let axes = terms.map(stretches).filter(|axis| axis.len() > 1).collect_vec();
        axes.iter()
            .try_fold(1, |cells, axis| Some(cells * axis.len()).filter(|&own| own <= MOST_CELLS))
            .filter(|&own| own > 1)?;

        let cell = |sides: Vec<(usize, Set)>| {
            let region = base.within(&Cube(sides))?;
            let Answer::Found(witness) = solver.solve(&region, &[]) else { return None };
            let (fallbacks, others): (Vec<_>, Vec<_>) = frame.meeting(&region).partition(|shape| shape.is_fallback);
            let shapes = if others.is_empty() { fallbacks } else { others };
            let rules = shapes.iter().flat_map(|shape| &shape.rules).map(|rule| rule + 1).sorted().collect_vec();
            let is_conflict = |hit: &crate::Hit| hit.table == index && matches!(hit.fault, Some(Fault::Conflict(_)));
            let is_fault = match rules.len() {
                0 => table.minds_gaps(),
                count => count > 1 && self.evaluate(&witness).hits.iter().any(is_conflict),
            };
            Some(MapCell { rules, is_fault, witness })
        };
        let labels = |axis: &Vec<(usize, Set)>| {
            let term = &self.partition.terms[axis[0].0];
            let label = |(at, set): &(usize, Set)| {
                let test = term.describe(&self.graph, set, &base.0[*at]);
                let bare = test.strip_prefix(&format!("{} ", term.name)).unwrap_or(&test);
                bare.strip_prefix("= ").or(bare.strip_prefix("in ")).unwrap_or(bare).to_owned()
            };
            (term.name.clone(), axis.iter().map(label).collect())
        };
        let cells = axes.iter().cloned().multi_cartesian_product().map(cell).collect();
        Some(Map { axes: axes.iter().map(labels).collect(), cells })
    }
}
