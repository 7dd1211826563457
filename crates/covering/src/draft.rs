//! An array under construction, in which some cells are still open.

use fewest_model::Row;

use crate::bits;
use crate::job::Job;
use crate::rules::{Conflicts, Oracle, Outcome};
use crate::shape::{Cell, FILLER, Shape};

/// A row under construction.
#[derive(Clone, Debug)]
pub struct DraftRow {
    /// A valid row with the decided cells: the proof that the row can be finished.
    pub levels: Row,
    /// By column.
    pub is_decided: Vec<bool>,
    /// The set of the decided cells' literals.
    pub literals: Vec<u64>,
}

/// Rows under construction, with indexes to find those that could take a combination.
pub struct Draft<'a> {
    shape: &'a Shape,
    conflicts: &'a Conflicts,
    pub oracle: Oracle<'a>,
    pub rows: Vec<DraftRow>,
    /// For each 64 rows: by literal, the rows that hold it; then by column, the rows in which it is open.
    index: Vec<Vec<u64>>,
}

impl<'a> Draft<'a> {
    /// Rows with as many of these cells as the constraints allow.
    pub fn around(job: &'a Job, rows: &[Vec<Cell>]) -> Draft<'a> {
        let mut draft = Draft {
            shape: job.shape(),
            conflicts: &job.conflicts,
            oracle: job.oracle(),
            rows: Vec::new(),
            index: Vec::new(),
        };
        for cells in rows {
            let row = draft.push();
            if !draft.decide(row, cells) {
                cells.iter().for_each(|&cell| _ = draft.try_decide(row, &[cell]));
            }
        }
        draft
    }

    /// Adds a row with all cells open, and returns its number.
    pub fn push(&mut self) -> usize {
        let (row, shape) = (self.rows.len(), self.shape);
        if row % bits::WORD == 0 {
            self.index.push(vec![0; shape.literals() + shape.columns()]);
        }
        self.index[row / bits::WORD][shape.literals()..].iter_mut().for_each(|open| *open |= 1 << (row % bits::WORD));
        self.rows.push(DraftRow {
            levels: self.oracle.witness().clone(),
            is_decided: vec![false; shape.columns()],
            literals: vec![0; bits::words_for(shape.literals())],
        });
        self.record(row, &[Cell::new(FILLER, 0)]);
        row
    }

    fn record(&mut self, row: usize, cells: &[Cell]) {
        let (index, bit) = (&mut self.index[row / bits::WORD], 1 << (row % bits::WORD));
        for &cell in cells {
            index[self.shape.literal(cell)] |= bit;
            index[self.shape.literals() + cell.column()] &= !bit;
            self.rows[row].is_decided[cell.column()] = true;
            bits::insert(&mut self.rows[row].literals, self.shape.literal(cell));
        }
    }

    /// Decides `cells` in a row if a quick attempt shows that the row can still be finished.
    pub fn try_decide(&mut self, row: usize, cells: &[Cell]) -> bool {
        let DraftRow { levels, is_decided, literals } = &mut self.rows[row];
        if cells.iter().any(|&cell| self.conflicts.excludes(self.shape, cell, literals)) {
            return false;
        }
        let outcome = self.oracle.mender.mend(levels, cells, &|cell| (!is_decided[cell.column()]).then_some(0));
        if outcome == Outcome::Mended {
            self.record(row, cells);
        }
        outcome == Outcome::Mended
    }

    /// Decides `cells` in a row, unless it could then not be finished.
    pub fn decide(&mut self, row: usize, cells: &[Cell]) -> bool {
        let DraftRow { levels, is_decided, .. } = &mut self.rows[row];
        let is_admitted = self.oracle.admit(levels, cells, |column| is_decided[column]);
        if is_admitted {
            self.record(row, cells);
        }
        is_admitted
    }

    /// The words of row numbers in which some row has an open cell among the first `columns`.
    pub fn words_with_open_cells(&self, columns: usize) -> Vec<usize> {
        let has_open =
            |word: &usize| self.index[*word][self.shape.literals()..][..columns].iter().any(|&open| open != 0);
        (0..self.index.len()).filter(has_open).collect()
    }

    /// Within one word of row numbers: the rows that hold `cells`, and those that have no other value in their place.
    #[inline]
    pub fn holding_and_fitting(&self, word: usize, cells: &[Cell]) -> (u64, u64) {
        let index = &self.index[word];
        cells.iter().fold((!0, !0), |(holding, fitting), &cell| {
            let held = index[self.shape.literal(cell)];
            (holding & held, fitting & (held | index[self.shape.literals() + cell.column()]))
        })
    }
}
