//! Reductions against brute force.

use fewest_rank::{Matrix, ReduceOptions, Reduction, reduce};
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

fn union(rows: &[u128], tests: impl IntoIterator<Item = usize>) -> u128 {
    tests.into_iter().fold(0, |all, test| all | rows[test])
}

/// Tries every row for the lowest missing column.
fn cheapest(rows: &[u128], costs: &[f64], missing: u128, limit: f64) -> f64 {
    if missing == 0 || limit <= 0.0 {
        return if missing == 0 { 0.0 } else { f64::MAX };
    }
    let holders = (0..rows.len()).filter(|&test| rows[test] >> missing.trailing_zeros() & 1 == 1);
    holders.fold(limit, |best, test| {
        best.min(costs[test] + cheapest(rows, costs, missing & !rows[test], best - costs[test]))
    })
}

fn reduced(rows: &[u128], options: &ReduceOptions) -> Reduction {
    let result =
        reduce(&Matrix::of_rows(rows.iter().map(|row| (0..128).filter(move |bit| row >> bit & 1 == 1))), options);
    assert_eq!(union(rows, result.tests.iter().copied()), union(rows, 0..rows.len()));
    assert!(result.tests.is_sorted_by(|a, b| a < b) && options.keep.iter().all(|test| result.tests.contains(test)));
    result
}

#[test]
fn a_reduction_is_the_optimum_and_no_bound_is_above_it() {
    let mut unproved = 0;
    for seed in 0..1500 {
        let random = &mut Random::seed_from_u64(seed);
        let (tests, columns, density) =
            (random.random_range(0..28), random.random_range(0..45), random.random_range(0.05..0.4));
        let row = |_| {
            (0..columns)
                .filter(|_| random.random_bool(density))
                .fold(0, |row, bit| row | (1 + seed as u128 % 2 * 2) << bit)
        };
        let rows = (0..tests).map(row).collect_vec();
        let costs = (0..tests)
            .map(|_| if seed % 3 == 0 { 1.0 } else { f64::from(random.random_range(200..900)) / 1e3 })
            .collect_vec();
        let mut options = ReduceOptions::default();
        options.costs = (seed % 3 != 0).then(|| costs.clone());
        options.keep = (0..tests).filter(|_| random.random_bool(0.03)).collect();
        let missing = union(&rows, 0..tests) & !union(&rows, options.keep.iter().copied());
        let optimum = options.keep.iter().map(|&test| costs[test]).sum::<f64>() + cheapest(&rows, &costs, missing, 1e3);

        let result = reduced(&rows, &options);
        assert!(result.is_optimal && (result.cost - optimum).abs() < 1e-9, "seed {seed}: {result:?} against {optimum}");
        options.effort = 1e-6;
        let hurried = reduced(&rows, &options);
        assert!(hurried.lower_bound < optimum + 1e-9, "seed {seed}");
        assert!(!hurried.is_optimal || hurried.cost < optimum + 1e-9, "seed {seed}");
        unproved += usize::from(!hurried.is_optimal);
    }
    assert!(unproved > 100, "the bound was hardly tested: {unproved}");
}

/// The lines of the affine space of 27 points, whose least hitting set has 18 (Fulkerson's A27). The relaxation says 9.
#[test]
fn branching_closes_a_wide_gap() {
    let third =
        |a: usize, b: usize| [1, 3, 9].iter().map(|unit| (6 - a / unit % 3 - b / unit % 3) % 3 * unit).sum::<usize>();
    let pairs = (0..27).tuple_combinations().filter(|&(a, b)| third(a, b) > b);
    let mut rows = vec![0; 27];
    pairs
        .enumerate()
        .for_each(|(line, (a, b))| [a, b, third(a, b)].into_iter().for_each(|point| rows[point] |= 1 << line));
    let result = reduced(&rows, &ReduceOptions::default());
    assert_eq!((result.cost, result.is_optimal), (18.0, true));
}
