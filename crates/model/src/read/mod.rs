//! Reads a parameter model in any of its syntaxes.

mod casa;
mod conditional;
mod dimacs;
mod draft;
mod pict;
mod syntax;
mod values;

use std::path::Path;

pub use pict::{PictDeclarations, PictOptions};
pub use syntax::Syntax;

use crate::{Diagnostic, Diagnostics, Source, Space};

/// A model that was read, and what looked wrong in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// The parameters and constraints.
    pub space: Space,
    /// Things to show the user; they do not stop the work.
    pub warnings: Vec<Diagnostic>,
}

/// Reads a model from a file. Without a `syntax`, the file's ending or else its content decides.
pub fn read_model(path: &Path, syntax: Option<Syntax>) -> Result<Model, Diagnostics> {
    let source = Source::read(path)?;
    match syntax.unwrap_or_else(|| Syntax::of(&source)) {
        Syntax::Casa => casa::read_files(path, source),
        syntax => parse_model(&source, Some(syntax)),
    }
}

/// Reads a model from text. Without a `syntax`, the ending of the text's name or else its content decides.
///
/// ```
/// use fewest_model::{Source, parse_model};
///
/// let model = parse_model(&Source::new("example", "OS: Linux, macOS\nCores: 1, 8"), None).unwrap();
/// assert_eq!(model.space.parameters[1].name, "Cores");
/// ```
pub fn parse_model(source: &Source, syntax: Option<Syntax>) -> Result<Model, Diagnostics> {
    match syntax.unwrap_or_else(|| Syntax::of(source)) {
        Syntax::Pict => PictDeclarations::parse(source, PictOptions::default())?.with_constraints(),
        Syntax::Casa => casa::read(source, None),
        Syntax::Dimacs => dimacs::read(source),
    }
}
