//! The tests of `gen --keep` that have unlisted numbers, which a covering suite cannot hold as values.

use std::collections::HashSet;

use fewest::covering::{Budget, GenerateError, Generated, Kept, Options, Unwatched, generate};
use fewest::model::{PartialRow, Pick, Space, Suite};
use fewest::verify;
use itertools::Itertools;

use crate::cli::outcome::{Failure, bad_input, diagnosed};

/// Tests that are kept beside the covering suite.
pub struct SampledTests {
    /// Their places in the old suite, in ascending order.
    places: Vec<usize>,
    /// The tests, mended where they no longer fit.
    suite: Suite,
}

/// The limit on the suite's size leaves no room beside the tests that are to be kept.
pub struct NoRoom {
    /// How many those are.
    pub kept: usize,
    /// The limit.
    pub most: usize,
}

/// The rows without their results. Those follow from the inputs, so an outdated one must not make the inputs change.
pub fn inputs(suite: &Suite, space: &Space) -> Vec<PartialRow> {
    let mut rows = suite.rows();
    for result in space.parameters.iter().positions(|parameter| parameter.is_result) {
        rows.iter_mut().for_each(|row| row[result] = None);
    }
    rows
}

impl SampledTests {
    /// Those of the `old` suite.
    pub fn of(old: &Suite, space: &Space) -> Result<SampledTests, Failure> {
        let columns = 0..space.parameters.len();
        let has_numbers = |&test: &usize| columns.clone().any(|at| old.number(test, at).is_some());
        let places = (0..old.tests.len()).filter(has_numbers).collect_vec();
        let mut suite = part(old, &places);
        if !places.is_empty() {
            let report = verify::cover_suite(space, &suite, suite.rows(), 1, 0).map_err(bad_input)?;
            let invalid: HashSet<usize> = report.invalid.iter().map(|invalid| invalid.row).collect();
            let is_open = |test: usize, at: usize| suite.tests[test][at].is_none() && suite.number(test, at).is_none();
            let is_unfit = |test: &usize| invalid.contains(test) || columns.clone().any(|at| is_open(*test, at));
            let unfit = (0..places.len()).filter(is_unfit).collect_vec();
            if !unfit.is_empty() {
                mend(&mut suite, &unfit, space)?;
            }
        }
        Ok(SampledTests { places, suite })
    }

    /// How many they are.
    pub fn count(&self) -> usize {
        self.places.len()
    }

    /// Has the search keep the other tests of the `old` suite, and leave room for these.
    pub fn make_room(&self, old: &Suite, space: &Space, options: &mut Options) -> Result<(), NoRoom> {
        let rows = inputs(old, space).into_iter().enumerate();
        options.keep = rows.filter(|own| self.places.binary_search(&own.0).is_err()).map(|own| own.1).collect();
        match options.most_rows.as_mut().filter(|_| self.count() > 0) {
            Some(most) if *most <= old.tests.len() => return Err(NoRoom { kept: old.tests.len(), most: *most }),
            Some(most) => *most -= self.count(),
            None => {}
        }
        Ok(())
    }

    /// The whole new suite, in the spellings of the `old` one. What was `generated` gets these tests too.
    pub fn join(&self, old: &Suite, space: &Space, generated: &mut Generated) -> Suite {
        self.rejoin(generated);
        let places = generated.kept.iter().map(|kept| kept.row).collect_vec();
        let mut suite = Suite::after(space, &generated.rows, old, &places);
        self.restore(&mut suite, &generated.kept);
        suite
    }

    /// Puts the tests back in their places among the other kept ones. Their numbers are open cells.
    fn rejoin(&self, generated: &mut Generated) {
        let mut sampled = self.places.iter().zip(self.suite.rows()).peekable();
        let mut others = std::mem::take(&mut generated.rows).into_iter();
        let (mut places_of_sampled, mut places_of_others) = (Vec::new(), Vec::new());
        loop {
            if let Some((_, row)) = sampled.next_if(|own| *own.0 <= generated.rows.len() || others.len() == 0) {
                places_of_sampled.push(generated.rows.len());
                generated.rows.push(row);
            } else if let Some(row) = others.next() {
                places_of_others.push(generated.rows.len());
                generated.rows.push(row);
            } else {
                break;
            }
        }
        let mut kept = std::mem::take(&mut generated.kept).into_iter();
        let entry = |test: usize| match self.places.binary_search(&test) {
            Ok(at) => Some(Kept { row: places_of_sampled[at], changed: Vec::new() }),
            Err(_) => kept.next().map(|own| Kept { row: places_of_others[own.row], ..own }),
        };
        generated.kept = (0..).map_while(entry).collect();
    }

    /// Gives the rejoined tests their numbers.
    fn restore(&self, suite: &mut Suite, kept: &[Kept]) {
        suite.numbers = vec![vec![None; suite.tests.len()]; self.suite.numbers.len()];
        for (at, numbers) in suite.numbers.iter_mut().enumerate() {
            for (test, &place) in self.places.iter().enumerate() {
                numbers[kept[place].row] = self.suite.number(test, at).cloned();
            }
        }
    }
}

fn part(suite: &Suite, tests: &[usize]) -> Suite {
    let numbers = |at: usize| tests.iter().map(|&test| suite.number(test, at).cloned()).collect();
    Suite {
        tests: tests.iter().map(|&test| suite.tests[test].clone()).collect(),
        numbers: (0..tests.first().map_or(0, |&test| suite.tests[test].len())).map(numbers).collect(),
        own_columns: Vec::new(),
    }
}

/// Fills and repairs the `unfit` tests in a model that lists their numbers too.
fn mend(suite: &mut Suite, unfit: &[usize], space: &Space) -> Result<(), Failure> {
    let (mut wider, mut listed) = (space.clone(), part(suite, unfit));
    listed.list_numbers(&mut wider).map_err(diagnosed)?;
    let options = Options { strength: 1, budget: Budget::Fast, keep: inputs(&listed, &wider), ..Options::default() };
    let mended = match generate(&wider, &options, &Unwatched) {
        // The search for the whole suite names the constraints.
        Err(GenerateError::Contradiction) => return Ok(()),
        mended => mended.map_err(bad_input)?,
    };
    for (&test, kept) in unfit.iter().zip(&mended.kept) {
        for (at, level) in mended.rows[kept.row].iter().enumerate() {
            let choice = level.map(|level| &wider.parameters[at].choices[usize::from(level)]);
            let mut own = space.parameters[at].choices.iter().zip(0..);
            let level = own.find(|own| choice.is_some_and(|choice| choice.spellings == own.0.spellings));
            suite.tests[test][at] = level.map(|own| Pick { level: own.1, alias: 0 });
            suite.numbers[at][test] = choice.filter(|_| level.is_none()).map(|choice| choice.value.clone());
        }
    }
    Ok(())
}
