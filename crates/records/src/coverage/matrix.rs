//! The two-column matrix: a test's name, a tab, and the numbers of what it covers.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use fewest_model::{Cell, Diagnostic, Grid, GridRow};
use fewest_rank::Matrix;
use itertools::Itertools;

use super::{Covered, Elements};
use crate::input::Input;
use crate::{Names, sheet};

/// A smaller part of a file is not worth a thread.
const LEAST_PART: u64 = 256 << 10;

/// A buffer of this size stays in the processor's cache.
const BUFFER: usize = 64 << 10;

/// Consecutive numbers of elements.
type Ids = Range<u64>;

/// The numbers that occur, as ascending runs, each with the column at which it starts.
pub(crate) type Numbering = Vec<(Ids, u32)>;

/// Rows as they are written.
#[derive(Default)]
struct Part {
    names: Vec<String>,
    /// Where each row ends in `runs`.
    ends: Vec<usize>,
    runs: Vec<Ids>,
}

/// The rows of all files. A test may have several.
#[derive(Default)]
pub(crate) struct Rows(Vec<Part>);

impl Rows {
    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|part| part.names.is_empty())
    }

    /// Reads a file that is just as programs write it, without holding it in memory. Says whether it was one.
    pub fn stream(&mut self, path: &Path, size: u64) -> bool {
        let open = || Some(BufReader::with_capacity(BUFFER, File::open(path).ok()?));
        plain_parts(size, open).map(|parts| self.0.extend(parts)).is_some()
    }

    pub fn read(&mut self, input: &Input) -> Result<(), Diagnostic> {
        match plain_parts(input.bytes.len() as u64, || Some(Cursor::new(&input.bytes))) {
            Some(parts) => self.0.extend(parts),
            None => self.0.push(Part::of_sheet(input)?),
        }
        Ok(())
    }

    /// Whether the rows are a full table of zeros and ones. As numbers of elements, they would name one twice in a row.
    fn are_flags(&self) -> bool {
        let rows = || self.0.iter().flat_map(Part::rows);
        rows().flatten().all(|run| run.end <= 2)
            && rows().map(|row| row.iter().cloned().flatten().count()).all_equal()
            && rows().any(|row| !row.iter().cloned().flatten().all_unique())
    }

    pub fn finish(mut self) -> Covered {
        if self.are_flags() {
            self.0.iter_mut().for_each(Part::number_flags);
        }
        let used = numbering(self.0.iter().flat_map(|part| &part.runs));
        let (mut tests, mut owners, mut matrix) = (Names::default(), Vec::new(), Matrix::default());
        tests.reserve(self.0.iter().map(|part| part.names.len()).sum());
        let mut last = 0;
        let mut columns = |ids: &Ids| {
            // Rows ascend, so the search gallops on from the run that held the last number.
            last = if used[last].0.start <= ids.start { last } else { 0 };
            let mut reach = 1;
            while used.get(last + reach).is_some_and(|(run, _)| run.start <= ids.start) {
                (last, reach) = (last + reach, reach * 2);
            }
            last += used[last..used.len().min(last + reach)].partition_point(|(run, _)| run.end <= ids.start);
            let start = used[last].1 + (ids.start - used[last].0.start) as u32;
            start..start + (ids.end - ids.start) as u32
        };
        for part in self.0 {
            part.rows().for_each(|row| matrix.push(row.iter().map(&mut columns)));
            owners.extend(part.names.into_iter().map(|name| tests.insert_full(name).0));
        }
        if tests.len() < owners.len() {
            let mut joined = Matrix::default();
            for (_, rows) in &(0..owners.len()).sorted_by_key(|&row| owners[row]).chunk_by(|&row| owners[row]) {
                joined.push(rows.flat_map(|row| matrix.runs(row)).cloned());
            }
            matrix = joined;
        }
        Covered { tests, matrix, elements: Elements::Numbered(used) }
    }
}

impl Part {
    fn rows(&self) -> impl Iterator<Item = &[Ids]> {
        [0].iter().chain(&self.ends).tuple_windows().map(|(&start, &end)| &self.runs[start..end])
    }

