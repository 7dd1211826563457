//! Sizes that others have reached.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::cases::Case;

/// The reference sizes of one case.
#[derive(Deserialize)]
pub struct Target {
    set: String,
    model: String,
    t: usize,
    pub best_published: Option<usize>,
    #[serde(default, deserialize_with = "csv::invalid_option")]
    pub fastca_rows: Option<usize>,
}

#[derive(Default)]
pub struct Targets(Vec<Target>);

impl Targets {
    pub fn read(path: &Path) -> Result<Targets> {
        let rows = csv::Reader::from_path(path).and_then(|mut file| file.deserialize().collect());
        rows.map(Targets).with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn of(&self, case: &Case) -> Option<&Target> {
        let name = case.name();
        self.0.iter().find(|target| target.set == case.set && target.model == name && target.t == case.strength)
    }
}
