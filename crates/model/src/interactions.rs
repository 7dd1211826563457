//! Which sets of parameters a model wants combined.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::Space;

/// Every set of `strength` members that meets all quotas.
///
/// A suite owes each valid combination of values on each such set. A set that several blocks contain is owed once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// The members, in ascending order.
    pub parameters: Vec<usize>,
    /// The size of the sets: at least 1, at most the number of members.
    pub strength: usize,
    /// Limits on what a set may hold; usually none.
    pub quotas: Vec<Quota>,
}

/// How many of certain parameters a set holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quota {
    /// The parameters that are counted, in ascending order.
    pub parameters: Vec<usize>,
    /// The fewest that a set holds.
    pub least: usize,
    /// The most that a set holds.
    pub most: usize,
}

impl Quota {
    fn count(&self, set: &[usize]) -> usize {
        set.iter().filter(|member| self.parameters.binary_search(member).is_ok()).count()
    }
}

impl Block {
    /// Whether `set`, distinct parameters in any order, is one of this block's sets.
    pub fn contains(&self, set: &[usize]) -> bool {
        set.len() == self.strength
            && set.iter().all(|member| self.parameters.binary_search(member).is_ok())
            && self.quotas.iter().all(|quota| (quota.least..=quota.most).contains(&quota.count(set)))
    }

    /// A block whose strength is lowered, if need be, to a size that its members and quotas allow.
    fn fitted(parameters: Vec<usize>, strength: usize, quotas: Vec<Quota>) -> Block {
        let required = |member: &usize| quotas.iter().any(|quota| quota.least > 0 && quota.count(&[*member]) > 0);
        let mut largest: Vec<usize> = Vec::new();
        for member in parameters.iter().copied().sorted_by_key(|member| !required(member)) {
            largest.push(member);
            if largest.len() > strength || quotas.iter().any(|quota| quota.count(&largest) > quota.most) {
                largest.pop();
            }
        }
        Block { parameters, strength: largest.len(), quotas }
    }
}

impl Space {
    /// The sets of parameters that a suite of this `strength` combines.
    pub fn blocks(&self, strength: usize) -> Vec<Block> {
        let combined = |members: &mut dyn Iterator<Item = usize>| -> Vec<usize> {
            members.filter(|&member| !self.parameters[member].is_result).sorted().dedup().collect()
        };
        let mut blocks = Vec::new();
        let mut caps = Vec::new();
        for group in &self.groups {
            let members = combined(&mut group.parameters.iter().copied());
            let own = group.strength.unwrap_or(strength);
            if group.is_submodel && own < members.len() {
                caps.push(Quota { parameters: members.clone(), least: 0, most: own });
            }
            blocks.push(Block::fitted(members, own, Vec::new()));
        }

        // The strongest parameters lead sets of their size with all others; the rest then go on without them.
        let strength_of = |member: &usize| self.parameters[*member].strength.unwrap_or(strength);
        let mut rest = combined(&mut (0..self.parameters.len()));
        let mut leading = Vec::new();
        for own in rest.iter().map(strength_of).sorted_by_key(|&own| Reverse(own)).dedup().collect_vec() {
            let (leaders, others): (Vec<usize>, Vec<usize>) =
                rest.iter().partition(|member| strength_of(member) == own);
            let mut quotas = caps.iter().filter(|cap| cap.most < own).cloned().collect_vec();
            if !others.is_empty() {
                quotas.push(Quota { parameters: leaders, least: 1, most: own });
            }
            leading.push(Block::fitted(std::mem::replace(&mut rest, others), own, quotas));
        }
        leading.into_iter().chain(blocks).filter(|block| block.strength > 0).collect()
    }
}
