//! One step of the search: pick a missing combination, and make the best valid change that holds it.

use fewest_model::Row;

use super::gaps::{Gap, Gaps};
use super::tally::Tally;
use crate::bits;
use crate::random::{Random, below, is_tolerated};
use crate::rules::{Mender, Outcome, Rules};
use crate::shape::Cell;
use crate::task::Task;

/// The age of a cell that the user fixed.
const PINNED: u64 = u64::MAX;

/// How many rows a step tries to mend: those that lack one cell of the gap, and if they disappoint, any.
const MENDED_NEAR_ROWS: usize = 4;
const MENDED_FAR_ROWS: usize = 4;

/// A row that could take the combination.
#[derive(Clone, Copy, Debug)]
struct Candidate {
    score: i64,
    changed_at: u64,
    row: usize,
    cell: Cell,
}

/// A weighted tabu search over a fixed number of valid rows.
#[derive(Clone, Debug)]
pub struct Walk<'a> {
    rules: &'a Rules,
    pub tally: Tally<'a>,
    pub random: Random,
    mender: Mender<'a>,
    /// For each cell, row after row: the step at which it last changed.
    changed_at: Vec<u64>,
    /// How many rows, at the front, may not be dropped.
    kept: usize,
    /// A move that loses this share of its gap's weight is made about one time in three.
    temperature: f64,
    steps: u64,
    moves: u64,
    wanted: Vec<Cell>,
    candidates: Vec<Candidate>,
    gains: [i64; bits::WORD],
    trial: Row,
    /// The best change found in this step.
    change: Vec<Cell>,
    best: Option<Candidate>,
}

