//! Models among the inputs of `order`, `reduce` and `score` that would be taken for something else.

use std::path::{Path, PathBuf};

use fewest::model::{Diagnostic, SuiteFile, Syntax, decode_model, parse_suite, read_bytes};
use itertools::Itertools;

use crate::cli::input::Reader;

/// Larger files are not read again just to improve a message.
const LARGEST_GUESSED: u64 = 1 << 20;

/// A pipe cannot be read twice, so it is left to its own reader.
fn small_file(path: &Path) -> Option<Vec<u8>> {
    path.metadata().ok().filter(|own| own.is_file() && own.len() <= LARGEST_GUESSED)?;
    read_bytes(path).ok()
}

/// The error for a model that is of neither parameters nor formulas. A decision table would pass for a sheet.
pub fn of_other_kind(path: &Path) -> Option<Diagnostic> {
    let (kind, help) = match Reader::of(path, &small_file(path)?)? {
        Reader::Tables(_) => ("a decision table", "give its suite alone, as `fewest gen --json` writes it"),
        Reader::Machines(_) => ("a state machine", "`fewest gen --goal leaves` writes its tests best first"),
        Reader::Parameters(_) | Reader::Formulas => return None,
    };
    let message = format!("{} reads as {kind}, and only models of parameters or formulas serve here", path.display());
    Some(Diagnostic::error(message).with_help(help))
}

/// The error for a PICT or ACTS model that ends in `.txt` and stands beside its suite.
pub fn in_text_file(inputs: &[PathBuf]) -> Option<Diagnostic> {
    let is_text = |path: &Path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("txt"));
    let pairs = pairs(inputs).filter(|(model, _)| is_text(model));
    pairs.cartesian_product([Syntax::Pict, Syntax::Acts]).find_map(|(pair, syntax)| unnamed(pair, Some(syntax)))
}

/// Why the inputs may have been refused.
pub fn guess(inputs: &[PathBuf]) -> Option<Diagnostic> {
    of_other_kind(pairs(inputs).next()?.0).or_else(|| pairs(inputs).find_map(|pair| unnamed(pair, None)))
}

/// The first two inputs, either way round.
fn pairs(inputs: &[PathBuf]) -> impl Iterator<Item = (&Path, &Path)> + Clone {
    inputs.first_chunk().into_iter().flat_map(|[one, other]| [(&**one, &**other), (&**other, &**one)])
}

fn unnamed((model, suite): (&Path, &Path), syntax: Option<Syntax>) -> Option<Diagnostic> {
    let space = decode_model(model, &small_file(model)?, syntax).ok()?.space;
    let (model, name) = (model.display(), suite.display().to_string());
    let fits = |file: &SuiteFile| file.absent.is_empty() && file.strays.is_empty();
    parse_suite(&name, &small_file(suite)?, &space).ok().filter(fits)?;
    let error = Diagnostic::error(format!("{model} reads as the model of {name}, but its ending does not tell"));
    Some(error.with_help(format!("write `--model {model}`")))
}
