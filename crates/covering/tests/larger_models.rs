//! Sizes that fail the build when they get worse, and models too large for brute force, against the verifier.

use std::sync::atomic::{AtomicUsize, Ordering};

use fewest_covering::{Budget, GenerateError, Generated, Method, Options, Progress, Unwatched, Watcher, generate};
use fewest_logic::{Arithmetic, Comparison, Expr, Value, within_conflicts};
use fewest_model::Space;
use fewest_testkit::plain_space;

fn verified(space: &Space, options: &Options) -> Generated {
    let suite = generate(space, options, &Unwatched).unwrap();
    let report = fewest_verify::cover(space, &suite.rows, options.strength, 0).unwrap();
    assert_eq!((report.invalid.len(), report.required, report.covered), (0, suite.required, suite.covered));
    assert!(options.most_rows.is_some() || suite.covered == suite.required);
    suite
}

fn fast(strength: usize) -> Options {
    Options { strength, budget: Budget::Fast, ..Options::default() }
}

fn uniform(columns: usize, size: usize) -> Space {
    plain_space(&vec![size; columns], [])
}

#[test]
fn known_optima_are_reached_and_proved() {
    for (strength, columns, size, optimum) in
        [(2, 126, 2, 10), (2, 9, 8, 64), (2, 7, 12, 144), (3, 6, 4, 64), (3, 8, 7, 343), (4, 5, 6, 1296)]
    {
        let suite = verified(&uniform(columns, size), &fast(strength));
        assert_eq!(
            (suite.rows.len(), suite.lower_bound),
            (optimum, optimum),
            "{size}^{columns} at strength {strength}"
        );
    }
}

#[test]
fn algebra_beats_the_search_on_uniform_models() {
    // By stacking, fusion, doubling and a hash family.
    for (strength, columns, size, most) in
        [(2, 63, 7, 91), (2, 48, 12, 276), (2, 14, 12, 168), (3, 16, 7, 637), (4, 10, 5, 1245)]
    {
        let rows = verified(&uniform(columns, size), &fast(strength)).rows.len();
        assert!(rows <= most, "{size}^{columns} at strength {strength}: {rows} rows");
    }
}

#[test]
fn projection_and_hash_families_give_their_published_sizes() {
    // Projection from order 25 has q² - 5 rows, a plane and its inverse 2q³ - 1, and three shared layers 3q⁴ - 2q.
    for (strength, columns, size, most) in [(2, 31, 20, 620), (3, 21, 4, 127), (3, 31, 5, 249), (4, 17, 4, 760)] {
        let rows = verified(&uniform(columns, size), &fast(strength)).rows.len();
        assert!(rows <= most, "{size}^{columns} at strength {strength}: {rows} rows");
    }
}

#[test]
fn starters_whose_levels_are_multiplied_beat_the_search() {
    // Three starters under seven rotations and six renamings, and three constant rows. The search ends near 137.
    let rows = verified(&uniform(7, 3), &Options { strength: 4, ..Options::default() }).rows.len();
    assert!(rows <= 3 * 7 * 6 + 3, "{rows} rows");
}

#[test]
fn a_family_with_a_few_bad_sets_saves_most_of_a_layer() {
    // Three layers have 723 rows and four have 963, as has a greedy array.
    let rows = verified(&uniform(13, 3), &fast(5)).rows.len();
    assert!(rows <= 870, "{rows} rows");
}

#[test]
fn a_large_column_gets_the_smallest_array_beside_each_of_its_values() {
    let suite = verified(&plain_space(&[50, 5, 5, 5, 5, 5, 5], []), &fast(3));
    assert_eq!((suite.rows.len(), suite.lower_bound), (50 * 25, 50 * 25));
}

fn compared(comparison: Comparison, (left, right): (usize, usize)) -> Expr {
    Expr::Compare(comparison, Expr::Var(left).into(), Expr::Var(right).into())
}

#[test]
fn a_chain_of_comparisons_owes_the_pairs_that_leave_room() {
    let (columns, size) = (6, 20);
    let chain = (1..columns).map(|column| compared(Comparison::Less, (column - 1, column)));
    // Each column has 15 possible values, and of two columns the later one is at least as far along.
    assert_eq!(verified(&plain_space(&[size; 6], chain), &fast(2)).required, 15 * (15 * 16 / 2));
}

#[test]
fn columns_that_all_differ_need_values_enough() {
    let all_differ = |sizes: &[usize]| {
        let pairs = (0..sizes.len()).flat_map(|high| (0..high).map(move |low| (low, high)));
        plain_space(sizes, pairs.map(|pair| compared(Comparison::NotEqual, pair)))
    };
    assert_eq!(generate(&all_differ(&[15; 16]), &fast(2), &Unwatched), Err(GenerateError::Contradiction));
    // The first twelve columns use up twelve values, and leave two to the last.
    let suite = verified(&all_differ(&[&[12; 12][..], &[14]].concat()), &fast(2));
    assert_eq!(suite.required, 66 * 12 * 11 + 12 * 12 * 2);
}

