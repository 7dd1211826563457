//! The flags that several commands share, and what becomes of one that does not fit the job.

pub mod effort;
pub mod goal;
pub mod ranges;
pub mod sample;
pub mod selection;
pub mod shard;
pub mod suite;
pub mod values;

use super::outcome::Failure;
use super::terminal;

/// Refuses the first of the flags that was given, since it asks for a result that cannot be had.
pub fn refuse(flags: &[(&str, bool)], reason: &str) -> Result<(), Failure> {
    flags.iter().find(|flag| flag.1).map_or(Ok(()), |(name, _)| Err(Failure::BadInput(format!("{name} {reason}"))))
}

/// Warns of each of the flags that was given, where the result is right without it.
pub fn ignore(flags: &[(&str, bool)], reason: &str) {
    for (name, _) in flags.iter().filter(|flag| flag.1) {
        terminal::say(&format!("warning: {name} has no effect {reason}"));
    }
}
