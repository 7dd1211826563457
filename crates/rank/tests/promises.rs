//! Scores, shards, budgets, forecasts, techniques in Rust, and the messages for faulty techniques.

use std::sync::Arc;

use fewest_model::Source;
use fewest_rank::{
    Berth, Best, Budget, Condense, Evidence, Fixture, Forecast, Matrix, Outcome, Replay, Score, Sharing, Technique,
    explain, fitting, order, replay, score, shards,
};
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

fn matrix(rows: &[&[u32]]) -> Matrix {
    Matrix::of_rows(rows.iter().map(|row| row.iter().copied()))
}

#[test]
fn scores_follow_their_formulas() {
    let (faults, costs) = (matrix(&[&[], &[0], &[0, 1], &[2]]), [1.0, 2.0, 3.0, 4.0]);
    let own = score(&[0, 1, 2, 3], &faults, &costs, None, 3).unwrap();
    let expected = [
        1.0 - 9.0 / 12.0 + 1.0 / 8.0,
        1.0 - (2.0 + 4.5 + 8.0) / 30.0,
        2.0 / 3.0 - 5.0 / 9.0 + 2.0 / 3.0 / 6.0,
        2.0,
        0.3,
    ];
    let found = [own.apfd, own.apfdc, own.napfd, own.first_failure, own.first_failure_time];
    assert!(found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-12), "{own:?}");
    // The faults show after 30%, 60% and all of the time.
    let shown = |time: f64| [0.3, 0.6, 1.0].into_iter().filter(|&at| at <= time).count() as f64 / 3.0;
    assert_eq!(own.detected, Score::times().map(shown));
    let severe = score(&[0, 1, 2, 3], &faults, &costs, Some(&[0.0, 0.0, 5.0]), 0).unwrap();
    assert!((severe.apfdc - 0.2).abs() < 1e-12 && severe.napfd == 0.0);
    assert_eq!(score(&[0], &matrix(&[&[]]), &[1.0], None, 1), None);
}

#[test]
fn a_budget_keeps_the_longest_start_that_fits() {
    let costs = [0.1, 0.2, 0.7, 0.1];
    assert_eq!(fitting(&[0, 1, 2, 3], &costs, Budget::Cost(0.3)), 2);
    assert_eq!(fitting(&[2, 1, 0, 3], &costs, Budget::Cost(0.6)), 0);
    assert_eq!(fitting(&[0, 1, 2, 3], &costs, Budget::Share(1.0)), 4);
}

#[test]
fn the_users_of_a_fixture_share_its_cost_evenly() {
    let fixtures = [(6.0, 0), (5.0, 1)].map(|(cost, slot)| Fixture { cost, scope: 0, slot }).to_vec();
    let berths = [vec![], vec![0], vec![0, 1]].map(|needs| Berth { scopes: vec![0], needs }).to_vec();
    let sharing = Sharing { fixtures, berths, berth_of: vec![0, 1, 1, 2] };
    assert_eq!(sharing.spread(&[1.0, 1.0, 2.0, 1.0]), [1.0, 3.0, 4.0, 8.0]);
}

#[test]
fn shards_lose_no_test_keep_the_order_and_are_even() {
    for seed in 0..300 {
        let random = &mut Random::seed_from_u64(seed);
        let (tests, count) = (random.random_range(0..200), random.random_range(1..12));
        let costs =
            (0..tests).map(|_| random.random::<f64>().powi(3) * f64::from(random.random_range(0..4))).collect_vec();
        let order = (0..tests).rev().collect_vec();
        let shards = shards(&order, &costs, count);
        assert_eq!(shards.concat().into_iter().sorted().rev().collect_vec(), order);
        assert!(shards.iter().all(|shard| shard.is_sorted_by(|a, b| a > b) && (tests < count || !shard.is_empty())));
        let longest = shards.iter().map(|shard| shard.iter().map(|&test| costs[test]).sum()).fold(0.0, f64::max);
        let least = costs.iter().copied().fold(costs.iter().sum::<f64>() / count as f64, f64::max);
        assert!(
            longest <= least * if tests > 12 * count { 1.005 } else { 1.34 },
            "seed {seed}: {longest} against {least}"
        );
    }
    assert_eq!(
        shards(&[0, 1, 2, 3, 4], &[3.0, 3.0, 2.0, 2.0, 2.0], 2).iter().map(Vec::len).sorted().collect_vec(),
        [2, 3]
    );
    assert!(shards(&[0, 1, 2, 3, 4], &[3.0, 3.0, 2.0, 2.0, 2.0], 2).contains(&vec![0, 1]));
}

/// Twenty tests of which one fails in each build: the same for ten builds running, or never the same twice.
fn history(failures_last: bool) -> Vec<Vec<Outcome>> {
    let failing = |build: usize| if failures_last { build / 10 } else { build * 7 % 20 };
    let build =
        |build| (0..20).map(|test| Outcome { test, duration: Some(1.0), failed: test == failing(build) }).collect();
    (0..100).map(build).collect()
}