impl<'a> Walk<'a> {
    pub fn new(task: &'a Task, rows: &[Row], random: Random) -> Walk<'a> {
        let (rules, pins) = (&task.job.rules, &task.pins);
        let mut changed_at: Vec<u64> =
            pins.iter().flatten().map(|&is_pinned| if is_pinned { PINNED } else { 0 }).collect();
        changed_at.resize(rows.len() * rules.shape.columns(), 0);
        Walk {
            rules,
            tally: Tally::new(&rules.shape, &task.owed, rows, Gaps::indexed(&rules.shape, task.owed.arity)),
            random,
            mender: Mender::new(rules),
            changed_at,
            kept: pins.len(),
            // Few rows have few ways round a dead end, so they need more boldness.
            temperature: (50.0 / rows.len() as f64).clamp(0.5, 1.0),
            steps: 0,
            moves: 1,
            wanted: Vec::new(),
            candidates: Vec::new(),
            gains: [0; bits::WORD],
            trial: Row::new(),
            change: Vec::new(),
            best: None,
        }
    }

    pub fn work(&self) -> u64 {
        self.tally.work + self.mender.work
    }

    /// Drops the row that alone holds the least weight. There must be a row that is not kept.
    pub fn drop_row(&mut self) -> Row {
        let width = self.rules.shape.columns();
        let row = (self.kept..self.tally.len()).rev().min_by_key(|&row| self.tally.losses(row).iter().sum::<i64>());
        self.tally.work += (self.tally.len() * width) as u64 / 2;
        self.tally.swap_remove(row.expect("some row is not kept"))
    }

    /// Something must be missing.
    pub fn step(&mut self) {
        self.steps += 1;
        self.best = None;
        // Only what the last move changed has to rest; longer rests gave larger suites.
        let fresh = self.moves - 1;
        let gaps = self.tally.gaps().all();
        let gap = gaps[below(gaps.len(), &mut self.random)];
        match self.tally.gaps().literals(gap).len() {
            2 => self.weigh_changes(2, gap, fresh),
            3 => self.weigh_changes(3, gap, fresh),
            arity => self.weigh_changes(arity, gap, fresh),
        }
        let weight = self.tally.gaps().weights[gap as usize];
        if self.best.is_none_or(|best| best.score <= 0) {
            self.tally.gaps_mut().weights[gap as usize] = weight.saturating_add(1);
        }
        let Some(Candidate { score, row, .. }) = self.best else {
            self.moves += 1;
            return;
        };
        // Weighing is cheaper than moving, so a move that loses much more than this gap is worth is seldom made.
        if score >= 0 || is_tolerated(-score as f64 / (self.temperature * f64::from(weight)), &mut self.random) {
            self.moves += 1;
            for &cell in &self.change {
                self.tally.set(row, cell);
                self.changed_at[row * self.rules.shape.columns() + cell.column()] = self.moves;
            }
        }
    }

    /// Finds the best change that closes a gap. Cells changed after `fresh` rest.
    #[inline(always)]
    fn weigh_changes(&mut self, arity: usize, gap: Gap, fresh: u64) {
        self.wanted.clear();
        self.wanted.extend(self.tally.gaps().cells(&self.rules.shape, gap));
        self.candidates.clear();
        for index in 0..self.wanted.len() {
            self.weigh_near_rows(arity, self.wanted[index], gap, fresh);
        }
        self.change.clear();
        self.change.extend(self.best.map(|best| best.cell));
        // Mending seldom improves a score, so the rows are tried in the order of their scores before mending.
        let mut is_plain = true;
        for _ in 0..MENDED_NEAR_ROWS {
            let Some(index) = (0..self.candidates.len()).max_by_key(|&index| self.candidates[index].rank()) else {
                break;
            };
            self.tally.work += 3 * self.candidates.len() as u64;
            let candidate = self.candidates.swap_remove(index);
            if !candidate.beats(self.best) {
                break;
            }
            self.weigh_mended(candidate.row, fresh);
            is_plain = self.change.len() == 1 && self.best.is_some_and(|best| best.row == candidate.row);
        }
        if self.best.is_none() || !is_plain && self.best.is_some_and(|best| best.score < 0) {
            for _ in 0..MENDED_FAR_ROWS {
                let row = below(self.tally.len(), &mut self.random);
                self.weigh_mended(row, fresh);
            }
        }
    }

    /// Weighs setting `cell` in the rows that lack nothing else of a gap. Where a constraint might object, the good
    /// ones are only listed.
    #[inline(always)]
    fn weigh_near_rows(&mut self, arity: usize, cell: Cell, gap: Gap, fresh: u64) {
        let (shape, tally) = (&self.rules.shape, &self.tally);
        let (own, is_threat) = (shape.literal(cell), self.rules.threatens(cell));
        let lacking = |gap: Gap, word: usize| {
            // The filler stands in for the cell itself: all rows hold it.
            let others =
                tally.gaps().literals(gap)[..arity].iter().map(|&other| if other as usize == own { 0 } else { other });
            others.fold(!0, |rows, other| rows & tally.holders.word(other as usize, word))
        };
        let (sharing, mut work) = (tally.gaps().with_literal(own), 40);
        for word in 0..bits::words_for(tally.len()) {
            let near = lacking(gap, word);
            work += arity;
            if near == 0 {
                continue;
            }
            for &other in sharing.iter().filter(|&&other| other != gap) {
                let weight = i64::from(tally.gaps().weights[other as usize]);
                bits::in_word(0, near & lacking(other, word)).for_each(|bit| self.gains[bit] += weight);
            }
            work += 15 + sharing.len() * (4 + arity);
            for bit in bits::in_word(0, near) {
                let row = word * bits::WORD + bit;
                let gain = i64::from(tally.gaps().weights[gap as usize]) + std::mem::take(&mut self.gains[bit]);
                let score = gain - tally.losses(row)[cell.column()];
                work += 6;
                if self.best.is_none_or(|best| score >= best.score) {
                    let candidate = Candidate {
                        score,
                        changed_at: self.changed_at[row * shape.columns() + cell.column()],
                        row,
                        cell,
                    };
                    work += 10;
                    match candidate.changed_at <= fresh && candidate.beats(self.best) {
                        true if is_threat => self.candidates.push(candidate),
                        true => self.best = Some(candidate),
                        false => {}
                    }
                }
            }
        }
        self.tally.work += work as u64;
    }

    /// Weighs putting the wanted cells into a row, with all that the constraints then ask for.
    fn weigh_mended(&mut self, row: usize, fresh: u64) {
        let (shape, gaps) = (&self.rules.shape, self.tally.gaps());
        let width = shape.columns();
        let (levels, losses, ages) =
            (self.tally.row(row), self.tally.losses(row), &self.changed_at[row * width..][..width]);
        if self.wanted.iter().any(|cell| !cell.is_in(levels) && ages[cell.column()] > fresh) {
            return;
        }
        self.trial.clear();
        self.trial.extend_from_slice(levels);
        // Among equal prices, the salt keeps one way of mending from being taken every time.
        let salt = self.steps.wrapping_mul(0x9E37_79B9_7F4A_7C15) | 1;
        let price = |cell: Cell| {
            let (age, tie) = (ages[cell.column()], (shape.literal(cell) as u64).wrapping_mul(salt) >> 56);
            (age != PINNED).then(|| u64::from(age > fresh) << 60 | (losses[cell.column()] as u64) << 8 | tie)
        };
        self.mender.work += 60 + width as u64 / 16;
        if self.mender.mend(&mut self.trial, &self.wanted, &price) != Outcome::Mended {
            return;
        }
        let new_cells = self.mender.replaced().iter().map(|old| Cell::new(old.column(), self.trial[old.column()]));
        let (mut candidate, mut work) = (Candidate { score: 0, changed_at: 0, row, cell: self.wanted[0] }, 0);
        for new in new_cells.clone() {
            candidate.score -= losses[new.column()];
            candidate.changed_at = candidate.changed_at.max(ages[new.column()]);
            for &gap in gaps.with_literal(shape.literal(new)) {
                // A gap counts once: at the last of its columns that changes.
                let mut cells = gaps.literals(gap).iter().map(|&literal| shape.cell(literal as usize));
                if cells.all(|cell| cell.is_in(&self.trial) && (cell <= new || cell.is_in(levels))) {
                    candidate.score += i64::from(gaps.weights[gap as usize]);
                }
                work += 10;
            }
        }
        if candidate.beats(self.best) {
            self.best = Some(candidate);
            self.change.clear();
            self.change.extend(new_cells);
        }
        self.mender.work += work;
    }
}

impl Candidate {
    fn beats(&self, other: Option<Candidate>) -> bool {
        other.is_none_or(|other| self.rank() > other.rank())
    }

    /// Higher is better: the best score, then the cell that has rested longest.
    fn rank(&self) -> (i64, u64) {
        (self.score, !self.changed_at)
    }
}
