//! The search for causes, against failures whose causes are known.

use std::collections::{BTreeSet, HashMap};
use std::convert::Infallible;
use std::path::Path;
use std::time::Duration;

use fewest_covering::{Budget, Options, Unwatched, generate};
use fewest_logic::{Comparison, Expr, Value, within_conflicts};
use fewest_model::{Choice, Row, Source, Space, parse_model, read_model};
use fewest_run::{Findings, Inquiry, Outcome, Setting, Trials, find_causes};
use fewest_testkit::{Planted, plain_space};
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

fn outcome(fails: bool) -> Outcome {
    if fails { Outcome::Fail("exit code 1".to_owned()) } else { Outcome::Pass }
}

/// Generates a suite, runs it and searches. Also gives the suite's size.
fn search(space: &Space, inquiry: Inquiry, mut target: impl FnMut(&Row) -> Outcome) -> (Findings, usize) {
    let options =
        Options { strength: inquiry.strength, seed: inquiry.seed, budget: Budget::Fast, ..Options::default() };
    let tests = generate(space, &options, &Unwatched).unwrap().rows;
    let rows: Vec<Row> = tests.into_iter().map(|test| test.into_iter().flatten().collect()).collect();
    let (domains, outcomes) = (space.domains(), rows.iter().map(&mut target).collect_vec());
    let mut checked = |row: &Row| {
        assert!(space.constraints.iter().all(|one| one.condition.holds(&domains, row)), "{row:?} is forbidden");
        target(row)
    };
    let Ok(findings) = find_causes(space, &rows.iter().collect_vec(), &outcomes, inquiry, &mut checked);
    assert!(findings.effort.total() <= inquiry.most_trials);
    (findings, rows.len())
}

fn seeded(seed: u64) -> Inquiry {
    Inquiry { seed, ..Inquiry::default() }
}

fn values(findings: &Findings) -> BTreeSet<Vec<Setting>> {
    findings.causes.iter().map(|cause| cause.values.clone()).collect()
}

#[test]
fn planted_causes_up_to_the_strength_are_found_exactly_and_no_others() {
    let (mut shrinking, mut found) = (0, 0);
    for seed in 0..120 {
        let planted = Planted::new(seed);
        let strength = if planted.space.parameters.len() <= 20 { 3 } else { 2 };
        let (findings, _) =
            search(&planted.space, Inquiry { strength, ..seeded(seed) }, |row| outcome(planted.fails(row)));
        let owed = planted.causes.iter().filter(|cause| cause.len() <= strength).cloned().collect();
        assert!(values(&findings).is_superset(&owed), "seed {seed}");
        assert!(values(&findings).is_subset(&planted.causes.iter().cloned().collect()), "seed {seed}");
        assert!(findings.is_complete && findings.causes.iter().all(|own| own.holds_everywhere && own.needs.is_empty()));
        (shrinking, found) = (shrinking + findings.effort.shrink, found + findings.causes.len());
    }
    assert!(shrinking <= 15 * found, "{shrinking} trials for {found} causes");
}

#[test]
fn a_default_that_matters_is_a_need_and_another_cure_is_an_exception() {
    let space = plain_space(&[3, 3, 3, 3, 2, 2], vec![]);
    for seed in 0..20 {
        let (findings, _) = search(&space, seeded(seed), |row| outcome(row[0] == 2 && row[1] == 0));
        let [cause] = &findings.causes[..] else { panic!("{findings:?}") };
        assert_eq!((&cause.values, &cause.needs, cause.passing_rows), (&vec![(0, 2)], &vec![(1, 0)], 0));

        let (findings, _) = search(&space, seeded(seed), |row| outcome(row[0] == 2 && row[1] != 1));
        let [cause] = &findings.causes[..] else { panic!("{findings:?}") };
        assert_eq!((&cause.values, &cause.unless), (&vec![(0, 2)], &vec![vec![(1, 1)]]));
        assert!(cause.needs.is_empty() && !cause.holds_everywhere);
    }
}

