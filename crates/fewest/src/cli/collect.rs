//! `fewest collect`.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use fewest::records::collect::{CollectError, Project};
use itertools::Itertools;

use super::destination::Destination;
use super::flags::values::count;
use super::outcome::{Failure, Verdict};
use super::wording::{counted, some_of};
use super::{resources, terminal};

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder for coverage.lcov and junit.xml [default: target/fewest]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// The most profiles to convert at once [default: all cores]
    #[arg(short, long, value_name = "N", value_parser = count::<NonZeroUsize>)]
    jobs: Option<NonZeroUsize>,
    /// Further arguments for `cargo nextest run`, such as --workspace
    #[arg(last = true, value_name = "NEXTEST_ARGUMENTS")]
    nextest: Vec<OsString>,
}

impl From<CollectError> for Failure {
    fn from(error: CollectError) -> Failure {
        match error {
            CollectError::NoProject(message) => Failure::BadInput(message),
            CollectError::Unfinished(message) => Failure::Unfinished(message),
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<Verdict, Failure> {
    let project = Project::find()?;
    let folder = arguments.output.clone().unwrap_or_else(|| project.target.join("fewest"));
    std::fs::create_dir_all(&folder)
        .map_err(|error| Failure::Unfinished(format!("cannot make {}: {error}", folder.display())))?;
    let [lcov, junit] = ["coverage.lcov", "junit.xml"].map(|name| Destination::open(Some(&folder.join(name))));
    let (lcov, junit) = (lcov?, junit?);
    let program =
        super::program::path().map_err(|error| Failure::Unfinished(format!("cannot find this program: {error}")))?;

    let collected = project.collect(&program, &arguments.nextest, resources::threads(arguments.jobs))?;
    lcov.write(collected.lcov.as_bytes())?;
    junit.write(&collected.junit)?;
    if !collected.without_profile.is_empty() {
        let names = some_of(&collected.without_profile.iter().map(String::as_str).collect_vec());
        terminal::say(&format!(
            "warning: no coverage was written by {names}; a test that is killed or aborts writes none"
        ));
    }
    if collected.has_uncommitted_changes {
        terminal::say("warning: there are uncommitted changes; while they last, add `--recorded-at now` to `--diff`");
    }
    let failures = if collected.has_failures { ", of which some failed" } else { "" };
    let tests = counted(collected.tests as u64, "test");
    terminal::say(&format!("recorded {tests}{failures}; order them with `fewest order {}`", folder.display()));
    Ok(if collected.has_failures { Verdict::Findings } else { Verdict::AllIsWell })
}