#[test]
fn a_forecast_learns_what_a_failure_means_in_this_project() {
    let risk_after_failure = |failures_last: bool| {
        let (builds, mut forecast, mut evidence) = (history(failures_last), Forecast::default(), Evidence::new(20));
        builds.iter().for_each(|build| forecast.learn(build));
        forecast.describe(&(0..20).collect_vec(), &mut evidence);
        evidence.per_test("risk").unwrap()[builds[99].iter().position(|outcome| outcome.failed).unwrap()]
    };
    assert!(risk_after_failure(true) > 0.7 && risk_after_failure(false) < 0.05);
}

#[test]
fn a_forecast_learns_that_tests_fail_after_many_passes() {
    // The tests fail in turn. Neither test 0, which is next, nor test 20 has failed lately: just their passes differ.
    let (mut forecast, mut evidence) = (Forecast::default(), Evidence::new(40));
    for build in 0..400 {
        forecast.learn(&(0..40).map(|test| Outcome { test, duration: None, failed: test == build % 40 }).collect_vec());
    }
    forecast.describe(&(0..40).collect_vec(), &mut evidence);
    let risks = evidence.per_test("risk").unwrap();
    assert!(risks[..=20].is_sorted_by(|a, b| a > b) && risks[0] > 10.0 * risks[20], "{risks:?}");
}

#[test]
fn a_failure_among_many_says_less_than_a_lone_one() {
    let (mut forecast, mut evidence) = (Forecast::default(), Evidence::new(2));
    let mut learn = |tests: &[usize], fails: &dyn Fn(usize) -> bool| {
        forecast.learn(&tests.iter().map(|&test| Outcome { test, duration: None, failed: fails(test) }).collect_vec());
    };
    // In this project the test that has failed before is the one to fail again.
    (0..60).for_each(|build| learn(&[0, 1, 2, 3, 4, 5], &|test| test == 5 && build % 2 == 1));
    learn(&[0, 2, 3, 4], &|_| true);
    learn(&[1, 2, 3, 4], &|test| test == 1);
    learn(&[0, 1], &|_| false);
    forecast.describe(&[0, 1], &mut evidence);
    let risks = evidence.per_test("risk").unwrap();
    assert!(risks[1] > 1.01 * risks[0], "{risks:?}");
}

#[test]
fn a_replay_cannot_see_the_build_that_it_orders() {
    // Each test fails once, is slow only then, and is listed first then.
    let outcome = |build: usize, at: usize| Outcome {
        test: (build + at) % 50,
        duration: Some(if at == 0 { 9.0 } else { 1.0 }),
        failed: at == 0,
    };
    let builds = (0..25).map(|build| (0..25).map(|at| outcome(build, at)).collect()).collect_vec();
    let techniques = [Technique::built_in("failure-history").unwrap()];
    let scores = replay(&builds, &techniques, &Replay::default(), |tests| Evidence::new(tests.len())).unwrap();
    let mean = Score::mean(&scores[0]).unwrap();
    assert!(scores[0].len() == 25 && (mean.apfd - 0.5).abs() < 0.06, "{mean:?}");
}

#[test]
fn rust_can_supply_any_of_the_functions() {
    let mut evidence = Evidence::of_coverage(matrix(&[&[0, 1, 2, 3], &[4, 5], &[3, 4]]));
    evidence.set_per_column("depth", "covered", vec![1.0, 1.0, 1.0, 1.0, 5.0, 2.0]);
    let distinct = Condense::With(Arc::new(|terms| {
        assert_eq!(terms.iter().map(|(_, count)| count).sum::<u64>(), 6);
        terms.len() as f64
    }));
    let technique = || Technique::builder().award_group("kinds", "covered * depth", distinct.clone()).award("kinds");
    assert_eq!(order(&technique().build().unwrap(), &evidence).unwrap(), [1, 2, 0]);
    let last = technique().nil("kinds < 3").best(Best::With(Arc::new(|awards| awards.len() - 1)));
    let explained = explain(&last.build().unwrap(), &evidence).unwrap();
    let places = explained.iter().map(|own| (own.test, own.award.clone())).collect_vec();
    assert_eq!(places, [(2, Some(vec![3.0])), (1, Some(vec![3.0])), (0, None)]);
    assert_eq!(explained[0].why, "kinds = 3");
}

#[test]
fn an_update_group_compares_each_test_with_the_pick() {
    let evidence = Evidence::of_coverage(matrix(&[&[0, 1, 2], &[0, 1, 3], &[2, 3, 4], &[5]]));
    let least_overlap = Technique::builder()
        .update_group("shared", "covered * picked.covered", Condense::Sum)
        .element("overlap", "0", "max(overlap, shared)")
        .award("overlap")
        .best(Best::Lowest);
    let explained = explain(&least_overlap.build().unwrap(), &evidence).unwrap();
    let places = explained.iter().map(|own| (own.test, own.award.as_ref().unwrap()[0])).collect_vec();
    assert_eq!(places, [(0, 0.0), (3, 0.0), (2, 1.0), (1, 2.0)]);
}

