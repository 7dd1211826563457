//! The engine against the definitions, taken literally.

use std::path::Path;

use fewest_mcdc::{Condition, Criterion, Decision, Evaluation, Formula, Formulas, Status, Suite, Test};
use fewest_model::Source;
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

const BOTH: [Criterion; 2] = [Criterion::UniqueCause, Criterion::Masking];

fn formulas(text: &str) -> Formulas {
    Formulas::parse(&Source::new("m.bool", text)).unwrap()
}

/// Evaluates as Rust does, and tells `seen` of each condition.
fn run(formula: &Formula, point: u32, seen: &mut dyn FnMut(usize)) -> bool {
    match formula {
        Formula::Constant(truth) => *truth,
        Formula::Condition(at) => {
            seen(*at);
            point >> at & 1 == 1
        }
        Formula::Not(operand) => !run(operand, point, seen),
        Formula::And(all) => all.iter().all(|own| run(own, point, seen)),
        Formula::Or(all) => all.iter().any(|own| run(own, point, seen)),
        Formula::Xor(all) => all.iter().fold(false, |odd, own| odd ^ run(own, point, seen)),
    }
}

fn random_formula(
    random: &mut Random,
    leaves: usize,
    operators: u32,
    leaf: &mut dyn FnMut(&mut Random) -> usize,
) -> Formula {
    let formula = if leaves == 1 {
        Formula::Condition(leaf(random))
    } else {
        let left = random.random_range(1..leaves);
        let operands = [left, leaves - left].map(|own| random_formula(random, own, operators, leaf)).to_vec();
        [Formula::And, Formula::Or, Formula::Xor][random.random_range(0..operators) as usize](operands)
    };
    if random.random_ratio(1, 4) { Formula::Not(Box::new(formula)) } else { formula }
}

/// Whether two evaluations are a pair, by trying every value of the conditions that were skipped.
fn is_pair(decision: &Decision, criterion: Criterion, condition: usize, pair: [Evaluation; 2]) -> bool {
    let count = decision.conditions.len();
    let value = |point: u32| run(&decision.formula, point, &mut |_| ());
    let fits = |own: Evaluation, point: u32| {
        (0..count).all(|at| own.get(at).is_none_or(|truth| truth == (point >> at & 1 == 1)))
    };
    let deciding = |own: Evaluation| {
        (0..1 << count).filter(|&point| fits(own, point) && value(point) != value(point ^ 1 << condition)).collect_vec()
    };
    let [ones, others] = pair.map(deciding);
    pair.map(|own| own.get(condition)) == [Some(true), Some(false)]
        && ones.iter().cartesian_product(&others).any(|(&one, &other)| match criterion {
            Criterion::UniqueCause => one ^ other == 1 << condition,
            Criterion::Masking => value(one) != value(other),
        })
}

fn covered_literally(suite: &Suite) -> Vec<bool> {
    let of_decision = |(at, decision): (usize, &Decision)| {
        let all = suite.tests.iter().flat_map(|test| &test.evaluations).filter(|own| own.0 == at).map(|own| own.1);
        let all = all.unique().collect_vec();
        let is_covered = |condition| {
            all.iter().cartesian_product(&all).any(|(&a, &b)| is_pair(decision, suite.criterion, condition, [a, b]))
        };
        (0..decision.conditions.len()).map(is_covered).collect_vec()
    };
    suite.decisions.iter().enumerate().flat_map(of_decision).collect()
}

fn covered(suite: &Suite) -> Vec<bool> {
    let report = suite.measure();
    report.decisions.iter().flat_map(|own| &own.conditions).map(|own| own.status == Status::Covered).collect()
}

/// Decisions as in code, and tests that evaluate each up to twice.
fn random_suite(random: &mut Random, criterion: Criterion, tests: usize) -> Suite {
    let mut suite = Suite { criterion, ..Suite::default() };
    for name in 0..random.random_range(1..=3) {
        let (count, mut numbers) = (random.random_range(1..=5), 0..);
        let formula = random_formula(random, count, 2, &mut |_| numbers.next().unwrap());
        suite.decisions.push(Decision::new(name.to_string(), "", formula, vec![Condition::new("c"); count]));
    }
    for id in 0..tests {
        let mut test = Test { id: id.to_string(), ..Test::default() };
        for (at, decision) in suite.decisions.iter().enumerate() {
            for _ in 0..[0, 1, 1, 1, 2][random.random_range(0..5)] {
                let (point, mut evaluation) = (random.random::<u32>(), Evaluation::default());
                run(&decision.formula, point, &mut |own| evaluation.set(own, point >> own & 1 == 1));
                test.evaluations.push((at, evaluation));
            }
        }
        suite.tests.push(test);
    }
    suite
}

