//! `fewest gen` for covering and locating suites.

use std::time::Instant;

use fewest::covering::{Budget, GenerateError, Generated, Method, Options, Watcher, generate};
use fewest::model::{Space, Suite};
use indicatif::DecimalBytes;

use super::Arguments;
use super::keep::Keep;
use crate::cli::input::ModelFlags;
use crate::cli::outcome::{Failure, Verdict, bad_input};
use crate::cli::watch::Watch;
use crate::cli::{pages, resources, terminal, wording};

pub fn run(arguments: &Arguments, space: &Space, start: Instant) -> Result<Verdict, Failure> {
    let (destination, pages) = arguments.output.open(&arguments.model)?;
    let keep = arguments.keep.as_deref().map(|path| Keep::read(path, space, &destination)).transpose()?;
    let format = arguments.output.format(&destination, keep.as_ref().and_then(Keep::format_in_place))?;

    let mut options = arguments.suite.for_covering(space, resources::threads(arguments.jobs));
    options.budget = arguments.time.map_or(options.budget, |time| Budget::Time(time.saturating_sub(start.elapsed())));
    options.enough = arguments.enough.unwrap_or_default();
    keep.as_ref().map(|keep| keep.make_room(space, &mut options)).transpose()?;
    let sampled = keep.as_ref().map_or(0, |keep| keep.sampled.count());
    let watch = Watch::start();
    let generated = generate(space, &options, &watch);
    let was_stopped = watch.wants_stop();
    drop(watch);
    let mut generated = generated.map_err(|error| refusal(error, &arguments.model, space, &options))?;
    let closing = closing_line(space, &options, &generated, sampled, was_stopped);

    let write = |suite: &Suite| suite.write(space, format).map_err(bad_input);
    let suite = match keep {
        None => {
            let suite = Suite::new(space, &generated.rows);
            destination.write(&write(&suite)?)?;
            suite
        }
        Some(keep) => {
            let suite = keep.carry_over(space, &mut generated, format);
            let changes = keep.changes(space, &suite, &generated);
            let data = write(&suite)?;
            keep.save_what_would_be_lost(&changes, &suite, &data)?;
            destination.write(&data)?;
            terminal::say(&changes.account);
            suite
        }
    };
    let page = arguments.model.page("gen", &closing, true);
    pages.write(|| Ok(pages::parameters::generated(page, space, &suite, Some(options.strength))))?;
    terminal::say(&closing);
    Ok(Verdict::AllIsWell)
}

pub fn refusal(error: GenerateError, model: &ModelFlags, space: &Space, options: &Options) -> Failure {
    match error {
        GenerateError::Contradiction => model.contradiction(space),
        GenerateError::TooLarge { combinations, bytes, fitting_strength } => {
            let cure = fitting_strength.map_or("no strength would fit".to_owned(), |t| format!("-t {t} would fit"));
            refusal_of_size(combinations, bytes, options.memory, &cure)
        }
        GenerateError::Stopped => Failure::Unfinished(format!("{error}; nothing was written")),
        _ => Failure::BadInput(error.to_string()),
    }
}

/// The refusal of a job that needs more `bytes` than there is `memory`.
pub fn refusal_of_size(combinations: f64, bytes: f64, memory: u64, cure: &str) -> Failure {
    Failure::BadInput(format!(
        "the job is too large: about {} combinations need about {} of memory, and {} can be had; {cure}",
        wording::roughly(combinations),
        if bytes < 1e18 { DecimalBytes(bytes as u64).to_string() } else { format!("{bytes:.1e} bytes") },
        DecimalBytes(memory),
    ))
}

fn closing_line(space: &Space, options: &Options, generated: &Generated, sampled: usize, was_stopped: bool) -> String {
    let Generated { rows, covered, required, lower_bound, .. } = generated;
    let coverage =
        wording::coverage(rows.len(), *covered, *required, &wording::combination_in(space, options.strength));
    let apart = match options.method {
        Method::Locating if generated.is_cut => ", but -n is too few to tell them apart",
        Method::Locating => wording::and_tell_apart(rows.len()),
        Method::Covering => "",
    };
    let kept = if options.keep.is_empty() { "" } else { " with the kept tests" };
    let least = wording::number(*lower_bound as u64);
    let bound = match covered == required {
        _ if sampled > 0 => format!(", beside {} with unlisted numbers", wording::counted(sampled as u64, "kept test")),
        true if rows.len() <= *lower_bound => format!("; no suite{kept} can be smaller"),
        true => format!("; at least {least} {} needed{kept}", if *lower_bound == 1 { "is" } else { "are" }),
        false if rows.len() < *lower_bound => format!("; at least {least} are needed for all"),
        false => String::new(),
    };
    format!("{}{coverage}{apart}{bound}", if was_stopped { "stopped early: " } else { "" })
}
