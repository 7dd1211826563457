//! Every check agrees with an oracle that lists all rows of small random models.

use std::collections::{BTreeMap, BTreeSet};

use fewest_logic::Level;
use fewest_model::{PartialRow, Space};
use fewest_testkit::{Combination, Oracle, plain_space, random_rows, random_space};
use fewest_verify::{FindingKind, Flaw, check, contradiction, cover, first_holders, indistinguishable, progress};
use itertools::Itertools;

/// Asserts that these constraints rule `row` out, and that none of them can be spared.
fn assert_minimal_cause(space: &Space, numbers: &[usize], row: &PartialRow) {
    let is_allowed_without = |spared: usize| {
        let kept = numbers.iter().filter(|&&number| number != spared);
        let constraints = kept.map(|number| space.constraints[number - 1].clone()).collect();
        Oracle::new(&Space { constraints, ..space.clone() }, 1).completions(row).next().is_some()
    };
    assert!(numbers.is_sorted() && !is_allowed_without(0), "{numbers:?} allow {row:?} in {space:?}");
    assert!(numbers.iter().all(|&number| is_allowed_without(number)), "{numbers:?} are too many in {space:?}");
}

#[test]
fn cover_counts_and_lists_what_brute_force_does() {
    for seed in 0..1500 {
        let (space, strength) = (random_space(seed), 1 + seed as usize % 4);
        let (oracle, rows) = (Oracle::new(&space, strength), random_rows(&space, !seed, 12));
        let (required, covered) = (oracle.required(), oracle.covered(&rows));
        let report = cover(&space, &rows, strength, usize::MAX).unwrap();
        assert_eq!((report.required, report.covered), (required.len() as u64, covered.len() as u64), "seed {seed}");
        assert_eq!(report.missing, required.difference(&covered).cloned().collect_vec(), "seed {seed}");
        let invalid = rows.iter().positions(|row| oracle.completions(row).next().is_none()).collect_vec();
        assert_eq!(report.invalid.iter().map(|invalid| invalid.row).collect_vec(), invalid, "seed {seed}");
        for invalid in &report.invalid {
            if let Flaw::CannotBeCompleted(numbers) = &invalid.flaw {
                assert_minimal_cause(&space, numbers, &rows[invalid.row]);
            }
        }
    }
}

#[test]
fn each_row_gains_what_no_earlier_one_holds() {
    for seed in 0..600 {
        let (space, strength) = (random_space(seed), 1 + seed as usize % 3);
        let (oracle, rows) = (Oracle::new(&space, strength), random_rows(&space, !seed, 12));
        let holders = places(rows.chunks(1).map(|row| oracle.covered(row)));
        let gains = (0..rows.len()).map(|row| holders.values().filter(|own| own[0] == row).count() as u64);
        let found = progress(&space, &rows, strength).unwrap();
        assert_eq!((found.required, found.gains), (oracle.required().len() as u64, gains.collect()), "seed {seed}");

        if strength == 2 && space.blocks(2).iter().all(|block| block.strength <= 2) {
            let cells = space.parameters.iter().enumerate();
            let cells = cells.flat_map(|(at, own)| (0..own.choices.len() as Level).map(move |level| (at, level)));
            let (cells, mut pairs) = (cells.collect_vec(), Vec::new());
            first_holders(&space, &rows, |pair, row| pairs.push((pair.map(|own| cells[own]).to_vec(), row))).unwrap();
            let required = oracle.required().into_iter().filter(|cells| cells.len() == 2);
            let expected = required.map(|pair| (pair.clone(), holders.get(&pair).map(|own| own[0])));
            assert_eq!(pairs.into_iter().sorted().collect_vec(), expected.collect_vec(), "seed {seed}");
        }
    }
}

/// For each combination, the indices of the sets that contain it.
fn places(sets: impl Iterator<Item = BTreeSet<Combination>>) -> BTreeMap<Combination, Vec<usize>> {
    let pairs = sets.enumerate().flat_map(|(index, set)| set.into_iter().map(move |cells| (cells, index)));
    pairs.into_group_map().into_iter().collect()
}

#[test]
fn combinations_are_confused_if_only_rows_outside_the_suite_tell_them_apart() {
    for seed in 0..600 {
        let (space, strength) = (random_space(seed), 1 + seed as usize % 3);
        let (oracle, rows) = (Oracle::new(&space, strength), random_rows(&space, !seed, 40));
        let in_all = places(oracle.valid_rows.iter().map(|row| oracle.held_by(row)));
        let in_suite = places(rows.chunks(1).map(|row| oracle.covered(row)));
        let groups = in_all.iter().map(|(cells, places)| (in_suite.get(cells), places)).into_group_map();
        let ambiguous: usize = groups.values().filter(|group| !group.iter().all_equal()).map(Vec::len).sum();
        let report = indistinguishable(&space, &rows, strength, 5).unwrap();
        assert_eq!(report.ambiguous, ambiguous as u64, "seed {seed}");
        assert_eq!(report.confused.is_empty(), ambiguous == 0, "seed {seed}");
        for [one, other] in &report.confused {
            assert!(in_suite.get(one) == in_suite.get(other) && in_all[one] != in_all[other], "seed {seed}");
        }
    }
}

#[test]
fn check_finds_every_dead_value_or_a_contradiction_with_its_least_cause() {
    for seed in 0..1500 {
        let space = random_space(seed);
        let valid = Oracle::new(&space, 1).valid_rows;
        let findings = check(&space);
        let mut expected = Vec::new();
        for (parameter, domain) in space.domains().iter().enumerate() {
            let dead = (0..domain.len() as Level).filter(|&level| valid.iter().all(|row| row[parameter] != level));
            expected.extend(dead.map(|level| FindingKind::DeadValue { parameter, level }));
        }
        if valid.is_empty() {
            expected = vec![FindingKind::Contradiction; findings.len().max(1)];
        }
        assert_eq!(findings.iter().map(|finding| finding.kind).collect_vec(), expected, "seed {seed}");
        assert_eq!(contradiction(&space), valid.is_empty().then(|| findings[0].rules.clone()), "seed {seed}");
        for finding in &findings {
            let mut row = vec![None; space.parameters.len()];
            if let FindingKind::DeadValue { parameter, level } = finding.kind {
                row[parameter] = Some(level);
            }
            assert_minimal_cause(&space, &finding.rules, &row);
        }
    }
}

#[test]
fn idle_parameters_change_no_finding_though_rows_that_wide_are_mended_and_not_solved() {
    for seed in 0..500 {
        let (space, mut wide) = (random_space(seed), random_space(seed));
        wide.parameters.extend(plain_space(&[2; 100], []).parameters);
        let kinds = |space| check(space).into_iter().map(|finding| finding.kind).collect::<Vec<_>>();
        assert_eq!(kinds(&wide), kinds(&space), "seed {seed}");
    }
}
