//! Divides a region into boxes that no cube meets.

use std::cell::Cell;
use std::ops::ControlFlow;

use itertools::Itertools;

use super::{Cube, Region, Set};

/// Stops with a result, or with none because the work is used up.
pub(crate) type Flow<T> = ControlFlow<Option<T>>;

/// A cube that covers this share of a region is cut out whole. Smaller ones are rather kept apart from each other.
const LARGE_SHARE: f64 = 0.25;

/// So few cubes are cut out one by one, since a search for the best cut would cost more.
const FEW: usize = 3;

/// Calls `visit` with disjoint boxes that together are the part of `region` outside all `cubes`.
///
/// Deciding whether boxes cover a box is hard in general, so each look at a cube is taken from `work`. Tables are
/// mostly made by cutting a space again and again, and finding cuts that pass between the rules makes them easy.
pub(crate) fn uncovered<T>(
    region: &Region,
    cubes: &[&Cube],
    work: &Cell<u64>,
    visit: &mut dyn FnMut(&Region) -> Flow<T>,
) -> Flow<T> {
    let mut pending = vec![(region.clone(), cubes.iter().copied().filter(|cube| region.meets(cube)).collect_vec())];
    while let Some((region, cubes)) = pending.pop() {
        let Some(left) = work.get().checked_sub(cubes.len() as u64 + 1) else { return ControlFlow::Break(None) };
        work.set(left);
        if cubes.is_empty() {
            visit(&region)?;
        } else if !cubes.iter().any(|cube| region.lies_in(cube)) {
            let (term, part) = cut(&region, &cubes);
            let mut halves = [region.0[term].without(&part), region.0[term].and(&part)].map(|set| {
                let meeting = cubes.iter().copied().filter(|cube| cube.get(term).is_none_or(|own| own.meets(&set)));
                let (meeting, mut half) = (meeting.collect_vec(), region.clone());
                half.0[term] = set;
                (half, meeting)
            });
            // The emptier half is the likelier to have a hole.
            halves.sort_by_key(|half| std::cmp::Reverse(half.1.len()));
            pending.extend(halves);
        }
    }
    ControlFlow::Continue(())
}

/// A term, and a set that has some of the region's classes but not all.
fn cut(region: &Region, cubes: &[&Cube]) -> (usize, Set) {
    let side_share =
        |(term, set): &(usize, Set)| f64::from(set.shared_len(&region.0[*term])) / f64::from(region.0[*term].len());
    let shares = cubes.iter().map(|cube| (cube.0.iter().map(side_share).product::<f64>(), cube));
    let (share, largest) = shares.max_by(|one, other| one.0.total_cmp(&other.0)).expect("there are cubes");
    // A side that passes between all the other cubes doubles none of them.
    let is_clean = |(term, side): &&(usize, Set)| {
        let (inside, outside) = (region.0[*term].and(side), region.0[*term].without(side));
        let is_split = |cube: &&Cube| cube.get(*term).is_none_or(|own| own.meets(&inside) && own.meets(&outside));
        !outside.is_empty() && !cubes.iter().any(is_split)
    };
    let between = match (cubes.len() > FEW, share < LARGE_SHARE) {
        (false, _) => None,
        (true, true) => cut_between(region, cubes),
        (true, false) => largest.0.iter().find(is_clean).cloned(),
    };
    between.unwrap_or_else(|| {
        let narrowest = largest.0.iter().min_by(|one, other| side_share(one).total_cmp(&side_share(other)));
        narrowest.expect("a cube without sides would hold the region").clone()
    })
}

/// The cut that leaves the least work, which is taken to grow a little faster than the number of cubes on a side.
fn cut_between(region: &Region, cubes: &[&Cube]) -> Option<(usize, Set)> {
    let cost = |count: usize| count as f64 * (count as f64).sqrt().sqrt();
    let mut edges = Vec::with_capacity(2 * cubes.len() * cubes[0].0.len());
    for (term, set) in cubes.iter().flat_map(|cube| &cube.0) {
        let (own, whole) = (set.and(&region.0[*term]).hull(), region.0[*term].hull());
        edges.extend((own.0 > whole.0).then_some((*term as u32, own.0, true)));
        edges.extend((own.1 < whole.1).then_some((*term as u32, own.1, false)));
    }
    edges.sort_unstable();
    let mut best = None;
    for of_term in edges.chunk_by(|one, other| one.0 == other.0) {
        let (mut below, mut above) = (cubes.len() - of_term.iter().filter(|edge| edge.2).count(), cubes.len());
        for at_class in of_term.chunk_by(|one, other| one.1 == other.1) {
            let starting = at_class.iter().filter(|edge| edge.2).count();
            above -= at_class.len() - starting;
            let own = cost(below) + cost(above);
            if best.is_none_or(|(least, _)| own < least) {
                best = Some((own, at_class[0]));
            }
            below += starting;
        }
    }
    best.map(|(_, (term, class, _))| (term as usize, Set::of(0..class)))
}