#[test]
fn a_twisted_symmetry_gives_the_best_known_array_of_order_six() {
    assert_eq!(verified(&uniform(8, 6), &Options { budget: Budget::Effort(10), ..Options::default() }).rows.len(), 42);
}

/// A tree of features, each of which needs its parent; some siblings exclude each other.
fn feature_tree(features: usize) -> Space {
    let on = |feature: usize| Expr::Among(feature, vec![1]);
    let needs_parent = (1..features).map(|feature| on(feature).implies(on((feature - 1) / 3)));
    let excludes_sibling = (1..features - 1).step_by(6).map(|feature| on(feature).implies(!on(feature + 1)));
    plain_space(&vec![2; features], needs_parent.chain(excludes_sibling))
}

#[test]
fn a_feature_tree_owes_the_pairs_that_its_paths_allow() {
    let features = 90;
    let path = |feature: usize| {
        std::iter::successors(Some(feature), |&below| below.checked_sub(1).map(|at| at / 3)).collect::<Vec<_>>()
    };
    let mut pairs = 0;
    for (low, high) in (0..features).flat_map(|high| (0..high).map(move |low| (low, high))) {
        let both = [path(low), path(high)].concat();
        let can_share = !both.iter().any(|&feature| feature % 6 == 1 && both.contains(&(feature + 1)));
        pairs += 2 + u64::from(can_share) + u64::from(!path(high).contains(&low));
    }
    assert_eq!(verified(&feature_tree(features), &fast(2)).required, pairs);
    verified(&feature_tree(50), &fast(3));
}

#[test]
fn a_sum_over_many_parameters_is_obeyed() {
    let sum =
        (0..14).map(Expr::Var).reduce(|sum, next| Expr::Compute(Arithmetic::Add, sum.into(), next.into())).unwrap();
    for comparison in [Comparison::LessOrEqual, Comparison::Equal] {
        let budget = Expr::Compare(comparison, sum.clone().into(), Expr::Const(Value::Int(7)).into());
        // Only 4 + 4 is over the budget.
        assert_eq!(verified(&plain_space(&[5; 14], [budget]), &fast(2)).required, 91 * 24);
    }
}

#[test]
fn the_suite_depends_on_the_seed_and_not_on_the_threads() {
    let space = plain_space(
        &[5, 5, 4, 4, 4, 4, 3, 3, 3, 3, 3, 3, 2, 2, 2, 2, 2, 2],
        [!Expr::And(vec![Expr::Among(0, vec![0]), Expr::Among(2, vec![1])])],
    );
    let space = Space { parameters: [&space.parameters[..], &space.parameters[..8]].concat(), ..space };
    let rows =
        |seed, threads| generate(&space, &Options { seed, threads, ..Options::default() }, &Unwatched).unwrap().rows;
    assert_eq!(rows(1, 1), rows(1, 3));
    assert_ne!(rows(1, 2), rows(2, 2));
}

#[test]
fn a_few_rows_hold_the_most_that_they_can() {
    // Three rows can differ in every column, and nine hold all pairs of four columns of three values.
    let limited =
        |space: &Space, rows| verified(space, &Options { most_rows: Some(rows), ..Options::default() }).covered;
    assert_eq!(limited(&uniform(10, 3), 3), 3 * 45);
    assert_eq!(limited(&uniform(4, 3), 8), 8 * 6);
}

#[test]
fn a_few_rows_for_a_huge_model_repeat_no_pair_and_count_what_is_owed() {
    let space = plain_space(&[130; 20], [compared(Comparison::Less, (3, 7))]);
    let keep = vec![vec![Some(5); 3].into_iter().chain([None; 17]).collect()];
    let suite = verified(&space, &Options { most_rows: Some(10), keep, ..fast(2) });
    assert_eq!((suite.rows.len(), suite.covered, suite.is_cut, suite.lower_bound), (10, 10 * 190, true, 130 * 130));
    assert_eq!(suite.rows[0][..3], [Some(5); 3]);
}

