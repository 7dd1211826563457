//! The fewest tests that cover what matters.

pub use fewest_covering as covering;
pub use fewest_logic as logic;
pub use fewest_model as model;
pub use fewest_rank as rank;