    /// Replaces each row of zeros and ones by the places of its ones, counted from 1.
    fn number_flags(&mut self) {
        let (mut runs, mut ends) = (Vec::new(), Vec::new());
        for row in self.rows() {
            let ones = row.iter().cloned().flatten().zip(1..).filter(|&(flag, _)| flag == 1);
            runs.extend(ones.map(|(_, place)| place..place + 1));
            ends.push(runs.len());
        }
        (self.runs, self.ends) = (runs, ends);
    }

    /// Reads all that the quick reader leaves: other separators and encodings, quotes, headers, and mistakes.
    fn of_sheet(input: &Input) -> Result<Part, Diagnostic> {
        let mut part = Part::default();
        let grid = Grid::decode_all(&input.name(), &input.bytes)?.swap_remove(0);
        let error = |cell: &Cell, message: &str| grid.source.error(cell.span.clone(), message);
        let is_header = |row: &GridRow| {
            row.filled().count() > 1
                && row.filled().skip(1).all(|(_, cell)| !cell.text.contains(|c: char| c.is_ascii_digit()))
        };
        let titles = grid.rows.iter().take(sheet::MOST_TITLE_ROWS).take_while(|row| row.filled().count() == 1).count();
        let skipped = if grid.rows.get(titles).is_some_and(is_header) { titles + 1 } else { 0 };
        let rows = &grid.rows[skipped..];
        let margin = rows.iter().filter_map(|row| Some(row.filled().next()?.0)).min().unwrap_or(0);
        let has_spaced_names = rows.iter().any(|row| row.filled().count() > 1 && row.cells[margin].text.contains(' '));
        for row in rows {
            let (name, cells) = row.cells[margin..].split_first().expect("a row holds something");
            if name.text.is_empty() {
                return Err(error(name, "this row names no test"));
            }
            if row.filled().count() == 1 && name.text.contains(' ') && !has_spaced_names {
                let help = "a row holds a test's name, a tab, and numbers with spaces between them";
                return Err(error(name, "this is no row of the matrix").with_help(help));
            }
            for cell in cells {
                for word in cell.text.split([' ', ',', '\u{a0}']).filter(|word| !word.is_empty()) {
                    let number = word.parse().ok().filter(|&number| number < u64::MAX).ok_or_else(|| {
                        let offset = grid.source.text()[cell.span.clone()].find(word).unwrap_or(0);
                        let span = cell.span.start + offset..cell.span.start + offset + word.len();
                        grid.source
                            .error(span, format!("an element is a whole number of at most 19 digits, not `{word}`"))
                    })?;
                    part.runs.push(number..number + 1);
                }
            }
            part.names.push(name.text.clone());
            part.ends.push(part.runs.len());
        }
        Ok(part)
    }

    /// Reads the lines that start within `range` of a file. `None` unless they are just as programs write them.
    fn of_plain(mut file: impl BufRead + Seek, range: Range<u64>) -> Option<Part> {
        let (mut part, mut bytes, mut at) = (Part::default(), Vec::new(), range.start);
        if at > 0 {
            at = file.seek(SeekFrom::Start(at - 1)).ok()? + file.skip_until(b'\n').ok()? as u64;
        }
        while at < range.end {
            bytes.clear();
            at += file.read_until(b'\n', &mut bytes).ok().filter(|&length| length > 0)? as u64;
            let line = bytes.strip_suffix(b"\n").unwrap_or(&bytes);
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            if line.is_empty() {
                continue;
            }
            let tab = line.iter().position(|&byte| byte == b'\t')?;
            let name = std::str::from_utf8(&line[..tab]).ok()?;
            if name.is_empty()
                || name.trim() != name
                || name.starts_with(['"', '\u{feff}'])
                || name.contains(['\r', '\0'])
            {
                return None;
            }
            read_numbers(&line[tab + 1..], &mut part.runs)?;
            part.names.push(name.to_owned());
            part.ends.push(part.runs.len());
        }
        Some(part)
    }
}

