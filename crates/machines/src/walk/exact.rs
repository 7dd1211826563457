//! A* over nodes and the sets of goals that are left.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::task::{END, RESTART, START, Task};

/// How many states the search may keep.
const MOST_STATES: usize = 300_000;

type Goals = u128;

/// What any way on must cost.
struct Estimate {
    /// Goals of which each needs a step of its own.
    apart: Goals,
    /// For each place, those of them that are only met on leaving it, and those that may be met on entering it.
    places: Vec<(usize, Goals, Goals)>,
    /// For each node, the goals that can be met without starting again.
    ahead: Vec<Goals>,
}

impl Estimate {
    fn new(task: &Task, cargoes: &[Goals]) -> Estimate {
        let bits = |goals: Goals| (0..task.goal_count).filter(move |&goal| goals >> goal & 1 == 1);
        let (mut companions, mut free) = (vec![0; task.goal_count], 0);
        let mut sides = vec![(0, 0); task.places.iter().max().map_or(0, |most| most + 1)];
        for (link, &goals) in task.links.iter().zip(cargoes).filter(|own| *own.1 != 0) {
            task.goals_of(link).iter().for_each(|&goal| companions[goal] |= goals);
            free |= if link.cost == 1 { 0 } else { goals };
            sides[task.places[link.from]].0 |= goals;
            sides[task.places[link.to]].1 |= goals;
        }
        let loneliest = bits(!free).sorted_by_key(|&goal| companions[goal].count_ones());
        let apart =
            loneliest.fold(0, |apart, goal| if companions[goal] & apart == 0 { apart | 1 << goal } else { apart });
        let (_, shared) = sides.iter().fold((0, 0), |(seen, shared), side| (seen | side.0, shared | seen & side.0));
        // Where moving is free, as between the halves of a node, an imbalance costs nothing.
        let moves_cost = task.links.iter().all(|link| link.cost > 0 || link.to == END || link.from == END);
        let places = sides.iter().enumerate().map(|(place, side)| (place, side.0 & apart & !shared, side.1 & apart));
        let places = places.filter(|place| moves_cost && place.1 != 0).collect();

        let mut ahead = vec![0; task.node_count()];
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for (link, goals) in task.links.iter().zip(cargoes).rev().filter(|own| own.0.from != END) {
                let grown = ahead[link.from] | ahead[link.to] | goals;
                has_grown |= std::mem::replace(&mut ahead[link.from], grown) != grown;
            }
        }
        Estimate { apart, places, ahead }
    }

    /// Each departure from a place needs an arrival, and those that no goal brings are extra steps.
    fn of(&self, node: usize, place: usize, left: Goals) -> u64 {
        let count = |goals: Goals| u64::from((goals & left).count_ones());
        let lacking = |&(own, leaving, entering): &(usize, Goals, Goals)| {
            count(leaving).saturating_sub(count(entering) + u64::from(own == place))
        };
        let starts_again = node <= START || left & !self.ahead[node] != 0;
        count(self.apart) + if starts_again && left != 0 { RESTART } else { self.places.iter().map(lacking).sum() }
    }
}

/// Replaces `tour` if it finds a cheaper one within `budget` links. Says whether the tour is now the cheapest.
pub fn improve(task: &Task, tour: &mut Vec<usize>, budget: usize) -> bool {
    if task.goal_count > Goals::BITS as usize {
        return false;
    }
    let cargoes = task.links.iter().map(|link| task.goals_of(link).iter().map(|&goal| 1 << goal).sum()).collect_vec();
    let (estimate, to_beat) = (Estimate::new(task, &cargoes), task.cost(tour));
    let all = cargoes.iter().fold(0, |all, goals| all | goals);
    // Each state has its cost, and the state and link before it.
    let mut states = IndexMap::<(usize, Goals), (u64, u32, u32), FxBuildHasher>::from_iter([((START, all), (0, 0, 0))]);
    let (mut open, mut work) = (BinaryHeap::from([(Reverse(0), 0, 0)]), 0);
    while let Some((_, cost, at)) = open.pop() {
        let Some((&(node, left), _)) = states.get_index(at).filter(|state| state.1.0 == cost) else { continue };
        if left == 0 {
            let earlier = std::iter::successors(Some(at), |&at| Some(states[at].1 as usize)).take_while(|&at| at != 0);
            *tour = earlier.map(|at| states[at].2 as usize).collect();
            tour.reverse();
            return true;
        }
        work += task.leaving(node).len();
        if work > budget || states.len() > MOST_STATES {
            return false;
        }
        for link in task.leaving(node) {
            let (to, left, cost) = (task.links[link].to, left & !cargoes[link], cost + task.links[link].cost);
            let least = cost + estimate.of(to, task.places[to], left);
            if least < to_beat && states.get(&(to, left)).is_none_or(|known| cost < known.0) {
                open.push((Reverse(least), cost, states.insert_full((to, left), (cost, at as u32, link as u32)).0));
            }
        }
    }
    true
}
