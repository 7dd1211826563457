//! Suites that hold every valid combination of a few parameters' values, in as few rows as can be found.

mod request;

pub use request::{Budget, GenerateError, Generated, Kept, Method, Options, Progress, Unwatched, Watcher};
