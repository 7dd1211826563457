//! Arrays from algebra, as starting points for the largest columns of a job.
//!
//! Nothing here has to be complete or valid: `ipog` adds what a start lacks, and leaves out what the constraints forbid.

mod compose;
mod family;
mod field;
mod linear;
mod orthogonal;
mod recipes;
mod scheme;
mod starters;

use fewest_logic::Level;
use fewest_model::Row;
use itertools::Itertools;
use rand::seq::SliceRandom;

pub use compose::fewest_binary_rows;
pub use recipes::Catalogue;

use crate::allowance::Allowance;
use crate::job::Job;
use crate::random::Random;
use crate::shape::Cell;

/// How many starts are worth a trial.
const MOST_STARTS: usize = 4;

/// Partial rows to build an array around.
pub struct Start {
    rows: Vec<Vec<Cell>>,
    /// Whether any renaming of a column's levels is as good.
    is_symmetric: bool,
}

impl Start {
    pub fn plain(kept: Vec<Vec<Cell>>) -> Start {
        Start { rows: kept, is_symmetric: false }
    }

    /// An array on some columns of a job. Levels that a column does not have become open cells.
    fn of(array: &[Row], job: &Job, columns: &[usize], strength: usize) -> Start {
        let cells = |row: &Row| {
            let cells = columns.iter().zip(row).map(|(&column, &level)| Cell::new(column, level));
            cells.filter(|cell| usize::from(cell.level) < job.shape().size(cell.column())).collect_vec()
        };
        Start { rows: array.iter().map(cells).filter(|cells| cells.len() >= strength).collect(), is_symmetric: true }
    }

    /// The rows. Each call renames the levels that constraints touch, since some namings fit them better than others.
    pub fn cells(&self, job: &Job, random: &mut Random) -> Vec<Vec<Cell>> {
        let names = (0..job.shape().columns()).map(|column| {
            let mut names = (0..job.shape().size(column) as Level).collect_vec();
            if self.is_symmetric && job.rules.is_constrained(column) {
                names.shuffle(random);
            }
            names
        });
        let names = names.collect_vec();
        let renamed = |cell: &Cell| Cell::new(cell.column(), names[cell.column()][usize::from(cell.level)]);
        self.rows.iter().map(|cells| cells.iter().map(renamed).collect()).collect()
    }
}

/// The strength, columns and sizes of the block that decides a job's size, if it has more columns than its strength.
fn main_columns(job: &Job) -> Option<(usize, Vec<usize>, Vec<usize>)> {
    let plain_blocks = job.blocks.iter().filter(|block| block.quotas.is_empty());
    let block = plain_blocks.max_by_key(|block| (block.strength, block.parameters.len()))?;
    let columns = block.parameters.iter().copied().filter(|&column| job.shape().size(column) > 1).collect_vec();
    let sizes = columns.iter().map(|&column| job.shape().size(column)).collect_vec();
    (block.strength >= 2 && columns.len() > block.strength).then_some((block.strength, columns, sizes))
}

/// Rows for the first array to start from: the optimum for the largest columns, which a greedy method narrowly misses.
pub fn first_rows(job: &Job) -> Vec<Vec<Cell>> {
    let Some((strength, columns, sizes)) = main_columns(job) else { return Vec::new() };
    if columns[..=strength].iter().any(|&column| job.rules.is_constrained(column)) {
        return Vec::new();
    }
    Start::of(&compose::zero_sum(strength, &sizes[..=strength]), job, &columns, strength).rows
}

/// The share of a budget for a core that leaves columns out. Such a start seldom wins, so its steps grow slowly.
fn share_for_a_part(strength: usize, allowance: &Allowance) -> f64 {
    let ample = if strength == 2 { 3e7 } else { 4e8 };
    0.4 * (ample / allowance.steps as f64).sqrt().min(1.0)
}

impl Catalogue {
    /// Starts that might lead to fewer than `limit` rows, the most promising first.
    pub fn starts(&mut self, job: &Job, limit: usize, allowance: &mut Allowance, random: &mut Random) -> Vec<Start> {
        let Some((strength, columns, sizes)) = main_columns(job) else { return Vec::new() };

        // A core is the first columns, all taken to have one size: that of the largest, or of the last that counts.
        let mut cores = Vec::new();
        for size in [sizes[strength - 1], sizes[0]].into_iter().dedup() {
            let is_class_end = |&width: &usize| sizes.get(width).is_none_or(|&next| next < sizes[width - 1]);
            let ends =
                (strength + 1..=sizes.len()).filter(is_class_end).filter(|&width| 5 * sizes[width - 1] >= 4 * size);
            let orthogonal =
                field::orders_from(size).next().map(|order| linear::most_orthogonal_columns(strength, order));
            let orthogonal =
                orthogonal.filter(|&width| width < sizes.len() && 5 * sizes[width] < 4 * size || width > sizes.len());
            cores.extend(
                ends.chain(orthogonal.map(|width| width.clamp(strength + 1, sizes.len())))
                    .unique()
                    .map(|width| (width, size)),
            );
        }
        // An array that is far larger than algebra would make it owes its size to the constraints.
        let is_tangled = columns.iter().all(|&column| job.rules.is_constrained(column))
            && job.rules.conditions.len() > columns.len();
        if is_tangled {
            return Vec::new();
        }
        let copies = self.copies_beside_large_columns(strength, &sizes, limit, allowance, random);
        let mut starts =
            copies.iter().map(|array| (sizes.len(), Start::of(array, job, &columns, strength))).collect_vec();
        // The search that follows gains a few percent on a start, mostly by using its open cells.
        let limit = limit + limit / 8;
        for (index, &(width, size)) in cores.iter().enumerate() {
            let share = if width == sizes.len() { 1.0 } else { share_for_a_part(strength, allowance) };
            let mut part = allowance.part(share / (cores.len() - index) as f64);
            for array in self.arrays(strength, width, size, limit, &mut part, random) {
                starts.push((width, Start::of(&array, job, &columns, strength)));
            }
            allowance.spent += part.spent;
        }
        starts.retain(|(_, start)| start.rows.len() < limit);
        starts.sort_by_key(|(width, start)| (std::cmp::Reverse(*width), start.rows.len()));
        starts.into_iter().map(|(_, start)| start).take(MOST_STARTS).collect()
    }

    /// Where a few columns are far larger than the rest, they decide the size: the rest needs an array of a lower
    /// strength beside each of their combinations.
    fn copies_beside_large_columns(
        &mut self,
        strength: usize,
        sizes: &[usize],
        limit: usize,
        allowance: &mut Allowance,
        random: &mut Random,
    ) -> Option<Vec<Row>> {
        let (large, small) = sizes.split_at((1..strength - 1).rfind(|&count| sizes[count - 1] >= 2 * sizes[count])?);
        let mut part = allowance.part(0.5 * share_for_a_part(strength, allowance));
        let array = self.ingredient(strength - large.len(), small, &mut part, random);
        allowance.spent += part.spent;
        let array = array.filter(|array| large.iter().product::<usize>() * array.len() < limit)?;
        Some(compose::beside_each(large, &array, small, random))
    }
}
