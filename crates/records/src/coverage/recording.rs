//! Collects what the readers of source coverage find, from any number of files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use fewest_model::Diagnostic;
use fewest_rank::{Level, Matrix};
use indexmap::IndexSet;
use itertools::Itertools;

use super::{Covered, Elements, Site, not_per_test};
use crate::{Names, number_of};

/// Something in a file that a test ran. Each holds its line first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Hit {
    Line(u32),
    /// With a number that tells the branches of a line apart.
    Branch(u32, u64),
    Function(u32),
}

/// A test whose name is that of its file, which is known only once all files are.
struct Unnamed {
    path: PathBuf,
    row: usize,
    how: &'static str,
}

#[derive(Default)]
pub(crate) struct Recording {
    level: Option<Level>,
    /// An unnamed test has its path here, after a NUL.
    tests: Names,
    unnamed: Vec<Unnamed>,
    /// A report that labels its coverage, and how to record with its tool. The label may be that of a whole run.
    labelled: Option<(PathBuf, &'static str)>,
    files: Names,
    elements: IndexSet<(u32, Hit), foldhash::fast::RandomState>,
    rows: Vec<Vec<u32>>,
    /// By file and first line: the name, and the last line if that is known.
    functions: BTreeMap<(u32, u32), (String, Option<u32>)>,
    has_lines: bool,
    /// The commit that the coverage says it was recorded at.
    pub commit: Option<String>,
}

impl Recording {
    /// Without a level, lines and branches both count.
    pub fn new(level: Option<Level>) -> Recording {
        Recording { level, ..Recording::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.tests.is_empty()
    }

    pub fn test(&mut self, name: &str) -> usize {
        let row = number_of(&mut self.tests, name);
        self.rows.resize(self.tests.len(), Vec::new());
        row
    }

    /// The test that a report's label stands for. `how` tells a user who has only one label what to do.
    pub fn test_of_label(&mut self, label: &str, path: &Path, how: &'static str) -> usize {
        self.labelled.get_or_insert_with(|| (path.to_owned(), how));
        self.test(label)
    }

    /// The test that a whole file stands for. `how` tells a user who has only one such file what to do.
    pub fn test_of_file(&mut self, path: &Path, how: &'static str) -> usize {
        let (before, row) = (self.tests.len(), self.test(&format!("\0{}", path.display())));
        if row == before {
            self.unnamed.push(Unnamed { path: path.to_owned(), row, how });
        }
        row
    }

    pub fn file(&mut self, path: &str) -> u32 {
        number_of(&mut self.files, path.replace('\\', "/").trim_start_matches("./")) as u32
    }

    /// Notes where a function lies, whether or not it was run.
    pub fn function(&mut self, file: u32, first: u32, last: Option<u32>, name: &str) {
        if self.level == Some(Level::Function) {
            self.functions.entry((file, first)).or_insert_with(|| (name.to_owned(), last));
        }
    }

    pub fn hit(&mut self, test: usize, file: u32, hit: Hit) {
        self.has_lines = true;
        let hit = match (hit, self.level) {
            (Hit::Line(_), Some(Level::File)) => Hit::Line(0),
            (Hit::Line(_), None | Some(Level::Line)) | (Hit::Branch(..), None | Some(Level::Branch)) => hit,
            (Hit::Function(_), Some(Level::Function)) => hit,
            _ => return,
        };
        // Tests run the same stretches of code, so the next element is mostly the one first seen after the last.
        let next = self.rows[test].last().map_or(0, |&last| last as usize + 1);
        let is_next = self.elements.get_index(next) == Some(&(file, hit));
        let element = if is_next { next } else { self.elements.insert_full((file, hit)).0 } as u32;
        if self.rows[test].last() != Some(&element) {
            self.rows[test].push(element);
        }
    }

    /// A lone label counts as a test only if it `will_be_matched` with the names of other inputs.
    pub fn finish(mut self, will_be_matched: bool) -> Result<Covered, Diagnostic> {
        if let (Some((path, how)), 1, false) = (&self.labelled, self.tests.len(), will_be_matched) {
            let help = format!("all of it goes by the name `{}`; {how}", self.tests[0]);
            return Err(not_per_test(&path.display().to_string(), &help));
        }
        if let [only] = &self.unnamed[..] {
            return Err(not_per_test(&only.path.display().to_string(), only.how));
        }
        if self.elements.is_empty() {
            return Err(self.nothing_recorded());
        }
        let mut names = std::mem::take(&mut self.tests).into_iter().collect_vec();
        self.unnamed.iter().zip(names_of_files(&self.unnamed)).for_each(|(test, name)| names[test.row] = name);
        let (mut tests, mut rows) = (Names::default(), Vec::<Vec<u32>>::new());
        for (name, row) in names.into_iter().zip(std::mem::take(&mut self.rows)) {
            match tests.insert_full(name) {
                (_, true) => rows.push(row),
                (earlier, false) => rows[earlier].extend(row),
            }
        }

        // In the order of the source, a test's elements form few runs.
        let sorted = (0..self.elements.len())
            .sorted_by_key(|&at| (&self.files[self.elements[at].0 as usize], self.elements[at].1));
        let sorted = sorted.collect_vec();
        let mut columns = vec![0; sorted.len()];
        sorted.iter().zip(0..).for_each(|(&element, column)| columns[element] = column);
        let matrix =
            Matrix::of_rows(rows.into_iter().map(|row| row.into_iter().map(|element| columns[element as usize])));
        let sites = sorted.into_iter().map(|at| self.site(self.elements[at])).collect();
        Ok(Covered { tests, matrix, elements: Elements::Code { files: self.files.into_iter().collect(), sites } })
    }

    fn nothing_recorded(&self) -> Diagnostic {
        let (what, help) = match self.level.filter(|_| self.has_lines) {
            Some(Level::Function) => {
                ("functions", "give coverage.py's JSON, lcov or JaCoCo's XML, or add --level line")
            }
            Some(Level::Branch) => {
                ("branches", "record them (pytest: --cov-branch, and give the database), or add --level line")
            }
            _ => ("line that a test ran", "check which sources the coverage tool was told to measure"),
        };
        Diagnostic::error(format!("the coverage holds no {what}")).with_help(help)
    }

    fn site(&self, (file, hit): (u32, Hit)) -> Site {
        let one = |line: u32| line..line.saturating_add(1);
        let (level, lines, name) = match hit {
            _ if self.level == Some(Level::File) => (Level::File, 0..u32::MAX, None),
            Hit::Line(line) => (Level::Line, one(line), None),
            Hit::Branch(line, _) => (Level::Branch, one(line), None),
            Hit::Function(first) => {
                // Where no end is recorded, a function reaches to the next.
                let mut from_here = self.functions.range((file, first)..=(file, u32::MAX));
                let own = from_here.next().map(|(_, own)| own);
                let next = from_here.next().map_or(u32::MAX, |((_, line), _)| *line);
                let end = own.and_then(|own| own.1).map_or(next, |last| one(last).end);
                (Level::Function, first..end, own.map(|own| own.0.clone()))
            }
        };
        Site { file: file as usize, level, lines, name }
    }
}

/// What tells the files apart: their paths without the folders that all share, and without their ending or, if all have
/// the same name, that name.
fn names_of_files(tests: &[Unnamed]) -> Vec<String> {
    let has_one_name = tests.iter().map(|test| test.path.file_name()).all_equal();
    let parts = tests.iter().map(|test| {
        let unpacked = if test.path.extension().is_some_and(|own| own == "gz") {
            test.path.with_extension("")
        } else {
            test.path.clone()
        };
        let own = if has_one_name { test.path.with_file_name("") } else { unpacked.with_extension("") };
        own.iter().map(|part| part.to_string_lossy().into_owned()).collect_vec()
    });
    let parts = parts.collect_vec();
    let is_shared = |&at: &usize| parts.iter().all(|own| at + 1 < own.len() && own[at] == parts[0][at]);
    let shared = (0..parts.first().map_or(0, Vec::len)).take_while(is_shared).count();
    parts.iter().map(|own| own[shared..].join("/")).collect()
}