#[test]
fn a_few_rows_for_a_huge_model_know_the_exclusions_that_constraints_only_imply() {
    // Whichever half the last column is in, one of two clauses forbids 7 beside 9.
    let clause = |half: std::ops::Range<u16>| {
        !Expr::And(vec![Expr::Among(1, vec![7]), Expr::Among(3, vec![9]), Expr::Among(4, half.collect())])
    };
    for (strength, columns, size, required) in
        [(2, 20, 130, 190 * 130 * 130 - 1), (3, 5, 70, 10 * 70 * 70 * 70 - 3 * 70)]
    {
        let space = plain_space(&vec![size; columns], [clause(0..30), clause(30..size as u16)]);
        let suite = generate(&space, &Options { most_rows: Some(10), ..fast(strength) }, &Unwatched).unwrap();
        assert_eq!((suite.rows.len(), suite.required), (10, required));
    }
}

#[test]
fn a_puzzle_that_only_the_lower_bound_meets_costs_no_suite() {
    // Nine columns differ in 11 values. Each of three switches bars one value, and no pair needs all three.
    let is = |column: usize, level: u16| Expr::Among(column, vec![level]);
    let pairs = (0..9).flat_map(|one| (0..one).map(move |other| (one, other)));
    let apart = pairs.flat_map(|(one, other)| (0..11).map(move |level| is(one, level).implies(!is(other, level))));
    let barred = (0..27).map(|at| (!is(9 + at / 9, 0)).implies(!is(at % 9, (at / 9) as u16)));
    let space = plain_space(&[[11; 9].as_slice(), &[9; 3]].concat(), apart.chain(barred));
    let options = Options { budget: Budget::Effort(4), ..Options::default() };
    let suite = within_conflicts(500, || generate(&space, &options, &Unwatched)).unwrap().unwrap();
    assert_eq!(suite.covered, suite.required);
}

#[test]
fn a_limit_that_the_constraints_put_within_reach_cuts_nothing() {
    let space = plain_space(&[1001; 3], [(0, 1), (1, 2)].map(|pair| compared(Comparison::Equal, pair)));
    let suite = generate(&space, &Options { most_rows: Some(1100), ..fast(2) }, &Unwatched).unwrap();
    assert_eq!((suite.rows.len(), suite.covered, suite.is_cut), (1001, 3003, false));
}

#[test]
fn a_locating_suite_that_is_cut_still_covers_what_it_can() {
    let suite =
        verified(&uniform(3, 3), &Options { method: Method::Locating, most_rows: Some(12), ..Options::default() });
    assert_eq!((suite.rows.len(), suite.covered, suite.is_cut), (12, 27, true));
}

#[test]
fn locating_suites_stay_small() {
    let (space, options) = (uniform(8, 3), Options { method: Method::Locating, ..Options::default() });
    let rows = verified(&space, &options).rows;
    assert_eq!(fewest_verify::indistinguishable(&space, &rows, 2, 1).unwrap().ambiguous, 0);
    assert!(rows.len() <= 27, "{} rows", rows.len());
}

#[test]
fn a_locating_suite_of_many_values_holds_each_pair_two_or_three_times() {
    let space = plain_space(&[12; 8], [compared(Comparison::Equal, (2, 5))]);
    let rows = verified(&space, &Options { method: Method::Locating, ..fast(2) }).rows;
    assert_eq!(fewest_verify::indistinguishable(&space, &rows, 2, 1).unwrap().ambiguous, 0);
    assert!(rows.len() <= 3 * 144, "{} rows", rows.len());
}

#[test]
fn a_heavy_value_takes_the_cells_that_are_free() {
    let mut space = plain_space(&[6, 6, 3], []);
    space.parameters[2].choices[1].weight = 10;
    let suite = verified(&space, &Options::default());
    assert_eq!(suite.rows.len(), 36);
    assert!(suite.rows.iter().filter(|row| row[2] == Some(1)).count() >= 20);
}

#[test]
fn a_stopped_search_gives_a_complete_suite() {
    struct Impatient(AtomicUsize);
    impl Watcher for Impatient {
        fn report(&self, progress: Progress) {
            self.0.fetch_add(matches!(progress, Progress::Searching { .. }).into(), Ordering::Relaxed);
        }
        fn wants_stop(&self) -> bool {
            self.0.load(Ordering::Relaxed) > 3
        }
    }
    let (space, options) = (uniform(20, 6), Options { budget: Budget::Effort(u32::MAX), ..Options::default() });
    let suite = generate(&space, &options, &Impatient(AtomicUsize::new(0))).unwrap();
    assert_eq!(fewest_verify::cover(&space, &suite.rows, 2, 0).unwrap().covered, 190 * 36);
    assert_eq!(generate(&space, &options, &Impatient(AtomicUsize::new(4))), Err(GenerateError::Stopped));
}

#[test]
fn a_job_that_cannot_fit_is_refused_with_a_strength_that_would() {
    let refusal = generate(&uniform(300, 10), &fast(6), &Unwatched);
    assert!(matches!(refusal, Err(GenerateError::TooLarge { fitting_strength: Some(3), .. })), "{refusal:?}");
}
