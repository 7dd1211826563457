//! A bar on a terminal; elsewhere a line now and then, so that a CI log shows life.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use fewest::run::Outcome;
use indicatif::ProgressBar;

use crate::cli::terminal;
use crate::cli::watch::progress_bar;
use crate::cli::wording::{counted, number};

const BETWEEN_LINES: Duration = Duration::from_secs(30);

/// The bar goes when this is dropped.
pub struct Progress {
    tests: u64,
    bar: Option<ProgressBar>,
    state: Mutex<State>,
}

struct State {
    done: u64,
    failed: u64,
    last_line: Instant,
}

impl Progress {
    pub fn new(tests: usize) -> Progress {
        let bar = progress_bar(tests as u64).inspect(|bar| bar.enable_steady_tick(Duration::from_millis(200)));
        Progress {
            tests: tests as u64,
            bar,
            state: Mutex::new(State { done: 0, failed: 0, last_line: Instant::now() }),
        }
    }

    /// The suite's tests come first, so all that follow are trials.
    pub fn hear(&self, outcome: &Outcome) {
        let state = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        state.done += 1;
        state.failed += u64::from(state.done <= self.tests && *outcome != Outcome::Pass);
        let message = || {
            let tests = format!("{} of {}", number(state.done.min(self.tests)), counted(self.tests, "test"));
            let trials = state.done.saturating_sub(self.tests);
            let search =
                if trials > 0 { format!("; {} to find causes", counted(trials, "trial")) } else { String::new() };
            format!("{tests}, {} failed{search}", number(state.failed))
        };
        if let Some(bar) = &self.bar {
            bar.set_position(state.done);
            bar.set_message(message());
        } else if state.last_line.elapsed() >= BETWEEN_LINES {
            terminal::say(&message());
            state.last_line = Instant::now();
        }
    }
}
