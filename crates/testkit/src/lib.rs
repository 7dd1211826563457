//! Small random models, and an oracle that answers questions about them by listing every row.

mod oracle;
mod planted;
mod random;

pub use oracle::{Combination, Oracle};
pub use planted::Planted;
pub use random::{plain_space, random_rows, random_space};
