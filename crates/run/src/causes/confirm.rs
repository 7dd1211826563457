//! Tells causes from flakiness, by running them again.

use std::time::Duration;

use fewest_model::Row;
use itertools::Itertools;

use super::evidence::Seen;
use super::{Finder, Lead, Purpose, Step, Trials};
use crate::Outcome;

/// How often a failing trial runs, once some test has proved flaky.
pub(super) const RUNS_OF_A_DOUBTFUL_TRIAL: usize = 4;

/// How often a test runs then before it is shrunk, and the least for a cause.
pub(super) const RUNS_AMID_FLAKINESS: usize = 32;

/// A cause must outlast so many times the longest streak of a flaky test, up to the most runs.
const STREAKS: usize = 4;
const MOST_RUNS: usize = 256;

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

/// How often a quick cause runs. A test that fails nine times in ten gets through once in two thousand.
const THOROUGH_RUNS: usize = 72;

/// So many causes get all those runs, and more causes share them.
const THOROUGH_SHARES: usize = 3;

/// With more causes, a share would add little to the shared runs.
const MOST_THOROUGH_LEADS: usize = 8;

/// The most that those runs may take for one cause.
const THOROUGH_TIME: Duration = Duration::from_secs(5);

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
        let runs = if self.evidence.has_flaky() { self.runs_amid_flakiness() } else { self.share_of(lead) };
        *self.evidence.outcome(&lead.row) == lead.outcome
            && self.evidence.runs(&lead.row) >= affordable(runs, &lead.outcome)
    }

    /// The more seldom flaky tests pass, the more it takes to tell a cause from one.
    fn runs_amid_flakiness(&self) -> usize {
        (STREAKS * self.evidence.longest_streak()).clamp(RUNS_AMID_FLAKINESS, MOST_RUNS)
    }

    /// Once some test has proved flaky, every lead must prove that it is not.
    pub(super) fn confirm_doubtful(&mut self) -> Step<bool, T> {
        if !self.evidence.has_flaky() {
            return Ok(false);
        }
        let defaults = self.defaults.clone();
        if self.evidence.get(&defaults).is_some_and(|seen| seen.outcome.is_failure()) {
            self.repeat(&defaults, self.runs_amid_flakiness())?;
        }
        if self.moves.base != defaults && !self.evidence.outcome(&defaults).is_failure() {
            // The leads are changes to a base that was chosen for no reason.
            self.moves.base = defaults;
            self.leads.clear();
            self.peeled.clear();
        }
        self.repeat_leads(|this, _| this.runs_amid_flakiness())
    }

    /// Looks for a rare pass of each lead, as far as that is cheap. Running out of trials here ends nothing.
    pub(super) fn confirm_thoroughly(&mut self) -> Step<bool, T> {
        if self.leads.len() > MOST_THOROUGH_LEADS {
            return Ok(false);
        }
        // Most of the trials are left to the search.
        let all = (THOROUGH_SHARES * THOROUGH_RUNS).min(self.inquiry.most_trials / 3);
        let share = THOROUGH_RUNS.min(all / self.leads.len().max(1));
        let defaults = self.evidence.get(&self.defaults).map(|_| self.defaults.clone());
        let rows = self.leads.iter().map(|lead| lead.row.clone()).chain(defaults).collect_vec();
        let before = self.effort.total();
        // The row with the fewest runs goes next, so that none is left out if the trials end.
        while let Some((done, row)) = rows
            .iter()
            .map(|row| (self.evidence.runs(row), row))
            .filter(|&(done, row)| done < share.min(self.cheap_runs(row)) && self.room() > 0)
            .min()
        {
            self.repeat(row, share.min(self.cheap_runs(row)).min(2 * done).min(done + self.room()))?;
        }
        self.leads.retain(|lead| *self.evidence.outcome(&lead.row) == lead.outcome);
        Ok(self.effort.total() > before)
    }

    /// How many runs of a failing row fit into the time for them.
    fn cheap_runs(&self, row: &Row) -> usize {
        let outcome = self.evidence.outcome(row);
        let is_open = outcome.is_failure() && *outcome != Outcome::TimeOut;
        if is_open { THOROUGH_TIME.div_duration_f64(self.trials.duration(row)) as usize } else { 0 }
    }

    /// Spends the trials that were kept back, once the search has met a limit.
    pub(super) fn confirm_last(&mut self) -> Step<(), T> {
        self.confirm_all()?;
        while self.confirm_doubtful()? || self.confirm_thoroughly()? {}
        Ok(())
    }

    pub(super) fn is_sure_of_failing_defaults(&self) -> bool {
        let runs = if self.evidence.has_flaky() { self.runs_amid_flakiness() } else { RUNS_OF_FAILING_DEFAULTS };
        let is_sure = |seen: &Seen| seen.outcome.is_failure() && seen.runs >= affordable(runs, &seen.outcome);
        self.evidence.get(&self.defaults).is_some_and(is_sure)
    }

    /// The trials that it may take to confirm the leads.
    pub(super) fn reserve(&self) -> usize {
        let doubtful = if self.evidence.has_flaky() { self.runs_amid_flakiness() } else { 0 };
        2 * SHARED_RUNS + LEAST_SHARE * self.leads.len() + doubtful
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
