//! An array under construction, in which some cells are still open.

use fewest_logic::Level;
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
    /// The literals that conflict with those; empty until any does.
    excluded: Vec<u64>,
}

/// Rows under construction, with indexes to find those that could take a combination.
pub struct Draft<'a> {
    shape: &'a Shape,
    conflicts: &'a Conflicts,
    pub oracle: Oracle<'a>,
    pub rows: Vec<DraftRow>,
    /// Whether no row may be added, so that some combinations stay missing.
    pub is_closed: bool,
    /// By literal: the set of rows that hold it.
    holding: Vec<Vec<u64>>,
    /// By literal: the rows with a decided cell that conflicts with it. Empty for a literal without conflicts.
    excluding: Vec<Vec<u64>>,
    /// By column: the rows in which it is open.
    open: Vec<Vec<u64>>,
    /// By word of row numbers, then by column: the decided levels.
    decided: Vec<Vec<[Level; bits::WORD]>>,
}

impl<'a> Draft<'a> {
    /// Rows with as many of these cells as the constraints allow.
    pub fn around(job: &'a Job, rows: &[Vec<Cell>]) -> Draft<'a> {
        let mut draft = Draft {
            shape: job.shape(),
            conflicts: &job.rules.conflicts,
            oracle: job.oracle(),
            rows: Vec::new(),
            is_closed: false,
            holding: vec![Vec::new(); job.shape().literals()],
            excluding: vec![Vec::new(); job.shape().literals()],
            open: vec![Vec::new(); job.shape().columns()],
            decided: Vec::new(),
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
            let excluding = self.excluding.iter_mut().zip(0..).filter(|own| !self.conflicts.of(own.1).is_empty());
            for set in self.holding.iter_mut().chain(excluding.map(|own| own.0)).chain(&mut self.open) {
                // Doubling could take more memory than the job was admitted with.
                set.reserve_exact(if set.len() == set.capacity() { 4 + set.len() / 8 } else { 0 });
                set.push(0);
            }
            self.decided.push(vec![[0; bits::WORD]; shape.columns()]);
        }
        self.open.iter_mut().for_each(|open| bits::insert(open, row));
        self.rows.push(DraftRow {
            levels: self.oracle.witness().clone(),
            is_decided: vec![false; shape.columns()],
            literals: vec![0; bits::words_for(shape.literals())],
            excluded: Vec::new(),
        });
        self.record(row, &[Cell::new(FILLER, 0)]);
        row
    }

    fn record(&mut self, row: usize, cells: &[Cell]) {
        let (place, bit) = (row / bits::WORD, 1 << (row % bits::WORD));
        let DraftRow { is_decided, literals, excluded, .. } = &mut self.rows[row];
        for &cell in cells {
            let literal = self.shape.literal(cell);
            self.holding[literal][place] |= bit;
            self.open[cell.column()][place] &= !bit;
            self.decided[place][cell.column()][row % bits::WORD] = cell.level;
            is_decided[cell.column()] = true;
            bits::insert(literals, literal);
            excluded.resize(excluded.len().max(self.conflicts.of(literal).len()), 0);
            for (word, (known, &own)) in excluded.iter_mut().zip(self.conflicts.of(literal)).enumerate() {
                bits::in_word(word, own & !*known).for_each(|other| self.excluding[other][place] |= bit);
                *known |= own;
            }
        }
    }

    /// Decides `cells` in a row if a quick attempt shows that the row can still be finished.
    pub fn try_decide(&mut self, row: usize, cells: &[Cell]) -> bool {
        let DraftRow { levels, is_decided, excluded, .. } = &mut self.rows[row];
        if !excluded.is_empty() && cells.iter().any(|&cell| bits::has(excluded, self.shape.literal(cell))) {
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
        let has_open = |&word: &usize| self.open[..columns].iter().any(|open| open[word] != 0);
        (0..bits::words_for(self.rows.len())).filter(has_open).collect()
    }

    /// Within one word of row numbers: the rows in which all `columns` are decided, and each one's `Shape::rank` on them.
    #[inline(always)]
    pub fn rank(&self, word: usize, columns: &[usize], ranks: &mut [u32; bits::WORD]) -> u64 {
        ranks.fill(0);
        columns.iter().fold(!0, |complete, &column| {
            let (size, levels) = (self.shape.size(column) as u32, &self.decided[word][column]);
            ranks.iter_mut().zip(levels).for_each(|(rank, &level)| *rank = *rank * size + u32::from(level));
            complete & !self.open[column][word]
        })
    }

    /// Within one word of row numbers: the rows that hold `cells`, and those that plainly could.
    #[inline]
    pub fn holding_and_fitting(&self, word: usize, cells: &[Cell]) -> (u64, u64) {
        cells.iter().fold((!0, !0), |(holding, fitting), &cell| {
            let literal = self.shape.literal(cell);
            let (held, excluded) = (self.holding[literal][word], self.excluding[literal].get(word).unwrap_or(&0));
            (holding & held, fitting & (held | self.open[cell.column()][word] & !excluded))
        })
    }
}
