//! The cheapest links to repeat so that as many enter each node as leave it.
//!
//! This is a minimum-cost flow without capacities, by the primal-dual method: Dijkstra's search moves the potentials,
//! and depth-first searches then push all that fits along links of zero reduced cost. Steps cost 0 or 1, so there are few rounds.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::task::{AGAIN, Task};

/// A link taken forwards, or taken back.
#[derive(Clone, Copy)]
struct Move {
    link: u32,
    is_forward: bool,
}

struct Flow<'t> {
    task: &'t Task,
    /// How often each link is repeated.
    extra: Vec<usize>,
    /// For each node, the links that enter it and have been repeated at some time.
    repeated: Vec<Vec<u32>>,
    /// How many more links enter each node than leave it.
    surplus: Vec<isize>,
    potentials: Vec<i64>,
    work: usize,
}

/// How often each link is taken by the cheapest balanced set that holds `required` and [`AGAIN`].
pub fn balance(task: &Task, required: &[usize], work: &mut usize) -> Vec<usize> {
    let count = task.node_count();
    let (extra, repeated) = (vec![0; task.links.len()], vec![Vec::new(); count]);
    let mut flow =
        Flow { task, extra, repeated, surplus: vec![0; count], potentials: vec![0; count], work: task.links.len() };
    for &link in required.iter().chain([&AGAIN]) {
        flow.surplus[task.links[link].from] -= 1;
        flow.surplus[task.links[link].to] += 1;
    }
    while flow.surplus.iter().any(|&surplus| surplus > 0) {
        flow.move_potentials();
        while flow.push_all() {}
    }
    required.iter().chain([&AGAIN]).for_each(|&link| flow.extra[link] += 1);
    *work += flow.work;
    flow.extra
}

impl Flow<'_> {
    /// The move with this number from a node, if it has that many. It may be shut.
    fn nth_move(&self, node: usize, number: usize) -> Option<Move> {
        let leaving = self.task.leaving(node);
        match number.checked_sub(leaving.len()) {
            None => Some(Move { link: (leaving.start + number) as u32, is_forward: true }),
            Some(back) => self.repeated[node].get(back).map(|&link| Move { link, is_forward: false }),
        }
    }

    /// Where a move leads and its reduced cost, unless it is shut.
    fn outcome(&mut self, node: usize, Move { link, is_forward }: Move) -> Option<(usize, i64)> {
        self.work += 1;
        let own = &self.task.links[link as usize];
        let (to, cost) = if is_forward { (own.to, own.cost as i64) } else { (own.from, -(own.cost as i64)) };
        (is_forward || self.extra[link as usize] > 0).then(|| (to, cost + self.potentials[node] - self.potentials[to]))
    }

    fn move_potentials(&mut self) {
        let mut distances: Vec<_> =
            self.surplus.iter().map(|&surplus| if surplus > 0 { 0 } else { i64::MAX }).collect();
        let mut open: BinaryHeap<_> =
            (0..distances.len()).filter(|&node| distances[node] == 0).map(|node| Reverse((0, node))).collect();
        let mut nearest = 0;
        while let Some(Reverse((distance, node))) = open.pop() {
            nearest = distance;
            if self.surplus[node] < 0 {
                break;
            }
            let mut number = 0;
            while let Some(next) = self.nth_move(node, number).filter(|_| distance == distances[node]) {
                number += 1;
                if let Some((to, cost)) = self.outcome(node, next).filter(|&(to, cost)| distance + cost < distances[to])
                {
                    distances[to] = distance + cost;
                    open.push(Reverse((distance + cost, to)));
                }
            }
        }
        self.work += distances.len();
        self.potentials.iter_mut().zip(distances).for_each(|(potential, distance)| *potential += distance.min(nearest));
    }

    /// One sweep that tries each move once. Says whether anything was pushed.
    fn push_all(&mut self) -> bool {
        let count = self.task.node_count();
        let (mut tried, mut is_on_path, mut has_pushed) = (vec![0; count], vec![false; count], false);
        for source in 0..count {
            let (mut path, mut node) = (Vec::<(usize, Move)>::new(), source);
            while self.surplus[source] > 0 {
                if self.surplus[node] < 0 {
                    path.iter().for_each(|step| is_on_path[step.0] = false);
                    self.push(source, node, &std::mem::take(&mut path));
                    (node, has_pushed) = (source, true);
                } else if let Some(next) = self.nth_move(node, tried[node]) {
                    match self.outcome(node, next).filter(|&(to, cost)| cost == 0 && to != node && !is_on_path[to]) {
                        Some((to, _)) => {
                            is_on_path[node] = true;
                            path.push((std::mem::replace(&mut node, to), next));
                        }
                        None => tried[node] += 1,
                    }
                } else {
                    let Some((before, _)) = path.pop() else { break };
                    (node, is_on_path[before]) = (before, false);
                    tried[before] += 1;
                }
            }
        }
        has_pushed
    }

    fn push(&mut self, source: usize, sink: usize, path: &[(usize, Move)]) {
        let undone = path.iter().filter(|step| !step.1.is_forward).map(|step| self.extra[step.1.link as usize]);
        let amount = undone.fold(self.surplus[source].min(-self.surplus[sink]) as usize, usize::min);
        for &(_, Move { link, is_forward }) in path {
            let (extra, repeated) =
                (&mut self.extra[link as usize], &mut self.repeated[self.task.links[link as usize].to]);
            repeated.extend((*extra == 0 && !repeated.contains(&link)).then_some(link));
            *extra = if is_forward { *extra + amount } else { *extra - amount };
        }
        self.surplus[source] -= amount as isize;
        self.surplus[sink] += amount as isize;
    }
}
