//! Sizes below which no array can be complete.

use fewest_model::Row;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::bits;
use crate::construct::fewest_binary_rows;
use crate::random::{Random, below};
use crate::rules::{Oracle, unless_too_hard};
use crate::shape::{Cell, Shape};
use crate::task::Task;

/// The bounds that take no search. `rows` is any array of the task.
pub fn by_counting(task: &Task, rows: &[Row]) -> usize {
    let whole = rows.iter().zip(&task.pins).filter(|(_, pins)| pins.iter().all(|&is_pinned| is_pinned));
    let whole = whole.map(|(row, _)| row.clone()).collect_vec();
    let mut bound = task.pins.len().max(by_theorems(task)).max(fullest_set(task, &[]));
    if !whole.is_empty() {
        bound = bound.max(whole.len() + fullest_set(task, &whole));
    }
    bound
}

/// The most combinations on one set that `rows` miss: a row holds only one of them.
fn fullest_set(task: &Task, rows: &[Row]) -> usize {
    let (shape, mut most) = (task.job.shape(), 0);
    task.owed.survey::<1>(shape, rows, |stem, missing| {
        let words = task.owed.stems[stem].words;
        // Tails get smaller from the first on, so none after it can do better than that could.
        if missing.len() / words * shape.size(1.min(shape.columns() - 1)) > most {
            let tails = missing.chunks(words).flat_map(bits::members).map(|literal| shape.cell(literal).column());
            let mut counts = vec![0; shape.cell((words * bits::WORD).min(shape.literals()) - 1).column() + 1];
            tails.for_each(|tail| counts[tail] += 1);
            most = counts.into_iter().fold(most, usize::max);
        }
    });
    most
}

/// What is known about columns without constraints. The rows that agree on some columns hold all combinations of a
/// lower strength on the others, so the bounds for pairs multiply up.
fn by_theorems(task: &Task) -> usize {
    let bounds = task.job.blocks.iter().filter(|block| block.quotas.is_empty()).filter_map(|block| {
        let free = block.parameters.iter().filter(|&&column| !task.job.rules.is_constrained(column));
        let sizes = free.map(|&column| task.job.shape().size(column)).filter(|&size| size > 1).collect_vec();
        let (fixed, paired) =
            sizes.split_at_checked(block.strength.checked_sub(2)?).filter(|(_, paired)| paired.len() >= 2)?;
        // An orthogonal array of order n has at most n + 1 columns, and of order 6 only three (Tarry, 1900).
        let beyond_orthogonal =
            paired.iter().enumerate().filter(|&(before, &size)| before > size || size == 6 && before > 2);
        let pairs =
            beyond_orthogonal.map(|(_, size)| size * size + 1).fold(fewest_binary_rows(paired.len()), usize::max);
        Some(fixed.iter().product::<usize>() * pairs)
    });
    bounds.max().unwrap_or(0)
}

/// A search for many combinations of which the constraints let no row hold two.
#[derive(Default)]
pub struct Exclusions {
    pub work: u64,
    has_met_puzzle: bool,
}

impl Exclusions {
    const MOST_CANDIDATES: usize = 6000;

    /// Searches until `work` reaches `until`, and returns the most mutually exclusive combinations that it found.
    ///
    /// If there are as many as `rows` has rows, each stands in just one of them, so only such are candidates.
    pub fn search(
        &mut self,
        task: &Task,
        rows: &[Row],
        until: u64,
        random: &mut Random,
        go_on: &dyn Fn() -> bool,
    ) -> usize {
        // A try that is cut short shows little, so each has as many steps as all before it.
        let until = until.max(2 * self.work);
        if task.job.rules.conditions.is_empty() || self.has_met_puzzle {
            self.work = until;
            return 0;
        }
        let candidates = self.lone_combinations(task, rows, random);
        let mut graph = Graph {
            shape: task.job.shape(),
            oracle: task.job.oracle(),
            candidates,
            friends: FxHashMap::default(),
            work: self.work,
            until,
        };
        let most = unless_too_hard(|| graph.most_exclusive(rows.len(), random, go_on));
        (self.work, self.has_met_puzzle) = (graph.work.max(until), most.is_none());
        most.unwrap_or(0)
    }

