//! Standard output for data, and standard error for everything else. Neither panics when its reader has gone.

use std::io::{self, Write};

use super::outcome::Failure;

/// Writes data. A reader that has seen enough, as `head` has, is no failure.
pub fn print(data: &[u8]) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    unless_closed(stdout.write_all(data).and_then(|()| stdout.flush()))
        .map_err(|error| Failure::Unfinished(format!("cannot write to standard output: {error}")))
}

/// The result of a write, where a closed pipe counts as success.
pub fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// Tells the user something, if anyone is listening.
pub fn say(lines: &str) {
    if !lines.is_empty() {
        let _ = io::stderr().write_all(format!("{lines}\n").as_bytes());
    }
}
