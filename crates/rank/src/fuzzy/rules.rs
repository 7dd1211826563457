//! Rules as blocks of cases. A case is one set for each input.

use super::norm::Norm;

/// For each input, a bit for each of its sets; [`ANY`] leaves the input out.
pub(super) type Block = Vec<u64>;

pub(super) const ANY: u64 = u64::MAX;

#[derive(Clone, Debug)]
pub(super) struct Rule {
    /// The rule as written, less what earlier rules with another conclusion have taken.
    pub blocks: Vec<Block>,
    pub conclusion: usize,
}

impl Rule {
    /// `inputs` has for each input the start of its `memberships`, and a bit for each that is above 0.
    pub fn strength(&self, norm: Norm, inputs: &[(usize, u64)], memberships: &[f64]) -> f64 {
        let may_hold = |block: &&Block| block.iter().zip(inputs).all(|(&sets, own)| sets == ANY || sets & own.1 != 0);
        let of_block = |block: &Block| {
            let named = block.iter().zip(inputs).filter(|own| *own.0 != ANY);
            named.fold(1.0, |all, (sets, &(start, held))| {
                norm.and(all, members(sets & held).fold(0.0, |any, set| norm.or(any, memberships[start + set])))
            })
        };
        self.blocks.iter().filter(may_hold).fold(0.0, |any, block| norm.or(any, of_block(block)))
    }
}

/// The positions of the bits that are set.
pub(super) fn members(sets: u64) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(sets), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

/// The cases that are in both blocks, if any.
pub(super) fn shared(one: &Block, other: &Block) -> Option<Block> {
    let pairs = one.iter().zip(other).map(|(one, other)| one & other);
    pairs.clone().all(|sets| sets != 0).then(|| pairs.collect())
}

/// The cases of `blocks` that are not in `taken`. `all` has every set of each input.
pub(super) fn without(blocks: Vec<Block>, taken: &Block, all: &Block) -> Vec<Block> {
    let mut left = Vec::new();
    for mut block in blocks {
        if shared(&block, taken).is_none() {
            left.push(block);
            continue;
        }
        for input in 0..block.len() {
            let outside = block[input] & all[input] & !taken[input];
            if outside != 0 {
                left.push([&block[..input], &[outside], &block[input + 1..]].concat());
                block[input] &= taken[input];
            }
        }
    }
    left
}
