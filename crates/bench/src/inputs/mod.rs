//! Inputs of any size, each in all the formats that can hold it. The same seed gives the same bytes.

mod controller;
mod coverage;
mod formulas;
mod graph;
mod history;
mod library;
mod parameters;
mod table;

use anyhow::Result;
pub use controller::Controller;
pub use coverage::Coverage;
pub use formulas::formulas;
pub use graph::Graph;
pub use history::History;
pub use library::library;
pub use parameters::Parameters;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus as Random;
pub use table::Table;

fn random(seed: u64) -> Random {
    Random::seed_from_u64(seed)
}

fn escape_xml(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

/// The cells of a CSV file as a workbook.
pub fn workbook(csv: &str) -> Result<Vec<u8>> {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let (sheet, mut reader) = (
        workbook.add_worksheet(),
        csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(csv.as_bytes()),
    );
    for (record, row) in reader.records().zip(0..) {
        sheet.write_row(row, 0, &record?)?;
    }
    Ok(workbook.save_to_buffer()?)
}
