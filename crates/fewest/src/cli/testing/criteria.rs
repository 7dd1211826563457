//! The flags that say what counts as a difference.

use std::path::{Component, Path};

use fewest::model::Criteria;
use fewest::run::{Comparison, Results};

use crate::cli::flags::values::{ratio, size};
use crate::cli::outcome::Failure;

#[derive(clap::Args)]
#[command(next_help_heading = "What counts as a difference")]
pub struct CriteriaFlags {
    /// Of the files in {scratch}, compare only this file or folder; may be repeated [default: all]
    #[arg(long = "file", value_name = "NAME", id = "files")]
    files: Vec<String>,
    /// Leave out whatever matches this regular expression; may be repeated
    #[arg(long = "mask", value_name = "PATTERN", allow_hyphen_values = true)]
    masks: Vec<String>,
    /// Numbers may be this far apart; for plugins, the RMSE of a channel
    #[arg(long, value_name = "X", value_parser = size)]
    pub tolerance: Option<f64>,
    /// Numbers may be apart by this share of the larger, such as 1e-6 or 0.1%
    #[arg(long, value_name = "X", value_parser = ratio)]
    relative_tolerance: Option<f64>,
    /// Compare standard error too
    #[arg(long)]
    stderr: bool,
    /// Do not compare standard output
    #[arg(long)]
    no_stdout: bool,
    #[cfg(feature = "audio")]
    #[command(flatten)]
    pub sound: crate::cli::audio::compare::SoundFlags,
}

impl CriteriaFlags {
    /// The flags that only text and files have a use for.
    #[cfg(feature = "audio")]
    pub fn for_text(&self) -> [(&str, bool); 5] {
        [
            ("--file", !self.files.is_empty()),
            ("--mask", !self.masks.is_empty()),
            ("--relative-tolerance", self.relative_tolerance.is_some()),
            ("--stderr", self.stderr),
            ("--no-stdout", self.no_stdout),
        ]
    }

    /// Whether any flag says how outputs compare.
    pub fn are_about_outputs(&self) -> bool {
        let has_tolerance = self.tolerance.or(self.relative_tolerance).is_some();
        has_tolerance || self.stderr || self.no_stdout || !self.masks.is_empty() || !self.files.is_empty()
    }

    /// Adds the flags to what a model or a folder says. Files that `old` never recorded cannot be compared with it.
    pub fn comparison(&self, mut criteria: Criteria, old: Option<&Results>) -> Result<Comparison, Failure> {
        #[cfg(feature = "audio")]
        crate::cli::flags::refuse(&self.sound.given(), "is for audio plugins")?;
        criteria.masks.extend(self.masks.iter().cloned());
        criteria.tolerance = self.tolerance.or(criteria.tolerance);
        criteria.relative_tolerance = self.relative_tolerance.or(criteria.relative_tolerance);
        criteria.stderr |= self.stderr;
        criteria.ignores_stdout |= self.no_stdout;
        let lists = [&self.files, &criteria.files].into_iter().chain(old.map(|old| &old.manifest().criteria.files));
        let files = lists.into_iter().find(|list| !list.is_empty()).cloned().unwrap_or_default();
        criteria.files = files.iter().map(|name| below_scratch(name)).collect::<Result<_, _>>()?;
        Comparison::new(criteria)
            .map_err(|error| Failure::BadInput(format!("a mask is no regular expression: {error}")))
    }
}

fn below_scratch(name: &str) -> Result<String, Failure> {
    let path = name.trim_start_matches("{scratch}/").trim_start_matches("./");
    match !path.is_empty() && Path::new(path).components().all(|part| matches!(part, Component::Normal(_))) {
        true => Ok(path.to_owned()),
        false => Err(Failure::BadInput(format!("the output file `{name}` must be a path below {{scratch}}"))),
    }
}
