//! lcov's tracefiles: one with a `TN:` for each test, or one file for each test.

use std::hash::BuildHasher;

use fewest_model::Diagnostic;
use foldhash::{HashMap, HashMapExt};

use super::{Hit, Recording};
use crate::input::Input;

/// Starts the comment in which `fewest collect` names the commit.
pub(crate) const COMMIT_COMMENT: &str = "#commit ";

const HOW: &str = "capture each test alone, with `lcov --test-name NAME` or into a file of its own; \
                   for Cargo run `fewest collect`, and for Python give coverage.py's database";

/// The parts before and after the first `mark`. On fields this short, a plain loop beats `split_once`.
fn cut(text: &str, mark: u8) -> (&str, &str) {
    text.bytes().position(|own| own == mark).map_or((text, ""), |at| (&text[..at], &text[at + 1..]))
}

pub(crate) fn read(input: &Input, recording: &mut Recording) -> Result<(), Diagnostic> {
    let source = input.source()?;
    let lines = || source.text().lines().map(str::trim_ascii);
    let has_names = lines().any(|line| line.len() > 3 && line.starts_with("TN:"));
    // Beside named tests, a block without a name is a baseline.
    let mut test = (!has_names).then(|| recording.test_of_file(&input.path, HOW));
    let (mut file, mut starts) = (None, HashMap::new());
    for line in lines() {
        if let Some(commit) = line.strip_prefix(COMMIT_COMMENT) {
            recording.commit = Some(commit.to_owned());
        }
        let (key, value) = cut(line, b':');
        let error = |message: &str| source.error(source.span_of(line), message);
        let number = |text: &str| text.trim().parse::<u32>().map_err(|_| error("expected the number of a line"));
        // Counts may be huge, or written as 1e+06; `-` is a branch that was never reached.
        let is_hit = |text: &str| match text.trim() {
            "0" | "-" => Ok(false),
            "1" => Ok(true),
            text => text.parse::<f64>().map(|count| count != 0.0).map_err(|_| error("expected a count")),
        };
        let (first, rest) = cut(value, b',');
        let hit = match (key, file) {
            ("TN", _) if has_names => {
                let name = value.trim().trim_end_matches(",diff");
                test = (!name.is_empty()).then(|| recording.test_of_label(name, &input.path, HOW));
                None
            }
            ("SF", _) => {
                file = Some(recording.file(value));
                starts.clear();
                None
            }
            ("end_of_record", _) => {
                file = None;
                None
            }
            ("DA" | "BRDA" | "FN" | "FNDA", None) => return Err(error("no `SF:` says which file this belongs to")),
            ("DA", _) => is_hit(cut(rest, b',').0)?.then_some(Hit::Line(number(first)?)),
            ("BRDA", _) => {
                let (branch, count) =
                    rest.rsplit_once(',').ok_or_else(|| error("expected line, block, branch and count"))?;
                let which = foldhash::fast::FixedState::default().hash_one(branch);
                is_hit(count)?.then_some(Hit::Branch(number(first)?, which))
            }
            ("FN", Some(file)) => {
                let ended = rest.split_once(',').and_then(|(last, name)| Some((Some(last.parse().ok()?), name)));
                let (last, name) = ended.unwrap_or((None, rest));
                recording.function(file, number(first)?, last, name);
                starts.insert(name, (number(first)?, last));
                None
            }
            ("FNDA", _) => is_hit(first)?.then(|| starts.get(rest)).flatten().map(|start| Hit::Function(start.0)),
            ("FNL", _) => {
                let (start, last) =
                    rest.split_once(',').map_or((rest, None), |(start, last)| (start, last.parse().ok()));
                starts.insert(first, (number(start)?, last));
                None
            }
            ("FNA", Some(file)) => {
                let ((count, name), &(start, last)) = rest
                    .split_once(',')
                    .zip(starts.get(first))
                    .ok_or_else(|| error("no `FNL:` says where this function is"))?;
                recording.function(file, start, last, name);
                is_hit(count)?.then_some(Hit::Function(start))
            }
            _ => None,
        };
        if let (Some(test), Some(file), Some(hit)) = (test, file, hit) {
            recording.hit(test, file, hit);
        }
    }
    let end = source.text().trim_end().len();
    file.map_or(Ok(()), |_| Err(source.error(end..end, "the file is cut off: `end_of_record` is missing")))
}
