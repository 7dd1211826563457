//! Depth-first branch and bound.

use itertools::Itertools;

use super::bound;
use super::problem::Problem;

#[derive(Default)]
pub(super) struct Proof {
    /// A cheaper cover, as a problem with nothing left to decide.
    pub best: Option<Problem>,
    /// Whether none can be cheaper still.
    pub is_complete: bool,
}

/// Looks for covers that cost less than `limit`, until `steps` reaches `allowed`.
pub(super) fn beat(problem: Problem, mut limit: u64, allowed: u64, steps: &mut u64) -> Proof {
    let (mut open, mut best) = (vec![problem], None);
    while let Some(mut node) = open.pop_if(|_| *steps < allowed) {
        if !node.presolve(steps) || node.spent >= limit {
            continue;
        }
        if node.matrix.columns() == 0 {
            (limit, best) = (node.spent, Some(node));
            continue;
        }
        let (room, size) = (limit - node.spent, node.size());
        let bound = bound::raise(&mut node, room, 100 * size, steps);
        if bound.whole() >= room {
            continue;
        }
        // A row is settled if the opposite of what its reduced cost suggests would use up the room.
        let is_settled = |row: usize| bound.whole_with(bound.reduced[row].abs()) >= room;
        let rows = 0..node.matrix.rows();
        if rows.clone().any(is_settled) {
            let taken = rows.filter(|&row| is_settled(row) && bound.reduced[row] < 0).collect_vec();
            node.decide(&taken, is_settled);
            open.push(node);
            continue;
        }
        let holders = node.matrix.holders();
        let urgency = |&column: &usize| node.prices[column] / f64::from(holders[column]) / f64::from(holders[column]);
        let column =
            (0..holders.len()).max_by(|a, b| urgency(a).total_cmp(&urgency(b))).expect("a column is left") as u32;
        let candidates = rows.filter(|&row| node.matrix.has(row, column..column + 1));
        let row = candidates.min_by_key(|&row| bound.reduced[row]).expect("a cover is possible");
        let mut with = node.clone();
        with.decide(&[row], |_| false);
        node.decide(&[], |other| other == row);
        open.extend([node, with]);
    }
    Proof { best, is_complete: open.is_empty() }
}
