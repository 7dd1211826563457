//! Makes one complete array smaller: drop a row, repair, and repeat.
//!
//! In a model with a few large parameters and many small ones, nearly all combinations stand in many rows and never
//! go missing. So a set of columns goes on the books only once it has been found incomplete, which makes a step many
//! times cheaper, and an array counts only after a survey of the whole table has found nothing missing. A search that
//! stalls takes the easy sets off the books again, and spends its steps on the hard core.

use fewest_model::Row;

use super::tally::MOST_ROWS;
use super::walk::Walk;
use crate::combinations::Set;
use crate::random::Random;
use crate::task::Task;

/// One line of search, which can be paused and copied.
#[derive(Clone, Debug)]
pub struct Descent<'a> {
    task: &'a Task,
    walk: Walk<'a>,
    /// The smallest complete array so far.
    pub best: Vec<Row>,
    /// The work that was done when `best` was found.
    pub found_at: u64,
    /// The rows dropped since then, and the work that was done at the last drop.
    dropped: Vec<Row>,
    dropped_at: u64,
    /// Whether to drop no more rows until these are proved complete.
    is_proving: bool,
    /// How many sets the last survey of these rows found incomplete.
    incomplete: usize,
    survey_work: u64,
    to_track: Vec<Set>,
    /// The work at which easy sets next go off the books.
    forget_at: u64,
    /// Whether the array or its books are too large to go on.
    pub is_stuck: bool,
}

impl<'a> Descent<'a> {
    pub fn new(task: &'a Task, rows: Vec<Row>, random: Random) -> Descent<'a> {
        let is_stuck = rows.len() > MOST_ROWS;
        Descent {
            task,
            walk: Walk::new(task, if is_stuck { &[] } else { &rows }, random),
            best: rows,
            found_at: 0,
            dropped: Vec::new(),
            dropped_at: 0,
            is_proving: false,
            incomplete: usize::MAX,
            survey_work: 0,
            to_track: Vec::new(),
            forget_at: u64::MAX,
            is_stuck,
        }
    }

    /// A copy that goes its own way.
    pub fn fork(&self, random: Random) -> Descent<'a> {
        let mut fork = self.clone();
        fork.walk.random = random;
        fork
    }

    pub fn work(&self) -> u64 {
        self.walk.work()
    }

    /// The least work that must come before the next success.
    pub fn pending_work(&self) -> u64 {
        (self.to_track.len() * self.best.len() * self.task.owed.arity) as u64
    }

    /// The work done since the last success.
    pub fn idle_work(&self) -> u64 {
        self.work() - self.found_at
    }

    /// Searches for about so many steps, or until the array has only `fewest` rows. Returns the steps taken.
    pub fn advance(&mut self, steps: u64, fewest: usize, memory: u64) -> u64 {
        let start = self.work();
        while self.work() - start < steps && self.best.len() > fewest && !self.is_stuck {
            let rows = self.walk.tally.len();
            if let Some(set) = self.to_track.pop() {
                self.walk.tally.track(set);
                self.is_stuck = self.walk.tally.bytes() > memory;
                self.plan_forgetting();
            } else if !self.walk.tally.gaps().all().is_empty() {
                self.walk.step();
                if self.dropped.len() > 1 && self.work() - self.dropped_at > 8 * self.survey_work {
                    self.take_row_back();
                }
                if self.work() >= self.forget_at && 2 * self.idle_work() > self.found_at {
                    self.walk.tally.forget_easy_sets();
                    self.plan_forgetting();
                }
            } else if rows < self.best.len() && (self.is_proving || self.is_survey_due() || rows <= fewest) {
                self.survey();
            } else {
                self.dropped.push(self.walk.drop_row());
                self.dropped_at = self.work();
            }
        }
        self.work() - start
    }

    /// Waits long enough for the cost of finding and tracking the sets again to be small.
    fn plan_forgetting(&mut self) {
        let cost = self.survey_work + 300 * self.walk.tally.tracked_sets() as u64;
        self.forget_at = self.work() + (self.idle_work() / 4).max(10 * cost);
    }

    /// While rows go more cheaply than surveys, several go between two surveys.
    fn is_survey_due(&self) -> bool {
        self.idle_work() >= 2 * self.survey_work || 25 * self.dropped.len() >= self.best.len()
    }

    /// The last drop was one too many to take unproved.
    fn take_row_back(&mut self) {
        self.dropped.pop().inspect(|row| self.walk.tally.push(row));
        self.dropped_at = self.work();
        self.is_proving = true;
    }

    fn survey(&mut self) {
        let (owed, shape, rows) = (&self.task.owed, self.task.job.shape(), self.walk.tally.rows());
        (self.to_track, self.survey_work) = owed.sets_held_less_than::<1>(shape, &rows);
        self.walk.tally.work += self.survey_work;
        let incomplete = self.to_track.len();
        // If each repair breaks about as much as it mends, the books need the sets that are about to break.
        if incomplete > 3 && incomplete > self.incomplete / 2 {
            let (endangered, work) = owed.sets_held_less_than::<2>(shape, &rows);
            self.to_track = endangered;
            self.walk.tally.work += work;
        }
        // What is missing beside a constant column is nearly always missing beside another one too.
        let is_varied = |set: &Set| owed.columns_of(*set).all(|column| shape.size(column) > 1);
        if self.to_track.iter().any(is_varied) {
            self.to_track.retain(is_varied);
        }
        self.is_proving = incomplete > 0;
        self.incomplete = if self.is_proving { incomplete } else { usize::MAX };
        if !self.is_proving {
            debug_assert!(rows.len() > 100 || self.walk.tally.is_consistent());
            debug_assert!(rows.iter().all(|row| self.task.job.rules.allows(row)));
            (self.best, self.found_at) = (rows, self.work());
            self.dropped.clear();
        }
    }
}
