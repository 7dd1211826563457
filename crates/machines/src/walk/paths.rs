//! Cheapest paths, and tours that are strung together from them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;
use rand::{Rng, RngExt};

use super::Random;
use super::task::{START, Task};

/// The cost of what has not been reached. A few of them still add up without overflow.
const FAR: u64 = u64::MAX / 4;

/// What a look at a link costs, and what it costs to queue a node.
const WORK_PER_LINK: usize = 1;
const WORK_PER_NODE: usize = 8;

/// One end of Dijkstra's search. Its tables are kept between searches, so that a short one costs little.
struct Front {
    /// For each node, the cost of the cheapest path so far and the link at this end of it.
    arrivals: Vec<(u64, Option<u32>)>,
    touched: Vec<u32>,
    /// Nodes by their cost, in a random order where that is equal.
    open: BinaryHeap<Reverse<(u64, u32, u32)>>,
}

impl Front {
    fn new(nodes: usize) -> Front {
        Front { arrivals: vec![(FAR, None); nodes], touched: Vec::new(), open: BinaryHeap::new() }
    }

    fn clear(&mut self) {
        self.touched.drain(..).for_each(|node| self.arrivals[node as usize] = (FAR, None));
        self.open.clear();
    }

    fn cost(&self, node: usize) -> u64 {
        self.arrivals[node].0
    }

    fn link(&self, node: usize) -> Option<usize> {
        self.arrivals[node].1.map(|link| link as usize)
    }

    fn arrive(&mut self, node: usize, cost: u64, link: Option<usize>, random: &mut Random) {
        self.arrivals[node] = (cost, link.map(|link| link as u32));
        self.touched.push(node as u32);
        self.open.push(Reverse((cost, random.next_u32(), node as u32)));
    }

    /// No node that is yet to be expanded costs less.
    fn nearest(&self) -> u64 {
        self.open.peek().map_or(FAR, |next| next.0.0)
    }

    /// The cheapest open node, unless there is none or a cheaper path to it has been found since.
    fn pop(&mut self) -> Option<usize> {
        let Reverse((cost, _, node)) = self.open.pop()?;
        (self.cost(node as usize) == cost).then_some(node as usize)
    }
}

/// Searches from the start of a path and, if its last link is one of a few, from that end too.
///
/// In a graph that branches, two searches that meet halfway visit about the square root of what one would.
pub struct Paths<'t> {
    task: &'t Task,
    forward: Front,
    /// Its paths end with a wanted link.
    backward: Front,
    /// The cost of the cheapest whole path so far, and a node where its halves meet.
    meeting: (u64, usize),
    /// What the searches have cost.
    pub work: usize,
}

