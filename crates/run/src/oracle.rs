//! Decides what an execution comes to.

use std::collections::HashMap;
use std::io;

use crate::{CommandLine, Compare, Difference, End, Execution, Identity, Outcome, Results, Target, Test, excerpt};

/// An oracle's word on one execution.
#[derive(Clone, Debug)]
pub struct Judgement {
    /// What the execution comes to.
    pub outcome: Outcome,
    /// A few lines that show why, if it is no pass.
    pub excerpt: String,
    /// What it was compared with.
    pub reference: Option<Execution>,
}

/// Judges executions of tests of type `T`, on many threads at once.
pub trait Oracle<T>: Sync {
    /// All that its judgements depend on. Recorded ones stand while this stays the same.
    fn identity(&self) -> Identity;

    /// Judges one execution of `test`.
    fn judge(&self, test: &T, execution: &Execution) -> io::Result<Judgement>;

    /// Whether it has something to compare a test with that is not in the suite, as shrinking a difference needs.
    fn knows_every_test(&self) -> bool {
        true
    }

    /// The failure, if any, that comes and goes with too many values to have a tidy cause, as rounding does.
    ///
    /// It is not shrunk beside other failures, and otherwise only to one cause.
    fn slight_failure(&self) -> Option<Outcome> {
        None
    }

    /// A line for a shell that repeats the test on the reference, if there can be one.
    fn command_line(&self, _test: &T) -> Option<CommandLine> {
        None
    }

    /// How two executions of one test by one target disagree, which makes the test flaky.
    fn wavering(&self, _first: &Execution, _again: &Execution) -> io::Result<Option<Difference>> {
        Ok(None)
    }
}

impl Judgement {
    /// A judgement without excerpt or reference.
    pub fn of(outcome: Outcome) -> Judgement {
        Judgement { outcome, excerpt: String::new(), reference: None }
    }

    /// The judgement of an execution by its end alone: a pass if the exit code is 0.
    pub fn by_end(execution: &Execution) -> io::Result<Judgement> {
        if execution.end == End::Exit(0) {
            return Ok(Judgement::of(Outcome::Pass));
        }
        let outcome = execution.mishap().unwrap_or_else(|| Outcome::Fail(execution.end.to_string()));
        Ok(Judgement { excerpt: excerpt::last_words(execution)?, ..Judgement::of(outcome) })
    }
}

/// A test passes if its exit code is 0.
#[derive(Clone, Copy, Debug)]
pub struct ExitCode;

impl<T> Oracle<T> for ExitCode {
    fn identity(&self) -> Identity {
        Identity::default().with("oracle", "exit code")
    }

    fn judge(&self, _: &T, execution: &Execution) -> io::Result<Judgement> {
        Judgement::by_end(execution)
    }
}

/// Recorded results that tests are compared with.
pub struct Baseline {
    /// The results.
    pub results: Results,
    /// The recorded id of each test whose own is another, as the model has gained a parameter since.
    pub former_ids: HashMap<String, String>,
}

impl Baseline {
    /// The id that `test` has in the results, if they hold it.
    pub fn id_of<'a>(&'a self, test: &'a impl Test) -> Option<&'a str> {
        Some(self.former_ids.get(test.id()).map_or(test.id(), String::as_str)).filter(|id| self.results.runs(id) > 0)
    }
}

/// A test passes if it agrees with the baseline or, where that does not hold it, with a second target.
///
/// A test that neither can speak for is judged by its exit code. A crash or a time-out never passes.
pub struct Reference<'a, T> {
    /// Recorded results.
    pub baseline: Option<&'a Baseline>,
    /// A second target.
    pub target: Option<&'a dyn Target<T>>,
    /// What counts as a difference.
    pub comparison: &'a dyn Compare,
}

impl<T: Test> Reference<'_, T> {
    fn compare(&self, reference: Execution, execution: &Execution) -> io::Result<Judgement> {
        if let End::CouldNotStart(why) = &reference.end {
            return Ok(Judgement::of(Outcome::CouldNotStart(format!("the reference: {why}"))));
        }
        let (outcome, excerpt) = match self.comparison.difference(&reference, execution)? {
            Some(Difference { what, excerpt }) => (Outcome::Differ(what), excerpt),
            None => (Outcome::Pass, String::new()),
        };
        Ok(Judgement { outcome, excerpt, reference: Some(reference) })
    }
}

impl<T: Test> Oracle<T> for Reference<'_, T> {
    fn identity(&self) -> Identity {
        let theirs = self.target.iter().flat_map(|target| target.identity().0);
        let mut identity = Identity(theirs.map(|(name, hash)| (format!("reference's {name}"), hash)).collect());
        identity
            .0
            .extend(self.baseline.map(|baseline| ("baseline".to_owned(), baseline.results.fingerprint().to_string())));
        let kinds = [self.baseline.is_some(), self.target.is_some()];
        identity.with("oracle", kinds.map(u8::from)).with("comparison", self.comparison.description())
    }

    fn judge(&self, test: &T, execution: &Execution) -> io::Result<Judgement> {
        if execution.mishap().is_some() {
            return Judgement::by_end(execution);
        }
        let Some((results, id)) = self.baseline.and_then(|baseline| Some((&baseline.results, baseline.id_of(test)?)))
        else {
            return match self.target {
                Some(target) => self.compare(target.execute(test)?, execution),
                None => Judgement::by_end(execution),
            };
        };
        // A test that was flaky when it was recorded may agree with any of its runs.
        let mut judgement = self.compare(results.run(id, 0)?.execution, execution)?;
        for run in 1..results.runs(id) {
            if judgement.outcome != Outcome::Pass {
                let other = self.compare(results.run(id, run)?.execution, execution)?;
                judgement = if other.outcome == Outcome::Pass { other } else { judgement };
            }
        }
        Ok(judgement)
    }

    fn knows_every_test(&self) -> bool {
        self.target.is_some()
    }

    fn command_line(&self, test: &T) -> Option<CommandLine> {
        self.target?.command_line(test)
    }

    fn wavering(&self, first: &Execution, again: &Execution) -> io::Result<Option<Difference>> {
        self.comparison.difference(first, again)
    }
}
