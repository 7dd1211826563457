//! Finds the input files, and tells their kinds by their content.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use fewest_model::{Diagnostic, Source, read_bytes_up_to};
use itertools::Itertools;

use crate::{history, sheet, xml};

/// The most bytes of one file, once unpacked.
const MOST_BYTES: u64 = 2 << 30;

/// How much of a file is looked at to tell its kind.
const SAMPLED_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Matrix,
    CoverageDatabase,
    Json,
    Lcov,
    GoProfile,
    Jacoco,
    Junit,
    History,
    Data,
    Diff,
    List,
}

#[derive(Clone)]
pub(crate) struct Input {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

/// The file itself, or all below a folder by name. Hidden files count only if they are coverage.py's.
pub(crate) fn files_of(path: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let is_shown = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !name.starts_with('.') || name.starts_with(".coverage")
    };
    let entries = walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown);
    let files = entries.filter_ok(|entry| entry.file_type().is_file()).map_ok(walkdir::DirEntry::into_path);
    files.try_collect().map_err(|error| Diagnostic::error(format!("cannot read {}: {error}", path.display())))
}

impl Input {
    /// `-` is standard input.
    pub fn read(path: &Path) -> Result<Input, Diagnostic> {
        Ok(Input { path: path.to_owned(), bytes: read_bytes_up_to(path, MOST_BYTES)? })
    }

    /// Just enough of a regular file to tell its kind, and its size.
    pub fn start_of(path: &Path) -> Option<(Input, u64)> {
        let size = path.metadata().ok().filter(|own| own.is_file() && own.len() <= MOST_BYTES)?.len();
        let mut bytes = Vec::new();
        File::open(path).ok()?.take(SAMPLED_BYTES as u64).read_to_end(&mut bytes).ok()?;
        Some((Input { path: path.to_owned(), bytes }, size))
    }

    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    pub fn source(&self) -> Result<Source, Diagnostic> {
        Source::decode(self.name(), &self.bytes)
    }

    pub fn kind(&self) -> Result<Kind, Diagnostic> {
        let refusal =
            |what: &str, help: &str| Err(Diagnostic::error(format!("{} {what}", self.name())).with_help(help));
        match &self.bytes[..] {
            bytes if bytes.starts_with(b"SQLite format 3\0") => return Ok(Kind::CoverageDatabase),
            bytes if bytes.starts_with(b"\xfd7zXZ\0") => {
                return refusal("is packed with xz", "unpack it, or pack it with gzip");
            }
            bytes if bytes.starts_with(b"\x01\xc0\xc0") => {
                return refusal("is JaCoCo's execution data", "turn each test's data into XML with `jacococli report`");
            }
            bytes if bytes.starts_with(b"PK\x03\x04") => {
                let grid = fewest_model::Grid::decode_all(&self.name(), bytes)?.swap_remove(0);
                return Ok(kind_of_table(grid.source.text()).unwrap_or(Kind::Matrix));
            }
            _ => {}
        }
        let (sample, ..) = encoding_rs::UTF_8.decode(&self.bytes[..self.bytes.len().min(SAMPLED_BYTES)]);
        let lines = sample.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).collect_vec();
        let has = |start: &str| lines.iter().any(|line| line.starts_with(start));
        let Some(first) = lines.first().map(|line| line.trim_start()) else {
            return refusal("is empty", "check that the run which wrote it had tests");
        };
        Ok(match first {
            _ if first.starts_with('<') => match xml::root(&sample).unwrap_or_default().as_str() {
                "testsuites" | "testsuite" => Kind::Junit,
                "report" => Kind::Jacoco,
                "coverage" => return Err(crate::coverage::not_per_test(&self.name(), crate::coverage::ANY_TOOL)),
                _ => return refusal("is XML, but neither JUnit's nor JaCoCo's", "give a model with --model"),
            },
            _ if first.starts_with('{') => Kind::Json,
            _ if first.starts_with("mode: ") => Kind::GoProfile,
            _ if has("diff --git ") || has("--- ") && has("+++ ") => Kind::Diff,
            _ if has("SF:") || has("TN:") => Kind::Lcov,
            _ => kind_of_table(&sample).unwrap_or(if lines.iter().any(|line| is_row(line)) {
                Kind::Matrix
            } else {
                Kind::List
            }),
        })
    }
}

/// Whether a line holds a name and then only numbers.
fn is_row(line: &str) -> bool {
    let is_numbers = |rest: &str| rest.chars().all(|c| c.is_ascii_digit() || " ,;\"".contains(c));
    line.contains('\t') || line.split_once([',', ';']).is_some_and(|(_, rest)| is_numbers(rest))
}

/// The kind that a header among the first lines stands for.
fn kind_of_table(text: &str) -> Option<Kind> {
    text.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).take(sheet::MOST_TITLE_ROWS).find_map(|line| {
        let headings = line.split(['\t', ';', ',']).map(sheet::heading).filter(|own| !own.is_empty()).collect_vec();
        let has = |names: &[&str]| headings.iter().any(|own| names.contains(&own.as_str()));
        let is_matrix = has(&["elements", "element_ids", "faults", "fault_ids", "lines", "covered", "coverage"]);
        let is_long_matrix = headings.len() == 2 && has(sheet::TEST) && has(&["element", "fault"]);
        let is_timed = headings.iter().any(|own| history::duration_unit(own).is_some());
        let of_history =
            [history::FAILED, history::VERDICT, history::BUILD, sheet::TEST].into_iter().filter(|own| has(own));
        if of_history.count() + usize::from(is_timed) >= 2 {
            Some(Kind::History)
        } else {
            let is_keyed = has(sheet::TEST) || has(&["element", "fault"]);
            (is_keyed && headings.len() > 1 && !is_matrix && !is_long_matrix).then_some(Kind::Data)
        }
    })
}
