//! Cells with their places, from CSV, TSV or xlsx.

mod separated;
mod workbook;

use std::ops::RangeInclusive;
use std::path::Path;

use crate::source::read_bytes;
use crate::{Diagnostic, Source, Span};

/// The rows of a table that hold something.
#[derive(Clone, Debug)]
pub struct Grid {
    /// The text that spans refer to: `grid.source.error(cell.span.clone(), message)` points at a cell.
    pub source: Source,
    /// The name of the worksheet, if the grid is one.
    pub worksheet: Option<String>,
    /// The rows from top to bottom. They may differ in length.
    pub rows: Vec<GridRow>,
    /// The rows that were written out, but hold only separators or space.
    pub blank_rows: Vec<GridRow>,
    /// The lines and columns of each group of merged cells. Only its first cell holds the text.
    pub merged: Vec<[RangeInclusive<usize>; 2]>,
}

/// One row of a [`Grid`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GridRow {
    /// The line or row of the file, counted from 1.
    pub line: usize,
    /// The cells from the first column on, empty ones included.
    pub cells: Vec<Cell>,
}

/// One cell of a [`Grid`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cell {
    /// The content, without quotes or space around it.
    pub text: String,
    /// Where the cell stands in the grid's source, quotes included.
    pub span: Span,
    /// The content with the space around it, if there is any.
    pub padded: Option<Box<str>>,
}

impl Cell {
    pub(crate) fn new(content: &str, span: Span) -> Cell {
        let text = content.trim().to_owned();
        Cell { padded: (text.len() < content.len()).then(|| content.into()), text, span }
    }
}

impl Grid {
    /// Reads a CSV or TSV file, or the first worksheet of a workbook that shows anything.
    pub fn read(path: &Path) -> Result<Grid, Diagnostic> {
        Ok(Grid::read_all(path)?.swap_remove(0))
    }

    /// Reads every table of a file; there is at least one. The content tells a workbook from text.
    pub fn read_all(path: &Path) -> Result<Vec<Grid>, Diagnostic> {
        Grid::decode_all(&path.display().to_string(), &read_bytes(path)?)
    }

    /// As [`Grid::read_all`], from the bytes of a file called `name`.
    pub fn decode_all(name: &str, bytes: &[u8]) -> Result<Vec<Grid>, Diagnostic> {
        if is_workbook(bytes) {
            workbook::read(name, bytes)
        } else {
            Ok(vec![Grid::parse(Source::decode(name, bytes)?)?])
        }
    }

    /// Splits text at tabs, semicolons or commas, whichever it uses.
    pub fn parse(source: Source) -> Result<Grid, Diagnostic> {
        let rows = separated::rows(&source)?;
        Ok(Grid::new(source, rows))
    }

    /// Whether semicolons stand between the cells, as they do where numbers have decimal commas.
    pub fn has_semicolons(&self) -> bool {
        let first_two = self.rows.iter().find_map(|row| row.cells.first_chunk());
        first_two.is_some_and(|[one, next]| self.source.text()[one.span.end..next.span.start].contains(';'))
    }

    pub(crate) fn new(source: Source, rows: Vec<GridRow>) -> Grid {
        let (rows, blank_rows) = rows.into_iter().partition(|row| row.filled().next().is_some());
        Grid { source, worksheet: None, rows, blank_rows, merged: Vec::new() }
    }
}

impl GridRow {
    /// The cells that are not empty, each with its column counted from 0.
    pub fn filled(&self) -> impl Iterator<Item = (usize, &Cell)> {
        self.cells.iter().enumerate().filter(|(_, cell)| !cell.text.is_empty())
    }
}

/// Whether the bytes start as a zip archive does, which an xlsx file is.
pub fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}
