//! xlsx.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};

use calamine::{DataRef, Dimensions, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use itertools::Itertools;

use super::{Cell, Grid, GridRow};
use crate::source::{MOST_BYTES, too_large};
use crate::{Diagnostic, Source};

/// The size of Excel's sheets, as rows and columns.
const SHEET_SIZE: (u32, u32) = (1 << 20, 1 << 14);

/// The most sheets of a workbook. Each is looked up among all, and a table may use any other.
const MOST_SHEETS: usize = 1000;

/// The most cells of a workbook, counting the empty ones left of a filled one.
const MOST_CELLS: usize = 10_000_000;

/// The most bytes that the cells of a workbook stand for. Cells can share one text, and worksheets one file.
const MOST_SHOWN_BYTES: usize = 2 * MOST_BYTES as usize;

/// What a cell counts for besides its text.
const BYTES_OF_A_CELL: usize = 24;

/// The text of the filled cells, by row and column.
type Filled = BTreeMap<u32, BTreeMap<u32, String>>;

/// The visible worksheets that are not empty; at least one.
pub(super) fn read(name: &str, bytes: &[u8]) -> Result<Vec<Grid>, Diagnostic> {
    let unreadable = |error: XlsxError| Diagnostic::error(format!("cannot read {name} as an xlsx workbook: {error}"));
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(|error| unreadable(error.into()))?;
    if archive.decompressed_size().is_some_and(|size| size > MOST_BYTES.into()) {
        return Err(too_large(name));
    }
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    if workbook.sheets_metadata().len() > MOST_SHEETS {
        return Err(Diagnostic::error(format!("{name} has more than the limit of {MOST_SHEETS} sheets")));
    }
    let may_merge = may_have_merged_cells(&mut archive);
    let (mut grids, mut shown_bytes, mut cells) = (Vec::new(), 0, 0);
    for sheet in workbook.sheets_metadata().to_vec() {
        if sheet.typ != SheetType::WorkSheet || sheet.visible != SheetVisible::Visible {
            continue;
        }
        let (filled, uncomputed) = filled_cells(&mut workbook, &sheet.name, &mut shown_bytes).map_err(unreadable)?;
        if shown_bytes > MOST_SHOWN_BYTES {
            return Err(too_large(name));
        }
        if let Some((row, column)) = uncomputed {
            let cell = rust_xlsxwriter::utility::row_col_to_cell(row, column as u16);
            let message = format!("in {name}[{}], the formula in {cell} has no stored result", sheet.name);
            return Err(Diagnostic::error(message).with_help("open the workbook in a spreadsheet program and save it"));
        }
        let last_line = filled.keys().next_back().map_or(0, |&row| row as usize + 1);
        let spans = |own: &Dimensions| {
            let lines = own.start.0 as usize + 1..=last_line.min(own.end.0 as usize + 1);
            [lines, own.start.1 as usize..=own.end.1 as usize]
        };
        let merged = may_merge.then(|| workbook.merge_cells_by_sheet_name(&sheet.name)).transpose();
        let merged = merged.map_err(unreadable)?.iter().flatten().map(spans).collect_vec();
        let heights = merged.iter().map(|[lines, _]| lines.clone().count());
        cells += filled.values().map(width).chain(heights).sum::<usize>();
        if cells > MOST_CELLS {
            return Err(Diagnostic::error(format!("{name} spans more than the limit of {MOST_CELLS} cells")));
        }
        if filled.values().flat_map(BTreeMap::values).any(|text| !text.trim().is_empty()) {
            grids.push(Grid { merged, ..lay_out(name, sheet.name, filled) });
        }
    }
    if grids.is_empty() { Err(Diagnostic::error(format!("{name} has no cells"))) } else { Ok(grids) }
}

/// Asking for a sheet's merged cells parses it a second time, while a search for their tag takes next to none.
fn may_have_merged_cells(archive: &mut zip::ZipArchive<Cursor<&[u8]>>) -> bool {
    let (mut bytes, mut allowance) = (Vec::new(), MOST_BYTES);
    (0..archive.len()).any(|at| {
        bytes.clear();
        let is_read = archive.by_index(at).is_ok_and(|part| part.take(allowance).read_to_end(&mut bytes).is_ok());
        allowance -= bytes.len() as u64;
        !is_read || allowance == 0 || memchr::memmem::find(&bytes, b"mergeCells").is_some()
    })
}

/// Also gives the row and column of the first formula without a result, as libraries write them.
fn filled_cells(
    workbook: &mut Xlsx<Cursor<&[u8]>>,
    sheet: &str,
    shown_bytes: &mut usize,
) -> Result<(Filled, Option<(u32, u32)>), XlsxError> {
    let mut reader = workbook.worksheet_cells_reader(sheet)?;
    let (mut filled, mut uncomputed) = (Filled::new(), None);
    while let Some(cell) = reader.next_cell_with_formula_metadata()?.filter(|_| *shown_bytes <= MOST_SHOWN_BYTES) {
        let (row, column) = cell.pos;
        if row >= SHEET_SIZE.0 || column >= SHEET_SIZE.1 {
            return Err(XlsxError::Unexpected("a cell lies outside the sheet"));
        }
        if cell.formula.is_some() && cell.value == DataRef::Empty {
            uncomputed.get_or_insert(cell.pos);
        }
        let text = shown(&cell.value);
        *shown_bytes += BYTES_OF_A_CELL + text.len();
        if !text.is_empty() {
            filled.entry(row).or_default().insert(column, text);
        }
    }
    Ok((filled, uncomputed))
}

fn width(row: &BTreeMap<u32, String>) -> usize {
    row.keys().next_back().map_or(0, |&last| last as usize + 1)
}

/// A cell as a spreadsheet shows it without a number format.
fn shown(value: &DataRef<'_>) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        // Spreadsheets show 15 digits, which hides the noise of sums such as 0.1 + 0.2.
        DataRef::Float(number) => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
        DataRef::Bool(truth) => truth.to_string().to_uppercase(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::DateTime(moment) => shown_moment(moment),
        DataRef::Error(error) => error.to_string(),
    }
}

fn shown_moment(moment: &ExcelDateTime) -> String {
    let clock = |seconds: u64| format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    let seconds = (moment.as_f64().abs() * 86_400.0).round() as u64;
    if moment.is_duration() || moment.as_f64() < 1.0 {
        return format!("{}{}", if moment.as_f64() < 0.0 { "-" } else { "" }, clock(seconds));
    }
    let (year, month, day, ..) = moment.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    if seconds.is_multiple_of(86_400) { date } else { format!("{date} {}", clock(seconds % 86_400)) }
}

/// Writes the cells as lines of text, so that a message can show the row.
fn lay_out(file: &str, worksheet: String, filled: Filled) -> Grid {
    let mut text = String::new();
    let mut rows: Vec<GridRow> = Vec::new();
    for (row, mut contents) in filled {
        let line = row as usize + 1;
        text.push_str(&"\n".repeat(line - rows.last().map_or(1, |last| last.line)));
        let cells = (0..width(&contents) as u32).map(|column| {
            let content = contents.remove(&column).unwrap_or_default();
            text.extend((column > 0).then_some('\t'));
            let start = text.len();
            text.push_str(&content.trim().replace(['\t', '\n', '\r', '\u{feff}'], " "));
            Cell::new(&content, start..text.len())
        });
        rows.push(GridRow { line, cells: cells.collect_vec() });
    }
    let mut source = Source::new(format!("{file}[{worksheet}]"), &text);
    source.is_worksheet = true;
    Grid { worksheet: Some(worksheet), ..Grid::new(source, rows) }
}
