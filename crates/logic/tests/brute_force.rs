//! Clauses and the solver agree with the evaluator on every assignment of random conditions.

use fewest_logic::{Arithmetic, Clause, Comparison, Expr, Level, Solver, Value, clauses};
use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

const TESTS: [Comparison; 6] = {
    use Comparison::*;
    [Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual]
};
const OPERATIONS: [Arithmetic; 5] = {
    use Arithmetic::*;
    [Add, Subtract, Multiply, Divide, Remainder]
};

fn whole(random: &mut Random) -> Value {
    match random.random_range(0..12) {
        0 => Value::Int(*[i64::MIN, i64::MAX, i64::MIN + 1, 1 << 32, -1].choose(random).unwrap()),
        1 => Value::Null,
        _ => Value::Int(random.random_range(-9..=9)),
    }
}

fn value(random: &mut Random) -> Value {
    match random.random_range(0..7) {
        0 => Value::Bool(random.random()),
        1 => Value::Text(["", "a", "b"].choose(random).unwrap().to_string()),
        2 => Value::Real(*[-2.5, -0.0, 0.1, 2.0, 3.5, i64::MAX as f64, -1e300].choose(random).unwrap()),
        _ => whole(random),
    }
}

fn term(random: &mut Random, domains: &[Vec<Value>], depth: usize) -> Box<Expr> {
    Box::new(match random.random_range(0..if depth == 0 { 4 } else { 10 }) {
        0 => Expr::Const(value(random)),
        1..4 => Expr::Var(random.random_range(0..domains.len())),
        4 => condition(random, domains, depth - 1),
        _ => {
            let operation = *OPERATIONS.choose(random).unwrap();
            Expr::Compute(operation, term(random, domains, depth - 1), term(random, domains, depth - 1))
        }
    })
}

fn condition(random: &mut Random, domains: &[Vec<Value>], depth: usize) -> Expr {
    let operand = |random: &mut Random| condition(random, domains, depth - 1);
    match random.random_range(0..if depth == 0 { 5 } else { 12 }) {
        0 | 1 => {
            let variable = random.random_range(0..domains.len());
            Expr::Among(variable, (0..domains[variable].len() as Level).filter(|_| random.random()).collect())
        }
        2 | 3 => Expr::Compare(*TESTS.choose(random).unwrap(), term(random, domains, 2), term(random, domains, 1)),
        4 => *term(random, domains, 0),
        5 => !operand(random),
        6 | 7 => Expr::And((0..random.random_range(0..4)).map(|_| operand(random)).collect()),
        8 | 9 => Expr::Or((0..random.random_range(0..4)).map(|_| operand(random)).collect()),
        _ => Expr::Iff(Box::new(operand(random)), Box::new(operand(random))),
    }
}

/// Many small domains of any values, or a few of whole numbers that are large enough to be turned into bits.
fn problem(random: &mut Random) -> (Vec<Vec<Value>>, Expr) {
    let (sizes, value): (Vec<usize>, fn(&mut Random) -> Value) = match random.random_range(0..5) {
        0 => (vec![70, 3], value),
        1 | 2 => (vec![14, 9, 2], whole),
        _ => ((0..5).map(|_| random.random_range(1..=4)).collect(), value),
    };
    let domains = sizes.iter().map(|&size| (0..size).map(|_| value(random)).collect_vec()).collect_vec();
    let depth = random.random_range(0..4);
    let condition = condition(random, &domains, depth);
    (domains, condition)
}

fn all_rows(domains: &[Vec<Value>]) -> Vec<Vec<Level>> {
    domains.iter().map(|domain| 0..domain.len() as Level).multi_cartesian_product().collect()
}

fn assert_tidy(found: &[Clause], domains: &[Vec<Value>]) {
    for clause in found {
        assert!(clause.is_sorted_by(|a, b| a.variable < b.variable));
        assert!(clause.iter().all(|literal| literal.levels.is_sorted_by(|a, b| a < b)));
        assert!(clause.iter().all(|literal| (1..domains[literal.variable].len()).contains(&literal.levels.len())));
    }
    for (one, other) in found.iter().tuple_combinations() {
        let differing = one.iter().chain(other).filter(|literal| !(one.contains(literal) && other.contains(literal)));
        assert!(differing.map(|literal| literal.variable).unique().count() > 1, "{one:?} and {other:?} merge");
    }
}

#[test]
fn clauses_hold_exactly_where_their_condition_does() {
    for seed in 0..400 {
        let (domains, condition) = problem(&mut Random::seed_from_u64(seed));
        let found = clauses(&condition, &domains, 1000).unwrap();
        assert_tidy(&found, &domains);
        for row in all_rows(&domains) {
            let holds = |clause: &Clause| clause.iter().any(|literal| literal.levels.contains(&row[literal.variable]));
            assert_eq!(found.iter().all(holds), condition.holds(&domains, &row), "seed {seed}, {row:?}");
        }
    }
}

