//! `fewest run`.

use std::path::PathBuf;

use super::flags::ignore;
use super::flags::suite::SuiteFlags;
use super::input::ModelFlags;
use super::outcome::{Failure, Verdict};
use super::testing::{self, JobFlags};

#[derive(clap::Args)]
#[command(mut_arg("most_tests", |flag| flag.conflicts_with("baseline")))]
pub struct Arguments {
    #[command(flatten)]
    job: JobFlags,
    /// Run the tests of this file instead of generating them
    #[arg(help_heading = "The suite")]
    #[arg(long = "suite", value_name = "FILE", conflicts_with_all = ["fast", "effort", "most_tests", "method"])]
    file: Option<PathBuf>,
    #[command(flatten)]
    suite: SuiteFlags,
    #[command(flatten)]
    model: ModelFlags,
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
    if file.is_some() {
        ignore(&suite.leaves.given(), "with --suite");
    }
    let source = file.as_deref().map_or(testing::Source::Model, testing::Source::File);
    testing::test(model, suite, source, job)
}
