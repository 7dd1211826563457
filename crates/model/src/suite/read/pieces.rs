//! Reads a large suite a piece at a time, as the cells of a whole file take twenty times its size.
//!
//! Each piece is read as a file of its own. Anything out of the ordinary makes this give up, and the file is read whole.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use itertools::Itertools;

use super::{SuiteFile, parse_suite};
use crate::{Space, Suite, SuiteFormat};

const LARGEST_READ_WHOLE: u64 = 1 << 20;

const LONGEST_LINE: u64 = 16 << 20;

const LINES_IN_A_PIECE: usize = 500;

/// The suite, if the file is large and has one test on each line below its first.
pub(super) fn read(path: &Path, space: &Space) -> Option<SuiteFile> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() > LARGEST_READ_WHOLE)?;
    let mut file = BufReader::new(File::open(path).ok()?);
    let mut lines = std::iter::from_fn(|| {
        let mut line = file.by_ref().take(LONGEST_LINE);
        (&mut line).lines().next().map(|read| read.ok().filter(|_| line.limit() > 0))
    });
    let (name, head) = (path.display().to_string(), lines.next()??);
    let is_json = head.starts_with("{\"") && head.ends_with('[');
    let (mut whole, mut is_closed) = (None::<SuiteFile>, false);
    for piece in &lines.chunks(LINES_IN_A_PIECE) {
        let mut piece: Vec<String> = piece.collect::<Option<_>>().filter(|_| !is_closed)?;
        is_closed = is_json && piece.pop_if(|last| last == "]}").is_some();
        let body = piece.join("\n");
        let text =
            if is_json { format!("{head}\n{}]}}", body.trim_end_matches(',')) } else { format!("{head}\n{body}\n") };
        let file = parse_suite(&name, text.as_bytes(), space).ok().filter(|file| is_ordinary(file, piece.len()))?;
        match &mut whole {
            None => whole = Some(file),
            Some(_) if piece.is_empty() => {}
            Some(whole) if whole.absent == file.absent => append(&mut whole.suite, file.suite),
            Some(_) => return None,
        }
    }
    let whole = whole.filter(|_| is_closed == is_json)?;
    Some(SuiteFile { lines: (2..).take(whole.suite.tests.len()).collect(), ..whole })
}

fn append(whole: &mut Suite, piece: Suite) {
    whole.numbers.resize(whole.numbers.len().max(piece.numbers.len()), Vec::new());
    for (all, more) in whole.numbers.iter_mut().zip(piece.numbers).filter(|(_, more)| !more.is_empty()) {
        all.resize(whole.tests.len(), None);
        all.extend(more);
    }
    whole.tests.extend(piece.tests);
}

fn is_ordinary(file: &SuiteFile, tests: usize) -> bool {
    matches!(file.format, SuiteFormat::Tsv | SuiteFormat::Csv | SuiteFormat::Json)
        && file.lines.iter().copied().eq((2..).take(tests))
        && file.strays.is_empty()
        && file.warnings.is_empty()
        && !file.holds_more
}
