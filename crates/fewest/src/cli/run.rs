//! `fewest run`.

use std::path::PathBuf;

use super::input::ModelFlags;
use super::outcome::{Failure, Verdict};
use super::testing::{self, JobFlags, SuiteFlags};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten, next_help_heading = "The suite")]
    suite: SuiteFlags,
    /// Run the tests of this file instead of generating them
    #[arg(help_heading = "The suite")]
    #[arg(long = "suite", value_name = "FILE", conflicts_with_all = ["fast", "effort", "most_tests", "method"])]
    file: Option<PathBuf>,
    #[command(flatten)]
    job: JobFlags,
}

impl Arguments {
    /// With the defaults that depend on the kind of model.
    pub fn settled(mut self) -> Arguments {
        if self.model.is_plugin() && self.file.is_none() && self.job.baseline.is_none() {
            self.suite.settle_for_plugin();
        }
        self
    }
}

pub fn run(arguments: &Arguments) -> Result<Verdict, Failure> {
    let Arguments { model, suite, file, job } = arguments;
    let source = file.as_deref().map_or(testing::Source::Model, testing::Source::File);
    testing::test(model, suite, source, job)
}
