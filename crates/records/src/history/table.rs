//! A table with a row for each test in each build: `build,test,duration,failed`.

use fewest_model::Diagnostic;
use fewest_rank::Outcome;
use itertools::Itertools;

use super::Run;
use crate::input::Input;
use crate::sheet::{self, Sheet};
use crate::{Names, number_of};

pub(crate) const BUILD: &[&str] = &["build", "build_id", "buildid", "build_number", "cycle", "run", "run_id"];
pub(crate) const FAILED: &[&str] = &["failed", "failure", "fail", "is_failed"];
/// Columns of words such as `passed`.
pub(crate) const VERDICT: &[&str] = &["verdict", "status", "result", "outcome"];
pub(crate) const DURATION: &[&str] =
    &["duration", "duration_s", "duration_seconds", "seconds", "duration_ms", "time_ms", "time_s", "time", "elapsed"];

pub(super) fn read(input: &Input, tests: &mut Names) -> Result<Vec<Run>, Diagnostic> {
    let sheet = Sheet::read(input, sheet::TEST)?;
    let [test, build, failed, verdict, duration] =
        [sheet::TEST, BUILD, FAILED, VERDICT, DURATION].map(|names| sheet.column(names));
    let test = test.expect("the header was found by this column");
    let has_others =
        sheet.headings.iter().filter(|own| !own.is_empty()).count() > 1 + build.iter().chain(&duration).count();
    if failed.or(verdict).is_none() && (has_others || duration.is_none()) {
        let error = sheet.header_error("no column says which tests failed");
        return Err(error.with_help("a history has the columns build, test, duration and failed"));
    }
    let unit = if duration.is_some_and(|column| sheet.headings[column].ends_with("_ms")) { 1e-3 } else { 1.0 };
    let durations =
        duration.map(|column| sheet.numbers(column, |text| Some(sheet::seconds(text)? / unit))).transpose()?;

    let (mut ids, mut builds, mut is_scattered) = (Names::default(), Vec::<Vec<Outcome>>::new(), false);
    for (at, row) in sheet.rows().iter().enumerate() {
        let id = build.map(|column| sheet.require(row, column)).transpose()?.map_or("", |cell| &cell.text);
        let number = number_of(&mut ids, id);
        is_scattered |= number + 1 < ids.len();
        builds.resize(ids.len(), Vec::new());
        let test = number_of(tests, &sheet.require(row, test)?.text);
        let seconds = durations.as_ref().and_then(|durations| durations[at]);
        if let (Some(..0.0), Some(column)) = (seconds, duration) {
            return Err(sheet.error(&row.cells[column], "a duration cannot be negative"));
        }
        let has_failed = match failed.or(verdict) {
            Some(column) => has_failed(&sheet, sheet.require(row, column)?, failed.is_some())?,
            None => Some(false),
        };
        builds[number].extend(has_failed.map(|failed| Outcome {
            test,
            duration: seconds.map(|own| own * unit),
            failed,
        }));
    }

    // A table that is sorted by test, or newest first, still has its builds' numbers to go by.
    let numbers: Option<Vec<u64>> = ids.iter().map(|id| id.trim_start_matches('#').parse().ok()).collect();
    if let Some(numbers) = numbers.filter(|numbers| is_scattered || numbers.is_sorted_by(|a, b| a > b)) {
        builds = numbers.into_iter().zip(builds).sorted_by_key(|(number, _)| *number).map(|(_, build)| build).collect();
    }
    Ok(builds.into_iter().map(|outcomes| Run { outcomes, started: None, is_part: false }).collect())
}

/// `None` for a test that was not run. A number or a truth value is clear only under a heading that asks about failure.
fn has_failed(sheet: &Sheet, cell: &fewest_model::Cell, asks_failed: bool) -> Result<Option<bool>, Diagnostic> {
    let is = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(&cell.text));
    match cell.text.as_str() {
        _ if asks_failed && is(&["0", "0.0", "false", "no", "n"]) => Ok(Some(false)),
        _ if asks_failed && is(&["1", "1.0", "true", "yes", "y"]) => Ok(Some(true)),
        _ if is(&["pass", "passed", "ok", "success"]) => Ok(Some(false)),
        _ if is(&["fail", "failed", "failure", "error", "timeout"]) => Ok(Some(true)),
        _ if is(&["skip", "skipped", "ignored"]) => Ok(None),
        text if asks_failed => Err(sheet.error(cell, format!("`failed` must be 0 or 1, not `{text}`"))),
        text => {
            let error = sheet.error(cell, format!("`{text}` does not say whether the test failed"));
            Err(error.with_help("write passed or failed, or call the column `failed` and write 0 or 1"))
        }
    }
}
