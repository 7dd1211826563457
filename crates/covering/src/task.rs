//! A job with everything that is known once it has a first complete array.

use fewest_model::Row;

use crate::combinations::Combinations;
use crate::construct::first_rows;
use crate::draft::Draft;
use crate::ipog;
use crate::job::Job;
use crate::random::Random;
use crate::rules::Conflicts;
use crate::shape::Cell;

/// What every array for a job has to do.
#[derive(Debug)]
pub struct Task {
    pub job: Job,
    /// The combinations that valid rows can hold.
    pub owed: Combinations,
    /// For each kept row, which of its cells are fixed. Kept rows come first in every array.
    pub pins: Vec<Vec<bool>>,
    /// The steps that the first array took.
    pub building_work: u64,
}

impl Task {
    /// Builds a first array, starting with rows that hold the `kept` cells, which must be possible.
    ///
    /// `go_on` hears the share that is done, and ends the work by returning false.
    pub fn new(
        mut job: Job,
        kept: &[Vec<Cell>],
        random: &mut Random,
        go_on: &dyn Fn(f64) -> bool,
    ) -> Option<(Task, Vec<Row>)> {
        let mut owed = Combinations::new(job.shape(), &job.blocks);
        job.conflicts = Conflicts::new(&job.rules, &mut job.oracle());
        owed.strike(job.shape(), &job.conflicts);
        let mut draft =
            if kept.is_empty() { Draft::around(&job, &first_rows(&job)) } else { Draft::around(&job, kept) };
        let pins = draft.rows[..kept.len()].iter().map(|row| row.is_decided.clone()).collect();
        let completion = ipog::complete(&mut draft, job.shape(), &owed, random, go_on)?;
        completion.impossible.iter().for_each(|&(word, bits)| owed.bits[word] &= !bits);
        let rows = ipog::finish(draft, job.shape(), random);
        Some((Task { job, owed, pins, building_work: completion.work }, rows))
    }

    /// Builds another array, around as many cells of `start` as the constraints allow, and says how many steps it took.
    ///
    /// The first rows of `start` must be the kept ones.
    pub fn complete(
        &self,
        start: &[Vec<Cell>],
        random: &mut Random,
        go_on: &dyn Fn() -> bool,
    ) -> Option<(Vec<Row>, u64)> {
        let mut draft = Draft::around(&self.job, start);
        let completion = ipog::complete(&mut draft, self.job.shape(), &self.owed, random, &|_| go_on())?;
        Some((ipog::finish(draft, self.job.shape(), random), completion.work))
    }

    /// The fixed cells of each kept row of an array.
    pub fn kept_cells(&self, rows: &[Row]) -> Vec<Vec<Cell>> {
        let pinned =
            |(row, pins): (&Row, &Vec<bool>)| crate::shape::cells_of(row).filter(|cell| pins[cell.column()]).collect();
        rows.iter().zip(&self.pins).map(pinned).collect()
    }

    pub fn is_pinned(&self, row: usize, column: usize) -> bool {
        self.pins.get(row).is_some_and(|pins| pins[column])
    }
}
