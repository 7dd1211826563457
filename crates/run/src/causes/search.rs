//! Looks for the causes that the suite did not show.

use std::collections::{BTreeMap, HashSet};

use fewest_covering::{Budget, Options, Unwatched, generate};
use fewest_model::{Constraint, Origin, Row, Space};
use itertools::Itertools;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::{Finder, Lead, Purpose, Setting, Step, Trials, holds};

/// In how many passing rows a neighbour of a cause must stand, unless it has run alone. Other values may hide it in one.
const WITNESSES: usize = 2;

/// In so many it need not run alone, however likely it is.
const MOST_WITNESSES: usize = 8;

/// So many rows without a cause are sure to hide little, and to keep more would only slow the generator.
const MOST_KEPT_ROWS: usize = 5000;

/// A cause with one setting swapped for another.
struct Neighbour {
    settings: Vec<Setting>,
    /// How many rows without a cause hold it.
    witnesses: usize,
    /// Whether the new setting is another value of the same parameter, or part of some cause.
    is_akin: bool,
}

impl<T: Trials> Finder<'_, T> {
    /// A failing row shows nothing about the rest of what it holds, so that is covered again without the known causes.
    pub(super) fn cover_again(&mut self) -> Step<bool, T> {
        if self.leads.is_empty() || self.inquiry.strength == 0 {
            return Ok(false);
        }
        let mut space = Space { seeds: Vec::new(), ..self.space.clone() };
        let bans = self.leads.iter().map(|lead| Constraint { condition: lead.ban(), origin: Origin::default() });
        space.constraints.extend(bans);
        let mut clean = self.evidence.all().map(|seen| seen.0).filter(|row| !self.holds_a_lead(row)).collect_vec();
        if clean.len() > MOST_KEPT_ROWS {
            // The latest rows are earlier rounds of this, and leaving any out would never end.
            let first_trial = clean.len().saturating_sub(self.effort.total());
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
        if self.leads.is_empty() {
            return Ok(false);
        }
        let is_masking = self.evidence.passing().any(|row| self.holds_a_lead(row));
        let mut open = self.open_neighbours();
        open.shuffle(&mut self.random);
        let mut moves = self.moves.avoiding(self.leads.iter().map(Lead::ban));
        // Where values hide causes, a shared row proves little. The likeliest neighbours then run alone.
        let is_likely = |own: &&Neighbour| is_masking && own.is_akin;
        let likely = open.iter().filter(is_likely).sorted_by_key(|own| own.witnesses);
        if self.run_until_failure(likely.filter_map(|own| moves.row_with(&own.settings)).collect())? {
            return Ok(true);
        }
        let shared = open.into_iter().filter(|own| own.witnesses < WITNESSES).map(|own| own.settings).collect_vec();
        let mut rows = Vec::new();
        for (row, neighbours) in moves.pack(&shared) {
            match self.evidence.get(&row) {
                None => rows.push(row),
                Some(_) => rows.extend(neighbours.into_iter().filter_map(|settings| moves.row_with(settings))),
            }
        }
        self.run_until_failure(rows)
    }

    /// The neighbours of all leads that have not run alone.
    fn open_neighbours(&self) -> Vec<Neighbour> {
        let clean = self.evidence.all().map(|seen| seen.0).filter(|row| !self.holds_a_lead(row)).collect_vec();
        let involved: HashSet<Setting> = self.leads.iter().flat_map(|lead| &lead.settings).copied().collect();
        let swaps = self.leads.iter().flat_map(|lead| {
            let rest = |gone: &Setting| lead.settings.iter().copied().filter(|own| own != gone).collect_vec();
            lead.settings.iter().map(move |gone| (rest(gone), gone.0))
        });
        let (options, mut open) = (self.moves.options(), BTreeMap::new());
        for (stem, swapped) in swaps.into_grouping_map().collect::<Vec<_>>() {
            let beside_stem = clean.iter().filter(|row| holds(row, &stem)).collect_vec();
            let is_small = |row: &&&&Row| self.moves.settings_of(row).len() <= stem.len() + 1;
            let small = beside_stem.iter().filter(is_small).collect_vec();
            let is_open = |option: &&Setting| {
                stem.iter().all(|own| own.0 != option.0) && !small.iter().any(|row| holds(row, &[**option]))
            };
            for &option in options.iter().filter(is_open) {
                let settings = stem.iter().copied().chain([option]).sorted().collect_vec();
                let witnesses = beside_stem.iter().filter(|row| holds(row, &[option])).take(MOST_WITNESSES).count();
                let neighbour =
                    open.entry(settings.clone()).or_insert(Neighbour { settings, witnesses, is_akin: false });
                neighbour.is_akin |=
                    witnesses < MOST_WITNESSES && (involved.contains(&option) || swapped.contains(&option.0));
            }
        }
        open.into_values().collect()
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
