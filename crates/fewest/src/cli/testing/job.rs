//! Takes tests of any kind of model through targets, oracle, results folder and report.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use fewest::model::{Criteria, Part, SuiteFormat};
use fewest::run::process::Limits;
use fewest::run::{
    Baseline, Files, Identity, Journal, Manifest, Oracle, Outcome, Reference, Report, Results, Runner, Target, Test,
    process,
};
use itertools::Itertools;

use super::command::{CommandFlags, Setup};
use super::doubts::{limits_met, other_maker, refuse_other_target, refuse_strange_baseline, unrecorded};
use super::progress::Progress;
use super::share::ShardFlags;
use super::{CriteriaFlags, ReportFlags, platform_warning};
use crate::cli::flags::values::count;
use crate::cli::outcome::{Failure, Verdict};
use crate::cli::{remote, resources, terminal};

#[derive(clap::Args)]
#[command(next_help_heading = "The job")]
pub struct JobFlags {
    /// Record the results in this new folder, or resume the run that it holds
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// Compare with the results in this folder or shared baseline, and run its suite
    #[arg(long, value_name = "DIR|URL")]
    pub baseline: Option<PathBuf>,
    #[command(flatten)]
    pub share: ShardFlags,
    /// The most tests at once [default: all cores]
    #[arg(short, long, value_name = "N", value_parser = count::<NonZeroUsize>)]
    jobs: Option<NonZeroUsize>,
    /// The most runs after the suite's, to find causes [default: 2,000 more than it has tests]
    #[arg(long, value_name = "N")]
    max_trials: Option<usize>,
    /// Run each test once, and look for no causes
    #[arg(long, conflicts_with = "max_trials")]
    no_shrink: bool,
    #[command(flatten)]
    pub report: ReportFlags,
    #[command(flatten)]
    pub criteria: CriteriaFlags,
    #[command(flatten)]
    pub command: CommandFlags,
}

/// Tests that are ready to run.
pub struct Job<'a, T> {
    /// What JUnit calls the suite.
    pub name: String,
    pub setup: Setup,
    pub tests: &'a [T],
    /// The tests in the JSON of `gen`. Only `-o` needs them.
    pub listing: Vec<u8>,
    /// The hash of the model.
    pub model: Identity,
    /// The strength at which the tests cover the model, if they were made to.
    pub strength: Option<usize>,
    /// Judges where there is no reference.
    pub oracle: &'a dyn Oracle<T>,
    pub baseline: Option<Baseline>,
    /// Results of the same target, which spare running it again.
    pub earlier: Option<&'a Results>,
}

/// A [`Job`] with its target and its oracle.
pub struct Session<'t, 'a, T> {
    pub name: String,
    pub tests: &'t [T],
    pub listing: Vec<u8>,
    pub model: Identity,
    pub strength: Option<usize>,
    pub target: &'a dyn Target<T>,
    pub oracle: &'a dyn Oracle<T>,
    pub has_reference: bool,
    pub baseline: Option<&'a Baseline>,
    pub limits: &'a Limits,
    pub criteria: Criteria,
    pub earlier: Option<&'a Results>,
}

impl JobFlags {
    pub fn threads(&self) -> usize {
        resources::threads(self.jobs)
    }

    pub fn most_trials(&self, tests: usize) -> usize {
        if self.no_shrink || self.share.shard.is_some() {
            0
        } else {
            self.max_trials.unwrap_or(fewest::run::Inquiry::usual_trials(tests))
        }
    }

    /// The tests in the JSON of `gen`, if there is a folder to hold them.
    pub fn listing(&self, write: impl FnOnce(SuiteFormat) -> Result<Vec<u8>, Failure>) -> Result<Vec<u8>, Failure> {
        if self.output.is_some() { write(SuiteFormat::Json) } else { Ok(Vec::new()) }
    }

    /// The baseline, from its folder or its store.
    pub fn open_baseline(&self) -> Result<Option<Results>, Failure> {
        let baseline = self.baseline.as_deref().map(remote::open).transpose()?;
        baseline.as_ref().map(Results::refuse_shard).transpose()?;
        Ok(baseline)
    }

