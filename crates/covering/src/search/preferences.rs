//! Gives the cells that no combination needs to the values that the model prefers.

use fewest_logic::Level;
use fewest_model::{Row, Space};
use itertools::Itertools;

use super::gaps::Gaps;
use super::tally::{MOST_ROWS, Tally};
use crate::rules::{Mender, Outcome};
use crate::shape::Cell;
use crate::task::Task;

/// Brings each weighted column as near to the proportions of its weights as it can without losing a combination.
pub fn apply_weights(space: &Space, task: &Task, mut rows: Vec<Row>, memory: u64) -> Vec<Row> {
    let shape = task.job.shape();
    let mut mender = Mender::new(&task.job.rules);
    for (column, source) in (1..).zip(&task.job.columns) {
        let choices = &space.parameters[source.parameter].choices;
        let weights = source.levels.iter().map(|&level| f64::from(choices[usize::from(level)].weight)).collect_vec();
        if weights.iter().all_equal() || rows.len() > MOST_ROWS {
            continue;
        }
        let mut tally = Tally::new(shape, &task.owed, &rows, Gaps::plain(task.owed.arity));
        for set in task.owed.sets(shape).filter(|&set| task.owed.columns_of(set).contains(&column)) {
            tally.track(set);
            if tally.bytes() > memory {
                return rows;
            }
        }
        let mut uses = vec![0.0; weights.len()];
        rows.iter().for_each(|row| uses[usize::from(row[column])] += 1.0);
        for (index, row) in rows.iter_mut().enumerate() {
            if tally.losses(index)[column] > 0 || task.is_pinned(index, column) {
                continue;
            }
            let old = row[column];
            uses[usize::from(old)] -= 1.0;
            let claim = |level: usize| weights[level] / (uses[level] + 1.0);
            let by_claim = (0..weights.len()).sorted_by(|&left, &right| claim(right).total_cmp(&claim(left)));
            let mut cells = by_claim.map(|level| Cell::new(column, level as Level));
            if let Some(cell) = cells.find(|&cell| mender.mend(row, &[cell], &|_| None) == Outcome::Mended)
                && cell.level != old
            {
                tally.set(index, cell);
            }
            uses[usize::from(row[column])] += 1.0;
        }
    }
    rows
}
