//! `--top` and `--threshold`, which `order` and `gen` share.

use fewest::rank::Selection;

use super::values::share;
use crate::cli::outcome::Failure;

#[derive(Default, clap::Args)]
pub struct SelectionFlags {
    /// Keep only this share of the tests, such as 20%, from the start of the order
    #[arg(long, value_name = "SHARE", value_parser = share)]
    top: Option<f64>,
    /// Keep only the tests whose fuzzy priority is at least this
    #[arg(long, value_name = "PRIORITY", conflicts_with = "top", value_parser = priority)]
    threshold: Option<f64>,
}

impl SelectionFlags {
    pub fn given(&self) -> [(&str, bool); 2] {
        [("--top", self.top.is_some()), ("--threshold", self.threshold.is_some())]
    }

    pub fn selection(&self, is_fuzzy: bool) -> Result<Selection, Failure> {
        if self.threshold.is_some() && !is_fuzzy {
            let message = "--threshold needs priorities; add --technique fuzzy, or a file of fuzzy rules";
            return Err(Failure::BadInput(message.to_owned()));
        }
        Ok(self.top.map(Selection::Top).or(self.threshold.map(Selection::Threshold)).unwrap_or_default())
    }
}

fn priority(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|priority: &f64| priority.is_finite()).ok_or("a priority is a number, such as 0.75")
}
