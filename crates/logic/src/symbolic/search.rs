//! Looks for a solution by narrowing ranges, trying plain values in them, and halving them.

use std::collections::VecDeque;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::bits::{self, Products};
use super::narrow::Question;
use super::prover::Answer;
use super::real;
use super::scalar::{Assignment, Sort};
use crate::range::Range;

const PINNED_CONFLICTS: u64 = 150;

/// The most values of a dividend that is gone through, and the most boxes for that. Many dividends get fewer, as only
/// luck could end their search.
const MOST_EXHAUSTED: u128 = 4096;
const EXHAUSTING_BOXES: usize = 2000;
const FEW_DIVIDENDS: usize = 3;
const BOXES_FOR_MANY: usize = 100;

/// The boxes for the other variables once the dividends have values, and how often these may be too few.
const BOXES_FOR_THE_REST: usize = 3;
const MOST_DOUBTS: usize = 4;

/// Looks into at most `most_boxes` parts of `ranges`, the larger ones first.
pub(super) fn bisect(question: &Question, ranges: &[Range], most_boxes: usize) -> Answer {
    let mut boxes = VecDeque::from([(ranges.to_vec(), 0)]);
    for _ in 0..most_boxes {
        let Some((mut ranges, turn)) = boxes.pop_front() else { break };
        if question.narrow(&mut ranges).is_none() {
            continue;
        }
        let plainest = question.confirm(|at, sort| sort.plainest(ranges[at]));
        if let Some(solution) = plainest.or_else(|| descend(question, &ranges, &question.variables, Sort::plainest)) {
            return Answer::Possible(solution);
        }
        let variables = question.variables.iter().map(|variable| variable.0).enumerate().cycle();
        let mut open = variables.skip(turn).take(question.variables.len()).filter(|at| ranges[at.1].single().is_none());
        let Some((turn, at)) = open.next() else { continue };
        let Range { least, most } = ranges[at];
        let middle = if question.is_real[at] && (least >= 0 || most < 0) {
            least + (most - least) / 2
        } else {
            middle_of(least, most)
        };
        for half in halves(ranges[at], middle) {
            ranges[at] = half;
            boxes.push_back((ranges.clone(), turn + 1));
        }
    }
    if boxes.is_empty() { Answer::Impossible } else { Answer::Undecided }
}

/// Halves the dividends that have few values down to single ones, the narrowest first. Ranges say little of quotients
/// until then, and the circuit of a division is large.
pub(super) fn exhaust(question: &Question, ranges: &[Range]) -> Answer {
    let dividends = question.dividends();
    let narrowest = |ranges: &[Range]| {
        let span = |at: &usize| ranges[*at].most.abs_diff(ranges[*at].least);
        dividends.iter().copied().filter(|at| (1..MOST_EXHAUSTED).contains(&span(at))).min_by_key(span)
    };
    if narrowest(ranges).is_none() {
        return Answer::Undecided;
    }
    let (mut boxes, mut doubts) = (vec![ranges.to_vec()], 0);
    for _ in 0..if dividends.len() <= FEW_DIVIDENDS { EXHAUSTING_BOXES } else { BOXES_FOR_MANY } {
        let Some(mut ranges) = boxes.pop().filter(|_| doubts < MOST_DOUBTS) else { break };
        if question.narrow(&mut ranges).is_none() {
            continue;
        }
        let Some(at) = narrowest(&ranges) else {
            match bisect(question, &ranges, BOXES_FOR_THE_REST) {
                Answer::Impossible => {}
                Answer::Undecided => doubts += 1,
                solution => return solution,
            }
            continue;
        };
        let Range { least, most } = ranges[at];
        for half in halves(ranges[at], least + (most - least) / 2).into_iter().rev() {
            ranges[at] = half;
            boxes.push(ranges.clone());
        }
    }
    if boxes.is_empty() && doubts == 0 { Answer::Impossible } else { Answer::Undecided }
}

