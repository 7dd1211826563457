//! Which tests of an order are kept, by their number or by their priority.

/// The three selections of Rapos and Dingel.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Selection {
    /// Every test.
    #[default]
    All,
    /// This share of the tests, from 0 to 1, rounded up.
    Top(f64),
    /// The tests whose priority is at least this.
    Threshold(f64),
}

impl Selection {
    /// How many tests are kept from the start of an order of so many, given the priority at each place.
    pub fn count(self, tests: usize, priority: impl Fn(usize) -> f64) -> usize {
        /// Keeps rounding from adding a test to a share that comes out whole.
        const SLACK: f64 = 1e-9;
        match self {
            Selection::All => tests,
            Selection::Top(share) => ((share * tests as f64 - SLACK).ceil() as usize).min(tests),
            Selection::Threshold(least) => (0..tests).take_while(|&place| priority(place) >= least).count(),
        }
    }
}
