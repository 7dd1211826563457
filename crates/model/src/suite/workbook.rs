//! Suites as Excel workbooks.

use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook, XlsxError};

use super::{Suite, for_each_line};
use crate::Space;

/// The most characters that a column is made wide enough for.
const WIDEST: usize = 60;

pub(super) fn write(space: &Space, suite: &Suite) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    // The default is the time of writing, which would make every file different.
    workbook.set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?));
    let sheet = workbook.add_worksheet().set_name("Tests")?.set_freeze_panes(1, 0)?;
    // The text format keeps a cell from turning into a number, date or formula when someone edits it.
    let text = Format::new().set_num_format("@");
    sheet.set_row_format(0, &text.clone().set_bold())?;

    let mut widths = vec![0; space.parameters.len() + suite.own_columns.len()];
    let mut row = 0;
    for_each_line::<XlsxError>(space, suite, str::to_owned, |cells| {
        for ((cell, width), column) in cells.iter().zip(&mut widths).zip(0..) {
            sheet.write_string(row, column, *cell)?;
            *width = cell.len().clamp(*width, WIDEST);
        }
        // A sheet does not store empty text, so a test of empty values alone would vanish. A hair space
        // reads back as empty, and unlike a plain one is hardly a value itself.
        if cells.iter().all(|cell| cell.is_empty()) {
            sheet.write_string(row, 0, "\u{200a}")?;
        }
        row += 1;
        Ok(())
    })?;
    for (width, column) in widths.into_iter().zip(0..) {
        sheet.set_column_width(column, width as f64 + 2.0)?.set_column_format(column, &text)?;
    }
    workbook.save_to_buffer()
}
