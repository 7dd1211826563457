//! The combinations that the tests of a generated suite hold.

use fewest_model::{Block, Diagnostic, Space, SuiteFile};
use fewest_rank::Matrix;
use foldhash::{HashMap, HashMapExt};
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Deserialize;

use super::{Covered, Elements};
use crate::{Names, number_of};

/// The most that the number of tests times the number of sets of parameters may be.
const MOST_CELLS: f64 = 150e6;

#[derive(Deserialize)]
pub(crate) struct JsonTest {
    pub id: String,
    pub values: IndexMap<String, serde_json::Value>,
}

/// A test's value for each parameter, and the parameter whose negative value masks the others.
struct Test {
    values: Vec<Option<usize>>,
    negative: Option<usize>,
}

/// Counts what `fewest cover` counts: an invalid test covers nothing.
pub(crate) fn of_model(space: &Space, file: &SuiteFile, strength: usize) -> Result<Covered, Diagnostic> {
    let mut rows = file.suite.rows();
    file.strays.iter().for_each(|stray| rows[stray.test].clear());
    let report = fewest_verify::cover(space, &rows, 1, 0).map_err(|error| Diagnostic::error(error.to_string()))?;
    report.invalid.iter().for_each(|invalid| rows[invalid.row] = vec![None; space.parameters.len()]);
    let tests = rows.iter().map(|row| {
        let values = row.iter().map(|cell| cell.map(usize::from)).collect_vec();
        let mut cells = values.iter().zip(&space.parameters);
        let negative =
            cells.position(|(value, parameter)| value.is_some_and(|value| parameter.choices[value].is_negative));
        Test { values, negative }
    });
    covered(file.suite.ids(space).into_iter().collect(), &tests.collect_vec(), &space.blocks(strength))
}

/// Without its model, a suite covers the combinations of all its columns.
pub(crate) fn of_json(tests: &[JsonTest], strength: usize) -> Result<Covered, Diagnostic> {
    if let Some(twice) = tests.iter().map(|test| &test.id).duplicates().next() {
        return Err(Diagnostic::error(format!("two tests have the id `{twice}`")));
    }
    let (parameters, mut values) =
        (tests.iter().flat_map(|test| test.values.keys()).unique().collect_vec(), Names::default());
    let rows = tests.iter().map(|test| {
        let value = |name: &&String| Some(number_of(&mut values, &test.values.get(*name)?.to_string()));
        Test { values: parameters.iter().map(value).collect(), negative: None }
    });
    let all = Block {
        parameters: (0..parameters.len()).collect(),
        strength: strength.min(parameters.len()),
        quotas: Vec::new(),
    };
    covered(tests.iter().map(|test| test.id.clone()).collect(), &rows.collect_vec(), &[all])
}

fn covered(names: Names, tests: &[Test], blocks: &[Block]) -> Result<Covered, Diagnostic> {
    let sets_in = |block: &Block| {
        (0..block.strength).map(|at| (block.parameters.len() - at) as f64 / (at + 1) as f64).product::<f64>()
    };
    let cells = blocks.iter().map(sets_in).sum::<f64>() * tests.len() as f64;
    if cells > MOST_CELLS {
        let error =
            Diagnostic::error(format!("the tests hold {cells:.1e} combinations, and the limit is {MOST_CELLS:.1e}"));
        return Err(
            error.with_help("use a lower strength with -t; `fewest gen` writes its suites best first at any size")
        );
    }
    let (mut rows, mut columns) = (vec![Vec::new(); tests.len()], 0);
    let mut seen = HashMap::new();
    for (index, block) in blocks.iter().enumerate() {
        let is_own =
            |set: &Vec<usize>| block.contains(set) && !blocks[..index].iter().any(|earlier| earlier.contains(set));
        for set in block.parameters.iter().copied().combinations(block.strength).filter(is_own) {
            seen.clear();
            for (test, row) in
                tests.iter().zip(&mut rows).filter(|(test, _)| test.negative.is_none_or(|at| set.contains(&at)))
            {
                // Six values of 21 bits fit; more are mixed in.
                let key = set.iter().try_fold(0_u128, |key, &at| Some(key.rotate_left(21) ^ test.values[at]? as u128));
                let next = columns + seen.len() as u32;
                row.extend(key.map(|key| *seen.entry(key).or_insert(next)));
            }
            columns += seen.len() as u32;
        }
    }
    Ok(Covered { tests: names, matrix: Matrix::of_rows(rows), elements: Elements::Combinations })
}
