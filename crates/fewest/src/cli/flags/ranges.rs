//! The flags that say which numbers stand for a range.

use fewest::model::{Listing, Space};
use fewest::tables::Goal;

use super::goal::GoalFlags;
use super::refuse;
use super::values::share;
use crate::cli::outcome::{Failure, diagnosed};

#[derive(Default, clap::Args)]
#[command(next_help_heading = "Ranges")]
pub struct RangeFlags {
    /// Test both sides of every limit; a range is reduced to those, its bounds and its middle
    #[arg(long)]
    pub boundaries: bool,
    /// Reduce each range to steps of this share of its length, such as 0.25 or 25%
    #[arg(long, value_name = "SHARE", value_parser = step)]
    step: Option<f64>,
    /// Spare ranges of whole numbers, or with a step of their own, from --step, --boundaries and --boundary-chance
    #[arg(long)]
    pub discrete: bool,
}

fn step(text: &str) -> Result<f64, String> {
    share(text).and_then(|share| if share > 0.0 { Ok(share) } else { Err("a step must be above 0".to_owned()) })
}

impl RangeFlags {
    /// What to cover in decision tables.
    pub fn goal(&self, flags: &GoalFlags) -> Result<Goal, Failure> {
        refuse(&[("--step", self.step.is_some()), ("--discrete", self.discrete)], "is not for decision tables")?;
        if flags.criterion().is_some() {
            let others = [("--boundaries", self.boundaries), ("--method", flags.sampling_method().is_some())];
            return refuse(&others, "is not for MC/DC").map(|()| Goal::Conditions);
        }
        Ok(if self.boundaries { Goal::Boundaries } else { Goal::Rules })
    }

    /// The flags that need ranges.
    pub fn for_ranges(&self) -> [(&str, bool); 3] {
        [("--boundaries", self.boundaries), ("--step", self.step.is_some()), ("--discrete", self.discrete)]
    }

    pub fn apply(&self, space: &mut Space) -> Result<(), Failure> {
        let listing = Listing { boundaries: self.boundaries, step: self.step, keeps_discrete: self.discrete };
        space.relist(listing).map_err(diagnosed)
    }
}