/// A compressor's detector is heard unless another band is soloed, and again if its own band is soloed too.
#[test]
fn a_default_that_some_failure_does_without_is_no_need() {
    let space = plain_space(&[2, 2, 2, 3, 3, 3], vec![]);
    let rows = space.parameters.iter().map(|own| 0..own.choices.len() as _).multi_cartesian_product();
    let rows = rows.map(Row::from_iter).collect_vec();
    let mut target = |row: &Row| outcome(row[0] == 1 && (row[1] == 0 || row[2] == 1));
    let outcomes = rows.iter().map(target).collect_vec();
    let Ok(findings) = find_causes(&space, &rows.iter().collect_vec(), &outcomes, seeded(0), &mut target);
    let [cause] = &findings.causes[..] else { panic!("{findings:?}") };
    assert_eq!((&cause.values, &cause.needs, &cause.unless), (&vec![(0, 1)], &vec![], &vec![vec![(1, 1)]]));
    assert_eq!(cause.tests, outcomes.iter().positions(Outcome::is_failure).collect_vec());
    assert!(!cause.holds_everywhere);
}

#[test]
fn if_the_defaults_fail_a_passing_row_takes_their_place() {
    let space = plain_space(&[2, 3, 3, 3, 2], vec![]);
    for seed in 0..20 {
        let (findings, _) = search(&space, seeded(seed), |row| outcome(row[0] == 0 && row[4] == 0 || row[2] == 2));
        let causes = findings.causes.iter().map(|cause| (cause.values.clone(), cause.needs.clone())).collect_vec();
        assert_eq!(causes, [(vec![], vec![(0, 0), (4, 0)]), (vec![(2, 2)], vec![])], "seed {seed}");
        assert!(findings.default_fails && findings.base.is_some());
    }
    let (findings, _) = search(&space, seeded(0), |_| outcome(true));
    assert!(findings.default_fails && findings.base.is_none());
    assert_eq!(values(&findings), [vec![]].into());
}

#[test]
fn a_cause_keeps_its_own_failure() {
    let crash = Outcome::Crash("SIGSEGV".to_owned());
    let target = |row: &Row| if row[0] == 1 && row[1] == 1 { crash.clone() } else { outcome(row[0] == 1) };
    for seed in 0..20 {
        let (findings, _) = search(&plain_space(&[2, 3, 3, 3], vec![]), seeded(seed), target);
        let causes = findings.causes.iter().map(|cause| (cause.values.clone(), cause.outcome.clone())).collect_vec();
        assert_eq!(causes, [(vec![(0, 1)], outcome(true)), (vec![(0, 1), (1, 1)], crash.clone())]);
        assert!(!findings.causes[0].holds_everywhere || findings.causes[0].needs.is_empty());
    }
}

#[test]
fn a_cause_may_need_a_value_that_only_a_constraint_asks_for() {
    let text = r#"
        constraints = ['level == "debug" => log == "file"']
        [parameters]
        log = ["none", "file"]
        level = ["quiet", "debug"]
        tls = [false, true]
        cipher = { values = ["aes", "des"], when = "tls" }
        port = [80, 8080, 1]
    "#;
    let space = parse_model(&Source::new("m.toml", text), None).unwrap().space;
    for seed in 0..20 {
        let (findings, _) = search(&space, seeded(seed), |row| outcome(row[1] == 1 || row[3] == 1));
        assert_eq!(values(&findings), [vec![(0, 1), (1, 1)], vec![(2, 1), (3, 1)]].into(), "seed {seed}");
    }
}

#[test]
fn a_threshold_in_a_long_range_is_one_cause_and_scattered_numbers_are_several() {
    let text = "[parameters]\nsize = { min = 0, max = 60, default = 30 }\nmode = ['a', 'b']\nlog = [0, 1]";
    let space = parse_model(&Source::new("m.toml", text), None).unwrap().space;
    for seed in 0..10 {
        let (findings, _) =
            search(&space, seeded(seed), |row| outcome(row[0] > 41 && row[1] == 1 || (3..=9).contains(&row[0])));
        let causes = findings.causes.iter().map(|cause| (cause.values.len(), cause.spans.clone())).collect_vec();
        assert_eq!(causes, [(1, vec![(0, 3..=9)]), (2, vec![(0, 42..=60)])]);
        for (period, rest) in [(2, 1), (7, 3)] {
            let (findings, _) = search(&space, seeded(seed), |row| outcome(row[0] % period == rest));
            assert_eq!(values(&findings), (0..=60).filter(|at| at % period == rest).map(|at| vec![(0, at)]).collect());
        }
    }
}

