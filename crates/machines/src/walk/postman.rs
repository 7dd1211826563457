//! A tour that takes given links: the cheapest one if their balanced set hangs together, and otherwise a patched one.

use itertools::Itertools;
use rand::seq::SliceRandom;

use super::paths::Paths;
use super::task::{END, START, Task};
use super::{Random, flow};

/// After so many rounds of patching, or so much work, the parts are kept as they are and joined, which ends it.
const MOST_ROUNDS: usize = 12;
const MOST_WORK: usize = super::BUDGET / 4;

pub fn tour(task: &Task, mut required: Vec<usize>, random: &mut Random, work: &mut usize) -> Vec<usize> {
    let start = *work;
    for round in 0.. {
        let times = flow::balance(task, &required, work);
        let tour = circuit(task, &times, random);
        if tour.len() == times.iter().sum::<usize>() {
            return tour;
        }
        let mut links = times.iter().positions(|&times| times > 0).collect_vec();
        if round >= MOST_ROUNDS || *work - start > MOST_WORK {
            // Where tests end stays open.
            links.retain(|&link| task.links[link].from != END && task.links[link].to != END);
            required.clone_from(&links);
        }
        let mut paths = Paths::new(task);
        let bridges = bridges(task, &links, &mut paths, random);
        *work += paths.work;
        required = required.into_iter().chain(bridges).unique().collect();
    }
    unreachable!("the rounds do not end by themselves")
}

/// Hierholzer's circuit through all links that hang together with the start, each as often as `times` says.
fn circuit(task: &Task, times: &[usize], random: &mut Random) -> Vec<usize> {
    let mut unused = vec![Vec::new(); task.node_count()];
    for (link, &times) in times.iter().enumerate() {
        unused[task.links[link].from].extend(std::iter::repeat_n(link, times));
    }
    unused.iter_mut().for_each(|links| links.shuffle(random));
    let (mut open, mut tour) = (Vec::<usize>::new(), Vec::new());
    loop {
        match unused[open.last().map_or(START, |&link| task.links[link].to)].pop() {
            Some(link) => open.push(link),
            None if open.is_empty() => return tour.into_iter().rev().collect(),
            None => tour.extend(open.pop()),
        }
    }
}

/// Paths that join the parts of `links` to the start's, the nearest first as in Prim's algorithm.
fn bridges(task: &Task, links: &[usize], paths: &mut Paths, random: &mut Random) -> Vec<usize> {
    let mut neighbours = vec![Vec::new(); task.node_count()];
    for link in links.iter().map(|&link| &task.links[link]) {
        neighbours[link.from].push(link.to);
        neighbours[link.to].push(link.from);
    }
    let mut apart = neighbours.iter().filter(|own| !own.is_empty()).count();
    let (mut open, mut bridges) = (vec![START], Vec::new());
    loop {
        while let Some(node) = open.pop() {
            apart -= usize::from(!neighbours[node].is_empty());
            open.append(&mut neighbours[node]);
            paths.start_at(node, random);
        }
        let is_apart = |node: usize| !neighbours[node].is_empty();
        let Some(path) = (apart > 0).then(|| paths.reach(is_apart, random)).flatten() else { return bridges };
        open.extend(path.iter().map(|&link| task.links[link].to));
        bridges.extend(path);
    }
}
