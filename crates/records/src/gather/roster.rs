//! Which tests there are, and what each input calls them.

use std::path::Path;

use fewest_model::Diagnostic;
use fewest_rank::Matrix;
use itertools::Itertools;

use crate::coverage::{Covered, Elements, matrix};
use crate::history::History;
use crate::input::{Input, Kind, files_of};
use crate::{Names, names, number_of};

/// The number of a past test that is no longer on the list.
const GONE: usize = usize::MAX;

pub(super) struct Roster {
    pub tests: Names,
    /// Each test's row of coverage.
    pub rows: Vec<Option<usize>>,
    pub is_new: Vec<bool>,
    /// The test for each name of the history.
    pub of_history: Vec<usize>,
    /// If there is a list, how many known tests are not on it.
    pub deleted: Option<usize>,
}

impl Roster {
    /// Today's list if there is one, and else every test that any input knows.
    pub fn new(
        list: Option<(String, Names)>,
        covering: Names,
        past: &Names,
        described: Names,
    ) -> Result<Roster, Diagnostic> {
        let past_in_coverage = names::same_or_enclosing(past, &covering);
        check_match(&past_in_coverage, past, &covering)?;
        let Some((name, tests)) = list else {
            let (rows, mut tests) = ((0..covering.len()).map(Some).collect(), covering);
            let of_history =
                past.iter().zip(past_in_coverage).map(|(name, row)| row.unwrap_or_else(|| number_of(&mut tests, name)));
            let of_history = of_history.collect();
            if tests.is_empty() {
                tests = described;
            }
            return Ok(Roster { tests, rows, is_new: Vec::new(), of_history, deleted: None });
        };

        let rows = names::same_or_enclosing(&tests, &covering);
        let of_history = names::same_or_enclosing(past, &tests);
        let mut is_new = rows.iter().map(Option::is_none).collect_vec();
        of_history.iter().chain(&names::same(&described, &tests)).flatten().for_each(|&test| is_new[test] = false);
        match covering.first().or(past.first()).or(described.first()) {
            None => is_new.fill(false),
            Some(known) if !is_new.contains(&false) => {
                let error = Diagnostic::error(format!(
                    "no test of {name} is in the other inputs: it has `{}`, and they have `{known}`",
                    tests[0]
                ));
                return Err(error
                    .with_help("list the tests with `pytest --collect-only -q`, `cargo nextest list` or `ctest -N`"));
            }
            Some(_) => {}
        }
        let only_past = of_history.iter().zip(past_in_coverage).filter(|(test, row)| test.is_none() && row.is_none());
        let deleted = covering.len() - rows.iter().flatten().unique().count() + only_past.count();
        let of_history = of_history.into_iter().map(|test| test.unwrap_or(GONE)).collect();
        Ok(Roster { tests, rows, is_new, of_history, deleted: Some(deleted) })
    }
}

/// Tests come and go, but if most of each side are unknown to the other, the two do not name them alike.
fn check_match(found: &[Option<usize>], past: &Names, covering: &Names) -> Result<(), Diagnostic> {
    let rows: foldhash::HashSet<_> = found.iter().flatten().collect();
    if 2 * rows.len() >= covering.len() || 2 * found.iter().flatten().count() >= past.len() {
        return Ok(());
    }
    let own = (0..covering.len()).find(|row| !rows.contains(row)).map_or("", |row| &covering[row]);
    let other = found.iter().position(Option::is_none).map_or("", |at| &past[at]);
    let message = format!(
        "the coverage and the past runs do not name the same tests ({} of {} match): the coverage has `{own}`, and the runs have `{other}`",
        rows.len(),
        covering.len()
    );
    Err(Diagnostic::error(message).with_help(
        "record both in one run, as `pytest --cov --cov-context=test --junitxml=junit.xml` and `fewest collect` do, \
         or give each test's coverage the name that JUnit has for it",
    ))
}

/// The matrix with the given row for each test, or with zeros.
pub(super) fn rearranged(matrix: Matrix, rows: &[Option<usize>]) -> Matrix {
    if rows.iter().copied().eq((0..matrix.rows()).map(Some)) {
        return matrix;
    }
    let mut rearranged = Matrix::new(0, matrix.columns());
    rows.iter().for_each(|row| rearranged.push(row.map_or(&[][..], |row| matrix.runs(row)).iter().cloned()));
    rearranged
}

/// The faults that each test reveals.
pub(super) struct Faults {
    name: String,
    pub covered: Covered,
    /// For each row, if the faults are the failures of a run.
    pub durations: Option<Vec<f64>>,
}

impl Faults {
    pub fn read(path: &Path) -> Result<Faults, Diagnostic> {
        let (name, mut rows, mut history) = (path.display().to_string(), matrix::Rows::default(), History::default());
        for file in files_of(path)? {
            let input = Input::read(&file)?;
            match input.kind() {
                Ok(kind @ (Kind::Junit | Kind::History)) => history.read(&input, kind)?,
                _ if path.is_dir() => {}
                kind => kind.and_then(|_| rows.read(&input))?,
            }
        }
        if history.tests.is_empty() {
            return Ok(Faults { name, covered: rows.finish(), durations: None });
        }
        let tests = history.tests.clone();
        let [build] = &history.builds(&(0..tests.len()).collect_vec())[..] else {
            return Err(
                Diagnostic::error(format!("{name} holds several builds")).with_help("replay them with --history")
            );
        };
        let (mut faults, mut durations) = (vec![None; tests.len()], vec![0.0; tests.len()]);
        build.iter().filter(|own| own.failed).zip(0..).for_each(|(own, fault)| faults[own.test] = Some(fault));
        build.iter().for_each(|own| durations[own.test] = own.duration.unwrap_or(0.0));
        let covered = Covered { tests, matrix: Matrix::of_rows(faults), elements: Elements::Numbered(Vec::new()) };
        Ok(Faults { name, covered, durations: durations.iter().any(|&own| own > 0.0).then_some(durations) })
    }

    /// Each test's row. Tests that only the faults know are added, unless there is a list.
    pub fn rows_for(&self, tests: &mut Names, has_list: bool) -> Result<Vec<Option<usize>>, Diagnostic> {
        let own = &self.covered.tests;
        let mut rows = names::same(tests, own);
        if let (Some(test), Some(other), 0) = (tests.first(), own.first(), rows.iter().flatten().count()) {
            let message =
                format!("{} has none of the tests: it has `{other}`, and the other inputs have `{test}`", self.name);
            return Err(Diagnostic::error(message));
        }
        let known: foldhash::HashSet<usize> = rows.iter().flatten().copied().collect();
        for row in (0..own.len()).filter(|row| !has_list && !known.contains(row)) {
            tests.insert(own[row].clone());
            rows.push(Some(row));
        }
        Ok(rows)
    }
}
