//! The flags that say how long to search for a small suite.

use std::num::NonZeroU32;

use fewest::covering::Budget;

use super::values::count;

#[derive(clap::Args, Default)]
pub struct EffortFlags {
    /// Stop soon after the first complete suite
    #[arg(long, group = "budget")]
    fast: bool,
    /// Search N times as long as by default; the result is the same on every machine
    #[arg(long, group = "budget", value_name = "N", value_parser = count::<NonZeroU32>)]
    effort: Option<NonZeroU32>,
}

impl EffortFlags {
    pub fn budget(&self) -> Budget {
        if self.fast { Budget::Fast } else { Budget::Effort(self.effort.map_or(1, u32::from)) }
    }

    pub fn is_raised(&self) -> bool {
        self.effort.is_some()
    }

    pub fn given(&self) -> [(&str, bool); 2] {
        [("--fast", self.fast), ("--effort", self.effort.is_some())]
    }
}
