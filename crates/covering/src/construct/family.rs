//! The search for a covering perfect hash family: layers of vectors in which each set of columns is independent at
//! least once (Sherwood, Martirosyan and Colbourn, 2006).
//!
//! A family with a few *bad* sets is of use too. The rows that those lack are far fewer than another layer's (Wagner,
//! Colbourn and Simos, 2022).

use fewest_logic::Level;
use itertools::Itertools;
use rand::seq::IndexedRandom;

use super::field::Field;
use super::linear::Layer;
use crate::random::{Random, below, is_tolerated};

/// With more bad sets for each column, completing a family takes about as many rows as a layer has.
const MOST_BAD_SETS_PER_COLUMN: usize = 2;

/// The chance of a move falls by e to this power for each set that it makes bad. Values from 1.5 to 3 do about as well.
const COLDNESS: f64 = 2.0;

/// The best layers that a search found.
pub struct Family {
    pub layers: Vec<Layer>,
    pub is_perfect: bool,
}

fn sets(strength: usize, columns: usize) -> f64 {
    (0..strength).map(|taken| columns.saturating_sub(taken) as f64 / (taken + 1) as f64).product()
}

/// The fewest layers for which a perfect family has a fair chance.
pub fn likely_layers(strength: usize, columns: usize, order: usize) -> usize {
    let dependent = 1.0 - (1..strength).map(|power| 1.0 - 1.0 / order.pow(power as u32) as f64).product::<f64>();

    // The search can remove about as many bad sets as it has bits to choose.
    let bits = (columns * (strength - 1)) as f64 * f64::from((order.pow(4)).ilog2()) / 4.0;
    let bad_sets =
        std::iter::successors(Some(sets(strength, columns) * dependent * dependent), |bad| Some(bad * dependent));
    2 + bad_sets.zip(2..).take_while(|&(bad, layers)| bad > 0.6 * bits * f64::from(layers)).count()
}

/// A search that gives one column at a time the best vector for one layer.
pub struct FamilySearch<'a> {
    field: &'a Field,
    strength: usize,
    layers: Vec<Layer>,
    /// The sets of columns that are dependent in every layer.
    bad: Vec<Vec<usize>>,
    /// Scratch for `list_unserved`: column after column, the vectors of the other layers, shorter at each depth.
    stack: Vec<Level>,
    /// Scratch: the sets that only the layer at hand can serve, without the column at hand.
    unserved: Vec<usize>,
    /// Until this much work only vectors that start with 1 are tried, as their layers share rows.
    choosy_until: u64,
    pub work: u64,
}

