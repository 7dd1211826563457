//! Splits a suite among machines.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;

/// The most exchanges that even out the first split. Each looks at every test once.
const MOST_EXCHANGES: usize = 64;

/// Splits `order` into `count` shards of nearly equal cost. Each test is in exactly one, and each keeps the order.
///
/// `costs` is indexed by the numbers in `order`. No shard is empty unless there are fewer tests than shards. The result
/// depends on the arguments alone, so machines that have the same inputs agree without talking to each other.
pub fn shards(order: &[usize], costs: &[f64], count: usize) -> Vec<Vec<usize>> {
    assert!(count > 0, "tests need a shard");
    let most = order.iter().map(|&test| costs[test]).fold(f64::MIN_POSITIVE, f64::max);
    let cost = |place: usize| ((costs[order[place]] / most * f64::from(u32::MAX)) as i64).max(1);

    // Longest first, each to the shard with the least so far (Graham). Equal tests are dealt out best first.
    let mut shards: Vec<Vec<(i64, usize)>> = vec![Vec::new(); count];
    let mut loads: BinaryHeap<_> = (0..count).map(|shard| Reverse((0, shard))).collect();
    for place in (0..order.len()).sorted_by_key(|&place| Reverse(cost(place))) {
        let Reverse((load, shard)) = &mut *loads.peek_mut().expect("there is a shard");
        *load += cost(place);
        shards[*shard].push((cost(place), place));
    }
    shards.iter_mut().for_each(|shard| shard.reverse());
    for _ in 0..MOST_EXCHANGES {
        if !exchange(&mut shards) {
            break;
        }
    }
    let in_order =
        |shard: Vec<(i64, usize)>| shard.into_iter().map(|(_, place)| place).sorted().map(|place| order[place]);
    shards.into_iter().map(|shard| in_order(shard).collect()).collect()
}

/// Swaps a test of the longest shard for a quicker one, if that shortens it. Shards are in ascending order of cost.
fn exchange(shards: &mut [Vec<(i64, usize)>]) -> bool {
    let loads = shards.iter().map(|shard| shard.iter().map(|test| test.0).sum::<i64>()).collect_vec();
    let longest = loads.iter().position_max().expect("there is a shard");
    let mut best = None;
    for (other, tests) in shards.iter().enumerate() {
        let gap = loads[longest] - loads[other];
        for (own, &(cost, _)) in shards[longest].iter().enumerate() {
            let ideal = tests.partition_point(|test| test.0 < cost - gap / 2);
            for (theirs, test) in tests.iter().enumerate().take(ideal + 1).skip(ideal.saturating_sub(1)) {
                let saved = (cost - test.0).min(gap - (cost - test.0));
                best = best.max((saved > 0).then_some((saved, other, own, theirs)));
            }
        }
    }
    let Some((_, other, own, theirs)) = best else { return false };
    (shards[longest][own], shards[other][theirs]) = (shards[other][theirs], shards[longest][own]);
    [longest, other].into_iter().for_each(|shard| shards[shard].sort());
    true
}
