//! The generator's promises on small random models, against an oracle that lists every row.

use std::collections::{BTreeMap, BTreeSet};

use fewest_covering::{Budget, GenerateError, Generated, Method, Options, Unwatched, generate};
use fewest_model::{PartialRow, Space};
use fewest_testkit::{Combination, Oracle, random_rows, random_space};
use itertools::Itertools;

fn options(seed: u64) -> Options {
    let budget = if seed.is_multiple_of(8) { Budget::Effort(1) } else { Budget::Fast };
    Options { strength: 1 + seed as usize % 5 % 4, budget, seed, ..Options::default() }
}

/// Calls `check` on each model that has a valid row.
fn for_models(seeds: std::ops::Range<u64>, check: impl Fn(&Space, &Oracle, Options)) {
    for seed in seeds {
        let (space, options) = (random_space(seed), options(seed));
        let oracle = Oracle::new(&space, options.strength);
        if oracle.valid_rows.is_empty() {
            assert_eq!(generate(&space, &options, &Unwatched), Err(GenerateError::Contradiction), "seed {seed}");
        } else {
            check(&space, &oracle, options);
        }
    }
}

/// A suite whose rows are valid and whose counts are true.
fn honest_suite(space: &Space, oracle: &Oracle, options: &Options) -> Generated {
    let (suite, seed) = (generate(space, options, &Unwatched).unwrap(), options.seed);
    assert!(suite.rows.iter().all(|row| oracle.completions(row).next().is_some()), "seed {seed}");
    assert_eq!(suite.required, oracle.required().len() as u64, "seed {seed}");
    assert_eq!(suite.covered, oracle.covered(&suite.rows).len() as u64, "seed {seed}");
    suite
}

/// Whether some choice of `rows` rows holds all that is `missing`.
fn can_cover(missing: &BTreeSet<Combination>, held: &[BTreeSet<Combination>], rows: usize) -> bool {
    let Some(first) = missing.first() else { return true };
    rows > 0 && held.iter().filter(|row| row.contains(first)).any(|row| can_cover(&(missing - row), held, rows - 1))
}

#[test]
fn suites_are_valid_and_complete() {
    for_models(0..1200, |space, oracle, options| {
        let suite = honest_suite(space, oracle, &options);
        assert_eq!(suite.covered, suite.required, "seed {}", options.seed);
        assert!(suite.lower_bound <= suite.rows.len(), "seed {}", options.seed);
    });
}

#[test]
fn no_suite_is_smaller_than_the_lower_bound() {
    for_models(0..500, |space, oracle, options| {
        let options = Options { budget: Budget::Effort(1), ..options };
        if oracle.valid_rows.len() <= 24
            && let bound @ 1..=7 = generate(space, &options, &Unwatched).unwrap().lower_bound
        {
            let held = oracle.valid_rows.iter().map(|row| oracle.held_by(row)).collect_vec();
            assert!(!can_cover(&oracle.required(), &held, bound - 1), "seed {}", options.seed);
        }
    });
}

#[test]
fn each_row_adds_as_much_as_any_later_one_would() {
    for_models(0..200, |space, oracle, options| {
        let suite = generate(space, &Options { budget: Budget::Effort(1), ..options.clone() }, &Unwatched).unwrap();
        let held = suite.rows.iter().map(|row| oracle.covered(std::slice::from_ref(row))).collect_vec();
        let mut covered = BTreeSet::new();
        for (place, own) in held.iter().enumerate() {
            let best = held[place..].iter().map(|row| row.difference(&covered).count()).max();
            assert_eq!(Some(own.difference(&covered).count()), best, "seed {}", options.seed);
            covered.extend(own.iter().cloned());
        }
    });
}

#[test]
fn kept_rows_come_first_and_change_only_if_they_are_forbidden() {
    for_models(0..600, |space, oracle, options| {
        let options = Options { keep: random_rows(space, options.seed, 6), ..options };
        let (suite, seed) = (honest_suite(space, oracle, &options), options.seed);
        assert_eq!(suite.covered, suite.required, "seed {seed}");
        assert!(suite.lower_bound <= suite.rows.len(), "seed {seed}");
        for (place, (given, kept)) in options.keep.iter().zip_eq(&suite.kept).enumerate() {
            let differing =
                given.iter().zip(&suite.rows[place]).positions(|(given, own)| given.is_some() && given != own);
            assert_eq!((kept.row, &kept.changed), (place, &differing.collect_vec()), "seed {seed}");
            assert_eq!(kept.changed.is_empty(), oracle.completions(given).next().is_some(), "seed {seed}");
        }
    });
}

#[test]
fn a_limited_suite_holds_at_least_what_the_best_single_row_does() {
    for_models(0..300, |space, oracle, options| {
        let most_rows = 1 + options.seed as usize % 7;
        let suite = honest_suite(space, oracle, &Options { most_rows: Some(most_rows), ..options.clone() });
        assert!(suite.rows.len() == most_rows || suite.rows.len() < most_rows && suite.covered == suite.required);
        let best_row = oracle.valid_rows.iter().map(|row| oracle.held_by(row).len()).max();
        assert!(Some(suite.covered as usize) >= best_row, "seed {}", options.seed);
    });
}

#[test]
fn a_locating_suite_confuses_only_what_all_valid_rows_confuse() {
    for_models(0..400, |space, oracle, options| {
        let suite = honest_suite(space, oracle, &Options { method: Method::Locating, ..options.clone() });
        let distinct_row_sets = |rows: &[PartialRow]| {
            let mut row_sets: BTreeMap<Combination, Vec<usize>> = BTreeMap::new();
            for (index, row) in rows.iter().enumerate() {
                for combination in oracle.covered(std::slice::from_ref(row)) {
                    row_sets.entry(combination).or_default().push(index);
                }
            }
            row_sets.into_values().unique().count()
        };
        let all_rows = oracle.valid_rows.iter().map(|row| row.iter().copied().map(Some).collect()).collect_vec();
        assert_eq!(suite.covered, suite.required, "seed {}", options.seed);
        assert_eq!(distinct_row_sets(&suite.rows), distinct_row_sets(&all_rows), "seed {}", options.seed);
    });
}
