//! All that a job found, whatever its kind of test.

mod json;
mod junit;

use std::io;

use itertools::Itertools;

use crate::{CommandLine, Effort, Named, Outcome, Runner, Suspect, Test, Verdict, suspects};

/// How often a failing test is repeated where no search for its cause would do so.
const REPEATS: usize = 2;

/// So many tests are repeated together. The runner must still know their outputs from the round before.
const REPEATED_AT_ONCE: usize = 64;

/// The findings about a suite.
#[derive(Debug)]
pub struct Report<'a, T> {
    /// The suite.
    pub tests: &'a [T],
    /// What each test came to.
    pub verdicts: Vec<Verdict>,
    /// The causes, smallest first.
    pub causes: Vec<NamedCause>,
    /// Guesses about the failing tests that no cause explains.
    pub suspects: Vec<Suspect>,
    /// The runs of the target, trials and recalled runs included.
    pub executions: usize,
    /// How many of them were taken from a folder.
    pub recalled: usize,
    /// What the runs after the suite's were for.
    pub effort: Effort,
    /// Whether the test with every default fails.
    pub default_fails: bool,
    /// If so, the values of the passing test that failures were shrunk toward, as far as they are no defaults.
    pub base: Option<Vec<Named>>,
    /// Whether the search for causes went on until nothing new turned up.
    pub is_complete: bool,
    /// Whether it was cut short by [`io::ErrorKind::Interrupted`] from the target.
    pub was_interrupted: bool,
    /// Reasons to doubt the outcomes.
    pub warnings: Vec<String>,
    /// Findings that belong to no test.
    pub changes: Vec<Change>,
    /// See [`Oracle::slight_failure`](crate::Oracle::slight_failure). No suspects are ranked for it.
    pub slight: Option<Outcome>,
    /// The folder with a plugin's WAV files, if any were written.
    pub sounds: Option<std::path::PathBuf>,
}

/// A way in which the target's interface is not the reference's.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Change {
    /// A word for what happened, such as `removed`.
    pub kind: String,
    /// The id of what it happened to.
    pub subject: String,
    /// A sentence about it.
    pub text: String,
}

/// A [`Cause`](crate::Cause) in the model's words, with what shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedCause {
    /// The values that are not defaults.
    pub values: Vec<Named>,
    /// For a decision table, the rules at fault: each a table and a number. `values` is then a test that shows it.
    pub rules: Vec<(String, usize)>,
    /// For those that are numbers of a long range, the least and the greatest that fail too.
    pub spans: Vec<[Named; 2]>,
    /// Defaults that were shown to be necessary too.
    pub needs: Vec<Named>,
    /// Other combinations with which the failure was seen to go away.
    pub unless: Vec<Vec<Named>>,
    /// The failure.
    pub outcome: Outcome,
    /// A few lines that show it.
    pub excerpt: String,
    /// The id of the smallest test that shows it.
    pub id: String,
    /// How to repeat that test.
    pub command: Option<CommandLine>,
    /// How to repeat it on the reference.
    pub reference_command: Option<CommandLine>,
    /// The tests of the suite that hold it and fail so, by index.
    pub tests: Vec<usize>,
    /// How many rows that hold it fail so, trials included.
    pub failing_rows: usize,
    /// How many rows that hold it pass all the same.
    pub passing_rows: usize,
    /// Whether it failed beside every other value that it can stand with, and never passed.
    pub holds_everywhere: bool,
}

/// "OS=Linux, Browser=Firefox".
pub fn spelled(values: &[Named]) -> String {
    values.iter().map(|named| format!("{}={}", named.name, named.text)).join(", ")
}

impl<'a, T: Test> Report<'a, T> {
    /// The report of `tests` that came to `verdicts`, with nothing explained.
    pub fn new(tests: &'a [T], verdicts: Vec<Verdict>) -> Report<'a, T> {
        Report {
            tests,
            verdicts,
            causes: Vec::new(),
            suspects: Vec::new(),
            executions: 0,
            recalled: 0,
            effort: Effort::default(),
            default_fails: false,
            base: None,
            is_complete: true,
            was_interrupted: false,
            warnings: Vec::new(),
            changes: Vec::new(),
            slight: None,
            sounds: None,
        }
    }

    /// How many tests did not pass.
    pub fn failed(&self) -> usize {
        self.verdicts.iter().filter(|verdict| verdict.outcome != Outcome::Pass).count()
    }

    /// How many tests came to each of [`Outcome::KINDS`].
    pub fn counts(&self) -> [(&'static str, usize); 7] {
        let count = |kind| self.verdicts.iter().filter(|verdict| verdict.outcome.kind() == kind).count();
        Outcome::KINDS.map(|kind| (kind, count(kind)))
    }

    /// For each test, the causes that explain it, by index.
    pub fn explanations(&self) -> Vec<Vec<usize>> {
        let mut explanations = vec![Vec::new(); self.tests.len()];
        for (at, cause) in self.causes.iter().enumerate() {
            cause.tests.iter().for_each(|&test| explanations[test].push(at));
        }
        explanations
    }

    /// Runs the failing tests again to see which are flaky, at most `most_runs` times in all.
    pub fn repeat_failures(&mut self, runner: &mut Runner<T>, most_runs: usize) -> io::Result<()>
    where
        T: Clone,
    {
        let failing = self.verdicts.iter().positions(|verdict| verdict.outcome.is_failure());
        for chunk in failing.take(most_runs / REPEATS).collect_vec().chunks(REPEATED_AT_ONCE) {
            for _ in 0..REPEATS {
                let open = chunk.iter().copied().filter(|&at| self.verdicts[at].outcome.is_failure()).collect_vec();
                let again = runner.run(&open.iter().map(|&at| self.tests[at].clone()).collect_vec())?;
                open.into_iter().zip(again).for_each(|(at, again)| self.verdicts[at].merge(&again));
            }
        }
        Ok(())
    }

    /// Ranks suspects for the failing tests that no cause explains.
    pub fn rank_suspects(&mut self) {
        let (mut failing, mut passing) = (Vec::new(), Vec::new());
        for ((test, verdict), causes) in self.tests.iter().zip(&self.verdicts).zip(self.explanations()) {
            let is_grave = verdict.outcome.is_failure() && Some(&verdict.outcome) != self.slight.as_ref();
            failing.extend((is_grave && causes.is_empty()).then_some(test));
            passing.extend((verdict.outcome == Outcome::Pass).then_some(test));
        }
        self.suspects = suspects(&failing, &passing);
    }

    /// Takes the runner's counts, and warns of output files that never were.
    pub fn take_stock(&mut self, runner: &Runner<T>) {
        (self.executions, self.recalled) = (runner.executions(), runner.recalled());
        let unwritten = |path| format!("no test wrote the file `{path}` in its scratch folder");
        self.warnings.extend(runner.unwritten_files().into_iter().map(unwritten));
    }

    /// Warns if tests passed only because the reference fails too.
    pub fn doubt_equal_failures(&mut self) {
        if self.failed() < self.tests.len() && !self.verdicts.iter().any(|verdict| verdict.has_exited_well) {
            let warning = "EVERY TEST EXITED WITH AN ERROR. Those that pass do so only because the reference fails in \
                           the same way, so check the command";
            self.warnings.push(warning.to_owned());
        }
    }
}
