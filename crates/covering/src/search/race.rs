//! Shares a budget between several descents, so that the result does not depend on the number of threads.
//!
//! The *leader* has the smallest array. Beside it runs a *challenger*: first each algebraic start in turn, and later,
//! when the leader stalls, a fresh start or a fork of the leader. They run in rounds of equal work, and meet only
//! between rounds.

use std::cmp::Reverse;

use fewest_model::Row;
use rand::SeedableRng;

use super::descent::Descent;
use crate::allowance::Allowance;
use crate::bounds::{self, Exclusions};
use crate::construct::{Catalogue, Start};
use crate::random::Random;
use crate::rules::unless_too_hard;
use crate::task::Task;

const SHORTEST_ROUND: u64 = 20_000;
const LONGEST_ROUND: u64 = 20_000_000;
/// A shorter round is over before a thread has started.
const SHORTEST_THREADED_ROUND: u64 = 500_000;
/// The most of a budget that goes into constructions.
const ALGEBRA_SHARE: f64 = 0.35;
/// A challenger has this fraction of the budget to come near the leader.
const TRIALS_PER_BUDGET: u64 = 40;
/// A fresh start is made only if the budget would take it to the leader's size so many times.
const ROOM_TO_RESTART: u64 = 20;

/// A complete array, and a size below which there is none.
pub struct Solution {
    pub rows: Vec<Row>,
    pub lower_bound: usize,
}

struct Race<'a, 'b> {
    task: &'a Task,
    allowance: &'a mut Allowance<'b>,
    random: &'a mut Random,
    /// The leader comes first.
    lanes: Vec<Descent<'a>>,
    /// The plain start, then the algebraic ones.
    starts: Vec<Start>,
    restarts: usize,
    /// Whether a start was too hard to complete, which ends the restarts.
    has_met_puzzle: bool,
    lower_bound: usize,
}

/// Looks for a smaller array than `first`.
pub fn shrink(
    task: &Task,
    first: Vec<Row>,
    catalogue: &mut Catalogue,
    allowance: &mut Allowance,
    random: &mut Random,
) -> Solution {
    let lower_bound = bounds::by_counting(task, &first);
    if first.len() <= lower_bound.max(allowance.enough) {
        return Solution { rows: first, lower_bound };
    }
    let starts = vec![Start::plain(task.kept_cells(&first))];
    let lanes = vec![Descent::new(task, first, Random::from_rng(random))];
    let mut race = Race { task, allowance, random, lanes, starts, restarts: 0, has_met_puzzle: false, lower_bound };

    let mut exclusions = Exclusions::default();
    // Many models reach their bound at once, and need no algebra.
    while !race.is_over() && race.allowance.share() < 0.02 && 8 * task.building_work < race.allowance.steps {
        race.run_round();
        // Of a long time even this share is too much to wait for a proof.
        if race.allowance.is_timed() {
            race.raise_bound(&mut exclusions);
        }
    }
    if race.lanes[0].best.len() > race.goal() && task.pins.is_empty() {
        race.enter_constructions(catalogue);
    }
    while !race.is_over() {
        race.choose_challengers();
        race.run_round();
        race.raise_bound(&mut exclusions);
    }
    Solution { rows: race.lanes.swap_remove(0).best, lower_bound: race.lower_bound }
}

impl Race<'_, '_> {
    /// The size at which the search ends.
    fn goal(&self) -> usize {
        self.lower_bound.max(self.allowance.enough)
    }

    fn is_over(&self) -> bool {
        let leader = &self.lanes[0];
        let is_too_late = !self.allowance.is_timed() && leader.pending_work() > self.allowance.left();
        leader.best.len() <= self.goal() || leader.is_stuck || is_too_late || self.allowance.is_spent()
    }

    fn is_leader_stalled(&self) -> bool {
        4 * self.lanes[0].idle_work() > self.lanes[0].found_at
    }

