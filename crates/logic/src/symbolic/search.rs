//! Looks for a solution by narrowing ranges, trying plain values in them, and halving them.

use std::collections::VecDeque;

use super::narrow::Question;
use super::prover::Answer;
use super::scalar::Assignment;
use crate::range::Range;

/// Looks into at most `most_boxes` parts of `ranges`, the larger ones first.
pub(super) fn bisect(question: &Question, ranges: &[Range], most_boxes: usize) -> Answer {
    let mut boxes = VecDeque::from([(ranges.to_vec(), 0)]);
    for _ in 0..most_boxes {
        let Some((mut ranges, turn)) = boxes.pop_front() else { break };
        if question.narrow(&mut ranges).is_none() {
            continue;
        }
        if let Some(solution) = try_plainest(question, &ranges) {
            return Answer::Possible(solution);
        }
        let variables = question.variables.iter().map(|variable| variable.0).enumerate().cycle();
        let mut open = variables.skip(turn).take(question.variables.len()).filter(|at| ranges[at.1].single().is_none());
        let Some((turn, at)) = open.next() else { continue };
        let Range { least, most } = ranges[at];
        let middle = least.saturating_add_unsigned(most.abs_diff(least) / 2);
        let halves = [Range::new(least, middle), Range::new(middle + 1, most)];
        for half in if middle < 0 { [halves[1], halves[0]] } else { halves } {
            ranges[at] = half;
            boxes.push_back((ranges.clone(), turn + 1));
        }
    }
    if boxes.is_empty() { Answer::Impossible } else { Answer::Undecided }
}

/// Gives each variable in turn the plainest value that those before it leave.
fn try_plainest(question: &Question, ranges: &[Range]) -> Option<Assignment> {
    question.confirm(|at, sort| sort.plainest(ranges[at])).or_else(|| {
        let mut ranges = ranges.to_vec();
        for &(at, _, sort) in &question.variables {
            if ranges[at].single().is_none() {
                ranges[at] = Range::only(sort.plainest(ranges[at]));
                question.narrow(&mut ranges)?;
            }
        }
        question.confirm(|at, _| ranges[at].least)
    })
}
