//! A sheet with one column for each parameter: its name, and below that its values.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Model;
use super::draft::{Draft, Step};
use super::infix::{Dialect, Passage};
use super::values::{infer_type, text_choice};
use crate::{Cell, Choice, Diagnostic, Diagnostics, Grid, GridRow, Parameter, Source};

/// What a spreadsheet shows for a formula that has failed.
const FAILURES: [&str; 7] = ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];

/// Reads the first of `grids` for parameters, and any worksheet called "Constraints" for those.
pub(super) fn read(grids: &[Grid]) -> Result<Model, Diagnostics> {
    let is_for_constraints = |grid: &&Grid| grid.worksheet.as_deref().is_some_and(is_heading);
    let (extra, tables): (Vec<&Grid>, Vec<&Grid>) = grids.iter().partition(is_for_constraints);
    let table = tables.first().copied().unwrap_or(&grids[0]);
    let mut draft = Draft::new(&table.source);
    let (title, rows) = table.rows.split_at(title_length(&table.rows));
    if let Some((_, cell)) = title.iter().find_map(|row| row.filled().nth(1)) {
        let message = format!("this row is taken for a title, and row {} for the header", rows[0].line);
        draft.warn(|draft| draft.source.error(cell.span.clone(), message));
    }
    let end = rows.iter().skip(1).position(is_heading_row).map_or(rows.len(), |below| below + 1);

    let mut constraints: Vec<(&Source, &Cell)> = Vec::new();
    let columns = columns(&table.source, &rows[..end])?;
    draft.ignores_case = columns.iter().map(|(name, _)| name.text.to_uppercase()).all_unique();
    draft.each(columns, |draft, (name, values)| {
        if is_heading(&name.text) {
            constraints.extend(values.into_iter().map(|cell| (&table.source, cell)));
            return Ok(());
        }
        parameter(draft, name, &values)
    })?;
    draft.end_parameters()?;

    let blocks = extra.iter().map(|grid| (&grid.source, &grid.rows[..])).chain([(&table.source, &rows[end..])]);
    for (source, rows) in blocks {
        let cells = rows.iter().filter(|row| !is_heading_row(row)).flat_map(GridRow::filled);
        constraints.extend(cells.map(|(_, cell)| (source, cell)));
    }
    draft.each(constraints, |draft, (source, cell)| {
        Passage { source, written: cell.span.clone(), text: &cell.text, dialect: Dialect::Own }.add_statement(draft)
    })?;
    if let Some(unread) = tables.get(1) {
        draft.warn(|_| {
            Diagnostic::error(format!(
                "only {} is read for parameters, not {}",
                table.source.name(),
                unread.source.name()
            ))
        });
    }
    draft.finish()
}

fn is_heading(text: &str) -> bool {
    ["constraints", "constraint"].iter().any(|own| own.eq_ignore_ascii_case(text.trim_end_matches(':')))
}

fn is_heading_row(row: &GridRow) -> bool {
    row.filled().all(|(_, cell)| is_heading(&cell.text))
}

/// How many rows stand above the header: rows of one cell, or narrower rows that an empty row sets apart.
fn title_length(rows: &[GridRow]) -> usize {
    let width = |row: &GridRow| row.filled().count();
    let widest = rows.iter().map(width).max().unwrap_or(0);
    let Some(first_wide) = rows.iter().position(|row| width(row) == widest) else { return 0 };
    let is_set_apart = first_wide > 0 && rows[first_wide].line > rows[first_wide - 1].line + 1;
    if is_set_apart { first_wide } else { rows[..first_wide].iter().take_while(|row| width(row) == 1).count() }
}

/// Each name in the first row, with the filled cells below it.
fn columns<'g>(source: &Source, rows: &'g [GridRow]) -> Step<Vec<(&'g Cell, Vec<&'g Cell>)>> {
    let Some((header, body)) = rows.split_first() else { return Ok(Vec::new()) };
    let mut columns: BTreeMap<usize, _> = header.filled().map(|(column, name)| (column, (name, Vec::new()))).collect();
    for (column, cell) in body.iter().flat_map(GridRow::filled) {
        let (_, values) = columns.get_mut(&column).ok_or_else(|| {
            let message = format!("this cell has no name above it in the header, which is row {}", header.line);
            let help = "name the column, quote a cell that holds the separator, or put an empty row below a title";
            source.error(cell.span.clone(), message).with_help(help)
        })?;
        values.push(cell);
    }
    Ok(columns.into_values().collect())
}

fn parameter(draft: &mut Draft, name: &Cell, values: &[&Cell]) -> Step {
    let choice = |cell: &&Cell| match cell.text.strip_prefix('~').map(str::trim).filter(|rest| !rest.is_empty()) {
        Some(value) => Choice { spellings: vec![cell.text.clone()], is_negative: true, ..text_choice(value) },
        None => text_choice(&cell.text),
    };
    if let Some(cell) = values.iter().find(|cell| FAILURES.contains(&cell.text.as_str())) {
        draft.warn(|draft| {
            draft.source.error(cell.span.clone(), "this looks like a failed formula, but is taken as a value")
        });
    }
    let mut choices: Vec<Choice> = values.iter().map(choice).collect();
    infer_type(&mut choices);
    draft.declare(Parameter::new(&name.text, choices), name.span.clone()).map(drop)
}
