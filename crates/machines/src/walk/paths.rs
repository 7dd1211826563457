//! Cheapest paths, and tours that are strung together from them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;
use rand::Rng;

use super::Random;
use super::task::{START, Task};

/// Dijkstra's search, with its tables kept between searches so that a short one costs little.
pub struct Paths<'t> {
    task: &'t Task,
    /// For each node, the cost of the cheapest path so far and its last link.
    arrivals: Vec<Option<(u64, Option<usize>)>>,
    touched: Vec<usize>,
    /// Links by the cost of the paths that end with them, in a random order where that is equal.
    open: BinaryHeap<Reverse<(u64, u32, usize)>>,
    /// How many links have been visited.
    pub work: usize,
}

impl<'t> Paths<'t> {
    pub fn new(task: &'t Task) -> Paths<'t> {
        Paths { task, arrivals: vec![None; task.node_count()], touched: Vec::new(), open: BinaryHeap::new(), work: 0 }
    }

    pub fn clear(&mut self) {
        self.touched.drain(..).for_each(|node| self.arrivals[node] = None);
        self.open.clear();
    }

    /// Lets paths start at `node`.
    pub fn start_at(&mut self, node: usize, random: &mut Random) {
        self.arrive(node, 0, None, random);
    }

    fn arrive(&mut self, node: usize, cost: u64, link: Option<usize>, random: &mut Random) {
        if self.arrivals[node].is_some_and(|known| known.0 <= cost && (link.is_some() || known.1.is_none())) {
            return;
        }
        self.arrivals[node] = Some((cost, link));
        self.touched.push(node);
        for next in self.task.leaving(node) {
            self.work += 4;
            self.open.push(Reverse((cost + self.task.links[next].cost, random.next_u32(), next)));
        }
    }

    /// The links of a cheapest path that ends with a wanted one.
    pub fn find(&mut self, is_wanted: impl Fn(usize) -> bool, random: &mut Random) -> Option<Vec<usize>> {
        loop {
            let Reverse((cost, _, link)) = self.open.pop()?;
            if is_wanted(link) {
                let before = |&link: &usize| self.arrivals[self.task.links[link].from].and_then(|arrival| arrival.1);
                let mut path: Vec<_> = std::iter::successors(Some(link), before).collect();
                path.reverse();
                return Some(path);
            }
            self.arrive(self.task.links[link].to, cost, Some(link), random);
        }
    }

    /// A tour that heads for each goal of `order` in turn unless it has met it, and then for the nearest that is left.
    pub fn follow(&mut self, order: &[usize], random: &mut Random) -> Vec<usize> {
        let task = self.task;
        let (mut tour, mut met) = (Vec::<usize>::new(), FixedBitSet::with_capacity(task.goal_count));
        let (mut order, mut left) = (order.iter(), task.goal_count);
        while left > 0 {
            let next = order.find(|&&goal| !met.contains(goal));
            let is_wanted =
                |link| task.goals(link).iter().any(|goal| next.map_or(!met.contains(*goal), |next| next == goal));
            self.clear();
            self.start_at(tour.last().map_or(START, |&link| task.links[link].to), random);
            let path = self.find(is_wanted, random).expect("every goal is on a link that the start leads to");
            left -= path.iter().flat_map(|&link| task.goals(link)).filter(|&&goal| !met.put(goal)).count();
            tour.extend(path);
        }
        tour
    }
}
