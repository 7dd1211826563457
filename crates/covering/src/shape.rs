//! The columns of an array, and one numbering of all their values.

use std::ops::Range;

use fewest_logic::Level;
use fewest_model::Row;

use crate::bits;

/// A column with a single value, which every array starts with. It pads short combinations to a common length, and
/// turns a lone value into a pair, so that no loop needs a case for either.
pub const FILLER: usize = 0;

/// A column at one of its levels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    column: u32,
    pub level: Level,
}

impl Cell {
    pub fn new(column: usize, level: Level) -> Cell {
        Cell { column: column as u32, level }
    }

    pub fn column(self) -> usize {
        self.column as usize
    }

    pub fn is_in(self, row: &[Level]) -> bool {
        row[self.column()] == self.level
    }
}

/// How many levels each column has. A *literal* is the number of a cell among all cells, column after column.
#[derive(Clone, Debug)]
pub struct Shape {
    starts: Vec<usize>,
    cells: Vec<Cell>,
}

impl Shape {
    pub fn new(sizes: impl IntoIterator<Item = usize>) -> Shape {
        let mut shape = Shape { starts: vec![0], cells: Vec::new() };
        for (column, size) in sizes.into_iter().enumerate() {
            shape.cells.extend((0..size).map(|level| Cell::new(column, level as Level)));
            shape.starts.push(shape.cells.len());
        }
        shape
    }

    pub fn columns(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn size(&self, column: usize) -> usize {
        self.starts[column + 1] - self.starts[column]
    }

    /// The number of ways to fill these columns.
    pub fn product(&self, columns: &[usize]) -> usize {
        columns.iter().map(|&column| self.size(column)).product()
    }

    pub fn literals(&self) -> usize {
        self.cells.len()
    }

    pub fn literals_of(&self, column: usize) -> Range<usize> {
        self.starts[column]..self.starts[column + 1]
    }

    pub fn literal(&self, cell: Cell) -> usize {
        self.starts[cell.column()] + usize::from(cell.level)
    }

    pub fn cell(&self, literal: usize) -> Cell {
        self.cells[literal]
    }

    /// The number of the way in which `row` fills `columns`; the last column is the lowest digit.
    #[inline(always)]
    pub fn rank(&self, columns: &[usize], row: &[Level]) -> usize {
        columns.iter().fold(0, |rank, &column| rank * self.size(column) + usize::from(row[column]))
    }

    /// The inverse of `rank`: appends the cells, last column first.
    pub fn unrank(&self, columns: &[usize], mut rank: usize, cells: &mut Vec<Cell>) {
        for &column in columns.iter().rev() {
            cells.push(Cell::new(column, (rank % self.size(column)) as Level));
            rank /= self.size(column);
        }
    }

    /// The set of all literals of some columns.
    pub fn literal_set_of(&self, columns: impl IntoIterator<Item = usize>) -> Vec<u64> {
        let mut set = vec![0; bits::words_for(self.literals())];
        let literals = columns.into_iter().flat_map(|column| self.literals_of(column));
        literals.for_each(|literal| bits::insert(&mut set, literal));
        set
    }

    /// The set of a row's literals.
    pub fn literal_set(&self, row: &[Level]) -> Vec<u64> {
        let mut set = vec![0; bits::words_for(self.literals())];
        cells_of(row).for_each(|cell| bits::insert(&mut set, self.literal(cell)));
        set
    }
}

pub fn cells_of(row: &[Level]) -> impl Iterator<Item = Cell> {
    row.iter().enumerate().map(|(column, &level)| Cell::new(column, level))
}

/// For each literal, the set of rows that hold it.
#[derive(Clone, Debug)]
pub struct Holders {
    words: usize,
    sets: Vec<u64>,
}

impl Holders {
    pub fn new(shape: &Shape, rows: &[Row]) -> Holders {
        let words = bits::words_for(rows.len()).max(1);
        let mut holders = Holders { words, sets: vec![0; words * shape.literals()] };
        for (index, row) in rows.iter().enumerate() {
            cells_of(row).for_each(|cell| holders.toggle(shape.literal(cell), index));
        }
        holders
    }

    #[inline(always)]
    pub fn of(&self, literal: usize) -> &[u64] {
        &self.sets[literal * self.words..][..self.words]
    }

    #[inline(always)]
    pub fn word(&self, literal: usize, index: usize) -> u64 {
        self.sets[literal * self.words + index]
    }

    pub fn toggle(&mut self, literal: usize, row: usize) {
        bits::toggle(&mut self.sets[literal * self.words..], row);
    }

    /// The rows that hold all of `cells`, of which there is at least one.
    #[inline(always)]
    pub fn of_all(&self, shape: &Shape, cells: &[Cell], rows: &mut Vec<u64>) {
        rows.clear();
        rows.extend_from_slice(self.of(shape.literal(cells[0])));
        for &cell in &cells[1..] {
            rows.iter_mut().zip(self.of(shape.literal(cell))).for_each(|(rows, holders)| *rows &= holders);
        }
    }
}
