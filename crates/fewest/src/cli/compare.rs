//! `fewest compare`.

use std::path::PathBuf;

use fewest::run::{Change, Compare, Results, Test, compare};

use super::outcome::{Failure, Verdict};
use super::remote;
use super::testing::{CriteriaFlags, ReportFlags, platform_warning};
use super::wording::counted;

#[derive(clap::Args)]
pub struct Arguments {
    /// The results that count as right: a folder or a URL
    #[arg(value_name = "OLD")]
    old: PathBuf,
    /// The results to judge
    #[arg(value_name = "NEW")]
    new: PathBuf,
    #[command(flatten)]
    criteria: CriteriaFlags,
    #[command(flatten)]
    report: ReportFlags,
}

pub fn run(arguments: &Arguments) -> Result<Verdict, Failure> {
    let (old, new) = (remote::open(&arguments.old)?, remote::open(&arguments.new)?);
    let (old_name, new_name) = (arguments.old.display(), arguments.new.display());
    let (comparison, changes) = criteria(&arguments.criteria, &old, &new)?;
    let mut printer = arguments.report.open()?;
    printer.folders.results = Some(arguments.new.clone());
    printer.folders.reference = Some((arguments.old.clone(), arguments.criteria.are_about_outputs()));

    let lost = old.suite()?.iter().filter(|test| new.runs(test.id()) == 0).count();
    printer.folders.lost = lost;
    let (tests, added): (Vec<_>, Vec<_>) = new.suite()?.into_iter().partition(|test| old.runs(test.id()) > 0);
    if tests.is_empty() {
        let cure = format!("`fewest run --baseline {old_name}` runs the same tests again");
        return Err(Failure::BadInput(format!("{old_name} and {new_name} have no test in common; {cure}")));
    }
    let mut warnings = Vec::from_iter(platform_warning(&old, &new.manifest().platform));
    for (count, has, lacks) in [(lost, &old_name, &new_name), (added.len(), &new_name, &old_name)] {
        let tests = counted(count as u64, "test");
        warnings.extend((count > 0).then(|| format!("not compared: {tests} of {has} that {lacks} does not have")));
    }

    let mut report = compare(old, &new, &tests, &*comparison)?;
    (report.warnings, report.changes) = (warnings, changes);
    report.doubt_equal_failures();
    let hint = format!("`fewest shrink {new_name} --model MODEL --against PROGRAM` finds the causes");
    let verdict = printer.print(&report, &new_name.to_string(), &hint)?;
    Ok(if lost > 0 { Verdict::Findings } else { verdict })
}

/// How the tests compare, and how the targets differ apart from those.
fn criteria(flags: &CriteriaFlags, old: &Results, new: &Results) -> Result<(Box<dyn Compare>, Vec<Change>), Failure> {
    #[cfg(feature = "audio")]
    if let Some((tolerance, changes)) = super::audio::compare::of_folders(flags, old, new)? {
        return Ok((Box::new(tolerance), changes));
    }
    Ok((Box::new(flags.comparison(new.manifest().criteria.clone(), Some(old))?), Vec::new()))
}
