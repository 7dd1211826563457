//! Suites as Markdown tables.

use std::convert::Infallible;
use std::mem::take;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::{Suite, for_each_line, whole_text};
use crate::{Cell, GridRow, Source, Space};

pub(super) fn write(space: &Space, suite: &Suite) -> String {
    let mut text = String::new();
    let Ok(()) = for_each_line::<Infallible>(space, suite, escape, |cells| {
        push_line(&mut text, cells);
        Ok(())
    });
    text
}

fn push_line(text: &mut String, cells: &[impl AsRef<str>]) {
    let is_header = text.is_empty();
    text.extend(cells.iter().flat_map(|cell| ["| ", cell.as_ref(), " "]).chain(["|\n"]));
    if is_header {
        text.extend(cells.iter().map(|_| "| --- ").chain(["|\n"]));
    }
}

/// The tables of a page, as their text shows.
pub(super) fn tables(source: &Source) -> Vec<Vec<GridRow>> {
    let (mut tables, mut rows, mut cells, mut text) = (Vec::new(), Vec::new(), Vec::new(), String::new());
    for (event, span) in Parser::new_ext(source.text(), Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(Tag::TableCell) => text.clear(),
            Event::InlineHtml(tag) if matches!(&*tag, "<br>" | "<br/>" | "<br />") => text.push('\n'),
            Event::Text(part) | Event::Code(part) | Event::InlineHtml(part) => text.push_str(&part),
            Event::End(TagEnd::TableCell) => cells.push(Cell::new(&text, source.span_of(source.text()[span].trim()))),
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => {
                rows.push(GridRow { line: source.line_at(span.start), cells: take(&mut cells) });
            }
            Event::End(TagEnd::Table) => tables.push(take(&mut rows)),
            _ => {}
        }
    }
    tables
}

/// Whether the page is this table and nothing else: no other text, and no markup within the cells.
pub(super) fn is_only(source: &Source, table: &[GridRow]) -> bool {
    let mut text = String::new();
    for row in table {
        push_line(&mut text, &row.cells.iter().map(|cell| escape(whole_text(cell))).collect::<Vec<_>>());
    }
    text == source.text()
}

/// Text that shows as it is, whatever markup it holds.
fn escape(cell: &str) -> String {
    let inner = cell.len() - cell.trim_start().len()..cell.trim_end().len();
    let mut escaped = String::new();
    for (at, c) in cell.char_indices() {
        let is_in_word =
            || cell[..at].ends_with(char::is_alphanumeric) && cell[at + 1..].starts_with(char::is_alphanumeric);
        match c {
            '\n' => escaped.push_str("<br>"),
            '_' if is_in_word() => escaped.push(c),
            '\\' | '|' | '`' | '*' | '_' | '~' | '[' | ']' | '<' | '>' | '&' | '$' => escaped.extend(['\\', c]),
            _ if c.is_control() || !inner.contains(&at) => escaped.push_str(&format!("&#{};", u32::from(c))),
            _ => escaped.push(c),
        }
    }
    escaped
}
