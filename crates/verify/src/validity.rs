//! Sorts the rows of a suite into the invalid ones and the classes of valid ones.

use std::collections::BTreeMap;

use fewest_logic::Solver;
use fewest_model::PartialRow;
use itertools::Itertools;

use crate::blame::Blame;
use crate::rows::{Numbering, Rows};
use crate::rules::{Cell, Class, Rules};

/// A row that covers nothing, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InvalidRow {
    /// The row's index, from 0.
    pub row: usize,
    /// What is wrong with it.
    pub flaw: Flaw,
}

/// Why a row is invalid. Constraints are numbered from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// The row has the wrong number of cells, or a level that its parameter lacks.
    Malformed,
    /// The parameters with these indices both have a negative value.
    TwoNegatives(usize, usize),
    /// The row breaks these constraints.
    Breaks(Vec<usize>),
    /// No values for the open cells satisfy all of these constraints with at most one negative value.
    CannotBeCompleted(Vec<usize>),
}

/// The valid rows of each class, and the invalid rows.
pub(crate) fn sort_rows(
    rules: &Rules,
    numbering: &Numbering,
    solver: &mut Solver,
    rows: &[PartialRow],
) -> (BTreeMap<Class, Rows>, Vec<InvalidRow>) {
    let mut judge = Judge { rules, solver, blame: None };
    let (mut valid, mut invalid) = (BTreeMap::new(), Vec::new());
    for (index, row) in rows.iter().enumerate() {
        let stated = row.iter().enumerate().filter_map(|(parameter, level)| Some((parameter, (*level)?))).collect_vec();
        match judge.class_of(row.len(), &stated) {
            Ok(Some(class)) => {
                let values = numbering.set(stated.iter().map(|&cell| numbering.number(cell)));
                let rows = valid.entry(class).or_insert_with(|| Rows::new(numbering));
                rows.push(values);
                rows.places.push(index);
            }
            Ok(None) => {}
            Err(flaw) => invalid.push(InvalidRow { row: index, flaw }),
        }
    }
    (valid, invalid)
}

struct Judge<'a> {
    rules: &'a Rules<'a>,
    solver: &'a mut Solver,
    blame: Option<Blame<'a>>,
}

impl Judge<'_> {
    /// The class of a valid row; `None` if an open cell must take a negative value, which masks all that is stated.
    fn class_of(&mut self, width: usize, stated: &[Cell]) -> Result<Option<Class>, Flaw> {
        let rules = self.rules;
        if width != rules.space.parameters.len()
            || stated.iter().any(|&(parameter, level)| usize::from(level) >= rules.domains[parameter].len())
        {
            return Err(Flaw::Malformed);
        }
        let mut negatives = stated.iter().filter(|&&cell| rules.choice(cell).is_negative).map(|cell| cell.0);
        let class = negatives.next();
        if let Some((first, second)) = class.zip(negatives.next()) {
            return Err(Flaw::TwoNegatives(first, second));
        }
        if stated.len() == width {
            let row = stated.iter().map(|cell| cell.1).collect_vec();
            let broken = rules.space.constraints.iter().positions(|one| !one.condition.holds(&rules.domains, &row));
            let numbers = broken.map(|index| index + 1).collect_vec();
            return if numbers.is_empty() { Ok(Some(class)) } else { Err(Flaw::Breaks(numbers)) };
        }
        if self.solver.allows(&[stated, &[rules.class_cell(class)]].concat()) {
            return Ok(Some(class));
        }
        let cause = self.blame.get_or_insert_with(|| Blame::new(rules)).explain(stated);
        cause.map_or(Ok(None), |numbers| Err(Flaw::CannotBeCompleted(numbers)))
    }
}