impl<'a> FamilySearch<'a> {
    pub fn new(field: &'a Field, strength: usize, layers: usize) -> FamilySearch<'a> {
        let (bad, stack, unserved) = Default::default();
        FamilySearch {
            field,
            strength,
            layers: vec![Vec::new(); layers],
            bad,
            stack,
            unserved,
            choosy_until: 0,
            work: 0,
        }
    }

    /// Searches until the family is perfect, or `budget` is spent.
    pub fn run(
        &mut self,
        columns: usize,
        budget: u64,
        random: &mut Random,
        go_on: &dyn Fn() -> bool,
    ) -> Option<Family> {
        let (strength, layers) = (self.strength, self.layers.len());
        // Not even one pass over the columns, with a few repairs, would end.
        if (budget as f64) < 2.0 * sets(strength, columns) * (layers + 3) as f64 {
            return None;
        }
        self.choosy_until = budget / 10;
        let most_bad = MOST_BAD_SETS_PER_COLUMN * columns;
        // Column by column, so that repairs are made while the sets are still few.
        for column in 0..columns {
            for layer in &mut self.layers {
                layer.push(
                    (0..strength)
                        .map(|at| if at == 0 { 1 } else { below(self.field.order, random) as Level })
                        .collect(),
                );
            }
            self.replace(column, 0, random);
            let until = 0.3 * budget as f64 * sets(strength + 1, column + 1) / sets(strength + 1, columns);
            while (self.work as f64) < until && go_on() && self.repair(random) {}
            if self.bad.len() > 2 * most_bad || !go_on() {
                return None;
            }
        }
        let (mut fewest, mut best) = (self.bad.len(), self.layers.clone());
        while self.work < budget && go_on() && self.repair(random) {
            if self.bad.len() < fewest {
                (fewest, best) = (self.bad.len(), self.layers.clone());
            }
        }
        (fewest <= most_bad).then_some(Family { layers: best, is_perfect: fewest == 0 })
    }

    /// Tries to mend some bad set. False if there is none.
    fn repair(&mut self, random: &mut Random) -> bool {
        let Some(set) = self.bad.choose(random) else { return false };
        self.replace(set[below(self.strength, random)], below(self.layers.len(), random), random);
        true
    }

    /// Gives a column, in one layer, the best other vector, unless that is much worse.
    fn replace(&mut self, column: usize, layer: usize, random: &mut Random) {
        let (field, strength) = (self.field, self.strength);
        let members = std::iter::once(column).chain((0..self.layers[0].len()).filter(|&other| other != column));
        let members: Vec<usize> = members.collect();
        self.stack.clear();
        self.unserved.clear();
        for &member in &members {
            let others = self.layers.iter().enumerate().filter(|&(index, _)| index != layer);
            others.for_each(|(_, other)| self.stack.extend(&other[member]));
        }
        self.list_unserved(0, strength, &members, &mut Vec::new());

        // Each such set has a plane that the vector has to avoid.
        let (mut matrix, mut normals) = (Vec::new(), vec![0; self.unserved.len() / (strength - 1) * strength]);
        for (others, normal) in self.unserved.chunks(strength - 1).zip(normals.chunks_mut(strength)) {
            matrix.clear();
            others.iter().for_each(|&other| matrix.extend(&self.layers[layer][other]));
            field.normal(&mut matrix, normal);
        }
        let own = &mut self.layers[layer][column];
        let own_hits = normals.chunks(strength).filter(|normal| field.dot(normal, own) == 0).count();
        let leads = if self.work < self.choosy_until { 1 } else { strength - 1 };
        let (hits, other) = least_met_point(field, &normals, own, leads, random);
        if hits <= own_hits || is_tolerated(COLDNESS * (hits - own_hits) as f64, random) {
            *own = other;
        }
        self.bad.retain(|set| !set.contains(&column));
        for (others, normal) in self.unserved.chunks(strength - 1).zip(normals.chunks(strength)) {
            self.bad.extend((field.dot(normal, own) == 0).then(|| [others, &[column]].concat()));
        }
        let (planes, line) = (normals.len() / strength, field.order.pow(strength as u32 - 2));
        self.work += (150 + planes * (10 + strength.pow(3) / 2 + 2 * line) + line * field.order) as u64;
    }

    /// Lists the sets that have the `chosen` columns and `length` of `members`, and are dependent in all other layers.
    ///
    /// The stack from `start` has the members' vectors modulo the chosen ones, so each set costs only its last step.
    fn list_unserved(&mut self, start: usize, length: usize, members: &[usize], chosen: &mut Vec<usize>) {
        let (end, width) = (self.stack.len(), (self.layers.len() - 1) * length);
        if length == 1 {
            for (vectors, &member) in self.stack[start..].chunks_exact(width).zip(members) {
                if vectors.iter().all(|&entry| entry == 0) {
                    self.unserved.extend(chosen[1..].iter().chain([&member]));
                }
            }
            return;
        }
        // Every set has the first column of all.
        let firsts = (members.len() + 1).saturating_sub(length).min(if chosen.is_empty() { 1 } else { usize::MAX });
        for first in 0..firsts {
            let (later, narrow) = (members.len() - first - 1, width / length * (length - 1));
            self.stack.resize(end + later * narrow, 0);
            let (vectors, reduced) = self.stack.split_at_mut(end);
            let (pivots, vectors) = vectors[start + first * width..].split_at(width);
            for (layer, pivot) in pivots.chunks_exact(length).enumerate() {
                let vectors = vectors.chunks_exact(width).map(|own| &own[layer * length..][..length]);
                let reduced =
                    reduced.chunks_exact_mut(narrow).map(|own| &mut own[layer * (length - 1)..][..length - 1]);
                self.field.reduce(pivot, vectors.zip(reduced));
            }
            self.work += (10 + 3 * width + later * (1 + narrow)) as u64;
            chosen.push(members[first]);
            self.list_unserved(end, length - 1, &members[first + 1..], chosen);
            chosen.pop();
            self.stack.truncate(end);
        }
    }
}

/// The point other than `own` that lies on the fewest planes, and on how many. Its leading 1 is in one of the first
/// `leads` places, and among equals in the earliest.
fn least_met_point(
    field: &Field,
    normals: &[Level],
    own: &[Level],
    leads: usize,
    random: &mut Random,
) -> (usize, Vec<Level>) {
    let (order, length) = (field.order, own.len());
    let (mut best, mut sums, mut hits) = ((usize::MAX, Vec::new()), Vec::new(), Vec::new());
    for lead in 0..leads {
        // A point is numbered by its entries after the leading 1, the last one as the lowest digit.
        hits.clear();
        hits.resize(order.pow((length - lead - 1) as u32), 0_u32);
        for normal in normals.chunks(length) {
            sums.clear();
            sums.push(normal[lead]);
            for &entry in normal[lead + 1..length - 1].iter().rev() {
                let count = sums.len();
                for level in 1..order as Level {
                    sums.extend_from_within(..count);
                    let term = field.multiply(entry, level);
                    sums[usize::from(level) * count..].iter_mut().for_each(|sum| *sum = field.add(*sum, term));
                }
            }
            let last = normal[length - 1];
            for (line, &sum) in hits.chunks_exact_mut(order).zip(&sums) {
                if last != 0 {
                    line[usize::from(field.multiply(sum, field.canceller(last)))] += 1;
                } else if sum == 0 {
                    line.iter_mut().for_each(|hits| *hits += 1);
                }
            }
        }
        if own.iter().position(|&entry| entry != 0) == Some(lead) {
            hits[own[lead + 1..].iter().fold(0, |number, &entry| number * order + usize::from(entry))] = u32::MAX;
        }
        let fewest = hits.iter().copied().fold(u32::MAX, u32::min);
        if (fewest as usize) < best.0 {
            let number =
                hits.iter().positions(|&hits| hits == fewest).collect_vec().choose(random).copied().unwrap_or(0);
            let digit = |at: usize| (number / order.pow((length - 1 - at) as u32) % order) as Level;
            best = (
                fewest as usize,
                (0..length).map(|at| if at > lead { digit(at) } else { (at == lead).into() }).collect(),
            );
        }
        if fewest == 0 {
            break;
        }
    }
    best
}
