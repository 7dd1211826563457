//! Shrinks failing rows to leads.

use std::cmp::Reverse;

use fewest_model::Row;
use itertools::Itertools;

use super::confirm::{RUNS_AMID_FLAKINESS, RUNS_OF_A_DOUBTFUL_TRIAL, RUNS_OF_FAILING_DEFAULTS};
use super::{Finder, Halt, Lead, Purpose, Setting, Step, Trials, holds};
use crate::{Judge, Outcome, Trial, shrink};

/// How many failing tests are searched for a second cause, where covering again will find those in the rest.
const MOST_PEELED_TESTS: usize = 64;

/// How many ways to take the known causes out of one test are tried.
const MOST_PEELINGS: usize = 6;

/// Tries the parts of one row for the outcome that it had.
struct Parts<'f, 'a, T> {
    finder: &'f mut Finder<'a, T>,
    /// Settings that every trial keeps.
    stem: &'f [Setting],
    whole: Vec<Setting>,
    outcome: &'f Outcome,
    purpose: Purpose,
    /// The rows that came to the outcome, by their settings.
    hits: Vec<(Vec<Setting>, Row)>,
}

impl<T: Trials> Parts<'_, '_, T> {
    fn try_row(&mut self, row: Option<Row>) -> Step<Trial<Setting>, T> {
        let Some(row) = row.filter(|row| holds(row, self.stem)) else { return Ok(Trial::Forbidden) };
        let mut settings = self.finder.moves.settings_of(&row);
        settings.retain(|setting| !self.stem.contains(setting));
        if !settings.iter().all(|setting| self.whole.binary_search(setting).is_ok()) {
            return Ok(Trial::Forbidden);
        }
        Ok(match self.finder.outcome_of(&row, self.purpose)? {
            outcome if outcome == *self.outcome => {
                self.hits.push((settings.clone(), row));
                Trial::SameFailure(settings)
            }
            Outcome::Pass => Trial::Passed,
            _ => Trial::OtherFailure,
        })
    }

    /// The rows that speak for the innocence of what they hold: when a failure is sought, those that pass.
    fn witnesses(&self) -> impl Iterator<Item = &Row> {
        let is_witness = |(row, outcome): &(&Row, &Outcome)| match self.outcome {
            Outcome::Pass => outcome.is_failure() && holds(row, self.stem) && self.finder.leads_in(row).count() == 1,
            _ => **outcome == Outcome::Pass,
        };
        self.finder.evidence.all().filter(is_witness).map(|seen| seen.0)
    }
}

impl<T: Trials> Judge<Setting> for Parts<'_, '_, T> {
    type Error = Halt<T::Error>;

    fn try_only(&mut self, settings: &[Setting]) -> Step<Trial<Setting>, T> {
        let row = self.finder.moves.row_drawing_on(&[self.stem, settings].concat(), &self.whole);
        self.try_row(row)
    }

    fn try_without(&mut self, settings: &[Setting], gone: usize) -> Step<Trial<Setting>, T> {
        let row = self.finder.moves.row_without(&[self.stem, settings].concat(), &settings[gone..=gone]);
        self.try_row(row)
    }

    fn is_cleared(&self, settings: &[Setting]) -> bool {
        self.witnesses().any(|row| holds(row, settings))
    }

    /// First what few witnesses hold beside the kept settings, and many rows with the same outcome do.
    fn rank(&self, kept: &[Setting], settings: &mut [Setting]) -> bool {
        let beside_kept = |row: &&Row| holds(row, kept) && holds(row, self.stem);
        let witnesses = self.witnesses().filter(beside_kept).collect_vec();
        let is_open = |row: &&Row| *self.outcome == Outcome::Pass || !self.finder.is_explained(row, self.outcome);
        let alike = self.finder.evidence.failing(self.outcome).filter(beside_kept).filter(is_open).collect_vec();
        let count = |rows: &[&Row], setting: Setting| rows.iter().filter(|row| holds(row, &[setting])).count();
        settings.sort_by_cached_key(|&setting| {
            let (against, with) = (count(&witnesses, setting), count(&alike, setting));
            (Reverse(1000 * with / (with + against + 1)), against, setting)
        });
        alike.len() > 1
    }
}

