//! Draws what fewest finds as one self-contained page, or as a short summary in Markdown.
//!
//! A [`Page`] is plain data with a versioned JSON form, and this crate knows no model. [`Page::of_results`] makes one
//! from a folder of results; other pages are put together from [`Section`]s:
//!
//! ```
//! use fewest_report::{Curves, Line, Page};
//!
//! let mut page = Page::new("gen", "browsers.pict", "3 tests cover all 12 pairs", true);
//! page.add(Curves::over_tests("Coverage", "pair", 12, vec![Line::of_gains("this suite", [6, 4, 2])], 3));
//! assert!(page.html().contains("Stop after"));
//! assert!(page.markdown().contains("80% after 2 tests"));
//! ```

mod frame;
mod markdown;
mod page;
mod plot;
mod reach;
mod run;
mod sections;
mod shapes;
mod sound;
mod steps;
pub mod wording;

pub use frame::{Entry, POLICY, index};
pub use page::{Error, Page, Share, Tone};
pub use reach::Reach;
pub use run::Run;
pub use sections::*;
pub use sound::Sounds;
