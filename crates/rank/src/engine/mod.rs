//! The one engine for every technique. It gives the order of Malishevsky's Algorithm 1, but does far less.
//!
//! That algorithm updates every element for every test after every pick. Here the formulas are analysed first
//! ([`plan`]): what is the same for all tests is kept once, what is 0 outside a test's row is not stored, and what a
//! pick leaves alone is not computed. Tests wait in a queue under their last known award. Each update is watched, and
//! only the tests that it may have raised are looked at again at once; the rest are when they reach the front.

mod bind;
mod keys;
mod layout;
mod plan;
mod progress;
mod reason;
mod tally;
mod values;

use std::collections::BinaryHeap;

use fewest_model::Diagnostic;
use itertools::Itertools;
use keys::{Keys, Packed, Tuples};
use plan::Plan;
use progress::{Progress, Raised};
pub use reason::Explained;
pub(crate) use reason::rounded;

use crate::greedy::pop_best;
use crate::{Best, Evidence, Technique};

/// How many tests a sweep looks at in the time that the queue takes for one.
const SWEEP_GAIN: usize = 6;

/// Every test exactly once, best first. Ties, and the tests that are left at the halt, keep their input order.
///
/// Fails if the technique names something that the evidence lacks.
pub fn order(technique: &Technique, evidence: &Evidence) -> Result<Vec<usize>, Diagnostic> {
    if let Some(controller) = technique.controller() {
        return Ok(controller.rank(evidence, false)?.into_iter().map(|own| own.test).collect());
    }
    let mut order = Vec::with_capacity(evidence.tests());
    let left = run(technique, evidence, &mut |_, _, test, _| order.push(test))?;
    order.extend(left);
    Ok(order)
}

/// The same order, with the reason for each place.
pub fn explain(technique: &Technique, evidence: &Evidence) -> Result<Vec<Explained>, Diagnostic> {
    if let Some(controller) = technique.controller() {
        return controller.rank(evidence, true);
    }
    let mut order = Vec::with_capacity(evidence.tests());
    let mut note = |plan: &Plan, progress: &Progress, test, restarts| {
        order.push(Explained::picked(plan, progress, test, restarts));
    };
    let left = run(technique, evidence, &mut note)?;
    order.extend(left.into_iter().map(Explained::left));
    Ok(order)
}

/// Is told each pick, and how many restarts came before it.
type Listener<'a> = dyn FnMut(&Plan, &Progress, usize, usize) + 'a;

/// Returns the tests that are left at the halt.
fn run(technique: &Technique, evidence: &Evidence, listener: &mut Listener) -> Result<Vec<usize>, Diagnostic> {
    let mut plan = bind::bind(technique, evidence)?;
    plan.analyse();
    let needs_zeros = (0..plan.domains.len()).map(|domain| plan.needs_zeros(domain)).collect_vec();
    // Counting bits is quicker than merging columns.
    let only_strikes = !needs_zeros.contains(&true) && plan.only_strikes_columns();
    for domain in (0..plan.domains.len()).filter(|_| !only_strikes) {
        plan.merge_columns(domain);
        if needs_zeros[domain] {
            plan.store_zeros(domain)?;
        }
    }
    let progress = Progress::new(&plan, only_strikes);
    let mut picker = Picker { plan: &plan, progress, taken: vec![false; plan.tests], restarts: 0, listener };
    match (&technique.best, Packed::new(&plan, &picker.progress)) {
        (Best::With(choose), _) => picker.by_choice(&**choose),
        (_, Some(keys)) => picker.by_queue(&keys),
        (_, None) => picker.by_queue(&Tuples::new(&plan, &plan.award)),
    }
    Ok(picker.taken.iter().positions(|is_taken| !is_taken).collect())
}

struct Picker<'p, 'l> {
    plan: &'p Plan<'p>,
    progress: Progress<'p>,
    taken: Vec<bool>,
    restarts: usize,
    listener: &'p mut Listener<'l>,
}

impl Picker<'_, '_> {
    /// `None` if the test is taken or its award is nil.
    #[inline]
    fn key<K: Keys>(&mut self, keys: &K, test: usize) -> Option<K::Key> {
        (!self.taken[test] && self.progress.look_at(test)).then(|| keys.key(&self.progress, test))
    }

    /// Picks the test that was last looked at.
    fn take(&mut self, test: usize) -> Raised {
        (self.listener)(self.plan, &self.progress, test, self.restarts);
        self.taken[test] = true;
        self.progress.update(test, &self.taken)
    }

    /// Starts afresh, if the technique does so and the last round picked something.
    fn restart(&mut self, has_picked: bool) -> bool {
        let restarts = has_picked && self.plan.technique.restarts;
        if restarts {
            self.restarts += 1;
            self.progress.restart();
        }
        restarts
    }

    fn by_queue<K: Keys>(&mut self, keys: &K) {
        let next_equal = self.plan.next_equals();
        let first_keys = (0..self.plan.tests).map(|test| self.key(keys, test)).collect_vec();
        // Of equal tests only the first that is left needs to queue.
        let mut is_head = vec![true; self.plan.tests];
        next_equal.iter().flatten().for_each(|&next| is_head[next as usize] = false);
        let mut heads = is_head.into_iter().positions(|is_head| is_head).collect_vec();
        let advance = |heads: &mut Vec<usize>, taken: &[bool]| {
            heads.retain_mut(|head| {
                while let (true, Some(next)) = (taken[*head], next_equal[*head]) {
                    *head = next as usize;
                }
                !taken[*head]
            });
        };
        loop {
            advance(&mut heads, &self.taken);
            let mut queue: BinaryHeap<_> = heads.iter().filter_map(|&test| first_keys[test].clone()).collect();
            let has_picked = !queue.is_empty();
            // Looking at all tests in turn is several times quicker for each than following the queue, and pays once
            // the queue has been wrong about a good part of them.
            let mut looks = 0;
            while let Some(best) = pop_best(&mut queue, |key| {
                looks += 1;
                self.key(keys, keys.test(key))
            }) {
                let pick = keys.test(&best);
                let is_stale = looks * SWEEP_GAIN > heads.len() + 1000;
                match self.take(pick) {
                    // A raised test joins the queue again. Its old entry does no harm until there are too many.
                    Raised::These(mut tests) if !is_stale && queue.len() + tests.len() <= 2 * heads.len() => {
                        looks -= 1;
                        tests.sort_unstable();
                        let tests = tests.into_iter().dedup().chain(next_equal[pick]);
                        tests.filter_map(|test| self.key(keys, test as usize)).for_each(|key| queue.push(key));
                    }
                    _ => {
                        looks = 0;
                        advance(&mut heads, &self.taken);
                        queue = heads.iter().filter_map(|&test| self.key(keys, test)).collect();
                    }
                }
            }
            if !self.restart(has_picked) {
                return;
            }
        }
    }

    /// A function in Rust may choose by anything, so it is shown every award each time.
    fn by_choice(&mut self, choose: &crate::technique::Choice) {
        let mut has_picked = false;
        loop {
            let mut awards = Vec::new();
            for test in 0..self.plan.tests {
                if !self.taken[test] && self.progress.look_at(test) {
                    awards.push((test, self.plan.award.iter().map(|part| self.progress.value(part, test)).collect()));
                }
            }
            if !awards.is_empty() {
                let pick = awards[choose(&awards)].0;
                self.progress.look_at(pick);
                self.take(pick);
                has_picked = true;
            } else if !self.restart(std::mem::take(&mut has_picked)) {
                return;
            }
        }
    }
}
