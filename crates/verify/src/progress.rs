//! What each test of a suite adds to those before it.

use fewest_model::{PartialRow, Space};
use fixedbitset::FixedBitSet;

use crate::TooLarge;
use crate::cover::{Batch, survey};

/// Coverage, row by row.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// How many owed combinations some valid row can hold.
    pub required: u64,
    /// For each row, how many of them it is the first to cover.
    pub gains: Vec<u64>,
}

/// Counts as [`cover`](crate::cover) does, but for each row.
pub fn progress(space: &Space, rows: &[PartialRow], strength: usize) -> Result<Progress, TooLarge> {
    let mut progress = Progress { required: 0, gains: vec![0; rows.len()] };
    survey(space, rows, strength, |batch| {
        progress.required += batch.covered + batch.missing.count_ones(..) as u64;
        for_each_holder(&batch, |row, open, held| progress.gains[row] += open.intersection_count(held) as u64);
    })?;
    Ok(progress)
}

/// Visits each required pair with the first row that covers it, if any does. Values are numbered through all parameters.
///
/// The pairs within larger owed combinations count too.
pub fn first_holders(
    space: &Space,
    rows: &[PartialRow],
    mut visit: impl FnMut([usize; 2], Option<usize>),
) -> Result<(), TooLarge> {
    let mut space = space.clone();
    let strengths = space.parameters.iter_mut().map(|own| &mut own.strength);
    strengths.chain(space.groups.iter_mut().map(|own| &mut own.strength)).flatten().for_each(|own| *own = 2.min(*own));
    let of_batch = |batch: Batch| {
        let &[first] = batch.values else { return };
        batch.missing.ones().for_each(|last| visit([first, last], None));
        for_each_holder(&batch, |row, open, held| {
            open.intersection(held).for_each(|last| visit([first, last], Some(row)))
        });
    };
    survey(&space, rows, 2, of_batch).map(drop)
}

/// Visits the rows that may add to a batch, each with the last values that are still open and with its own values.
fn for_each_holder(batch: &Batch, mut visit: impl FnMut(usize, &FixedBitSet, &FixedBitSet)) {
    let Some(suite) = batch.suite else { return };
    let mut open = batch.lasts.clone();
    let never_covered = open.count_ones(..) - batch.covered as usize;
    for row in suite.holding(batch.values).ones() {
        if open.count_ones(..) == never_covered {
            return;
        }
        visit(suite.places[row], &open, suite.values_in(row));
        open.difference_with(suite.values_in(row));
    }
}
