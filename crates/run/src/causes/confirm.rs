//! Tells causes from flakiness, by running them again.

use fewest_model::Row;

use super::evidence::Seen;
use super::{Finder, Lead, Purpose, Step, Trials};
use crate::Outcome;

/// How often a failing trial runs, once some test has proved flaky.
pub(super) const RUNS_OF_A_DOUBTFUL_TRIAL: usize = 4;

/// How often a cause runs then. A test that fails four times in five gets through about once in a thousand.
pub(super) const RUNS_AMID_FLAKINESS: usize = 32;

/// How often the defaults must fail, as all else is then measured from another row.
pub(super) const RUNS_OF_FAILING_DEFAULTS: usize = 16;

/// Runs that are shared among all causes to look for a first sign of flakiness.
const SHARED_RUNS: usize = 40;

/// The fewest of them that a cause gets, however many there are.
const LEAST_SHARE: usize = 6;

/// Failures after which a cause that has never passed, in any row, needs no more of the shared runs.
const CONVINCING_FAILURES: usize = 16;

/// Each run of a row that hangs costs the whole time limit, so it gets one in this many.
const COST_OF_A_TIME_OUT: usize = 4;

impl<T: Trials> Finder<'_, T> {
    /// Runs `row` until it has had `runs` or proves flaky, in growing batches. Says whether it ran at all.
    pub(super) fn repeat(&mut self, row: &Row, runs: usize) -> Step<bool, T> {
        let (runs, before) = (affordable(runs, self.evidence.outcome(row)), self.evidence.runs(row));
        while *self.evidence.outcome(row) != Outcome::Flaky && self.evidence.runs(row) < runs {
            let done = self.evidence.runs(row);
            self.run(&vec![row.clone(); done.min(runs - done)], Purpose::Confirm)?;
        }
        Ok(self.evidence.runs(row) > before)
    }

    /// Whether a lead has failed as often as the target's behaviour so far calls for.
    pub(super) fn is_believed(&self, lead: &Lead) -> bool {
        let runs = if self.evidence.has_flaky() { RUNS_AMID_FLAKINESS } else { self.share_of(lead) };
        *self.evidence.outcome(&lead.row) == lead.outcome
            && self.evidence.runs(&lead.row) >= affordable(runs, &lead.outcome)
    }

    /// Once some test has proved flaky, every lead must prove that it is not.
    pub(super) fn confirm_doubtful(&mut self) -> Step<bool, T> {
        if !self.evidence.has_flaky() {
            return Ok(false);
        }
        let defaults = self.defaults.clone();
        if self.evidence.get(&defaults).is_some_and(|seen| seen.outcome.is_failure()) {
            self.repeat(&defaults, RUNS_AMID_FLAKINESS)?;
        }
        if self.moves.base != defaults && !self.evidence.outcome(&defaults).is_failure() {
            // The leads are changes to a base that was chosen for no reason.
            self.moves.base = defaults;
            self.leads.clear();
            self.peeled.clear();
        }
        self.repeat_leads(|_, _| RUNS_AMID_FLAKINESS)
    }

    pub(super) fn is_sure_of_failing_defaults(&self) -> bool {
        let runs = if self.evidence.has_flaky() { RUNS_AMID_FLAKINESS } else { RUNS_OF_FAILING_DEFAULTS };
        let is_sure = |seen: &Seen| seen.outcome.is_failure() && seen.runs >= affordable(runs, &seen.outcome);
        self.evidence.get(&self.defaults).is_some_and(is_sure)
    }

    /// The trials that it may take to confirm the leads.
    pub(super) fn reserve(&self) -> usize {
        2 * SHARED_RUNS + LEAST_SHARE * self.leads.len()
    }

    /// Spends the shared runs.
    pub(super) fn confirm_all(&mut self) -> Step<bool, T> {
        self.repeat_leads(Self::share_of)
    }

    /// Most go to the leads that some passing row holds, as a flaky one would be.
    fn share_of(&self, lead: &Lead) -> usize {
        let share = (SHARED_RUNS / self.leads.len()).clamp(LEAST_SHARE, SHARED_RUNS / 2) + 1;
        if self.evidence.passing().any(|row| lead.is_in(row)) {
            return share;
        }
        let is_own = |row: &&Row| lead.is_in(row) && self.leads_in(row).count() == 1;
        let failures = self.evidence.failing(&lead.outcome).filter(is_own).count();
        share.min((CONVINCING_FAILURES.min(share) + 1).saturating_sub(failures))
    }

    /// Repeats each lead, and drops those that prove flaky.
    fn repeat_leads(&mut self, runs: impl Fn(&Self, &Lead) -> usize) -> Step<bool, T> {
        let mut has_run = false;
        for lead in self.leads.clone() {
            has_run |= self.repeat(&lead.row, runs(self, &lead))?;
        }
        self.leads.retain(|lead| *self.evidence.outcome(&lead.row) == lead.outcome);
        Ok(has_run)
    }
}

fn affordable(runs: usize, outcome: &Outcome) -> usize {
    if *outcome == Outcome::TimeOut { (runs / COST_OF_A_TIME_OUT).max(2) } else { runs }
}
