//! What counts as a difference between two plugins.

use fewest::audio::{ACROSS_PLATFORMS, Recorded, Tolerance, changes};
use fewest::run::{Change, Results};

use crate::cli::flags::refuse;
use crate::cli::flags::values::size;
use crate::cli::outcome::Failure;
use crate::cli::terminal;
use crate::cli::testing::CriteriaFlags;

#[derive(clap::Args)]
pub struct SoundFlags {
    /// For plugins: no two samples may be more than this far apart
    #[arg(long, value_name = "X", value_parser = size)]
    peak_tolerance: Option<f64>,
    /// For plugins: the spectra may be this many dB apart
    #[arg(long, value_name = "DB", value_parser = size)]
    spectral_tolerance: Option<f64>,
}

impl SoundFlags {
    pub fn given(&self) -> [(&str, bool); 2] {
        [
            ("--peak-tolerance", self.peak_tolerance.is_some()),
            ("--spectral-tolerance", self.spectral_tolerance.is_some()),
        ]
    }
}

/// The tolerance for results of `platform` against `old` ones. `rmse` stands in for `--tolerance`.
pub fn tolerance(
    flags: &CriteriaFlags,
    rmse: Option<f64>,
    old: Option<&Results>,
    platform: &str,
) -> Result<Tolerance, Failure> {
    refuse(&flags.for_text(), "is not for plugins")?;
    let SoundFlags { peak_tolerance: peak, spectral_tolerance: spectral } = flags.sound;
    let mut tolerance = Tolerance { rmse: flags.tolerance.or(rmse), peak, spectral };
    if tolerance.is_exact() && old.is_some_and(|old| old.manifest().platform != platform) {
        terminal::say(&format!("platforms round differently, so the tolerance is an RMSE of {ACROSS_PLATFORMS}"));
        tolerance.rmse = Some(ACROSS_PLATFORMS);
    }
    Ok(tolerance)
}

/// The tolerance between two folders and the changes to the interface, if they hold results of a plugin.
pub fn of_folders(
    flags: &CriteriaFlags,
    old: &Results,
    new: &Results,
) -> Result<Option<(Tolerance, Vec<Change>)>, Failure> {
    if !Recorded::is_in(old) && !Recorded::is_in(new) {
        return Ok(None);
    }
    let (before, now) = (Recorded::read(old)?, Recorded::read(new)?);
    if !before.model.has_inputs_of(&now.model) {
        let (old, new) = (old.name(), new.name());
        return Err(Failure::BadInput(format!("{old} and {new} were recorded with another --length or --input")));
    }
    let tolerance = tolerance(flags, new.manifest().criteria.tolerance, Some(old), &new.manifest().platform)?;
    Ok(Some((tolerance, changes(&before.description, &now.description))))
}
