//! The definitions of validity and coverage, spelt out with no thought of speed.

use std::collections::BTreeSet;

use fewest_logic::Level;
use fewest_model::{PartialRow, Row, Space};
use itertools::Itertools;

/// Parameters, each with a level, in model order.
pub type Combination = Vec<(usize, Level)>;

/// Every row of a model, valid or not.
fn all_rows(space: &Space) -> Vec<Row> {
    space.parameters.iter().map(|parameter| 0..parameter.choices.len() as Level).multi_cartesian_product().collect()
}

/// All valid rows of a model, and the sets of parameters that it owes at one strength.
pub struct Oracle<'a> {
    space: &'a Space,
    sets: Vec<Vec<usize>>,
    /// The rows that satisfy all constraints and hold at most one negative value.
    pub valid_rows: Vec<Row>,
}

impl<'a> Oracle<'a> {
    /// Lists the valid rows of a model that is small enough for that.
    pub fn new(space: &'a Space, strength: usize) -> Self {
        let (blocks, domains) = (space.blocks(strength), space.domains());
        let sets = (0..domains.len()).powerset().filter(|set| blocks.iter().any(|block| block.contains(set))).collect();
        let is_valid = |row: &Row| {
            negatives(space, row.iter().copied().enumerate()) <= 1
                && space.constraints.iter().all(|constraint| constraint.condition.holds(&domains, row))
        };
        Oracle { space, sets, valid_rows: all_rows(space).into_iter().filter(is_valid).collect() }
    }

    /// The valid rows that agree with all cells that `row` states.
    pub fn completions(&self, row: &PartialRow) -> impl Iterator<Item = &Row> {
        self.valid_rows
            .iter()
            .filter(|full| row.iter().zip(*full).all(|(cell, &level)| cell.is_none_or(|at| at == level)))
    }

    /// The owed combinations that a valid row counts for: all that it holds, or those with its negative value.
    pub fn held_by(&self, row: &Row) -> BTreeSet<Combination> {
        let in_row = negatives(self.space, row.iter().copied().enumerate());
        let held = self.sets.iter().map(|set| set.iter().map(|&member| (member, row[member])).collect_vec());
        held.filter(|cells| negatives(self.space, cells.iter().copied()) == in_row).collect()
    }

    /// The combinations that a suite must cover.
    pub fn required(&self) -> BTreeSet<Combination> {
        self.valid_rows.iter().flat_map(|row| self.held_by(row)).collect()
    }

    /// The combinations that `rows` state and, suitably completed, count for.
    pub fn covered(&self, rows: &[PartialRow]) -> BTreeSet<Combination> {
        let mut covered = BTreeSet::new();
        for row in rows {
            let held = self.completions(row).flat_map(|full| self.held_by(full));
            covered.extend(held.filter(|cells| cells.iter().all(|cell| row[cell.0].is_some())));
        }
        covered
    }
}

fn negatives(space: &Space, cells: impl Iterator<Item = (usize, Level)>) -> usize {
    cells.filter(|&(parameter, level)| space.parameters[parameter].choices[usize::from(level)].is_negative).count()
}
