//! Sizes that others have reached.

use std::path::Path;

use anyhow::{Context, Result};
use fewest_bench::measure::Cost;
use serde::Deserialize;

use crate::cases::Case;
use crate::tools::Run;

/// The reference sizes of one case.
#[derive(Deserialize)]
pub struct Target {
    set: String,
    model: String,
    t: usize,
    pub best_published: Option<usize>,
    #[serde(default, deserialize_with = "csv::invalid_option")]
    pub fastca_rows: Option<usize>,
    #[serde(default, deserialize_with = "csv::invalid_option")]
    fastca_cpu_s: Option<f64>,
}

/// Whose size to stop at.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Goal {
    Published,
    Fastca,
}

impl Target {
    pub fn rows(&self, goal: Goal) -> Option<usize> {
        if goal == Goal::Fastca { self.fastca_rows } else { self.best_published }
    }

    /// FastCA's run, as it was recorded.
    pub fn fastca_run(&self) -> Option<Run> {
        Some(Run { cost: Cost { cpu: self.fastca_cpu_s?, ..Cost::default() }, rows: self.fastca_rows, fault: None })
    }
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
