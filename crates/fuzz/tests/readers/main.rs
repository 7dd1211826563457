//! No input makes a reader panic, hang or run out of memory.

mod findings;
mod limits;
mod mutations;