#[test]
fn short_circuited_evaluations_are_measured_as_the_definitions_say() {
    let random = &mut Random::seed_from_u64(1);
    for (_, criterion) in (0..200).cartesian_product(BOTH) {
        let suite = random_suite(random, criterion, 6);
        assert_eq!(covered(&suite), covered_literally(&suite), "{}", suite.to_json());
        for (decision, report) in suite.decisions.iter().zip(suite.measure().decisions) {
            for (at, pair) in report.conditions.into_iter().enumerate().filter_map(|(at, own)| Some((at, own.pair?))) {
                let pair =
                    pair.map(|half| (half.test.parse::<usize>().unwrap(), half.conditions.into_iter().collect()));
                assert!(is_pair(decision, criterion, at, pair.map(|half| half.1)));
                assert!(pair.iter().all(|half| suite.tests[half.0].evaluations.iter().any(|own| own.1 == half.1)));
            }
        }
    }
}

#[test]
fn a_reduction_keeps_every_pair_with_the_fewest_tests() {
    let random = &mut Random::seed_from_u64(2);
    for (_, criterion) in (0..60).cartesian_product(BOTH) {
        let suite = random_suite(random, criterion, 9);
        let (all, reduction) = (covered(&suite), suite.reduction(0));
        let least = (0..9).powerset().find(|part| covered(&suite.with_tests(part.clone())) == all).unwrap().len();
        assert_eq!(covered(&suite.with_tests(reduction.tests.clone())), all);
        assert_eq!((reduction.tests.len(), suite.reduced_on(1).tests.len()), (least, least));
        assert_eq!((suite.reduced_on(2), covered(&suite.reduced_on(1))), (suite.reduced_on(1), all.clone()));
        assert!(reduction.lower_bound <= least);
        let last_holders = reduction.halves.iter().map(|holders| *holders.last().unwrap());
        assert_eq!(covered(&suite.with_tests(last_holders)), all);
    }
}

#[test]
fn generated_suites_cover_every_variable_that_has_an_effect() {
    let random = &mut Random::seed_from_u64(3);
    for (round, criterion) in (0..60).cartesian_product(BOTH) {
        let formula = random_formula(random, 2 + round % 9, 3, &mut |random| random.random_range(0..4));
        let formulas = formulas(&format!("f = {formula}"));
        let generated = formulas.generate(criterion, 0);
        let decision = &generated.suite.decisions[0];
        let count = decision.conditions.len();
        let point = |point: u32| Test {
            evaluations: vec![(0, (0..count).map(|at| Some(point >> at & 1 == 1)).collect())],
            ..Test::default()
        };
        let everything = Suite { tests: (0..1 << count).map(point).collect(), ..generated.suite.clone() };
        let effective = covered_literally(&everything);
        assert_eq!(covered_literally(&generated.suite), effective, "{formula}");
        assert_eq!(decision.conditions.iter().map(|own| !own.is_impossible).collect_vec(), effective);
        assert!(generated.lower_bound <= generated.suite.tests.len());
        assert!(criterion == Criterion::UniqueCause || generated.lower_bound == generated.suite.tests.len());
        let smaller = generated.suite.tests.len().saturating_sub(1);
        let mut parts = (0..1 << count).combinations(smaller).filter(|_| smaller > 0);
        assert!(parts.all(|part| covered(&everything.with_tests(part)) != effective), "{formula} by {criterion}");
    }
}

#[test]
fn a_hundred_variables_take_a_hundred_and_one_tests() {
    let (random, mut numbers) = (&mut Random::seed_from_u64(4), 0..);
    let formulas = formulas(&format!("f = {}", random_formula(random, 100, 2, &mut |_| numbers.next().unwrap())));
    let [unique, masking] = BOTH.map(|criterion| formulas.generate(criterion, 0).suite.measure());
    assert_eq!((unique.tests, unique.covered, masking.covered), (101, 100, 100));
    assert!(masking.tests < 70 && masking.tests == formulas.generate(Criterion::Masking, 0).lower_bound);
}

#[test]
fn a_few_repeats_among_many_variables_still_leave_a_least_suite() {
    let random = &mut Random::seed_from_u64(5);
    for round in 0..24 {
        let mut leaves = (0..60).collect_vec();
        (0..3).for_each(|_| leaves.insert(random.random_range(0..60), random.random_range(0..60)));
        let formula = random_formula(random, leaves.len(), 2 + round % 2, &mut |_| leaves.pop().unwrap());
        let generated = formulas(&format!("f = {formula}")).generate(Criterion::UniqueCause, 0);
        let report = generated.suite.measure();
        assert_eq!((report.covered, report.tests), (report.required, report.required + 1), "{formula}");
    }
}

