//! Makes too few rows hold as many combinations as they can, by simulated annealing.

use fewest_model::Row;

use super::gaps::Gaps;
use super::tally::{MOST_ROWS, Tally};
use crate::allowance::Allowance;
use crate::combinations::Size;
use crate::random::{Random, below, is_tolerated};
use crate::rules::{Mender, Outcome};
use crate::shape::Cell;
use crate::task::Task;

/// How many random rows are looked at to find one that could take a combination cheaply.
const SAMPLED_ROWS: usize = 12;

const STEPS_TO_BOOK_A_COMBINATION: f64 = 8.0;

/// Returns as many rows, which miss no more than these do.
pub fn improve(task: &Task, mut best: Vec<Row>, allowance: &mut Allowance, random: &mut Random) -> Vec<Row> {
    let shape = task.job.shape();
    let setup = STEPS_TO_BOOK_A_COMBINATION * Size::of(shape, &task.job.blocks).combinations;
    if best.is_empty() || best.len() > MOST_ROWS || setup > allowance.steps as f64 {
        return best;
    }
    let mut tally = Tally::new(shape, &task.owed, &best, Gaps::plain(task.owed.arity));
    for set in task.owed.sets(shape) {
        tally.track(set);
        if tally.bytes() > allowance.memory || tally.work > allowance.steps || allowance.is_interrupted() {
            return best;
        }
    }
    let mut mender = Mender::new(&task.job.rules);
    let mut fewest = tally.gaps().all().len();
    while fewest > 0 && !allowance.is_spent() {
        let heat = 0.6 * (1.0 - allowance.share()) + 0.1;
        let pause = tally.work + 50_000;
        while tally.work < pause && fewest > 0 {
            try_move(task, &mut tally, &mut mender, heat, random);
            if tally.gaps().all().len() < fewest {
                (best, fewest) = (tally.rows(), tally.gaps().all().len());
                tally.work += (best.len() * (20 + shape.columns() / 16)) as u64;
            }
        }
        allowance.spent = tally.work + mender.work;
    }
    best
}

/// Puts a missing combination into a row, and takes it out again if that loses too much.
fn try_move(task: &Task, tally: &mut Tally, mender: &mut Mender, heat: f64, random: &mut Random) {
    let (shape, before) = (task.job.shape(), tally.gaps().all().len());
    let wanted: Vec<Cell> = tally.gaps().cells(shape, tally.gaps().all()[below(before, random)]).collect();
    let cost = |&row: &usize| {
        let lacking = wanted.iter().filter(|cell| !cell.is_in(tally.row(row)));
        lacking
            .map(|cell| {
                if task.is_pinned(row, cell.column()) {
                    i64::from(i32::MAX)
                } else {
                    1 + tally.losses(row)[cell.column()]
                }
            })
            .sum::<i64>()
    };
    let samples = 1 + below(SAMPLED_ROWS, random);
    let row = (0..samples).map(|_| below(tally.len(), random)).min_by_key(cost).unwrap_or(0);
    let (is_open, mut levels) = (cost(&row) < i32::MAX.into(), tally.row(row).to_vec());
    tally.work += 150;
    let price = |cell: Cell| (!task.is_pinned(row, cell.column())).then(|| tally.losses(row)[cell.column()] as u64);
    if !is_open || mender.mend(&mut levels, &wanted, &price) != Outcome::Mended {
        return;
    }
    mender.replaced().iter().for_each(|old| tally.set(row, Cell::new(old.column(), levels[old.column()])));
    let after = tally.gaps().all().len();
    if after > before && !is_tolerated((after - before) as f64 / heat, random) {
        mender.replaced().iter().for_each(|&old| tally.set(row, old));
    }
    tally.work +=
        (10 * task.owed.arity * mender.replaced().len()) as u64 * tally.losses(row)[wanted[0].column()] as u64;
}
