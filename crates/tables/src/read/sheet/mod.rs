//! Decision tables in CSV, TSV or xlsx, one to a sheet.

mod layout;
mod notation;
mod table;

use std::path::Path;

use fewest_model::{Diagnostic, Diagnostics, Grid};
use itertools::Itertools;

use self::layout::{Layout, Line, Role, is_blank, is_keyword};
use self::notation::Notation;
use self::table::Builder;
use super::in_order;
use crate::graph::Graph;
use crate::language::{Dialect, Scope};
use crate::model::{Decision, Decisions, Model};

/// Tells a table from a sheet of parameters, whose columns list each value once and need not be equally long.
pub(super) fn is_table(grids: &[Grid]) -> bool {
    let is_constraints = |text: &str| text.trim_end_matches(':').eq_ignore_ascii_case("constraints");
    let has_constraints = |grid: &Grid| {
        grid.worksheet
            .iter()
            .chain(grid.rows.iter().flat_map(|row| &row.cells).map(|cell| &cell.text))
            .any(|text| is_constraints(text))
    };
    !grids.iter().any(has_constraints) && grids.iter().any(looks_like_table)
}

fn looks_like_table(grid: &Grid) -> bool {
    let Ok(layout) = Layout::find(grid) else {
        return grid.rows.iter().flat_map(|row| &row.cells).any(|cell| is_test(&cell.text) || is_keyword(&cell.text));
    };
    let repeats =
        |line: &&Line| !line.entries.iter().map(|entry| entry.text).filter(|text| !text.is_empty()).all_unique();
    let has_tests = layout.lines.iter().flat_map(|line| &line.entries).any(|entry| is_test(entry.text));
    let is_full = layout.lines.last().and_then(|line| line.entries.last()).is_some_and(|entry| !entry.text.is_empty());
    let repeating = layout.lines.iter().filter(repeats).count();
    layout.is_marked || has_tests && (is_full || repeating > 0) || is_full && repeating > 1
}

/// The sheets but for covers and notes: those that do not look like a table, and share no name with one that is kept.
fn without_covers<'g>(grids: &'g [Grid], warnings: &mut Vec<Diagnostic>) -> Vec<&'g Grid> {
    if grids.len() == 1 || !grids.iter().any(looks_like_table) {
        return grids.iter().collect();
    }
    let guessed = |grid| {
        let mut layout = Layout::find(grid).ok().filter(|layout| layout.lines.len() > 1)?;
        assign_roles(&mut layout);
        Some(layout)
    };
    let layouts = grids.iter().map(guessed).collect_vec();
    let uses = |user: &Layout, other: &Layout| {
        let names = other.lines.iter().filter_map(|line| line.heading.text.split([':', '=']).next());
        names.map(str::trim).any(|name| !name.is_empty() && mentions(user, name))
    };
    let are_linked = |one: usize, other: usize| {
        layouts[one].as_ref().zip(layouts[other].as_ref()).is_some_and(|own| uses(own.0, own.1) || uses(own.1, own.0))
    };
    let (mut kept, mut covers): (Vec<_>, Vec<_>) = (0..grids.len()).partition(|&at| looks_like_table(&grids[at]));
    let mut next = 0;
    while let Some(&table) = kept.get(next) {
        kept.extend(covers.extract_if(.., |own| are_linked(*own, table)));
        next += 1;
    }
    warnings.extend(covers.into_iter().map(|at| {
        let message = format!("{} does not look like a decision table, so it is passed over", grids[at].source.name());
        Diagnostic::error(message).with_help("if it is one, head each output as in `out: price`").into_warning()
    }));
    kept.into_iter().sorted().map(|at| &grids[at]).collect()
}

fn is_test(text: &str) -> bool {
    text == "-"
        || text.starts_with(['<', '>', '≤', '≥', '“']) && text.len() > 1 && !text.ends_with('>')
        || text.starts_with(['[', '(']) && text.contains("..")
}