#[test]
fn a_pick_may_do_more_than_strike_out_its_elements() {
    let places = |start: &str, elsewhere: &str, rows: &[&[u32]]| {
        let technique = Technique::builder()
            .vector("worth", "covered", start, &format!("if(picked.covered, 0, {elsewhere})"))
            .award_group("gain", "covered * worth", Condense::Sum)
            .award("gain");
        let explained = explain(&technique.build().unwrap(), &Evidence::of_coverage(matrix(rows))).unwrap();
        explained.into_iter().map(|own| (own.test, own.award.unwrap()[0])).collect_vec()
    };
    // Elements gain worth while they wait, the first time before any pick.
    assert_eq!(places("1", "worth + 1", &[&[0, 1, 2], &[0, 1], &[3]]), [(0, 6.0), (2, 3.0), (1, 2.0)]);
    // Striking out a penalty lifts test 2 above test 1.
    assert_eq!(places("-1", "worth", &[&[0, 1], &[2, 3, 4], &[0, 1, 5, 6]]), [(0, -2.0), (2, -2.0), (1, -3.0)]);
}

#[test]
fn a_restart_orders_the_tests_that_a_halt_leaves_in_their_input_order() {
    let evidence = Evidence::of_coverage(matrix(&[&[0, 1, 2], &[0], &[0, 1], &[2]]));
    let additional = || {
        Technique::builder()
            .vector("open", "covered", "1", "if(picked.covered, 0, open)")
            .award_group("gain", "covered * open", Condense::Sum)
            .award("gain")
            .nil("gain == 0")
    };
    assert_eq!(order(&additional().build().unwrap(), &evidence).unwrap(), [0, 1, 2, 3]);
    assert_eq!(order(&additional().restart_at_halt().build().unwrap(), &evidence).unwrap(), [0, 2, 3, 1]);
}

#[test]
fn many_equal_tests_take_no_quadratic_time() {
    let evidence = Evidence::of_coverage(Matrix::of_rows((0..200_000).map(|test| [test % 2, 2])));
    assert!(order(&Technique::built_in("additional").unwrap(), &evidence).unwrap().into_iter().eq(0..200_000));
}

#[test]
fn a_pick_of_the_default_costs_its_own_elements_and_not_all() {
    let evidence = Evidence::of_coverage(Matrix::of_rows((0..100_000).map(|test| [test, test + 1])));
    assert_eq!(order(&Technique::built_in("default").unwrap(), &evidence).unwrap()[..3], [0, 2, 4]);
}

#[test]
fn a_faulty_technique_gets_an_error_with_its_position() {
    let mut evidence = Evidence::of_coverage(matrix(&[&[0], &[1]]));
    evidence.set_matrix("faults", matrix(&[&[0], &[]]));
    let group = |combine: &str| format!("[award]\ngroups.g = {{ combine = \"{combine}\" }}\ncombine = \"g\"");
    let award = |combine: &str| format!("[award]\ncombine = {combine}");
    for (file, line, column, message) in [
        (group("coverd"), 2, 25, "nothing is called `coverd`"),
        (group("covered * faults"), 2, 35, "follows the columns of `faults`"),
        (group("covered * fep"), 2, 35, "needs `fep`"),
        (group("picked.covered"), 2, 25, "only an update"),
        (group("covered * g"), 2, 35, "a group of the award"),
        (group("2"), 2, 25, "names none"),
        (group("covered * (1"), 2, 37, "expected `)`"),
        (group("1 < covered < 2"), 2, 37, "join two comparisons"),
        (group("1e999"), 2, 25, "no finite number"),
        (group(&"(".repeat(5000)), 2, 425, "at most 400 symbols"),
        (award("\"sum(covered)\""), 2, 12, "no function `sum`"),
        (award("[\"1\", \"covered\"]"), 2, 18, "is a vector"),
        (award("{ value = \"1\", why = \"é {x\" }"), 2, 35, "never closed"),
        (award("[]"), 2, 11, "empty"),
        (award("true"), 2, 11, "expected a number, or a formula"),
        (award("1\nbest = \"most\""), 3, 8, "`highest` or `lowest`"),
        (award("1\ncombin = 1"), 3, 1, "unknown field `combin`"),
        (format!("version = 2\n{}", award("1")), 1, 11, "version 1"),
        (format!("[vectors]\nv = {{ start = \"v\" }}\n{}", award("1")), 2, 16, "only inputs"),
        ("[award".to_owned(), 1, 7, "`]`"),
    ] {
        let error = Technique::parse(&Source::new("t.toml", &file)).and_then(|own| order(&own, &evidence)).unwrap_err();
        let place = error.place.as_ref().unwrap();
        assert!(error.message.contains(message) && (place.line, place.column) == (line, column), "{error}");
    }
}

#[test]
fn an_error_underlines_just_the_faulty_word_of_a_formula() {
    let evidence = Evidence::of_coverage(matrix(&[&[0]]));
    for quotes in ["'", "'''"] {
        let file = format!("[award]\ncombine = {quotes}1 + gian * 2{quotes}");
        let error = Technique::parse(&Source::new("t.toml", &file)).and_then(|own| order(&own, &evidence)).unwrap_err();
        assert_eq!(error.to_string().matches('^').count(), "gian".len(), "{error}");
    }
}
