//! Models and suites made from a seed.

use fewest_logic::{Arithmetic, Comparison, Expr, Level, Value};
use fewest_model::{Choice, Constraint, Group, Origin, Parameter, PartialRow, Space};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

/// A model whose parameters `p0`, `p1`, ... have these numbers of values, 0, 1, ..., and must meet `conditions`.
pub fn plain_space(sizes: &[usize], conditions: impl IntoIterator<Item = Expr>) -> Space {
    let choices = |size: usize| (0..size as i64).map(|at| Choice::new(Value::Int(at), at.to_string())).collect();
    let parameter = |(index, &size): (usize, &usize)| Parameter::new(format!("p{index}"), choices(size));
    Space {
        parameters: sizes.iter().enumerate().map(parameter).collect(),
        constraints: conditions
            .into_iter()
            .map(|condition| Constraint { condition, origin: Origin::default() })
            .collect(),
        ..Space::default()
    }
}

/// A model of up to six parameters of up to four values, which may have no valid row.
///
/// Most have constraints. Negative values, groups, sub-models, own strengths and results each occur in some.
pub fn random_space(seed: u64) -> Space {
    let random = &mut Random::seed_from_u64(seed);
    let count = random.random_range(1..=6).max(random.random_range(1..=6));
    let sizes: Vec<usize> = (0..count).map(|_| *[1, 2, 2, 2, 3, 3, 3, 4].choose(random).unwrap()).collect();
    let conditions: Vec<Expr> = (0..random.random_range(0..=count)).map(|_| condition(random, &sizes)).collect();
    let mut space = plain_space(&sizes, conditions);
    let [has_negatives, has_strengths, has_results, has_groups] = [3, 4, 6, 3].map(|odds| random.random_ratio(1, odds));
    for parameter in &mut space.parameters {
        for (level, choice) in parameter.choices.iter_mut().enumerate() {
            if has_negatives && random.random_ratio(1, if level == 0 { 20 } else { 4 }) {
                choice.is_negative = true;
                choice.spellings[0].insert(0, '~');
            }
        }
        parameter.strength = (has_strengths && random.random_ratio(1, 3)).then(|| random.random_range(1..=4));
        parameter.is_result = has_results && random.random_ratio(1, 4);
    }
    if has_groups {
        space.groups = (0..random.random_range(1..=3)).map(|_| group(random, count)).collect();
    }
    space
}

/// Up to `most` rows that pay no heed to the constraints, a few with open cells.
pub fn random_rows(space: &Space, seed: u64, most: usize) -> Vec<PartialRow> {
    let random = &mut Random::seed_from_u64(seed);
    let row = |random: &mut Random| {
        let is_partial = random.random_ratio(1, 4);
        let cell = |parameter: &Parameter| {
            (!is_partial || random.random()).then(|| random.random_range(0..parameter.choices.len() as Level))
        };
        space.parameters.iter().map(cell).collect()
    };
    (0..random.random_range(0..=most)).map(|_| row(random)).collect()
}

fn group(random: &mut Random, count: usize) -> Group {
    let sure = random.random_range(0..count);
    Group {
        parameters: (0..count).filter(|&member| member == sure || random.random()).collect(),
        strength: random.random_ratio(3, 4).then(|| random.random_range(1..=4)),
        is_submodel: random.random(),
    }
}

fn condition(random: &mut Random, sizes: &[usize]) -> Expr {
    match random.random_range(0..8) {
        0 => Expr::Iff(Box::new(atom(random, sizes)), Box::new(atom(random, sizes))),
        1 => atom(random, sizes).implies(Expr::And(vec![atom(random, sizes), atom(random, sizes)])),
        _ => Expr::Or((0..random.random_range(2..=3)).map(|_| atom(random, sizes)).collect()),
    }
}

fn atom(random: &mut Random, sizes: &[usize]) -> Expr {
    let [first, second, third] = [(); 3].map(|()| random.random_range(0..sizes.len()));
    let variable = |index| Box::new(Expr::Var(index));
    let test = *[Comparison::Equal, Comparison::NotEqual, Comparison::Less, Comparison::GreaterOrEqual]
        .choose(random)
        .unwrap();
    let is_level = Expr::Among(first, vec![random.random_range(0..sizes[first] as Level)]);
    match random.random_range(0..8) {
        0 => Expr::Compare(test, variable(first), variable(second)),
        1 => {
            let sum = Expr::Compute(Arithmetic::Add, variable(second), variable(third));
            Expr::Compare(test, variable(first), Box::new(sum))
        }
        2 | 3 => is_level,
        _ => !is_level,
    }
}
