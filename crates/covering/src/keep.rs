//! Fits the rows that the user wants kept to the model as it is now.

use fewest_model::PartialRow;
use itertools::Itertools;

use crate::job::Job;
use crate::rules::Oracle;
use crate::shape::Cell;

/// Up to this many constrained cells, each is tried as the only one to give up.
const MOST_SINGLE_TRIES: usize = 300;

/// For each test: the job that can keep the most of it, and the cells that are kept.
pub fn fit(jobs: &[Job], tests: &[&PartialRow]) -> Vec<(usize, Vec<Cell>)> {
    let mut oracles = jobs.iter().map(Job::oracle).collect_vec();
    let fit_one = |test: &&PartialRow| {
        // A test stays a test of its negative value, if it has one.
        let is_own = |job: &Job| job.negative.is_some_and(|(parameter, level)| test[parameter] == Some(level));
        let own = jobs.iter().position(is_own).unwrap_or(0);
        let (mut best, given) = ((own, most_cells(&jobs[own], &mut oracles[own], test)), test.iter().flatten().count());
        // An open cell may also take a negative value, if only that makes the test valid.
        for (index, job) in jobs
            .iter()
            .enumerate()
            .filter(|(_, job)| job.negative.is_some_and(|(parameter, _)| test[parameter].is_none()))
        {
            if best.1.len() < given
                && let cells = most_cells(job, &mut oracles[index], test)
                && cells.len() == given
            {
                best = (index, cells);
            }
        }
        best
    };
    tests.iter().map(fit_one).collect()
}

/// As many of a test's cells as can stand together: all, else all but one, else each that fits those before it.
fn most_cells(job: &Job, oracle: &mut Oracle, test: &PartialRow) -> Vec<Cell> {
    let (cells, mut row) = (job.cells(test), job.witness.clone());
    if oracle.admit(&mut row, &cells, |_| false) {
        return cells;
    }
    let constrained = cells.iter().rev().filter(|cell| job.rules.is_constrained(cell.column())).take(MOST_SINGLE_TRIES);
    let mut all_but_one = constrained.map(|gone| cells.iter().copied().filter(|cell| cell != gone).collect_vec());
    if let Some(cells) = all_but_one.find(|cells| oracle.admit(&mut row, cells, |_| false)) {
        return cells;
    }
    let mut is_kept = vec![false; row.len()];
    for &cell in &cells {
        is_kept[cell.column()] = oracle.admit(&mut row, &[cell], |column| is_kept[column]);
    }
    cells.into_iter().filter(|cell| is_kept[cell.column()]).collect()
}
