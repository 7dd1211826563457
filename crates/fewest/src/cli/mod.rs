//! The command line: a file for each command, and the few things that they share.

pub mod check;
pub mod cover;
pub mod destination;
pub mod generate;
pub mod input;
pub mod keep;
pub mod machine;
pub mod outcome;
pub mod pict;
pub mod terminal;
pub mod watch;
pub mod wording;
