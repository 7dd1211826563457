//! A job with everything that is known once it has a first array.

use fewest_logic::Level;
use fewest_model::Row;
use itertools::Itertools;

use crate::combinations::{Combinations, Size};
use crate::construct::first_rows;
use crate::draft::Draft;
use crate::job::Job;
use crate::random::{Random, below};
use crate::rules::Conflicts;
use crate::shape::Cell;
use crate::{bounds, ipog};

/// The best rows of a complete array are a little better than a sample. With few values it is also the quickest proof
/// of which combinations are possible. So only jobs that are past all of these sizes are sampled.
const FEWEST_SAMPLED_COMBINATIONS: f64 = 3e6;
const FEWEST_SAMPLED_LEVELS: usize = 32;
const ROWS_PER_SAMPLED_ROW: f64 = 40.0;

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
    /// Whether the first array is only a sample.
    pub is_sampled: bool,
}

impl Task {
    /// Builds a first array, starting with rows that hold the `kept` cells, which must be possible.
    ///
    /// If a complete one would be far larger than `rows_of_use`, it is a sample: one row more than that, and incomplete.
    /// `go_on` hears the share that is done, and ends the work by returning false.
    pub fn new(
        mut job: Job,
        kept: &[Vec<Cell>],
        rows_of_use: Option<usize>,
        random: &mut Random,
        go_on: &dyn Fn(f64) -> bool,
    ) -> Option<(Task, Vec<Row>)> {
        let size = Size::of(job.shape(), &job.blocks);
        let is_sampled = |&rows: &usize| {
            size.combinations >= FEWEST_SAMPLED_COMBINATIONS
                && job.shape().literals() >= FEWEST_SAMPLED_LEVELS * job.columns.len()
                && rows as f64 * ROWS_PER_SAMPLED_ROW <= size.largest_set
        };
        let sample = rows_of_use.filter(is_sampled).map(|rows| rows + 1);
        let mut owed = Combinations::new(job.shape(), &job.blocks);
        job.rules.conflicts = Conflicts::new(&job.rules, &mut job.oracle(), size.largest_set);
        owed.strike(job.shape(), &job.rules.conflicts);
        let mut draft = match sample {
            None if kept.is_empty() => Draft::around(&job, &first_rows(&job)),
            None => Draft::around(&job, kept),
            Some(rows) => {
                // The first columns end no combination, so nothing else would give them values.
                let level = |column| Cell::new(column, below(job.shape().size(column), random) as Level);
                let mut cells = (1..owed.arity).cycle().map(level);
                let added = (kept.len()..rows).map(|_| cells.by_ref().take(owed.arity - 1).collect());
                Draft::around(&job, &kept.iter().cloned().chain(added).collect_vec())
            }
        };
        draft.is_closed = sample.is_some();
        let pins = draft.rows[..kept.len()].iter().map(|row| row.is_decided.clone()).collect();
        let completion = ipog::complete(&mut draft, job.shape(), &owed, random, go_on)?;
        completion.impossible.iter().for_each(|&(word, bits)| owed.bits[word] &= !bits);
        let rows = ipog::finish(draft, job.shape(), random);
        let task = Task { job, owed, pins, building_work: completion.work, is_sampled: sample.is_some() };
        // The constraints may leave so few combinations that a complete array is within reach after all.
        if task.is_sampled && bounds::by_counting(&task, &rows) < 2 * rows.len() {
            return Task::new(task.job, kept, None, random, go_on);
        }
        Some((task, rows))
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
