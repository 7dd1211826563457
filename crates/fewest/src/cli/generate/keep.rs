//! `gen --keep`: what became of an earlier suite, and that none of its file is lost.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use fewest::covering::{Generated, Options};
use fewest::model::{OwnColumn, Pick, Space, Suite, SuiteFile, SuiteFormat, read_suite};
use fewest::verify;
use itertools::Itertools;

use super::keep_sampled::{NoRoom, SampledTests, inputs};
use crate::cli::destination::{self, Destination};
use crate::cli::outcome::{Failure, diagnosed};
use crate::cli::wording::{self, counted, number};
use crate::cli::{flaws, terminal};

/// A suite whose tests are to be kept.
pub struct Keep {
    path: PathBuf,
    file: SuiteFile,
    /// Whether the new suite will replace it.
    is_in_place: bool,
    pub sampled: SampledTests,
}

/// What became of the kept tests.
pub struct Changes {
    /// Lines for each repaired test, and then the totals.
    pub account: String,
    repaired: usize,
}

impl Keep {
    /// Reads the suite and says at once what does not fit the model, before a search that may be long.
    pub fn read(path: &Path, space: &Space, destination: &Destination) -> Result<Keep, Failure> {
        let file = read_suite(path, space).map_err(diagnosed)?;
        flaws::warn_about_cells(&file);
        let (is_in_place, path) = match destination {
            Destination::File(output) if destination::is_same_file(output, path) => {
                (true, if path == "-" { output } else { path })
            }
            _ => (false, path),
        };
        let sampled = SampledTests::of(&file.suite, space)?;
        Ok(Keep { path: path.to_owned(), file, is_in_place, sampled })
    }

    /// The format that the file has, if it is to be replaced.
    pub fn format_in_place(&self) -> Option<SuiteFormat> {
        self.is_in_place.then_some(self.file.format)
    }

    /// Tells the search what it is to keep.
    pub fn make_room(&self, space: &Space, options: &mut Options) -> Result<(), Failure> {
        self.sampled.make_room(&self.file.suite, space, options).map_err(|NoRoom { kept, most }| {
            Failure::BadInput(format!("{kept} tests are to be kept, so -n {most} leaves room for no more"))
        })
    }

    /// The new suite, in the old one's spellings. A file that is updated also keeps the user's own columns.
    pub fn carry_over(&self, space: &Space, generated: &mut Generated, format: SuiteFormat) -> Suite {
        let mut suite = self.sampled.join(&self.file.suite, space, generated);
        let places = generated.kept.iter().map(|kept| kept.row).collect_vec();
        let moved = |own: &OwnColumn| {
            let mut cells = vec![String::new(); generated.rows.len()];
            own.cells.iter().zip(&places).for_each(|(cell, &place)| cells[place].clone_from(cell));
            OwnColumn { name: own.name.clone(), cells }
        };
        if self.is_in_place && format.is_table() && self.file.format.is_table() {
            suite.own_columns = self.file.suite.own_columns.iter().map(moved).collect();
        }
        suite
    }

    pub fn changes(&self, space: &Space, suite: &Suite, generated: &Generated) -> Changes {
        let reasons = self.flaws(space, generated);
        let strays: HashMap<_, _> = self.file.strays.iter().map(|s| ((s.test, s.parameter), &*s.written)).collect();
        let (mut lines, mut filled_tests, mut filled_columns) = (Vec::new(), 0, BTreeSet::new());
        for (test, (old, kept)) in self.file.suite.tests.iter().zip(&generated.kept).enumerate() {
            let new = &suite.tests[kept.row];
            let (mut repairs, mut is_filled) = (Vec::new(), false);
            for (at, parameter) in space.parameters.iter().enumerate() {
                let spelled = |cell: Option<Pick>| cell.map(|pick| pick.spelling(parameter));
                let unlisted = self.file.suite.number(test, at).map(ToString::to_string);
                let before = spelled(old[at]).or(unlisted.as_deref()).or_else(|| strays.get(&(test, at)).copied());
                let still_unlisted = suite.number(kept.row, at).map(ToString::to_string);
                let after = spelled(new[at]).or(still_unlisted.as_deref());
                match before.filter(|_| before != after) {
                    Some(before) => {
                        repairs.push(format!("{} `{before}` -> `{}`", parameter.name, after.unwrap_or("?")))
                    }
                    None if before != after => {
                        is_filled = true;
                        filled_columns.insert(at);
                    }
                    None => {}
                }
            }
            if repairs.is_empty() {
                filled_tests += usize::from(is_filled);
                continue;
            }
            let (name, line, repairs) =
                (&self.file.name, self.file.lines[test], wording::printable(&repairs.join(", ")));
            let flaw = reasons.get(&test).map_or_else(String::new, |flaw| format!("; as it was, it {flaw}"));
            lines.push(format!("{name}:{line}: repaired test {}: {repairs}{flaw}", test + 1));
        }
        let repaired = lines.len();
        let names = filled_columns.iter().map(|&at| space.parameters[at].name.as_str()).collect_vec();
        lines.extend(self.fate_of_own_columns(suite));
        lines.push(self.totals(suite, filled_tests, &names, repaired));
        Changes { account: lines.join("\n"), repaired }
    }

    /// Why the model forbids each of the tests that had to change.
    fn flaws(&self, space: &Space, generated: &Generated) -> HashMap<usize, String> {
        let changed = generated.kept.iter().positions(|kept| !kept.changed.is_empty()).collect_vec();
        if changed.is_empty() {
            return HashMap::new();
        }
        let inputs = inputs(&self.file.suite, space);
        let rows = changed.iter().map(|&test| inputs[test].clone()).collect_vec();
        let invalid = verify::cover(space, &rows, 1, 0).map(|report| report.invalid).unwrap_or_default();
        invalid.iter().map(|invalid| (changed[invalid.row], flaws::flaw(space, &invalid.flaw))).collect()
    }

    fn fate_of_own_columns(&self, suite: &Suite) -> Option<String> {
        let count = self.file.suite.own_columns.len() as u64;
        let fate = if suite.own_columns.is_empty() { "left out" } else { "carried over" };
        (count > 0).then(|| format!("{fate} {} that the model does not have", counted(count, "column")))
    }

    fn totals(&self, suite: &Suite, filled: usize, filled_columns: &[&str], repaired: usize) -> String {
        let kept = self.file.suite.tests.len();
        let parts = [
            (kept - filled - repaired, "unchanged".to_owned()),
            (filled, format!("filled in ({})", wording::some_of(filled_columns))),
            (repaired, "repaired".to_owned()),
        ];
        let parts =
            parts.iter().filter(|part| part.0 > 0).map(|(count, what)| format!("{} {what}", number(*count as u64)));
        let parts = if kept == 0 { String::new() } else { format!(": {}", parts.format(", ")) };
        let added = number(suite.tests.len().saturating_sub(kept) as u64);
        format!("kept {}{parts}; added {added}", counted(kept as u64, "test"))
    }

    /// Before `data` replaces the file, saves a copy if anything in it will not be in the new one.
    pub fn save_what_would_be_lost(&self, changes: &Changes, suite: &Suite, data: &[u8]) -> Result<(), Failure> {
        let loses_columns = suite.own_columns.len() < self.file.suite.own_columns.len();
        let loses_some = self.file.holds_more || changes.repaired > 0 || loses_columns;
        if self.is_in_place && loses_some && !fs::read(&self.path).is_ok_and(|old| old == data) {
            let copy = destination::back_up(&self.path)?;
            terminal::say(&format!("not all of the old file carries over, so it is saved as {}", copy.display()));
        }
        Ok(())
    }
}
