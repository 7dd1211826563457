//! Reads a parameter model in any of its syntaxes.

mod acts;
mod casa;
mod conditional;
mod ctwedge;
mod dimacs;
mod draft;
mod extend;
mod infix;
mod pict;
mod sheet;
mod syntax;
mod toml;
mod values;

use std::path::{Path, PathBuf};

pub use draft::MOST_VALUES;
pub use pict::{PictDeclarations, PictOptions};
pub use syntax::Syntax;
pub(crate) use values::number;

use crate::grid::is_workbook;
use crate::source::{has_ending, read_bytes};
use crate::{Diagnostic, Diagnostics, Grid, Recipe, Source, Space};

/// The model of a folder.
const MODEL_IN_FOLDER: &str = "fewest.toml";

/// Formats that people keep parameters in, but no reader knows. The lines of some would pass for PICT's.
const FOREIGN_ENDINGS: [&str; 4] = ["json", "yaml", "yml", "xls"];

/// A model that was read, and what looked wrong in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// The parameters and constraints.
    pub space: Space,
    /// How a test is run, as far as the model says.
    pub recipe: Recipe,
    /// Things to show the user; they do not stop the work.
    pub warnings: Vec<Diagnostic>,
}

/// Reads a model from a file, or from a folder's `fewest.toml`.
///
/// Without a `syntax`, the file's ending or else its content decides.
pub fn read_model(path: &Path, syntax: Option<Syntax>) -> Result<Model, Diagnostics> {
    let path = model_file(path);
    decode_model(&path, &read_bytes(&path)?, syntax)
}

/// The file that holds the model at `path`, which may be a folder.
pub fn model_file(path: &Path) -> PathBuf {
    if path.is_dir() { path.join(MODEL_IN_FOLDER) } else { path.to_owned() }
}

/// As [`read_model`], from the bytes of the file at `path`.
pub fn decode_model(path: &Path, bytes: &[u8], syntax: Option<Syntax>) -> Result<Model, Diagnostics> {
    let name = path.display().to_string();
    if is_workbook(bytes) && syntax.is_none_or(|syntax| syntax == Syntax::Sheet) {
        return sheet::read(&Grid::decode_all(&name, bytes)?);
    }
    if let Some(ending) = FOREIGN_ENDINGS.iter().find(|ending| syntax.is_none() && has_ending(path, ending)) {
        let error = Diagnostic::error(format!("{name}: a parameter model cannot be a .{ending} file"));
        return Err(error.with_help("write it as TOML, PICT, CSV or xlsx, or name its syntax with `--from`").into());
    }
    let source = Source::decode(name, bytes)?;
    match syntax.unwrap_or_else(|| Syntax::of(&source)) {
        Syntax::Casa => casa::read_files(path, source),
        syntax => parse_model(&source, Some(syntax)),
    }
}

/// Reads a model from the sheets of a file, of which there must be at least one.
pub fn model_of_grids(grids: &[Grid]) -> Result<Model, Diagnostics> {
    sheet::read(grids)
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
        Syntax::Acts => acts::read(source),
        Syntax::CtWedge => ctwedge::read(source),
        Syntax::Toml => toml::read(source),
        Syntax::Sheet => sheet::read(&[Grid::parse(source.clone())?]),
        Syntax::Casa => casa::read(source, None),
        Syntax::Dimacs => dimacs::read(source),
    }
}
