//! Tab- and comma-separated suites, which both scripts and spreadsheets read.

use std::convert::Infallible;

use super::{Suite, for_each_line};
use crate::Space;

pub(super) fn write(space: &Space, suite: &Suite, separator: char) -> String {
    // Tools such as `cut` know no quoting, so tab-separated text has it only where a reader would go wrong without.
    // A single column does not show what the separator is.
    let is_lenient = separator == '\t' && space.parameters.len() + suite.own_columns.len() > 1;
    let mut text = String::new();
    let Ok(()) = for_each_line::<Infallible>(
        space,
        suite,
        |cell| escape(cell, is_lenient),
        |cells| {
            // An empty line would be no row at all.
            text.push_str(if cells == [""] { "\"\"" } else { cells[0] });
            for cell in &cells[1..] {
                text.push(separator);
                text.push_str(cell);
            }
            text.push('\n');
            Ok(())
        },
    );
    text
}

fn escape(cell: &str, is_lenient: bool) -> String {
    let guard = if needs_guard(cell) { "'" } else { "" };
    let needs_quotes = cell.contains(['\t', '\n', '\r'])
        || cell.trim_start().starts_with('"')
        || !is_lenient && cell.contains([',', ';', '"', '`']);
    if needs_quotes { format!("\"{guard}{}\"", cell.replace('"', "\"\"")) } else { format!("{guard}{cell}") }
}

/// Whether a spreadsheet would compute something from `cell`, unless an apostrophe marks it as text.
///
/// Signed numbers and options (`-5`, `+3`, `-O2`, `--std=c++17`) must reach scripts as they are. They can do no harm
/// without the brackets of a call or the `|` and `!` of a link. Text that only looks guarded is guarded again, so that
/// [`unguarded`] is exact.
pub(super) fn needs_guard(cell: &str) -> bool {
    let cell = cell.trim_start_matches(|c: char| c == '\'' || c.is_whitespace());
    let operand = cell.trim_start_matches(['=', '+', '-', '@']);
    let signs = &cell[..cell.len() - operand.len()];
    let reaches_out = operand.contains(['(', '|', '!']);
    let is_arithmetic = !operand.starts_with(char::is_alphabetic) && operand.contains(['+', '*', '^', '&']);
    let is_formula = signs.starts_with('=') || reaches_out || is_arithmetic && cell.parse::<f64>().is_err();
    !signs.is_empty() && !operand.chars().all(|c| matches!(c, '<' | '>' | '~')) && is_formula
}

/// The text of a cell without the apostrophe that kept it from being a formula.
pub fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(cell)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_marked_as_text() {
        let formulas =
            ["=1+1", "=A1", " =1", "+1+1", "-2*3", "@SUM(A1)", "-cmd|' /C calc'!A0", "+HYPERLINK(A1)", "'=1", "==1"];
        for formula in formulas {
            assert_eq!(escape(formula, false), format!("'{formula}"));
            assert_eq!(unguarded(&escape(formula, true)), formula);
        }
    }

    #[test]
    fn numbers_options_and_operators_stay_as_they_are() {
        let plain =
            ["-5", "+3", "-1e+9", "-O2", "--std=c++17", "-5dB", "+05:30", "@alice", "-", "=", "=>", "'a", "f(x)"];
        for value in plain {
            assert_eq!(escape(value, false), value);
            assert_eq!(unguarded(value), value);
        }
    }
}
