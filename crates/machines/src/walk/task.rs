//! The problem that walks solve, free of machines: a cheapest closed tour whose links carry all goals.

use std::collections::BTreeSet;
use std::ops::Range;

use indexmap::IndexSet;
use itertools::Itertools;
use rand::seq::SliceRandom;
use rustc_hash::FxBuildHasher;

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
        Task { goal_count: goals.len(), ..task }
    }

    /// The same task on places instead of nodes. Every tour has one there that is as cheap.
    pub fn diagram(&self) -> Task {
        let key = |link: &Link| (link.from, link.to, link.cargo);
        let placed =
            self.links.iter().map(|link| Link { from: self.places[link.from], to: self.places[link.to], ..*link });
        let links = placed.unique_by(key).sorted_by_key(|link| link.from).collect_vec();
        let places = (0..=self.places.iter().copied().max().unwrap_or(0)).collect_vec();
        let ends = places.iter().map(|&place| links.partition_point(|link| link.from <= place)).collect();
        Task { links, ends, cargoes: self.cargoes.clone(), goal_count: self.goal_count, places }
    }

    pub fn node_count(&self) -> usize {
        self.ends.len()
    }

    pub fn leaving(&self, node: usize) -> Range<usize> {
        node.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[node]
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
        tour.iter().flat_map(|&link| self.goals(link)).copied().unique().collect()
    }
}
