//! Small random models, and an oracle that answers questions about them by listing every row; and a browser.

#[cfg(unix)]
mod browser;
mod oracle;
mod planted;
mod random;

#[cfg(unix)]
pub use browser::Browser;
pub use oracle::{Combination, Oracle};
pub use planted::Planted;
pub use random::{plain_space, random_rows, random_space};
