//! Progress on a terminal, and Ctrl-C.

use std::io::{self, IsTerminal};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use fewest::covering::{Progress, Watcher};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use signal_hook::consts::SIGINT;
use signal_hook::low_level;

use super::wording::counted;

/// A job that is over sooner shows no bar, and does not pay for one.
const PATIENCE: Duration = Duration::from_millis(300);

/// Signals this close together are one Ctrl-C: wrappers such as `timeout` send it to the process and to its group.
const ECHO_MILLIS: u64 = 100;

const BAR_STEPS: u64 = 1000;

const NEVER: u64 = u64::MAX;

/// The milliseconds from the start to the first Ctrl-C.
static INTERRUPTED_AT: AtomicU64 = AtomicU64::new(NEVER);

/// Follows the generator for the user. The bar goes when this is dropped.
pub struct Watch {
    start: Instant,
    bar: OnceLock<Option<ProgressBar>>,
}

impl Watch {
    /// From now on the first Ctrl-C asks the generator to stop, and the second ends the process.
    pub fn start() -> Watch {
        let start = Instant::now();
        if super::terminal::has_listener() {
            return Watch { start, bar: OnceLock::from(None) };
        }
        let on_interrupt = move || {
            let now = start.elapsed().as_millis() as u64;
            if now > INTERRUPTED_AT.fetch_min(now, Ordering::Relaxed).saturating_add(ECHO_MILLIS) {
                let _ = low_level::emulate_default_handler(SIGINT);
            }
        };
        // SAFETY: reading the monotonic clock, atomics and the default handler are all async-signal-safe.
        // Should registration fail, Ctrl-C ends the process as it usually does.
        let _ = unsafe { low_level::register(SIGINT, on_interrupt) };
        Watch { start, bar: OnceLock::new() }
    }
}

/// A bar that goes when it is dropped, if there is a terminal to show it.
pub fn progress_bar(steps: u64) -> Option<ProgressBar> {
    let style = ProgressStyle::with_template("{bar:24} {elapsed:>3} {wide_msg}").ok()?;
    let bar = || ProgressBar::new(steps).with_style(style).with_finish(ProgressFinish::AndClear);
    io::stderr().is_terminal().then(bar)
}

impl Watcher for Watch {
    fn report(&self, progress: Progress) {
        if self.start.elapsed() < PATIENCE {
            return;
        }
        let Some(bar) = self.bar.get_or_init(|| progress_bar(BAR_STEPS)) else { return };
        let (share, message) = match progress {
            Progress::Building { share } => (share, "building a first suite".to_owned()),
            Progress::Searching { rows, share } => {
                (share, format!("{} so far; Ctrl-C writes them", counted(rows as u64, "test")))
            }
        };
        bar.set_position((share * BAR_STEPS as f64) as u64);
        bar.set_message(message);
    }

    fn wants_stop(&self) -> bool {
        INTERRUPTED_AT.load(Ordering::Relaxed) != NEVER
    }
}