    fn raise_bound(&mut self, exclusions: &mut Exclusions) {
        if self.is_leader_stalled() && exclusions.work < self.allowance.spent / 12 {
            let before = exclusions.work;
            self.lower_bound = self.lower_bound.max(exclusions.search(
                self.task,
                &self.lanes[0].best,
                self.allowance.spent / 10,
                self.random,
                &|| !self.allowance.is_interrupted(),
            ));
            self.allowance.spent += exclusions.work - before;
        }
    }

    fn enter_constructions(&mut self, catalogue: &mut Catalogue) {
        let mut part = self.allowance.part(ALGEBRA_SHARE);
        let starts = catalogue.starts(&self.task.job, self.lanes[0].best.len(), &mut part, self.random);
        self.allowance.spent += part.spent;
        for (index, start) in starts.into_iter().enumerate() {
            // The most promising start is worth its price under any budget.
            if index == 0 || self.task.building_work < self.allowance.left() / 4 && !self.is_over() {
                self.starts.push(start);
                self.enter(self.starts.len() - 1);
            }
        }
    }

    fn enter(&mut self, start: usize) {
        let cells = self.starts[start].cells(&self.task.job, self.random);
        let completed =
            unless_too_hard(|| self.task.complete(&cells, self.random, &|| !self.allowance.is_interrupted()));
        self.has_met_puzzle |= completed.is_none();
        if let Some((rows, work)) = completed.flatten() {
            self.allowance.spent += work;
            self.lanes.push(Descent::new(self.task, rows, Random::from_rng(self.random)));
            self.lanes.sort_by_key(|lane| lane.best.len());
        }
    }

    /// How many lanes run at once. Only a search against the clock may depend on the threads.
    fn width(&self) -> usize {
        if self.allowance.is_timed() { self.allowance.threads.max(2) } else { 2 }
    }

    /// Retires the challengers that will not catch up, and brings new ones if the leader could use help.
    fn choose_challengers(&mut self) {
        let (leader, trial) = (self.lanes[0].best.len(), self.allowance.steps / TRIALS_PER_BUDGET);
        let mut index = 0;
        self.lanes.retain(|lane| {
            index += 1;
            let behind = lane.best.len() - leader;
            let has_stalled = lane.idle_work() > 2 * lane.found_at + trial / 8;
            let is_far_behind = lane.work() > trial && behind > 1 + leader / 100;
            index == 1 || !(lane.is_stuck || has_stalled || is_far_behind)
        });
        let has_idle_threads = self.allowance.is_timed() && self.allowance.threads > self.lanes.len();
        if self.lanes.len() < self.width() && (self.is_leader_stalled() || has_idle_threads) {
            let work = self.lanes[0].found_at + self.task.building_work;
            if ROOM_TO_RESTART * work < self.allowance.left() && !self.has_met_puzzle {
                self.restarts += 1;
                self.enter(self.restarts % self.starts.len());
            } else if self.allowance.is_timed() == has_idle_threads {
                self.lanes.push(self.lanes[0].fork(Random::from_rng(self.random)));
            }
        }
    }

    fn run_round(&mut self) {
        let width = self.width().min(self.lanes.len());
        let steps = (self.allowance.spent / 8)
            .min(self.allowance.left() / self.width() as u64)
            .clamp(SHORTEST_ROUND, LONGEST_ROUND);
        let (fewest, memory) = (self.goal(), self.allowance.memory);
        self.lanes[1..].sort_by_key(Descent::work);
        let (leader, challengers) = self.lanes[..width].split_at_mut(1);
        let advance = |lane: &mut Descent| lane.advance(steps, fewest, memory);
        self.allowance.spent += if self.allowance.threads > 1 && steps >= SHORTEST_THREADED_ROUND {
            std::thread::scope(|scope| {
                let threads: Vec<_> = challengers.iter_mut().map(|lane| scope.spawn(move || advance(lane))).collect();
                let join = |thread: std::thread::ScopedJoinHandle<u64>| {
                    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                };
                advance(&mut leader[0]) + threads.into_iter().map(join).sum::<u64>()
            })
        } else {
            leader.iter_mut().chain(challengers).map(advance).sum()
        };
        self.lanes.sort_by_key(|lane| (lane.best.len(), Reverse(lane.work())));
        self.allowance.report(self.lanes[0].best.len());
    }
}