#[test]
fn numbers_that_constraints_forbid_do_not_break_a_span() {
    let text = "constraints = ['size % 4 == 0']\n[parameters]\nsize = { min = 0, max = 101 }\nmode = ['a', 'b']";
    let space = parse_model(&Source::new("m.toml", text), None).unwrap().space;
    let (findings, _) = search(&space, seeded(0), |row| outcome(row[0] > 41));
    assert_eq!(findings.causes.iter().map(|cause| &cause.spans).collect_vec(), [&vec![(0, 44..=100)]]);
    let (findings, _) = search(&space, seeded(0), |row| outcome(row[0] % 8 == 4));
    assert_eq!(values(&findings), (4..=100).step_by(8).map(|at| vec![(0, at)]).collect());
}

#[test]
fn scattered_numbers_of_a_continuous_range_are_one_cause() {
    let text = "[parameters]\ngain = { min = 0.0, max = 1.0 }\nmode = ['a', 'b']";
    let mut space = parse_model(&Source::new("m.toml", text), None).unwrap().space;
    space.parameters[0].choices = (0..=40).map(|at| Choice::of_number(Value::Real(f64::from(at) / 40.0))).collect();
    let (findings, _) = search(&space, seeded(0), |row| outcome(row[0] % 7 == 3));
    let [cause] = &findings.causes[..] else { panic!("{findings:?}") };
    assert_eq!((&cause.spans, cause.tests.len()), (&vec![(0, 3..=38)], 12));
    assert!(findings.is_complete && cause.passing_rows > 0 && !cause.holds_everywhere);
}

#[test]
fn flakiness_is_no_cause_and_hides_none() {
    let space = plain_space(&[3, 3, 3, 3, 2, 2, 2, 4], vec![]);
    let mut missed = 0;
    for (seed, chance) in (0..300).zip([0.05, 0.2, 0.5, 0.6].into_iter().cycle()) {
        let mut random = Random::seed_from_u64(seed);
        let (is_everywhere, has_cause) = (seed % 3 == 0, seed % 5 < 3);
        let most_trials = if seed % 7 == 0 { 10 + seed as usize } else { 2000 };
        let target = |row: &Row| {
            outcome(
                has_cause && row[0] == 1 && row[2] == 2 || (is_everywhere || row[3] == 1) && random.random_bool(chance),
            )
        };
        let (findings, _) = search(&space, Inquiry { most_trials, ..seeded(seed) }, target);
        let truth = BTreeSet::from_iter(has_cause.then(|| vec![(0, 1), (2, 2)]));
        assert!(values(&findings).is_subset(&truth), "seed {seed}: {findings:?}");
        assert!(findings.causes.iter().all(|cause| cause.needs.is_empty()), "seed {seed}: {findings:?}");
        assert!(!findings.default_fails, "seed {seed}");
        missed += usize::from(most_trials == 2000 && values(&findings) != truth);
    }
    assert_eq!(missed, 0);
}

#[test]
fn a_test_that_seldom_passes_is_no_cause_either() {
    let space = plain_space(&[3, 3, 3, 3, 2, 2, 2, 4], vec![]);
    for (chance, most_fooled) in [(0.8, 1), (0.9, 4), (0.95, 15)] {
        let is_fooled = |&seed: &u64| {
            let (mut random, is_everywhere, has_cause) = (Random::seed_from_u64(seed), seed % 3 == 0, seed % 5 < 2);
            let target = |row: &Row| {
                let is_unlucky = (is_everywhere || row[3] == 1) && random.random_bool(chance);
                outcome(has_cause && row[0] == 1 && row[2] == 2 || is_unlucky)
            };
            let (findings, _) = search(&space, Inquiry { most_trials: 2000, ..seeded(seed) }, target);
            findings.default_fails || values(&findings).iter().any(|own| !has_cause || *own != [(0, 1), (2, 2)])
        };
        let fooled = (0..300).filter(is_fooled).collect_vec();
        println!("failing with a chance of {chance}: a false cause on {} of 300 seeds", fooled.len());
        assert!(fooled.len() <= most_fooled, "{chance}: {fooled:?}");
    }
}

