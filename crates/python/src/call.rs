//! How a call ends: with a result, an ordinary exception or Ctrl-C, and never with a panic.

use std::any::Any;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

pub use fewest::command::bad_input;
use fewest::command::{Failure, Overheard, overhear, within_reach};
use fewest::covering::Watcher;
use pyo3::exceptions::{PyRuntimeError, PyUserWarning, PyValueError};
use pyo3::prelude::*;

/// How long Ctrl-C may go unnoticed.
const PATIENCE: Duration = Duration::from_millis(20);

/// As much as the command has on its main thread, for which the readers' limits on nesting are made.
const STACK: usize = 8 << 20;

/// Tells a job that nobody waits for it any more.
#[derive(Default)]
pub struct Stop(AtomicBool);

impl Watcher for Stop {
    fn wants_stop(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Turns a panic into a `RuntimeError`, and too hard a puzzle into a `ValueError`.
pub fn guarded<T>(call: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    let call = || within_reach(|| Ok(call())).map_err(raised)?;
    catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|panic| Err(bug(&*panic)))
}

fn bug(panic: &dyn Any) -> PyErr {
    let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
    PyRuntimeError::new_err(format!("this is a bug in fewest: {}", text.unwrap_or("a panic")))
}

/// Does a job without the GIL, and passes its warnings on.
///
/// The job has a thread of its own, so that Ctrl-C ends the call even if the job never looks at its [`Stop`].
pub fn patiently<T: Send + 'static>(
    py: Python,
    job: impl FnOnce(&Stop) -> Result<T, Failure> + Send + 'static,
) -> PyResult<T> {
    let (stop, (sender, mut receiver)) = (Arc::new(Stop::default()), mpsc::sync_channel(1));
    let watched = Arc::clone(&stop);
    let work = move || _ = sender.send(overhear(|| within_reach(|| job(&watched))));
    let worker = thread::Builder::new().stack_size(STACK).spawn(work)?;
    let (result, heard) = loop {
        let receiver = &mut receiver;
        match py.detach(move || receiver.recv_timeout(PATIENCE)) {
            Ok(answer) => break answer,
            Err(RecvTimeoutError::Timeout) => {
                py.check_signals().inspect_err(|_| stop.0.store(true, Ordering::Relaxed))?;
            }
            Err(RecvTimeoutError::Disconnected) => return Err(bug(&*worker.join().err().unwrap_or(Box::new(())))),
        }
    };
    pass_on(py, result, &heard)
}

/// As [`patiently`], for a job that is known to take milliseconds, and perhaps less than starting a thread would.
pub fn briefly<T: Send>(py: Python, job: impl FnOnce(&Stop) -> Result<T, Failure> + Send) -> PyResult<T> {
    let (result, heard) = py.detach(|| overhear(|| within_reach(|| job(&Stop::default()))));
    pass_on(py, result, &heard)
}

fn pass_on<T>(py: Python, result: Result<T, Failure>, heard: &Overheard) -> PyResult<T> {
    heard.remarks.iter().filter_map(|remark| remark.strip_prefix("warning: ")).try_for_each(|text| warn(py, text))?;
    result.map_err(raised)
}

/// Warns at the line that called the package.
pub fn warn(py: Python, text: &str) -> PyResult<()> {
    py.import("warnings")?.call_method1("warn", (text, py.get_type::<PyUserWarning>(), 2)).map(drop)
}

fn raised(failure: Failure) -> PyErr {
    match failure {
        Failure::BadInput(message) | Failure::Diagnosed(message) => refusal(message),
        Failure::Unfinished(message) => PyRuntimeError::new_err(message),
    }
}

/// A `ValueError`, from a message or a diagnostic.
pub fn refusal(error: impl Display) -> PyErr {
    let message = error.to_string();
    PyValueError::new_err(message.strip_prefix("error: ").unwrap_or(&message).trim_end().to_owned())
}
