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

const LAYOUT: &str = "give each parameter a column: its name in the first row, and its values below";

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
    let end = (1..rows.len()).find(|&at| starts_constraints(rows, at)).unwrap_or(rows.len());

    let mut constraints: Vec<(&Source, &Cell)> = Vec::new();
    let columns = columns(&table.source, &rows[..end])?;
    check_for_constraint(&table.source, &rows[..end])?;
    if let Ok((_, cell)) = rows[..end].last().into_iter().flat_map(GridRow::filled).exactly_one()
        && is_set_apart(rows, end - 1)
        && end > 2
        && cell.text.contains(' ')
    {
        draft.warn(|draft| draft.source.error(cell.span.clone(), "this looks like a note, but is taken as a value"));
    }
    if let [(first, _), (second, _), ..] = columns[..]
        && ["parameter", "parameters", "factor", "factors"].contains(&first.text.to_lowercase().as_str())
        && ["value", "level"].iter().any(|own| second.text.to_lowercase().starts_with(own))
    {
        let error = table.source.error(first.span.clone(), "this sheet seems to have a row for each parameter");
        return Err(error.with_help(format!("{LAYOUT}; if this is one, rename it")).into());
    }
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
        let cells = rows.iter().flat_map(GridRow::filled).filter(|(_, cell)| !is_heading(&cell.text));
        constraints.extend(cells.map(|(_, cell)| (source, cell)));
    }
    let dialect = if table.has_semicolons() { Dialect::OwnWithCommas } else { Dialect::Own };
    draft.each(constraints, |draft, (source, cell)| {
        Passage { source, written: cell.span.clone(), text: &cell.text, dialect }.add_statement(draft)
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

/// Whether an empty row stands right above the row `at`.
fn is_set_apart(rows: &[GridRow], at: usize) -> bool {
    at > 0 && rows[at].line > rows[at - 1].line + 1
}

/// Whether a row holds only the heading, or else starts with it and is set apart from the values.
fn starts_constraints(rows: &[GridRow], at: usize) -> bool {
    let mut headings = rows[at].filled().map(|(_, cell)| is_heading(&cell.text));
    headings.next() == Some(true) && (is_set_apart(rows, at) || headings.all(|is_heading| is_heading))
}

/// Refuses a constraint without a heading, as it would become a value.
fn check_for_constraint(source: &Source, rows: &[GridRow]) -> Step {
    let Some((header, body)) = rows.split_first() else { return Ok(()) };
    let is_constraint = |(column, cell): &(usize, &Cell)| {
        let text = cell.text.to_lowercase();
        let words = text.split(|own: char| !own.is_alphanumeric()).collect_vec();
        let is_named = |name: &str| name.split(|own: char| !own.is_alphanumeric()).all(|word| words.contains(&word));
        (text.contains("=>") || (text.starts_with("if ") && text.contains(" then ")))
            && !header.cells.get(*column).is_some_and(|name| is_heading(&name.text))
            && header.filled().filter(|(_, name)| is_named(&name.text.to_lowercase())).nth(1).is_some()
    };
    body.iter().flat_map(GridRow::filled).find(is_constraint).map_or(Ok(()), |(_, cell)| {
        let error = source.error(cell.span.clone(), "this looks like a constraint, but stands among the values");
        Err(error.with_help("put it below a row, or in a column, that says `Constraints`"))
    })
}

/// How many rows stand above the header: rows of one cell, or narrower rows that an empty row sets apart.
fn title_length(rows: &[GridRow]) -> usize {
    let width = |row: &GridRow| row.filled().count();
    let widest = rows.iter().map(width).max().unwrap_or(0);
    let Some(first_wide) = rows.iter().position(|row| width(row) == widest) else { return 0 };
    if is_set_apart(rows, first_wide) {
        first_wide
    } else {
        rows[..first_wide].iter().take_while(|row| width(row) == 1).count()
    }
}

/// Each name in the first row, with the filled cells below it.
fn columns<'g>(source: &Source, rows: &'g [GridRow]) -> Step<Vec<(&'g Cell, Vec<&'g Cell>)>> {
    let Some((header, body)) = rows.split_first() else { return Ok(Vec::new()) };
    let mut columns: BTreeMap<usize, _> = header.filled().map(|(column, name)| (column, (name, Vec::new()))).collect();
    // Joined files repeat their header.
    let texts = |row: &'g GridRow| row.filled().map(|(column, cell)| (column, &cell.text));
    let body = body.iter().filter(|row| header.filled().count() == 1 || !texts(row).eq(texts(header)));
    for (column, cell) in body.flat_map(GridRow::filled) {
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
    let declared = draft.declare(Parameter::new(&name.text, choices), name.span.clone());
    declared.map(drop).map_err(|error| if values.is_empty() { error.with_help(LAYOUT) } else { error })
}
