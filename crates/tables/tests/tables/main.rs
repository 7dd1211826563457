//! Decision tables through the library.

mod brute_force;
mod published;
mod reading;

use fewest_tables::{Format, Model};

fn sheet(text: &str) -> Model {
    Model::decode("t.csv", text.as_bytes(), Some(Format::Sheet)).unwrap_or_else(|errors| panic!("{errors}"))
}