#[test]
fn the_solver_accepts_exactly_the_rows_that_hold() {
    for seed in 0..300 {
        let (domains, condition) = problem(&mut Random::seed_from_u64(seed));
        let mut solver = Solver::new(&domains, [&condition]);
        for row in all_rows(&domains) {
            let fixed = row.iter().copied().enumerate().collect_vec();
            let is_accepted = solver.complete(&fixed, &mut vec![0; row.len()]);
            assert_eq!(is_accepted, condition.holds(&domains, &row), "seed {seed}, {row:?}");
        }
    }
}

#[test]
fn the_solver_completes_whatever_can_be_completed_and_keeps_a_valid_row() {
    for seed in 0..300 {
        let random = &mut Random::seed_from_u64(seed);
        let (domains, first) = problem(random);
        let conditions = [first, condition(random, &domains, 2)];
        let mut solver = Solver::new(&domains, &conditions);
        let rows = all_rows(&domains);
        let valid = rows.iter().filter(|row| conditions.iter().all(|one| one.holds(&domains, row))).collect_vec();
        let agrees = |row: &[Level], fixed: &[(usize, Level)]| fixed.iter().all(|&(at, level)| row[at] == level);
        let is_possible = |fixed: &[(usize, Level)]| valid.iter().any(|row| agrees(row, fixed));
        for _ in 0..20 {
            let (hint, source) = (rows.choose(random).unwrap(), rows.choose(random).unwrap());
            let fixed = source.iter().copied().enumerate().filter(|_| random.random_ratio(1, 3)).collect_vec();
            let mut row = hint.clone();
            if solver.complete(&fixed, &mut row) {
                assert!(valid.contains(&&row) && agrees(&row, &fixed), "seed {seed}");
                assert!(row == *hint || !valid.contains(&hint) || !agrees(hint, &fixed), "seed {seed}");
            } else {
                assert!(row == *hint && !is_possible(&solver.to_blame(&fixed)), "seed {seed}");
            }
            match solver.ruled_out(&fixed) {
                Some(values) => assert!(values.iter().all(|&value| !is_possible(&[&fixed[..], &[value]].concat()))),
                None => assert!(!is_possible(&fixed), "seed {seed}"),
            }
        }
    }
}

#[test]
fn what_is_out_of_reach_has_no_solution() {
    let mut proofs = 0;
    for seed in 0..1500 {
        let random = &mut Random::seed_from_u64(seed);
        let (domains, condition) = problem(random);
        let (distance, rows) = (fewest_logic::Distance::new(&condition, &domains), all_rows(&domains));
        for row in rows.sample(random, 5) {
            let is_free = domains.iter().map(|_| random.random_ratio(1, 3)).collect_vec();
            if distance.is_out_of_reach(&domains, row, &|variable| is_free[variable]) {
                let mut near = rows.iter().filter(|other| (0..row.len()).all(|at| is_free[at] || other[at] == row[at]));
                assert!(!near.any(|other| condition.holds(&domains, other)), "seed {seed}, {row:?}");
                proofs += 1;
            }
        }
    }
    assert!(proofs > 500, "only {proofs} cases were out of reach");
}

/// Whole numbers and fractions, too many for their sums and products to be listed.
fn fractions(random: &mut Random) -> Vec<Value> {
    let number = |random: &mut Random| match random.random_range(0..10) {
        0 => value(random),
        1..4 => Value::Int(random.random_range(-20..=20)),
        _ => Value::Real(f64::from(random.random_range(-200..=200)) / 10.0),
    };
    (0..66).map(|_| number(random)).collect()
}

#[test]
fn lessons_about_fractions_never_rule_out_a_solution() {
    for seed in 0..120 {
        let random = &mut Random::seed_from_u64(seed);
        let domains = [fractions(random), fractions(random)];
        let both = Expr::Compute(*OPERATIONS.choose(random).unwrap(), Box::new(Expr::Var(0)), Box::new(Expr::Var(1)));
        let left = Expr::Compute(*OPERATIONS.choose(random).unwrap(), Box::new(both), term(random, &domains, 0));
        let condition = Expr::Compare(*TESTS.choose(random).unwrap(), Box::new(left), term(random, &domains, 1));
        let mut solver = Solver::new(&domains, [&condition]);
        for row in all_rows(&domains).sample(random, 300) {
            let is_allowed = solver.allows(&[(0, row[0]), (1, row[1])]);
            assert_eq!(is_allowed, condition.holds(&domains, row), "seed {seed}, {row:?}");
        }
    }
}
