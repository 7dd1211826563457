//! The page of a run that has just ended.

use std::path::PathBuf;

use fewest::report::{Page, Role, Run, Tests};
use fewest::run::{Report, Results, Test};

use super::unfinished;
use crate::cli::outcome::Failure;

/// Where the whole outputs of a job are, if anywhere, and what its report leaves out.
#[derive(Default)]
pub struct Folders {
    pub results: Option<PathBuf>,
    /// For `compare`: the older results, and whether flags add to the criteria.
    pub reference: Option<(PathBuf, bool)>,
    /// For `compare`: how many tests only the older results have.
    pub lost: usize,
    pub shard: Option<fewest::run::Shard>,
}

/// A page travels as a folder does, so its commands leave out environment values too.
pub fn page<T: Test>(report: &Report<T>, name: &str, folders: &Folders) -> Result<Page, Failure> {
    let mut json = Vec::new();
    report.write_json(&mut json, false)?;
    let mut tests = Tests::default();
    for test in report.tests {
        let at = tests.push();
        test.named().iter().for_each(|own| tests.set(at, Role::Input, &own.name, &own.text));
        tests.set(at, Role::Note, Tests::ID, test.id());
    }
    let open = |place: Option<&PathBuf>| place.map(|own| crate::cli::remote::open(own)).transpose();
    let results: Option<Results> = open(folders.results.as_ref())?;
    let reference = open(folders.reference.as_ref().map(|own| &own.0))?;
    let run = Run {
        report: &json,
        tests,
        seconds: report.verdicts.iter().map(|verdict| verdict.duration.as_secs_f32()).collect(),
        results: results.as_ref(),
        reference: reference.as_ref(),
        has_other_criteria: folders.reference.as_ref().is_some_and(|own| own.1),
        sounds: report.sounds.as_deref(),
        command: folders.reference.is_some().then_some("compare"),
        shard: folders.shard,
        lost: folders.lost,
    };
    Page::of_run(name, run).map_err(unfinished)
}
