//! The flags that say which suite to generate, which `gen` and `run` share.

use std::num::NonZeroUsize;

use fewest::covering::Options;
use fewest::machines::survey;
use fewest::model::{Space, Suite};
use fewest::sampling::Points;

use super::effort::EffortFlags;
use super::goal::GoalFlags;
use super::ranges::RangeFlags;
use super::sample::SampleFlags;
use super::values::count;
use super::{ignore, refuse};
use crate::cli::input::ModelFlags;
use crate::cli::machines::leaves::LeafFlags;
use crate::cli::outcome::Failure;
use crate::cli::{resources, tables};

#[derive(Default, clap::Args)]
#[command(next_help_heading = "The suite")]
pub struct SuiteFlags {
    #[command(flatten)]
    pub goal: GoalFlags,
    /// At most N tests, with as much coverage as they can give; or how many to draw
    #[arg(short = 'n', long = "tests", value_name = "N", value_parser = count::<NonZeroUsize>)]
    most_tests: Option<NonZeroUsize>,
    /// Choose among suites that are about equally good, or among scramblings
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    #[command(flatten)]
    effort: EffortFlags,
    #[command(flatten)]
    pub ranges: RangeFlags,
    #[command(flatten)]
    sample: SampleFlags,
    #[command(flatten)]
    pub leaves: LeafFlags,
}

impl SuiteFlags {
    /// The flags of a job that generates nothing but trials.
    pub fn for_trials(strength: Option<usize>, seed: u64) -> SuiteFlags {
        SuiteFlags { goal: GoalFlags::covering(strength), seed, ..SuiteFlags::default() }
    }

    /// Fills in the default suite for plugins, unless the flags ask for another.
    pub fn settle_for_plugin(&mut self) {
        if !self.effort.is_raised() {
            self.sample.settle_for_plugin(&mut self.goal, &self.ranges, &mut self.most_tests);
        }
    }

    pub fn most(&self) -> Option<usize> {
        self.most_tests.map(usize::from)
    }

    /// The points to draw, if there is a sampling method.
    pub fn points(&self) -> Result<Option<Points>, Failure> {
        self.sample.points(self.goal.sampling_method(), self.seed)
    }

    /// How to search for a covering or locating suite.
    pub fn for_covering(&self, space: &Space, threads: usize) -> Options {
        Options {
            strength: self.goal.strength(space),
            method: self.goal.method(),
            budget: self.effort.budget(),
            seed: self.seed,
            threads,
            most_rows: self.most(),
            memory: resources::memory(),
            ..Options::default()
        }
    }

    /// Draws tests of a model of parameters, and says how that went.
    pub fn draw(&self, model: &ModelFlags, space: &Space, points: Points) -> Result<(Suite, String), Failure> {
        ignore(&self.effort.given(), "on sampling");
        self.sample.draw((model, space), &self.ranges, points, self.most())
    }

    /// How to explore state machines.
    pub fn for_machines(&self) -> Result<survey::Options, Failure> {
        refuse(&self.ranges.for_ranges(), "is not for state machines")?;
        let goal = self.goal.for_machines()?;
        self.points()?;
        ignore(&self.effort.given(), "on state machines");
        Ok(survey::Options { goal, seed: self.seed, ..Default::default() })
    }

    pub fn choose_for_tables(&self, model: &fewest::tables::Model) -> Result<tables::choose::Chosen, Failure> {
        refuse(&self.goal.for_combinations(), "is not for decision tables")?;
        let (points, goal) = (self.points()?, self.ranges.goal(&self.goal)?);
        ignore(&self.effort.given(), "on decision tables");
        tables::choose::choose(model, goal, &self.sample, points, self.most())
    }

    /// The kind of MC/DC for a file of formulas.
    pub fn for_formulas(&self) -> Result<fewest::mcdc::Criterion, Failure> {
        let sampling = [("--method", self.goal.sampling_method().is_some())];
        let unfit = [&self.goal.for_combinations()[..], &self.ranges.for_ranges(), &sampling];
        refuse(&unfit.concat(), "is not for formulas")?;
        ignore(&self.effort.given(), "on formulas");
        Ok(self.goal.criterion().unwrap_or_default())
    }
}
