//! Refuses a job that is too large before any work is done.

use fewest_model::{Block, Space};
use itertools::Itertools;

/// The most bits, one for each row and value, that a suite may take.
const MOST_SUITE_BITS: f64 = 8e9;

/// A job that would take hours, or more memory than most machines have.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs)]
pub enum TooLarge {
    #[error("there are about {count:.1e} combinations to check, and the limit is {most:.0e}; try a lower strength")]
    Combinations { count: f64, most: f64 },
    #[error("{rows} rows are too many to check against a model of {values} values")]
    Rows { rows: usize, values: usize },
}

pub(crate) fn admit(space: &Space, blocks: &[Block], rows: usize, most: f64) -> Result<(), TooLarge> {
    let count = blocks.iter().map(|block| combinations(space, block)).sum();
    if count > most {
        return Err(TooLarge::Combinations { count, most });
    }
    let values = space.parameters.iter().map(|parameter| parameter.choices.len()).sum();
    if rows as f64 * values as f64 > MOST_SUITE_BITS {
        return Err(TooLarge::Rows { rows, values });
    }
    Ok(())
}

/// An upper bound on a block's combinations, exact for a model without constraints or overlapping sub-models.
fn combinations(space: &Space, block: &Block) -> f64 {
    let all = combinations_among(space, block, &block.parameters);
    let Some(leaders) = block.quotas.iter().find(|quota| quota.least > 0).filter(|_| all.is_finite()) else {
        return all;
    };
    let others = block.parameters.iter().copied().filter(|member| leaders.parameters.binary_search(member).is_err());
    all - combinations_among(space, block, &others.collect_vec())
}

fn combinations_among(space: &Space, block: &Block, members: &[usize]) -> f64 {
    let cap_of = |member: &usize| {
        block.quotas.iter().position(|quota| quota.least == 0 && quota.parameters.binary_search(member).is_ok())
    };
    // Polynomials in which the coefficient of each power counts the combinations of that size.
    let mut total = vec![1.0];
    for (cap, capped) in &members.iter().sorted_by_key(|member| cap_of(member)).chunk_by(|member| cap_of(member)) {
        let most = cap.map_or(block.strength, |cap| block.quotas[cap].most);
        let factors = capped.map(|&member| [1.0, space.parameters[member].choices.len() as f64]);
        total = times(&total, &factors.fold(vec![1.0], |part, factor| times(&part, &factor, most)), block.strength);
    }
    total.get(block.strength).copied().unwrap_or(0.0)
}

/// The product of two polynomials, without the powers above `most`.
fn times(left: &[f64], right: &[f64], most: usize) -> Vec<f64> {
    let coefficient = |power: usize| (0..=power).filter_map(|at| Some(right.get(at)? * left.get(power - at)?)).sum();
    (0..=most.min(left.len() + right.len() - 2)).map(coefficient).collect()
}
