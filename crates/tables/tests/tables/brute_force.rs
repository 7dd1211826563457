//! Findings and suites of small random tables, against a plain look at every input.

use std::collections::BTreeSet;

use fewest_tables::{FindingKind, Goal, Value};
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use super::sheet;

const NAMES: [&str; 3] = ["a", "b", "c"];

type Rule = ([(String, Check); 3], u32);
type Point = [i64; 3];
type Check = Box<dyn Fn(i64, &Point) -> bool>;

fn cell(random: &mut Random, column: usize) -> (String, Check) {
    let (low, length) = (random.random_range(0..7), random.random_range(0..4));
    let high = low + length;
    match random.random_range(0..9u32) {
        0 => (format!("< {high}"), Box::new(move |own, _| own < high)),
        1 => (format!(">= {low}"), Box::new(move |own, _| own >= low)),
        2 => (format!("[{low}..{high}]"), Box::new(move |own, _| low <= own && own <= high)),
        3 => (format!("not(({low}..{high}])"), Box::new(move |own, _| !(low < own && own <= high))),
        4 => (format!("{low}, > {high}"), Box::new(move |own, _| own == low || own > high)),
        5 if column == 1 => ("> a".to_owned(), Box::new(|own, point| own > point[0])),
        _ => ("-".to_owned(), Box::new(|_, _| true)),
    }
}

fn point(inputs: &Value) -> Point {
    NAMES.map(|name| inputs.get(name).unwrap().to_string().parse().unwrap())
}

#[test]
fn findings_and_suites_agree_with_brute_force() {
    let points = (0..343).map(|at| [at % 7, at / 7 % 7, at / 49]).collect_vec();
    for seed in 0..300 {
        let random = &mut Random::seed_from_u64(seed);
        let policy = ["U", "A", "F", "P", "C"][seed as usize % 5];
        let count = random.random_range(1..if seed % 7 == 0 { 40 } else { 8u32 });
        let rules =
            (0..count).map(|_| ([0, 1, 2].map(|at| cell(random, at)), random.random_range(0..3u32))).collect_vec();
        let header = NAMES.map(|name| format!("{name}: integer [0..6]")).join("\t");
        let line = |((cells, out), number): (&Rule, u32)| {
            format!("{number}\t{}\t{out}", cells.iter().map(|cell| &cell.0).join("\t"))
        };
        let text =
            format!("{policy}\t{header}\tout: r: number 0, 1, 2\n{}", rules.iter().zip(1..).map(line).join("\n"));
        let model = sheet(&text);

        let matching =
            |at: &Point| rules.iter().positions(|rule| (0..3).all(|own| rule.0[own].1(at[own], at))).collect_vec();
        let firing = |at: &Point| match (policy, matching(at)) {
            ("U", all) if all.len() > 1 => Vec::new(),
            ("A", all) if !all.iter().map(|&rule| rules[rule].1).all_equal() => Vec::new(),
            ("F", all) => all.into_iter().take(1).collect(),
            ("P", all) => all.into_iter().min_by_key(|&rule| rules[rule].1).into_iter().collect(),
            (_, all) => all,
        };
        let can_fire: BTreeSet<usize> = points.iter().flat_map(firing).collect();
        let can_match: BTreeSet<usize> = points.iter().flat_map(matching).collect();

        let findings = model.check();
        let of_kind = |kind| findings.iter().filter(move |finding| finding.kind == kind);
        let rules_of = |kind| of_kind(kind).map(|finding| finding.rules[0] - 1).collect::<BTreeSet<_>>();
        for gap in of_kind(FindingKind::Gap) {
            assert_eq!(matching(&point(&gap.witness)), [0; 0], "{text}");
        }
        for overlap in of_kind(FindingKind::Overlap) {
            assert!(
                overlap.rules.iter().all(|rule| matching(&point(&overlap.witness)).contains(&(rule - 1))),
                "{text}"
            );
        }
        assert_eq!(
            of_kind(FindingKind::Gap).next().is_some(),
            points.iter().any(|at| matching(at).is_empty()),
            "{text}"
        );
        let pairs = points.iter().flat_map(|at| matching(at).into_iter().array_combinations::<2>()).unique();
        let faulty = pairs.filter(|&[one, other]| policy == "U" || policy == "A" && rules[one].1 != rules[other].1);
        assert_eq!(of_kind(FindingKind::Overlap).filter(|own| own.is_fault).count(), faulty.count(), "{text}");
        assert_eq!(of_kind(FindingKind::Opaque).next(), None, "{text}");
        assert_eq!(
            rules_of(FindingKind::Unreachable),
            (0..rules.len()).filter(|own| !can_match.contains(own)).collect(),
            "{text}"
        );
        if "FP".contains(policy) {
            assert_eq!(rules_of(FindingKind::Masked), &can_match - &can_fire, "{text}");
        }
        if let Some(map) = (seed < 50).then(|| model.map(0)).flatten() {
            let mapped = map.cells.iter().flatten().map(|cell| {
                let (at, rules) = (point(&cell.witness), cell.rules.iter().map(|rule| rule - 1).collect_vec());
                assert_eq!(
                    (&rules, cell.is_fault),
                    (&matching(&at), firing(&at).is_empty() && policy != "C"),
                    "{text}"
                );
                rules
            });
            assert_eq!(mapped.collect::<BTreeSet<_>>(), points.iter().map(matching).collect(), "{text}");
        }
        for goal in [Goal::Rules, Goal::Boundaries] {
            let generated = model.generate(goal);
            let fired = generated.tests.iter().flat_map(|test| firing(&point(&test.inputs))).collect::<BTreeSet<_>>();
            assert_eq!((fired, generated.undecided), (can_fire.clone(), Vec::new()), "{text}");
        }
    }
}
