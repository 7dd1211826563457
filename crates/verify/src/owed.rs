//! Walks through the combinations that a suite owes.

use fewest_model::{Block, Quota};
use fixedbitset::FixedBitSet;
use itertools::Itertools;

use crate::rows::Numbering;
use crate::rules::Class;

/// Visits each owed combination of `live` values in `class` once, in batches: all but its last value, and the set of
/// last values that go with those.
pub(crate) fn for_each_batch(
    numbering: &Numbering,
    blocks: &[Block],
    class: Class,
    live: &FixedBitSet,
    mut visit: impl FnMut(&[usize], &FixedBitSet),
) {
    for (index, block) in blocks.iter().enumerate() {
        let mut block = block.clone();
        block.quotas.extend(class.map(|negative| Quota { parameters: vec![negative], least: 1, most: 1 }));
        let earlier = blocks[..index].iter().filter(|other| other.strength == block.strength).collect_vec();
        let mut members = numbering.set(block.parameters.iter().flat_map(|&member| numbering.values_of(member)));
        members.intersect_with(live);
        for_each_head(&block, &mut Vec::new(), &block.parameters, &mut |head, later| {
            let mut lasts = members.clone();
            lasts.remove_range(..numbering.values_of(later[0]).start);
            if !(block.quotas.is_empty() && earlier.is_empty()) {
                let mut set = [head, &[0]].concat();
                for &last in later {
                    set[head.len()] = last;
                    if !block.contains(&set) || earlier.iter().any(|other| other.contains(&set)) {
                        lasts.remove_range(numbering.values_of(last));
                    }
                }
            }
            if !lasts.is_clear() {
                for_each_choice(numbering, live, head, &mut Vec::new(), &mut |values| visit(values, &lasts));
            }
        });
    }
}

/// Visits the ways to extend `head` from `later` to one member short of a set, each with the members after it.
fn for_each_head(block: &Block, head: &mut Vec<usize>, later: &[usize], visit: &mut impl FnMut(&[usize], &[usize])) {
    let open = block.strength - head.len();
    let can_be_met = |quota: &Quota| {
        let held = head.iter().filter(|member| quota.parameters.binary_search(member).is_ok()).count();
        held <= quota.most && (held >= quota.least || quota.parameters.last() >= later.first())
    };
    if !block.quotas.iter().all(can_be_met) {
        return;
    }
    if open == 1 {
        return visit(head, later);
    }
    for index in 0..=later.len() - open {
        head.push(later[index]);
        for_each_head(block, head, &later[index + 1..], visit);
        head.pop();
    }
}

/// Visits the ways to extend `values` by a live value of each of `parameters`.
fn for_each_choice(
    numbering: &Numbering,
    live: &FixedBitSet,
    parameters: &[usize],
    values: &mut Vec<usize>,
    visit: &mut impl FnMut(&[usize]),
) {
    let Some((&parameter, others)) = parameters.split_first() else { return visit(values) };
    for value in numbering.values_of(parameter).filter(|&value| live[value]) {
        values.push(value);
        for_each_choice(numbering, live, others, values, visit);
        values.pop();
    }
}
