//! Pages about orders of tests.

use fewest::rank::{COVERED, FAULTS, Score, gains};
use fewest::records::Gathered;
use fewest::report::{Curves, Line, List, Page, Role, Tests};
use itertools::Itertools;

use crate::cli::flaws::brief;
use crate::cli::wording::{self, number};

/// An order, under the name that a legend gives it.
pub type Order<'a> = (&'a str, &'a [usize]);

/// The page of the `chosen` tests, each with its reason if there are any.
pub fn ordered(mut page: Page, suite: &Gathered, chosen: &[usize], reasons: &[&str]) -> Page {
    let before = (0..chosen.len()).collect_vec();
    let orders = [("this order", chosen), ("the input's order", &before[..])];
    add_curves(&mut page, suite, &orders, suite.costs());
    let blind = |files: &[String], why: &str| files.iter().map(|file| [file.clone(), why.to_owned()]).collect_vec();
    let unseen = blind(&suite.unseen_files, "coverage cannot see it");
    let unreached = blind(&suite.unreached_files, "no test is known to run some of its changed code");
    page.add(List::new("Changes that no test may notice", ["File", "Why"], unseen.into_iter().chain(unreached)));

    let mut tests = Tests::default();
    let added = |matrix| suite.evidence.matrix(matrix).map(|own| gains(chosen, own));
    let columns = [("adds", added(COVERED)), ("new faults", added(FAULTS))];
    for &test in chosen {
        let at = tests.push();
        tests.set(at, Role::Input, "test", &suite.names[test]);
        tests.set(at, Role::Note, "new", if suite.is_new[test] { "yes" } else { "" });
        tests.set(at, Role::Note, "time", &suite.costs().map(|own| wording::seconds(own[test])).unwrap_or_default());
        for (name, gains) in &columns {
            tests.set(at, Role::Note, name, &gains.as_ref().map(|own| number(own[at])).unwrap_or_default());
        }
        tests.set(at, Role::Note, "why", reasons.get(at).unwrap_or(&""));
    }
    page.add(tests);
    page
}

/// The page of `score`. Scores that are means over past builds have no `orders`.
pub fn scored(mut page: Page, suite: &Gathered, scores: &[(String, Score)], orders: &[Vec<usize>]) -> Page {
    let row = |(name, own): &(String, Score)| {
        let [apfd, apfdc, napfd] = [own.apfd, own.apfdc, own.napfd].map(|share| format!("{share:.4}"));
        [name.clone(), apfd, apfdc, napfd, format!("{:.1}", own.first_failure)]
    };
    page.add(List::new("Scores", ["Technique", "APFD", "APFDc", "NAPFD", "First failure"], scores.iter().map(row)));
    let orders = scores.iter().zip(orders).map(|(own, order)| (own.0.as_str(), &order[..])).collect_vec();
    add_curves(&mut page, suite, &orders, suite.durations.as_deref().or(suite.costs()));
    if orders.is_empty() {
        let points = |own: &Score| Score::times().into_iter().zip(own.detected).map(<[f64; 2]>::from).collect();
        let lines = scores.iter().map(|(name, own)| Line { name: name.clone(), points: points(own) }).collect();
        let note = "The share of a build's failures that have shown, as a mean over the past builds.".to_owned();
        page.add(Curves { note, tests: None, ..Curves::over_tests("Fault detection", "failure", 1, lines, 0) });
    }
    page
}

fn add_curves(page: &mut Page, suite: &Gathered, orders: &[Order], costs: Option<&[f64]>) {
    page.warnings.extend(suite.warnings.iter().map(|own| brief(own).replacen("warning: ", "", 1)));
    let Some(&(_, first)) = orders.first() else { return };
    let seconds = costs.iter().flat_map(|costs| first.iter().map(|&test| costs[test] as f32)).collect_vec();
    let element = if suite.suite.is_some() { "combination" } else { "element" };
    for (name, title, noun) in [(FAULTS, "Fault detection", "fault"), (COVERED, "Coverage", element)] {
        let Some(matrix) = suite.evidence.matrix(name) else { continue };
        let total = gains(&(0..matrix.rows()).collect_vec(), matrix).into_iter().sum();
        let lines = orders.iter().map(|(name, order)| Line::of_gains(name, gains(order, matrix))).collect();
        let note = format!("Of the {noun}s that any test of the whole suite reaches.");
        page.add(Curves {
            note,
            seconds: seconds.clone(),
            ..Curves::over_tests(title, noun, total, lines, first.len())
        });
    }
    if let Some(risks) = suite.evidence.per_test("risk").filter(|_| suite.evidence.matrix(FAULTS).is_none()) {
        let parts = risks.iter().map(|risk| (risk * 1e9) as u64).collect_vec();
        let lines = orders.iter().map(|(name, order)| Line::of_gains(name, order.iter().map(|&test| parts[test])));
        let note = "Each test's share of the next build's failures, as past builds forecast it.".to_owned();
        let curves = Curves::over_tests(
            "Failures to expect",
            "expected failure",
            parts.iter().sum(),
            lines.collect(),
            first.len(),
        );
        page.add(Curves { note, seconds, has_only_shares: true, ..curves });
    }
}