pub(super) fn read(name: &str, grids: &[Grid]) -> Result<Model, Diagnostics> {
    let (mut waiting, mut warnings) = (Vec::new(), Vec::new());
    for grid in without_covers(grids, &mut warnings) {
        let mut layout = Layout::find(grid)?;
        if layout.lines.len() < 2 || layout.fallbacks.is_empty() {
            let error = Diagnostic::error(format!(
                "{} holds no table with a condition, an action and a rule",
                grid.source.name()
            ));
            warnings.push(error.into_warning());
            continue;
        }
        warnings.append(&mut layout.warnings);
        warnings.extend(assign_roles(&mut layout));
        waiting.push(layout);
    }
    if waiting.is_empty() {
        return Err(Diagnostic::error(format!("{name} holds no table with a condition, an action and a rule")).into());
    }
    let stem = Path::new(name).file_stem().map_or(name.into(), |stem| stem.to_string_lossy());
    let mut builder =
        Builder { graph: Graph::new(), scope: Scope::new(Dialect::Feel, None), warnings, errors: Vec::new() };
    let mut outputs: Vec<Decision> = Vec::new();
    let gives = waiting.iter().map(|layout| output_names(layout).collect_vec()).collect_vec();
    let needs = |at: usize| {
        let feeds = |&other: &usize| other != at && gives[other].iter().any(|name| mentions(&waiting[at], name));
        (0..waiting.len()).filter(feeds).collect_vec()
    };
    let order = in_order(&(0..waiting.len()).map(needs).collect_vec())
        .map_err(|_| Diagnostic::error(format!("the sheets of {name} depend on each other in a cycle")))?;
    for layout in order.into_iter().map(|at| &waiting[at]) {
        outputs.iter_mut().for_each(|output| output.is_inner |= mentions(layout, &output.name));
        for output in
            builder.table(layout, layout.grid.worksheet.as_deref().unwrap_or(&stem), Notation::of(layout.grid))?
        {
            if outputs.iter().any(|other| other.name == output.name) {
                return Err(layout
                    .error(layout.lines[0].heading, format_args!(": another sheet also gives `{}`", output.name))
                    .into());
            }
            outputs.push(output);
        }
    }
    Ok(Model::new(name, builder.graph, Decisions { outputs, ..Decisions::default() }, builder.warnings))
}

fn output_names<'l>(layout: &'l Layout) -> impl Iterator<Item = &'l str> {
    let headings = layout.lines.iter().filter(|line| line.role == Some(Role::Output)).map(|line| line.heading.text);
    headings
        .flat_map(|heading| heading.split(';'))
        .filter_map(|own| own.split(['=', ':']).next())
        .map(str::trim)
        .filter(|own| !own.is_empty())
}

/// Whether a condition or a formula of the table uses `name`.
fn mentions(layout: &Layout, name: &str) -> bool {
    let is_word = |text: &str, at: usize| {
        !text[..at].ends_with(char::is_alphanumeric) && !text[at + name.len()..].starts_with(char::is_alphanumeric)
    };
    let has = |text: &str| text.match_indices(name).any(|(at, _)| is_word(text, at));
    let uses = |line: &Line| {
        let heading = line.heading.text;
        let is_used = if line.role == Some(Role::Input) {
            heading == name || heading.contains(['<', '>', '=', ':', '*', '+', '/']) && has(heading)
        } else {
            heading.split_once('=').is_some_and(|own| has(own.1))
        };
        is_used
            || line.entries.iter().any(|entry| {
                !entry.text.contains(['"', '“'])
                    && entry.text.contains(['<', '>', '=', '*', '+', '/', '('])
                    && has(entry.text)
            })
    };
    layout.lines.iter().any(uses)
}

/// Where nothing says which columns are outputs, the last is one, and so are those before it that hold formulas.
fn assign_roles(layout: &mut Layout) -> Option<Diagnostic> {
    let mut warning = None;
    if layout.lines.iter().all(|line| line.role != Some(Role::Output)) {
        let has_tests =
            |line: &Line| line.role.is_some() || line.entries.iter().any(|own| is_test(own.text) || is_blank(own.text));
        let computes = |line: &Line| {
            !has_tests(line) && line.entries.iter().any(|own| own.text.contains('*') || own.text.contains(" + "))
        };
        let after_inputs = layout.lines.iter().rposition(|line| line.role.is_some()).map(|last| last + 1);
        let first = after_inputs
            .or(layout.lines.iter().position(computes))
            .unwrap_or(usize::MAX)
            .clamp(1, layout.lines.len() - 1);
        layout.lines[first..].iter_mut().for_each(|line| line.role = Some(Role::Output));
        if after_inputs.is_none() {
            let heading = layout.lines[first].heading;
            let names = layout.lines[first..].iter().map(|line| format!("`{}`", line.heading.text)).join(", ");
            let message =
                format!(": no output is marked, so {names} is taken for the output and all before it for inputs");
            let help = format!("head each output as in `out: {}`", heading.text);
            warning = Some(layout.error(heading, message).with_help(help).into_warning());
        }
    }
    layout.lines.iter_mut().for_each(|line| line.role = line.role.or(Some(Role::Input)));
    warning
}
