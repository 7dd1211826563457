//! The shortest walks through an explored graph that meet given obligations: the fewest tests, and then the fewest steps.
//!
//! Without guards this is the directed Chinese postman problem, which a minimum-cost flow solves exactly. With guards it
//! is NP-hard. The flow through the bare diagram then gives a lower bound and an order to follow, local search improves
//! the walk, and for up to 128 obligations A* closes the gap or runs out of its budget.

mod exact;
mod flow;
mod paths;
mod postman;
mod task;

use std::collections::BTreeSet;

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use self::paths::Paths;
use self::task::{RESTART, Task};
use crate::goal::{Goal, Obligation};
use crate::graph::Label;
use crate::interpreter::Input;
use crate::machine::Semantics;
use crate::survey::{Reach, Survey};

/// How many links the local search may visit, and how many rounds in a row may fail to improve.
const BUDGET: usize = 12_000_000;
const PATIENCE: usize = 60;

/// A tour is near the lower bound if it has at most one step more in so many.
const NEAR_BOUND: u64 = 8;

/// How many links A* may try, before the local search and after it.
const FIRST_EXACT_BUDGET: usize = 100_000;
const EXACT_BUDGET: usize = 1_500_000;

/// Walks that meet obligations.
#[derive(Clone, Debug, Default)]
pub struct Walks {
    /// The inputs of each, the start first. The longest walk comes first.
    pub walks: Vec<Vec<Input>>,
    /// Whether it is proved that no fewer walks will do, and that as many cannot be shorter.
    pub is_shortest: bool,
}

impl Survey<'_> {
    /// What the walks for the goal must meet. A transition that is in no pair is owed by itself.
    pub fn wanted(&self) -> BTreeSet<Obligation> {
        let mut wanted: BTreeSet<_> = self.owed(|reach| *reach == Reach::Certain).into_iter().collect();
        if self.options.goal == Goal::Pairs {
            let paired = wanted
                .iter()
                .flat_map(|own| if let Obligation::Pair(one, other) = *own { vec![one, other] } else { vec![] });
            let paired: BTreeSet<_> = paired.map(Obligation::Transition).collect();
            let certain = self.reach.iter().filter(|own| *own.1 == Reach::Certain).map(|own| *own.0);
            wanted.extend(certain.filter(|own| Goal::Transitions.owes(*own) && !paired.contains(own)));
        }
        wanted
    }

    /// The shortest walks that meet as many of `wanted` as steps with allowed labels can.
    pub fn walks(&self, wanted: &BTreeSet<Obligation>, is_allowed: &dyn Fn(&Label) -> bool) -> Walks {
        let task = Task::new(self, wanted, is_allowed);
        let Solution { tour, meets_bound, is_exact } = solve(&task, &mut Random::seed_from_u64(self.options.seed));

        let mut walks: Vec<Vec<Input>> = Vec::new();
        for link in tour.iter().map(|&link| &task.links[link]) {
            walks.extend((link.cost == RESTART).then(Vec::new));
            if let Some((edge, walk)) = link.edge.zip(walks.last_mut()) {
                walk.push(self.graph.input(self.graph.edges()[edge]).clone());
            }
        }
        walks.sort_by_key(|walk| std::cmp::Reverse(walk.len()));
        // What lies beyond the graph cannot help if all short walks are within it, or if a walk has only known edges to take.
        let is_decided = self.reach.values().all(|reach| !matches!(reach, Reach::Undecided(_)))
            && self.doubt_about_pairs().is_none();
        let is_whole = self.graph.is_complete()
            || walks.len() == 1 && self.graph.cut.is_none() && self.graph.depth() >= walks[0].len();
        let is_whole = is_whole || meets_bound && is_decided && self.machine().semantics == Semantics::Walk;
        // Another time for an event might give a shorter walk, unless the diagram itself has none.
        let is_timely = !self.graph.has_races || meets_bound && is_decided;
        Walks { walks, is_shortest: is_exact && is_whole && self.is_exhaustive && is_timely }
    }
}

struct Solution {
    tour: Vec<usize>,
    /// Whether the tour is as cheap as the flow through the diagram.
    meets_bound: bool,
    /// Whether no tour of the task is cheaper.
    is_exact: bool,
}

fn solve(task: &Task, random: &mut Random) -> Solution {
    let diagram = task.diagram();
    let forced = diagram.forced_links();
    let mut work = 0;
    let least = flow::balance(&diagram, &forced, &mut work)
        .iter()
        .zip(&diagram.links)
        .map(|(&times, link)| times as u64 * link.cost)
        .sum();
    let (mut paths, mut outline) = (Paths::new(task), Paths::new(&diagram));
    let mut best: Option<Vec<usize>> = None;
    let mut idle = 0;
    for round in 0.. {
        // New tours come from the diagram's own tour or from greed, in turn with changes to the best so far.
        let order = match (round % 4, &best) {
            (1, _) => Vec::new(),
            (0, _) | (_, None) => {
                let is_enough = forced.iter().flat_map(|&link| diagram.goals(link)).unique().count() == task.goal_count;
                let required =
                    if is_enough { forced.clone() } else { diagram.essential(&outline.follow(&[], random), random) };
                diagram.order(&postman::tour(&diagram, required, random, &mut work))
            }
            (_, Some(best)) => shaken(task.order(best), random),
        };
        let mut tour = paths.follow(&order, random);
        while task.cost(&tour) > least && work + paths.work < BUDGET {
            let polished = postman::tour(task, task.essential(&tour, random), random, &mut work);
            let followed = paths.follow(&task.order(&polished), random);
            let better = if task.cost(&followed) <= task.cost(&polished) { followed } else { polished };
            if task.cost(&better) >= task.cost(&tour) {
                break;
            }
            tour = better;
        }
        // Most small tasks are settled by a little A*, sooner than the local search would give up.
        if round == 0 && task.cost(&tour) > least && exact::improve(task, &mut tour, FIRST_EXACT_BUDGET) {
            return Solution { meets_bound: task.cost(&tour) <= least, is_exact: true, tour };
        }
        let gain = best.as_ref().map_or(std::cmp::Ordering::Less, |best| task.cost(&tour).cmp(&task.cost(best)));
        idle = if gain.is_lt() { 0 } else { idle + 1 };
        // Greed gets its turn even beyond the budget, unless it has little to gain and would not fit.
        let (spent, is_near) =
            (work + paths.work + outline.work, task.cost(&tour) <= least + least % RESTART / NEAR_BOUND);
        let is_spent = if round == 0 { is_near && 2 * spent >= BUDGET } else { spent >= BUDGET };
        let is_done = task.cost(&tour) <= least || is_spent || idle >= PATIENCE;
        if gain.is_le() {
            best = Some(tour);
        }
        if is_done {
            break;
        }
    }
    let mut tour = best.unwrap_or_default();
    let is_exact = task.cost(&tour) <= least || exact::improve(task, &mut tour, EXACT_BUDGET);
    Solution { meets_bound: task.cost(&tour) <= least, is_exact, tour }
}

/// The order with one stretch moved to another place.
fn shaken(mut order: Vec<usize>, random: &mut Random) -> Vec<usize> {
    let mut cuts = (0..=order.len()).collect_vec();
    cuts.shuffle(random);
    if let Some((start, middle, end)) = cuts.into_iter().take(3).sorted().next_tuple() {
        order[start..end].rotate_left(middle - start);
    }
    order
}