/// The parts of a range up to `middle` and beyond it, the one nearer to zero first.
fn halves(Range { least, most }: Range, middle: i128) -> [Range; 2] {
    let halves = [Range::new(least, middle), Range::new(middle + 1, most)];
    if middle < 0 { [halves[1], halves[0]] } else { halves }
}

/// The last number of the lower part. Signs are parted first and then sizes, as products depend on those most.
fn middle_of(least: i128, most: i128) -> i128 {
    match () {
        _ if most < 0 => !middle_of(!most, !least) - 1,
        _ if least < 0 => -1,
        _ if most / 4 > least => (least + 1).isqrt() * most.isqrt(),
        _ => least + (most - least) / 2,
    }
}

/// Tries random values, for conditions that hold in many scattered places.
pub(super) fn sample(question: &Question, ranges: &[Range], tries: usize) -> Answer {
    let (mut random, mut variables) = (Xoshiro256PlusPlus::seed_from_u64(tries as u64), question.variables.clone());
    let attempt = |_| {
        variables.shuffle(&mut random);
        descend(question, ranges, &variables, |sort, range| any_place(&mut random, sort, range))
    };
    (0..tries).find_map(attempt).map_or(Answer::Undecided, Answer::Possible)
}

/// Gives some variables random values and leaves the others to the SAT solver, whose products then have a constant.
pub(super) fn pin_some(question: &Question, ranges: &[Range], tries: usize) -> Answer {
    let (mut random, mut variables) = (Xoshiro256PlusPlus::seed_from_u64(tries as u64), question.variables.clone());
    variables.retain(|variable| variable.2 != Sort::Bool && ranges[variable.0].single().is_none());
    let tries = if variables.len() < 2 { 0 } else { tries };
    let attempt = |_| {
        variables.shuffle(&mut random);
        let pinned = &variables[..random.random_range(1..variables.len())];
        let ranges = pin(question, ranges, pinned, |sort, range| any_place(&mut random, sort, range))?;
        Some(bits::solve(question, &ranges, PINNED_CONFLICTS, Products::Exact))
    };
    (0..tries).filter_map(attempt).find(|answer| matches!(answer, Answer::Possible(_))).unwrap_or(Answer::Undecided)
}

/// A place in the range, often a plain one or one near an end.
fn any_place(random: &mut Xoshiro256PlusPlus, sort: Sort, range: Range) -> i128 {
    let span = range.most.abs_diff(range.least);
    let step = random.random_range(0..=span) >> random.random_range(0..=span.ilog2());
    let size = f64::from(random.random_range(-999..1000)) / [1.0, 10.0, 1000.0][random.random_range(0..3)];
    let place = match random.random_range(0..6) {
        0 => range.least.saturating_add_unsigned(step),
        1 => range.most.saturating_sub_unsigned(step),
        2 => random.random_range(range.least..=range.most),
        _ if sort == Sort::Real => real::place(size),
        3 => sort.plainest(range).saturating_add(random.random_range(-3..=3)),
        4 => sort.plainest(range).saturating_add_unsigned(step),
        _ => sort.plainest(range).saturating_sub_unsigned(step),
    };
    place.clamp(range.least, range.most)
}

fn descend(
    question: &Question,
    ranges: &[Range],
    variables: &[(usize, u32, Sort)],
    choose: impl FnMut(Sort, Range) -> i128,
) -> Option<Assignment> {
    let ranges = pin(question, ranges, variables, choose)?;
    question.confirm(|at, _| ranges[at].least)
}

/// Gives each variable in turn a value from what those before it leave.
fn pin(
    question: &Question,
    ranges: &[Range],
    variables: &[(usize, u32, Sort)],
    mut choose: impl FnMut(Sort, Range) -> i128,
) -> Option<Vec<Range>> {
    let mut ranges = ranges.to_vec();
    for &(at, _, sort) in variables {
        if ranges[at].single().is_none() {
            ranges[at] = Range::only(choose(sort, ranges[at]));
            question.narrow(&mut ranges)?;
        }
    }
    Some(ranges)
}