    /// Checks all that can be wrong, lets `work` make a report on the tests that are this machine's, and prints that.
    pub fn conduct<T: Test + Clone>(
        &self,
        mut job: Job<T>,
        work: impl for<'t> FnOnce(&mut Runner<T>, &'t [T]) -> io::Result<Report<'t, T>>,
    ) -> Result<Verdict, Failure> {
        refuse_strange_baseline(job.baseline.as_ref().filter(|_| self.command.against.is_none()), job.tests)?;
        let recorded = job.baseline.as_ref().map(|baseline| &baseline.results);
        let comparison = self.criteria.comparison(job.setup.recipe.criteria.clone(), recorded)?;
        let has_reference = job.baseline.is_some() || self.command.against.is_some();
        let files = &comparison.criteria().files;
        if !files.is_empty() && !job.setup.parts().contains(&Part::Scratch) {
            let cure = format!("have the command write it to {{scratch}}/{}", files[0]);
            return Err(Failure::BadInput(format!(
                "tests run side by side, so each needs its own `{}`; {cure}",
                files[0]
            )));
        }
        if !files.is_empty() || !has_reference && self.output.is_none() {
            job.setup.surroundings.files = Files::Named(files.clone());
        }
        let (target, against) = self.command.targets(&job.setup, job.tests)?;
        let against = against.as_ref().map(|against| against as &dyn Target<T>);
        let reference = Reference { baseline: job.baseline.as_ref(), target: against, comparison: &comparison };
        let oracle = if has_reference { &reference } else { job.oracle };

        let limits = &job.setup.surroundings.limits;
        let session = Session {
            name: job.name,
            tests: job.tests,
            listing: job.listing,
            model: job.model,
            strength: job.strength,
            target: &target,
            oracle,
            has_reference,
            baseline: job.baseline.as_ref(),
            limits,
            criteria: comparison.criteria().clone(),
            earlier: job.earlier,
        };
        self.carry_out(session, |runner, tests| {
            if T::IS_ROW && target.takes_json() {
                terminal::say(
                    "the command has no {name} in it, so each test's values go to its standard input as JSON",
                );
            }

            stop_on_signals(&limits.stop)?;
            let _custody = process::take_custody();
            let mut report = work(runner, tests)?;
            if has_reference {
                report.doubt_equal_failures();
            } else if self.output.is_none() && self.criteria.are_about_outputs() {
                let warning = "outputs were compared with nothing, as that takes --against or --baseline";
                report.warnings.push(warning.to_owned());
            }
            if let Some(baseline) = &job.baseline {
                report.warnings.extend(platform_warning(&baseline.results, &platform()));
                report.warnings.extend(against.and_then(|against| other_maker(&baseline.results, &against.identity())));
                report.warnings.extend(against.is_none().then(|| unrecorded(baseline, job.tests)).flatten());
            }
            Ok(report)
        })
    }

    /// The part of [`JobFlags::conduct`] that is the same for any target.
    pub fn carry_out<T: Test + Clone>(
        &self,
        mut job: Session<T>,
        work: impl for<'t> FnOnce(&mut Runner<T>, &'t [T]) -> io::Result<Report<'t, T>>,
    ) -> Result<Verdict, Failure> {
        let Session { target, oracle, has_reference, limits, .. } = job;
        let files = &job.criteria.files;
        if job.tests.is_empty() {
            return Err(Failure::BadInput("the suite has no tests".to_owned()));
        }
        let suite = job.model.clone().with("suite", job.tests.iter().map(Test::id).join(" "));
        let manifest = Manifest {
            platform: platform(),
            job: suite.with("limits", format!("{:?}", (limits.time, limits.output, files))),
            target: target.identity(),
            oracle: oracle.identity(),
            has_reference,
            strength: job.strength,
            criteria: job.criteria.clone(),
            shard: self.share.shard,
        };
        job.earlier.map(|earlier| refuse_other_target(earlier, &manifest)).transpose()?;
        let listing = std::mem::take(&mut job.listing);
        let tests = self.share.own_tests(job.tests, job.baseline)?;
        let begin = |path| match manifest.shard {
            Some(_) => Journal::begin_shard(path, &manifest, &listing, &tests),
            None => Journal::begin(path, &manifest, &listing),
        };
        let journal = self.output.as_deref().map(begin).transpose()?;
        drop(listing);
        let forebears = job.earlier.into_iter().chain(job.baseline.map(|baseline| &baseline.results));
        forebears.cartesian_product(&journal).try_for_each(|(forebear, journal)| journal.descend_from(forebear))?;
        let mut printer = self.report.open()?;
        (printer.folders.results, printer.folders.shard) = (self.output.clone(), manifest.shard);

        let progress = Progress::new(tests.len());
        let hear = |outcome: &Outcome| progress.hear(outcome);
        let mut runner = Runner::new(target, oracle);
        (runner.jobs, runner.progress) = (self.threads(), &hear);
        (runner.journal, runner.earlier) = (journal.as_ref(), job.earlier);
        runner.expect_files(files);
        let report = work(&mut runner, &tests);
        drop(runner);
        drop(progress);
        let mut report = report.map_err(|error| self.unfinished(&error.to_string()))?;

        report.warnings.extend(limits_met(&report, limits));
        let hint = match has_reference && self.command.against.is_none() {
            _ if manifest.shard.is_some() => "`fewest merge` and then `fewest shrink` find the causes",
            true => "with --against and the program that made the baseline, they can be shrunk to causes",
            false => "that takes more trials than were run",
        };
        let verdict = printer.print(&report, &job.name, hint)?;
        if report.was_interrupted {
            return Err(self.unfinished("interrupted"));
        }
        if let Some(first) = report.verdicts.iter().find(|own| matches!(own.outcome, Outcome::CouldNotStart(_))) {
            return Err(self.unfinished(&format!("a test {}", first.outcome)));
        }
        let stored = journal.map(|journal| journal.finish(|out| report.write_json(out, false))).transpose();
        stored.map(|_| verdict).map_err(|error| self.unfinished(&error.to_string()))
    }

    fn unfinished(&self, why: &str) -> Failure {
        let kept =
            |path: &PathBuf| format!("; {} keeps the finished tests, and the same command resumes", path.display());
        Failure::Unfinished(why.to_owned() + &self.output.as_ref().map(kept).unwrap_or_default())
    }
}

pub fn platform() -> String {
    format!("{}-{}", std::env::consts::OS, std::env::consts::ARCH)
}

/// Tests have process groups of their own, so a signal to ours would leave them running.
pub fn stop_on_signals(stop: &Arc<AtomicBool>) -> io::Result<()> {
    let mut signals = vec![signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM];
    // Under `nohup` there is no terminal, and a hang-up must stay ignored.
    #[cfg(unix)]
    signals.extend(io::stderr().is_terminal().then_some(signal_hook::consts::SIGHUP));
    signals.into_iter().try_for_each(|signal| signal_hook::flag::register(signal, stop.clone()).map(drop))
}
