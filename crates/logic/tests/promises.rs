//! The meaning of the operators at their corners, and problems that are too large for brute force.

use fewest_logic::Arithmetic::{self, Add, Divide, Multiply, Remainder};
use fewest_logic::Comparison::{self, Equal, Greater, Less, LessOrEqual, NotEqual};
use fewest_logic::Value::{self, Int, Null, Real, Text};
use fewest_logic::{Distance, Expr, Literal, Solver, TooHard, clauses, within_conflicts};

fn compute(operation: Arithmetic, left: Expr, right: Expr) -> Expr {
    Expr::Compute(operation, Box::new(left), Box::new(right))
}

fn compare(test: Comparison, left: Expr, right: Expr) -> Expr {
    Expr::Compare(test, Box::new(left), Box::new(right))
}

fn sum_at_most(count: usize, budget: Value) -> Expr {
    let sum = (0..count).map(Expr::Var).reduce(|sum, next| compute(Add, sum, next)).unwrap();
    compare(LessOrEqual, sum, Expr::Const(budget))
}

fn numbers(count: usize, size: i64, value: fn(i64) -> Value) -> Vec<Vec<Value>> {
    vec![(0..size).map(value).collect(); count]
}

const HALVES: fn(i64) -> Value = |number| Real(number as f64 / 2.0);

#[test]
fn arithmetic_without_a_result_is_null() {
    assert_eq!(Divide.apply(&Int(-7), &Int(2)), Int(-3));
    assert_eq!(Remainder.apply(&Int(-7), &Int(2)), Int(-1));
    assert_eq!(Divide.apply(&Int(-7), &Real(2.0)), Real(-3.5));
    assert_eq!(Divide.apply(&Real(1.0), &Int(0)), Null);
    assert_eq!(Add.apply(&Int(i64::MAX), &Int(1)), Null);
    assert_eq!(Add.apply(&Text("1".into()), &Int(1)), Null);
}

#[test]
fn numbers_compare_exactly_and_other_kinds_do_not_mix() {
    assert!(Equal.holds(&Int(2), &Real(2.0)));
    assert!(Greater.holds(&Int((1 << 53) + 1), &Real((1u64 << 53) as f64)));
    assert!(NotEqual.holds(&Text("2".into()), &Int(2)) && !Less.holds(&Int(1), &Text("2".into())));
    assert!(Equal.holds(&Null, &Null) && !LessOrEqual.holds(&Null, &Null));
}

#[test]
fn a_list_of_forbidden_pairs_merges_into_one_clause() {
    let forbid = |level| !Expr::And(vec![Expr::Among(0, vec![0]), Expr::Among(1, vec![level])]);
    let found = clauses(&Expr::And(vec![forbid(0), forbid(2)]), &numbers(2, 3, Int), 10);
    let expected = vec![Literal { variable: 0, levels: vec![1, 2] }, Literal { variable: 1, levels: vec![1] }];
    assert_eq!(found, Some(vec![expected]));
}

#[test]
fn a_condition_that_needs_too_many_clauses_has_none() {
    let parity = (0..40).map(|at| Expr::Among(at, vec![0])).reduce(|a, b| Expr::Iff(Box::new(a), Box::new(b)));
    assert_eq!(clauses(&parity.unwrap(), &numbers(40, 2, Int), 100), None);
    assert_eq!(clauses(&sum_at_most(30, Int(50)), &numbers(30, 10, Int), 100), None);
}

#[test]
fn a_budget_over_thirty_variables_is_kept_to_the_last_unit() {
    for (domains, budget) in [(numbers(30, 100, Int), Int(150)), (numbers(30, 100, HALVES), Real(75.0))] {
        let mut solver = Solver::new(&domains, [&sum_at_most(30, budget)]);
        let mut row = [99; 30];
        assert!(solver.complete(&[(7, 99), (20, 51)], &mut row));
        assert_eq!(row.iter().sum::<u16>(), 150);
        assert!(!solver.allows(&[(7, 99), (20, 52)]));
    }
}

#[test]
fn products_over_a_thousand_values_are_decided() {
    let left = compute(Add, compute(Multiply, Expr::Var(0), Expr::Var(1)), Expr::Var(2));
    let condition = compare(Less, left, Expr::Var(3));
    for (domains, largest) in [(numbers(4, 1000, Int), 31), (numbers(4, 1000, HALVES), 62)] {
        let mut solver = Solver::new(&domains, [&condition]);
        assert!(solver.complete(&[(0, 32), (1, largest)], &mut [999, 999, 999, 0]));
        assert!(!solver.allows(&[(0, 32), (1, largest + 1)]));
    }
}

