//! PICT's seed files: lines of tab-separated cells without quoting, up to the first blank line.

use std::collections::HashMap;

use fewest::logic::{Level, Solver};
use fewest::model::{Diagnostic, Parameter, PartialRow, PictOptions, Source, Space};
use fewest::verify::cover;
use itertools::Itertools;

use super::negative_values;

/// The rows that the suite must hold, and a warning for each thing that was left out.
pub fn read(source: &Source, space: &Space, syntax: PictOptions) -> (Vec<PartialRow>, Vec<Diagnostic>) {
    let mut lines = source.text().lines().take_while(|line| !line.trim().is_empty());
    let Some(header) = lines.next() else {
        return (Vec::new(), vec![Diagnostic::error(format!("{} has no rows", source.name())).into_warning()]);
    };
    let mut reader = Reader { source, space, syntax, warnings: Vec::new() };
    let columns = reader.columns(header);
    let mut solver = Solver::new(&space.domains(), space.constraints.iter().map(|constraint| &constraint.condition));
    let mut rows = Vec::new();
    for line in lines {
        let row = reader.row(&columns, line);
        if is_possible(space, &mut solver, &row) {
            rows.push(row);
        } else {
            reader.warnings.push(source.error(source.span_of(line), "the model forbids this row, so it is left out"));
        }
    }
    (without_repeats(rows), reader.warnings.into_iter().map(Diagnostic::into_warning).collect())
}

/// A parameter, and the level of each of its spellings.
struct Column {
    parameter: usize,
    levels: HashMap<String, Level>,
}

struct Reader<'r> {
    source: &'r Source,
    space: &'r Space,
    syntax: PictOptions,
    warnings: Vec<Diagnostic>,
}

impl Reader<'_> {
    fn columns(&mut self, header: &str) -> Vec<Option<Column>> {
        let names = || self.space.parameters.iter().map(|parameter| parameter.name.as_str());
        let numbers: HashMap<String, usize> = names().map(|name| self.folded(name)).zip(0..).collect();
        let mut columns = Vec::new();
        for name in header.split('\t').map(str::trim) {
            let parameter = numbers.get(&self.folded(name)).copied();
            if parameter.is_none() && !name.is_empty() {
                let unknown = self.source.error(self.source.span_of(name), format!("there is no parameter `{name}`"));
                self.warnings.push(unknown.with_nearest(name, names()));
            }
            let input = parameter.filter(|&parameter| !self.space.parameters[parameter].is_result);
            columns.push(
                input.map(|parameter| Column { parameter, levels: self.levels(&self.space.parameters[parameter]) }),
            );
        }
        columns
    }

    /// Each spelling as it prints and, where that takes no other's place, as PICT compares it.
    fn levels(&self, parameter: &Parameter) -> HashMap<String, Level> {
        let choices = parameter.choices.iter().zip(0..);
        let spelt =
            choices.flat_map(|(choice, level)| choice.spellings.iter().map(move |own| (own, level))).collect_vec();
        let loose = spelt.iter().rev().map(|&(own, level)| (self.loose(own), level));
        loose.chain(spelt.iter().rev().map(|&(own, level)| (own.clone(), level))).collect()
    }

    /// A blank cell is open, unless the parameter has an empty value.
    fn row(&mut self, columns: &[Option<Column>], line: &str) -> PartialRow {
        let mut row = vec![None; self.space.parameters.len()];
        for (column, cell) in columns.iter().zip(line.split('\t').map(str::trim)) {
            let Some(Column { parameter, levels }) = column else { continue };
            let level = levels.get(cell).or_else(|| levels.get(&self.loose(cell))).copied();
            // A parameter may have two columns, and a blank in one must not undo the other.
            row[*parameter] = level.or(row[*parameter]);
            if level.is_none() && !cell.is_empty() {
                let parameter = &self.space.parameters[*parameter];
                self.warnings.push(parameter.unknown_value(self.source, cell, self.source.span_of(cell)));
            }
        }
        row
    }

    /// A value without its negative prefix and case. The tab keeps it apart from any cell as written.
    fn loose(&self, value: &str) -> String {
        format!("\t{}", self.folded(value.strip_prefix(self.syntax.negative_prefix).unwrap_or(value).trim()))
    }

    fn folded(&self, name: &str) -> String {
        self.syntax.folded(name)
    }
}

fn is_possible(space: &Space, solver: &mut Solver, row: &PartialRow) -> bool {
    let fixed = row.iter().enumerate().filter_map(|(parameter, level)| Some((parameter, (*level)?))).collect_vec();
    negative_values(space, row) <= 1 && solver.complete(&fixed, &mut vec![0; row.len()])
}

/// Leaves out the rows that are empty, or that another row already holds.
fn without_repeats(rows: Vec<PartialRow>) -> Vec<PartialRow> {
    let stated = |row: &PartialRow| row.iter().flatten().count();
    let rows = rows.into_iter().unique().map(|row| (stated(&row), row)).collect_vec();
    let most = rows.iter().map(|(stated, _)| *stated).max().unwrap_or(0);
    let holds =
        |row: &PartialRow, part: &PartialRow| row.iter().zip(part).all(|(own, cell)| cell.is_none() || own == cell);
    let is_held =
        |stated: usize, part| stated < most && rows.iter().any(|(more, row)| *more > stated && holds(row, part));
    rows.iter().filter(|(stated, row)| *stated > 0 && !is_held(*stated, row)).map(|(_, row)| row.clone()).collect()
}

/// Cuts a suite that is all seed rows at the row that completes it, as PICT stops there.
pub fn drop_surplus(space: &Space, rows: &mut Vec<PartialRow>, strength: usize) -> Option<Diagnostic> {
    let falls_short =
        |&length: &usize| !cover(space, &rows[..length], strength, 0).is_ok_and(|report| report.is_complete());
    let lengths = (0..rows.len()).collect_vec();
    if falls_short(lengths.last()?) {
        return None;
    }
    let needed = lengths.partition_point(falls_short);
    let message =
        format!("the first {needed} of the {} seed rows cover everything, so the rest are left out", rows.len());
    rows.truncate(needed);
    Some(Diagnostic::error(message).into_warning())
}
