//! Every row that has run, so that none runs twice by accident.

use fewest_logic::Level;
use fewest_model::Row;
use indexmap::IndexMap;

use crate::Outcome;

/// What the runs of one row came to.
pub struct Seen {
    pub outcome: Outcome,
    pub runs: usize,
}

/// The rows in the order of their first runs.
#[derive(Default)]
pub struct Evidence {
    rows: IndexMap<Row, Seen>,
    /// The most runs that it has taken to show that a row is flaky; 0 if none is.
    longest_streak: usize,
}

impl Evidence {
    pub fn add(&mut self, row: &Row, outcome: &Outcome) {
        let seen = self.rows.entry(row.clone()).or_insert_with(|| Seen { outcome: outcome.clone(), runs: 0 });
        let was_steady = seen.runs == 0 || seen.outcome != Outcome::Flaky;
        seen.outcome.merge(outcome);
        seen.runs += 1;
        if was_steady && seen.outcome == Outcome::Flaky {
            self.longest_streak = self.longest_streak.max(seen.runs);
        }
    }

    pub fn get(&self, row: &[Level]) -> Option<&Seen> {
        self.rows.get(row)
    }

    /// The outcome of a row that has run.
    pub fn outcome(&self, row: &[Level]) -> &Outcome {
        &self.rows[row].outcome
    }

    /// How often a row has run.
    pub fn runs(&self, row: &[Level]) -> usize {
        self.get(row).map_or(0, |seen| seen.runs)
    }

    pub fn has_flaky(&self) -> bool {
        self.longest_streak > 0
    }

    pub fn longest_streak(&self) -> usize {
        self.longest_streak
    }

    pub fn all(&self) -> impl Iterator<Item = (&Row, &Outcome)> {
        self.rows.iter().map(|(row, seen)| (row, &seen.outcome))
    }

    pub fn passing(&self) -> impl Iterator<Item = &Row> {
        self.failing(&Outcome::Pass)
    }

    /// The rows that came to `outcome`.
    pub fn failing<'a>(&'a self, outcome: &'a Outcome) -> impl Iterator<Item = &'a Row> {
        self.all().filter(move |seen| seen.1 == outcome).map(|seen| seen.0)
    }
}
