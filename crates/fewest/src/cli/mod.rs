//! The command line: a file for each command, and the few things that they share.

pub mod accept;
pub mod check;
pub mod collect;
pub mod compare;
pub mod cover;
pub mod destination;
pub mod effort;
pub mod generate;
pub mod input;
pub mod keep;
pub mod machine;
pub mod order;
pub mod outcome;
pub mod pict;
pub mod ranking;
pub mod reduce;
pub mod run;
pub mod sample;
pub mod score;
pub mod shrink;
pub mod tables;
pub mod terminal;
pub mod testing;
pub mod watch;
pub mod wording;
