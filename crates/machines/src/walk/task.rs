//! The problem that walks solve, free of machines: a cheapest closed tour whose links carry all goals.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Range;

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use itertools::Itertools;
use rand::seq::SliceRandom;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Random;
use crate::goal::Obligation;
use crate::graph::{BEFORE, Label};
use crate::machine::TransitionId;
use crate::survey::Survey;

/// What it costs to start a test. It is more than any number of steps.
pub const RESTART: u64 = 1 << 32;

/// Every test leads from [`START`] to [`END`], to which every other node has a free link. [`AGAIN`] leads back.
pub const END: usize = 0;
pub const START: usize = 1;
pub const AGAIN: usize = 0;

type Set<T> = IndexSet<T, FxBuildHasher>;

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub from: usize,
    pub to: usize,
    pub cost: u64,
    /// The edge of the explored graph that it stands for.
    pub edge: Option<usize>,
    /// A position in [`Task::cargoes`].
    cargo: usize,
}

#[derive(Debug, Default)]
pub struct Task {
    /// Sorted by the node that they leave.
    pub links: Vec<Link>,
    /// Where the links of each node end.
    ends: Vec<usize>,
    /// The distinct sets of goals that links carry.
    cargoes: Set<Vec<usize>>,
    pub goal_count: usize,
    /// For each node, its place in the diagram: what is left of it without variables, timers and history.
    pub places: Vec<usize>,
    /// The least that a link with a goal costs.
    pub cheapest_goal: u64,
    entering: OnceCell<Lists>,
    carrying: OnceCell<Lists>,
    aims: OnceCell<Lists>,
}

/// Many short lists of numbers in one array.
#[derive(Debug)]
struct Lists {
    starts: Vec<u32>,
    members: Vec<u32>,
}

impl Lists {
    /// `members` are pairs of a list and a number.
    fn new(count: usize, members: impl Iterator<Item = (usize, usize)> + Clone) -> Lists {
        let mut starts = vec![0; count + 2];
        members.clone().for_each(|(list, _)| starts[list + 2] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut all = vec![0; starts[count + 1] as usize];
        for (list, member) in members {
            all[starts[list + 1] as usize] = member as u32;
            starts[list + 1] += 1;
        }
        Lists { starts, members: all }
    }

    fn get(&self, list: usize) -> &[u32] {
        &self.members[self.starts[list] as usize..self.starts[list + 1] as usize]
    }
}

/// A node of the explored graph, the transition that led there if pairs are wanted, and whether its states have yet
/// to be counted.
type Stop = (usize, Option<TransitionId>, bool);

impl Task {
    /// States are carried by a link within their node, so that a state has few links and the flow sees what it owes.
    pub fn new(survey: &Survey, wanted: &BTreeSet<Obligation>, is_allowed: &dyn Fn(&Label) -> bool) -> Task {
        let (machine, graph) = (survey.machine(), &survey.graph);
        let wants_pairs = wanted.iter().any(|own| matches!(own, Obligation::Pair(..)));
        let wants_states = wanted.iter().any(|own| matches!(own, Obligation::State(_)));
        let mut stops = Set::<Stop>::from_iter([(usize::MAX, None, false), (BEFORE, None, false)]);
        let (mut task, mut goals, mut places) = (Task::default(), Set::default(), Set::default());
        let wanted = FxHashSet::from_iter(wanted);
        let mut cargo = |task: &mut Task, met: &mut dyn Iterator<Item = Obligation>| {
            let met = met.filter(|own| wanted.contains(own)).map(|own| goals.insert_full(own).0);
            task.cargoes.insert_full(met.sorted_unstable().dedup().collect()).0
        };
        let nothing = cargo(&mut task, &mut std::iter::empty());
        while let Some(&(node, last, is_uncounted)) = stops.get_index(task.ends.len()) {
            let from = task.ends.len();
            let active = (from > START).then(|| &graph.configuration(node).active);
            task.places.push(places.insert_full((from.min(START + 1), active, last, is_uncounted)).0);
            if from == END {
                task.links.push(Link { from, to: START, cost: 0, edge: None, cargo: nothing });
            } else if is_uncounted {
                let cargo = cargo(&mut task, &mut graph.configuration(node).active().map(Obligation::State));
                task.links.push(Link {
                    from,
                    to: stops.insert_full((node, last, false)).0,
                    cost: 1,
                    edge: None,
                    cargo,
                });
            } else {
                for at in graph.leaving(node) {
                    let (edge, label) = (graph.edges()[at], graph.label(graph.edges()[at]));
                    let Some(end) = graph.sure_end(edge).filter(|_| is_allowed(label)) else { continue };
                    let stays = |own: &Obligation| matches!(*own, Obligation::State(own) if graph.configuration(end).is_active(own));
                    let mut met =
                        machine.covered_by(last, &label.transitions, &label.entered).filter(|own| !stays(own));
                    let cargo = cargo(&mut task, &mut met);
                    let last = label.transitions.last().copied().or(last).filter(|_| wants_pairs);
                    let cost = if from == START { RESTART } else { u64::from(!wants_states) };
                    task.links.push(Link {
                        from,
                        to: stops.insert_full((end, last, wants_states)).0,
                        cost,
                        edge: Some(at),
                        cargo,
                    });
                }
                // Only a machine that cannot start takes the link from the start straight to the end.
                task.links.push(Link {
                    from,
                    to: END,
                    cost: if from == START { 2 * RESTART } else { 0 },
                    edge: None,
                    cargo: nothing,
                });
            }
            task.ends.push(task.links.len());
        }
        let costs = task.links.iter().filter(|link| link.cargo != nothing).map(|link| link.cost);
        Task { goal_count: goals.len(), cheapest_goal: costs.min().unwrap_or(0), ..task }
    }

