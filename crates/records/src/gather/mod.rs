//! Joins all inputs into the evidence for one list of tests.

mod choose;
mod known;
mod reader;
mod roster;

use std::path::PathBuf;

use fewest_model::{Diagnostic, Space, SuiteFile};
use fewest_rank::{Build, Evidence, Explained, Level, Replay, Score, Technique};
pub use known::Known;
pub use reader::{gather, is_model};

/// Where the evidence comes from.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// Files and folders of any kind that is read: coverage, past runs, tables of numbers, a suite and its model.
    pub inputs: Vec<PathBuf>,
    /// Past runs, oldest first.
    pub history: Vec<PathBuf>,
    /// Tables of numbers for tests, elements or faults.
    pub data: Vec<PathBuf>,
    /// Today's tests. Those that no input knows are new, and all others that the inputs know are deleted.
    pub tests: Option<PathBuf>,
    /// The faults that each test reveals: a matrix, or the results of a run, in which each failure is one fault.
    pub faults: Option<PathBuf>,
    /// The change: a file, or a revision or range of the repository in the current folder.
    pub diff: Option<String>,
    /// What coverage was recorded on, if not the old side of `diff`: a revision, `now`, or a diff from there to that side.
    pub recorded_at: Option<String>,
    /// The model of a generated suite among the inputs.
    pub model: Option<PathBuf>,
    /// How many parameters a generated suite's combinations join; the model's own number, or 2, unless told.
    pub strength: Option<usize>,
    /// The kind of element; lines and branches together unless told.
    pub level: Option<Level>,
    /// What counts as a pair in a suite that was measured for MC/DC; its own criterion unless told.
    pub criterion: Option<fewest_mcdc::Criterion>,
    /// Chooses the input `random`.
    pub seed: u64,
}

/// A suite, and all that is known of it.
#[derive(Debug)]
pub struct Gathered {
    /// The tests in input order. Everything else refers to a test by its place here.
    pub names: Vec<String>,
    /// What techniques rank by.
    pub evidence: Evidence,
    /// Whether the coverage is of code, so that [`Sources::level`] matters.
    pub has_levels: bool,
    /// Whether the coverage is of combinations of values, so that [`Sources::strength`] matters.
    pub has_strength: bool,
    /// Whether a list gave the tests and their input order.
    pub has_list: bool,
    /// Whether each test is on today's list and in no other input.
    pub is_new: Vec<bool>,
    /// How many tests of the inputs are not on today's list.
    pub deleted: usize,
    /// The changed files of which coverage knows nothing.
    pub unseen_files: Vec<String>,
    /// The files with changed code that no test is known to run.
    pub unreached_files: Vec<String>,
    /// What else the user should know.
    pub warnings: Vec<Diagnostic>,
    /// A generated suite with its model.
    pub suite: Option<(Space, SuiteFile)>,
    /// A suite that holds its own decisions, or was read with a file of formulas.
    pub paired: Option<crate::Paired>,
    /// The past builds, oldest first. They hold only tests that are in `names`.
    pub builds: Vec<Build>,
    /// How long each test took in the run that gave the faults, if a run did.
    pub durations: Option<Vec<f64>>,
    /// The evidence without what the builds add, if there are any.
    timeless: Option<Evidence>,
}

impl Gathered {
    /// Every test once: the new ones, and then the others as the technique orders them.
    pub fn order(&self, technique: &Technique) -> Result<Vec<usize>, Diagnostic> {
        let mut order = fewest_rank::order(technique, &self.evidence)?;
        order.sort_by_key(|&test| !self.is_new[test]);
        Ok(order)
    }

    /// The same for some of the tests, as if there were no others.
    pub fn order_of(&self, tests: &[usize], technique: &Technique) -> Result<Vec<usize>, Diagnostic> {
        let mut order = fewest_rank::order(technique, &self.evidence.of_tests(tests))?;
        order.iter_mut().for_each(|place| *place = tests[*place]);
        order.sort_by_key(|&test| !self.is_new[test]);
        Ok(order)
    }

    /// [`Gathered::order`], with the reason for each place.
    pub fn explain(&self, technique: &Technique) -> Result<Vec<Explained>, Diagnostic> {
        let mut order = fewest_rank::explain(technique, &self.evidence)?;
        order.sort_by_key(|own| !self.is_new[own.test]);
        for own in order.iter_mut().take_while(|own| self.is_new[own.test]) {
            own.why = "is new: no coverage or past run has it".to_owned();
        }
        Ok(order)
    }

    /// Each test's expected duration, if any is known.
    pub fn costs(&self) -> Option<&[f64]> {
        self.evidence.per_test("cost")
    }

    /// For each technique, its score on each past build with a failure. See [`fewest_rank::replay`].
    pub fn replay(&self, techniques: &[Technique], options: &Replay) -> Result<Vec<Vec<Score>>, Diagnostic> {
        let known = |tests: &[usize]| self.timeless.as_ref().unwrap_or(&self.evidence).of_tests(tests);
        fewest_rank::replay(&self.builds, techniques, options, known)
    }
}
