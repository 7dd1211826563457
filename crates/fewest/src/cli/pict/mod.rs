//! `fewest pict`: PICT's options, output and exit codes on our generator.

mod flags;
mod output;
mod seeds;

use std::ffi::OsString;
use std::fmt::Display;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use fewest::covering::{Budget, GenerateError, Generated, Options, Unwatched, generate};
use fewest::logic::{MOST_CONFLICTS, within_conflicts};
use fewest::model::{Diagnostic, Model, PartialRow, PictDeclarations, Source, Space, Suite};
use flags::{Flags, Order};
use itertools::Itertools;

use super::flaws::{self, warn};
use super::outcome::Failure;
use super::{resources, terminal};

const USAGE: &str = "\
Usage: pict model [options]

Options:
 /o:N|max     strength: how many parameters each combination joins (default: 2)
 /d:C         the separator between values, or `space` or `tab` (default: ,)
 /a:C         the separator between aliases (default: |)
 /n:C         the prefix of negative values (default: ~)
 /e:FILE      rows that the suite must hold
 /r[:N]       another suite each time, or the one for seed N
 /f:text|json the format of the suite (default: text)
 /c           tell upper from lower case
 /s           print statistics in place of the suite
";

/// PICT's exit codes.
#[derive(Clone, Copy)]
enum Exit {
    OutOfMemory = 1,
    Unfinished = 2,
    BadOption = 3,
    BadModel = 4,
    BadConstraints = 5,
    BadSeedFile = 6,
}

impl Exit {
    /// Prints a report that is complete as it is.
    fn after(self, report: impl Display) -> Exit {
        terminal::say(&report.to_string());
        self
    }

    fn because(self, message: impl Display) -> Exit {
        self.after(format_args!("error: {message}"))
    }
}

/// The words after `fewest pict`, or after the program's name if that is `pict`.
pub fn arguments(words: &[OsString]) -> Option<&[OsString]> {
    let mut words = words.iter();
    let is_pict = Path::new(words.next()?).file_stem().is_some_and(|name| name.eq_ignore_ascii_case("pict"));
    (is_pict || words.next()? == "pict").then_some(words.as_slice())
}

pub fn run(words: &[OsString]) -> ExitCode {
    let outcome = match words.split_first() {
        Some((model, flags)) if !["/?", "-?", "-h", "--help"].iter().any(|help| model == help) => {
            within_conflicts(MOST_CONFLICTS, || suite(Path::new(model), flags))
                .unwrap_or_else(|error| Err(Exit::BadConstraints.because(error)))
                .and_then(|text| print(&text))
        }
        _ => print(USAGE).and(Err(Exit::BadOption)),
    };
    outcome.map_or_else(|exit| ExitCode::from(exit as u8), |()| ExitCode::SUCCESS)
}

fn print(text: &str) -> Result<(), Exit> {
    terminal::print(text.as_bytes()).map_err(|failure| {
        let (Failure::BadInput(message) | Failure::Diagnosed(message) | Failure::Unfinished(message)) = failure;
        Exit::Unfinished.because(message)
    })
}