    /// The same task on places instead of nodes. Every tour has one there that is as cheap.
    pub fn diagram(&self) -> Task {
        let key = |link: &Link| (link.from, link.to, link.cargo);
        let placed =
            self.links.iter().map(|link| Link { from: self.places[link.from], to: self.places[link.to], ..*link });
        let mut seen = FxHashSet::default();
        let links = placed.filter(|link| seen.insert(key(link))).sorted_by_key(|link| link.from).collect_vec();
        let places = (0..=self.places.iter().copied().max().unwrap_or(0)).collect_vec();
        let ends = places.iter().map(|&place| links.partition_point(|link| link.from <= place)).collect();
        let (cargoes, goal_count, cheapest_goal) = (self.cargoes.clone(), self.goal_count, self.cheapest_goal);
        Task { links, ends, cargoes, goal_count, places, cheapest_goal, ..Task::default() }
    }

    pub fn node_count(&self) -> usize {
        self.ends.len()
    }

    pub fn leaving(&self, node: usize) -> Range<usize> {
        node.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[node]
    }

    pub fn entering(&self, node: usize) -> &[u32] {
        let members = self.links.iter().enumerate().map(|(at, link)| (link.to, at));
        self.entering.get_or_init(|| Lists::new(self.node_count(), members)).get(node)
    }

    /// The links that have the goal among their [`Task::aims`].
    pub fn carrying(&self, goal: usize) -> &[u32] {
        let members =
            (0..self.links.len()).flat_map(|link| self.aims(link).iter().map(move |&goal| (goal as usize, link)));
        self.carrying.get_or_init(|| Lists::new(self.goal_count, members)).get(goal)
    }

    /// The goals that a link is worth heading for. One after which a test must soon end, as near the frontier of an
    /// exploration, is worth it only for goals that have no other kind of link.
    pub fn aims(&self, link: usize) -> &[u32] {
        let list = || {
            let is_doomed = self.doomed();
            let safe = self.carriers((0..self.links.len()).filter(|&link| !is_doomed[self.links[link].to]));
            let all = (0..self.links.len()).flat_map(|link| self.goals(link).iter().map(move |&goal| (link, goal)));
            Lists::new(self.links.len(), all.filter(|&(link, goal)| safe[goal] == 0 || !is_doomed[self.links[link].to]))
        };
        self.aims.get_or_init(list).get(link)
    }

    /// For each node, whether it leads to no cycle of several nodes but by starting again.
    fn doomed(&self) -> Vec<bool> {
        let ways_on =
            |node: usize| self.leaving(node).filter(|&link| ![node, END].contains(&self.links[link].to)).count();
        let mut ways = (0..self.node_count()).map(ways_on).collect_vec();
        let mut doomed = ways.iter().positions(|&own| own == 0).collect_vec();
        while let Some(node) = doomed.pop() {
            let sources = self.entering(node).iter().map(|&link| self.links[link as usize].from);
            for from in sources.filter(|&from| from != node && node != END) {
                ways[from] -= 1;
                doomed.extend((ways[from] == 0).then_some(from));
            }
        }
        ways.into_iter().map(|own| own == 0).collect()
    }

    pub fn goals(&self, link: usize) -> &[usize] {
        self.goals_of(&self.links[link])
    }

    pub fn goals_of(&self, link: &Link) -> &[usize] {
        &self.cargoes[link.cargo]
    }

    pub fn cost(&self, tour: &[usize]) -> u64 {
        tour.iter().map(|&link| self.links[link].cost).sum()
    }

    /// How many of `links` carry each goal.
    fn carriers(&self, links: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut counts = vec![0; self.goal_count];
        links.flat_map(|link| self.goals(link)).for_each(|&goal| counts[goal] += 1);
        counts
    }

    /// The links that alone carry some goal.
    pub fn forced_links(&self) -> Vec<usize> {
        let carriers = self.carriers(0..self.links.len());
        (0..self.links.len()).filter(|&link| self.goals(link).iter().any(|&goal| carriers[goal] == 1)).collect()
    }

    /// Some links of a tour that carry all its goals, none of which can be left out.
    pub fn essential(&self, tour: &[usize], random: &mut Random) -> Vec<usize> {
        let mut links = tour.iter().copied().sorted_unstable().dedup().collect_vec();
        links.shuffle(random);
        let mut carriers = self.carriers(links.iter().copied());
        links.retain(|&link| {
            let is_needed = self.goals(link).iter().any(|&goal| carriers[goal] == 1);
            self.goals(link).iter().for_each(|&goal| carriers[goal] -= usize::from(!is_needed));
            is_needed
        });
        links
    }

    /// The goals in the order in which a tour first meets them.
    pub fn order(&self, tour: &[usize]) -> Vec<usize> {
        let mut met = FixedBitSet::with_capacity(self.goal_count);
        tour.iter().flat_map(|&link| self.goals(link)).copied().filter(|&goal| !met.put(goal)).collect()
    }
}
