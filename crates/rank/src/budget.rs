//! How much of an order there is time for.

/// A limit on the cost of the tests that are run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Budget {
    /// In the costs' own unit, which for recorded runs is seconds.
    Cost(f64),
    /// A share, from 0 to 1, of what all tests cost.
    Share(f64),
}

/// The length of the longest start of `order` that stays within `budget`.
pub fn fitting(order: &[usize], costs: &[f64], budget: Budget) -> usize {
    /// Keeps rounding from shutting out a test that fits exactly.
    const SLACK: f64 = 1.0 + 1e-9;
    let mut left = SLACK
        * match budget {
            Budget::Cost(cost) => cost,
            Budget::Share(share) => share * order.iter().map(|&test| costs[test]).sum::<f64>(),
        };
    let fits = |test: &&usize| {
        left -= costs[**test];
        left >= 0.0
    };
    order.iter().take_while(fits).count()
}
