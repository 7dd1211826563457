//! Runs one process under limits, and leaves nothing of it running. Each platform has a file.

#[cfg(not(unix))]
#[path = "portable.rs"]
mod platform;
#[cfg(unix)]
#[path = "unix.rs"]
mod platform;
mod secrets;
#[cfg(unix)]
mod sentry;
#[cfg(target_os = "linux")]
mod strays;

use std::collections::BTreeMap;
use std::io;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

pub use self::secrets::{reserve_s3_credentials, withhold_secrets};
use crate::output::Collector;
use crate::{End, Execution, STDERR, STDOUT};

/// How long the children of a process that has exited may still write to its streams.
const GRACE: Duration = Duration::from_millis(200);

/// How long a request to stop may go unseen.
const LONGEST_WAIT: Duration = Duration::from_millis(50);

/// What a process may take.
#[derive(Clone, Debug)]
pub struct Limits {
    /// The time.
    pub time: Duration,
    /// The bytes on each of standard output and standard error.
    pub output: u64,
    /// Once this is set, processes are ended and their runs give [`io::ErrorKind::Interrupted`].
    pub stop: Arc<AtomicBool>,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { time: Duration::from_secs(60), output: 128 << 20, stop: Arc::default() }
    }
}

/// On Unix, the running tests are ended if this process is killed while it holds one of these.
#[derive(Debug)]
#[must_use]
pub struct Custody {
    #[cfg(unix)]
    _sentry: Option<sentry::Sentry>,
}

/// From now on, also ends processes that left their test's process group and outlived their parent. That is for Linux.
///
/// Any child of the main thread that is no test is then taken for one of those, so this is for programs that start none.
pub fn take_custody() -> Custody {
    let custody = Custody {
        #[cfg(unix)]
        _sentry: sentry::Sentry::post().ok(),
    };
    #[cfg(target_os = "linux")]
    strays::adopt();
    custody
}

/// A process while it runs: what it has written, and whether it must go.
struct Vigil<'a> {
    limits: &'a Limits,
    start: Instant,
    /// Standard output, then standard error.
    streams: [Collector; 2],
    /// When the process was seen to have exited.
    exit: Option<Instant>,
}

impl Vigil<'_> {
    /// The limit that the process has passed, if any.
    fn overrun(&self) -> io::Result<Option<End>> {
        if self.limits.stop.load(Ordering::Relaxed) {
            return Err(io::Error::new(io::ErrorKind::Interrupted, "interrupted"));
        }
        let is_flood = self.streams.iter().any(|stream| stream.size() > self.limits.output);
        let is_late = self.exit.is_none() && self.start.elapsed() >= self.limits.time;
        Ok(is_flood.then_some(End::Flood).or(is_late.then_some(End::Timeout)))
    }

    fn is_over(&self, has_open_streams: bool) -> bool {
        self.exit.is_some_and(|exit| !has_open_streams || exit.elapsed() > GRACE)
    }

    fn longest_wait(&self) -> Duration {
        let left = self.limits.time.saturating_sub(self.start.elapsed());
        if self.exit.is_some() { LONGEST_WAIT } else { left.min(LONGEST_WAIT) }
    }
}

/// Runs `command` with `input` on its standard input.
pub fn run(command: &mut Command, input: Option<&[u8]>, limits: &Limits) -> io::Result<Execution> {
    command.stdin(if input.is_some() { Stdio::piped() } else { Stdio::null() });
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut vigil = Vigil { limits, start: Instant::now(), streams: Default::default(), exit: None };
    let end = platform::run(command, input.unwrap_or_default(), &mut vigil)?;
    let duration = vigil.exit.unwrap_or_else(Instant::now) - vigil.start;
    let mut outputs = BTreeMap::new();
    for (name, stream) in [STDOUT, STDERR].into_iter().zip(vigil.streams).filter(|named| named.1.size() > 0) {
        let is_cut_off = matches!(end, End::Flood | End::Timeout);
        outputs.insert(name.to_owned(), if is_cut_off { stream.abandon() } else { stream.finish()? });
    }
    Ok(Execution { end, outputs, duration })
}
