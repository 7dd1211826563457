//! The formats that a suite can be written in.

use std::path::Path;

use super::{Suite, delimited, json, markdown, workbook};
use crate::Space;

/// A kind of suite file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SuiteFormat {
    /// Tab-separated text with a header.
    #[default]
    Tsv,
    /// Comma-separated text with a header.
    Csv,
    /// Versioned JSON with ids and typed values.
    Json,
    /// A Markdown table.
    Markdown,
    /// An Excel workbook whose cells are all text.
    Xlsx,
    /// A GitHub Actions matrix, as one line of JSON.
    Github,
}

/// Why a suite does not fit in a format.
#[derive(Debug, thiserror::Error)]
#[error("the suite does not fit in an xlsx sheet: {0}")]
pub struct WriteError(#[from] rust_xlsxwriter::XlsxError);

impl SuiteFormat {
    /// The format that a file's ending stands for, if any.
    pub fn of_path(path: &Path) -> Option<SuiteFormat> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "tsv" | "tab" => Some(SuiteFormat::Tsv),
            "csv" => Some(SuiteFormat::Csv),
            "json" => Some(SuiteFormat::Json),
            "md" | "markdown" => Some(SuiteFormat::Markdown),
            "xlsx" => Some(SuiteFormat::Xlsx),
            _ => None,
        }
    }

    /// Whether the format is a table, which has room for [`Suite::own_columns`].
    pub fn is_table(self) -> bool {
        !matches!(self, SuiteFormat::Json | SuiteFormat::Github)
    }
}

impl Suite {
    /// The content of a file that holds the suite: the same bytes on every machine.
    pub fn write(&self, space: &Space, format: SuiteFormat) -> Result<Vec<u8>, WriteError> {
        let text = match format {
            SuiteFormat::Tsv => delimited::write(space, self, '\t'),
            SuiteFormat::Csv => delimited::write(space, self, ','),
            SuiteFormat::Json => json::write(space, self),
            SuiteFormat::Markdown => markdown::write(space, self),
            SuiteFormat::Github => json::write_matrix(space, self),
            SuiteFormat::Xlsx => return Ok(workbook::write(space, self)?),
        };
        Ok(text.into_bytes())
    }
}
