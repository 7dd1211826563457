//! The one shrinker. It proposes parts of a failing test, and is told what became of each.
//!
//! Like ddmin it ends in a test from which no single item can go. It gets there as QuickXplain does, by searching for
//! the shortest failing prefix once for each item that matters: about k log n trials for k items among n.

use itertools::Itertools;

/// Up to this many items, every smaller part is tried: one item may hide what another does.
const MOST_FOR_ALL_PARTS: usize = 4;

/// What became of a proposal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trial<T> {
    /// The test passed, or can be taken to.
    Passed,
    /// Only this lets the shrinker keep the smaller test. It holds the items that ran, which may be more than proposed.
    SameFailure(Vec<T>),
    /// A separate finding, which is the judge's to follow up.
    OtherFailure,
    /// No valid test is near enough, so nothing was run or learned.
    Forbidden,
}

/// Tries parts of one failing test, be its items values or steps. Items come in any order, and proposals may repeat.
pub trait Judge<T: Clone> {
    /// Why the judge cannot go on.
    type Error;

    /// Runs the test with only these items, and any others of the failing test that they cannot stand without.
    fn try_only(&mut self, items: &[T]) -> Result<Trial<T>, Self::Error>;

    /// Runs the test without the item at `gone`, and without any that cannot stand then.
    fn try_without(&mut self, items: &[T], gone: usize) -> Result<Trial<T>, Self::Error> {
        self.try_only(&[&items[..gone], &items[gone + 1..]].concat())
    }

    /// Whether these items are known to have stood together in a test that passed. A wrong yes only costs trials.
    fn is_cleared(&self, _items: &[T]) -> bool {
        false
    }

    /// Puts the items first that most likely matter beside the `kept` ones, and says whether that is more than a guess.
    fn rank(&self, _kept: &[T], _items: &mut [T]) -> bool {
        false
    }
}

/// A part of `failing` that fails in the same way, and from which no item can go.
pub fn shrink<T: Clone, J: Judge<T>>(failing: Vec<T>, judge: &mut J) -> Result<Vec<T>, J::Error> {
    let mut failing = narrow(failing, judge)?;
    while let Some(smaller) = smaller_part(&failing, judge)? {
        failing = narrow(smaller, judge)?;
    }
    Ok(failing)
}

/// Finds the items that matter one at a time, taking it that more items never cure a failure.
fn narrow<T: Clone, J: Judge<T>>(mut failing: Vec<T>, judge: &mut J) -> Result<Vec<T>, J::Error> {
    let (mut kept, mut open) = (Vec::new(), failing.clone());
    while !open.is_empty() {
        let is_ranked = judge.rank(&kept, &mut open);
        let prefix = |length: usize| [&kept, &open[..length]].concat();
        // The shortest failing prefix is at least `least` long, and at most `most`.
        let (mut least, mut most) = (0, open.len());
        let lengths = (0..most).collect_vec();
        least += lengths.partition_point(|&length| judge.is_cleared(&prefix(length)));
        // A ranking is often right, and the kept items are often enough. Steps then start small.
        let mut step = if is_ranked || least == 0 { 0 } else { most };
        while least < most {
            let length = (least + step).min((least + most - 1) / 2);
            match judge.try_only(&prefix(length))? {
                Trial::SameFailure(ran) => (most, failing) = (length, ran),
                _ => (least, step) = (length + 1, if is_ranked { 3 * step + 2 } else { most }),
            }
        }
        open.truncate(most);
        kept.extend(open.pop());
    }
    Ok(failing)
}

/// Checks by real trials that no smaller part fails.
fn smaller_part<T: Clone, J: Judge<T>>(failing: &[T], judge: &mut J) -> Result<Option<Vec<T>>, J::Error> {
    let if_smaller = |trial| match trial {
        Trial::SameFailure(ran) if ran.len() < failing.len() => Some(ran),
        _ => None,
    };
    if failing.len() <= MOST_FOR_ALL_PARTS {
        for part in failing.iter().cloned().powerset().filter(|part| part.len() < failing.len()) {
            if let Some(smaller) = if_smaller(judge.try_only(&part)?) {
                return Ok(Some(smaller));
            }
        }
        return Ok(None);
    }
    for gone in 0..failing.len() {
        if let Some(smaller) = if_smaller(judge.try_without(failing, gone)?) {
            return Ok(Some(smaller));
        }
    }
    Ok(None)
}