    /// A sample of the combinations that one row holds, favouring those whose columns are all constrained or large.
    fn lone_combinations(&mut self, task: &Task, rows: &[Row], random: &mut Random) -> Vec<Vec<Cell>> {
        let (shape, mut cells, mut seen) = (task.job.shape(), Vec::new(), 0);
        let mut sample: Vec<Vec<Cell>> = Vec::new();
        self.work += task.owed.survey::<2>(shape, rows, |stem, lone| {
            for bit in bits::members(lone) {
                seen += 1;
                let place = if seen <= Self::MOST_CANDIDATES { sample.len() } else { below(seen, random) };
                if place < Self::MOST_CANDIDATES {
                    task.owed.cells(shape, &task.owed.stems[stem], bit, &mut cells);
                    sample.resize(sample.len().max(place + 1), Vec::new());
                    sample[place].clone_from(&cells);
                }
            }
        });
        self.work += 10 * seen as u64;
        sample
    }
}

/// Candidates, and which of them can share a row, found out when first needed.
struct Graph<'a> {
    shape: &'a Shape,
    oracle: Oracle<'a>,
    candidates: Vec<Vec<Cell>>,
    friends: FxHashMap<usize, Vec<u32>>,
    work: u64,
    /// The work at which the search ends.
    until: u64,
}

impl Graph<'_> {
    /// The candidates that can share a row with this one, itself included.
    fn friends(&mut self, own: usize) -> &[u32] {
        let Graph { oracle, candidates, work, until, .. } = self;
        self.friends.entry(own).or_insert_with(|| {
            let (own, mut union) = (&candidates[own], Vec::new());
            let mut is_friend = |other: &Vec<Cell>| {
                union.clone_from(own);
                for cell in other.iter().filter(|cell| !own.contains(cell)) {
                    if own.iter().any(|mine| mine.column() == cell.column()) {
                        return false;
                    }
                    union.push(*cell);
                }
                *work += 40;
                // Taking strangers for friends can only lower the bound.
                *work + oracle.mender.work > 2 * *until || oracle.is_possible(&union)
            };
            let friends = candidates.iter().positions(&mut is_friend).map(|other| other as u32).collect();
            *work += 8 * candidates.len() as u64 + std::mem::take(&mut oracle.mender.work);
            friends
        })
    }

    /// A plateau search for a large independent set: add a candidate with no friend among the chosen, else swap in
    /// one with a single friend there, else force one in.
    fn most_exclusive(&mut self, enough: usize, random: &mut Random, go_on: &dyn Fn() -> bool) -> usize {
        let count = self.candidates.len();
        // Combinations of large columns exclude the most.
        let sizes = self
            .candidates
            .iter()
            .map(|cells| cells.iter().map(|cell| self.shape.size(cell.column())).product::<usize>())
            .collect_vec();
        let (mut chosen, mut chosen_friends, mut most) = (Vec::new(), vec![0_u32; count], 0);
        let mut left_at = vec![0; count];
        for turn in 10.. {
            if count == 0 || most >= enough || self.work >= self.until || !go_on() {
                break;
            }
            let first = below(count, random);
            let open = (first..count).chain(0..first).filter(|&candidate| left_at[candidate] < turn - 7);
            let favour = |candidate: usize| if turn < 10 + enough { sizes[candidate] } else { 0 };
            let next = open
                .min_by_key(|&candidate| (chosen_friends[candidate].min(2), std::cmp::Reverse(favour(candidate))))
                .unwrap_or(first);
            if left_at[next] == usize::MAX {
                break;
            }
            let friends = self.friends(next).to_vec();
            for gone in chosen.extract_if(.., |&mut other| friends.binary_search(&(other as u32)).is_ok()).collect_vec()
            {
                self.friends(gone).iter().for_each(|&friend| chosen_friends[friend as usize] -= 1);
                left_at[gone] = turn;
            }
            friends.iter().for_each(|&friend| chosen_friends[friend as usize] += 1);
            chosen.push(next);
            left_at[next] = usize::MAX;
            most = most.max(chosen.len());
            self.work += (3 * count + 10 * chosen.len()) as u64;
        }
        most
    }
}
