//! Projections against enumeration.

use std::collections::HashSet;

use fewest_logic::Arithmetic::{Add, Multiply, Remainder};
use fewest_logic::Comparison::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
use fewest_logic::symbolic::{Assignment, Prover, Scalar, Sort, Term, Terms};
use itertools::Itertools;

use crate::queries::Maker;
use crate::{INT, compare, compute, is_of};

fn solutions(terms: &Terms, variables: &[(u32, Sort)], condition: Term) -> Vec<Assignment> {
    let values = |&(index, sort): &(u32, Sort)| match sort {
        Sort::Int { min, max } => (min..=max).map(|number| (index, Scalar::Int(number))).collect_vec(),
        _ => vec![(index, Scalar::Bool(false)), (index, Scalar::Bool(true))],
    };
    let all = variables.iter().map(values).multi_cartesian_product().map(assignment);
    all.filter(|values| terms.evaluate(condition, values).is_true()).collect()
}

fn assignment(values: impl IntoIterator<Item = (u32, Scalar)>) -> Assignment {
    let mut assignment = Assignment::default();
    values.into_iter().for_each(|(index, value)| assignment.set(index, value));
    assignment
}

fn sum(maker: &mut Maker, terms: &mut Terms, variables: &[Term]) -> Term {
    let mut sum = terms.constant(Scalar::Int(maker.pick(&[0, 0, 0, 1, -2, 5])));
    for _ in 0..maker.pick(&[1, 1, 2, 2, 3]) {
        let part = compute(terms, maker.pick(variables), Multiply, Scalar::Int(maker.pick(&[1, 1, 1, -1, -1, 2, 3])));
        sum = terms.compute(Add, sum, part).unwrap();
    }
    if maker.pick(&[0, 1, 2, 3, 4, 5]) == 0 { terms.wrap(sum, 4, true) } else { sum }
}

fn linear_test(maker: &mut Maker, terms: &mut Terms, variables: &[Term]) -> Term {
    let left = sum(maker, terms, variables);
    let test = maker.pick(&[Less, Less, LessOrEqual, Greater, GreaterOrEqual, GreaterOrEqual, Equal, NotEqual]);
    match maker.pick(&[0, 1, 2, 3, 4, 5, 6, 7]) {
        0 => {
            let rest = compute(terms, maker.pick(variables), Remainder, Scalar::Int(maker.pick(&[2, 3])));
            compare(terms, rest, Equal, Scalar::Int(maker.pick(&[0, 1])))
        }
        1 => {
            let [one, other] = [(); 2].map(|()| linear_test(maker, terms, variables));
            terms.or(one, other)
        }
        _ => compare(terms, left, test, Scalar::Int(maker.pick(&[-3, 0, 0, 1, 2, 6]))),
    }
}

#[test]
fn a_projection_has_exactly_the_values_of_what_it_projects() {
    let (mut maker, mut terms, mut prover, mut shortened) = (Maker::new(5), Terms::default(), Prover::default(), 0);
    for round in 0..1500 {
        let query = maker.query(3, 3, false);
        let variables = (1..).zip(&query.sorts[1..]).map(|(index, &sort)| terms.variable(index, sort)).collect_vec();
        let mut conditions = (0..1 + round % 4).map(|_| linear_test(&mut maker, &mut terms, &variables)).collect_vec();
        conditions.extend(query.terms(&mut terms).unwrap().into_iter().take(usize::from(round % 3 == 0)));
        let held = (0..1 + round % 5 / 3).map(|_| sum(&mut maker, &mut terms, &variables)).collect_vec();
        let condition = terms.all(conditions);
        let old = terms.variables(&[&held[..], &[condition]].concat());
        let before = solutions(&terms, &old, condition);
        if before.is_empty() {
            continue;
        }
        let projection = prover.project(&mut terms, &held, condition);
        let new = terms.variables(&[&projection.held[..], &[projection.condition]].concat());
        let mut reached = HashSet::new();
        for values in &before {
            let moved = assignment((0..).zip(projection.origins.iter().map(|&own| terms.evaluate(own, values))));
            assert!(new.iter().all(|&(index, sort)| is_of(moved.get(index, sort), sort)), "round {round}");
            assert!(terms.evaluate(projection.condition, &moved).is_true(), "round {round}");
            for (&old, &new) in held.iter().zip(&projection.held) {
                assert_eq!(terms.evaluate(old, values), terms.evaluate(new, &moved), "round {round}");
            }
            reached.insert(moved.iter().collect_vec());
        }
        assert_eq!(reached.len(), solutions(&terms, &new, projection.condition).len(), "round {round}");
        shortened += usize::from(new.len() < old.len());
    }
    assert!(shortened > 250, "{shortened}");
}

#[test]
fn a_sum_of_amounts_becomes_one_variable() {
    let (mut terms, mut conditions) = (Terms::default(), Vec::new());
    let mut total = terms.constant(Scalar::Int(7));
    for index in 0..5 {
        let amount = terms.variable(index, INT);
        let (rest, exact) =
            (compute(&mut terms, amount, Remainder, Scalar::Int(20)), terms.compute(Add, total, amount));
        conditions.extend([terms.within(amount, 1, 100), compare(&mut terms, rest, Equal, Scalar::Int(0))]);
        total = terms.wrap(exact.unwrap(), 32, true);
    }
    let condition = terms.all(conditions);
    let projection = Prover::default().project(&mut terms, &[total], condition);
    assert_eq!(terms.show(projection.held[0], |_| "x".to_owned()), "20 * x + 7");
    assert_eq!(terms.variables(&projection.held), [(0, Sort::Int { min: 5, max: 25 })]);
    assert_eq!(terms.value(projection.condition), Some(Scalar::Bool(true)));
}

#[test]
fn a_real_between_two_others_goes_only_if_it_may_equal_one() {
    for (test, left) in [(LessOrEqual, 2), (Less, 3)] {
        let mut terms = Terms::default();
        let [low, middle, high] = [0, 1, 2].map(|index| terms.variable(index, Sort::Real));
        let conditions = [terms.compare(test, low, middle), terms.compare(Less, middle, high)];
        let condition = terms.all(conditions);
        assert_eq!(Prover::default().project(&mut terms, &[low, high], condition).origins.len(), left);
    }
}