#[test]
fn a_slow_cause_is_repeated_less_than_a_quick_one() {
    struct Taking(Duration);
    impl Trials for Taking {
        type Error = Infallible;
        fn run(&mut self, rows: &[Row]) -> Result<Vec<Outcome>, Infallible> {
            Ok(rows.iter().map(|row| outcome(row[0] == 1)).collect())
        }
        fn duration(&self, _: &Row) -> Duration {
            self.0
        }
    }
    let (space, row) = (plain_space(&[2, 2], vec![]), Row::from_iter([1, 1]));
    let repeats = |time| find_causes(&space, &[&row], &[outcome(true)], seeded(0), &mut Taking(time)).unwrap().effort;
    assert!(repeats(Duration::from_millis(1)).confirm > 70 && repeats(Duration::from_secs(60)).confirm < 21);
}

#[test]
fn a_flaky_value_among_many_true_causes_is_rarely_taken_for_one() {
    let space = plain_space(&[4; 14], vec![]);
    let is_fooled = |&seed: &u64| {
        let mut random = Random::seed_from_u64(seed);
        let target = |row: &Row| outcome(row[..12].contains(&3) || row[12] == 1 && random.random_bool(0.5));
        values(&search(&space, seeded(seed), target).0) != (0..12).map(|at| vec![(at, 3)]).collect()
    };
    assert!((0..200).filter(is_fooled).count() <= 4);
}

#[test]
#[ignore = "reads ../shared/data"]
fn the_sort_job_gives_up_its_causes_on_many_seeds() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/jobs/sort");
    let (space, truth) = (read_model(&folder, None).unwrap().space, std::fs::read_to_string(folder.join("truth.tsv")));
    let level = |at: usize, text: &str| space.parameters[at].choices.iter().position(|own| own.spellings[0] == text);
    for (column, count) in [(9, 14), (10, 2)] {
        let entry = |line: &str| {
            let cells = line.split('\t').collect_vec();
            ((0..9).map(|at| level(at, cells[at]).unwrap() as u16).collect(), cells[column] != "same")
        };
        let differs: HashMap<Row, bool> = truth.as_ref().unwrap().lines().skip(1).map(entry).collect();
        let options = |row: &Row| row.iter().copied().enumerate().filter(|own| own.1 > 0).collect_vec();
        let failing = differs.iter().filter(|own| *own.1).map(|own| options(own.0)).collect_vec();
        let is_inside = |inner: &Vec<Setting>, outer: &Vec<Setting>| inner.iter().all(|own| outer.contains(own));
        let is_least = |own: &&Vec<Setting>| !failing.iter().any(|other| other != *own && is_inside(other, own));
        let causes: BTreeSet<_> = failing.iter().filter(is_least).cloned().collect();
        assert_eq!(causes.len(), count);
        for (strength, seeds, most) in [(2, 400, 300), (3, 100, 500)] {
            let (mut short, mut worst) = (0, 0);
            for seed in 0..seeds {
                let (findings, tests) =
                    search(&space, Inquiry { strength, ..seeded(seed) }, |row| outcome(differs[row]));
                let found = values(&findings);
                assert!(found.is_subset(&causes) && tests + findings.effort.total() <= most, "seed {seed}");
                assert!(causes.difference(&found).all(|cause| cause.len() > strength), "seed {seed}");
                worst = worst.max(tests + findings.effort.total());
                short += u64::from(found != causes);
            }
            println!(
                "{count} causes at strength {strength}: some were missed on {short} of {seeds} seeds; {worst} runs"
            );
            assert!(short <= seeds / 40);
        }
    }
}

#[test]
fn a_puzzle_among_the_constraints_ends_the_search_and_keeps_its_causes() {
    // With both switches on, ten pigeons need a hole each of nine.
    let are_on = Expr::And(vec![Expr::Among(10, vec![1]), Expr::Among(11, vec![1])]);
    let differ = |(one, other)| Expr::Compare(Comparison::NotEqual, Expr::Var(one).into(), Expr::Var(other).into());
    let rules = (0..10).tuple_combinations().map(|pair| are_on.clone().implies(differ(pair)));
    let space = plain_space(&[&[9; 10][..], &[2, 2]].concat(), rules);
    let rows = [[0, 0], [1, 0], [0, 1]].map(|switches| [&[0; 10][..], &switches].concat());
    let mut target = |row: &Row| outcome(row[10] == 1);
    let outcomes = rows.each_ref().map(target);
    let search = || find_causes(&space, &rows.each_ref(), &outcomes, Inquiry::default(), &mut target);
    let Ok(findings) = within_conflicts(100, search).unwrap();
    assert_eq!((values(&findings), findings.is_complete), (BTreeSet::from([vec![(10, 1)]]), false));
}
