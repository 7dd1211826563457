//! State machines: one model for every format, its interpreter, and the tests that walk it.
//!
//! ```
//! use fewest_machines::read::Model;
//! use fewest_machines::survey::{Options, Survey};
//!
//! let chart = r#"<scxml>
//!     <state id="shut"><transition event="open" target="ajar"/></state>
//!     <state id="ajar"><transition event="close" target="shut"/></state>
//! </scxml>"#;
//! let model = Model::parse(fewest_model::Source::new("door.scxml", chart), None)?;
//! let tests = Survey::new(&model.machines[0], Options::default()).generate().tests;
//! assert_eq!(tests[0].steps(), 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod adapter;
pub mod check;
pub mod code;
mod cpp;
pub mod drawing;
mod footprint;
pub mod goal;
pub mod graph;
pub mod guards;
pub mod interpreter;
mod javascript;
pub mod machine;
mod onward;
pub mod payloads;
pub mod read;
mod solved;
pub mod suite;
pub mod survey;
pub mod tree;
mod umlrt;
pub mod value;
pub mod walk;

/// The most characters of a user's text that a message quotes.
const LONGEST_QUOTE: usize = 80;

/// The most bytes of an Art file, a header or a script. Their tokens and trees take a hundred times as much.
const LONGEST_CODE: usize = 8 << 20;

/// The start of a text, on one line.
fn brief(text: &str) -> String {
    let mut text = text.split_whitespace().take(LONGEST_QUOTE).collect::<Vec<_>>().join(" ");
    if let Some((end, _)) = text.char_indices().nth(LONGEST_QUOTE) {
        text.replace_range(end.., "...");
    }
    text
}