#[test]
fn no_reduction_of_all_assignments_is_below_a_masking_suite_that_is_called_least() {
    let random = &mut Random::seed_from_u64(6);
    for round in 0..40 {
        let mut numbers = 0..;
        let formula = match round % 2 {
            0 => random_formula(random, 8, 2, &mut |_| numbers.next().unwrap()),
            _ => random_formula(random, 20, 3, &mut |random| random.random_range(0..8)),
        };
        let generated = formulas(&format!("f = {formula}")).generate(Criterion::Masking, 0);
        let count = generated.suite.decisions[0].conditions.len();
        let evaluation = |point: u32| (0..count).map(|at| Some(point >> at & 1 == 1)).collect();
        let tests = (0..1 << count).map(|point| Test { evaluations: vec![(0, evaluation(point))], ..Test::default() });
        let everything = Suite { tests: tests.collect(), ..generated.suite.clone() };
        assert_eq!(covered(&generated.suite), covered(&everything), "{formula}");
        assert_eq!(generated.suite.tests.len(), generated.lower_bound, "{formula}");
        assert!(generated.lower_bound <= everything.reduction(0).tests.len(), "{formula}");
    }
    let wide = formulas(&format!("f = {}", random_formula(random, 60, 3, &mut |random| random.random_range(0..30))));
    let report = wide.generate(Criterion::Masking, 0).suite.measure();
    assert!(report.missing.is_empty() && report.tests <= report.covered);
}

#[test]
fn a_suite_file_reads_back_as_it_was_and_damage_is_placed() {
    let suite = random_suite(&mut Random::seed_from_u64(5), Criterion::Masking, 4);
    let read = |text: &str| Suite::parse(&Source::new("s.json", text));
    let text = suite.to_json();
    assert_eq!(read(&text).unwrap(), suite);
    for (damaged, message) in [
        (text.replacen("\"version\":1", "\"version\":7", 1), "version 7"),
        (text.replacen("\"evaluations\":\"", "\"evaluations\":\"9:T ", 1), "`9:T` is no evaluation"),
        (text.replacen("\"id\":\"1\"", "\"id\":\"0\"", 1), "two tests have the id `0`"),
        (text.replacen("c0", "c77", 1), "do not agree"),
        (text[..text.len() / 2].to_owned(), "s.json:"),
    ] {
        assert!(Suite::is_file(damaged.as_bytes()));
        let error = read(&damaged).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn other_spellings_of_a_formula_mean_the_same() {
    let plain = formulas("f = a & ~b | c ^ d").decisions.remove(0).formula;
    assert_eq!(plain.to_string(), "(c0 & ~c1) | (c2 ^ c3)");
    for text in [
        "# title\r\n\r\n f=a&&!b||c^d; # why",
        "// note\nf := a AND not b Or c xor d; // why",
        "f = (a ∧ ¬b) ∨ (c ⊕ d)",
    ] {
        assert_eq!(formulas(text).decisions[0].formula, plain, "{text}");
    }
}

#[test]
fn mistakes_in_formulas_are_named_with_their_place() {
    let (deep, wide) = (format!("f = {}a", "(".repeat(100_000)), format!("f = v{}", (0..129).join(" | v")));
    for (text, message) in [
        ("f = a &", "not the end of the line"),
        ("f = (a | b", "`)`"),
        ("f = a & 2", "`2` is neither"),
        ("f = a b", "m.bool:1:7"),
        ("f = a\nf = b", "two formulas are called `f`"),
        ("f = a\ng = f & b", "both a variable and a formula"),
        ("a & b", "name = formula"),
        ("# nothing", "holds no formula"),
        (&deep, "limit of 200"),
        (&wide, "limit of 128"),
    ] {
        let error = Formulas::parse(&Source::new("m.bool", text)).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
#[ignore = "reads ../shared/data"]
fn the_tcas_formulas_get_their_minima_with_any_seed() {
    let table =
        Source::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/mcdc/tcas2.txt")).unwrap();
    let rows = table.text().lines().filter(|line| !line.starts_with('#')).map(|line| line.split('\t').collect_vec());
    let formulas = formulas(&rows.map(|row| format!("{} = {}", row[0], row[7])).join("\n"));
    for seed in 0..20 {
        let generated = formulas.generate(Criterion::UniqueCause, seed);
        let report = generated.suite.measure();
        assert_eq!((report.tests, generated.lower_bound, report.covered, report.required), (212, 212, 192, 192));
        let idle = report.impossible.iter().map(|own| format!("{} {}", own.decision, own.condition)).sorted();
        assert_eq!(idle.collect_vec(), ["D10 b", "D10 h"]);
    }
    let masking = formulas.generate(Criterion::Masking, 0);
    assert_eq!((masking.suite.measure().covered, masking.suite.tests.len()), (192, masking.lower_bound));
    println!("{} under masking", masking.lower_bound);
}
