//! Worked examples, and the limits.

use fewest_logic::{Expr, Level, Value};
use fewest_model::{Group, PartialRow, Source, parse_model, parse_suite};
use fewest_testkit::plain_space;
use fewest_verify::{Finding, FindingKind, Flaw, InvalidRow, TooLarge, check, cover, cover_suite, indistinguishable};

fn is(parameter: usize, level: Level) -> Expr {
    Expr::Among(parameter, vec![level])
}

fn rows<const WIDTH: usize>(rows: &[[Level; WIDTH]]) -> Vec<PartialRow> {
    rows.iter().map(|row| row.map(Some).to_vec()).collect()
}

#[test]
fn a_pair_that_is_impossible_only_by_implication_is_not_required() {
    let space = plain_space(&[2, 2, 2], [is(0, 1).implies(is(1, 1)), is(1, 1).implies(is(2, 1))]);
    let report = cover(&space, &rows(&[[0, 0, 0], [0, 0, 1], [0, 1, 1], [1, 1, 1]]), 2, 10).unwrap();
    assert_eq!(report.required, 9);
    assert!(report.is_complete());
}

#[test]
fn each_invalid_row_says_why() {
    let mut space = plain_space(&[3, 3, 2], [is(0, 1).implies(is(1, 1)), is(1, 1).implies(is(2, 1))]);
    space.parameters[..2].iter_mut().for_each(|parameter| parameter.choices[2].is_negative = true);
    let mut suite = rows(&[[0, 1, 0], [2, 2, 0], [0, 0, 2]]);
    suite.extend([vec![Some(1), None, Some(0)], vec![Some(0)]]);
    let report = cover(&space, &suite, 2, 3).unwrap();
    let flaws: Vec<Flaw> = report.invalid.into_iter().map(|invalid| invalid.flaw).collect();
    use Flaw::*;
    assert_eq!(flaws, [Breaks(vec![2]), TwoNegatives(0, 1), Malformed, CannotBeCompleted(vec![1, 2]), Malformed]);
    assert_eq!((report.covered, report.missing.len()), (0, 3));
}

#[test]
fn an_unlisted_number_is_judged_by_the_constraints_whose_cells_are_stated() {
    let model = "constraints = ['gain < limit']\n[parameters]\ngain = { min = 0.0, max = 4.0 }\nlimit = [1, 3]";
    let space = parse_model(&Source::new("m.toml", model), None).unwrap().space;
    let suite = parse_suite("s.csv", b"gain,limit\n1.234,3\n1.234,1\n1.234,\n0.0,\n", &space).unwrap().suite;
    let report = cover_suite(&space, &suite, suite.rows(), 1, 0).unwrap();
    assert_eq!(report.invalid, [InvalidRow { row: 1, flaw: Flaw::Breaks(vec![1]) }]);
}

#[test]
fn an_absurd_job_is_refused_but_not_one_that_quotas_keep_small() {
    let mut space = plain_space(&[4; 300], []);
    assert!(matches!(cover(&space, &[], 6, 0), Err(TooLarge::Combinations { .. })));
    assert!(matches!(cover(&space, &[], 150, 0), Err(TooLarge::Combinations { .. })));
    assert!(matches!(indistinguishable(&space, &[], 4, 0), Err(TooLarge::Combinations { .. })));
    space.groups.push(Group { parameters: (5..300).collect(), strength: Some(1), is_submodel: true });
    assert_eq!(cover(&space, &[], 6, 0).unwrap().required, 295 * 4096 + 295 * 4);
}

#[test]
fn separate_contradictions_are_all_reported() {
    let space = plain_space(&[2, 2, 2], [is(0, 0), is(1, 0), is(2, 0), is(0, 1), is(2, 1)]);
    let mut causes: Vec<Vec<usize>> = check(&space).into_iter().map(|finding| finding.rules).collect();
    causes.sort();
    assert_eq!(causes, [[1, 4], [3, 5]]);
}

#[test]
fn a_conditional_parameter_that_always_applies_is_no_fault() {
    let mut space = plain_space(&[3], [is(0, 0)]);
    space.parameters[0].choices[2].value = Value::Null;
    assert_eq!(check(&space), [Finding { kind: FindingKind::DeadValue { parameter: 0, level: 1 }, rules: vec![1] }]);
}

#[test]
fn values_that_always_go_together_are_not_confused() {
    let suite = rows(&[[0, 0], [1, 1]]);
    let free = indistinguishable(&plain_space(&[2, 2], []), &suite, 1, 1).unwrap();
    assert_eq!((free.ambiguous, free.confused), (4, vec![[vec![(0, 0)], vec![(1, 0)]]]));
    let tied = plain_space(&[2, 2], [Expr::Iff(Box::new(is(0, 0)), Box::new(is(1, 0)))]);
    assert_eq!(indistinguishable(&tied, &suite, 1, 1).unwrap().ambiguous, 0);
}

#[test]
fn a_hard_puzzle_is_blamed_without_a_proof_for_each_of_its_constraints() {
    let pairs = (0..9).flat_map(|one| (0..one).map(move |other| (one, other)));
    let apart = pairs.flat_map(|(one, other)| (0..8).map(move |hole| is(one, hole).implies(!is(other, hole))));
    let findings = check(&plain_space(&[8; 10], apart.chain([is(9, 0)])));
    assert_eq!(findings, [Finding { kind: FindingKind::Contradiction, rules: (1..=36 * 8).collect() }]);
}