impl<T: Trials> Finder<'_, T> {
    /// The least of `row` beyond `stem` that comes to the same outcome, and the row that shows it.
    pub(super) fn least_of(&mut self, row: &Row, stem: &[Setting], purpose: Purpose) -> Step<(Vec<Setting>, Row), T> {
        let outcome = &self.evidence.outcome(row).clone();
        let mut whole = self.moves.settings_of(row);
        whole.retain(|setting| !stem.contains(setting));
        let hits = vec![(whole.clone(), row.clone())];
        let mut parts = Parts { finder: self, stem, whole: whole.clone(), outcome, purpose, hits };
        let least = shrink(whole, &mut parts)?;
        Ok(parts.hits.into_iter().find(|hit| hit.0 == least).expect("the shrinker keeps only what ran"))
    }

    /// If the defaults fail, failures are shrunk toward the passing row nearest to them.
    pub(super) fn choose_base(&mut self) -> Step<(), T> {
        let defaults = self.defaults.clone();
        if self.outcome_of(&defaults, Purpose::Shrink)?.is_failure() {
            self.repeat(&defaults, RUNS_OF_FAILING_DEFAULTS)?;
        }
        let nearest = self.evidence.passing().min_by_key(|row| self.moves.settings_of(row).len()).cloned();
        if let Some(passing) = nearest.filter(|_| self.evidence.outcome(&defaults).is_failure()) {
            let (_, base) = self.least_of(&passing, &[], Purpose::Shrink)?;
            // A row that passed by luck would make the defaults look guilty.
            self.repeat(&base, RUNS_OF_A_DOUBTFUL_TRIAL)?;
            self.moves.base = base;
        }
        Ok(())
    }

    pub(super) fn leads_in(&self, row: &Row) -> impl Iterator<Item = &Lead> {
        self.leads.iter().filter(|lead| lead.is_in(row))
    }

    fn is_explained(&self, row: &Row, outcome: &Outcome) -> bool {
        self.leads_in(row).any(|lead| lead.outcome == *outcome)
    }

    /// Shrinks the smallest failing row that no lead explains.
    pub(super) fn explain_a_failure(&mut self) -> Step<bool, T> {
        let is_open = |(row, outcome): &(&Row, &Outcome)| outcome.is_failure() && !self.is_explained(row, outcome);
        let open = self.evidence.all().filter(is_open).map(|seen| seen.0).collect_vec();
        let unrepeated = open.iter().filter(|row| self.evidence.runs(row) < 2).map(|&row| row.clone());
        if self.evidence.has_flaky()
            && let unrepeated = unrepeated.collect_vec()
            && !unrepeated.is_empty()
        {
            return self.run(&unrepeated, Purpose::Confirm).map(|()| true);
        }
        let mut open = open.into_iter().cloned().sorted_by_cached_key(|row| self.moves.settings_of(row).len());
        let Some(mut row) = open.next() else { return Ok(false) };
        if self.leads.len() >= self.inquiry.most_causes {
            return Err(Halt::Spent);
        }
        while self.evidence.has_flaky() {
            self.repeat(&row, RUNS_AMID_FLAKINESS)?;
            match open.next().filter(|_| !self.evidence.outcome(&row).is_failure()) {
                Some(next) => row = next,
                None => break,
            }
        }
        let outcome = self.evidence.outcome(&row).clone();
        if outcome.is_failure() {
            let (settings, least) = self.least_of(&row, &[], Purpose::Shrink)?;
            self.repeat(&least, 2)?;
            if *self.evidence.outcome(&least) == outcome {
                let mut lead =
                    Lead { settings, spans: Vec::new(), is_scattered: false, row: least, outcome, scope: None };
                let widened = self.widen(&mut lead);
                // Only a lead that stands for all of another may replace it, or the two could take turns for ever.
                let is_replaced =
                    |old: &Lead| old.outcome == lead.outcome && old.spans.is_empty() && lead.is_in(&old.row);
                self.leads.retain(|old| !is_replaced(old));
                self.add_lead(lead);
                widened?;
            }
        }
        Ok(true)
    }

    /// Runs a failing test of the suite without its known causes, as it may hold another.
    pub(super) fn peel(&mut self) -> Step<bool, T> {
        let failing = self.suite.iter().copied().filter(|row| self.evidence.outcome(row).is_failure());
        let most = if self.inquiry.strength == 0 { usize::MAX } else { MOST_PEELED_TESTS };
        for row in failing.take(most).collect_vec() {
            if self.peeled.contains(row) {
                continue;
            }
            let settings = self.moves.settings_of(row);
            let mut rests = Vec::new();
            for gone in self.ways_to_break_leads(row) {
                let rest = self.moves.row_without(&settings, &gone).filter(|rest| !self.holds_a_lead(rest));
                let is_cleared = |rest: &Row| {
                    let settings = self.moves.settings_of(rest);
                    self.evidence.passing().any(|passing| holds(passing, &settings))
                };
                rests.extend(rest.filter(|rest| self.evidence.get(rest).is_none() && !is_cleared(rest)));
            }
            for rest in rests {
                if self.outcome_of(&rest, Purpose::Peel)?.is_failure() {
                    return Ok(true);
                }
            }
            self.peeled.insert(row.clone());
        }
        Ok(false)
    }

    /// Small sets of settings without which `row` holds no lead.
    fn ways_to_break_leads(&self, row: &Row) -> Vec<Vec<Setting>> {
        let mut ways = vec![Vec::new()];
        for lead in self.leads_in(row) {
            let settings = lead.settings.iter().map(|&(parameter, _)| (parameter, row[parameter])).collect_vec();
            let extend = |way: Vec<Setting>| match settings.iter().any(|setting| way.contains(setting)) {
                true => vec![way],
                false => settings.iter().map(|&setting| [&way[..], &[setting]].concat()).collect(),
            };
            ways = ways.into_iter().flat_map(extend).sorted_by_key(Vec::len).take(MOST_PEELINGS).collect();
        }
        ways
    }
}