/// Checks the inputs in PICT's order, which decides the exit code when several are wrong.
fn suite(model: &Path, flags: &[OsString]) -> Result<String, Exit> {
    let start = Instant::now();
    let flags = Flags::parse(flags).map_err(|message| Exit::BadOption.because(message))?;
    let source = Source::read(model).map_err(|error| Exit::BadModel.after(error))?;
    let declarations = PictDeclarations::parse(&source, flags.syntax).map_err(|errors| Exit::BadModel.after(errors))?;
    let seed_rows = flags.seed_rows.as_deref().map(Source::read).transpose();
    let seed_rows = seed_rows.map_err(|error| Exit::BadSeedFile.after(error))?;
    let strength = strength(declarations.space(), flags.order).map_err(|message| Exit::BadModel.because(message))?;
    let Model { space, warnings, .. } =
        declarations.with_constraints().map_err(|errors| Exit::BadConstraints.after(errors))?;
    warn(&warnings);
    let (keep, warnings) = seed_rows.map(|source| seeds::read(&source, &space, flags.syntax)).unwrap_or_default();
    warn(&warnings);

    let options = Options {
        strength,
        budget: if flags.is_hurried { Budget::Fast } else { Options::default().budget },
        seed: flags.random_seed.unwrap_or(0).into(),
        threads: resources::cores(),
        keep,
        memory: resources::memory(),
        ..Options::default()
    };
    let mut generated = generate(&space, &options, &Unwatched).map_err(|error| explain(&error, &space))?;
    if generated.rows.iter().all(|row| negative_values(&space, row) > 0) {
        return Err(Exit::BadConstraints.because("no test without a negative value can satisfy the constraints"));
    }
    if generated.rows.len() <= options.keep.len() {
        warn(seeds::drop_surplus(&space, &mut generated.rows, strength).as_slice());
    }
    if let Some(seed) = flags.random_seed {
        terminal::say(&format!("Used seed: {seed}"));
    }
    if flags.wants_statistics {
        return Ok(output::statistics(&generated, start.elapsed()));
    }
    warn(unused_values(&space, &generated).as_slice());
    let suite = Suite::new(&space, &generated.rows);
    Ok(if flags.wants_json { output::json(&space, &suite) } else { output::text(&space, &suite) })
}

/// PICT combines sub-models and the parameters outside them, and refuses a strength above their number.
fn strength(space: &Space, order: Order) -> Result<usize, String> {
    let grouped = space.groups.iter().flat_map(|group| &group.parameters).unique().count();
    let (most, units) = match space.groups.len() {
        0 => (space.parameters.iter().filter(|parameter| !parameter.is_result).count(), "parameters"),
        groups => (groups + space.parameters.len() - grouped, "sub-models and parameters outside them"),
    };
    let strength = match order {
        Order::Unstated => most.clamp(1, 2),
        Order::Exactly(strength) => strength,
        Order::Max => most.max(1),
    };
    if strength > most {
        return Err(format!("the strength is {strength}, but the number of {units} is {most}"));
    }
    Ok(strength)
}

fn explain(error: &GenerateError, space: &Space) -> Exit {
    match error {
        GenerateError::Contradiction => {
            let causes = flaws::causes(space, &fewest::verify::contradiction(space).unwrap_or_default());
            Exit::BadConstraints.because(format_args!("{error}:{causes}"))
        }
        GenerateError::TooLarge { fitting_strength: Some(strength), .. } => {
            Exit::OutOfMemory.because(format_args!("{error}; `/o:{strength}` would fit"))
        }
        GenerateError::TooLarge { .. } => Exit::OutOfMemory.because(error),
        _ => Exit::Unfinished.because(error),
    }
}

fn negative_values(space: &Space, row: &PartialRow) -> usize {
    let cells = space.parameters.iter().zip(row);
    cells
        .filter(|(parameter, cell)| cell.is_some_and(|level| parameter.choices[usize::from(level)].is_negative))
        .count()
}

/// A complete suite holds every value that the constraints allow.
fn unused_values(space: &Space, generated: &Generated) -> Option<Diagnostic> {
    let inputs = space.parameters.iter().enumerate().filter(|(_, parameter)| !parameter.is_result);
    let unused = inputs.flat_map(|(column, parameter)| {
        let used = generated.rows.iter().filter_map(|row| row[column]).counts();
        let choices = parameter.choices.iter().zip(0..).filter(move |(_, level)| !used.contains_key(level));
        choices.map(|(choice, _)| format!("`{}: {}`", parameter.name, choice.spellings[0]))
    });
    let unused = unused.format(", ").to_string();
    (!unused.is_empty()).then(|| Diagnostic::error(format!("the constraints rule out {unused}")).into_warning())
}
