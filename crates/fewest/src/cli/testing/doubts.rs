//! What would make a run's outcomes meaningless, and what should make the user doubt them.

use fewest::run::process::Limits;
use fewest::run::{Baseline, End, Execution, Identity, Manifest, Outcome, Report, Results, Test};
use itertools::Itertools;

use crate::cli::outcome::Failure;
use crate::cli::wording::counted;

/// For a baseline that is the only reference.
pub fn refuse_strange_baseline<T: Test>(baseline: Option<&Baseline>, tests: &[T]) -> Result<(), Failure> {
    let is_strange =
        |baseline: &&Baseline| !tests.is_empty() && tests.iter().all(|test| baseline.id_of(test).is_none());
    let Some(baseline) = baseline.filter(is_strange) else { return Ok(()) };
    let (name, cure) = (baseline.results.name(), "record a baseline of these tests with -o");
    Err(Failure::BadInput(format!("{name} holds none of the tests, so nothing would be compared; {cure}")))
}

/// Results of another program would make every test look flaky, and those of another oracle would hide its failures.
pub fn refuse_other_target(earlier: &Results, now: &Manifest) -> Result<(), Failure> {
    let (then, name) = (earlier.manifest(), earlier.name());
    let changes = then.target.changes(&now.target).join(", ");
    if !changes.is_empty() {
        let cure = "give the same --program or command as that run had";
        return Err(Failure::BadInput(format!("{name} holds results of another {changes}; {cure}")));
    }
    if then.has_reference && !now.has_reference {
        let cure = "name it with --against or --baseline, as no command is ever taken from a folder";
        return Err(Failure::BadInput(format!("the run in {name} had a reference; {cure}")));
    }
    Ok(())
}

/// A limit that is too low looks like a fault of the target.
pub fn limits_met<T>(report: &Report<T>, limits: &Limits) -> Vec<String> {
    let time = format!("tests were ended after {}, which --timeout changes", humantime::format_duration(limits.time));
    let output = format!("tests were ended after {} MiB of output, which --max-output changes", limits.output >> 20);
    let ends = [(End::Timeout, time), (End::Flood, output)].map(|(end, text)| (Execution::ended(end).mishap(), text));
    let is_met =
        |(outcome, _): &(Option<Outcome>, _)| report.verdicts.iter().any(|own| Some(&own.outcome) == outcome.as_ref());
    ends.into_iter().filter(is_met).map(|met| met.1).collect()
}

/// The suite is judged by the baseline and trials by the reference, so the two should agree.
pub fn other_maker(baseline: &Results, reference: &Identity) -> Option<String> {
    let is_other = baseline.manifest().target.changes(reference).any(|name| name == "program");
    is_other.then(|| format!("the program of --against is not the one that made {}", baseline.name()))
}

pub fn unrecorded<T: Test>(baseline: &Baseline, tests: &[T]) -> Option<String> {
    let count = tests.iter().filter(|&test| baseline.id_of(test).is_none()).count() as u64;
    let cure = "`fewest accept` records them, or `fewest push` for a shared baseline";
    (count > 0).then(|| {
        format!("the baseline lacks {}, so only exit codes were checked there; {cure}", counted(count, "test"))
    })
}

/// A warning, if `results` come from another kind of machine than `platform`.
pub fn platform_warning(results: &Results, platform: &str) -> Option<String> {
    let theirs = &results.manifest().platform;
    (theirs != platform).then(|| format!("{} was recorded on {theirs}, not on {platform}", results.name()))
}
