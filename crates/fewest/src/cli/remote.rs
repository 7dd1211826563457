//! Results by the path or the URL that the user gave.

use std::path::Path;

use fewest::run::Results;

use super::outcome::Failure;

/// Opens a folder of results.
pub fn open(place: &Path) -> Result<Results, Failure> {
    Ok(Results::open(place)?)
}