/// The column of an element's number.
pub(crate) fn column_of(used: &Numbering, id: u64) -> Option<usize> {
    let (run, first) = used.get(used.partition_point(|(run, _)| run.end <= id)).filter(|(run, _)| run.contains(&id))?;
    Some(*first as usize + (id - run.start) as usize)
}

fn numbering<'a>(runs: impl Iterator<Item = &'a Ids> + Clone) -> Numbering {
    // How far the runs from each start reach: in a table if the numbers are dense, and else in a map.
    let (count, end) = runs.clone().fold((0, 0), |(count, end), run| (count + 1, run.start.max(end)));
    let reaches: Vec<Ids> = if end < 4 * count {
        let mut lengths = vec![0_u32; end as usize + 1];
        runs.for_each(|run| {
            lengths[run.start as usize] = lengths[run.start as usize].max((run.end - run.start) as u32)
        });
        joined(
            (0..)
                .zip(lengths)
                .filter(|&(_, length)| length > 0)
                .map(|(start, length)| start..start + u64::from(length)),
        )
    } else {
        let mut ends = foldhash::HashMap::default();
        runs.for_each(|run| _ = ends.entry(run.start).and_modify(|end| *end = run.end.max(*end)).or_insert(run.end));
        joined(ends.into_iter().sorted_unstable().map(|(start, end)| start..end))
    };
    let mut columns = 0;
    let numbered = reaches.into_iter().map(|run| {
        let first = columns;
        columns += (run.end - run.start) as u32;
        (run, first)
    });
    numbered.collect()
}

fn joined(ascending: impl Iterator<Item = Ids>) -> Vec<Ids> {
    ascending.coalesce(|a, b| if b.start <= a.end { Ok(a.start..a.end.max(b.end)) } else { Err((a, b)) }).collect()
}

/// Reads a file of `size` bytes on all cores.
fn plain_parts<F: BufRead + Seek>(size: u64, open: impl Fn() -> Option<F> + Sync) -> Option<Vec<Part>> {
    let most = size / LEAST_PART;
    let threads =
        if most < 2 { 1 } else { most.min(std::thread::available_parallelism().map_or(1, usize::from) as u64) };
    let read = &|part: u64| Part::of_plain(open()?, size * part / threads..size * (part + 1) / threads);
    std::thread::scope(|scope| {
        let others = (1..threads).map(|part| scope.spawn(move || read(part))).collect_vec();
        let others = others.into_iter().map(|thread| thread.join().expect("the reader does not panic"));
        std::iter::once(read(0)).chain(others).collect()
    })
}

/// Reads numbers with spaces between them as runs.
///
/// Most numbers are one more than the last. So the last one's eight bytes, with its final digit raised, are compared
/// with the next eight before any digit is looked at.
fn read_numbers(text: &[u8], runs: &mut Vec<Ids>) -> Option<()> {
    let word_at = |at: usize| Some(u64::from_le_bytes(*text.get(at..)?.first_chunk()?));
    let (mut at, mut run) = (0, 0..0);
    while at < text.len() {
        if text[at] == b' ' {
            at += 1;
            continue;
        }
        let (first, mut number) = (at, 0_u64);
        while let Some(&byte) = text.get(at).filter(|&&byte| byte != b' ') {
            let digit = byte.is_ascii_digit().then(|| byte - b'0')?;
            number = number.checked_mul(10)?.checked_add(digit.into())?;
            at += 1;
        }
        if number != run.end {
            runs.extend(Some(std::mem::replace(&mut run, number..number)).filter(|run| !run.is_empty()));
        }
        run.end = number.checked_add(1)?;
        let digits = at - first;
        at += 1;
        if let (..8, Some(mut expected)) = (digits, word_at(first)) {
            let (mask, one) = (u64::MAX >> (56 - 8 * digits), 1 << (8 * digits - 8));
            for _ in number % 10..9 {
                expected += one;
                if word_at(at).is_none_or(|word| (word ^ expected) & mask != 0) {
                    break;
                }
                (run.end, at) = (run.end + 1, at + digits + 1);
            }
        }
    }
    runs.extend(Some(run).filter(|run| !run.is_empty()));
    Some(())
}
