//! A header and the lines below it: the shape that every format is brought into.

use std::cmp::Reverse;

use itertools::Itertools;

use super::lookup::Names;
use crate::suite::delimited::unguarded;
use crate::{Cell, Diagnostic, Grid, Source, SuiteFormat};

/// How far down a table its header is looked for.
const MOST_TITLE_ROWS: usize = 200;

pub(super) struct Sheet {
    pub source: Source,
    pub format: SuiteFormat,
    pub header: Vec<Cell>,
    pub lines: Vec<Line>,
    /// Whether the file holds anything besides the header and the lines.
    pub holds_more: bool,
}

pub(super) struct Line {
    pub number: usize,
    pub cells: Vec<Cell>,
    /// The column of each cell, unless they stand side by side. A column that a record leaves out differs from an empty one.
    columns: Option<Vec<usize>>,
}

impl Line {
    /// Of two cells for one column, the later counts.
    pub fn of_record(number: usize, mut cells: Vec<(usize, Cell)>) -> Line {
        cells.reverse();
        cells.sort_by_key(|cell| cell.0);
        cells.dedup_by_key(|cell| cell.0);
        let (columns, cells) = cells.into_iter().unzip();
        Line { number, cells, columns: Some(columns) }
    }

    pub fn cell(&self, column: usize) -> Option<&Cell> {
        self.cells.get(self.columns.as_ref().map_or(Some(column), |columns| columns.binary_search(&column).ok())?)
    }

    pub fn by_column(&self) -> impl Iterator<Item = (usize, &Cell)> {
        self.cells.iter().enumerate().map(|(at, cell)| (self.columns.as_ref().map_or(at, |columns| columns[at]), cell))
    }
}

impl Sheet {
    /// What stands below the row, in any of the grids, that names the most parameters.
    pub fn best(mut grids: Vec<Grid>, names: &Names, format: SuiteFormat) -> Result<Sheet, Diagnostic> {
        let rows = grids.iter().enumerate().flat_map(|(at, grid)| {
            let candidates = grid.rows.iter().take(MOST_TITLE_ROWS).enumerate();
            candidates.map(move |(row, candidate)| (Reverse(names.count(&candidate.cells)), at, row))
        });
        let Some((_, grid, titles)) = rows.min().filter(|(Reverse(count), ..)| *count > 0) else {
            let first = grids[0].rows.first().and_then(|row| row.filled().next());
            return Err(no_header(&grids[0].source, first.map(|(_, cell)| cell), names));
        };
        let Grid { source, rows, blank_rows, .. } = grids.swap_remove(grid);
        let mut rows = rows.into_iter().skip(titles);
        let header = rows.next().expect("the header is one of the rows");
        let below = rows.merge_by(blank_rows, |one, other| one.line < other.line).filter(|row| row.line > header.line);
        let lines = below.map(|row| {
            // Editors and spreadsheets drop the empty cells that end a row.
            let missing = header.cells.len().saturating_sub(row.cells.len());
            let is_written = !source.is_worksheet && row.filled().next().is_none();
            let end = row.cells.last().map_or(0, |cell| cell.span.end);
            let mut cells = row.cells;
            cells.extend(std::iter::repeat_n(Cell::new("", end..end), if is_written { 0 } else { missing }));
            Line { number: row.line, cells, columns: None }
        });
        let lines = lines.collect();
        Ok(Sheet { source, format, header: header.cells, lines, holds_more: titles > 0 })
    }

    /// The text of a cell without what the format added to it.
    pub fn as_meant<'a>(&self, text: &'a str) -> &'a str {
        if matches!(self.format, SuiteFormat::Tsv | SuiteFormat::Csv) { unguarded(text) } else { text }
    }
}

/// The error for a file in which no parameter is named; `first` is its first cell.
pub(super) fn no_header(source: &Source, first: Option<&Cell>, names: &Names) -> Diagnostic {
    let Some(first) = first else {
        return Diagnostic::error(format!("{} is empty; a suite starts with the parameters' names", source.name()));
    };
    let error = source.error(first.span.clone(), "the suite has no header that names a parameter of the model");
    error.with_nearest(&first.text, names.all())
}
