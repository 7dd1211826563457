//! CSV and TSV.

use csv::{Reader, ReaderBuilder, StringRecord};
use itertools::Itertools;

use super::{Cell, GridRow};
use crate::{Diagnostic, Source};

/// The separators, from the least likely to stand inside a value.
const SEPARATORS: [u8; 3] = *b"\t;,";

/// How much is looked at to find the separator.
const SAMPLED_RECORDS: usize = 50;
const SAMPLED_BYTES: usize = 4 << 20;

/// The most cells of a file, empty ones included.
const MOST_CELLS: usize = 50_000_000;

pub(super) fn rows(source: &Source) -> Result<Vec<GridRow>, Diagnostic> {
    let (separator, body) =
        declared_separator(source.text()).unwrap_or_else(|| (separator(source.text()), source.text()));
    let cells = || body.bytes().filter(|byte| [separator, b'\n'].contains(byte)).count();
    if body.len() > MOST_CELLS && cells() > MOST_CELLS {
        return Err(Diagnostic::error(format!("{} has more than the limit of {MOST_CELLS} cells", source.name())));
    }
    match split(source, body, separator, true) {
        // Programs such as PICT write tabs and never quote, so their values may start with a quote mark.
        Err(_) if separator == b'\t' => split(source, body, separator, false),
        rows => rows,
    }
}

/// The separator that Excel's `sep=;` line names, and the text after that line.
fn declared_separator(text: &str) -> Option<(u8, &str)> {
    let (first, body) = text.split_once('\n')?;
    match first.trim_matches('"').as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator, rest @ ..]
            if separator.is_ascii() && rest.iter().all(|padding| padding == separator) =>
        {
            Some((*separator, body))
        }
        _ => None,
    }
}

/// The separator that first splits two records running, as it does the header and the row below.
///
/// A comma in a title splits only one, and decimal commas start after the header.
fn separator(text: &str) -> u8 {
    let end = (0..=text.len().min(SAMPLED_BYTES)).rfind(|&at| text.is_char_boundary(at));
    let text = &text[..end.unwrap_or(0)];
    let rank = |separator: &u8| {
        let records = reader(text, *separator, true).into_byte_records().take(SAMPLED_RECORDS);
        let is_split = records.flatten().map(|record| record.len() > 1).collect_vec();
        let first_pair = is_split.windows(2).position(|pair| pair == [true, true]);
        (first_pair.unwrap_or(usize::MAX), is_split.first() != Some(&true))
    };
    SEPARATORS.into_iter().min_by_key(rank).unwrap_or(b',')
}

fn reader(text: &str, separator: u8, quoting: bool) -> Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).quoting(quoting).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

fn split(source: &Source, body: &str, separator: u8, quoting: bool) -> Result<Vec<GridRow>, Diagnostic> {
    let text = source.text();
    let mut rows = Vec::new();
    let mut at = source.span_of(body).start;
    // The reader's iterator would copy room for the widest row so far into each record.
    let (mut reader, mut record) = (reader(body, separator, quoting), StringRecord::new());
    let unreadable = |error| Diagnostic::error(format!("cannot read {}: {error}", source.name()));
    while reader.read_record(&mut record).map_err(unreadable)? {
        at = text.len() - text[at..].trim_start_matches('\n').len();
        let mut row = GridRow { line: source.line_at(at), cells: Vec::with_capacity(record.len()) };
        for field in &record {
            let length = if quoting { written_length(&text[at..], field) } else { Some(field.len()) };
            let length = length.ok_or_else(|| {
                source
                    .error(at..text.len(), "the quotes of this cell do not enclose it")
                    .with_help("put `\"` right at the cell's start and end, and double each `\"` inside")
            })?;
            row.cells.push(Cell::new(field, source.span_of(text[at..at + length].trim())));
            at = (at + length + 1).min(text.len());
        }
        // A table that was copied from Markdown may come with its fences.
        let is_fence = row.cells.len() == 1 && text[row.cells[0].span.clone()].starts_with("```");
        if !is_fence {
            rows.push(row);
        }
    }
    Ok(rows)
}

/// How many bytes at the start of `written` gave `field`; `None` if stray quotes have joined or torn cells.
fn written_length(written: &str, field: &str) -> Option<usize> {
    let quotes = field.matches('"').count();
    if !written.starts_with('"') {
        let is_torn = field.trim_start().starts_with('"') && quotes % 2 == 1;
        return (!is_torn).then_some(field.len());
    }
    let length = field.len() + quotes + 2;
    let inner = written.get(1..length)?.trim_end_matches(' ').strip_suffix('"')?;
    (inner.trim_end_matches(' ') == field.trim_end_matches(' ').replace('"', "\"\"")).then_some(length)
}
