//! The flags for drawing tests from a sequence of points.

use std::num::NonZeroUsize;

use fewest::model::{Space, Suite};
use fewest::sampling::{self, Method, Points, Profile, SampleError, Sampled};

use super::goal::GoalFlags;
use super::ranges::RangeFlags;
use super::refuse;
use super::values::share;
use crate::cli::input::ModelFlags;
use crate::cli::outcome::Failure;
use crate::cli::wording::{counted, number};

#[derive(Default, clap::Args)]
#[command(next_help_heading = "Sampling")]
pub struct SampleFlags {
    /// Leave out the first N points
    #[arg(long, value_name = "N")]
    skip: Option<u64>,
    /// Take the textbook's points; --seed is then the first state of lcg, and changes no quasirandom method
    #[arg(long)]
    no_scramble: bool,
    /// The chance that a parameter is left at its default, such as 0.1, 10% or 1/6
    #[arg(long, value_name = "SHARE", value_parser = share)]
    default_chance: Option<f64>,
    /// The chance that a range takes its least, middle or greatest number
    #[arg(long, value_name = "SHARE", value_parser = share)]
    boundary_chance: Option<f64>,
    /// Draw an input of a decision table from this range, such as hours=0..95; may be repeated
    #[arg(long, value_name = "NAME=LOW..HIGH", value_parser = range)]
    pub range: Vec<[String; 3]>,
}

fn range(text: &str) -> Result<[String; 3], String> {
    let parts = text
        .rsplit_once('=')
        .and_then(|(name, bounds)| Some((name, bounds.trim_matches(['[', ']']).split_once("..")?)));
    parts
        .map(|(name, (low, high))| [name.trim(), low, high].map(str::to_owned))
        .ok_or_else(|| "write hours=0..95".to_owned())
}

impl SampleFlags {
    /// Fills in the default suite for plugins, unless the flags ask for another.
    pub fn settle_for_plugin(&mut self, goal: &mut GoalFlags, ranges: &RangeFlags, count: &mut Option<NonZeroUsize>) {
        if !ranges.boundaries && goal.prefer_sobol() {
            self.default_chance.get_or_insert(0.1);
            self.boundary_chance.get_or_insert(0.1);
            *count = count.or(NonZeroUsize::new(30));
        }
    }

    /// The flags that only a parameter model has a use for.
    pub fn for_parameters(&self) -> [(&str, bool); 2] {
        [("--default-chance", self.default_chance.is_some()), ("--boundary-chance", self.boundary_chance.is_some())]
    }

    /// The points to draw, if there is a sampling method.
    pub fn points(&self, method: Option<Method>, seed: u64) -> Result<Option<Points>, Failure> {
        let Some(method) = method else {
            let range = [("--range", !self.range.is_empty())];
            let sequence = [("--skip", self.skip.is_some()), ("--no-scramble", self.no_scramble)];
            let flags = [&range[..], &sequence, &self.for_parameters()].concat();
            return refuse(&flags, "needs a sampling method, such as --method sobol").map(|()| None);
        };
        Ok(Some(Points { method, seed, is_scrambled: !self.no_scramble, skip: self.skip.unwrap_or(0) }))
    }

    /// Draws the tests, and says how that went.
    pub fn draw(
        &self,
        (model, space): (&ModelFlags, &Space),
        ranges: &RangeFlags,
        points: Points,
        count: Option<usize>,
    ) -> Result<(Suite, String), Failure> {
        refuse(&[("--boundaries", ranges.boundaries)], "is not for sampling; see --boundary-chance")?;
        refuse(&[("--range", !self.range.is_empty())], "is for decision tables; a parameter model states its ranges")?;
        let count = count.ok_or_else(|| Failure::BadInput("say how many tests to draw, as in -n 100".to_owned()))?;
        let profile = Profile {
            default_chance: self.default_chance.unwrap_or(0.0),
            boundary_chance: self.boundary_chance.unwrap_or(0.0),
            keeps_discrete: ranges.discrete,
            is_rounded: model.is_plugin(),
        };
        let Sampled { suite, rejected, repaired } =
            sampling::sample(space, points, profile, count).map_err(|error| match error {
                SampleError::Contradiction => model.contradiction(space),
                _ => Failure::BadInput(error.to_string()),
            })?;
        let mut account = format!("{} drawn", counted(count as u64, "test"));
        if rejected > 0 {
            account += &format!("; the constraints ruled out {}", counted(rejected, "other point"));
        }
        if repaired > 0 {
            account += &format!(", so {} of the tests are forbidden points made valid", number(repaired as u64));
        }
        Ok((suite, account))
    }
}
