//! The commands for shared baselines, and what they have in common.

pub mod pull;
pub mod push;
pub mod serve;
pub mod versions;

use std::path::Path;

use fewest::store::{Address, Error, Moved, Store, Version};
use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressStyle};

use super::outcome::Failure;
use super::wording::{counted, printable};

fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).map(|value| value.to_string_lossy().into_owned())
}

pub fn open(place: &Path) -> Result<Store, Failure> {
    Ok(Store::open(Address::parse(place)?, &variable)?)
}

/// For a folder of results, which a URL in its place would otherwise make `https:/...` on the disk.
fn refuse_url(folder: &Path, usage: &str) -> Result<(), Failure> {
    match folder.to_string_lossy().contains("://") {
        true => Err(Failure::BadInput(format!("DIR must be a folder; write `fewest {usage}`"))),
        false => Ok(()),
    }
}

/// All that is known of a version but its number.
fn details(version: &Version) -> Vec<String> {
    let Version { time, tests, bytes, platform, message, .. } = version;
    let all = [time, &counted(*tests, "test"), &HumanBytes(*bytes).to_string(), platform, message];
    all.map(|detail| printable(detail)).into()
}

/// "version 3 of URL (2026-05-01T10:00:00Z, 40 tests)".
pub fn described(store: &Store, version: &Version) -> String {
    format!("version {} of {} ({})", version.number, store.name(), details(version)[..2].join(", "))
}

/// Shows how far a transfer is, if there is a terminal, until it is dropped.
fn progress() -> impl Fn(Moved) + Send + Sync + 'static {
    let style = ProgressStyle::with_template("{bar:30} {bytes} of {total_bytes}, {bytes_per_sec}");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    move |Moved { bytes, of }| {
        bar.set_length(of);
        bar.inc(bytes);
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        let message = printable(&error.to_string());
        match error {
            Error::Refused(_) => Failure::BadInput(message),
            Error::Conflict { name, latest, .. } => Failure::Unfinished(format!(
                "someone else has pushed: {message}\n`fewest compare {name} DIR` shows how they differ, \
                 and --after {} pushes them all the same",
                latest.number
            )),
            Error::Io(_) => Failure::Unfinished(message),
        }
    }
}
