//! What ordering needs to know about any kind of suite.

/// Which obligations the tests of a suite meet, as tests are taken one by one.
pub trait Coverage {
    /// The number of tests.
    fn tests(&self) -> usize;

    /// How many obligations `test` would add to those met so far. Never rises.
    fn gain(&self, test: usize) -> u64;

    /// Counts the obligations of `test` as met.
    fn take(&mut self, test: usize);
}
