//! Looks for the causes that the suite did not show.

use fewest_covering::{Budget, Options, Unwatched, generate};
use fewest_model::{Constraint, Origin, Row, Space};
use itertools::Itertools;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::moves::ban;
use super::{Finder, Purpose, Setting, Step, Trials, holds};

/// In how many passing rows a neighbour of a cause must stand, unless it has run alone. Other values may hide it in one.
const WITNESSES: usize = 2;

/// The same, once a passing row has been seen to hold a cause.
const WITNESSES_AMID_MASKING: usize = 3;

/// So many rows without a cause are sure to hide little, and to keep more would only slow the generator.
const MOST_KEPT_ROWS: usize = 5000;

impl<T: Trials> Finder<'_, T> {
    /// A failing row shows nothing about the rest of what it holds, so that is covered again without the known causes.
    pub(super) fn cover_again(&mut self) -> Step<bool, T> {
        if self.leads.is_empty() {
            return Ok(false);
        }
        let mut space = Space { seeds: Vec::new(), ..self.space.clone() };
        let bans =
            self.leads.iter().map(|lead| Constraint { condition: ban(&lead.settings), origin: Origin::default() });
        space.constraints.extend(bans);
        let mut clean = self.evidence.all().map(|seen| seen.0).filter(|row| !self.holds_a_lead(row)).collect_vec();
        if clean.len() > MOST_KEPT_ROWS {
            // The latest rows are earlier rounds of this, and leaving any out would never end.
            let first_trial = clean.len().saturating_sub(self.proposed);
            let (suite, trials) = clean.split_at_mut(first_trial);
            suite.shuffle(&mut <super::Random as rand::SeedableRng>::seed_from_u64(self.inquiry.seed));
            clean = suite.iter().take(MOST_KEPT_ROWS).chain(&*trials).copied().collect();
        }
        let keep = clean.into_iter().map(|row| row.iter().copied().map(Some).collect()).collect_vec();
        let (strength, seed, kept) = (self.inquiry.strength, self.random.random(), keep.len());
        let options = Options { strength, seed, keep, budget: Budget::Fast, ..Options::default() };
        // Should the causes leave no row, there is nothing to cover.
        let added = generate(&space, &options, &Unwatched).map_or(Vec::new(), |mut made| made.rows.split_off(kept));
        let settings = |test: Vec<Option<_>>| {
            test.into_iter().enumerate().filter_map(|(at, level)| Some((at, level?))).collect_vec()
        };
        let rows = added.into_iter().filter_map(|test| self.moves.row_with(&settings(test))).collect_vec();
        self.run_until_failure(rows)
    }

    /// Tries each cause with one setting swapped for another. Many such neighbours share a row.
    pub(super) fn try_swaps(&mut self) -> Step<bool, T> {
        let mut open = self.open_neighbours();
        if open.is_empty() {
            return Ok(false);
        }
        open.shuffle(&mut self.random);
        let mut moves = self.moves.avoiding(self.leads.iter().map(|lead| &lead.settings));
        let mut rows = Vec::new();
        for (row, neighbours) in moves.pack(&open) {
            match self.evidence.get(&row) {
                None => rows.push(row),
                Some(_) => rows.extend(neighbours.into_iter().filter_map(|settings| moves.row_with(settings))),
            }
        }
        self.run_until_failure(rows)
    }

    /// The neighbours of all leads that are not yet cleared.
    fn open_neighbours(&mut self) -> Vec<Vec<Setting>> {
        let is_masking = self.evidence.passing().any(|row| self.holds_a_lead(row));
        let enough = if is_masking { WITNESSES_AMID_MASKING } else { WITNESSES };
        let clean = self.evidence.all().map(|seen| seen.0).filter(|row| !self.holds_a_lead(row)).collect_vec();
        let stems = self.leads.iter().filter(|lead| !lead.settings.is_empty());
        let stems = stems.flat_map(|lead| lead.settings.iter().copied().combinations(lead.settings.len() - 1));
        let (options, mut open) = (self.moves.options(), Vec::new());
        for stem in stems.unique() {
            let witnesses = clean.iter().filter(|row| holds(row, &stem)).collect_vec();
            for &option in options.iter().filter(|option| stem.iter().all(|own| own.0 != option.0)) {
                let witnesses = witnesses.iter().filter(|row| holds(row, &[option])).take(enough).collect_vec();
                let is_alone = |row: &&&&Row| self.moves.settings_of(row).len() <= stem.len() + 1;
                if witnesses.len() < enough && !witnesses.iter().any(is_alone) {
                    open.push(stem.iter().copied().chain([option]).sorted().collect_vec());
                }
            }
        }
        open.into_iter().unique().collect()
    }

    /// Runs new rows in growing batches. After a failure the rest are out of date, as they may hold its cause.
    fn run_until_failure(&mut self, rows: Vec<Row>) -> Step<bool, T> {
        let new = rows.into_iter().filter(|row| self.evidence.get(row).is_none()).unique().collect_vec();
        let mut done = 0;
        while done < new.len() {
            let batch = &new[done..new.len().min(2 * done + 2)];
            self.run(batch, Purpose::Search)?;
            if batch.iter().any(|row| self.evidence.outcome(row).is_failure()) {
                break;
            }
            done += batch.len();
        }
        Ok(!new.is_empty())
    }
}