impl<'t> Paths<'t> {
    pub fn new(task: &'t Task) -> Paths<'t> {
        let [forward, backward] = [(); 2].map(|()| Front::new(task.node_count()));
        Paths { task, forward, backward, meeting: (FAR, START), work: 0 }
    }

    /// Lets paths start at `node`.
    pub fn start_at(&mut self, node: usize, random: &mut Random) {
        if self.forward.arrivals[node] != (0, None) {
            self.forward.arrive(node, 0, None, random);
        }
    }

    /// The links of a cheapest path to a wanted node. The search can go on once paths may start there.
    pub fn reach(&mut self, is_wanted: impl Fn(usize) -> bool, random: &mut Random) -> Option<Vec<usize>> {
        while self.forward.nearest() < FAR {
            match self.forward.pop() {
                Some(node) if is_wanted(node) => return Some(self.path_to(node)),
                Some(node) => self.task.leaving(node).for_each(|link| self.go_forward(link, random)),
                None => {}
            }
        }
        None
    }

    /// A tour that heads for each goal of `order` in turn unless it has met it, and then for the nearest that is left.
    pub fn follow(&mut self, order: &[usize], random: &mut Random) -> Vec<usize> {
        let task = self.task;
        let (mut tour, mut met) = (Vec::<usize>::new(), FixedBitSet::with_capacity(task.goal_count));
        let (mut order, mut left) = (order.iter(), task.goal_count);
        while left > 0 {
            let next = order.find(|&&goal| !met.contains(goal));
            let is_sought = |goal: usize| next.map_or(!met.contains(goal), |&next| next == goal);
            let is_wanted = |link| task.aims(link).iter().any(|&goal| is_sought(goal as usize));
            let from = tour.last().map_or(START, |&link| task.links[link].to);
            let path = self.find(from, is_wanted, next.map(|&goal| task.carrying(goal)), random);
            left -= path.iter().flat_map(|&link| task.goals(link)).filter(|&&goal| !met.put(goal)).count();
            tour.extend(path);
        }
        tour
    }

    /// The links of a cheapest path that ends with a wanted one. `ends` may list all of those.
    fn find(
        &mut self,
        from: usize,
        is_wanted: impl Fn(usize) -> bool,
        ends: Option<&[u32]>,
        random: &mut Random,
    ) -> Vec<usize> {
        let (task, start, mut has_turned) = (self.task, self.work, false);
        self.forward.clear();
        self.backward.clear();
        self.meeting = (FAR, from);
        self.start_at(from, random);
        while self.forward.nearest() + if has_turned { self.backward.nearest() } else { task.cheapest_goal }
            < self.meeting.0
        {
            if let Some(ends) = ends.filter(|ends| !has_turned && self.work - start > ends.len() * WORK_PER_NODE) {
                ends.iter().for_each(|&link| self.go_backward(link as usize, 0, random));
                has_turned = true;
            } else if has_turned && self.backward.open.len() < self.forward.open.len() {
                let Some(node) = self.backward.pop() else { continue };
                let cost = self.backward.cost(node);
                task.entering(node).iter().for_each(|&link| self.go_backward(link as usize, cost, random));
            } else if let Some(node) = self.forward.pop() {
                // Of the links that are equally good, the first to be seen wins.
                let (links, cost) = (task.leaving(node), self.forward.cost(node));
                let first = random.random_range(links.start as u32..links.end as u32) as usize;
                let links = (first..links.end).chain(links.start..first);
                if !has_turned {
                    self.work += links.clone().count() * WORK_PER_LINK;
                    links.clone().filter(|&link| is_wanted(link)).for_each(|link| self.go_backward(link, 0, random));
                }
                if cost + task.cheapest_goal < self.meeting.0 {
                    links.for_each(|link| self.go_forward(link, random));
                }
            }
        }
        assert!(self.meeting.0 < FAR, "every goal is on a link that the start leads to");
        let mut path = self.path_to(self.meeting.1);
        let after = |&link: &usize| self.backward.link(task.links[link].to).filter(|_| !is_wanted(link));
        path.extend(std::iter::successors(self.backward.link(self.meeting.1), after));
        path
    }

    fn go_forward(&mut self, link: usize, random: &mut Random) {
        let own = &self.task.links[link];
        let cost = self.forward.cost(own.from) + own.cost;
        self.work += WORK_PER_LINK;
        if cost < self.forward.cost(own.to) {
            self.forward.arrive(own.to, cost, Some(link), random);
            self.meet_at(own.to);
        }
    }

    /// `rest` is what the path costs after the link.
    fn go_backward(&mut self, link: usize, rest: u64, random: &mut Random) {
        let own = &self.task.links[link];
        self.work += WORK_PER_LINK;
        if rest + own.cost < self.backward.cost(own.from) {
            self.backward.arrive(own.from, rest + own.cost, Some(link), random);
            self.meet_at(own.from);
        }
    }

    fn meet_at(&mut self, node: usize) {
        self.work += WORK_PER_NODE;
        let cost = self.forward.cost(node) + self.backward.cost(node);
        if cost < self.meeting.0 {
            self.meeting = (cost, node);
        }
    }

    fn path_to(&self, node: usize) -> Vec<usize> {
        let before = |&link: &usize| self.forward.link(self.task.links[link].from);
        let mut path: Vec<_> = std::iter::successors(self.forward.link(node), before).collect();
        path.reverse();
        path
    }
}
