//! Catches the panics of a body, and shrinks the cases that cause them.

use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Once};

use fewest_run::{Judge, Trial};
use itertools::Itertools;

use crate::explorer::Settings;
use crate::script::Script;
use crate::search::Body;
use crate::trail::{self, Step};
use crate::worker::{Guide, Run};
use crate::{Choices, Failure, twin, watch};

/// Shrinking ends after this many runs, with the simplest case so far.
const MOST_TRIALS: usize = 20_000;

pub(crate) struct Panic {
    message: String,
    place: String,
}

thread_local! {
    static IS_IN_BODY: Cell<bool> = const { Cell::new(false) };
    static PLACE: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Keeps panics within a body quiet, as shrinking causes many. All others go to the hook that was there before.
pub(crate) fn install_hook() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |info| match IS_IN_BODY.get() {
            true => PLACE.set(info.location().map(ToString::to_string).unwrap_or_default()),
            false => earlier(info),
        }));
    });
}

/// Runs the body once.
#[inline]
pub(crate) fn attempt(choices: &mut Choices, body: &mut dyn FnMut(&mut Choices)) -> Option<Panic> {
    choices.0.begin();
    let outer = IS_IN_BODY.replace(true);
    let payload = panic::catch_unwind(AssertUnwindSafe(|| body(choices))).err().filter(|_| choices.0.stop.is_none());
    IS_IN_BODY.set(outer);
    choices.0.end(payload.is_some());
    let payload = payload?;
    let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    Some(Panic { message: text.unwrap_or("(no message)").to_owned(), place: PLACE.take() })
}

/// Drops the choices that do not matter, and moves the others towards zero, false and the start of their lists.
pub(crate) fn shrink(settings: &Arc<Settings>, body: &mut Body, panic: Panic, steps: Vec<Step>) -> Failure {
    let steps = steps.into_iter().filter(Step::is_choice).collect();
    let mut shrinker =
        Shrinker { choices: Choices(Run::new(settings, Guide::Simplest)), body, panic, steps, trials: 0 };
    let (repeats, _) = watch::watching(|| twin::following(None, || shrinker.shrink()).0);
    let Shrinker { panic: Panic { message, place }, steps, .. } = shrinker;
    Failure { name: settings.name.clone(), case: trail::values(&steps), message, place, repeats }
}

struct Shrinker<'s, 'b> {
    choices: Choices,
    body: &'s mut Body<'b>,
    /// The simplest failure so far, and its choices.
    panic: Panic,
    steps: Vec<Step>,
    trials: usize,
}

/// Fewer choices are simpler, and then values that are nearer to the simplest, the earlier first.
fn complexity(steps: &[Step]) -> (usize, Vec<u128>) {
    (steps.len(), steps.iter().map(|step| step.value.abs_diff(step.allowed.simplest())).collect())
}

impl Shrinker<'_, '_> {
    /// Returns whether the failure could be repeated.
    fn shrink(&mut self) -> bool {
        if !self.fails(&self.steps.clone()) {
            return false;
        }
        loop {
            let before = complexity(&self.steps);
            let Ok(_) = fewest_run::shrink(self.steps.iter().cloned().enumerate().collect(), self);
            (0..self.steps.len()).for_each(|at| self.lower(at));
            (0..self.steps.len()).for_each(|at| self.shorten(at));
            if complexity(&self.steps) == before {
                return true;
            }
        }
    }

    /// Whether these values panic at the same place. If so, and they are no more complex, they become the case.
    fn fails(&mut self, steps: &[Step]) -> bool {
        self.trials += 1;
        if self.trials > MOST_TRIALS {
            return false;
        }
        self.choices.0.script = Some(Script::near(steps.iter().map(|step| (step.tag.as_str(), step.value))));
        self.choices.0.trail.length = 0;
        let panic = attempt(&mut self.choices, &mut |choices| self.body.call(choices));
        let Some(panic) = panic.filter(|own| own.place == self.panic.place) else { return false };
        if complexity(self.choices.0.trail.steps()) <= complexity(&self.steps) {
            (self.panic, self.steps) = (panic, self.choices.0.trail.steps().to_vec());
        }
        true
    }

    /// Bisects between a value and the simplest one.
    fn lower(&mut self, at: usize) {
        let mut steps = self.steps.clone();
        let Some(step) = steps.get(at) else { return };
        let (mut failing, mut passing) = (step.value, step.allowed.simplest());
        let mut next = passing;
        while next != failing {
            steps[at].value = next;
            if self.fails(&steps) {
                failing = next
            } else {
                passing = next
            }
            next = failing + (passing - failing) / 2;
        }
    }

    /// Takes a choice for a length: lowers it by one, and drops one of the later choices with it.
    fn shorten(&mut self, at: usize) {
        let mut steps = self.steps.clone();
        let Some(step) = steps.get_mut(at).filter(|step| step.value > step.allowed.simplest()) else { return };
        step.value -= 1;
        let repeated = (at + 1..steps.len()).into_group_map_by(|&later| steps[later].tag.clone());
        let rounds = repeated.values().map(Vec::len).max().filter(|&most| most > 1).unwrap_or(0);
        // The nth values of all repeated tags most likely belong to one round of a loop.
        (0..rounds).any(|round| {
            let gone = repeated.values().filter(|own| own.len() > 1).filter_map(|own| own.get(round)).collect_vec();
            self.fails(&(0..steps.len()).filter(|own| !gone.contains(&own)).map(|own| steps[own].clone()).collect_vec())
        });
    }
}

impl Judge<(usize, Step)> for Shrinker<'_, '_> {
    type Error = Infallible;

    fn try_only(&mut self, items: &[(usize, Step)]) -> Result<Trial<(usize, Step)>, Infallible> {
        let items = items.iter().cloned().sorted_by_key(|item| item.0).collect_vec();
        let fails = self.fails(&items.iter().map(|item| item.1.clone()).collect_vec());
        Ok(if fails { Trial::SameFailure(items) } else { Trial::Passed })
    }
}
