//! Suspects that are ranked from results alone.

use fewest_covering::{Budget, Method, Options, Unwatched, generate};
use fewest_model::Suite;
use fewest_run::{Outcome, Plan, Report, RowTest, Verdict, suspects};
use fewest_testkit::plain_space;
use itertools::Itertools;
use rand::seq::index::sample;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

#[test]
fn a_lone_cause_comes_first_in_a_locating_suite_and_two_come_first_in_a_large_one() {
    let space = plain_space(&[3; 8], vec![]);
    let (plan, random) = (Plan::new(&space), &mut Random::seed_from_u64(0));
    for (method, strength, count) in [(Method::Locating, 2, 1), (Method::Covering, 4, 2)] {
        let options = Options { method, strength, budget: Budget::Fast, ..Options::default() };
        let rows = generate(&space, &options, &Unwatched).unwrap().rows;
        let tests = plan.tests(&space, &mut Suite::new(&space, &rows)).unwrap();
        for size in [1, 2].into_iter().cycle().take(40) {
            let settings =
                sample(random, 8, size * count).into_iter().map(|at| (at, random.random_range(0..3))).collect_vec();
            let causes = settings.chunks(size).map(|cause| cause.iter().copied().sorted().collect_vec()).collect_vec();
            let fails =
                |test: &&RowTest| causes.iter().any(|cause| cause.iter().all(|&(at, level)| test.row()[at] == level));
            let (failing, passing): (Vec<_>, Vec<_>) = tests.iter().partition(fails);
            let first = suspects(&failing, &passing).into_iter().take(count).map(|own| own.values).collect_vec();
            assert!(causes.iter().all(|cause| first.contains(&plan.named(cause))), "{causes:?} and {first:?}");
        }
    }
}

#[test]
fn a_slight_failure_has_no_suspects() {
    let space = plain_space(&[3], vec![]);
    let plan = Plan::new(&space);
    let tests = plan.tests(&space, &mut Suite::new(&space, &[0, 1, 2].map(|level| vec![Some(level)]))).unwrap();
    let slight = Outcome::Differ("rounding".into());
    let verdict =
        |outcome| Verdict { outcome, excerpt: String::new(), duration: Default::default(), has_exited_well: true };
    let mut report = Report::new(&tests, [Outcome::Pass, slight.clone(), Outcome::TimeOut].map(verdict).into());
    report.slight = Some(slight);
    report.rank_suspects();
    assert_eq!(report.suspects.into_iter().map(|own| own.values).collect_vec(), [plan.named(&[(0, 2)])]);
}