#[test]
fn a_variable_that_no_condition_mentions_is_written_only_if_fixed() {
    let mut solver = Solver::new(&numbers(3, 3, Int), [&Expr::Among(0, vec![2])]);
    let mut row = [0, 1, 1];
    assert!(!solver.complete(&[(2, 0), (2, 1)], &mut row));
    assert!(std::thread::scope(|scope| scope.spawn(|| solver.complete(&[(2, 0)], &mut row)).join().unwrap()));
    assert_eq!(row, [2, 1, 0]);
}

#[test]
fn a_bound_travels_along_a_chain_of_comparisons_without_a_search() {
    // The second link is negated, and the third is the wrong way round.
    let chain = [
        compare(Less, Expr::Var(0), Expr::Var(1)),
        !compare(LessOrEqual, Expr::Var(2), Expr::Var(1)),
        compare(Greater, Expr::Var(3), Expr::Var(2)),
    ];
    let mut solver = Solver::new(&numbers(4, 30, Int), &chain);
    let mut left = |fixed, variable| {
        let ruled_out = solver.ruled_out(&[fixed]).unwrap();
        (0..30).filter(|&level| !ruled_out.contains(&(variable, level))).collect::<Vec<_>>()
    };
    assert_eq!(left((0, 25), 3), [28, 29]);
    assert_eq!(left((3, 5), 0), [0, 1, 2]);
}

#[test]
fn variables_that_must_differ_are_counted_against_their_values() {
    // Variable 20 switches the rule on, and 19 alone has a twentieth value.
    let mut domains = numbers(20, 19, Int);
    domains[19].push(Int(19));
    domains.push(vec![Value::Bool(false), Value::Bool(true)]);
    let pairs = (0..20).flat_map(|high| (0..high).map(move |low| compare(NotEqual, Expr::Var(low), Expr::Var(high))));
    let mut solver = Solver::new(&domains, [&Expr::Var(20).implies(Expr::And(pairs.collect()))]);
    let crowded = [(19, 3), (20, 1)];
    assert!(!solver.allows(&crowded));
    assert_eq!(solver.to_blame(&crowded), crowded);
    assert!(solver.allows(&[(19, 19), (20, 1)]) && solver.allows(&[(19, 3), (20, 0)]));
}

#[test]
fn a_budget_is_out_of_reach_once_the_fixed_values_break_it() {
    let domains = numbers(3, 10, Int);
    let budget = Distance::new(&sum_at_most(3, Int(12)), &domains);
    let is_lost = |row| budget.is_out_of_reach(&domains, row, &|variable| variable == 2);
    assert_eq!([is_lost(&[6, 6, 9]), is_lost(&[6, 7, 0])], [false, true]);
}

/// No two pigeons share a hole, in a form that hides this from counting.
fn apart(pigeons: usize, holes: u16) -> Vec<Expr> {
    let apart = |one, other, hole| !Expr::And(vec![Expr::Among(one, vec![hole]), Expr::Among(other, vec![hole])]);
    let pairs = (0..pigeons).flat_map(|one| (0..one).map(move |other| (one, other)));
    pairs.flat_map(|(one, other)| (0..holes).map(move |at| apart(one, other, at))).collect()
}

#[test]
fn a_preference_that_leads_into_a_puzzle_is_dropped() {
    let mut domains = numbers(16, 15, Int);
    domains.extend(numbers(3, 2, Int));
    let switched_on = Expr::And((16..19).map(|switch| Expr::Among(switch, vec![1])).collect());
    let rules: Vec<_> = apart(16, 15).into_iter().map(|rule| switched_on.clone().implies(rule)).collect();
    let mut row = vec![0; 19];
    let solve = || Solver::new(&domains, &rules).complete_preferring(&[(16, 1)], &[(17, 1), (18, 1)], &mut row);
    assert_eq!(within_conflicts(20_000, solve), Ok(true));
    assert!(row[16] == 1 && rules.iter().all(|rule| rule.holds(&domains, &row)));
}

#[test]
fn a_puzzle_past_the_limit_gets_no_answer() {
    let has_seats = |pigeons: usize, holes: u16| {
        Solver::new(&numbers(pigeons, holes.into(), Int), &apart(pigeons, holes)).allows(&[])
    };
    assert_eq!(within_conflicts(50, || has_seats(7, 7)), Ok(true));
    assert_eq!(within_conflicts(50, || has_seats(3, 2)), Ok(false));
    assert_eq!(within_conflicts(50, || has_seats(7, 6)), Err(TooHard(50)));
    assert!(!has_seats(7, 6), "the limit ends with its job");
    let other = std::panic::catch_unwind(|| within_conflicts(50, || std::panic::resume_unwind(Box::new(7))));
    assert_eq!(other.unwrap_err().downcast_ref(), Some(&7));
}
