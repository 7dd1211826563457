//! Standard output for data, and standard error for everything else. Neither panics when its reader has gone.

use std::cell::RefCell;
use std::io::{self, Write};

use super::outcome::Failure;

/// What a job would have written.
#[derive(Default)]
pub struct Overheard {
    /// To standard output.
    pub data: Vec<u8>,
    /// To standard error.
    pub remarks: Vec<String>,
}

thread_local! {
    static LISTENER: RefCell<Option<Overheard>> = const { RefCell::new(None) };
}

/// Does a job, and keeps what it writes on this thread from the terminal.
pub fn overhear<T>(job: impl FnOnce() -> T) -> (T, Overheard) {
    let outer = LISTENER.replace(Some(Overheard::default()));
    (job(), LISTENER.replace(outer).unwrap_or_default())
}

/// Whether the job on this thread serves a caller, to whom the terminal and its signals belong.
pub fn has_listener() -> bool {
    is_overheard(|_| {})
}

fn is_overheard(note: impl FnOnce(&mut Overheard)) -> bool {
    LISTENER.with_borrow_mut(|listener| listener.as_mut().map(note).is_some())
}

/// Writes data. A reader that has seen enough, as `head` has, is no failure.
pub fn print(data: &[u8]) -> Result<(), Failure> {
    stream(|out| out.write_all(data))
}

/// As [`print`], for data that is made as it is written.
pub fn stream(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    if has_listener() {
        let mut data = Vec::new();
        write(&mut data)?;
        is_overheard(|heard| heard.data.extend(data));
        return Ok(());
    }
    let mut stdout = io::BufWriter::new(io::stdout().lock());
    unless_closed(write(&mut stdout).and_then(|()| stdout.flush()))
        .map_err(|error| Failure::Unfinished(format!("cannot write to standard output: {error}")))
}

/// The result of a write, where a closed pipe counts as success.
pub fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// Tells the user something, if anyone is listening.
pub fn say(lines: &str) {
    if !lines.is_empty() && !is_overheard(|heard| heard.remarks.push(lines.to_owned())) {
        let _ = io::stderr().write_all(format!("{lines}\n").as_bytes());
    }
}
